"""Folds of some rows that respect their classes, their groups or their order in time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

from mkreport.dataset.dataset import Dataset
from mkreport.models import effort
from mkreport.stats.intervals import Variation
from mkreport.stats.resamples import Array, Resamples, bootstrap_weights, in_buckets

# The places, within the rows that were split, of those to fit and those to score.
Fold = tuple[Array, Array]
# scikit-learn balances classes across groups one group at a time, which is slow for many.
_MOST_STRATIFIED_GROUPS = 2_000
TIME_BLOCKS = 10
_MOST_BOOTSTRAP_UNITS = 1_000


@dataclass(frozen=True, eq=False)
class Splitter:
    """`stratify` says that the target holds class indexes. Rows with `times` are in that order."""

    target: Array
    seed: int = 0
    stratify: bool = False
    groups: Array | None = None
    times: Array | None = None

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            target=self.target[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        """That many folds in each round; fewer, if the rows allow no more."""
        if self.times is not None and np.ptp(self.times) > 0:
            return [_forward_folds(self.times, folds)]
        # One generator for all rounds, as in scikit-learn's RepeatedKFold.
        shuffling = {"shuffle": True, "random_state": np.random.RandomState(self.seed)}
        target, groups = self.target, None
        stratify = self.stratify and np.bincount(target).max() >= folds
        if self.groups is not None and np.ptp(self.groups) > 0:
            groups, count = self.groups, len(np.unique(self.groups))
            balance = stratify and 2 * folds <= count <= _MOST_STRATIFIED_GROUPS
            kind = StratifiedGroupKFold if balance else GroupKFold
        else:
            kind, count = StratifiedKFold if stratify else KFold, len(target)
        splitter = kind(min(folds, count), **shuffling)
        return [
            [fold for fold in splitter.split(target, target, groups) if len(fold[1])]
            for _ in range(repeats)
        ]

    def folds(self, count: int) -> list[Fold]:
        return self.rounds(count, 1)[0]

    def validation_fold(self, share: float) -> Fold:
        """About that share of the rows to score: whole groups, or the latest rows."""
        count = round(1 / share)
        if self.rows_are_independent and count > effort.TUNING_FOLDS:
            scored = np.random.default_rng(self.seed).random(len(self.target)) < share
            return np.flatnonzero(~scored), np.flatnonzero(scored)
        return self.folds(count)[-1]

    @property
    def rows_are_independent(self) -> bool:
        return self.groups is None and self.times is None

    @cached_property
    def tuning_folds(self) -> list[Fold]:
        folds = self.folds(effort.TUNING_FOLDS)
        # In time order, the last fold is the one that trains on the most rows.
        return folds[-1:] if effort.one_tuning_split_is_enough(len(self.target)) else folds


def _forward_folds(times: Array, folds: int) -> list[Fold]:
    """Rows of one moment stay together, so that no split trains on the present."""
    starts = np.append(np.unique(times, return_index=True)[1], len(times))
    moments = len(starts) - 1
    if moments == 2:
        bounds = [(starts[1], starts[2])]
    else:
        splitter = TimeSeriesSplit(min(folds, moments - 1))
        bounds = [(starts[t[0]], starts[t[-1] + 1]) for _, t in splitter.split(starts[:-1])]
    return [(np.arange(start), np.arange(start, stop)) for start, stop in bounds]


def time_blocks(times: Array) -> Array:
    """Consecutive blocks of about equal size, which never divide a moment."""
    blocks = np.searchsorted(np.sort(times), times) * TIME_BLOCKS // len(times)
    return np.unique(blocks, return_inverse=True)[1]


def clusters_of(dataset: Dataset, rows: Array) -> Array | None:
    """The units that vary independently, where those are not the rows."""
    if dataset.time is not None:
        return time_blocks(dataset.time.values[rows])
    if dataset.group is not None:
        return np.unique(dataset.group.values[rows], return_inverse=True)[1]
    return None


def resampling(dataset: Dataset, rows: Array, seed: int) -> tuple[Resamples, Variation]:
    """For rows that are scored once: blocks in time order, and otherwise a bootstrap."""
    units = clusters_of(dataset, rows)
    if units is None:
        units = np.arange(len(rows))
    count = int(units.max()) + 1
    if dataset.time is not None:
        return Resamples.each_unit(units), Variation(1 / count, count - 1)
    generator = np.random.default_rng(seed)
    units = in_buckets(units, _MOST_BOOTSTRAP_UNITS, generator)
    count = min(count, _MOST_BOOTSTRAP_UNITS)
    resamples = Resamples(units, np.vstack([np.ones(count), bootstrap_weights(count, generator)]))
    return resamples, Variation(count / max(count - 1, 1), count - 1)
