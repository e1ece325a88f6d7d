"""The baselines and the linear models."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import (
    Lasso,
    LassoCV,
    LinearRegression,
    LogisticRegression,
    Ridge,
    lasso_path,
)

from mkreport.models.estimators.ridge import best_ridge, ridge_alpha
from mkreport.models.setup import Setup
from mkreport.plan.validation import Fold, TimeOrder, Validation
from mkreport.stats.resamples import Array, part_of

_PENALTIES: dict[str | None, dict[str, float]] = {
    "l2": {"l1_ratio": 0.0},
    "l1": {"l1_ratio": 1.0},
    "elasticnet": {},
    None: {"alpha": 0.0},
}


class LastValue(RegressorMixin, BaseEstimator):
    """Repeats the latest target, or the mean of those that share the latest moment."""

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        times = validation.units.values if isinstance(validation, TimeOrder) else np.arange(len(y))
        latest = times == times.max()
        self.value_ = float(np.average(y[latest], weights=part_of(sample_weight, latest)))
        return self

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self.value_)


class Repeats(RegressorMixin, BaseEstimator):
    """A series' yardstick: it is given one lagged column, and predicts that."""

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.coef_, self.intercept_ = np.ones(1), 0.0
        return self

    def predict(self, X: Array) -> Array:
        return X[:, 0].copy()


def mean(setup: Setup) -> Any:
    setup.check_params(())
    return DummyRegressor()


def class_shares(setup: Setup) -> Any:
    setup.check_params(())
    return DummyClassifier()


def last_value(setup: Setup) -> Any:
    return setup.configured(LastValue())


def repeats(setup: Setup) -> Any:
    setup.check_params(())
    return Repeats()


class _UncheckedLassoCV(LassoCV):
    # `fit` has checked the matrix. To check it again at each penalty is most of the work.
    path = staticmethod(partial(lasso_path, check_input=False))


def lasso_alpha(
    matrix: Array, target: Array, folds: list[Fold], weights: Array | None = None
) -> float:
    """The penalty that does best on those folds."""
    with config_context(skip_parameter_validation=True):  # none of them is the user's
        search = _UncheckedLassoCV(alphas=40, cv=folds, tol=1e-3)
        return float(search.fit(matrix, target, weights).alpha_)


class TunedPenalty(RegressorMixin, BaseEstimator):
    """Ridge or Lasso, with the penalty that does best on validation folds."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        tune = lasso_alpha if isinstance(self.estimator, Lasso) else ridge_alpha
        folds = (validation or Validation(rows=len(y))).inner_folds
        self.tuned_ = {"alpha": tune(X, y, folds, sample_weight)}
        self.estimator_ = clone(self.estimator).set_params(**self.tuned_).fit(X, y, sample_weight)
        self.coef_, self.intercept_ = self.estimator_.coef_, self.estimator_.intercept_
        return self

    def predict(self, X: Array) -> Array:
        predicted: Array = X @ self.coef_ + self.intercept_
        return predicted


def _penalised(estimator: Any, setup: Setup) -> Any:
    estimator = setup.configured(estimator)
    return estimator if "alpha" in setup.params else TunedPenalty(estimator)


def ols(setup: Setup) -> Any:
    return setup.configured(LinearRegression())


def ridge(setup: Setup) -> Any:
    return _penalised(Ridge(), setup)


def lasso(setup: Setup) -> Any:
    return _penalised(Lasso(precompute=True, max_iter=5_000), setup)


def logistic(setup: Setup) -> Any:
    estimator = LogisticRegression(max_iter=1_000)
    if hasattr(estimator, "alpha"):
        setup = _with_renamed_penalty(setup)
    return setup.configured(estimator)


def _with_renamed_penalty(setup: Setup) -> Setup:
    """Stored specs say `C` and `penalty`, where scikit-learn 1.10 says `alpha` and `l1_ratio`."""
    setup.check_positive("C")
    params = dict(setup.params)
    if "C" in params and "alpha" not in params:
        params["alpha"] = 1 / params.pop("C")
    if "penalty" in params and params["penalty"] in tuple(_PENALTIES):
        params |= _PENALTIES[params.pop("penalty")]
    return replace(setup, params=params)


class LogLinear(RegressorMixin, BaseEstimator):
    """Predicts in the target's units, with Duan's smearing. `coef_` is on the log scale."""

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        logs = np.log(y)
        if self.alpha is None:
            fit = best_ridge(X, logs[:, None], validation or Validation(rows=len(y)), sample_weight)
            self.coef_, self.intercept_ = fit.coef[:, 0], float(fit.intercept[0])
            self.tuned_ = {"alpha": fit.penalty}
        else:
            ridge = Ridge(self.alpha).fit(X, logs, sample_weight)
            self.coef_, self.intercept_ = ridge.coef_, float(ridge.intercept_)
        ratios = np.exp(logs - X @ self.coef_ - self.intercept_)
        self.smearing_ = float(np.average(ratios, weights=sample_weight))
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
