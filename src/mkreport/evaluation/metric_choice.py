"""Which metrics a report shows, and the one that ranks the models."""

from mkreport.catalog.metrics import METRICS, Metric
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing
from mkreport.spec.schema import EvaluationSpec


def metrics_for(evaluation: EvaluationSpec, dataset: Dataset, gated: list[str]) -> list[Metric]:
    """The task's usual metrics, and those that the spec or a gate asks for."""
    asked = [key for key in (evaluation.metric, *evaluation.extra_metrics, *gated) if key]
    usual = [metric for metric in METRICS.values() if metric.task == dataset.task]
    for key in asked:
        if METRICS[key].task != dataset.task:
            raise MkreportError(
                f"the metric {key!r} is not for {dataset.task}, the task for the target "
                f"{dataset.summary.target!r}. Choose from {listing(m.key for m in usual)}."
            )
        if METRICS[key].two_classes_only and dataset.positive is None:
            raise MkreportError(
                f"the metric {key!r} needs two classes, and {dataset.summary.target!r} has "
                f"{dataset.class_count}. Leave it out."
            )
    if evaluation.metric and METRICS[evaluation.metric].ideal is not None:
        raise MkreportError(
            f"{evaluation.metric!r} cannot rank models, as guessing can score as well as any. "
            "To show it, list it in evaluation.extra_metrics."
        )
    if evaluation.metric and METRICS[evaluation.metric].needs == "predictors":
        raise MkreportError(
            f"{evaluation.metric!r} exists in-sample only, so it cannot rank models. Use 'r2'."
        )
    return [metric for metric in usual if not metric.on_request or metric.key in asked]


def ranking_metric(evaluation: EvaluationSpec, dataset: Dataset, labels_only: bool) -> Metric:
    for_classes = "balanced_accuracy" if labels_only else "brier"
    return METRICS[evaluation.metric or (for_classes if dataset.class_count else "rmse")]
