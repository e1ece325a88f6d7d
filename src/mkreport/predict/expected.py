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
    """In bands of held-out probability: how far the true rate lay above it, and how surely."""

    edges: Array
    biases: Array
    variances: Array
    # How many times more a count of hits varies than over independent rows.
    inflation: float = 1.0
    # The correlation between two rows of one period, where rows are in time order.
    period_correlation: float = 0.0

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
        rates = (hits / total * rows + 1) / (rows + 2)  # never certain, even of a band without hits
        errors, correlation = members - chances, 0.0
        inflated = inflation(errors, scored.clusters, weights) / inflation(errors, None, weights)
        if in_time_order and scored.clusters is not None:
            size = len(errors) / len(np.unique(scored.clusters))
            correlation = float(np.clip((inflated - 1) / max(size - 1, 1), 0, 1))
        variances = rates * (1 - rates) / rows
        return cls(edges, (hits - claimed) / total, variances, inflated, correlation)

    def hits(self, chances: Array) -> Score:
        """The hits among rows with those probabilities, and the range that holds 95% of outcomes.

        The value is their sum, but for as much of the held-out bias as chance does not explain.
        """
        bands = np.searchsorted(self.edges, chances, side="right")
        counts = np.bincount(bands, minlength=len(self.biases))
        rates = (chances + self.biases[bands]).clip(0, 1)
        claimed, corrected = float(chances.sum()), float(rates.sum())
        doubt = float(counts**2 @ self.variances) * self.inflation
        together = max(self.inflation, 1 + (len(chances) - 1) * self.period_correlation)
        luck = float(np.maximum(rates * (1 - rates), self.variances[bands]).sum()) * together
        bias = corrected - claimed
        value = claimed if bias**2 <= _Z**2 * doubt else corrected - _Z**2 * doubt / bias
        margin = _Z * np.sqrt(doubt + luck)
        low, high = np.floor(corrected - margin + 0.5), np.ceil(corrected + margin - 0.5)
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
