"""The findings about the models and their scores."""

from collections.abc import Mapping
from typing import Literal

from mkreport.record import NoteFinding, WarningFinding
from mkreport.sections.metrics.record import Denominators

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


class SuspectedLeakage(WarningFinding):
    code: Literal["suspected_leakage"] = "suspected_leakage"
    # "plan" stands for `plan.suspected`.
    evidence: Literal["near_perfect", "column", "gaps", "plan"]
    model: str | None
    columns: tuple[str, ...]
    score: float | None


class NoBetterThanBaseline(WarningFinding):
    code: Literal["no_better_than_baseline"] = "no_better_than_baseline"
    model: str
    score: float
    baseline_score: float
    # What the model does get right: the order of the rows, or all but a constant offset.
    merit: Literal["ordering", "pattern"] | None


class NoBetterThanLastValue(WarningFinding):
    code: Literal["no_better_than_last_value"] = "no_better_than_last_value"
    model: str
    score: float
    last_value_score: float
    is_behind: bool


class HoldoutDisagrees(WarningFinding):
    code: Literal["holdout_disagrees"] = "holdout_disagrees"
    cv_score: float
    test_score: float
    baseline_test_score: float
    beats_baseline: bool


class ModelFailed(WarningFinding):
    code: Literal["model_failed"] = "model_failed"
    model: str
    reason: str


class NotConverged(WarningFinding):
    code: Literal["not_converged"] = "not_converged"
    model: str
    fits: int


class OutscoresItsClone(WarningFinding):
    code: Literal["outscores_its_clone"] = "outscores_its_clone"
    model: str
    score: float
    clone_score: float


class EstimatorRefitted(WarningFinding):
    """Only in results of format 2."""

    code: Literal["estimator_refitted"] = "estimator_refitted"
    models: tuple[str, ...]


class ScoreReversed(WarningFinding):
    code: Literal["score_reversed"] = "score_reversed"
    model: str
    roc_auc: float


class ProbabilityOfPredictedClass(WarningFinding):
    code: Literal["probability_of_predicted_class"] = "probability_of_predicted_class"
    model: str
    positive_share: float


class ClassNeverSeen(WarningFinding):
    code: Literal["class_never_seen"] = "class_never_seen"
    model: str
    predictions: Mapping[str, int]


class UnverifiedPredictions(NoteFinding):
    code: Literal["unverified_predictions"] = "unverified_predictions"
    models: tuple[str, ...]


class HoldoutFavoursRival(NoteFinding):
    code: Literal["holdout_favours_rival"] = "holdout_favours_rival"
    model: str
    score: float
    recommended_score: float
    p_value: float


class NearPerfect(NoteFinding):
    code: Literal["near_perfect"] = "near_perfect"
    model: str
    # For a score, its ROC AUC stands in.
    accuracy: float | None
    roc_auc: float | None = None


class Overfitting(NoteFinding):
    code: Literal["overfitting"] = "overfitting"
    model: str
    metric: str
    train_score: float
    cv_score: float


class MetricsDisagree(NoteFinding):
    code: Literal["metrics_disagree"] = "metrics_disagree"
    metric: str
    model: str
    # Significantly worse on the ranking metric, yet ahead of `model` on this one; best first.
    preferred: tuple[str, ...]
    cause: DisagreementCause
    denominators: Denominators | None


class Tie(NoteFinding):
    code: Literal["tie"] = "tie"
    best: str
    models: tuple[str, ...]
