"""What a model's predictions rest on: importance, effects, and a linear model's coefficients."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mkreport.catalog import BUILT_INS
from mkreport.dataset.dataset import Dataset
from mkreport.dataset.levels import groups_of
from mkreport.evaluation.comparison import simplest_sound
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.fitting import failure_text
from mkreport.metrics import METRICS
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.sections.drivers.coefficients import coefficients_of, dropped_columns
from mkreport.sections.drivers.dependence import Dependence
from mkreport.sections.drivers.effects import EffectFinder
from mkreport.sections.drivers.importance import Unseen, importance_of
from mkreport.sections.drivers.record import (
    Drivers,
    Effect,
    Importance,
    ObservedGroup,
)
from mkreport.sections.drivers.relativities import tariff_of
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.summaries import drawn_by_weight
from mkreport.tasks.task import Output

_SAMPLED_ROWS = 3_000
_MOST_COLUMNS_TESTED = 100
_MOST_EFFECTS = 6
_MOST_GROUPS = 12
# Of the most important column's importance.
_LEAST_IMPORTANCE = 0.02
_PARTS = 5


def compute(study: Study) -> dict[str, Any]:
    # Importance is measured on parts of the list, each of which gets its share of a capacity.
    in_parts = replace(study.dataset, rule=study.dataset.rule.for_parts_of(len(study.rows)))
    drivers = drivers_of(in_parts, study.evaluation, study.examined)
    if drivers:
        effects = tuple(_with_groups(effect, study) for effect in drivers.effects)
        drivers = drivers.model_copy(update={"effects": effects})
    if study.dataset.task.has_relativities and study.spec.fits_models:
        # Their intervals show what is noise, so relativities are given whatever the verdict.
        order = [name for entry in (drivers.shown if drivers else ()) for name in entry.columns]
        if tariff := tariff_of(study.plan, order):
            drivers = drivers or Drivers(importance=None, coefficients=None, dropped_by_lasso={})
            drivers = drivers.model_copy(update=tariff)
    return {"drivers": drivers}


def _with_groups(effect: Effect, study: Study) -> Effect:
    column = next(c for c in study.dataset.features if c.name == effect.column)
    if column.is_text:
        return effect
    scored, task = study.predictions, study.dataset.task
    output = task.output_names.index(effect.outcome)
    observed = task.outputs(Output(scored.actual))[:, output]
    predicted = task.outputs(Output(scored.predicted, scored.probabilities))[:, output]
    groups = tuple(
        ObservedGroup(
            level=level,
            rows=int(members.sum()),
            observed=scored.mean(observed, members),
            predicted=scored.mean(predicted, members),
        )
        for level, members in groups_of(column.take(study.rows), scored.weights, _MOST_GROUPS)
        if np.count_nonzero(scored.weights[members]) >= FEWEST_ROWS_TO_NAME
    )
    return effect.model_copy(update={"groups": groups if len(groups) > 1 else ()})


def drivers_of(dataset: Dataset, evaluation: Evaluation, examined: str) -> Drivers | None:
    """The section's record; None unless the model beats the baseline, as it would be noise."""
    if not evaluation.comparison.beats_baseline:
        return None
    model = evaluation.fits[examined].final.model
    importance, failure = None, None
    effects: tuple[Effect, ...] = ()
    if model is not None:
        try:
            importance, effects = _importance_and_effects(dataset, evaluation, examined, model)
        except Exception as error:
            if not model.user_supplied:
                raise
            # A user's model may refuse combinations of values that never occur.
            failure = failure_text(error)
    linear = {
        key: fitted
        for key in (examined, *evaluation.assessed)
        if (fitted := evaluation.fits[key].final.model)
        and (entry := BUILT_INS.get(evaluation.candidates[key].kind))
        and entry.linear
    }
    coefficients = None
    if linear:
        key = examined if examined in linear else simplest_sound([*linear], evaluation.comparison)
        coefficients = coefficients_of(evaluation.candidates[key], linear[key], evaluation.plan)
    if not (importance or failure or coefficients):
        return None
    return Drivers(
        importance=importance,
        importance_failure=failure,
        effects=effects,
        coefficients=coefficients,
        dropped_by_lasso={
            key: dropped_columns(fitted)
            for key, fitted in linear.items()
            if evaluation.candidates[key].kind == "lasso"
        },
    )


def _importance_and_effects(
    dataset: Dataset, evaluation: Evaluation, examined: str, model: TableModel
) -> tuple[Importance | None, tuple[Effect, ...]]:
    seed = evaluation.plan.protocol.seed
    generator = np.random.default_rng(seed)
    rows = _drawn(evaluation.plan.final.train, dataset.weights, generator)
    sample = FeatureRows.of_dataset(dataset, rows)
    used = model.columns_used(sample)
    related = model.columns_by_association(sample)
    # Each column costs a prediction per split, so of very many only the likeliest are tested.
    names = used if len(used) <= _MOST_COLUMNS_TESTED else related[:_MOST_COLUMNS_TESTED]
    if not names:
        return None, ()
    if model.is_frozen or not evaluation.plan.rounds:
        scored = generator.permutation(evaluation.held_out(examined).sample.rows[0])
        unseen = [Unseen(model, part) for part in np.array_split(scored, _PARTS)]
    else:
        pairs = zip(evaluation.fits[examined].rounds[0], evaluation.plan.rounds[0], strict=True)
        # Within one stretch of time, or a few groups, a column that matters may hardly vary.
        is_narrow = not evaluation.plan.validation.is_independent
        unseen = [
            Unseen(fit.model, split.test, np.append(split.train, split.test) if is_narrow else None)
            for fit, split in pairs
            if fit.model
        ]
    ranking = METRICS[evaluation.comparison.metric]
    importance = importance_of(dataset, unseen, Dependence(sample, names), names, ranking, seed)
    finder = EffectFinder(model, sample, seed)
    families = (sorted(family, key=related.index) for family in _leading(importance))
    effects = (finder.effect(family[0], family[1:]) for family in families)
    untested = {"untested": len(used) - len(names)}
    return importance.model_copy(update=untested), tuple(filter(None, effects))


def _drawn(rows: Array, weights: Array, generator: np.random.Generator) -> Array:
    """A sample in which rows count alike."""
    if np.ptp(weights[rows]):
        rows = rows[drawn_by_weight(weights[rows], _SAMPLED_ROWS, generator)]
    return generator.permutation(rows)[:_SAMPLED_ROWS]


def _leading(importance: Importance) -> list[Sequence[str]]:
    ranked = importance.ranked()
    steady = [entry for entry in ranked if entry.steady][:_MOST_EFFECTS]
    least = _LEAST_IMPORTANCE * ranked[0].mean
    return [entry.columns for entry in steady if entry.mean >= least]
