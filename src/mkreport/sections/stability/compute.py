"""Compare every column and the score: with an earlier run, and the holdout with training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.derived import cycle_name
from mkreport.evaluation.evaluate import Evaluation
from mkreport.reading.column import Column
from mkreport.results.data import Distribution
from mkreport.results.report import Results
from mkreport.sections.stability.drift import (
    columns_of,
    compare_column,
    distribution_of,
    judged,
    score_column,
)
from mkreport.sections.stability.record import LARGE_PSI, NOTABLE_PSI, ColumnStability, Stability
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Predictions
from mkreport.text import match_key

# A tree predicts a few values, and other ones each time that it is grown.
_STEPWISE = ("tree",)


def compute(study: Study) -> dict[str, Any]:
    dataset, earlier, approved = study.dataset, study.earlier, study.approved
    protocol, model = study.plan.protocol, study.evaluation.candidates[study.examined].model
    column = score_column(study.examined, study.predictions, dataset.summary.classes)
    score = _Score(column, study.rows, study.predictions.weights, model is None or model.is_frozen)
    stability = None
    if approved:
        stability = _of_saved(approved, dataset, score)
    elif protocol.has_holdout and not (earlier and protocol.holdout_is_random):
        stability = _of_holdout(dataset, study.evaluation, score)
    if earlier:
        stability = _since(earlier, study, score).model_copy(update={"holdout": stability})
    return {
        "stability": stability,
        "score_distribution": distribution_of(column, dataset.shows_rows, score.weights),
    }


@dataclass(frozen=True, eq=False)
class _Score:
    """The examined model's held-out predictions, and the rows that they are for."""

    column: Column
    rows: Array
    weights: Array
    is_fixed: bool


def _of_saved(approved: Results, dataset: Dataset, score: _Score) -> Stability:
    """The whole table is the holdout. The scores that were saved came from the folds' models."""
    is_stepwise = approved.models[approved.examined].kind in _STEPWISE
    reference = None if is_stepwise else approved.score_distribution
    pairs, rows = _pairs(approved, dataset), np.arange(len(dataset.target))
    return _stability("holdout", dataset, pairs, approved.data.rows_used, rows, reference, score)


def _of_holdout(dataset: Dataset, evaluation: Evaluation, score: _Score) -> Stability:
    split, model = evaluation.plan.final, score.column.name
    scored = _on_training_rows(dataset, evaluation, model)
    classes, exact = dataset.summary.classes, dataset.shows_rows
    reference = None
    if scored:
        reference = distribution_of(score_column(model, scored, classes), exact, scored.weights)
    if evaluation.candidates[model].model is not None:  # a fitted one may have learnt from these
        score = replace(score, is_fixed=False)
    weights = dataset.weights[split.train]
    pairs = [(distribution_of(c.take(split.train), exact, weights), c) for c in columns_of(dataset)]
    return _stability("holdout", dataset, pairs, len(split.train), split.test, reference, score)


def _on_training_rows(dataset: Dataset, evaluation: Evaluation, model: str) -> Predictions | None:
    candidate, rows = evaluation.candidates[model], evaluation.plan.final.train
    if supplied := dataset.supplied.get(candidate.column):
        return dataset.scored(rows, supplied.take(rows))
    # A flexible model is surer of the rows that it learnt from, and that is not drift.
    if "cv" in evaluation.assessed[model] and candidate.kind not in _STEPWISE:
        return evaluation.assessed[model]["cv"].scored[0]
    in_sample = evaluation.fits[model].final.in_sample
    return dataset.scored(rows, in_sample) if in_sample else None


def _pairs(earlier: Results, dataset: Dataset) -> list[tuple[Distribution, Column]]:
    stored = {match_key(name): found for name, found in earlier.profile.distributions.items()}
    return [(stored[key], c) for c in columns_of(dataset) if (key := match_key(c.name)) in stored]


def _since(earlier: Results, study: Study, score: _Score) -> Stability:
    dataset, recoded = study.dataset, set[str]()
    if study.approved:
        then, now = earlier.saved, study.approved.saved
        score = replace(score, is_fixed=bool(then and now and then.sha256 == now.sha256))
    else:
        # Numbers that only one of the two plans read as codes have not drifted.
        recoded = {*earlier.plan.categories} ^ {*study.plan.record.categories}
    is_same_score = (
        earlier.examined == score.column.name
        and earlier.models[earlier.examined].kind not in _STEPWISE
        and match_key(earlier.data.target) == match_key(dataset.summary.target)
        and earlier.data.positive == dataset.summary.positive
    )
    reference = earlier.score_distribution if is_same_score else None
    pairs = [
        (before, column)
        for before, column in _pairs(earlier, dataset)
        if column.name not in recoded or bool(before.cuts) == (column.levels is None)
    ]
    rows = np.arange(len(dataset.target))
    return _stability("runs", dataset, pairs, earlier.data.rows_used, rows, reference, score)


def _stability(
    between: Literal["runs", "holdout"],
    dataset: Dataset,
    pairs: Sequence[tuple[Distribution, Column]],
    rows_before: int,
    rows: Array,
    score_before: Distribution | None,
    score: _Score,
) -> Stability:
    groups = dataset.group.values if dataset.group else None
    left_out = _calendar(dataset)
    if score_before and score.column.name in dataset.supplied:
        left_out.add(score.column.name)  # or it would count twice
    compared = [
        compare_column(before, column, rows, groups, dataset.weights)
        for before, column in pairs
        if column.name not in left_out
    ]
    if score_before:
        score_groups = None if groups is None else groups[score.rows]
        compared.append(
            compare_column(score_before, score.column, None, score_groups, score.weights)
        )
    columns = judged(compared)
    found = columns.pop() if score_before else None
    if found and not score.is_fixed and not any(column.moved for column in columns):
        # With nothing else changed, the difference came from fitting.
        found = found.model_copy(update={"moved": False, "bins": ()})
    target = next((column for column in columns if column.name == dataset.summary.target), None)
    return Stability(
        between=between,
        rows_before=rows_before,
        rows_after=len(rows),
        score_psi=found.psi if found else None,
        columns=tuple(sorted((c for c in columns if c is not target), key=_largest_first)),
        target=target,
        score=found,
        score_is_fixed=score.is_fixed,
        limits=(NOTABLE_PSI, LARGE_PSI),
    )


def _calendar(dataset: Dataset) -> set[str]:
    """The columns that move on by themselves."""
    dates = {feature.derived_from for feature in dataset.summary.features}
    parts = {cycle_name(date, part) for date in dates if date for part in ("month", "age")}
    parts |= set(dataset.schema.lags.names if dataset.schema.lags else ())
    return parts | ({dataset.time.name} if dataset.time else set())


def _largest_first(column: ColumnStability) -> float:
    return -np.inf if column.psi is None else -column.psi
