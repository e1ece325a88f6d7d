"""Scores that set the main ones in context, each from a few more fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from mkreport.catalog import BASELINE, BUILT_INS, SAVED
from mkreport.evaluation.candidates import Candidate
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.fitting import fit_split
from mkreport.evaluation.workers import each
from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.plan.plan import Plan, Split
from mkreport.plan.record import Without, WithoutColumn
from mkreport.results.report import Results
from mkreport.results.scores import OwnRows
from mkreport.tasks.task import Output, Predictions

# The built-in that learns related rows or a leak by heart most readily.
_FLEXIBLE = "boosting"
# A score has changed if it moves by this share of what it lacks of 1, and by at least this much.
_CHANGE_SHARE, _LEAST_CHANGE = 0.1, 0.01
# A shuffle costs a model about twice what the loss of the column does, so this is a wide screen.
_IMPORTANCE_OVER_GAIN = 0.75
_CLONE_FOLDS = 5


def without_actions(evaluation: Evaluation, results: Results) -> Without | None:
    """What the examined model, or the most flexible one, would have scored with no action."""
    plan, metric = evaluation.plan, _familiar_metric(results)
    own = results.score(results.examined, metric.key)
    if plan.naive is None or own is None:
        return None
    keys = [results.examined, *[_FLEXIBLE] * (results.comparison.used is None)]
    fitted = [evaluation.candidates[key] for key in dict.fromkeys(keys) if key in results.scores]
    values = {key: metric.value(found) for key, found in _held_out(plan.naive, fitted).items()}
    values = {key: value for key, value in values.items() if np.isfinite(value)}
    if not values:
        return None
    model = max(values, key=values.__getitem__)
    least = max(_CHANGE_SHARE * min(1 - own.value, 1), _LEAST_CHANGE)
    if abs(values[model] - own.value) < least and plan.with_leaks is None:
        return None
    return Without(model=model, metric=metric.key, value=values[model])


def without_leading_column(evaluation: Evaluation, results: Results) -> WithoutColumn | None:
    """The score without one column, if that brings over half of the gain over the baseline."""
    plan, model = evaluation.plan, results.examined
    importance = results.drivers.importance if results.drivers else None
    if importance is None or not results.verdict.is_endorsed:
        return None
    if results.models[model].kind not in BUILT_INS:
        return None
    leader, metric = importance.columns[0], METRICS[importance.metric]
    others = tuple(column for column in plan.dataset.features if column.name != leader.column)
    own, guessed = (results.score(key, metric.key) for key in (model, BASELINE))
    lags = plan.dataset.schema.lags
    is_known = (
        leader.column in (*plan.record.kept, *(lags.names + lags.sources if lags else ()))
        or not others
    )
    if is_known or own is None or guessed is None:
        return None
    gain = metric.loss(guessed.value) - metric.loss(own.value)
    if not 0 < _IMPORTANCE_OVER_GAIN * gain < leader.mean:
        return None
    lesser = replace(plan, dataset=replace(plan.dataset, features=others))
    found = _held_out(lesser, [evaluation.candidates[model]]).get(model)
    # By the figure that is quoted, so that a reader can check it.
    shown = _familiar_metric(results)
    own, guessed = (results.score(key, shown.key) for key in (model, BASELINE))
    if found is None or own is None or guessed is None:
        return None
    if not -np.inf < (value := shown.value(found)) < (own.value + guessed.value) / 2:
        return None
    return WithoutColumn(model=model, metric=shown.key, value=value, column=leader.column)


def _familiar_metric(results: Results) -> Metric:
    """The one in which page one speaks."""
    by_ranking = results.judgements.by_ranking or (results.decision and results.fit.gains)
    return METRICS["roc_auc" if by_ranking else results.kind.familiar_metric]


def _held_out(plan: Plan, candidates: list[Candidate]) -> dict[str, Predictions]:
    """On the holdout, or else in one round of folds. A model that fails is left out."""
    splits = (plan.final,) if len(plan.final.test) else plan.rounds[0]
    tasks = [(plan.dataset, candidates, plan.validation, split) for split in splits]
    outcomes, rows = list(each(fit_split, tasks)), np.concatenate([s.test for s in splits])
    parts = {c.key: [outcome[c.key].held_out for outcome in outcomes] for c in candidates}
    return {
        key: plan.dataset.scored(rows, Output.joined(outputs), periods=plan.periods(splits))
        for key, found in parts.items()
        if len(outputs := list(filter(None, found))) == len(splits)
    }


def clone_score(plan: Plan, candidate: Candidate, metric: Metric) -> float | None:
    """For a model that came fitted and has no holdout: how its clone does in cross-validation."""
    if candidate.came_fitted != "frozen" or candidate.kind == SAVED or plan.protocol.has_holdout:
        return None
    assert candidate.model is not None
    unfitted = clone(candidate.model).set_params(estimator=candidate.model.estimator.unfitted())
    splits = tuple(Split(*fold) for fold in plan.validation.folds(_CLONE_FOLDS))
    nothing = Split(plan.final.train, plan.final.train[:0])
    by_folds = replace(plan, final=nothing, rounds=(splits,))
    found = _held_out(by_folds, [replace(candidate, model=unfitted)]).get(candidate.key)
    if found is None or metric.lacking(found) or not np.isfinite(value := metric.value(found)):
        return None
    return value


def scores_on_own_rows(plan: Plan, candidate: Candidate, keys: Sequence[str]) -> OwnRows | None:
    """For a column of predictions whose rows were cut down to those that every column has."""
    if (alone := plan.alone.get(candidate.column)) is None:
        return None
    rows = alone.final.test
    found = alone.dataset.scored(rows, alone.dataset.supplied[candidate.column].take(rows))
    values = {key: METRICS[key].value(found) for key in keys if not METRICS[key].lacking(found)}
    return OwnRows(rows=len(rows), scores={k: v for k, v in values.items() if np.isfinite(v)})
