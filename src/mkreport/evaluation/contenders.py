"""Which models take part, simplest first."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from mkreport.catalog.models import BASELINE, BUILT_INS
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing
from mkreport.models.encoder import Encoder
from mkreport.models.own import check_no_positions, takes_frame, user_estimator
from mkreport.models.setup import Setup
from mkreport.models.table_model import TableClassifier, TableModel, TableRegressor
from mkreport.spec.schema import ModelSpec

ESTIMATOR = "estimator"
SUPPLIED = "supplied"


@dataclass(frozen=True, eq=False)
class Contender:
    key: str
    kind: str
    # Unfitted; None for supplied predictions.
    model: TableModel | None
    label: str | None = None
    scale: Literal["standard", "unit-norm", "none"] = "standard"
    params: Mapping[str, Any] = field(default_factory=dict)
    # For a user's estimator: its class's name.
    estimator: str | None = None
    # For supplied predictions: their name in the dataset.
    column: str = ""


def contenders_for(
    models: Mapping[str, ModelSpec], dataset: Dataset, setup: Setup, folder: Path | None
) -> list[Contender]:
    """`setup` holds what all models share, and `folder` is where a spec's own modules lie."""
    if not models and not dataset.supplied:
        defaults = (m.key for m in BUILT_INS.values() if m.default and dataset.task in m.tasks)
        models = dict.fromkeys(defaults, ModelSpec())
    named = [
        _named(model, dataset, replace(setup, key=key, params=model.params), folder)
        for key, model in {BASELINE: ModelSpec(), **models}.items()
    ]
    simplicity = [*BUILT_INS, ESTIMATOR]
    contenders = sorted(named, key=lambda contender: simplicity.index(contender.kind))
    for name in dataset.supplied:
        key = name
        while key in (contender.key for contender in contenders):
            key += "_supplied"
        given = dataset.summary.labels.get(name)
        label = given.label if given else None
        contenders.append(Contender(key, SUPPLIED, None, label, column=name))
    if len(contenders) == 1:
        raise MkreportError("only the baseline was named. Name a model to compare with it.")
    return contenders


def _named(spec: ModelSpec, dataset: Dataset, setup: Setup, folder: Path | None) -> Contender:
    key, scale = setup.key, spec.scale or "standard"
    kind = ESTIMATOR if spec.estimator is not None else spec.kind or key
    if (key == BASELINE) != (kind == BASELINE):
        raise MkreportError(f"the name {BASELINE!r} is kept for the baseline. Rename {key!r}.")
    if kind == ESTIMATOR:
        estimator = user_estimator(key, spec, dataset, setup.seed, folder)
        encoder = None if takes_frame(estimator) else Encoder(scale)
        if encoder is not None:
            check_no_positions(key, estimator, dataset)
        model = _table_model(estimator, encoder, dataset, setup, foreign=True)
        return Contender(key, kind, model, spec.label, scale, spec.params, type(estimator).__name__)
    built_in = BUILT_INS[kind]
    if dataset.task not in built_in.tasks:
        suitable = (m.key for m in BUILT_INS.values() if dataset.task in m.tasks)
        raise MkreportError(
            f"the model {key!r} cannot do {dataset.task}, the task for the target "
            f"{dataset.summary.target!r}. Choose from {listing(suitable)}, or set --task."
        )
    if spec.scale and not built_in.linear:
        raise MkreportError(f"models.{key}.scale has no effect on {kind!r}. Leave it out.")
    encoder = Encoder(spec.scale or built_in.view) if built_in.view else Encoder(columns=())
    model = _table_model(resolve_name(built_in.maker)(setup), encoder, dataset, setup)
    return Contender(key, kind, model, spec.label, scale, spec.params)


def _table_model(
    estimator: Any, encoder: Encoder | None, dataset: Dataset, setup: Setup, foreign: bool = False
) -> TableModel:
    if not dataset.class_count:
        return TableRegressor(estimator, encoder, foreign)
    classes = dataset.class_values
    return TableClassifier(estimator, encoder, classes, dataset.positive, setup.rule, foreign)
