"""What the predictions rest on: importance, coefficients, and what Lasso dropped."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import expm1
from typing import TypeVar

from mkreport.record import Score
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.drivers.record import (
    Coefficients,
    Drivers,
    Relativity,
    Term,
    leading,
)
from mkreport.sections.drivers.view_effects import effects_view
from mkreport.sections.fit.record import Experience

MOST_COLUMNS = 10
_MOST_TERMS, _MOST_RELATIVITIES = 12, 30
# A column of coefficients for each of more classes would not fit the page.
_MOST_CLASSES = 6
# Beside the target's spread, an effect this small is the computer's rounding.
_ROUNDING_ERROR = 1e-9
# Keeps an exponential within the range of a float.
_LARGEST_LOG = 600.0
_OfLevel = TypeVar("_OfLevel", Relativity, Experience)


class CoefficientTable:
    """The largest terms. Those of a logged target are shown as the change in per cent."""

    def __init__(self, found: Coefficients, results: Results, words: Vocabulary) -> None:
        self._found, self._kind, shape = found, results.kind, results.profile.target
        self._spread = shape.standard_deviation if shape and not found.logs_target else 1
        self.terms = sorted(found.terms, key=self._size, reverse=True)[:_MOST_TERMS]
        self._place = numbers.common_place(map(self._per_deviation, self.terms))
        self.has_categories = any(term.reference for term in self.terms)
        self.has_intervals = any(term.low is not None for term in self.terms)
        self.intercepts = [
            words.amount(value, 3, unit=False)
            if self._kind.predicts_in_units
            else numbers.significant(value, 3)
            for value in (() if found.logs_target else found.intercepts)
        ]

    def _shown(self, value: float) -> float:
        return 100 * expm1(min(value, _LARGEST_LOG)) if self._found.logs_target else value

    def _size(self, term: Term) -> float:
        return max(abs(self._shown(value * term.standard_deviation)) for value in term.values)

    def _per_deviation(self, term: Term) -> float:
        return self._shown(term.values[0] * term.standard_deviation)

    def per_deviation(self, term: Term) -> str:
        return numbers.at_place(self._per_deviation(term), self._place)

    def rounded(self, term: Term) -> tuple[list[str], list[str]]:
        """Its values, and the ends of its interval, with equal decimals."""
        ends = [end for end in (term.low, term.high) if end is not None]
        values = [*map(self._shown, (*term.values, *ends))]
        largest, count = max(map(abs, values)), len(term.values)
        texts = [numbers.at_place(value, numbers.magnitude(largest) - 2) for value in values]
        if largest * term.standard_deviation <= _ROUNDING_ERROR * self._spread:
            texts = ["0"] * len(values)
        if self._kind.has_odds_ratios:
            texts[count:] = map(numbers.odds_ratio, ends)
        return texts[:count], texts[count:]


def leading_levels(levels: Sequence[_OfLevel], most: int) -> Sequence[_OfLevel]:
    """Whole columns, from the first, for as long as they fit. The first always does."""
    ends: list[int] = list(accumulate(Counter(level.column for level in levels).values()))
    return levels[: max([*ends[:1], *(end for end in ends if end <= most)], default=0)]


def relativities_drawn(drivers: Drivers) -> Sequence[Relativity]:
    """Of a column with too many levels, those with the most exposure."""
    levels = leading_levels(drivers.relativities, _MOST_RELATIVITIES)
    largest = sorted(levels, key=lambda level: -level.exposure)[:_MOST_RELATIVITIES]
    return [level for level in levels if level in largest]


class RelativitiesView:
    def __init__(self, results: Results) -> None:
        drivers = results.drivers
        assert drivers is not None and drivers.tariff is not None
        self.drawn = relativities_drawn(drivers)
        self.has_levels_without_events = any(not level.actual for level in drivers.relativities)
        self.rate_place = min(numbers.magnitude(results.data.target_mean or 1) - 2, 0)
        own, examined = drivers.tariff.d2, results.score(results.examined, "d2")
        self.scores = None
        if own is not None and examined:
            self.scores = [
                numbers.percent(d2, 1) if d2 > 0 else "none" for d2 in (own, examined.value)
            ]

    def estimate(self, level: Relativity) -> numbers.Estimate:
        score = Score(value=level.value, low=level.low, high=level.high)
        return numbers.estimate(
            score, lambda value: numbers.at_place(value, -3 if value < 10 else 0)
        )


class DriversView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        drivers = results.drivers
        assert drivers is not None
        ranked = drivers.shown
        first, drawn = leading([entry for entry in ranked if entry.steady]), ranked[:MOST_COLUMNS]
        self.leading = [entry.columns[0] for entry in first]
        # Those of them that name a group of correlated features.
        self.leading_groups = [entry.columns[0] for entry in first if entry.columns[1:]]
        # Whether a column that matters more on average is passed over for being unsteady.
        self.passes_over_a_column = first != ranked[: len(first)]
        self.groups_drawn = [entry.columns for entry in drawn if entry.columns[1:]]
        self.columns_drawn = [name for entry in drawn for name in entry.columns]
        self.relativities = RelativitiesView(results) if drivers.tariff else None
        self.effects = effects_view(results, words)
        self.coefficients = None
        found = drivers.coefficients
        if found and found.terms and len(results.kind.output_names) <= _MOST_CLASSES:
            self.coefficients = CoefficientTable(found, results, words)
        self.kept_by_lasso = {
            model: [f.name for f in results.data.features if f.name not in dropped]
            for model, dropped in drivers.dropped_by_lasso.items()
        }
