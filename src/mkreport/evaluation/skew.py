"""Intervals for an average error, which a few rows or groups can dominate.

A sample seldom holds its share of the largest errors, so it understates both their mean and their
spread. The truth then lies above a symmetric interval far more often than below it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mkreport.catalog.resamples import Array, Resamples
from mkreport.evaluation.uncertainty import bootstrap_weights, in_buckets

_MOST_UNITS = 200
# With fewer, too many draws repeat one unit and so have no spread.
_FEWEST_UNITS = 5
# Half of 5% would do if the bootstrap could draw larger errors than the sample holds.
_UPPER_TAIL = 0.01
_LOWER_TAIL = 0.025
_MOST_STANDARD_ERRORS = 15
_LARGEST_FACTOR = 100


@dataclass(frozen=True, eq=False)
class Units:
    """The rows, groups or blocks that vary independently, with one entry per round."""

    rounds: Sequence[Resamples]
    draws: Array

    @classmethod
    def of(cls, rounds: Sequence[Array], clusters: Array | None, seed: int) -> "Units | None":
        """Every round holds the same rows. `clusters` are those of the first round's."""
        generator = np.random.default_rng(seed)
        order = np.argsort(rounds[0])
        units = np.arange(len(order)) if clusters is None else clusters[order]
        units = in_buckets(units, _MOST_UNITS, generator)
        count = int(units.max()) + 1
        if count < _FEWEST_UNITS:
            return None
        of_row = np.zeros(rounds[0].max() + 1, dtype=np.intp)
        of_row[rounds[0][order]] = units
        return cls(
            [Resamples.each_unit(of_row[rows]) for rows in rounds],
            bootstrap_weights(count, generator),
        )

    def margins(self, means: Array) -> tuple[float, float]:
        """How far below and above the pooled mean the truth may lie, by a studentised bootstrap.

        Stratified folds all have the same class shares, so their spread leaves out the luck of
        those shares. These margins include it.
        """
        sizes = self.rounds[0].rows[1:]
        deviations = sizes * (means - np.average(means, weights=sizes))
        scale = float(np.abs(deviations).max())
        if not 0 < scale < np.inf:
            return 0.0, 0.0
        deviations = deviations / scale
        terms = np.column_stack([deviations, sizes, deviations**2, deviations * sizes, sizes**2])
        total, rows, squares, products, weights = (self.draws @ terms).T
        shift = total / rows
        spread = np.sqrt(np.maximum(squares - 2 * shift * products + shift**2 * weights, 1e-24))
        ends = np.quantile(total / spread, [1 - _LOWER_TAIL, _UPPER_TAIL]) * [1, -1]
        error = np.sqrt(deviations @ deviations) * scale / sizes.sum()
        below, above = np.minimum(ends, _MOST_STANDARD_ERRORS) * error
        return float(below), float(above)


def skewed_interval(
    error: float, margin: float, bootstrap: tuple[float, float] = (0.0, 0.0)
) -> tuple[float, float]:
    """The t interval of this margin on the log scale, widened to the bootstrap's margins."""
    if error <= 0:
        return 0.0, margin

    def factor(size: float) -> float:
        return float(np.exp(min(size / error, np.log(_LARGEST_FACTOR))))

    # Taken off the error itself, a wide margin would reach a perfect score.
    low = error / factor(max(margin, bootstrap[0]))
    return low, max(error * factor(margin), error + max(margin, bootstrap[1]))
