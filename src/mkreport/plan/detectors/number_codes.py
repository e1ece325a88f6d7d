"""Whole numbers that name things, as a store's number does: they are read as categories."""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from mkreport.plan.draft import Draft
from mkreport.plan.pilot import standardised
from mkreport.reading.cells.names import is_measure
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.stats.significance import roughness
from mkreport.text import match_key

RANK = 125
_MOST_ROWS = 50_000
_FEWEST_VALUES, _ROWS_PER_VALUE = 4, 3
# Many columns are tried, so chance alone must rarely pass one.
_P_VALUE = 1e-4
# Of the variance between the values' means: what neighbours must leave, and a trend may explain.
_LEAST_ROUGHNESS, _MOST_TREND = 0.4, 0.3
# Of what the other columns leave unexplained. Less is not worth a column's order.
_LEAST_EFFECT = 0.02
# The correlation between the row counts of neighbouring values.
_LEAST_SMOOTHNESS = 0.7


def act(draft: Draft) -> Draft:
    """It changes how a column is read and no score's honesty, so it is recorded as no action."""
    if not draft.spec.fits_models:
        return draft
    dataset = draft.dataset
    typed = {match_key(name) for name, given in draft.spec.columns.items() if given.kind}
    units = {name for name, given in dataset.summary.labels.items() if given.unit}
    numbers = [
        column
        for column in dataset.own_features
        if column.levels is None and draft.may_change(column.name)
        if not (match_key(column.name) in typed or column.name in units or is_measure(column.name))
        if not _is_constrained(column.name, draft)
    ]
    if draft.accepted:
        names = tuple(c.name for c in numbers if c.name in draft.accepted.categories)
    else:
        names = _codes_among(numbers, draft)
    for name in names:
        draft = replace(draft, spec=draft.spec_with_column(name, kind="category"))
    return replace(draft, categories=names).assembled() if names else draft


def _is_constrained(name: str, draft: Draft) -> bool:
    """Whether a model's constraint names it, or counts columns and so needs them as they are."""
    params = (pair for model in draft.spec.models.values() for pair in model.params.items())
    given = (value for key, value in params if key.endswith("_cst"))
    return any(not isinstance(v, dict) or match_key(name) in map(match_key, v) for v in given)


def _codes_among(numbers: list[Column], draft: Draft) -> tuple[str, ...]:
    dataset, rows = draft.dataset, draft.one_of_each_group(~draft.held_out)
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    repeating = [column for column in numbers if _repeats(column.values[rows])]
    if not repeating:
        return ()
    outcomes = dataset.task.bounded(dataset.target[rows]) * 1.0
    outcomes -= outcomes.mean(axis=0)
    matrix = standardised(dataset.features, rows)
    # A little shrinkage keeps a wide table from explaining everything.
    gram = matrix.T @ matrix + matrix.shape[1] * np.eye(matrix.shape[1])
    residuals = outcomes - matrix @ np.linalg.solve(gram, matrix.T @ outcomes)
    return tuple(c.name for c in repeating if _is_code(c.values[rows], outcomes, residuals))


def _repeats(values: Array) -> bool:
    values = values[~np.isnan(values)]
    if np.any(values % 1) or np.any(values < 0):
        return False
    sizes = np.unique(values, return_counts=True)[1]
    return _FEWEST_VALUES <= len(sizes) <= len(values) / _ROWS_PER_VALUE and not _heaps_up(sizes)


def _heaps_up(sizes: Array) -> bool:
    """Whether values grow commoner towards a middle, as a quantity's do and a code's do not."""
    centred = sizes - sizes.mean()
    is_smooth = centred[1:] @ centred[:-1] > _LEAST_SMOOTHNESS * (centred @ centred)
    return bool(is_smooth and 2 * max(sizes[0], sizes[-1]) < sizes.max())


def _is_code(values: Array, outcomes: Array, residuals: Array) -> bool:
    """Whether the values differ in what the other columns leave, and in no order."""
    present = ~np.isnan(values)
    levels, sizes = np.unique(values[present], return_inverse=True, return_counts=True)[1:]

    def means_of(matrix: Array) -> Array:
        centred = matrix[present] - matrix[present].mean(axis=0)
        return np.column_stack([np.bincount(levels, each) / sizes for each in centred.T])

    def noise_in(matrix: Array) -> float:
        """The variance within a value, by rows or by values: a count's rare ones may vary most."""
        centred = matrix[present] - matrix[present].mean(axis=0) - means_of(matrix)[levels]
        squares, repeat = np.bincount(levels, (centred**2).sum(axis=1)), sizes > 1
        by_values = np.mean(squares[repeat] / (sizes[repeat] - 1))
        return float(max(squares.sum() / (rows - count), by_values, 1e-12))

    means, count, rows = means_of(residuals), len(sizes), len(levels)
    within, between = noise_in(residuals), float(sizes @ (means**2).sum(axis=1)) / (count - 1)
    if fdtrc(count - 1, rows - count, between / within) > _P_VALUE:
        return False
    shared = (between - within) * (count - 1) / (rows - sizes @ sizes / rows)
    is_rough = roughness(means, within / sizes) >= _LEAST_ROUGHNESS * shared
    plain, ranks = means_of(outcomes), np.arange(count) - levels.mean()
    trend = (((sizes * ranks) @ plain) ** 2).sum() / (sizes @ ranks**2)
    # Among many values, chance alone spreads the means enough to hide a trend.
    spread, noise = sizes @ (plain**2).sum(axis=1), noise_in(outcomes)
    has_trend = trend - noise > _MOST_TREND * (spread - (count - 1) * noise)
    return bool(is_rough and shared >= _LEAST_EFFECT * within and not has_trend)
