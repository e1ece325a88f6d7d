"""Measurements of the table itself: shapes, suspicious values, and columns that tell too much."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.rows.duplicates import count_duplicates
from mkreport.dataset.rows.weights import as_counted
from mkreport.reading.cells.names import is_counter, is_id
from mkreport.reading.column import Column
from mkreport.sections.data.record import (
    CONTINUOUS_VALUES,
    FrequentExtreme,
    Profile,
    RepeatedId,
    TargetShape,
)
from mkreport.sections.stability.drift import columns_of, distribution_of
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.significance import roughness
from mkreport.stats.summaries import histogram_of, mean, quantiles, standard_deviation

_SCREENED_ROWS = 20_000
_FEWEST_OTHER_VALUES = 8
_NEAR_ZERO = 0.01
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


def compute(study: Study) -> dict[str, Any]:
    dataset = study.dataset
    second, exact = dataset.summary.holdout_table, dataset.shows_rows
    first_rows = len(dataset.target) - (second.rows_used if second else 0)
    # Without features, or with frequencies, equal rows are no copies.
    compared = np.arange(first_rows if dataset.features and not dataset.summary.frequencies else 1)
    target, is_ordered = dataset.target_column, dataset.task.is_ordered
    extremes = [
        extreme
        for column in (target, *dataset.features)
        if column.levels is None and not column.gaps.all()
        for extreme in _frequent_extremes(column)
    ]
    profile = Profile(
        target=_shape(*as_counted(dataset), exact) if is_ordered else None,
        distributions={
            c.name: distribution_of(c, exact, dataset.weights) for c in columns_of(dataset)
        },
        duplicates=count_duplicates(dataset.used_values(compared)),
        repeated_ids=() if dataset.summary.frequencies else _repeated_ids(dataset),
        date_columns=dataset.date_columns,
        frequent_extremes=tuple(extremes),
        doubtful_counters=_doubtful_counters(dataset),
    )
    return {"profile": profile}


def _doubtful_counters(dataset: Dataset) -> tuple[str, ...]:
    """Set aside as row counters, though they have a name and start past 1, as ages do."""
    counters = {c.name for c in dataset.summary.set_aside if c.reason == "row_counter"}
    return tuple(
        cells.name
        for cells in dataset.origin.columns
        if cells.name in counters
        and cells.named
        and not (is_id(cells.name) or is_counter(cells.name))
        if {"0", "1"}.isdisjoint(cells.labels.levels or ())
    )


def _shape(values: Array, weights: Array, exact: bool) -> TargetShape:
    low, middle, high = quantiles(values, [0.25, 0.5, 0.75], weights).tolist()
    return TargetShape(
        mean=mean(values, weights),
        standard_deviation=standard_deviation(values, weights),
        quartiles=(low, middle, high),
        zeros=int((values == 0).sum()),
        histogram=histogram_of(values, exact, weights),
    )


def _frequent_extremes(column: Column) -> list[FrequentExtreme]:
    values = column.values[~column.gaps]
    found = []
    for value in (values.min(), values.max()):
        rows = int((values == value).sum())
        if rows < FEWEST_ROWS_TO_NAME:
            continue
        others = values[values != value]
        distinct = len(np.unique(others))
        if distinct < _FEWEST_OTHER_VALUES:
            continue
        # Most rows of a small count share a value or two, which says nothing of its range.
        middle = np.ptp(np.quantile(others, [0.05, 0.95])) if distinct >= CONTINUOUS_VALUES else 0
        width = middle or np.ptp(others)
        # A long table has a few true measurements that come near zero.
        nearest = np.quantile(np.abs(others - value), 0 if value else _NEAR_ZERO, method="lower")
        found.append(
            FrequentExtreme(
                column=column.name,
                value=value,
                rows=rows,
                distance=nearest / width,
                only_negative=bool(value < 0 <= others.min()),
                other_values=distinct,
                is_lowest=bool(value < others.min()),
            )
        )
    return found


def _repeated_ids(dataset: Dataset) -> tuple[RepeatedId, ...]:
    """The identifiers that were set aside, and the features that act as identifiers."""
    rows = len(dataset.target)
    outcomes = dataset.task.bounded(dataset.target)
    reasons = {column.name: column.reason for column in dataset.summary.set_aside}
    identifiers = [
        cells.labels
        for cells in dataset.origin.columns
        if reasons.get(cells.name) in ("identifier", "not_listed", "excluded")
    ]
    derived = {feature.name for feature in dataset.summary.features if feature.derived_from}
    features = [c for c in dataset.features if c.name not in derived and _may_be_id(c, rows)]
    found = (_repeated_id(column, outcomes) for column in (*identifiers, *features))
    return tuple(filter(None, found))


def _may_be_id(column: Column, rows: int) -> bool:
    named = _GROUP_NAME.search(column.name) is not None
    if column.levels is not None:
        fewest = _FEWEST_NAMED_GROUPS if named else max(_FEWEST_IDS, rows / _MOST_ROWS_PER_ID)
        return len(column.levels) >= fewest
    values = column.values[:: 1 + rows // _SCREENED_ROWS]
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
        or roughness(means, within / sizes) < _UNEXPLAINED_BY_ORDER * shared
    ):
        return None
    return RepeatedId(
        column=column.name, distinct=len(column.values) - spare, likeness=shared / (shared + within)
    )
