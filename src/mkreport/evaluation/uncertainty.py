"""How much a score varies: across splits, across blocks of time, or across bootstrap draws."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from mkreport.catalog.resamples import Array, Resamples
from mkreport.dataset.dataset import Dataset

TIME_BLOCKS = 10
_DRAWS = 1_000
_MOST_BOOTSTRAP_UNITS = 1_000
_Z = 1.959963984540054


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
        return float(stdtrit(min(self.degrees_of_freedom, len(defined) - 1), 0.975)) * error, error

    def p_value(self, difference: float, error: float) -> float:
        """Two-sided."""
        if error == 0:
            return float(difference == 0)
        return float(2 * stdtr(self.degrees_of_freedom, -abs(difference) / error))


def corrected_variation(splits: int, test_to_train: float, units: int) -> Variation:
    """Nadeau and Bengio's allowance for training sets that overlap.

    More splits of a few groups add no degrees of freedom.
    """
    return Variation(1 / splits + test_to_train, min(splits, units) - 1)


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


def design_effect(values: Array, clusters: Array | None) -> float:
    """How many times more a mean varies, at least once, because its rows come in clusters."""
    if clusters is None or np.ptp(values * 1.0) == 0:
        return 1.0
    centred = values - values.mean()
    centred = centred / np.abs(centred).max()
    count = len(np.unique(clusters))
    if count == 1:
        return float(len(values))
    between = (np.bincount(clusters, centred) ** 2).sum() * count / (count - 1)
    return max(float(between / (centred @ centred)), 1.0)


def design_effect_among(values: Array, rows: Array, clusters: Array | None) -> float:
    if clusters is None or not rows.any():
        return 1.0
    return design_effect(values[rows], clusters[rows])


def t_p_value(statistic: float, degrees_of_freedom: float, clusters: Array | None) -> float:
    """Two-sided. A spread that is measured between few clusters is itself uncertain."""
    if clusters is not None:
        degrees_of_freedom = min(degrees_of_freedom, len(np.unique(clusters)) - 1)
    return float(2 * stdtr(max(degrees_of_freedom, 1), -abs(statistic)))


def in_buckets(units: Array, most: int, generator: np.random.Generator) -> Array:
    """Too many units are dealt into random buckets, which stand in for them."""
    count = int(units.max()) + 1
    return units if count <= most else (generator.permutation(count) % most)[units]


def bootstrap_weights(count: int, generator: np.random.Generator) -> Array:
    """How often each draw takes each unit."""
    drawn = generator.integers(count, size=(_DRAWS, count)) + count * np.arange(_DRAWS)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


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


def wilson(share: float, trials: float) -> tuple[float, float]:
    weight = _Z**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * max(share * (1 - share), 0) + weight**2 / 4) / (1 + weight)
    return max(float(centre - margin), 0.0), min(float(centre + margin), 1.0)


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(p_value) for p_value in adjusted]
