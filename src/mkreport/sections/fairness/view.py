"""Each protected column's groups side by side, and what differs between them beyond noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.fairness.record import (
    FEWEST_ROWS_TO_COMPARE,
    FEWEST_ROWS_TO_JUDGE,
    Disparity,
    Fairness,
    Measure,
    ProtectedGroup,
    UnequalTreatment,
)

_MOST_CLASSES_SHOWN = 3
_MOST_DISPARITIES_WRITTEN = 5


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


class DisparityView:
    def __init__(
        self, found: Disparity, fairness: Fairness, results: Results, words: Vocabulary
    ) -> None:
        low, high = values = fairness.values_of(found)
        groups = [fairness.groups[index] for index in found.places]
        if results.kind.predicts_in_units:
            figures = words.apart("mae", abs(low), abs(high))
        elif len(set(figures := words.risks(low, high))) == 1:
            figures = numbers.percent(low, 1), numbers.percent(high, 1)
        actual = [group.base_rate.value for group in groups if group.base_rate]
        base_rates = words.risks(*actual) if actual else (None, None)
        self.lower, self.higher = (
            Side(group_name(group, fairness.column, words), figure, value < 0, rate)
            for group, figure, value, rate in zip(groups, figures, values, base_rates, strict=True)
        )
        self.shown = _shown(found.measure, found.predicted, results, words)
        is_signed = found.measure == "mean_error"
        self.ratio = None if is_signed else _ratio_text(low / high, fairness.least_ratio)


class ColumnView:
    def __init__(self, fairness: Fairness, results: Results, words: Vocabulary) -> None:
        self.fairness, self._words = fairness, words
        self._in_units = results.kind.predicts_in_units
        self.names = [group_name(group, fairness.column, words) for group in fairness.groups]
        # The groups' places, in the order to show them.
        self.order = words.in_order(
            fairness.column, range(len(self.names)), lambda n: fairness.groups[n].level.label
        )
        self.is_feature = any(
            fairness.column in (feature.name, feature.derived_from)
            for feature in results.data.features
        )
        # The disparities that raised a warning.
        self.large = [
            disparity
            for finding in results.findings
            if isinstance(finding, UnequalTreatment) and finding.column == fairness.column
            for disparity in finding.gaps
        ]
        ordered = sorted(fairness.gaps, key=lambda disparity: disparity not in self.large)
        self.disparities = [
            DisparityView(disparity, fairness, results, words)
            for disparity in ordered[:_MOST_DISPARITIES_WRITTEN]
        ]
        self.outcome: Literal["unequal", "slight", "alike", "not_compared"] = "not_compared"
        if ordered:
            self.outcome = "unequal" if self.large else "slight"
        elif fairness.comparisons:
            self.outcome = "alike"
        self.shown = self._measures_shown(results)
        self.has_figures = bool(self.shown) and len(fairness.groups) > 1
        ratios = {s: _ratios(s, fairness) for s in self.shown if s.measure != "mean_error"}
        known = [ratio for found in ratios.values() for ratio in found if ratio is not None]
        least = fairness.least_ratio
        self.ratios = {s: [_ratio_text(r, least) for r in ratios[s]] for s in ratios if known}
        # Some ratio is far from 1 without being beyond noise.
        self.has_doubtful_ratio = not self.large and any(not least <= r <= 1 / least for r in known)
        self.has_dashes = any(None in found for found in ratios.values())
        self.pool = _pool(fairness.groups[-1])

    def _measures_shown(self, results: Results) -> list[Shown]:
        """Of many classes: those that differ beyond noise, and then the commonest."""
        differing = {d.predicted: 1 + (d in self.large) for d in self.fairness.gaps}
        counts = results.data.class_counts
        ranked = sorted(range(len(counts)), key=lambda i: (-differing.get(i, 0), -counts[i]))
        indexes: dict[Measure, Sequence[int | None]] = {
            "predicted_rates": sorted(ranked[:_MOST_CLASSES_SHOWN])
        }
        return [
            _shown(measure, index, results, self._words)
            for measure in results.kind.group_measures_shown
            if results.has_labels(results.examined) or self.fairness.flags_top_tenth
            for index in indexes.get(measure, [None])
        ]

    def estimate(self, shown: Shown, group: ProtectedGroup) -> numbers.Estimate | None:
        score = group.figure(shown.measure, shown.predicted)
        if score is None or self._in_units:
            return self._words.estimate("mae", score)
        return numbers.estimate(score, numbers.hundredths)


class FairnessView:
    fewest_rows, fewest_counted = FEWEST_ROWS_TO_JUDGE, FEWEST_ROWS_TO_COMPARE

    def __init__(self, results: Results, words: Vocabulary) -> None:
        self.columns = [ColumnView(fairness, results, words) for fairness in results.fairness]
        self.omits_classes = len(results.kind.output_names) > _MOST_CLASSES_SHOWN
        self.flags_top_tenth = results.fairness[0].flags_top_tenth
        self.least_ratio = results.fairness[0].least_ratio
        # In either case the groups cannot differ.
        self.makes_no_errors = not any(g.mae and g.mae.value for g in results.fairness[0].groups)
        self.predicts_one_class = any(c.predicted == results.fit.rows for c in results.fit.classes)

    def named(self, outcome: str) -> list[str]:
        return [column.fairness.column for column in self.columns if column.outcome == outcome]

    def behind(self, finding: UnequalTreatment) -> DisparityView:
        """The disparity that a warning quotes. A column lists its large ones first."""
        return next(c for c in self.columns if c.fairness.column == finding.column).disparities[0]


def group_name(group: ProtectedGroup, column: str, words: Vocabulary) -> str:
    is_pool = group.level.kind == "other"
    return "small groups, pooled" if is_pool else words.level(group.level, column)


def _shown(measure: Measure, index: int | None, results: Results, words: Vocabulary) -> Shown:
    name = None if index is None else words.class_name(results.data.classes[index])
    return Shown(measure, index, name)


def _ratios(shown: Shown, fairness: Fairness) -> list[float | None]:
    """Each group's figure over the largest group's, among those with enough rows to compare."""
    values = {
        index: score.value
        for index, group in enumerate(fairness.groups)
        if group.is_compared(shown.measure)
        if (score := group.figure(shown.measure, shown.predicted))
    }
    largest = max(range(len(fairness.groups)), key=lambda index: fairness.groups[index].rows)
    if len(values) < 2 or not values.get(largest):
        return [None] * len(fairness.groups)
    ratios = {index: value / values[largest] for index, value in values.items()}
    return [ratios.get(index) for index in range(len(fairness.groups))]


def _ratio_text(ratio: float | None, least: float) -> str | None:
    if ratio is None:
        return None
    # Rounding must not carry a ratio across four fifths.
    return numbers.at_place(min(ratio, least - 0.01) if ratio < least else ratio, -2)


def _pool(last: ProtectedGroup) -> Literal["compared", "shown", "withheld"] | None:
    """What is done with the group that pools the rare values, if there is one."""
    if last.level.kind != "other":
        return None
    if last.rows >= FEWEST_ROWS_TO_JUDGE:
        return "compared"
    return "shown" if last.base_rate or last.accuracy or last.mae else "withheld"
