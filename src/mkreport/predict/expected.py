"""What acting on a new list's flagged rows should bring, by how held-out probabilities fared."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from mkreport.record import Score
from mkreport.stats.intervals import inflation
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import quantiles
from mkreport.tasks.task import Predictions

_Z = float(ndtri(0.975))
# The shares of rows above each band's edge. A short list is drawn from the very top.
_ABOVE_EDGES = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01])
_FEWEST_ROWS_PER_BAND = 20


@dataclass(frozen=True, eq=False)
class Calibration:
    """In bands of held-out probability, lowest first: the true rate, and how surely it is known."""

    edges: Array
    # Each band's share of the rows.
    shares: Array
    rates: Array
    # The rate less the mean probability.
    biases: Array
    variances: Array
    # How many times more a count of hits varies than over independent rows.
    inflation: float = 1.0
    # Where rows are in time order: the variance of the log odds from one period to the next.
    period_variance: float = 0.0

    @classmethod
    def learnt(cls, scored: Predictions, chances: Array, in_time_order: bool) -> Self:
        """`chances` has each scored row's probability of the positive class."""
        members, weights = scored.is_positive, scored.weights
        edges = np.unique(quantiles(chances, 1 - _ABOVE_EDGES, method="higher"))
        edges = _with_rows(edges, chances[weights > 0])
        bands = np.searchsorted(edges, chances, side="right")
        total, squares, hits, claimed = (
            np.bincount(bands, values)
            for values in (weights, weights**2, weights * members, weights * chances)
        )
        rows = total**2 / squares
        unsure = (hits / total * rows + 1) / (rows + 2)  # even a band without hits may have some
        errors, period_variance = members - chances, 0.0
        inflated = inflation(errors, scored.clusters, weights) / inflation(errors, None, weights)
        if in_time_order and scored.clusters is not None:
            size = len(errors) / len(np.unique(scored.clusters))
            correlation = np.clip((inflated - 1) / max(size - 1, 1), 0, 1)
            period_variance = float(correlation / (errors.var() or 1))
        return cls(
            edges,
            shares=total / total.sum(),
            rates=hits / total,
            biases=(hits - claimed) / total,
            variances=unsure * (1 - unsure) / rows * inflated,
            inflation=inflated,
            period_variance=period_variance,
        )

    def hits(self, chances: Array, among: int | None = None) -> Score:
        """The hits among rows with those probabilities, and the range that holds 95% of outcomes.

        The value is their sum, but for as much of the held-out bias as chance does not explain.
        `among` is the length of the list that they are the top of, if it is like the training rows.
        """
        bands = np.searchsorted(self.edges, chances, side="right")
        counts = np.bincount(bands, minlength=len(self.biases))
        rates = (chances + self.biases[bands]).clip(0, 1)
        spread = np.maximum(rates * (1 - rates), self.variances[bands]).sum()
        luck = max(spread * self.inflation, spread + spread**2 * self.period_variance)
        claimed, corrected, doubt = chances.sum(), rates.sum(), counts**2 @ self.variances
        bias = corrected - claimed
        value = claimed if bias**2 <= _Z**2 * doubt else corrected - _Z**2 * doubt / bias
        centres, doubts = [corrected], [doubt]
        if among:
            # A refit can be bolder or more timid than the folds' models, and rank just as well.
            above = 1 - self.shares.cumsum()
            counts = (len(chances) / among - above).clip(0, self.shares) * among
            centres, doubts = [corrected, counts @ self.rates], [doubt, counts**2 @ self.variances]
        margins = _Z * np.sqrt(np.add(doubts, luck))
        low, high = np.rint((centres - margins).min()), np.rint((centres + margins).max())
        return Score(
            value=value, low=min(max(low, 0), value), high=max(min(high, len(chances)), value)
        )


def _with_rows(edges: Array, chances: Array) -> Array:
    """Those edges that leave enough rows in every band, chosen from the top."""
    kept, above = [], 0
    for edge in edges[::-1].tolist():
        reached = int((chances >= edge).sum())
        if min(reached - above, len(chances) - reached) >= _FEWEST_ROWS_PER_BAND:
            kept.append(edge)
            above = reached
    return np.array(kept[::-1])
