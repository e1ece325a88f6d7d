"""Weighted means, quantiles and bins."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mkreport.record import Grid, Histogram
from mkreport.stats.resamples import Array, ratio
from mkreport.stats.rounding import multiple, round_step

Method = Literal["linear", "lower", "higher", "nearest"]
_MOST_BINS = 30
_FAR = 3
# Since steps are round, a grid has from this many to two and a half times as many each way.
_FEWEST_STEPS = 18


def mean(values: Array, weights: Array | None = None) -> float:
    return float(np.average(values, weights=weights))


def variance(values: Array, weights: Array | None = None) -> float:
    """About the mean, with no allowance for having estimated that."""
    return mean((values - mean(values, weights)) ** 2, weights)


def standard_deviation(values: Array, weights: Array) -> float:
    """That of a sample, with Bessel's correction for the effective number of rows."""
    size, rows = float(np.abs(values).max()) or 1.0, effective_rows(weights)
    return size * float(np.sqrt(variance(values / size, weights) * rows / max(rows - 1, 1)))


def with_mean_one(weights: Array) -> Array:
    """Weights that add up to the number of rows. Equal ones become exactly 1."""
    if not len(weights) or np.ptp(weights) == 0:
        return np.broadcast_to(1.0, len(weights))
    scaled: Array = weights / weights.mean()
    return scaled


def drawn_by_weight(weights: Array, count: int, generator: np.random.Generator) -> Array:
    """A sample of rows that counts each equally: a row appears about as often as it weighs."""
    if np.ptp(weights) == 0:
        return generator.choice(len(weights), count, replace=False)
    order = generator.permutation(len(weights))
    reached = weights[order].cumsum()
    drawn: Array = order[np.searchsorted(reached, (np.arange(count) + 0.5) * reached[-1] / count)]
    return drawn


def effective_rows(weights: Array) -> float:
    """Kish's effective size: how many rows of equal weight would give as precise a mean."""
    squares = float(weights @ weights)
    return float(weights.sum()) ** 2 / squares if squares else 0.0


def quantiles(
    values: Array, shares: ArrayLike, weights: Array | None = None, method: Method = "linear"
) -> Array:
    """With whole-number weights, these are NumPy's quantiles of the repeated rows."""
    if weights is None or np.all(weights == 1):
        return np.asarray(np.quantile(values, np.asarray(shares), method=method))
    values, weights = values[weights > 0], weights[weights > 0]
    weights = weights if weights.sum() >= len(weights) else with_mean_one(weights)
    order = np.argsort(values, kind="stable")
    reached = weights[order].cumsum()
    position = np.asarray(shares) * (reached[-1] - 1)

    def at(index: Array) -> Array:
        found: Array = values[order.take(np.searchsorted(reached, index + 0.5), mode="clip")]
        return found

    if method != "linear":
        return at({"lower": np.floor, "higher": np.ceil, "nearest": np.rint}[method](position))
    below, above = at(np.floor(position)), at(np.ceil(position))
    return np.asarray(below + (position % 1) * (above - below))


def quantile_cuts(
    values: Array, bins: int, weights: Array | None = None, method: Method = "linear"
) -> Array:
    """The inner edges of that many bins of equal weight. They repeat if a value fills a bin."""
    return quantiles(values, np.arange(1, bins) / bins, weights, method)


def bin_means(values: Array, bins: Array, weights: Array | None = None) -> Array:
    """The mean in each bin; NaN in an empty one."""
    totals = np.bincount(bins, values if weights is None else values * weights)
    return ratio(totals, np.bincount(bins, weights))


def histogram_of(values: Array, exact: bool = False, weights: Array | None = None) -> Histogram:
    """Its edges are round or, if `exact`, run from one row's value to another's."""
    weights = np.ones(len(values)) if weights is None else weights
    low, high = float(values.min()), float(values.max())
    inner_low, inner_high = quantiles(values, [0.025, 0.975], weights).tolist()
    if reach := _FAR * (inner_high - inner_low):
        shown = values[(values >= inner_low - reach) & (values <= inner_high + reach)]
        low, high = float(shown.min()), float(shown.max())
    bins = int(np.clip(np.sqrt(len(values)) * 1.2, 6, _MOST_BINS))
    are_whole = abs(high) < 1e12 and bool(np.all(values % 1 == 0))
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        margin = max(abs(low), abs(high)) * 1e-3 or 1.0
        edges = np.linspace(low - margin, high + margin, 8)
    elif not exact:
        return _in_round_bins(values, weights, low, high, bins, are_whole)
    elif high - low < 1e6 and are_whole:
        # Whole bins for whole numbers, or some bins would hold more values than others.
        width = np.ceil((high - low + 1) / bins)
        edges = np.arange(low - 0.5, high + width, width)
    else:
        edges = np.linspace(low, high, bins + 1)
    return Histogram(
        edges=tuple(edges.tolist()),
        counts=tuple(np.histogram(values, edges, weights=weights)[0].tolist()),
        outside=int(np.sum((values < edges[0]) | (values > edges[-1]))),
    )


def _in_round_bins(
    values: Array, weights: Array, low: float, high: float, bins: int, are_whole: bool
) -> Histogram:
    width = max(round_step(2 * (high - low) / bins), are_whole)
    first, last = _steps_in(np.array([low, high]), width)
    steps = _steps_in(values, width)
    inside = (steps >= first) & (steps <= last)
    counts = np.bincount((steps[inside] - first).astype(int), weights[inside])
    return Histogram(
        edges=tuple(multiple(first + n, width) - are_whole / 2 for n in range(len(counts) + 1)),
        counts=tuple(counts.tolist()),
        outside=int(np.sum(~inside)),
    )


def _steps_in(values: Array, step: float) -> Array:
    """How many whole steps fit into each value: three of 0.1 fit into 0.3."""
    steps: Array = np.floor(values / step + 1e-9)
    return steps


def grid_of(xs: Array, ys: Array) -> Grid:
    """The counts of a scatter plot's points, on a grid of round steps."""

    def nearest(values: Array) -> list[float]:
        step = round_step(float(np.ptp(values) or abs(values[0]) or 1) / _FEWEST_STEPS)
        return [multiple(count, step) for count in _steps_in(values + step / 2, step)]

    points, rows = np.unique([nearest(xs), nearest(ys)], axis=1, return_counts=True)
    return Grid(x=points[0].tolist(), y=points[1].tolist(), rows=rows.tolist())


def percentiles_within(values: Array, parts: Array, weights: Array) -> Array:
    """Each value's mid-rank in its own part, from 0 to 1."""
    percentiles = np.empty(len(values))
    for part in np.unique(parts):
        inside = parts == part
        indexes = np.unique(values[inside], return_inverse=True)[1]
        ties = np.bincount(indexes, weights[inside])
        percentiles[inside] = (ties.cumsum() - ties / 2)[indexes] / (ties.sum() or 1.0)
    return percentiles
