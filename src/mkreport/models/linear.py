"""Least squares, Ridge, Lasso and logistic regression."""

from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge

from mkreport.catalog.resamples import Array
from mkreport.models.folds import Splitter
from mkreport.models.penalties import lasso_alpha, ridge_alpha
from mkreport.models.setup import Setup

_PENALTIES: dict[str | None, dict[str, float]] = {
    "l2": {"l1_ratio": 0.0},
    "l1": {"l1_ratio": 1.0},
    "elasticnet": {},
    None: {"alpha": 0.0},
}


class TunedPenalty(RegressorMixin, BaseEstimator):
    """Ridge or Lasso, with the penalty that does best on validation folds."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Array, y: Array, splitter: Splitter | None = None) -> Self:
        tune = lasso_alpha if isinstance(self.estimator, Lasso) else ridge_alpha
        self.tuned_ = {"alpha": tune(X, y, (splitter or Splitter(y)).tuning_folds)}
        self.estimator_ = clone(self.estimator).set_params(**self.tuned_).fit(X, y)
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
