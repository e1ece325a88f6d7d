"""Each finding: a stable code, a severity and the figures behind it."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from mkreport.results.base import Record
from mkreport.results.fairness import Gap
from mkreport.results.fit import Claim, Denominators, GroupRanking, Level

Severity = Literal["warning", "note"]
# All too high or too low; too far apart; too close together; or off in some other way.
CalibrationFault = Literal["level", "too_extreme", "too_timid", "gap"]
DisagreementCause = Literal[
    "small_denominators",
    "relative_errors",
    "large_errors",
    "offset",
    "threshold",
    "ordering",
    "confidence",
    "emphasis",
]


class _Finding(Record):
    severity: Severity
    code: str


class _Warning(_Finding):
    severity: Severity = "warning"


class _Note(_Finding):
    severity: Severity = "note"


class SuspectedLeakage(_Warning):
    code: Literal["suspected_leakage"] = "suspected_leakage"
    evidence: Literal["near_perfect", "column", "gaps"]
    model: str | None
    columns: tuple[str, ...]
    score: float


class NoBetterThanBaseline(_Warning):
    code: Literal["no_better_than_baseline"] = "no_better_than_baseline"
    model: str
    score: float
    baseline_score: float
    # What the model does get right: the order of the rows, or all but a constant offset.
    merit: Literal["ordering", "pattern"] | None


class NoBetterThanLastValue(_Warning):
    code: Literal["no_better_than_last_value"] = "no_better_than_last_value"
    model: str
    score: float
    last_value_score: float
    is_behind: bool


class RelatedNeighbours(_Warning):
    code: Literal["related_neighbours"] = "related_neighbours"
    model: str
    # The date column that orders the rows; None for the table's own order.
    column: str | None
    # The neighbours' errors are alike, or their targets are a better guide than the model.
    evidence: Literal["errors", "targets"]
    correlation: float


class ChangedSinceLast(_Warning):
    code: Literal["changed_since_last"] = "changed_since_last"
    metric: str
    before: float
    after: float
    direction: Literal["better", "worse"]
    shifted: tuple[str, ...]


class DataChanged(_Warning):
    code: Literal["data_changed"] = "data_changed"
    # Those that the earlier run used, and that are now gone, empty or unusable.
    columns: tuple[str, ...]
    rows_fell: bool
    rows_before: int
    rows: int


class HoldoutDiffers(_Note):
    code: Literal["holdout_differs"] = "holdout_differs"
    columns: tuple[str, ...]
    # Those of them that have no value at all in the holdout.
    emptied: tuple[str, ...]
    # None unless the score has moved.
    score_psi: float | None


class HoldoutDisagrees(_Warning):
    code: Literal["holdout_disagrees"] = "holdout_disagrees"
    cv_score: float
    test_score: float
    baseline_test_score: float
    beats_baseline: bool


class MissingValueCode(_Warning):
    code: Literal["missing_value_code"] = "missing_value_code"
    value: float
    columns: tuple[str, ...]
    most_rows: int


class ModelFailed(_Warning):
    code: Literal["model_failed"] = "model_failed"
    model: str
    reason: str


class SystematicBias(_Warning):
    code: Literal["systematic_bias"] = "systematic_bias"
    model: str
    mean_residual: float
    share: float


class WeakSegment(_Warning):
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


class ConcentratedErrors(_Warning):
    code: Literal["concentrated_errors"] = "concentrated_errors"
    model: str
    rows: int
    share: float


class FewRows(_Warning):
    code: Literal["few_rows"] = "few_rows"
    rows: int
    features: int
    relative_to_features: bool


class Imbalance(_Warning):
    code: Literal["imbalance"] = "imbalance"
    majority: str
    share: float


class RareClasses(_Warning):
    code: Literal["rare_classes"] = "rare_classes"
    classes: tuple[str, ...]
    counts: tuple[int, ...]


class DuplicateRows(_Warning):
    code: Literal["duplicate_rows"] = "duplicate_rows"
    rows: int
    share: float


class RowsInBothTables(_Warning):
    code: Literal["rows_in_both_tables"] = "rows_in_both_tables"
    rows: int
    share: float


class PositiveClassGuessed(_Note):
    code: Literal["positive_class_guessed"] = "positive_class_guessed"
    positive: str
    other: str
    share: float


class GroupsIgnored(_Warning):
    code: Literal["groups_ignored"] = "groups_ignored"
    column: str
    groups: int
    likeness: float


class PoorCalibration(_Warning):
    code: Literal["poor_calibration"] = "poor_calibration"
    model: str
    mean_gap: float
    predicted: float
    observed: float
    fault: CalibrationFault = "gap"


class NotConverged(_Warning):
    code: Literal["not_converged"] = "not_converged"
    model: str
    fits: int


class EstimatorRefitted(_Warning):
    code: Literal["estimator_refitted"] = "estimator_refitted"
    models: tuple[str, ...]


class OrderedTarget(_Note):
    code: Literal["ordered_target"] = "ordered_target"
    lowest: str
    highest: str


class ScoreReversed(_Warning):
    code: Literal["score_reversed"] = "score_reversed"
    model: str
    roc_auc: float


class ProbabilityOfPredictedClass(_Warning):
    code: Literal["probability_of_predicted_class"] = "probability_of_predicted_class"
    model: str
    positive_share: float


class ClassNeverSeen(_Warning):
    code: Literal["class_never_seen"] = "class_never_seen"
    model: str
    predictions: Mapping[str, int]


class UnequalTreatment(_Warning):
    code: Literal["unequal_treatment"] = "unequal_treatment"
    model: str
    column: str
    gaps: tuple[Gap, ...] = Field(min_length=1)


class UnverifiedPredictions(_Note):
    code: Literal["unverified_predictions"] = "unverified_predictions"
    models: tuple[str, ...]


class HoldoutFavoursRival(_Note):
    code: Literal["holdout_favours_rival"] = "holdout_favours_rival"
    model: str
    score: float
    recommended_score: float
    p_value: float


class TimeOrderIgnored(_Note):
    code: Literal["time_order_ignored"] = "time_order_ignored"
    columns: tuple[str, ...]


class NearPerfect(_Note):
    code: Literal["near_perfect"] = "near_perfect"
    model: str
    # For a score, its ROC AUC stands in.
    accuracy: float | None
    roc_auc: float | None = None


class Overfitting(_Note):
    code: Literal["overfitting"] = "overfitting"
    model: str
    metric: str
    train_score: float
    cv_score: float


class GrowingErrors(_Note):
    code: Literal["growing_errors"] = "growing_errors"
    model: str
    mae_lowest_third: float
    mae_highest_third: float


class MetricsDisagree(_Note):
    code: Literal["metrics_disagree"] = "metrics_disagree"
    metric: str
    model: str
    # Significantly worse on the ranking metric, yet ahead of `model` on this one; best first.
    preferred: tuple[str, ...]
    cause: DisagreementCause
    denominators: Denominators | None


class CollinearFeatures(_Note):
    code: Literal["collinear_features"] = "collinear_features"
    columns: tuple[str, ...]
    highest_inflation: float


class Tie(_Note):
    code: Literal["tie"] = "tie"
    best: str
    models: tuple[str, ...]


if TYPE_CHECKING:
    Finding = _Finding
else:
    _KINDS = (*_Warning.__subclasses__(), *_Note.__subclasses__())
    Finding = Annotated[reduce(or_, _KINDS), Field(discriminator="code")]


class Check(Record):
    code: str
    outcome: Literal["raised", "passed", "not_applicable"]
