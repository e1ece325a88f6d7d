"""A closer look at one model: its errors and its segments."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from mkreport.record import (
    Grid,
    Histogram,
    Level,
    NoteFinding,
    Record,
    Score,
    Undefined,
    WarningFinding,
    Weighted,
)
from mkreport.sections.decision.record import Decile

# All too high or too low; too far apart; too close together; or off in some other way.
CalibrationFault = Literal["level", "too_extreme", "too_timid", "gap"]


class WorstRows(Record):
    rows: int
    share_of_squared_error: float
    scores_with: Mapping[str, float | None]
    scores_without: Mapping[str, float | None]


class ErrorGrowth(Record):
    """The size of errors against the prediction: Spearman's correlation, and MAE by thirds."""

    correlation: float
    p_value: float
    mae_lowest_third: float
    mae_highest_third: float


class Neighbours(Record):
    """How alike the held-out errors of consecutive rows are."""

    # The date column that orders the rows; None for the table's own order.
    column: str | None
    pairs: int
    correlation: float
    # The squared error of guessing each target from the rows beside it, over the model's.
    error_ratio: float | None


class RegressionFit(Record):
    """A residual is the actual value minus the prediction."""

    task: Literal["regression"] = "regression"
    rows: int
    # With `show_rows`: at most a sample, sorted by prediction and so not in the table's order.
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    # Otherwise: that sample's counts, with the prediction as x.
    actual_grid: Grid | None = None
    residual_grid: Grid | None = None
    mean_residual: float
    mean_residual_p_value: float
    bias_share: float
    residual_range: tuple[float, float]
    # Nine in ten errors are no larger than this.
    error_bound: float
    residuals: Histogram
    worst: WorstRows
    growth: ErrorGrowth | None
    neighbours: tuple[Neighbours, ...] = ()

    calibration: ClassVar["Calibration | None"] = None
    gains: ClassVar[tuple[Decile, ...]] = ()
    classes: ClassVar[tuple["ClassScores", ...]] = ()
    bands: ClassVar[tuple["Band", ...]] = ()

    @property
    def rows_drawn(self) -> int:
        return sum(self.actual_grid.rows) if self.actual_grid else len(self.actual)

    @property
    def rmse(self) -> float | None:
        return self.worst.scores_with["rmse"]

    @property
    def is_exact(self) -> bool:
        """Only rounding errors are left, whose patterns mean nothing."""
        return (self.worst.scores_with["r2"] or 0) >= 1 - 1e-9


class Curves(Record):
    """One class against the rest, at a selection of thresholds."""

    label: str
    roc_auc: float
    average_precision: float
    false_positive_rate: tuple[float, ...]
    recall: tuple[float, ...]
    precision: tuple[float, ...]


class CalibrationBin(Record):
    rows: Weighted
    predicted: float
    observed: float
    low: float
    high: float
    # The rows themselves, where `rows` is weighted.
    sampled: int | None = None


class Calibration(Record):
    """Of the positive class's probability or, with more classes, the predicted class's."""

    bins: tuple[CalibrationBin, ...]
    mean_gap: float
    p_value: float
    # With two classes. Both are 1 for probabilities that can be taken at face value.
    observed_expected: Score | None = None
    slope: Score | None = None


class Threshold(Record):
    threshold: float
    found: Weighted
    missed: Weighted
    false_alarms: Weighted


class Band(Record):
    """The rows whose score, in its own units, is `start` or more and under `stop`."""

    start: float | None
    stop: float | None
    # Where all of them have the same score.
    only: float | None
    rows: Weighted
    positives: Weighted
    rate: Score
    # Their mean probability; None for a score that is not one.
    predicted: float | None
    # The rows themselves, where `rows` is weighted.
    sampled: int | None = None
    # Among the development rows: the band's share of them, and its rate if it has five or more.
    share_before: float | None = None
    rate_before: float | None = None
    # That the rate is the predicted one or, for a score, the earlier one. Adjusted for the bands.
    p_value: float | None = None
    is_off: bool = False


class Period(Record):
    """How a model that was made elsewhere does on the development rows, or on the recent ones."""

    rows: int
    rate: float
    scores: Mapping[str, float | None]


class ClassScores(Record):
    label: str
    rows: Weighted
    predicted: Weighted
    right: Weighted
    precision: float | None
    recall: Score | None
    f1: float | None


class ClassificationFit(Record):
    task: Literal["classification"] = "classification"
    rows: int
    # One line per actual class and one column per predicted class, as in `data.classes`.
    # This and `classes` are empty for a score without a decision, which predicts no class.
    confusion: tuple[tuple[Weighted, ...], ...]
    classes: tuple[ClassScores, ...]
    curves: tuple[Curves, ...]
    calibration: Calibration | None
    thresholds: tuple[Threshold, ...]
    # Two classes: the rows ranked and cut into tenths, top tenth first.
    gains: tuple[Decile, ...] = ()
    # The share of the positive rows that lie in the top 0%, 1% and so on to 100%.
    gains_curve: tuple[float, ...] = ()
    # Rows with equal scores share their positives evenly, since their order gives the class away.
    gains_share_ties: bool = False
    # With Gini or KS: the likeliest band first.
    bands: tuple[Band, ...] = ()
    # With bands, and a holdout that was not drawn at random: the rows before it, and its own.
    development: Period | None = None
    recent: Period | None = None
    neighbours: tuple[Neighbours, ...] = ()

    is_exact: ClassVar[bool] = False
    rmse: ClassVar[float | None] = None


class Experience(Record):
    """Some rows' actual count against the one that was expected of them."""

    # For a level of a column.
    column: str | None = None
    level: Level | None = None
    rows: int
    # Without an exposure column, each row has 1.
    exposure: float
    actual: float
    expected: float
    ratio: Score
    # That the ratio is not 1, adjusted for the other deciles or levels.
    p_value: float

    @property
    def rate(self) -> float:
        return self.actual / self.exposure

    @property
    def expected_rate(self) -> float:
        return self.expected / self.exposure


class CountFit(Record):
    task: Literal["count"] = "count"
    rows: int
    total: Experience
    # Tenths of the exposure, lowest predicted rate first; fewer where rows are few.
    deciles: tuple[Experience, ...]
    levels: tuple[Experience, ...]
    # A count's variance over its mean: 1 for Poisson counts.
    dispersion: float
    neighbours: tuple[Neighbours, ...] = ()

    calibration: ClassVar[Calibration | None] = None
    gains: ClassVar[tuple[Decile, ...]] = ()
    classes: ClassVar[tuple[ClassScores, ...]] = ()
    bands: ClassVar[tuple[Band, ...]] = ()
    is_exact: ClassVar[bool] = False
    rmse: ClassVar[float | None] = None

    @property
    def lift(self) -> float | None:
        """The actual rate of the highest decile over that of the lowest, if that has any."""
        lowest, highest = self.deciles[0], self.deciles[-1]
        return highest.rate / lowest.rate if lowest.actual else None


class Claim(Record):
    """How often a group's probabilities promise an outcome, and how often it comes.

    The outcome is the positive class or, with more classes, a right prediction.
    """

    expected: float
    observed: float
    expected_elsewhere: float
    observed_elsewhere: float
    # That the two differ, adjusted for all groups tested.
    p_value: float


class GroupRanking(Record):
    """ROC AUC within a group, and within the column's other groups on average."""

    roc_auc: float
    roc_auc_elsewhere: float
    # That the group's is lower, adjusted for all groups tested.
    p_value: float


class SegmentGroup(Record):
    level: Level
    rows: int
    scores: Mapping[str, Score | Undefined]
    # MAE or the error rate, in the group and in all other rows; None for a score with no labels.
    loss: float | None
    loss_elsewhere: float | None
    # That the group is worse, adjusted for all groups tested; None when it is too small to test.
    p_value: float | None
    # With probabilities, these judge the group: an error rate follows the group's base rate.
    claim: Claim | None = None
    ranking: GroupRanking | None = None


class Segment(Record):
    column: str
    groups: tuple[SegmentGroup, ...]
    # Under which a group can be marked: for its errors, and for its ranking. The defaults are
    # those of formats 1 and 2.
    p_values_needed: tuple[float, float] = (0.01, 0.005)


class RelatedNeighbours(WarningFinding):
    code: Literal["related_neighbours"] = "related_neighbours"
    model: str
    # The date column that orders the rows; None for the table's own order.
    column: str | None
    # The neighbours' errors are alike, or their targets are a better guide than the model.
    evidence: Literal["errors", "targets"]
    correlation: float


class SystematicBias(WarningFinding):
    code: Literal["systematic_bias"] = "systematic_bias"
    model: str
    mean_residual: float
    share: float


class WeakSegment(WarningFinding):
    code: Literal["weak_segment"] = "weak_segment"
    column: str
    level: Level
    rows: int
    # None for a score with no labels.
    loss: float | None
    loss_elsewhere: float | None
    p_value: float
    # With probabilities, one of these is the evidence: they are off, or (a note) rank less well.
    claim: Claim | None = None
    ranking: GroupRanking | None = None


class ConcentratedErrors(WarningFinding):
    code: Literal["concentrated_errors"] = "concentrated_errors"
    model: str
    rows: int
    share: float


class PoorCalibration(WarningFinding):
    code: Literal["poor_calibration"] = "poor_calibration"
    model: str
    mean_gap: float
    predicted: float
    observed: float
    fault: CalibrationFault = "gap"


class RatesOff(WarningFinding):
    code: Literal["rates_off"] = "rates_off"
    model: str
    # All rows, one decile (1 has the lowest predicted rates), or one level.
    where: Literal["total", "decile", "level"]
    decile: int | None = None
    part: Experience


class GrowingErrors(NoteFinding):
    code: Literal["growing_errors"] = "growing_errors"
    model: str
    mae_lowest_third: float
    mae_highest_third: float
