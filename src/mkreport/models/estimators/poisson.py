"""Poisson regression with a log link."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from mkreport.models.setup import Setup
from mkreport.plan.validation import Validation
from mkreport.stats.glm import POISSON, fit_glm, poisson_deviances
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import mean

# With fewer, a fit with no penalty learns much noise.
_EVENTS_PER_TERM = 20
_PENALTIES = (1.0, 0.1, 0.01, 0.001)
_WIDEST_FOR_ALL_FOLDS = 50
# An exponential turns one unusual row into an absurd rate, so none lies further than this factor
# beyond those of the training rows.
_FURTHEST = 5.0


class PoissonGLM(RegressorMixin, BaseEstimator):
    """Maximum likelihood where the events allow it, and else with a tuned ridge penalty.

    `alpha` is scikit-learn's penalty for a target whose mean is 1. `coef_` is on the log scale.
    """

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        has_events = _events(y) >= _EVENTS_PER_TERM * (X.shape[1] + 1)
        found = _fitted(X, y, weights, 0.0) if self.alpha is None and has_events else None
        if found is None and self.alpha is None:
            self.tuned_ = {
                "alpha": _best_alpha(X, y, weights, validation or Validation(rows=len(y)))
            }
            found = _fitted(X, y, weights, self.tuned_["alpha"])
        elif self.alpha is not None:
            found = _fitted(X, y, weights, self.alpha)
        if found is None:
            raise ValueError("its fit does not converge")
        self.intercept_, self.coef_ = float(found[0]), found[1:]
        self.limits_ = _limits(X @ self.coef_ + self.intercept_)
        return self

    def predict(self, X: Array) -> Array:
        return np.asarray(np.exp(np.clip(X @ self.coef_ + self.intercept_, *self.limits_)))


def _events(rates: Array) -> float:
    """About as many Poisson events as would leave so few zeros, whatever the target's unit."""
    return float(len(rates) * np.log((len(rates) + 0.5) / (np.sum(rates == 0) + 0.5)))


def _limits(logs: Array) -> tuple[float, float]:
    return float(logs.min() - np.log(_FURTHEST)), float(logs.max() + np.log(_FURTHEST))


def _fitted(X: Array, y: Array, weights: Array, alpha: float) -> Array | None:
    fit = fit_glm(POISSON, X, y, weights, alpha * float(weights @ y))
    return fit.coefficients if fit else None


def _best_alpha(X: Array, y: Array, weights: Array, validation: Validation) -> float:
    folds, losses = validation.inner_folds, np.zeros(len(_PENALTIES))
    for fitted, scored in folds if X.shape[1] <= _WIDEST_FOR_ALL_FOLDS else folds[-1:]:
        if not weights[fitted] @ y[fitted]:
            continue
        for index, alpha in enumerate(_PENALTIES):
            found = _fitted(X[fitted], y[fitted], weights[fitted], alpha)
            if found is None:
                losses[index] = np.inf
                continue
            logs = X @ found[1:] + found[0]
            rates = np.exp(np.clip(logs[scored], *_limits(logs[fitted])))
            losses[index] += mean(poisson_deviances(y[scored], rates), weights[scored])
    return _PENALTIES[int(losses.argmin())]


def poisson(setup: Setup) -> Any:
    estimator = setup.configured(PoissonGLM())
    setup.check_positive("alpha")
    return estimator
