"""Each metric worked through on the examined model's own rows."""

from dataclasses import dataclass
from typing import Literal

from mkreport.metrics import METRICS
from mkreport.record import Score, Undefined, UndefinedReason
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.metrics.record import Worked

_MOST_TERMS_WRITTEN = 8
_DIGITS = 6

# A metric's working is written from the totals, or as a mean of so many classes' values.
Working = Literal["totals", "one_class", "classes", "many_classes"]


@dataclass(frozen=True)
class Parts:
    """Some rows' parts of the metrics, and their totals over all rows. None is undefined."""

    lines: tuple[tuple[str | None, ...], ...]
    totals: tuple[str | None, ...]


@dataclass(frozen=True)
class WorkedMetric:
    key: str
    label: str
    formula: str
    undefined: UndefinedReason | None = None
    working: Working = "totals"
    terms: tuple[str, ...] = ()
    result: str | None = None
    scikit_learn: str | None = None


@dataclass(frozen=True)
class MetricsView:
    is_in_sample: bool
    rows: int
    classes: int
    has_probabilities: bool
    predictors: int | None
    fits_exactly: bool
    # None for a score that predicts no class, whose metrics count pairs of rows.
    parts: Parts | None
    is_score: bool
    # For a score, the metrics that it cannot have are only listed.
    left_out: tuple[str, ...]
    metrics: tuple[WorkedMetric, ...]

    def error(self, value: float) -> str:
        """What is left of an exact fit's errors is the computer's rounding."""
        return "0" if self.fits_exactly else numbers.significant(value, _DIGITS)


def view(results: Results, words: Vocabulary) -> MetricsView:
    worked, shape = results.worked, results.profile.target
    scores = results.scores[results.examined][worked.stage]
    predictors = worked.totals.get("predictors")
    left_out = [
        key
        for key, score in scores.items()
        if isinstance(score, Undefined) and score.reason in ("only_a_score", "no_cut_off")
    ]
    return MetricsView(
        is_in_sample=worked.stage == "train",
        rows=round(worked.totals["rows"]),
        classes=len(results.data.classes),
        has_probabilities="brier" in worked.totals,
        predictors=None if predictors is None else round(predictors),
        fits_exactly=words.fits_exactly,
        parts=_error_parts(worked, shape.standard_deviation) if shape else _class_parts(worked),
        is_score=results.models[results.examined].is_score,
        left_out=tuple(METRICS[key].label for key in left_out),
        metrics=tuple(
            _metric(k, s, results, words) for k, s in scores.items() if k not in left_out
        ),
    )


def _class_parts(worked: Worked) -> Parts | None:
    totals = worked.totals
    if "right" not in totals:
        return None
    figures = ("chance", "log", "brier") if "brier" in totals else ()
    lines = tuple(
        (
            *(str(row.actual), str(row.predicted), str(int(row.actual == row.predicted))),
            *(numbers.at_place(row.figures[name] or 0, -3) for name in figures),
        )
        for row in worked.rows
    )
    losses = (numbers.at_place(totals[name], -3) if name in totals else "" for name in figures)
    return Parts(lines, (numbers.count(totals["right"]), *losses))


def _error_parts(worked: Worked, target_spread: float) -> Parts:
    totals = worked.totals
    size = numbers.magnitude(max(totals["absolute"] / totals["rows"], 1e-4 * target_spread))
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


def _metric(
    key: str, score: Score | Undefined, results: Results, words: Vocabulary
) -> WorkedMetric:
    metric, worked = METRICS[key], results.worked
    if isinstance(score, Undefined):
        return WorkedMetric(key, metric.label, metric.formula, undefined=score.reason)

    def shown(value: float) -> str:
        if not metric.unit.startswith("target"):
            return numbers.at_place(value, -3)
        return "0" if words.fits_exactly else numbers.significant(value, 4)

    terms, found = worked.per_class.get(key, ()), worked.results[key]
    working: Working = "classes" if len(terms) <= _MOST_TERMS_WRITTEN else "many_classes"
    if not terms or (metric.worked.from_totals and results.data.positive is not None):
        working = "totals"
    elif len(terms) == 1:
        working = "one_class"
    return WorkedMetric(
        key=key,
        label=metric.label,
        formula=metric.formula,
        working=working,
        terms=tuple(numbers.at_place(term, -3) for term in terms),
        result=shown(found.from_totals),
        scikit_learn=None if found.scikit_learn is None else shown(found.scikit_learn),
    )
