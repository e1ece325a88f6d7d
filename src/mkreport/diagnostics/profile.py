"""Measurements of the table itself: shapes, suspicious values, and columns that tell too much."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import FEWEST_ROWS_TO_NAME, Dataset
from mkreport.diagnostics.distributions import columns_of, distribution_of
from mkreport.diagnostics.groups import repeated_ids
from mkreport.diagnostics.histograms import histogram_of
from mkreport.models import effort
from mkreport.reading.column import Column
from mkreport.results.data import (
    CONTINUOUS_VALUES,
    FrequentExtreme,
    PredictiveColumn,
    Profile,
    TargetShape,
)

_FEWEST_OTHER_VALUES = 8
_NEAR_ZERO = 0.01
_FEWEST_ROWS_PER_SCREENED_CLASS = 10
_PREDICTIVE_COLUMNS_KEPT = 10


def profile_of(dataset: Dataset, seed: int) -> Profile:
    summary = dataset.summary
    target = Column(summary.target, dataset.target, summary.classes or None)
    extremes = [
        extreme
        for column in (target, *dataset.features)
        if column.levels is None
        for extreme in _frequent_extremes(column)
    ]
    return Profile(
        target=None if summary.classes else _shape(dataset.target),
        distributions={column.name: distribution_of(column) for column in columns_of(dataset)},
        duplicates=dataset.duplicates,
        repeated_ids=repeated_ids(dataset),
        date_columns=dataset.date_columns,
        frequent_extremes=tuple(extremes),
        giveaways=_predictive_columns(dataset, seed) if summary.classes else (),
    )


def _shape(values: Array) -> TargetShape:
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    return TargetShape(
        mean=values.mean(),
        standard_deviation=values.std(ddof=1),
        quartiles=(low, middle, high),
        zeros=int((values == 0).sum()),
        histogram=histogram_of(values),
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


def _predictive_columns(dataset: Dataset, seed: int) -> tuple[PredictiveColumn, ...]:
    """Learn a rule from one column on half of the rows, and score it on the other half."""
    generator = np.random.default_rng(seed)
    counts = np.bincount(dataset.target)
    classes = np.flatnonzero(counts >= _FEWEST_ROWS_PER_SCREENED_CLASS)
    if len(classes) < 2:
        return ()
    share = effort.SCREENED_ROWS // len(classes)
    rows = np.concatenate(
        [generator.permutation(np.flatnonzero(dataset.target == c))[:share] for c in classes]
    )
    target = np.searchsorted(classes, dataset.target[rows])
    found = []
    for column in dataset.features:
        gaps, values = column.gaps[rows], column.values[rows]
        candidates = [(False, _held_out_accuracy(values, column.levels is None, target))]
        if gaps.any() and not gaps.all():
            # Gaps can only single out one class, however many there are.
            marked = (
                int(np.bincount(target[gaps]).argmax()),
                int(np.bincount(target[~gaps]).argmax()),
            )
            best = max(_held_out_accuracy(gaps, False, (target == c) * 1) for c in marked)
            candidates.append((True, best))
        by_gaps, score = max(reversed(candidates), key=lambda candidate: candidate[1])
        found.append(PredictiveColumn(column=column.name, by_gaps=by_gaps, balanced_accuracy=score))
    return tuple(sorted(found, key=lambda g: -g.balanced_accuracy)[:_PREDICTIVE_COLUMNS_KEPT])


def _held_out_accuracy(values: Array, ordered: bool, target: Array) -> float:
    ranks = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(target)
    weights = 1 / sizes[target]
    predicted = np.empty_like(target)
    even = np.arange(len(target)) % 2 == 0
    for fitted in (even, ~even):
        if ordered:
            rule = DecisionTreeClassifier(max_leaf_nodes=2 * len(sizes), random_state=0)
            rule.fit(ranks[fitted, None], target[fitted], weights[fitted])
            predicted[~fitted] = rule.predict(ranks[~fitted, None])
        else:
            votes = np.zeros((ranks.max() + 1, len(sizes)))
            np.add.at(votes, (ranks[fitted], target[fitted]), weights[fitted])
            predicted[~fitted] = votes.argmax(axis=1)[ranks[~fitted]]
    return float(np.mean(np.bincount(target, predicted == target) / sizes))
