"""Which models take part, simplest first."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np

from mkreport.catalog import (
    BASELINE,
    BASELINES,
    BUILT_INS,
    LAST_SEASON,
    LAST_VALUE,
    SAVED,
    YARDSTICKS,
    Budget,
    BuiltIn,
)
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing
from mkreport.models.encoder import Encoder
from mkreport.models.estimators.linear import repeats
from mkreport.models.external.constraints import settle_columns
from mkreport.models.external.libraries import parameters_of
from mkreport.models.external.loading import fitted_estimator, takes_frame, user_estimator
from mkreport.models.setup import Setup
from mkreport.models.table_model import TABLE_MODELS, TableModel
from mkreport.reading.lags import LAST, SEASON
from mkreport.spec.schema import ModelSpec
from mkreport.stats.resamples import Array

ESTIMATOR = "estimator"
SUPPLIED = "supplied"
_SKEWED = 1.0


@dataclass(frozen=True, eq=False)
class Candidate:
    key: str
    kind: str
    # Unfitted; None for supplied predictions.
    model: TableModel | None
    label: str | None = None
    scale: Literal["standard", "unit-norm", "none"] = "standard"
    params: Mapping[str, Any] = field(default_factory=dict)
    # For a user's estimator: its class's name.
    estimator: str | None = None
    came_fitted: Literal["frozen"] | None = None
    # For supplied predictions: their name in the dataset.
    column: str = ""


def candidates_for(
    models: Mapping[str, ModelSpec],
    dataset: Dataset,
    setup: Setup,
    folder: Path | None = None,
    budgeted: bool = False,
) -> list[Candidate]:
    """`setup` holds what all models share, and `folder` is where a spec's own modules lie."""
    baselines = [BASELINE, *(_yardsticks(dataset) if set(models) - set(BASELINES) else ())]
    if SAVED in models and not dataset.schema.lags:
        baselines = [BASELINE]  # the last value would be taken from the rows that score it
    named = [
        _named(model, dataset, replace(setup, key=key, params=model.params), folder, budgeted)
        for key, model in {**dict.fromkeys(baselines, ModelSpec()), **models}.items()
    ]
    simplicity = [*BUILT_INS, SAVED, ESTIMATOR]
    candidates = sorted(named, key=lambda candidate: simplicity.index(candidate.kind))
    for name in dataset.supplied:
        key = name
        while key in (candidate.key for candidate in candidates):
            key += "_supplied"
        given = dataset.summary.labels.get(name)
        label = given.label if given else None
        candidates.append(Candidate(key, SUPPLIED, None, label, column=name))
    if all(candidate.kind in BASELINES for candidate in candidates):
        raise MkreportError("only the baseline was named. Name a model to compare with it.")
    return candidates


def _yardsticks(dataset: Dataset) -> dict[str, str | None]:
    """Each with the lagged column that it repeats, if the rows are a series."""
    if lags := dataset.schema.lags:
        parts = {LAST_VALUE: LAST, LAST_SEASON: SEASON}
        return {key: lags.name(p) for key, p in parts.items() if lags.name(p) in lags.names}
    return {LAST_VALUE: None} if dataset.time and LAST_VALUE in dataset.task.estimators else {}


def _named(
    spec: ModelSpec, dataset: Dataset, setup: Setup, folder: Path | None, budgeted: bool
) -> Candidate:
    key, scale = setup.key, spec.scale or "standard"
    if spec.kind == SAVED:
        model = copy(spec.estimator.fitted.estimator.model_).set_params(rule=setup.rule)
        return Candidate(key, SAVED, model, came_fitted="frozen")
    kind = ESTIMATOR if spec.estimator is not None else spec.kind or key
    if (key == BASELINE) != (kind == BASELINE):
        raise MkreportError(f"the name {BASELINE!r} is kept for the baseline. Rename {key!r}.")
    if dataset.schema.lags and key in YARDSTICKS and kind != key:
        raise MkreportError(f"in a series, the name {key!r} is kept for a yardstick. Rename it.")
    if kind != ESTIMATOR:
        model = _built_in(BUILT_INS[kind], spec, dataset, setup, budgeted)
        return Candidate(key, kind, model, spec.label, scale, spec.params)
    if spec.fitted:
        fitted = fitted_estimator(key, spec, dataset)
        model = _table_model(fitted, None, dataset, setup, user_supplied=True)
        name = type(fitted.estimator).__name__
        params = parameters_of(fitted.estimator)
        return Candidate(key, kind, model, spec.label, "standard", params, name, "frozen")
    estimator = user_estimator(key, spec, dataset, setup.seed, folder)
    encoder = None
    if not takes_frame(estimator):
        encoder = Encoder(scale, marks_missing=not settle_columns(key, estimator, dataset))
    model = _table_model(estimator, encoder, dataset, setup, user_supplied=True)
    name = type(estimator).__name__
    params = {**parameters_of(estimator), **spec.params}
    return Candidate(key, kind, model, spec.label, scale, params, name)


def _built_in(
    entry: BuiltIn, spec: ModelSpec, dataset: Dataset, setup: Setup, budgeted: bool
) -> TableModel:
    _check_suits(entry, spec, dataset, setup.key)
    if repeated := _yardsticks(dataset).get(entry.key):
        return _table_model(repeats(setup), Encoder("none", (repeated,), False), dataset, setup)
    budget = entry.budget if budgeted else Budget()
    rows = min(setup.rows, budget.sampled_rows or setup.rows)
    estimator = resolve_name(f"mkreport.models.estimators.{dataset.task.estimators[entry.key]}")(
        replace(setup, rows=rows)
    )
    encoder = Encoder(columns=())
    if entry.view:
        positional = settle_columns(setup.key, estimator, dataset, dataset.task.sign)
        encoder = Encoder(spec.scale or entry.view, marks_missing=not positional)
    return _table_model(estimator, encoder, dataset, setup, budget=budget)


def _check_suits(entry: BuiltIn, spec: ModelSpec, dataset: Dataset, key: str) -> None:
    target = dataset.summary.target
    if entry.key not in (suitable := dataset.task.estimators):
        raise MkreportError(
            f"the model {key!r} cannot do {dataset.task.name}, the task for the target {target!r}. "
            f"Choose from {listing(suitable)}, or set --task."
        )
    if entry.key in YARDSTICKS and key not in _yardsticks(dataset):
        adds = "--time" if entry.key == LAST_VALUE else "a series with seasons"
        raise MkreportError(
            f"{entry.key!r} is a yardstick that {adds} adds by itself. Leave out {key!r}."
        )
    if entry.logs_target and dataset.target.min() <= 0:
        raise MkreportError(
            f"the model {key!r} takes the logarithm of the target, but {target!r} goes down to "
            f"{dataset.target.min():g}. Choose another model."
        )
    if spec.scale and not entry.linear:
        raise MkreportError(f"models.{key}.scale has no effect on {entry.key!r}. Leave it out.")


def _table_model(
    estimator: Any, encoder: Encoder | None, dataset: Dataset, setup: Setup, **options: Any
) -> TableModel:
    kind = TABLE_MODELS[dataset.task.estimator_type]
    return kind(estimator, encoder, dataset.task, dataset.class_values, setup.rule, **options)


@dataclass(frozen=True)
class DefaultSet:
    keys: tuple[str, ...]
    # Those that would cost too much, and what the table has too many of.
    left_out: dict[str, Literal["rows", "classes"]]


def default_set(dataset: Dataset, training: Array) -> DefaultSet:
    """Only the `training` rows' targets are looked at."""
    keys = []
    left_out: dict[str, Literal["rows", "classes"]] = {}
    for key, model in BUILT_INS.items():
        if not _suits(model, dataset, training):
            continue
        if len(training) > (model.budget.most_rows or np.inf):
            left_out[key] = "rows"
        elif len(dataset.task.classes) > (model.budget.most_classes or np.inf):
            left_out[key] = "classes"
        else:
            keys.append(key)
    return DefaultSet(tuple(keys), left_out)


def _suits(model: BuiltIn, dataset: Dataset, training: Array) -> bool:
    if not (model.default and model.key in dataset.task.estimators):
        return False
    if not model.logs_target:
        return True
    target = dataset.target[training]
    return bool(
        target.min() > 0 and np.mean(((target - target.mean()) / target.std()) ** 3) > _SKEWED
    )
