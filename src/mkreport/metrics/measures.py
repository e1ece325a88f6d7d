"""How each metric is computed: one value per resample, NaN where it is undefined."""

from collections.abc import Sequence

import numpy as np

from mkreport.stats.resamples import Array, Resamples, ratio
from mkreport.stats.summaries import mean
from mkreport.tasks.classification import brier_losses, log_losses
from mkreport.tasks.task import Predictions


def _mean_of_defined(per_class: Array) -> Array:
    return ratio(np.nansum(per_class, axis=1), np.isfinite(per_class).sum(axis=1))


def mse(scored: Predictions, over: Resamples) -> Array:
    return over.mean(scored.errors**2)


def rmse(scored: Predictions, over: Resamples) -> Array:
    root: Array = np.sqrt(mse(scored, over))
    return root


def mae(scored: Predictions, over: Resamples) -> Array:
    return over.mean(np.abs(scored.errors))


def medae(scored: Predictions, over: Resamples) -> Array:
    sizes, indexes = over.levels(np.abs(scored.errors))
    reached = over.histogram(indexes, len(sizes)).cumsum(axis=1)
    # Rounding in the weights must not decide whether a row ends exactly at the half.
    low, high = (over.rows[:, None] / 2 * (1 + slack) for slack in (-1e-9, 1e-9))
    middle: Array = sizes[(reached >= low).argmax(axis=1)] + sizes[(reached > high).argmax(axis=1)]
    return middle / 2


def mape(scored: Predictions, over: Resamples) -> Array:
    return over.mean(np.abs(ratio(scored.errors, scored.actual)))


def mape_centered(scored: Predictions, over: Resamples) -> Array:
    return over.mean(np.abs(ratio(scored.errors, scored.centred)))


def is_within_a_tenth(scored: Predictions) -> Array:
    """The tolerance keeps 110 within a tenth of 100, whatever the rounding."""
    within: Array = np.abs(scored.errors) <= 0.1 * (1 + 1e-12) * np.abs(scored.actual)
    return within


def within_10pct(scored: Predictions, over: Resamples) -> Array:
    return over.mean(is_within_a_tenth(scored))


def _share_explained(squares: Array, scored: Predictions, over: Resamples) -> Array:
    if np.ptp(scored.actual) == 0:
        return np.full(len(over.counts), np.nan)
    variance = over.mean((scored.actual - mean(scored.actual, scored.weights)) ** 2)
    return share_removed(over.mean(squares), variance)


def share_removed(error: Array, null: Array) -> Array:
    # Exact when pooled, and linearised around that for each resample (the delta method):
    # a small fold's own share is too unstable to measure a spread with.
    left = error[0] / null[0]
    share: Array = 1 - left - (error - left * null) / null[0]
    return share


def r2(scored: Predictions, over: Resamples) -> Array:
    return _share_explained(scored.errors**2, scored, over)


def explained_variance(scored: Predictions, over: Resamples) -> Array:
    return _share_explained(
        (scored.errors - mean(scored.errors, scored.weights)) ** 2, scored, over
    )


def adjusted_r2(scored: Predictions, over: Resamples) -> Array:
    assert scored.predictors is not None
    degrees_of_freedom = np.maximum(over.rows - scored.predictors - 1, 0)
    adjusted: Array = 1 - (1 - r2(scored, over)) * ratio(over.rows - 1, degrees_of_freedom)
    return adjusted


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


def all_rows(scored: Predictions) -> float:
    return scored.effective_rows()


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
