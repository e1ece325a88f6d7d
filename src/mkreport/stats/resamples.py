"""Sums over many resamples of the rows at once.

Folds, blocks of time and bootstrap draws are all counts of units of rows. A metric written in
terms of these sums therefore yields its value and its spread from one pass over the rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_MOST_EXACT_RESAMPLES = 200
_COARSE_LEVELS = 512
_DRAWS = 1_000


@dataclass(frozen=True)
class Resamples:
    """Row i lies in `units[i]`, and resample r counts unit u `counts[r, u]` times.

    Resample 0 counts every unit once, so element 0 of each result is the pooled figure.
    """

    units: Array
    counts: Array
    # Each row's own weight, where they are not all 1.
    weights: Array | None = None

    @classmethod
    def whole(cls, rows: int) -> "Resamples":
        return cls(np.zeros(rows, dtype=np.intp), np.ones((1, 1)))

    @classmethod
    def each_unit(cls, units: Array) -> "Resamples":
        count = int(units.max()) + 1
        return cls(units, np.vstack([np.ones(count), np.eye(count)]))

    def weighted(self, weights: Array) -> "Resamples":
        return self if np.all(weights == 1) else replace(self, weights=weights)

    @cached_property
    def rows(self) -> Array:
        return self.total(np.ones(len(self.units)))

    @property
    def may_merge_levels(self) -> bool:
        """True for a bootstrap, which has far more resamples than any set of folds."""
        return len(self.counts) > _MOST_EXACT_RESAMPLES

    def total(self, values: Array) -> Array:
        values = values if self.weights is None else values * self.weights
        totals: Array = self.counts @ np.bincount(self.units, values, self.counts.shape[1])
        return totals

    def mean(self, values: Array) -> Array:
        return ratio(self.total(values), self.rows)

    def histogram(self, bins: Array, size: int, where: Array | slice = slice(None)) -> Array:
        """The weight of the rows in each bin, with one line per resample."""
        from scipy.sparse import coo_array

        cells = (bins[where], self.units[where])
        weights = np.ones(len(cells[0])) if self.weights is None else self.weights[where]
        counts = coo_array((weights, cells), (size, self.counts.shape[1]))
        histogram: Array = (counts.tocsr() @ self.counts.T).T
        return histogram

    def levels(self, values: Array, important: Array | None = None) -> tuple[Array, Array]:
        """The distinct values in order, and each row's index among them.

        Only a large bootstrap merges neighbours, and it is used for the spread alone. It keeps
        fine steps around the median and among the `important` rows.
        """
        distinct, indexes = np.unique(values, return_inverse=True)
        if not self.may_merge_levels or len(distinct) <= 2 * _COARSE_LEVELS:
            return distinct, indexes
        steps = np.linspace(-1, 1, _COARSE_LEVELS)
        if important is None:
            edges = np.quantile(values, (1 + steps**3) / 2)
        else:
            edges = np.concatenate(
                [np.quantile(part, (1 + steps) / 2) for part in (values, values[important])]
            )
        edges = np.unique(edges)
        return edges, np.searchsorted(edges, distinct)[indexes]


def in_buckets(units: Array, most: int, generator: np.random.Generator) -> Array:
    """Too many units are dealt into random buckets, which stand in for them."""
    count = int(units.max()) + 1
    return units if count <= most else (generator.permutation(count) % most)[units]


def bootstrap_counts(count: int, generator: np.random.Generator) -> Array:
    """How often each draw takes each unit."""
    drawn = generator.integers(count, size=(_DRAWS, count)) + count * np.arange(_DRAWS)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def part_of(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values[rows]


def ratio(top: Array, bottom: Array) -> Array:
    """Division that gives NaN, silently, where the divisor is zero."""
    quotient: Array = top / np.where(bottom == 0, np.nan, bottom)
    return quotient
