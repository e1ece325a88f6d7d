"""90% prediction intervals, learnt from held-out errors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from mkreport.models.features import FeatureRows
from mkreport.reading.column import GAP, Column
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
FEWEST_ROWS_TO_WIDEN = 10
_MOST_WIDENINGS, _LEAST_FACTOR, _SETTLED = 12, 1.15, 0.02
# The chance that any level is widened for, where errors are alike in all.
_FALSE_ALARMS = 0.05
# Errors are capped at this quantile, so that one wild row does not widen its whole level.
_CAPPED_FROM = 0.99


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


@dataclass(frozen=True)
class Widening:
    """Rows with this level's code, or with GAP a missing value, err `factor` times as much."""

    column: str
    code: int
    factor: float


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
    widenings: tuple[Widening, ...] = ()
    # Learnt from a holdout that these held too little of. A range then spans both.
    later: "PredictionIntervals | None" = None

    @classmethod
    def learnt(
        cls,
        actual: Array,
        predicted: Array,
        rows: int,
        features: FeatureRows | None = None,
        bias_may_end: bool = False,
    ) -> Self:
        """`rows` counts each row once, however many rounds of folds predicted it.

        A series that ran above its predictions for a while may go on doing so, or may not.
        """
        errors = actual - predicted
        widenings = () if features is None else _widenings(errors, predicted, rows, features)
        errors = errors / _factors(widenings, features)
        size = _size(errors, predicted, rows)
        scaled, ends = errors / size.at(predicted), np.array([actual.min(), actual.max()])
        middles, bands = _bands(predicted, rows // _ROWS_PER_TAIL_BAND)
        tails, piles = np.empty((2, len(bands), 2))
        for index, band in enumerate(bands):
            count = rows * len(band) / len(errors)
            shares = (actual[band, None] == ends).mean(axis=0)
            piles[index] = (shares >= _TAIL) & (shares * count >= _FEWEST_IN_PILE)
            # Nothing lies beyond a pile, so the other tail may leave out twice as much.
            tails[index] = _tails(scaled[band], count, _TAIL * (1 + piles[index, ::-1]))
            if bias_may_end:
                bias = scaled[band].mean()
                tails[index] -= max(bias, 0), min(bias, 0)
        floor = 0.0 if ends[0] >= 0 else -np.inf
        ends = np.where(piles.any(axis=0), ends, 0.0)  # an end with no pile is one row's value
        below, above = (
            _Side(_Curve(middles, tails[:, side]), _Curve(middles, piles[:, side]), ends[side])
            for side in (0, 1)
        )
        return cls(size, below, above, floor, widenings)

    def around(self, predicted: Array, features: FeatureRows | None = None) -> tuple[Array, Array]:
        """The low and high limits. They hold the prediction, even where the model is biased."""
        size = self.size.at(predicted) * _factors(self.widenings, features)
        low, high = (side.at(predicted, size).clip(self.floor) for side in (self.below, self.above))
        lowest, highest = self.later.around(predicted, features) if self.later else (predicted,) * 2
        return np.minimum(low, lowest), np.maximum(high, highest)


def widened(
    limits: tuple[Array, Array], predicted: Array, deviation: Array, trend: Array, floor: float
) -> tuple[Array, Array]:
    """Allow for a further error with that standard deviation, and for a trend that may go on."""
    margin = ndtri(1 - _TAIL) * deviation
    low = predicted - np.hypot(predicted - limits[0], margin) + np.minimum(trend, 0)
    high = predicted + np.hypot(limits[1] - predicted, margin) + np.maximum(trend, 0)
    is_same = (deviation == 0) & (trend == 0)  # to the last digit, where values pile up at a limit
    low = np.minimum(low.clip(floor), limits[0])
    return np.where(is_same, limits[0], low), np.where(is_same, limits[1], high)


def _size(errors: Array, predicted: Array, rows: int) -> _Curve:
    middles, bands = _bands(predicted, max(rows // _ROWS_PER_SIZE_BAND, 2))
    sizes = np.array([np.abs(errors[band]).mean() for band in bands])
    sizes = np.maximum(sizes, _LEAST_SIZE * np.abs(errors).mean() or 1.0)
    # The highest predictions lie far beyond their band's middle, and may err the most.
    return _Curve(middles, sizes, (sizes[-1] - sizes[0]) / (np.ptp(middles) or 1.0))


def _codes(column: Column) -> Array:
    """A category's codes or, for a number or a text, GAP where it is missing and 0 elsewhere."""
    is_category = column.levels is not None and not column.is_text
    return column.values if is_category else np.where(column.gaps, GAP, 0)


def _factors(widenings: Iterable[Widening], features: FeatureRows | None) -> Array | float:
    """Each cause adds an error of its own, so their variances add up."""
    variance: Array | float = 1.0
    for each in widenings:
        assert features is not None
        variance = variance + (_codes(features[each.column]) == each.code) * (each.factor**2 - 1)
    return np.sqrt(variance)


def _widenings(
    errors: Array, predicted: Array, rows: int, features: FeatureRows
) -> tuple[Widening, ...]:
    """Each step adds the level or missing value whose errors are most clearly the larger.

    It also corrects the earlier factors, part of which the size at each prediction had absorbed.
    """
    codes = {name: _codes(features[name]) - GAP for name in features.columns}
    counts, repeats = {name: np.bincount(each) for name, each in codes.items()}, len(errors) / rows
    groups = [
        (name, code)
        for name, sizes in counts.items()
        for code in np.flatnonzero(sizes >= FEWEST_ROWS_TO_WIDEN * repeats).tolist()
        if len(errors) - sizes[code] >= FEWEST_ROWS_TO_WIDEN * repeats
    ]
    if not groups:
        return ()
    inside = np.array([counts[name][code] for name, code in groups])
    outside, found = len(errors) - inside, dict[int, Widening]()
    # There is cause to expect larger errors where a value is missing, so less proof is asked.
    is_missing = np.array([code == 0 for _, code in groups])
    needed = -ndtri(_FALSE_ALARMS / np.where(is_missing, is_missing.sum(), len(groups)))
    for _ in range(_MOST_WIDENINGS):
        factors = _factors(found.values(), features) * np.ones(len(errors))
        sizes = np.abs(errors) / factors / _size(errors / factors, predicted, rows).at(predicted)
        sizes = sizes.clip(max=quantiles(sizes, [_CAPPED_FROM])[0]) + _LEAST_SIZE
        sums = {name: np.bincount(codes[name], sizes) for name in dict(groups)}
        own = np.array([sums[name][code] for name, code in groups])
        ratios = own / inside / ((sizes.sum() - own) / outside)
        noise = sizes.std() / sizes.mean() * np.sqrt(repeats / inside + repeats / outside)
        clearness = np.log(ratios) / np.maximum(noise, _LEAST_SIZE)
        is_new = (clearness > needed) & (ratios > _LEAST_FACTOR)
        is_new[list(found)] = False
        added = [int(np.argmax(clearness * is_new))] if is_new.any() else []
        if not added and np.allclose(ratios[list(found)], 1, atol=_SETTLED):
            break
        for index in [*found, *added]:
            name, code = groups[index]
            usual = 1 / np.mean(factors[codes[name] == code] ** -2)
            before = found[index].factor if index in found else 1.0
            variance = max(before**2 + (ratios[index] ** 2 - 1) * usual, 1)
            found[index] = Widening(name, code + GAP, float(np.sqrt(variance)))
    return tuple(each for each in found.values() if each.factor > 1)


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
