"""scikit-learn's trees are not scale-free, so they are given values near 1."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone

from mkreport.catalog.resamples import Array
from mkreport.models.folds import Splitter, fit_with

_FAR_FROM_ZERO = 1_000
# These parameters are in the target's units, or choose a loss that is not scale-free.
_IN_UNITS = {"ccp_alpha", "min_impurity_decrease", "tol", "loss", "criterion"}


def depends_on_units(params: Collection[str]) -> bool:
    """Whether rescaling the target would change what the user's parameters mean."""
    return not _IN_UNITS.isdisjoint(params)


def exact_rescaling(values: Array) -> tuple[float, float]:
    """A shift and a scale that bring values near 1 and leave a tree's choices as they were.

    A power of two changes no digit of a float, and the shift is only made where the values lie
    far from zero.
    """
    sample = values[:: len(values) // 10_000 + 1]
    low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9], method="nearest").tolist()
    spread = (high - low) or float(np.ptp(values)) or 1.0
    shift = middle if abs(middle) > _FAR_FROM_ZERO * spread else 0.0
    return shift, float(2.0 ** np.round(np.log2(spread)))


class RescaledTarget(RegressorMixin, BaseEstimator):
    """A regressor that is fitted on a rescaled target, and predicts in the target's units."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Array, y: Array, splitter: Splitter | None = None) -> Self:
        self.shift_, self.scale_ = exact_rescaling(y)
        rescaled = (y - self.shift_) / self.scale_
        self.estimator_ = fit_with(clone(self.estimator), X, rescaled, splitter)
        self.tuned_ = getattr(self.estimator_, "tuned_", {})
        return self

    def predict(self, X: Array) -> Array:
        predicted: Array = self.estimator_.predict(X) * self.scale_ + self.shift_
        return predicted
