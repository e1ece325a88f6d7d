"""The yardsticks, which ignore every feature."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor

from mkreport.catalog.resamples import Array
from mkreport.models.folds import Splitter
from mkreport.models.setup import Setup


class LastValue(RegressorMixin, BaseEstimator):
    """Repeats the latest target, or the mean of those that share the latest moment."""

    def fit(self, X: Array, y: Array, splitter: Splitter | None = None) -> Self:
        times = np.arange(len(y)) if splitter is None or splitter.times is None else splitter.times
        self.value_ = float(y[times == times.max()].mean())
        return self

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self.value_)


def baseline(setup: Setup) -> Any:
    """The training rows' mean, or their class shares."""
    setup.check_params(())
    return DummyClassifier() if setup.class_count else DummyRegressor()


def last_value(setup: Setup) -> Any:
    return setup.configured(LastValue())
