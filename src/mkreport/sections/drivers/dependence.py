"""How the features predict one another, so that one can be shuffled without impossible rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtri

from mkreport.models.features import FeatureRows
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array

_MOST_LEVELS = 12
_MOST_PREDICTORS = 15
_RELATED_P_VALUE = 0.05
# In standard deviations; a wild value must not decide how two columns relate.
_FARTHEST = 6.0
_PENALTY = 1e-4
# Two columns count as correlated if either explains this share of the other, or if the other
# columns explain this share of each and one has this standardised coefficient on the other.
_CORRELATED_SHARE, _DETERMINED_SHARE, _LEAST_COEFFICIENT = 0.8, 0.95, 0.3


class _Block:
    """A column as numbers: its standard score and missingness, or indicators of common levels."""

    def __init__(self, features: FeatureRows, name: str) -> None:
        column = self._column = features[name]
        self._rows, missing = features.rows, column.gaps
        self._missing_rows = features.rows[missing]
        if column.levels is None:
            order = np.argsort(column.values)[: int((~missing).sum())]
            self._sorted, self._sorted_rows = column.values[order], features.rows[order]
            present = self._sorted if len(order) else np.zeros(1)
            self._mean, self._spread = present.mean(), present.std() or 1.0
        else:
            codes, counts = np.unique(column.values, return_counts=True)
            self._common = codes[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]

    def numbers(self, column: Column) -> Array:
        if column.levels is not None:
            common = column.values[:, None] == self._common
            return np.column_stack([common, ~common.any(axis=1)]).astype(float)
        scores = np.nan_to_num((column.values - self._mean) / self._spread)
        return np.column_stack([scores.clip(-_FARTHEST, _FARTHEST), column.gaps])

    def donors(self, wanted: Array, shuffled: Array, shuffled_numbers: Array) -> Array:
        """Rows whose values are nearest to those wanted; the `shuffled` rows where they will do."""
        if self._column.levels is not None:
            indexes = wanted.argmax(axis=1)
            examples = self._rows[self.numbers(self._column).argmax(axis=0)]
            return np.where(indexes == shuffled_numbers.argmax(axis=1), shuffled, examples[indexes])
        if len(self._sorted) < 2:
            return shuffled
        middles = (self._sorted[1:] + self._sorted[:-1]) / 2
        nearest: Array = self._sorted_rows[
            np.searchsorted(middles, wanted[:, 0] * self._spread + self._mean)
        ]
        return (
            np.where(wanted[:, 1] > 0.5, self._missing_rows[0], nearest)
            if len(self._missing_rows)
            else nearest
        )


class Dependence:
    """Linear relations among some columns, learnt from a sample of rows and without the target."""

    def __init__(self, sample: FeatureRows, names: Sequence[str]) -> None:
        self._blocks = {name: _Block(sample, name) for name in names}
        self._numbers = {n: block.numbers(sample[n]) for n, block in self._blocks.items()}
        self._whitened = {n: w for n, x in self._numbers.items() if (w := _whitened(x)).shape[1]}
        self._related: dict[str, list[str]] = {name: [] for name in names}
        self.correlated: list[tuple[str, ...]] = []
        if len(self._whitened) > 1:
            self._relate(list(self._whitened))

    def _relate(self, names: list[str]) -> None:
        widths = np.array([self._whitened[name].shape[1] for name in names])
        starts = np.append(0, widths.cumsum()[:-1])
        whitened = np.hstack(list(self._whitened.values()))
        correlations = whitened.T @ whitened / len(whitened)
        # For each pair, the sum of their squared canonical correlations.
        overlap = np.add.reduceat(np.add.reduceat(correlations**2, starts, 0), starts, 1)
        np.fill_diagonal(overlap, 0)
        related = overlap * len(whitened) > chdtri(np.outer(widths, widths), _RELATED_P_VALUE)
        determined, coefficients = np.zeros(len(names)), np.zeros_like(overlap)
        owners = np.repeat(np.arange(len(names)), widths)
        for index, name in enumerate(names):
            order = _chosen_stepwise(correlations, owners, index, len(whitened))
            self._related[name] = [names[other] for other in order]
            inside = np.isin(owners, order)
            cross = correlations[np.ix_(inside, owners == index)]
            gram = correlations[np.ix_(inside, inside)] + _PENALTY * np.eye(len(cross))
            weights = np.linalg.solve(gram, cross)
            determined[index] = (weights * cross).sum() / widths[index]
            squares = (weights**2).sum(axis=1) / widths[index]
            coefficients[index] = np.sqrt(np.bincount(owners[inside], squares, len(names)))
        both = np.minimum.outer(determined, determined) >= _DETERMINED_SHARE
        paired = related & (overlap / np.minimum.outer(widths, widths) >= _CORRELATED_SHARE)
        count, families = connected_components(
            paired | (both & (coefficients >= _LEAST_COEFFICIENT)), False
        )
        found = ([n for n, f in zip(names, families, strict=True) if f == i] for i in range(count))
        self.correlated = [tuple(family) for family in found if len(family) > 1]

    def related(self, name: str) -> list[str]:
        """The columns that help to predict it."""
        return self._related[name]

    def shuffler(self, names: Sequence[str], ignored: Collection[str] = ()) -> "Shuffler":
        """For one column, or for correlated features that are shuffled together."""
        others = [o for name in names for o in self._related[name] if o not in (*names, *ignored)]
        predictors = {name: self._blocks[name] for name in others}
        weights = {}
        if predictors:
            matrix = np.hstack([self._numbers[name] for name in predictors])
            matrix -= matrix.mean(axis=0)
            gram = matrix.T @ matrix + _PENALTY * len(matrix) * np.eye(matrix.shape[1])
            weights = {
                name: np.linalg.solve(gram, matrix.T @ self._numbers[name]) for name in names
            }
        return Shuffler({name: self._blocks[name] for name in names}, predictors, weights)


def _chosen_stepwise(correlations: Array, owners: Array, index: int, rows: int) -> list[int]:
    """The columns that help to predict one, each for what it adds to those before it.

    `owners` gives each whitened term's column. One may help though unrelated on its own: a total
    follows from its parts only once all of them are known.
    """
    own, widths = owners == index, np.bincount(owners)
    needed = chdtri(widths * widths[index], _RELATED_P_VALUE / len(widths))
    known = np.empty((len(owners), 0))
    chosen: list[int] = []
    # Few enough terms that the fit cannot learn the rows by heart.
    while len(chosen) < _MOST_PREDICTORS and known.shape[1] < rows / 5:
        left = 1 + _PENALTY - (known**2).sum(axis=1)
        cross = correlations[:, own] - known @ known[own].T
        gains = np.bincount(owners, (cross**2 / left[own]).sum(axis=1) / left) * rows / needed
        gains[[index, *chosen]] = 0
        if gains.max() < 1:
            break
        chosen.append(int(gains.argmax()))
        added = owners == chosen[-1]
        fresh = correlations[:, added] - known @ known[added].T
        root = np.linalg.cholesky(fresh[added] + _PENALTY * np.eye(added.sum()))
        known = np.hstack([known, np.linalg.solve(root, fresh.T).T])
    return chosen


class Shuffler:
    """Keeps the part of a column that other columns predict, and shuffles the rest."""

    def __init__(
        self, blocks: dict[str, _Block], predictors: dict[str, _Block], weights: dict[str, Array]
    ) -> None:
        self._blocks, self._predictors, self._weights = blocks, predictors, weights

    def donors(self, features: FeatureRows, shuffled: Array) -> dict[str, Array]:
        """For each column, the rows whose values to take. `shuffled` is the plain permutation."""
        if not self._predictors:
            return dict.fromkeys(self._blocks, shuffled)
        permuted = replace(features, rows=shuffled)
        apart = np.hstack(
            [b.numbers(features[n]) - b.numbers(permuted[n]) for n, b in self._predictors.items()]
        )
        donors = {}
        for name, block in self._blocks.items():
            moved = block.numbers(permuted[name])
            donors[name] = block.donors(moved + apart @ self._weights[name], shuffled, moved)
        return donors


def _whitened(numbers: Array) -> Array:
    """Uncorrelated columns of unit variance that span the same space."""
    centred = numbers - numbers.mean(axis=0)
    variances, eigenvectors = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = variances > 1e-9
    whitened: Array = centred @ (eigenvectors[:, kept] / np.sqrt(variances[kept]))
    return whitened
