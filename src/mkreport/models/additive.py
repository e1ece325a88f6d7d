"""An additive model: one smooth curve for each number column, so it reads a column at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.models.basis import BasisClassifier, BasisModel, BasisRegressor
from mkreport.models.folds import Splitter
from mkreport.models.ridge_path import RidgeFit, best_ridge
from mkreport.models.setup import Setup

# How freely the curves bend, beside the straight terms.
_FLEXIBILITIES = (0.15, 0.6)
_MOST_TERMS = 400
_REACH = 0.1


class _Additive(BasisModel):
    """Natural cubic splines with knots at quantiles, whose later terms are penalised more."""

    def __init__(self, n_knots: int = 9, random_state: int = 0) -> None:
        self.n_knots = n_knots
        self.random_state = random_state

    def _learn(self, X: Array, targets: Array, splitter: Splitter) -> RidgeFit:
        self.lowest_, self.highest_ = _usual_range(X)
        X = X.clip(self.lowest_, self.highest_)
        numbers = int((~np.all((X == 0) | (X == 1), axis=0)).sum())
        count = int(np.clip(_MOST_TERMS // max(numbers, 1) + 2, 4, max(self.n_knots, 3)))
        quantiles = np.quantile(X, np.linspace(0.02, 0.98, count), axis=0, method="nearest")
        knots = {place: np.unique(quantiles[:, place]) for place in range(X.shape[1])}
        self.curves_ = {
            place: _Curve(found, X[:, place]) for place, found in knots.items() if len(found) >= 3
        }
        basis, width = self._basis(X), X.shape[1]
        tried = []
        for flexibility in _FLEXIBILITIES if self.curves_ else _FLEXIBILITIES[:1]:
            scales = np.where(np.arange(basis.shape[1]) < width, 1.0, flexibility)
            tried.append((best_ridge(basis * scales, targets, splitter), scales))
        fit, scales = min(tried, key=lambda attempt: attempt[0].error)
        self.tuned_ = {"alpha": fit.penalty}
        return replace(fit, coef=fit.coef * scales[:, None])

    def _basis(self, X: Array) -> Array:
        # Beyond what training saw, a curve stays level: a bend cannot be carried on safely.
        X = X.clip(self.lowest_, self.highest_)
        return np.hstack([X, *(curve.terms(X[:, place]) for place, curve in self.curves_.items())])


def _usual_range(X: Array) -> tuple[Array, Array]:
    """Each column's range, without the few far values that would steer a whole curve."""
    low, high = np.quantile(X, [0.01, 0.99], axis=0)
    reach = np.where(high > low, _REACH * (high - low), np.inf)
    return np.maximum(X.min(axis=0), low - reach), np.minimum(X.max(axis=0), high + reach)


class _Curve:
    """The part of a natural spline that is not straight, with the wigglier terms scaled down."""

    def __init__(self, knots: Array, values: Array) -> None:
        self._knots = knots
        raw = self._raw(values)
        self._centre = raw.mean(axis=0)
        # Made orthonormal in order, the first term is the straight line and the rest bend.
        triangle = np.linalg.qr(raw - self._centre, mode="r") / np.sqrt(len(values))
        self._rotation = np.linalg.pinv(triangle)[:, 1:] / np.arange(1, len(knots) - 1)

    def _raw(self, values: Array) -> Array:
        knots = self._knots
        beyond = np.maximum(values[:, None] - knots, 0)
        cubes = beyond * beyond * beyond
        slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        return np.column_stack([values, slopes[:, :-1] - slopes[:, -1:]])

    def terms(self, values: Array) -> Array:
        terms: Array = (self._raw(values) - self._centre) @ self._rotation
        return terms


class AdditiveRegressor(BasisRegressor, _Additive):
    pass


class AdditiveClassifier(BasisClassifier, _Additive):
    pass


def additive(setup: Setup) -> Any:
    kind = AdditiveClassifier if setup.class_count else AdditiveRegressor
    estimator = setup.configured(kind(random_state=setup.seed))
    setup.check_positive("n_knots")
    return estimator
