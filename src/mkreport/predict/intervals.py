"""90% prediction intervals, learnt from held-out errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mkreport.stats.resamples import Array
from mkreport.stats.summaries import quantiles

COVERAGE = 0.9
_TAIL = 0.05
_MOST_BANDS = 10
_FEWEST_IN_PILE = 3
# A mean error settles on fewer rows than a 5% tail does.
_ROWS_PER_SIZE_BAND, _ROWS_PER_TAIL_BAND = 30, 100
# Of the mean error over all rows, for a band that is predicted perfectly.
_LEAST_SIZE = 1e-3


@dataclass(frozen=True, eq=False)
class _Curve:
    """Straight lines between the middles of bands of predicted value.

    Beyond them it is level, but goes on at `slope` on the side where that makes it rise, until
    it has tripled.
    """

    middles: Array
    heights: Array
    slope: float = 0.0

    def at(self, predicted: Array) -> Array:
        beyond = predicted - predicted.clip(self.middles[0], self.middles[-1])
        heights: Array = np.interp(predicted, self.middles, self.heights)
        heights += np.clip(self.slope * beyond, 0, 2 * np.abs(heights))
        return heights


@dataclass(frozen=True, eq=False)
class _Side:
    """One end of the intervals.

    Values may pile up at the target's own `end`, such as at zero. An interval that stopped just
    short would miss them all, so it goes right to it where `piled` is nearer 1 than 0.
    """

    tail: _Curve
    piled: _Curve
    end: float

    def at(self, predicted: Array, size: Array) -> Array:
        usual = predicted + size * self.tail.at(predicted)
        limits: Array = np.where(self.piled.at(predicted) >= 0.5, self.end, usual)
        return limits


@dataclass(frozen=True, eq=False)
class PredictionIntervals:
    """Errors are divided by their usual size at that prediction, and the tails taken of those.

    Tails alone need 100 rows a band, so on a small table they would be too narrow at one end.
    """

    size: _Curve
    below: _Side
    above: _Side
    # 0 for a target that is never negative.
    floor: float

    @classmethod
    def learnt(cls, actual: Array, predicted: Array, rows: int) -> Self:
        """`rows` counts each row once, however many rounds of folds predicted it."""
        errors = actual - predicted
        middles, bands = _bands(predicted, max(rows // _ROWS_PER_SIZE_BAND, 2))
        sizes = np.array([np.abs(errors[band]).mean() for band in bands])
        sizes = np.maximum(sizes, _LEAST_SIZE * np.abs(errors).mean() or 1.0)
        # The highest predictions lie far beyond their band's middle, and may err the most.
        size = _Curve(middles, sizes, (sizes[-1] - sizes[0]) / (np.ptp(middles) or 1.0))
        scaled, ends = errors / size.at(predicted), np.array([actual.min(), actual.max()])
        middles, bands = _bands(predicted, rows // _ROWS_PER_TAIL_BAND)
        tails, piles = np.empty((2, len(bands), 2))
        for index, band in enumerate(bands):
            count = rows * len(band) / len(errors)
            shares = (actual[band, None] == ends).mean(axis=0)
            piles[index] = (shares >= _TAIL) & (shares * count >= _FEWEST_IN_PILE)
            # Nothing lies beyond a pile, so the other tail may leave out twice as much.
            tails[index] = _tails(scaled[band], count, _TAIL * (1 + piles[index, ::-1]))
        below, above = (
            _Side(_Curve(middles, tails[:, side]), _Curve(middles, piles[:, side]), ends[side])
            for side in (0, 1)
        )
        return cls(size, below, above, 0.0 if ends[0] >= 0 else -np.inf)

    def around(self, predicted: Array) -> tuple[Array, Array]:
        """The low and high limits. They hold the prediction, even where the model is biased."""
        size = self.size.at(predicted)
        low, high = (side.at(predicted, size).clip(self.floor) for side in (self.below, self.above))
        return np.minimum(low, predicted), np.maximum(high, predicted)


def _bands(predicted: Array, wanted: int) -> tuple[Array, list[Array]]:
    """The medians and rows of quantile bands. Ties stay together, and small bands are merged."""
    count = int(np.clip(wanted, 1, _MOST_BANDS))
    order = np.argsort(predicted, kind="stable")
    ordered, fewest = predicted[order], len(order) / count / 2
    tops = ordered[np.arange(1, count) * len(order) // count - 1]
    ends = [0]
    for end in np.searchsorted(ordered, tops, side="right").tolist():
        if min(end - ends[-1], len(order) - end) >= fewest:
            ends.append(end)
    bands = np.split(order, ends[1:])
    return np.array([np.median(predicted[band]) for band in bands]), bands


def _tails(errors: Array, rows: float, left_out: Array) -> Array:
    """The quantiles that leave out those shares of new errors, below and above."""
    # A new error falls below the k-th smallest of n with probability k / (n + 1).
    low, high = np.maximum(left_out * (rows + 1) - 1, 0) / max(rows - 1, 1)
    return quantiles(errors, [low, 1 - high])
