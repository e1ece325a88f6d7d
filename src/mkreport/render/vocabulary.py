"""One report's names, units and precision, shared by its text and its figures."""

from collections import ChainMap
from collections.abc import Callable, Iterable
from statistics import median
from typing import TypeVar

from mkreport.catalog import BUILT_INS, SAVED, BuiltIn
from mkreport.metrics import METRICS
from mkreport.record import Level, Score, Undefined
from mkreport.render import numbers
from mkreport.results.data import FollowUp
from mkreport.results.report import Results
from mkreport.results.scores import Difference
from mkreport.text import match_key

_LEADING_UNITS = ("$", "£", "€", "¥", "₹")
# Beside the target's spread, an error this small is the computer's rounding.
_ROUNDING_ERROR = 1e-9
_LONGEST_NAMED_TARGET = 20
# A longer name is cut for display. The results keep it whole.
_LONGEST_NAME = 60
# What the body calls the metrics whose own names tell a layman nothing.
_PLAIN = {
    "poisson_deviance": "error in the expected counts",
    "d2": "share of the variation explained",
    "brier": "error in the probabilities",
    "log_loss": "surprise at the outcomes",
    "roc_auc": "share of pairs in the right order",
}
_NAMED = ChainMap(BUILT_INS, {SAVED: BuiltIn(SAVED, "Saved model", "the saved model")})
_SPELT = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_Item = TypeVar("_Item")


def joined(words: Iterable[str], conjunction: str = "and", comma: str = ", ") -> str:
    *rest, last = [*words] or [""]
    return f"{comma.join(rest)} {conjunction} {last}" if rest else last


def displayed(name: str, most: int = _LONGEST_NAME) -> str:
    """Cut from the middle, since long names often differ only at the end."""
    if len(name) <= most:
        return name
    return f"{name[: most - 21].rstrip()}…{name[-20:].lstrip()}"


def within(follow_up: FollowUp | None) -> str:
    """The horizon in words; "" without follow-up."""
    if follow_up is None:
        return ""
    count, unit = (
        follow_up.years or follow_up.horizon,
        "year" if follow_up.years else follow_up.unit,
    )
    if unit is None:
        return f"within {numbers.exact(count, 6)} units of {displayed(follow_up.column)}"
    amount = (
        _SPELT[int(count) - 1] if count in range(1, len(_SPELT) + 1) else numbers.exact(count, 6)
    )
    return f"within {amount} {unit}{'s' * (count != 1)}"


class Vocabulary:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._places: dict[str, int] = {}
        self._target = self.column(results.data.target)
        # With follow-up, such as "within five years". It goes wherever the event is named.
        self.within = within(results.data.follow_up)
        self.target = f"{self._target} {self.within}".rstrip()
        self.target_unit = self.unit(results.data.target)
        self.positive = self.class_name(results.kind.positive_class or "")
        self.rows = results.data.observations or "rows"
        self.cases = self.cases_of(results.kind.positive_class or "")
        self.title = results.title or f"Predicting {self.target}"

    def column(self, name: str) -> str:
        given = self._results.data.labels.get(name)
        return displayed((given and given.label) or name)

    def unit(self, name: str) -> str | None:
        given = self._results.data.labels.get(name)
        return given.unit if given else None

    def class_name(self, label: str) -> str:
        """A class coded as a number means nothing without its column."""
        is_code = label.lstrip("-").isdecimal() and len(self._target) <= _LONGEST_NAMED_TARGET
        if self.within:
            return f"{'the' if label == self._results.data.positive else 'no'} event {self.within}"
        return f"{self._target} = {label}" if is_code else displayed(label)

    def cases_of(self, label: str) -> str:
        """What the rows of a class are called, in the plural."""
        data = self._results.data
        if data.cases and label == data.positive:
            return f"{data.cases} {self.within}".rstrip()
        if self.within:
            return f"{self.rows} with {self.class_name(label)}"
        return f"{self.rows} where {self.target} is {displayed(label)}"

    def in_order(
        self, column: str, items: Iterable[_Item], label: Callable[[_Item], str | None]
    ) -> list[_Item]:
        """In the order that the user gave for the column's levels; any others follow."""
        given = self._results.data.labels.get(column)
        places = {match_key(name): n for n, name in enumerate(given.order if given else ())}
        return sorted(items, key=lambda item: places.get(match_key(label(item) or ""), len(places)))

    def model(self, key: str) -> str:
        """The model's name in a table or figure."""
        if key not in self._results.models:  # a default one that was left out
            return BUILT_INS[key].label
        model = self._results.models[key]
        return model.label or (_NAMED[key].label if key == model.kind in _NAMED else displayed(key))

    def in_sentence(self, key: str, opening: bool = False) -> str:
        model = self._results.models[key]
        if model.label:
            return model.label
        if key != model.kind or key not in _NAMED:
            return f"“{displayed(key)}”"
        name = self.built_in(key)
        return name[0].upper() + name[1:] if opening else name

    def built_in(self, kind: str) -> str:
        return _NAMED[kind].in_sentence

    @property
    def recommended_before(self) -> str:
        """The name, for a sentence, of the model that the earlier run recommended."""
        changes = self._results.changes
        if changes is None or changes.recommended_before_label is None:
            return ""
        key, kind = changes.recommended_before, changes.recommended_before_kind
        if changes.recommended_before_label != key:
            return changes.recommended_before_label
        return self.built_in(key) if key == kind in _NAMED else f"“{key}”"

    def models(self, keys: Iterable[str], opening: bool = False) -> str:
        return joined(self.in_sentence(key, opening and not i) for i, key in enumerate(keys))

    def leads(self, unit: str | None) -> bool:
        """Whether the unit is written before the number."""
        return unit in _LEADING_UNITS

    def with_unit(self, text: str, unit: str | None) -> str:
        if self.leads(unit):
            sign = numbers.MINUS if text.startswith(numbers.MINUS) else ""
            return f"{sign}{unit}{text.removeprefix(sign)}"
        return text + ("" if not unit else unit if unit == "%" else f"\u00a0{unit}")

    def value_of(self, column: str, value: float, unit: bool = True) -> str:
        text, found = numbers.exact(value), self._results.profile.distributions.get(column)
        if found and found.cuts and numbers.are_years(found.cuts):
            text = text.replace(",", "")
        return self.with_unit(text, self.unit(column) if unit else None)

    def level(self, level: Level, column: str, unit: bool = True) -> str:
        if level.kind != "range":
            names = {"gap": "missing", "other": "a rare value"}
            return names.get(level.kind) or displayed(level.label or "")
        if level.up_to is None:
            return f"over {self.value_of(column, level.above or 0, unit)}"
        end = f"up to {self.value_of(column, level.up_to, unit)}"
        if level.above is None:
            return end
        return f"over {self.value_of(column, level.above, unit=False)}, {end}"

    def metric_unit(self, key: str) -> str | None:
        kind, unit = METRICS[key].unit, self.target_unit
        if kind == "target_squared" and unit:
            return f"{unit}²" if unit.isalpha() or len(unit) == 1 else f"({unit})²"
        return {"target": unit, "percent": "%"}.get(kind)

    def metric_heading(self, key: str) -> str:
        unit = self.metric_unit(key)
        return METRICS[key].label + (f" ({unit})" if unit else "")

    def in_plain(self, key: str) -> str:
        """The metric's name for the body, where a sentence calls it "the ..."."""
        return _PLAIN.get(key) or METRICS[key].label

    def plain_heading(self, key: str) -> str:
        return _PLAIN.get(key) or self.metric_heading(key)

    def score(self, key: str, value: float) -> str:
        """A score for a table: as many decimals as intervals support, the same for all models."""
        shown = value * (100 if METRICS[key].unit == "percent" else 1)
        size = numbers.magnitude(shown)
        # A small error keeps two digits, and one wild model must not fill a table with digits.
        return numbers.at_place(shown, max(min(self._place(key), max(size - 1, 0)), size - 6))

    def estimate(self, key: str, score: Score | Undefined | None) -> numbers.Estimate | None:
        """A score with its interval, for a table; None where it is undefined."""
        if not isinstance(score, Score):
            return None
        return numbers.estimate(score, lambda value: self.score(key, value))

    def stated(self, key: str, value: float) -> str:
        """A score as in the tables, with its unit."""
        return self.with_unit(self.score(key, value), self.metric_unit(key))

    def apart(self, key: str, first: float, second: float) -> tuple[str, str]:
        """Two scores with their unit, and with up to three more digits if they need them."""
        factor = 100 if METRICS[key].unit == "percent" else 1
        texts = self.score(key, first), self.score(key, second)
        for place in range(self._place(key) - 1, self._place(key) - 4, -1):
            if texts[0] == texts[1] and first != second:
                texts = (
                    numbers.at_place(first * factor, place),
                    numbers.at_place(second * factor, place),
                )
        unit = self.metric_unit(key)
        return self.with_unit(texts[0], unit), self.with_unit(texts[1], unit)

    def difference(self, key: str, behind: Difference) -> numbers.Estimate:
        """A difference in score, with more digits where a score's own would show zeros."""
        factor = 100 if METRICS[key].unit == "percent" else 1
        score = Score(value=behind.value, low=behind.low, high=behind.high)
        largest = max(abs(value or 0) for value in (score.value, score.low, score.high))
        place = numbers.magnitude(largest * factor) - 1
        if not score.value or place >= self._place(key):
            return numbers.estimate(score, lambda value: self.score(key, value))
        return numbers.estimate(score, lambda value: numbers.at_place(value * factor, place))

    @property
    def fits_exactly(self) -> bool:
        rmse = self._results.fit.rmse
        return rmse is not None and self.amount(rmse, unit=False) == "0"

    def _place(self, key: str) -> int:
        key = "r2" if key == "adjusted_r2" else key  # it has no interval of its own to go by
        if key not in self._places:
            results, scale = self._results, 100 if METRICS[key].unit == "percent" else 1
            found = (results.score(m, key, results.comparison.stage) for m in results.scores)
            scores = [score for score in found if score is not None]
            size = median([abs(score.value) for score in scores] or [0]) * scale
            margins = [margin * scale for score in scores if (margin := _margin(score))]
            place = numbers.magnitude(median(margins)) - 1 if margins else -3
            if METRICS[key].unit in ("percent", "none"):
                place = min(max(place, -2 if scale == 100 else -4), 0 if scale == 100 else -2)
            elif size:
                place = min(max(place, numbers.magnitude(size) - 4), numbers.magnitude(size) - 1)
                place = max(place, self._finest_place(key))
            self._places[key] = place
        return self._places[key]

    def _finest_place(self, key: str) -> int:
        shape = self._results.profile.target
        power = 2 if METRICS[key].unit == "target_squared" else 1
        return numbers.magnitude((shape.standard_deviation * 1e-6) ** power) if shape else -6

    def amount(self, value: float, digits: int = 2, unit: bool = True) -> str:
        """A size in the target's units, rounded for a sentence."""
        shape = self._results.profile.target
        spread = shape.standard_deviation if shape else 0.0
        if abs(value) <= _ROUNDING_ERROR * spread:
            text = "0"
        else:
            # A value far from zero needs more digits before the spread shows in it.
            place = min(numbers.magnitude(value) - digits + 1, numbers.magnitude(spread or value))
            text = numbers.at_place(value, max(place, numbers.magnitude(value) - 14))
        return self.with_unit(text, self.target_unit) if unit else text

    def digits(self, score: Score) -> int:
        """Two significant digits, or three where the interval is narrow enough to bear them."""
        margin = _margin(score)
        return (
            3 if margin and numbers.magnitude(margin) <= numbers.magnitude(score.value) - 2 else 2
        )

    def risks(self, first: float, second: float) -> tuple[str, str]:
        """Two probabilities, with the decimals that tell small ones apart."""
        smallest = min((p for p in (first, 1 - first, second, 1 - second) if p > 0), default=1)
        decimals = min(max(-1 - numbers.magnitude(smallest), 0), 3)
        return numbers.percent(first, decimals), numbers.percent(second, decimals)

    def rough_share(self, value: float) -> str:
        """A share with no interval, which is never rounded up to the whole."""
        return (
            numbers.percent(min(value, 0.999), 1)
            if 0.99 < value < 1 - 1e-6
            else numbers.percent(value)
        )

    def share(self, score: Score, value: float | None = None) -> str:
        """A proportion for a sentence, with a decimal only where the interval supports one."""
        margin = _margin(score)
        return numbers.percent(score.value if value is None else value, int(1e-12 < margin < 0.01))


def _margin(score: Score) -> float:
    return 0.0 if score.low is None or score.high is None else (score.high - score.low) / 2
