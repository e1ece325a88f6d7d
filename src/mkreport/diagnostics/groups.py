"""Columns whose repeated values mark groups of related rows, such as one patient's visits."""

import re

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset
from mkreport.models import effort
from mkreport.reading.column import Column
from mkreport.results.data import RepeatedId

_GROUP_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:id|subject|patient|participant|person|user|customer|household|site|cent(?:re|er)"
    r"|clinic|hospital|school|batch|cluster)(?:[\W_]*(?:id|no|nr|number|code))?\W*$"
)
_FEWEST_NAMED_GROUPS = 5
_FEWEST_NUMBERED_GROUPS = 15
# A category column with this many values, and at most this many rows to each, acts as an id.
_FEWEST_IDS = 30
_MOST_ROWS_PER_ID = 20
# Many columns are screened, so chance alone must very rarely pass one.
_P_VALUE = 1e-4
# Of the variance between the values' mean targets. Arbitrary numbers leave all of it.
_UNEXPLAINED_BY_ORDER = 0.4


def repeated_ids(dataset: Dataset) -> tuple[RepeatedId, ...]:
    """The identifiers that were set aside, and the features that act as identifiers."""
    rows = len(dataset.target)
    outcomes = _outcomes(dataset)
    reasons = {column.name: column.reason for column in dataset.summary.set_aside}
    identifiers = [
        cells.labels
        for cells in dataset.origin.table.columns
        if reasons.get(cells.name) in ("identifier", "not_listed", "excluded")
    ]
    derived = {feature.name for feature in dataset.summary.features if feature.derived_from}
    features = [c for c in dataset.features if c.name not in derived and _may_be_id(c, rows)]
    found = (_repeated_id(column, outcomes) for column in (*identifiers, *features))
    return tuple(filter(None, found))


def _outcomes(dataset: Dataset) -> Array:
    """One column per class, or the target's rank, which no outlier can dominate."""
    if dataset.class_count:
        commonest = np.argsort(-np.bincount(dataset.target), kind="stable")[:10]
        members: Array = dataset.target[:, None] == commonest
        return members
    ranks: Array = pd.Series(dataset.target).rank(pct=True).to_numpy()
    return ranks[:, None]


def _may_be_id(column: Column, rows: int) -> bool:
    named = _GROUP_NAME.search(column.name) is not None
    if column.levels is not None:
        fewest = _FEWEST_NAMED_GROUPS if named else max(_FEWEST_IDS, rows / _MOST_ROWS_PER_ID)
        return len(column.levels) >= fewest
    values = column.values[:: 1 + rows // effort.SCREENED_ROWS]
    values = values[~np.isnan(values)]
    fewest = _FEWEST_NAMED_GROUPS if named else _FEWEST_NUMBERED_GROUPS
    return bool(np.all(values % 1 == 0)) and len(np.unique(values)) >= fewest


def _repeated_id(column: Column, outcomes: Array) -> RepeatedId | None:
    """The likeness is the intraclass correlation, among the values that repeat."""
    present = np.flatnonzero(~column.gaps)
    codes = pd.factorize(column.values[present], sort=True)[0]
    counts = np.bincount(codes)
    repeats = counts[codes] > 1
    sizes, codes = counts[counts > 1], ((counts > 1).cumsum() - 1)[codes[repeats]]
    if len(sizes) < _FEWEST_NAMED_GROUPS:
        return None
    outcomes = outcomes[present[repeats]] - outcomes[present[repeats]].mean(axis=0)
    means = np.column_stack([np.bincount(codes, outcome) / sizes for outcome in outcomes.T])
    groups, spare = len(sizes), len(codes) - len(sizes)
    within = float(((outcomes - means[codes]) ** 2).sum()) / spare
    between = float(sizes @ (means**2).sum(axis=1)) / (groups - 1)
    if between <= within or (within and fdtrc(groups - 1, spare, between / within) > _P_VALUE):
        return None
    shared = (between - within) * (groups - 1) / (sizes.sum() - sizes @ sizes / sizes.sum())
    is_measure = column.levels is None and not _GROUP_NAME.search(column.name)
    if is_measure and (
        groups < _FEWEST_NUMBERED_GROUPS
        or _roughness(means, within / sizes) < _UNEXPLAINED_BY_ORDER * shared
    ):
        return None
    return RepeatedId(
        column=column.name, distinct=len(column.values) - spare, likeness=shared / (shared + within)
    )


def _roughness(means: Array, noise: Array) -> float:
    """The variance of means in order about the line through their neighbours, less their noise."""
    squares = (np.diff(means, 2, axis=0) ** 2).sum(axis=1)
    chance = noise[:-2] + 4 * noise[1:-1] + noise[2:]
    weights = 1 / (chance + squares.mean()) ** 2 if squares.any() else None
    return float(np.average(squares - chance, weights=weights)) / 6
