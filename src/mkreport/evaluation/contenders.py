"""Which models take part, simplest first, and the metric that ranks them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sklearn.pipeline import Pipeline

from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.models import BASELINE, BUILT_INS
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing
from mkreport.models.estimators import check_no_positions, user_estimator
from mkreport.spec.schema import EvaluationSpec, ModelSpec, Spec

ESTIMATOR = "estimator"
SUPPLIED = "supplied"


@dataclass(frozen=True, eq=False)
class Contender:
    key: str
    kind: str
    label: str | None = None
    scale: Literal["standard", "unit-norm", "none"] = "standard"
    params: Mapping[str, Any] = field(default_factory=dict)
    estimator: Any = None
    # For supplied predictions: their name in the dataset.
    column: str = ""

    @property
    def wants_frame(self) -> bool:
        """A pipeline, even inside a search or another wrapper, does its own preprocessing."""
        parts = (self.estimator, *self.estimator.get_params(deep=True).values())
        return any(isinstance(part, Pipeline) for part in parts)


def contenders_for(spec: Spec, dataset: Dataset, folder: Path | None) -> list[Contender]:
    """`folder` is where a spec's own modules lie."""
    models = dict(spec.models)
    if not models and not dataset.supplied:
        defaults = (m.key for m in BUILT_INS.values() if m.default and dataset.task in m.tasks)
        models = dict.fromkeys(defaults, ModelSpec())
    named = [
        _named(key, model, dataset, folder)
        for key, model in {BASELINE: ModelSpec(), **models}.items()
    ]
    simplicity = [*BUILT_INS, ESTIMATOR]
    contenders = sorted(named, key=lambda contender: simplicity.index(contender.kind))
    for name in dataset.supplied:
        key = name
        while key in (contender.key for contender in contenders):
            key += "_supplied"
        given = dataset.summary.labels.get(name)
        contenders.append(Contender(key, SUPPLIED, given.label if given else None, column=name))
    if len(contenders) == 1:
        raise MkreportError("only the baseline was named. Name a model to compare with it.")
    return contenders


def _named(key: str, model: ModelSpec, dataset: Dataset, folder: Path | None) -> Contender:
    kind = ESTIMATOR if model.estimator is not None else model.kind or key
    if (key == BASELINE) != (kind == BASELINE):
        raise MkreportError(f"the name {BASELINE!r} is kept for the baseline. Rename {key!r}.")
    scale = model.scale or "standard"
    if kind == ESTIMATOR:
        estimator = user_estimator(key, model, dataset, folder)
        contender = Contender(key, kind, model.label, scale, model.params, estimator)
        if not contender.wants_frame:
            check_no_positions(key, estimator, dataset)
        return contender
    if dataset.task not in BUILT_INS[kind].tasks:
        suitable = (m.key for m in BUILT_INS.values() if dataset.task in m.tasks)
        raise MkreportError(
            f"the model {key!r} cannot do {dataset.task}, the task for the target "
            f"{dataset.summary.target!r}. Choose from {listing(suitable)}, or set --task."
        )
    if model.scale and not BUILT_INS[kind].linear:
        raise MkreportError(f"models.{key}.scale has no effect on {kind!r}. Leave it out.")
    return Contender(key, kind, model.label, scale, model.params)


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
    if evaluation.metric and METRICS[evaluation.metric].needs == "predictors":
        raise MkreportError(
            f"{evaluation.metric!r} exists in-sample only, so it cannot rank models. Use 'r2'."
        )
    return [metric for metric in usual if not metric.on_request or metric.key in asked]


def ranking_metric(evaluation: EvaluationSpec, dataset: Dataset, labels_only: bool) -> Metric:
    for_classes = "balanced_accuracy" if labels_only else "brier"
    return METRICS[evaluation.metric or (for_classes if dataset.class_count else "rmse")]
