"""The range that should hold a new row's count or amount nine times in ten, or more."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import nbinom

from mkreport.stats.glm import above_zero
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import drawn_by_weight, quantiles
from mkreport.tasks.task import Predictions

_TAILS = np.array([[0.05], [0.95]])
_POWERS = (1.0, 1.5, 2.0)
_MOST_ROWS = 50_000
# Of the logarithm of a variance's excess over the mean, at the usual mean.
_EXCESS_BOUNDS = (-12.0, 20.0)
# Whole numbers that jump from zero to this, or more, are amounts.
_LEAST_AMOUNT = 20
_SHARES = np.linspace(0.01, 0.99, 50)


@dataclass(frozen=True)
class NegativeBinomial:
    """A count with the mean μ is negative binomial, with a variance of μ + `excess` μ^`power`."""

    excess: float
    power: float
    is_whole: ClassVar[bool] = True

    def _shape(self, expected: Array) -> tuple[Array, Array]:
        beyond = self.excess * expected ** (self.power - 1)
        return expected / beyond, 1 / (1 + beyond)

    def loss(self, actual: Array, expected: Array) -> float:
        return float(-nbinom.logpmf(actual, *self._shape(expected)).sum())

    def around(self, expected: Array) -> tuple[Array, Array]:
        low, high = nbinom.ppf(_TAILS, *self._shape(expected.clip(min=1e-12)))
        return low, high


@dataclass(frozen=True)
class AmountOrZero:
    """An amount is zero if no event happens, where an event is worth `per_event` on average."""

    per_event: float
    # Quantiles of an amount that is not zero, as multiples of what is then expected.
    multiples: tuple[float, ...]
    is_whole: bool

    def around(self, expected: Array) -> tuple[Array, Array]:
        chance = _chance_of_any(expected.clip(min=1e-300), self.per_event)
        shares = 1 - (1 - _TAILS) / chance
        low, high = np.interp(shares, _SHARES, self.multiples) * expected / chance * (shares > 0)
        return (np.floor(low), np.ceil(high)) if self.is_whole else (low, high)


def _chance_of_any(expected: Array, per_event: float) -> Array:
    return np.asarray(-np.expm1(-expected / per_event))


@dataclass(frozen=True)
class CountRanges:
    """A range spans that of each law: one from the folds, and one from a holdout of other rows."""

    laws: tuple[NegativeBinomial | AmountOrZero, ...]

    @classmethod
    def learnt(cls, stages: Iterable[Predictions]) -> Self:
        drawn = map(_by_sampling_weight, stages)
        return cls(tuple(_law(s.actual * s.exposure, s.predicted * s.exposure) for s in drawn))

    def between(self, lowest: Array, highest: Array) -> tuple[Array, Array]:
        """For counts whose mean lies between these, which the range holds too."""
        lows, highs = (
            [law.around(m)[end] for law in self.laws] for end, m in enumerate((lowest, highest))
        )
        if self.laws[0].is_whole:
            lowest, highest = np.floor(lowest), np.ceil(highest)
        return np.min([lowest, *lows], axis=0), np.max([highest, *highs], axis=0)


def _by_sampling_weight(scored: Predictions) -> Predictions:
    sampling = scored.weights / scored.exposure
    if np.allclose(sampling / sampling[0], 1):
        return scored
    return scored.take(drawn_by_weight(sampling, len(sampling), np.random.default_rng(0)))


def _law(actual: Array, expected: Array) -> NegativeBinomial | AmountOrZero:
    """Fitted to held-out rows' counts, and to those that were expected of them."""
    step = len(actual) // _MOST_ROWS + 1
    actual, expected = actual[::step], above_zero(expected, actual)[::step]
    is_whole, is_any = np.allclose(actual, actual.round(), rtol=1e-9, atol=0), actual > 0
    if not is_any.any() or (is_whole and (is_any.all() or actual[is_any].min() < _LEAST_AMOUNT)):
        laws = [_likeliest(actual.round(), expected, power) for power in _POWERS]
        return min(laws, key=lambda law: law.loss(actual.round(), expected))
    usual = float(actual[is_any].mean())
    found = minimize_scalar(
        lambda log: abs(_chance_of_any(expected, usual * np.exp(log)).mean() - is_any.mean()),
        bounds=(-10, 5),
    )
    per_event = usual * float(np.exp(found.x))
    multiples = (actual / expected * _chance_of_any(expected, per_event))[is_any]
    return AmountOrZero(per_event, tuple(quantiles(multiples, _SHARES).tolist()), is_whole)


def _likeliest(actual: Array, expected: Array, power: float) -> NegativeBinomial:
    def law(log: float) -> NegativeBinomial:
        return NegativeBinomial(float(np.exp(log) * expected.mean() ** (1 - power)), power)

    return law(
        minimize_scalar(lambda log: law(log).loss(actual, expected), bounds=_EXCESS_BOUNDS).x
    )
