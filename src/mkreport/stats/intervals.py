"""Confidence intervals: from replicates, for a proportion, and for a skewed average error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from mkreport.record import Score
from mkreport.stats.resamples import Array, Resamples, bootstrap_counts, in_buckets, part_of
from mkreport.stats.significance import design_effect
from mkreport.stats.summaries import effective_rows, mean

# The standard errors on each side of a normal 95% interval.
Z_95 = 1.959963984540054
_MOST_UNITS = 200
# With fewer, too many draws repeat one unit and so have no spread.
_FEWEST_UNITS = 5
# Half of 5% would do if the bootstrap could draw larger errors than the sample holds.
_UPPER_TAIL = 0.01
_LOWER_TAIL = 0.025
_MOST_STANDARD_ERRORS = 15
_LARGEST_FACTOR = 100
_FEWEST_DEGREES = 4


@dataclass(frozen=True, eq=False)
class Variation:
    """A score's variance is `factor` times the sample variance of its replicates."""

    factor: float
    degrees_of_freedom: int

    def margin_and_error(self, replicates: Array) -> tuple[float, float] | None:
        """The half-width of a 95% interval, and the standard error; None without a spread."""
        defined = replicates[np.isfinite(replicates)]
        if len(defined) < 2 or self.degrees_of_freedom < 1:
            return None
        size = float(np.abs(defined).max()) or 1.0  # keeps the squares within range
        error = float((defined / size).std(ddof=1) * size * np.sqrt(self.factor))
        freedom = min(self.degrees_of_freedom, len(defined) - 1)
        return float(scipy.special.stdtrit(freedom, 0.975)) * error, error

    def p_value(self, difference: float, error: float) -> float:
        """Two-sided."""
        if error == 0:
            return float(difference == 0)
        return float(2 * scipy.special.stdtr(self.degrees_of_freedom, -abs(difference) / error))


def corrected_variation(splits: int, test_to_train: float, units: int) -> Variation:
    """Nadeau and Bengio's allowance for training sets that overlap.

    More splits of a few groups add no degrees of freedom.
    """
    return Variation(1 / splits + test_to_train, min(splits, units) - 1)


def wilson(share: float, trials: float) -> tuple[float, float]:
    weight = Z_95**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * max(share * (1 - share), 0) + weight**2 / 4) / (1 + weight)
    return max(float(centre - margin), 0.0), min(float(centre + margin), 1.0)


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
            bootstrap_counts(count, generator),
        )

    def margins(self, means: Array, weights: Array | None = None) -> tuple[float, float]:
        """How far below and above the pooled mean the truth may lie, by a studentised bootstrap.

        Stratified folds all have the same class shares, so their spread leaves out the luck of
        those shares. These margins include it. `weights` are those of the first round's rows.
        """
        sizes = replace(self.rounds[0], weights=weights).rows[1:]
        means = np.where(sizes > 0, means, 0.0)
        deviations = sizes * (means - np.average(means, weights=sizes))
        scale = float(np.abs(deviations).max())
        if not 0 < scale < np.inf:
            return 0.0, 0.0
        deviations = deviations / scale
        terms = np.column_stack([deviations, sizes, deviations**2, deviations * sizes, sizes**2])
        total, rows, squares, products, norms = (self.draws @ terms).T
        shift = total / np.maximum(rows, 1e-24)
        spread = np.sqrt(np.maximum(squares - 2 * shift * products + shift**2 * norms, 1e-24))
        ends = np.quantile(total / spread, [1 - _LOWER_TAIL, _UPPER_TAIL]) * [1, -1]
        error = np.sqrt(deviations @ deviations) * scale / sizes.sum()
        error *= 1.0 if weights is None else widening_for(weights)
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


def widening_for(weights: Array) -> float:
    """A spread that rests on a few heavy rows is itself uncertain, so its interval is wider.

    This is the ratio of t at Satterthwaite's degrees of freedom to t at those of equal weights.
    """
    weights = weights[weights > 0]
    own, equal = np.maximum([effective_rows(weights**2), len(weights)], _FEWEST_DEGREES)
    return float(scipy.special.stdtrit(own, 0.975) / scipy.special.stdtrit(equal, 0.975))


def inflation(values: Array, clusters: Array | None, weights: Array) -> float:
    """How many times more a mean varies than over independent rows; few clusters widen it too."""
    effect = design_effect(values, clusters, weights) * widening_for(weights) ** 2
    if clusters is None:
        return effect
    degrees_of_freedom = max(len(np.unique(clusters)) - 1, 1)
    return effect * float(scipy.special.stdtrit(degrees_of_freedom, 0.975) / Z_95) ** 2


def independent_rows(values: Array, among: Array, clusters: Array | None, weights: Array) -> float:
    """How many independent rows of equal weight would give a mean that varies as much."""
    return int(among.sum()) / inflation(values[among], part_of(clusters, among), weights[among])


def rate_of(successes: Array, among: Array, clusters: Array | None, weights: Array) -> Score | None:
    if not weights[among].any():
        return None
    value = mean(successes[among], weights[among])
    low, high = wilson(value, independent_rows(successes, among, clusters, weights))
    return Score(value=value, low=min(low, value), high=max(high, value))
