"""How rows are dealt to training and scoring, and which of them vary independently."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

from mkreport.errors import MkreportError
from mkreport.reading.column import Column
from mkreport.stats.intervals import Variation
from mkreport.stats.resamples import Array, Resamples, bootstrap_counts, in_buckets, part_of

# The indexes, within the rows that were split, of those to fit and those to score.
Fold = tuple[Array, Array]

BLOCKS = 10
INNER_FOLDS = 5
# The plan makes no fewer groups than this.
FEWEST_GROUPS = 10
# Past this, one validation part is enough to tune a model.
_MOST_ROWS_FOR_INNER_FOLDS = 5_000
_MOST_BOOTSTRAP_UNITS = 1_000
_FEWEST_TEST_GROUPS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Validation:
    """Rows that are independent, and so are shuffled. The other kinds refine this one.

    A model that tunes itself is fitted with the validation of its training rows.
    """

    rows: int
    seed: int = 0
    # Each row's class, where every split should hold the classes in the same shares.
    strata: Array | None = None

    kind: ClassVar[Literal["random", "groups", "blocks", "time"]] = "random"
    is_independent: ClassVar[bool] = True
    # Whether every split trains on the past and scores the future.
    is_forward: ClassVar[bool] = False

    @property
    def scheme(self) -> Literal["shuffled", "stratified", "grouped", "blocks", "time"]:
        return "shuffled" if self.strata is None else "stratified"

    @property
    def groups(self) -> Column | None:
        """The groups of rows that are alike, if there are any."""
        return None

    def keeping_together(self, copies: Array) -> "Validation":
        """`copies` gives each row the index of the first one that it repeats, or its own."""
        return Copies(units=Column("", copies), **self.settings)

    @property
    def settings(self) -> dict[str, Any]:
        """What another kind needs to split the same rows."""
        return {"rows": self.rows, "seed": self.seed, "strata": self.strata}

    def take(self, rows: Array) -> Self:
        return replace(self, rows=len(rows), strata=part_of(self.strata, rows))

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        """That many folds in each round; fewer, if the rows allow no more."""
        kind = StratifiedKFold if self._can_stratify(folds) else KFold
        return self._shuffled(kind, min(folds, self.rows), repeats)

    def folds(self, count: int) -> list[Fold]:
        return self.rounds(count, 1)[0]

    @property
    def one_inner_fold_is_enough(self) -> bool:
        return self.rows > _MOST_ROWS_FOR_INNER_FOLDS

    @cached_property
    def inner_folds(self) -> list[Fold]:
        folds = self.folds(INNER_FOLDS)
        # In time order, the last fold is the one that trains on the most rows.
        return folds[-1:] if self.one_inner_fold_is_enough else folds

    def validation_fold(self, share: float) -> Fold:
        """About that share of the rows to score: whole groups, or the latest rows."""
        count = round(1 / share)
        if self.is_independent and count > INNER_FOLDS:
            scored = np.random.default_rng(self.seed).random(self.rows) < share
            return np.flatnonzero(~scored), np.flatnonzero(scored)
        return self.folds(count)[-1]

    def holdout(self, share: float) -> Array:
        """Whether each row is held out."""
        generator, held = np.random.default_rng(self.seed), np.ones(self.rows, dtype=bool)
        if self.strata is None:
            held[generator.choice(self.rows, int(self.rows * (1 - share)), replace=False)] = False
            return held
        reached = np.append(0, np.bincount(self.strata).cumsum())
        for index, quota in enumerate(np.diff(np.floor(reached * (1 - share))).astype(int)):
            members = np.flatnonzero(self.strata == index)
            held[generator.choice(members, max(quota, 1), replace=False)] = False
        return held

    def learnable(self, train: Array, test: Array | None = None) -> Array:
        """Those of the training rows that a model may learn from, to predict those others."""
        return train

    def check_holdout(self, train: Array, test: Array) -> None:
        """Refuse one that breaks this kind's rule."""

    def needs(self, folds: int) -> Iterator[tuple[int, int, str]]:
        """What that many folds need: how many there are, the fewest that will do, and of what."""
        yield self.rows, 2 * folds, "rows"

    def clusters(self, rows: Array) -> Array | None:
        """The units of these rows that vary independently, numbered from 0; None for the rows."""
        return None

    def resampling(self, rows: Array) -> tuple[Resamples, Variation]:
        """For rows that are scored once: a bootstrap of them, or of their clusters."""
        clusters, generator = self.clusters(rows), np.random.default_rng(self.seed)
        units = np.arange(len(rows)) if clusters is None else clusters
        units = in_buckets(units, _MOST_BOOTSTRAP_UNITS, generator)
        count = int(units.max()) + 1
        counts = np.vstack([np.ones(count), bootstrap_counts(count, generator)])
        return Resamples(units, counts), Variation(count / max(count - 1, 1), count - 1)

    def _can_stratify(self, folds: int) -> bool:
        return self.strata is not None and bool(np.bincount(self.strata).max() >= folds)

    def _shuffled(
        self, kind: Any, folds: int, repeats: int, groups: Array | None = None
    ) -> list[list[Fold]]:
        # One generator for all rounds, as in scikit-learn's RepeatedKFold.
        splitter = kind(folds, shuffle=True, random_state=np.random.RandomState(self.seed))
        strata = np.zeros(self.rows) if self.strata is None else self.strata
        return [
            [fold for fold in splitter.split(strata, strata, groups) if len(fold[1])]
            for _ in range(repeats)
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class _ByUnit(Validation):
    # Each row's group, or its position in the table or in time.
    units: Column

    is_independent = False

    def take(self, rows: Array) -> Self:
        return replace(super().take(rows), units=self.units.take(rows))

    @property
    def _count(self) -> int:
        return len(np.unique(self.units.values))


class _Clustered(_ByUnit):
    """Rows of one unit are alike, so scores vary between the units."""

    kind = "groups"

    @property
    def groups(self) -> Column:
        return self.units

    def clusters(self, rows: Array) -> Array:
        return np.unique(self.units.values[rows], return_inverse=True)[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Groups(_Clustered):
    """The rows of a group stay on one side of every split."""

    # scikit-learn balances classes across groups one group at a time, which is slow for many.
    most_balanced: int = 2_000

    scheme = "grouped"

    def keeping_together(self, copies: Array) -> Validation:
        """Groups that share a row become one, unless too few would be left."""
        groups = self.units.values
        links = coo_array((np.ones(self.rows), (groups, groups[copies])), (groups.max() + 1,) * 2)
        count, joined = connected_components(links, directed=False)
        if not FEWEST_GROUPS <= count < self._count:
            return self
        return replace(self, units=Column(self.units.name, joined[groups]))

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        if (count := self._count) == 1:
            return super().rounds(folds, repeats)
        balance = self._can_stratify(folds) and 2 * folds <= count <= self.most_balanced
        kind = StratifiedGroupKFold if balance else GroupKFold
        return self._shuffled(kind, min(folds, count), repeats, self.units.values)

    def holdout(self, share: float) -> Array:
        count = int(self.units.values.max()) + 1
        generator = np.random.default_rng(self.seed)
        kept = generator.choice(count, int(count * (1 - share)), replace=False)
        return ~np.isin(self.units.values, kept)

    def check_holdout(self, train: Array, test: Array) -> None:
        groups = self.units
        if len(np.unique(groups.values[test])) < _FEWEST_TEST_GROUPS:
            raise MkreportError(
                f"the holdout has only one group of {groups.name!r}, too few for an interval. "
                "Hold out more, or leave out the holdout."
            )
        shared = np.intersect1d(groups.values[train], groups.values[test])
        if groups.levels and len(shared):
            raise MkreportError(
                f"the group {groups.levels[shared[0]]!r} of {groups.name!r} has rows on "
                "both sides of the holdout. Keep each group on one side, or leave out --group."
            )

    def needs(self, folds: int) -> Iterator[tuple[int, int, str]]:
        yield from super().needs(folds)
        yield self._count, folds, f"groups of {self.units.name!r}"


class Copies(_Clustered):
    """A row and its copies are shuffled as one."""

    @cached_property
    def _distinct(self) -> tuple[Validation, Array]:
        """The distinct rows, and each row's index among them."""
        _, first, indexes = np.unique(self.units.values, return_index=True, return_inverse=True)
        return Validation(**self.settings).take(first), indexes

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        distinct, indexes = self._distinct
        if distinct.rows == 1:
            return super().rounds(folds, repeats)
        return [
            [(_among(indexes, fitted), _among(indexes, scored)) for fitted, scored in splits]
            for splits in distinct.rounds(folds, repeats)
        ]

    def holdout(self, share: float) -> Array:
        distinct, indexes = self._distinct
        held: Array = distinct.holdout(share)[indexes]
        return held


def _among(indexes: Array, wanted: Array) -> Array:
    return np.flatnonzero(np.isin(indexes, wanted))


class _Ordered(_ByUnit):
    """Neighbours are alike, so scores vary between blocks of them."""

    def holdout(self, share: float) -> Array:
        order = self.units.values
        last: Array = order >= np.sort(order)[min(int(self.rows * (1 - share)), self.rows - 1)]
        return last

    def clusters(self, rows: Array) -> Array:
        return consecutive_blocks(self.units.values[rows])

    def resampling(self, rows: Array) -> tuple[Resamples, Variation]:
        blocks = self.clusters(rows)
        count = int(blocks.max()) + 1
        return Resamples.each_unit(blocks), Variation(1 / count, count - 1)


class Blocks(_Ordered):
    """Blocks of neighbouring rows are dealt to the folds."""

    kind = "blocks"
    scheme = "blocks"

    def keeping_together(self, copies: Array) -> Validation:
        return replace(self, units=self.units.take(copies))

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        blocks = consecutive_blocks(self.units.values, max(BLOCKS, folds))
        if (count := int(blocks.max()) + 1) == 1:
            return super().rounds(folds, repeats)
        return self._shuffled(GroupKFold, min(folds, count), repeats, blocks)


class TimeOrder(_Ordered):
    """The rows are in time order. Those of one moment stay together."""

    kind = "time"
    is_forward = True
    scheme = "time"

    def keeping_together(self, copies: Array) -> Validation:
        """A later row may as well repeat an earlier one when the model is in use."""
        return self

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        starts = np.append(np.unique(self.units.values, return_index=True)[1], self.rows)
        moments = len(starts) - 1
        if moments == 1:
            return super().rounds(folds, repeats)
        bounds = [(starts[1], starts[2])]
        if moments > 2:
            splits = TimeSeriesSplit(min(folds, moments - 1)).split(starts[:-1])
            bounds = [(starts[scored[0]], starts[scored[-1] + 1]) for _, scored in splits]
        return [[(np.arange(start), np.arange(start, stop)) for start, stop in bounds]]

    def check_holdout(self, train: Array, test: Array) -> None:
        if self.units.values[test].min() < self.units.values[train].max():
            raise MkreportError(
                f"by {self.units.name!r}, some holdout rows come before training rows. Hold out "
                "the latest rows, or leave out --time."
            )

    def needs(self, folds: int) -> Iterator[tuple[int, int, str]]:
        yield from super().needs(folds)
        yield self._count, folds + 1, f"different values of {self.units.name!r}"


def consecutive_blocks(order: Array, count: int = BLOCKS) -> Array:
    """Blocks of about equal size along some order, which never divide equal values of it."""
    blocks = np.searchsorted(np.sort(order), order) * count // len(order)
    return np.unique(blocks, return_inverse=True)[1]
