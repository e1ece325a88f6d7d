"""The measures of a classification: one value per resample, NaN where it is undefined."""

from collections.abc import Sequence

import numpy as np

from mkreport.stats.resamples import Array, Resamples, ratio
from mkreport.tasks.classification import brier_losses, log_losses
from mkreport.tasks.task import Predictions


def _mean_of_defined(per_class: Array) -> Array:
    return ratio(np.nansum(per_class, axis=1), np.isfinite(per_class).sum(axis=1))


def class_counts(scored: Predictions, over: Resamples) -> tuple[Array, Array, Array]:
    """For each resample and class: the rows rightly predicted, actual, and predicted."""
    size = len(scored.task.classes)
    return (
        over.histogram(scored.actual, size, scored.actual == scored.predicted),
        over.histogram(scored.actual, size),
        over.histogram(scored.predicted, size),
    )


def _reported(scored: Predictions, per_class: Array) -> Array:
    return _mean_of_defined(per_class[:, scored.task.reported_classes])


def accuracy(scored: Predictions, over: Resamples) -> Array:
    return over.mean(scored.actual == scored.predicted)


def balanced_accuracy(scored: Predictions, over: Resamples) -> Array:
    right, actual, _ = class_counts(scored, over)
    return _mean_of_defined(ratio(right, actual))


def precision(scored: Predictions, over: Resamples) -> Array:
    right, actual, predicted = class_counts(scored, over)
    values = _reported(scored, ratio(right, predicted))
    if np.any(((predicted[0] == 0) & (actual[0] > 0))[scored.task.reported_classes]):
        values[0] = np.nan
    return values


def recall(scored: Predictions, over: Resamples) -> Array:
    right, actual, _ = class_counts(scored, over)
    return _reported(scored, ratio(right, actual))


def f1(scored: Predictions, over: Resamples) -> Array:
    right, actual, predicted = class_counts(scored, over)
    return _reported(scored, ratio(2 * right, actual + predicted))


def ranked_classes(scored: Predictions) -> list[int]:
    """The classes that ranking metrics average over: the positive one, or all that occur."""
    wanted = scored.task.reported_classes
    rows = np.bincount(scored.actual, scored.weights, len(scored.task.classes))
    return [index for index in wanted if rows[index]] if np.count_nonzero(rows) > 1 else []


def ranking(scored: Predictions, over: Resamples, index: int) -> tuple[Array, Array]:
    """Rows in and not in a class at each level of its probability or score, highest first."""
    members = scored.actual == index
    levels, indexes = over.levels(scored.ranks_for(index), members)
    inside, outside = (over.histogram(indexes, len(levels), rows) for rows in (members, ~members))
    return inside[:, ::-1], outside[:, ::-1]


def area_under_roc(inside: Array, outside: Array) -> Array:
    pairs_in_order = (outside * (inside.cumsum(axis=1) - inside / 2)).sum(axis=1)
    return ratio(pairs_in_order, inside.sum(axis=1) * outside.sum(axis=1))


def area_under_precision(inside: Array, outside: Array) -> Array:
    found = inside.cumsum(axis=1)
    precisions = np.nan_to_num(ratio(found, found + outside.cumsum(axis=1)))
    return ratio((inside * precisions).sum(axis=1), found[:, -1])


def _mean_area(areas: list[Array], over: Resamples) -> Array:
    if not areas:
        return np.full(len(over.counts), np.nan)
    return _mean_of_defined(np.column_stack(areas))


def roc_auc(scored: Predictions, over: Resamples) -> Array:
    areas = [area_under_roc(*ranking(scored, over, index)) for index in ranked_classes(scored)]
    return _mean_area(areas, over)


def average_precision(scored: Predictions, over: Resamples) -> Array:
    classes = ranked_classes(scored)
    return _mean_area([area_under_precision(*ranking(scored, over, i)) for i in classes], over)


def log_loss(scored: Predictions, over: Resamples) -> Array:
    return over.mean(log_losses(scored))


def brier(scored: Predictions, over: Resamples) -> Array:
    return over.mean(brier_losses(scored))


def _effective_trials(scored: Predictions, classes: Array, averaged: Sequence[int]) -> float:
    # A mean of k proportions varies like one proportion of k² / Σ(1/n) trials.
    rows = np.array([scored.effective_rows(classes == index) for index in averaged])
    rows = rows[rows > 0]
    return float(len(rows) ** 2 / (1 / rows).sum()) if len(rows) else 1.0


def actual_rows(scored: Predictions) -> float:
    return _effective_trials(scored, scored.actual, scored.task.reported_classes)


def predicted_rows(scored: Predictions) -> float:
    return _effective_trials(scored, scored.predicted, scored.task.reported_classes)


def actual_and_predicted_rows(scored: Predictions) -> float:
    return actual_rows(scored) + predicted_rows(scored)


def balanced_rows(scored: Predictions) -> float:
    return _effective_trials(scored, scored.actual, range(len(scored.task.classes)))
