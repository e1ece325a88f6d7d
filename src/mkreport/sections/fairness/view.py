"""Each protected column's groups side by side, and what differs between them beyond noise."""

from dataclasses import dataclass
from typing import Literal

from mkreport.render import numbers
from mkreport.render.cells import Estimate, as_percent, share_estimate
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.fairness.checks import LEAST_RATIO, is_large
from mkreport.sections.fairness.record import (
    FEWEST_ROWS_TO_COMPARE,
    FEWEST_ROWS_TO_JUDGE,
    Disparity,
    Fairness,
    Measure,
    ProtectedGroup,
    UnequalTreatment,
)
from mkreport.sections.fit.record import ClassificationFit

Kind = Literal["flags", "no_flags", "classes", "errors"]
_OF_FLAGS: tuple[Measure, ...] = (
    "flagged_rate",
    "true_positive_rate",
    "false_positive_rate",
    "precision",
)
_MOST_CLASSES_SHOWN = 3
_MOST_GAPS_WRITTEN = 5


@dataclass(frozen=True)
class Shown:
    """A measure that has a panel in the figure and a column in the tables."""

    measure: Measure
    predicted: int | None = None
    class_name: str | None = None


@dataclass(frozen=True)
class Side:
    group: str
    # Without its sign.
    figure: str
    is_negative: bool
    base_rate: str | None


@dataclass(frozen=True)
class DisparityView:
    measure: Measure
    class_name: str | None
    lower: Side
    higher: Side
    ratio: str | None
    is_large: bool


@dataclass(frozen=True)
class GroupLine:
    name: str
    rows: int
    base_rate: Estimate | None
    figures: tuple[Estimate | None, ...]
    ratios: tuple[str | None, ...]


@dataclass(frozen=True)
class Pool:
    values: int
    rows: int
    state: Literal["compared", "shown", "withheld"]


@dataclass(frozen=True)
class ColumnView:
    place: int
    column: str
    outcome: Literal["unequal", "slight", "alike", "not_compared"]
    is_feature: bool
    shown: tuple[Shown, ...]
    with_ratio: tuple[Shown, ...]
    has_figures: bool
    lines: tuple[GroupLine, ...]
    differences: tuple[DisparityView, ...]
    more_differences: int
    # Some ratio is under four fifths without being beyond noise.
    has_doubtful_ratio: bool
    has_dashes: bool
    pool: Pool | None


@dataclass(frozen=True)
class FairnessView:
    kind: Kind
    positive: str | None
    # The probability from which rows are flagged, where no decision was given.
    usual_threshold: str | None
    # The model flags every row or none, or makes no error, so groups cannot differ.
    is_uniform: bool
    is_supplied: bool
    omits_classes: bool
    columns: tuple[ColumnView, ...]
    fewest_rows: int = FEWEST_ROWS_TO_JUDGE
    fewest_counted: int = FEWEST_ROWS_TO_COMPARE

    def named(self, outcome: str) -> list[str]:
        return [column.column for column in self.columns if column.outcome == outcome]


def view(results: Results, words: Vocabulary) -> FairnessView:
    positive, threshold = results.data.positive, results.models[results.examined].threshold
    return FairnessView(
        kind=_kind(results),
        positive=None if positive is None else words.class_name(positive),
        usual_threshold=as_percent(threshold) if threshold and not results.decision else None,
        is_uniform=_is_uniform(results),
        is_supplied=results.models[results.examined].kind == "supplied",
        omits_classes=len(results.data.classes) > _MOST_CLASSES_SHOWN,
        columns=tuple(_column(place, results, words) for place in range(len(results.fairness))),
    )


def _is_uniform(results: Results) -> bool:
    fit = results.fit
    if not isinstance(fit, ClassificationFit):
        return all(group.mae is None or not group.mae.value for group in results.fairness[0].groups)
    return len(fit.classes) == 2 and any(scores.predicted == fit.rows for scores in fit.classes)


def _kind(results: Results) -> Kind:
    if results.task == "regression":
        return "errors"
    if results.data.positive is None:
        return "classes"
    return "flags" if results.has_labels(results.examined) else "no_flags"


def measures_shown(fairness: Fairness, results: Results, words: Vocabulary) -> tuple[Shown, ...]:
    """Of many classes: those that differ beyond noise, and then the commonest."""
    kind, data = _kind(results), results.data
    if kind == "errors":
        return Shown("mean_error"), Shown("mae")
    if kind != "classes":
        return tuple(map(Shown, _OF_FLAGS)) if kind == "flags" else ()
    differing = {gap.predicted: 1 + is_large(gap, fairness) for gap in fairness.gaps}
    ranked = sorted(
        range(len(data.classes)), key=lambda i: (-differing.get(i, 0), -data.class_counts[i])
    )
    return Shown("accuracy"), *(
        Shown("predicted_rates", index, words.class_name(data.classes[index]))
        for index in sorted(ranked[:_MOST_CLASSES_SHOWN])
    )


def group_name(group: ProtectedGroup, column: str, words: Vocabulary) -> str:
    return (
        "small groups, pooled" if group.level.kind == "other" else words.level(group.level, column)
    )


def _column(place: int, results: Results, words: Vocabulary) -> ColumnView:
    fairness = results.fairness[place]
    shown = measures_shown(fairness, results, words)
    with_ratio = tuple(each for each in shown if each.measure != "mean_error")
    gaps = sorted(fairness.gaps, key=lambda gap: not is_large(gap, fairness))
    differences = tuple(disparity_of(gap, fairness, results, words) for gap in gaps)
    ratios = [_ratios(each, fairness) for each in with_ratio]
    outcome: Literal["unequal", "slight", "alike", "not_compared"] = "not_compared"
    if differences:
        outcome = "unequal" if differences[0].is_large else "slight"
    elif fairness.comparisons:
        outcome = "alike"
    return ColumnView(
        place=place,
        column=words.column(fairness.column),
        outcome=outcome,
        is_feature=any(
            fairness.column in (feature.name, feature.derived_from)
            for feature in results.data.features
        ),
        shown=shown,
        with_ratio=with_ratio if any(v is not None for values in ratios for v in values) else (),
        has_figures=bool(shown) and len(fairness.groups) > 1,
        lines=tuple(
            GroupLine(
                name=group_name(group, fairness.column, words),
                rows=group.rows,
                base_rate=share_estimate(group.base_rate),
                figures=tuple(_estimate(each, group, words) for each in shown),
                ratios=tuple(_ratio_text(values[index]) for values in ratios),
            )
            for index, group in enumerate(fairness.groups)
        ),
        differences=differences[:_MOST_GAPS_WRITTEN],
        more_differences=len(differences[_MOST_GAPS_WRITTEN:]),
        has_doubtful_ratio=outcome != "unequal"
        and any(value is not None and value < LEAST_RATIO for values in ratios for value in values),
        has_dashes=any(None in values for values in ratios),
        pool=_pool(fairness),
    )


def _estimate(shown: Shown, group: ProtectedGroup, words: Vocabulary) -> Estimate | None:
    score = group.figure(shown.measure, shown.predicted)
    if score is None or shown.measure not in ("mean_error", "mae"):
        return share_estimate(score)
    value, low, high = (words.score("mae", v or 0) for v in (score.value, score.low, score.high))
    return Estimate(value, (low, high))


def _ratios(shown: Shown, fairness: Fairness) -> list[float | None]:
    """Each group's figure over the highest, among those with enough rows to compare."""
    values = {
        place: score.value
        for place, group in enumerate(fairness.groups)
        if group.is_compared(shown.measure)
        if (score := group.figure(shown.measure, shown.predicted))
    }
    if len(values) < 2 or not (highest := max(values.values())):
        return [None] * len(fairness.groups)
    ratios = {place: value / highest for place, value in values.items()}
    return [ratios.get(place) for place in range(len(fairness.groups))]


def _ratio_text(ratio: float | None) -> str | None:
    if ratio is None:
        return None
    # Rounding must not carry a ratio across four fifths.
    return numbers.at_place(min(ratio, LEAST_RATIO - 0.01) if ratio < LEAST_RATIO else ratio, -2)


def disparity_of(
    gap: Disparity, fairness: Fairness, results: Results, words: Vocabulary
) -> DisparityView:
    low, high = fairness.values_of(gap)
    groups = [fairness.groups[place] for place in gap.places]
    if gap.measure in ("mean_error", "mae"):
        figures = words.apart("mae", abs(low), abs(high))
    else:
        figures = _shares_apart(low, high, words)
    actual = [group.base_rate.value for group in groups if group.base_rate]
    base_rates = words.risks(*actual) if actual else (None, None)
    lower, higher = (
        Side(group_name(group, fairness.column, words), figure, value < 0, rate)
        for group, figure, value, rate in zip(groups, figures, (low, high), base_rates, strict=True)
    )
    classes = results.data.classes
    return DisparityView(
        measure=gap.measure,
        class_name=None if gap.predicted is None else words.class_name(classes[gap.predicted]),
        lower=lower,
        higher=higher,
        ratio=None if gap.measure == "mean_error" else _ratio_text(low / high),
        is_large=is_large(gap, fairness),
    )


def _shares_apart(low: float, high: float, words: Vocabulary) -> tuple[str, str]:
    texts = words.risks(low, high)
    return texts if texts[0] != texts[1] else (numbers.percent(low, 1), numbers.percent(high, 1))


def _pool(fairness: Fairness) -> Pool | None:
    pool = fairness.groups[-1]
    if pool.level.kind != "other":
        return None
    if pool.rows >= FEWEST_ROWS_TO_JUDGE:
        return Pool(fairness.pooled_values, pool.rows, "compared")
    has_figures = pool.base_rate or pool.accuracy or pool.mae
    return Pool(fairness.pooled_values, pool.rows, "shown" if has_figures else "withheld")


def unequal_treatment(
    finding: UnequalTreatment, results: Results, words: Vocabulary
) -> DisparityView:
    fairness = next(each for each in results.fairness if each.column == finding.column)
    return disparity_of(finding.gaps[0], fairness, results, words)
