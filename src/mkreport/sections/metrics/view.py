"""Each metric worked through on the examined model's own rows."""

from dataclasses import dataclass
from typing import Literal

from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.record import Undefined
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary, displayed
from mkreport.results.report import Results

_MOST_TERMS_WRITTEN = 8
_DIGITS = 6

# A metric's working is written from the totals, or as a mean of so many classes' values.
Working = Literal["totals", "one_class", "classes", "many_classes"]


@dataclass(frozen=True)
class Parts:
    """Some rows' parts of the metrics, and their totals over all rows. None is undefined."""

    lines: tuple[tuple[str | None, ...], ...]
    totals: tuple[str | None, ...]


class MetricsView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._results, self._fits_exactly = results, words.fits_exactly
        scores = results.scores[results.examined][results.worked.stage]
        self.undefined = {k: s.reason for k, s in scores.items() if isinstance(s, Undefined)}
        # For a score, the metrics that it cannot have are only listed.
        left_out = [k for k, why in self.undefined.items() if why in ("only_a_score", "no_cut_off")]
        self.left_out = [METRICS[key].label for key in left_out]
        self.metrics = [METRICS[key] for key in scores if key not in left_out]
        # None for a score that predicts no class, whose metrics count pairs of rows.
        self.parts = _PARTS[results.kind.fit](results)

    def error(self, value: float, digits: int = _DIGITS) -> str:
        """What is left of an exact fit's errors is the computer's rounding."""
        return "0" if self._fits_exactly else numbers.significant(value, digits)

    def result(self, metric: Metric, value: float) -> str:
        in_units = metric.unit.startswith("target")
        return self.error(value, 4) if in_units else numbers.at_place(value, -3)

    def working(self, metric: Metric) -> Working:
        terms = self._results.worked.per_class.get(metric.key, ())
        if not terms or (metric.from_totals and not self._results.kind.is_macro_averaged):
            return "totals"
        if len(terms) == 1:
            return "one_class"
        return "classes" if len(terms) <= _MOST_TERMS_WRITTEN else "many_classes"


def _class_parts(results: Results) -> Parts | None:
    worked, totals = results.worked, results.worked.totals
    if "right" not in totals:
        return None
    figures = ("chance", "log", "brier") if "brier" in totals else ()
    lines = tuple(
        (
            *(displayed(str(label)) for label in (row.actual, row.predicted)),
            str(int(row.actual == row.predicted)),
            *(numbers.at_place(row.figures[name] or 0, -3) for name in figures),
        )
        for row in worked.rows
    )
    losses = (numbers.at_place(totals[name], -3) if name in totals else "" for name in figures)
    return Parts(lines, (numbers.tally(totals["right"]), *losses))


def _error_parts(results: Results) -> Parts | None:
    worked, totals, shape = results.worked, results.worked.totals, results.profile.target
    assert shape is not None
    size = numbers.magnitude(
        max(totals["absolute"] / totals["rows"], 1e-4 * shape.standard_deviation)
    )
    place = numbers.whole_if_small(size - 3, size)
    squared = numbers.whole_if_small(2 * size - 2, numbers.magnitude(totals["squared"]))
    places = {"error": place, "squared": squared, "absolute": place, "relative": -3}

    def shown(value: float | str | None, place: int) -> str | None:
        return None if value is None else numbers.at_place(float(value), place)

    lines = tuple(
        (
            *(str(number), shown(row.actual, place), shown(row.predicted, place)),
            *(shown(row.figures[name], at) for name, at in places.items()),
        )
        for number, row in enumerate(worked.rows, 1)
    )
    return Parts(lines, tuple(shown(totals.get(name), at) for name, at in places.items()))


def _count_parts(results: Results) -> Parts | None:
    worked = results.worked
    names = ("rows", "observed", "expected", "deviance", "squared", "absolute")
    columns = [[row.figures[name] or 0.0 for row in worked.rows] for name in names]
    places = [numbers.common_place([round(value, 9) for value in column]) for column in columns]
    lines = tuple(
        (str(number), *map(numbers.at_place, values, places))
        for number, values in enumerate(zip(*columns, strict=True), 1)
    )
    return Parts(lines, tuple(numbers.exact(worked.totals[name], 7) for name in names))


_PARTS = {"residuals": _error_parts, "counts": _count_parts, "classes": _class_parts}
