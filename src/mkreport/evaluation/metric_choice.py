"""Which metrics a report shows, and the one that ranks the models."""

from collections.abc import Sequence

from mkreport.catalog.measures import Scored
from mkreport.catalog.metrics import METRICS, Metric
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing
from mkreport.spec.schema import EvaluationSpec


def metrics_for(
    evaluation: EvaluationSpec, dataset: Dataset, gated: list[str], is_review: bool
) -> list[Metric]:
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
    if evaluation.metric == "ks":
        raise MkreportError(
            "'ks' cannot rank models, as it is above zero for noise and as high for an order that "
            "runs the wrong way. Use 'gini'; to show KS, list it in evaluation.extra_metrics."
        )
    if evaluation.metric and METRICS[evaluation.metric].needs == "predictors":
        raise MkreportError(
            f"{evaluation.metric!r} exists in-sample only, so it cannot rank models. Use 'r2'."
        )
    if is_review and dataset.positive is not None:
        asked += [metric.key for metric in usual if metric.for_review]
    return [metric for metric in usual if not metric.on_request or metric.key in asked]


def ranking_metric(evaluation: EvaluationSpec, scored: Sequence[Scored]) -> Metric:
    """By default, the most telling one that every model's predictions allow."""
    if evaluation.metric or not scored[0].class_count:
        return METRICS[evaluation.metric or "rmse"]
    if all(each.has_ranking for each in scored):
        return METRICS["brier" if all(each.scores is None for each in scored) else "roc_auc"]
    if not all(each.has_labels for each in scored):
        raise MkreportError(
            "one model gives only labels and another only a score, so no metric covers both. "
            "Give the score a --threshold, or leave one of them out."
        )
    return METRICS["balanced_accuracy"]
