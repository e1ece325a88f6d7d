"""A penalised linear model of the logarithm of a positive target."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

from mkreport.catalog.resamples import Array
from mkreport.models.folds import Splitter
from mkreport.models.ridge_path import best_ridge
from mkreport.models.setup import Setup


class LogLinear(RegressorMixin, BaseEstimator):
    """Predicts in the target's units, with Duan's smearing. `coef_` is on the log scale."""

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    def fit(self, X: Array, y: Array, splitter: Splitter | None = None) -> Self:
        logs = np.log(y)
        if self.alpha is None:
            fit = best_ridge(X, logs[:, None], splitter or Splitter(y))
            self.coef_, self.intercept_ = fit.coef[:, 0], float(fit.intercept[0])
            self.tuned_ = {"alpha": fit.penalty}
        else:
            ridge = Ridge(self.alpha).fit(X, logs)
            self.coef_, self.intercept_ = ridge.coef_, float(ridge.intercept_)
        self.smearing_ = float(np.exp(logs - X @ self.coef_ - self.intercept_).mean())
        self.highest_ = float(logs.max())
        return self

    def predict(self, X: Array) -> Array:
        # An exponential turns one unusual row into an absurd prediction, so it is capped.
        logs = X @ self.coef_ + self.intercept_ + np.log(self.smearing_)
        predicted: Array = np.exp(np.minimum(logs, self.highest_))
        return predicted


def log_linear(setup: Setup) -> Any:
    estimator = setup.configured(LogLinear())
    setup.check_positive("alpha")
    return estimator
