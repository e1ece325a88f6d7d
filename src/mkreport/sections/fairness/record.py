"""How the examined model treats the groups of a protected column."""

from typing import Literal

from pydantic import Field

from mkreport.record import Level, Record, Score, WarningFinding

# A group with fewer scored rows is pooled with the other small ones.
FEWEST_ROWS_TO_JUDGE = 20
# A rate that is counted among fewer rows is shown, and not compared.
FEWEST_ROWS_TO_COMPARE = 10
# As the task names it, and the name of a field of `ProtectedGroup`.
Measure = str


class ProtectedGroup(Record):
    """A figure is None where the task has no such thing, or the group has no row to count.

    A pool that is still so small that it might identify someone has none.
    """

    level: Level
    rows: int
    # Two classes. The base rate is the share of rows that are truly positive.
    positives: int | None = None
    flagged: int | None = None
    base_rate: Score | None = None
    flagged_rate: Score | None = None
    true_positive_rate: Score | None = None
    false_positive_rate: Score | None = None
    precision: Score | None = None
    # More classes: how often each is predicted, in the order of `data.classes`.
    accuracy: Score | None = None
    predicted_rates: tuple[Score, ...] = ()
    # Regression. An error is the actual value minus the prediction.
    mean_error: Score | None = None
    mae: Score | None = None

    def figure(self, measure: Measure, predicted: int | None = None) -> Score | None:
        if predicted is not None:
            return self.predicted_rates[predicted] if self.predicted_rates else None
        found: Score | None = getattr(self, measure)
        return found

    def counted_among(self, measure: Measure) -> int:
        positives = self.positives or 0
        return {
            "true_positive_rate": positives,
            "false_positive_rate": self.rows - positives,
            "precision": self.flagged or 0,
        }.get(measure, self.rows)

    def is_compared(self, measure: Measure) -> bool:
        enough = self.counted_among(measure) >= FEWEST_ROWS_TO_COMPARE
        return enough and self.rows >= FEWEST_ROWS_TO_JUDGE


class Disparity(Record):
    """Two groups, by their places in `groups`, that differ on one measure beyond noise."""

    measure: Measure
    # For `predicted_rates`: the class's place in `data.classes`.
    predicted: int | None = None
    lower: int
    higher: int
    # That the groups differ at all, adjusted for every measure and protected column.
    p_value: float

    @property
    def places(self) -> tuple[int, int]:
        return self.lower, self.higher


class Fairness(Record):
    """Counted on the same held-out rows as `fit`."""

    column: str
    groups: tuple[ProtectedGroup, ...]
    # How many values share the group whose level is "other".
    pooled_values: int = 0
    # How many pairs of figures were tested, and the widest gap beyond noise for each measure.
    comparisons: int = 0
    gaps: tuple[Disparity, ...] = ()
    # Where the model flags too few rows to compare, those that rank in its top tenth stand in.
    flags_top_tenth: bool = False
    # Under which a ratio between two groups warns. The default is that of format 2.
    least_ratio: float = 0.8

    def values_of(self, gap: Disparity) -> tuple[float, float]:
        low, high = (self.groups[i].figure(gap.measure, gap.predicted) for i in gap.places)
        assert low is not None and high is not None
        return low.value, high.value

    def is_large(self, gap: Disparity) -> bool:
        low, high = self.values_of(gap)
        if gap.measure != "mean_error":
            return low < self.least_ratio * high
        # Signed errors have no ratio, so their difference is set against the size of an error.
        sizes = [group.mae.value for i in gap.places if (group := self.groups[i]).mae]
        return high - low > (1 - self.least_ratio) * sum(sizes) / len(sizes)


class UnequalTreatment(WarningFinding):
    code: Literal["unequal_treatment"] = "unequal_treatment"
    model: str
    column: str
    gaps: tuple[Disparity, ...] = Field(min_length=1)
