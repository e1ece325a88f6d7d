"""The additive and kernel models: ridge regression on a basis made from the columns."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from mkreport.models.estimators.ridge import RidgeFit, best_ridge
from mkreport.models.forms import (
    DISTANCES,
    Centres,
    Expanded,
    Spline,
    Splines,
    natural_cubic_terms,
    stretched,
)
from mkreport.models.setup import Setup
from mkreport.plan.validation import Validation
from mkreport.stats.resamples import Array, part_of

# How freely the curves bend, beside the straight terms.
_FLEXIBILITIES = (0.15, 0.6)
_MOST_TERMS = 400
_REACH = 0.1
# The kernels to try, each with γ times the mean distance between two rows.
_CANDIDATES = (("gaussian", 0.3), ("laplacian", 0.3), ("laplacian", 1.2))
_FEWEST_LANDMARKS, _MOST_LANDMARKS = 170, 300
# A landmark is the mean of this many neighbours, so that a saved model holds no row. They are
# sought among no more rows than that.
_ROWS_PER_CENTRE, _MOST_SEARCHED = 3, 4_000
# A column with no effect of its own may still act together with another.
_LEAST_RELEVANCE = 0.02
_JITTER = 1e-7


class BasisModel(BaseEstimator):
    random_state: int
    basis_: Splines | Centres

    def _learn(
        self, X: Array, targets: Array, validation: Validation, weights: Array | None
    ) -> RidgeFit:
        """Choose the basis, and fit a ridge regression on it."""
        raise NotImplementedError

    def _fit(
        self, X: Array, targets: Array, validation: Validation, weights: Array | None
    ) -> RidgeFit:
        fit = self._learn(X, targets, validation, weights)
        self.weights_, self.offsets_ = fit.coef, fit.intercept
        return fit

    def _scores(self, X: Array) -> Array:
        scores: Array = Expanded(self.basis_, self.weights_).scores(X) + self.offsets_
        return scores


class BasisRegressor(RegressorMixin, BasisModel):
    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        validation = validation or Validation(rows=len(y), seed=self.random_state)
        self._fit(X, y[:, None], validation, sample_weight)
        return self

    def predict(self, X: Array) -> Array:
        return self._scores(X)[:, 0]


class BasisClassifier(ClassifierMixin, BasisModel):
    """Fits each class's indicator, and scales those scores to log odds on rows left out of it."""

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        indicators = np.eye(len(self.classes_))[codes]
        validation = validation or Validation(rows=len(y), seed=self.random_state, strata=codes)
        fit = self._fit(X, indicators, validation, sample_weight)
        shares, weights = (
            np.average(indicators, 0, sample_weight),
            part_of(sample_weight, fit.scored),
        )
        slopes, offsets = _platt_scaling(
            fit.unseen - shares, indicators[fit.scored], shares, weights
        )
        self.weights_ = self.weights_ * slopes
        self.offsets_ = (self.offsets_ - shares) * slopes + offsets
        return self

    def predict_proba(self, X: Array) -> Array:
        probabilities: Array = softmax(self._scores(X), axis=1)
        return probabilities

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self._scores(X).argmax(axis=1)]
        return labels


def _platt_scaling(
    scores: Array, indicators: Array, shares: Array, weights: Array | None
) -> tuple[float, Array]:
    """One slope, never negative, and an offset per class, by maximum likelihood."""
    spread = float(scores.std()) or 1.0
    scores = scores / spread
    # One more row, spread over the classes, keeps a perfect separation from meaning certainty.
    targets = (indicators * len(scores) + shares) / (len(scores) + 1)
    parts = (np.ones(len(scores)) if weights is None else weights)[:, None]
    parts = parts / parts.sum()

    def loss(unknowns: Array) -> tuple[float, Array]:
        logs = log_softmax(unknowns[0] * scores + unknowns[1:], axis=1)
        excess = (np.exp(logs) - targets) * parts
        gradient = np.append((excess * scores).sum(), excess.sum(axis=0))
        return -(targets * logs * parts).sum(), gradient

    bounds = [(0, None), *[(None, None)] * len(shares)]
    found = minimize(loss, np.append(0, np.log(shares)), jac=True, method="L-BFGS-B", bounds=bounds)
    return float(found.x[0]) / spread, found.x[1:]


class _Additive(BasisModel):
    """Natural cubic splines with knots at quantiles, whose later terms are penalised more."""

    def __init__(self, n_knots: int = 9, random_state: int = 0) -> None:
        self.n_knots = n_knots
        self.random_state = random_state

    def _learn(
        self, X: Array, targets: Array, validation: Validation, weights: Array | None
    ) -> RidgeFit:
        lowest, highest = _usual_range(X)
        X = X.clip(lowest, highest)
        numbers = int((~np.all((X == 0) | (X == 1), axis=0)).sum())
        count = int(np.clip(_MOST_TERMS // max(numbers, 1) + 2, 4, max(self.n_knots, 3)))
        cuts = np.quantile(X, np.linspace(0.02, 0.98, count), axis=0, method="nearest")
        knots = {index: np.unique(cuts[:, index]) for index in range(X.shape[1])}
        curves = {i: _curve(found, X[:, i]) for i, found in knots.items() if len(found) >= 3}
        self.basis_ = Splines(lowest, highest, curves)
        basis, width = self.basis_.terms(X), X.shape[1]
        tried = []
        for flexibility in _FLEXIBILITIES if curves else _FLEXIBILITIES[:1]:
            scales = np.where(np.arange(basis.shape[1]) < width, 1.0, flexibility)
            tried.append((best_ridge(basis * scales, targets, validation, weights), scales))
        fit, scales = min(tried, key=lambda attempt: attempt[0].error)
        self.tuned_ = {"alpha": fit.penalty}
        return replace(fit, coef=fit.coef * scales[:, None])


def _usual_range(X: Array) -> tuple[Array, Array]:
    """Each column's range, without the few far values that would steer a whole curve."""
    low, high = np.quantile(X, [0.01, 0.99], axis=0)
    reach = np.where(high > low, _REACH * (high - low), np.inf)
    return np.maximum(X.min(axis=0), low - reach), np.minimum(X.max(axis=0), high + reach)


def _curve(knots: Array, values: Array) -> Spline:
    """The part of a natural spline that is not straight, with the wigglier terms scaled down."""
    raw = natural_cubic_terms(knots, values)
    centre = raw.mean(axis=0)
    # Made orthonormal in order, the first term is the straight line and the rest bend.
    triangle = np.linalg.qr(raw - centre, mode="r") / np.sqrt(len(values))
    return Spline(knots, centre, np.linalg.pinv(triangle)[:, 1:] / np.arange(1, len(knots) - 1))


class AdditiveRegressor(BasisRegressor, _Additive):
    pass


class AdditiveClassifier(BasisClassifier, _Additive):
    pass


class _Kernel(BasisModel):
    """Nyström's approximation on `n_components` centres, with columns weighted by relevance."""

    def __init__(self, n_components: int | None = None, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def _learn(
        self, X: Array, targets: Array, validation: Validation, weights: Array | None
    ) -> RidgeFit:
        # It shares the trees' matrix, so that the blend can use this fit.
        is_indicator = np.all((X == 0) | (X == 1), axis=0)
        shift = np.where(is_indicator, 0, X.mean(axis=0, dtype=float))
        scale = np.where(is_indicator | (np.ptp(X, axis=0) == 0), 1, X.std(axis=0, dtype=float))
        X = (X - shift) / scale
        stretch = np.sqrt(_relevance(X, targets, validation, weights) + _LEAST_RELEVANCE)
        points = stretched(X, stretch)
        count = int(self.n_components or np.clip(len(X) // 2, _FEWEST_LANDMARKS, _MOST_LANDMARKS))
        shuffled = np.random.default_rng(self.random_state).permutation(len(X))
        centres = _centres(points[shuffled[: max(count, _MOST_SEARCHED)]], count)
        distances = {
            kind: (cdist(points, centres, metric), cdist(centres, centres, metric))
            for kind, metric in DISTANCES.items()
        }
        tried = []
        for kind, sharpness in _CANDIDATES:
            gamma = sharpness / (float(distances[kind][0].mean()) or 1.0)
            similarity, among = (np.exp(-gamma * apart) for apart in distances[kind])
            root = cholesky(among + _JITTER * np.eye(len(centres)), lower=True)
            basis = solve_triangular(root, similarity.T, lower=True, check_finite=False).T
            tried.append((best_ridge(basis, targets, validation, weights), kind, gamma, root))
        fit, kind, gamma, root = min(tried, key=lambda attempt: attempt[0].error)
        self.basis_ = Centres(shift, scale, stretch, centres, kind, gamma)
        self.tuned_ = {"kernel": kind, "gamma": gamma, "alpha": fit.penalty}
        return replace(fit, coef=solve_triangular(root.T, fit.coef))


def _centres(points: Array, count: int) -> Array:
    """For each of the first points, a centre of the few nearest to it, in which it counts most."""
    # The squared distance, less what is the same along each line.
    apart = (points**2).sum(axis=1) - 2 * points[:count] @ points.T
    size = min(_ROWS_PER_CENTRE, len(points))
    nearest = np.sort(np.argpartition(apart, size - 1, axis=1)[:, :size], axis=1)
    # With equal weights, points that are each other's neighbours would give one centre.
    return np.unique((3 * points[nearest].mean(axis=1) + points[:count]) / 4, axis=0)


class KernelRegressor(BasisRegressor, _Kernel):
    pass


class KernelClassifier(BasisClassifier, _Kernel):
    pass


def _relevance(X: Array, targets: Array, validation: Validation, weights: Array | None) -> Array:
    """How steeply each column moves a ridge fit of lines and parabolas; 1 for the steepest."""
    lines = X.clip(-3, 3)
    curved = ~np.all((lines == 0) | (lines == 1), axis=0)
    parabolas = 0.4 * lines[:, curved] ** 2
    coef = best_ridge(np.hstack([lines, parabolas]), targets, validation, weights).coef
    slopes, bends = coef[: X.shape[1]], coef[X.shape[1] :]
    steepness = (slopes**2).sum(axis=1)
    for index, parabola, bend in zip(np.flatnonzero(curved), parabolas.T, bends, strict=True):
        moved = np.outer(lines[:, index], slopes[index]) + np.outer(parabola, bend)
        steepness[index] = moved.var(axis=0).sum() / (lines[:, index].var() or 1.0)
    relevance: Array = np.sqrt(steepness / (steepness.max() or 1.0))
    return relevance


def _made(kind: type[BasisModel], size: str, setup: Setup) -> Any:
    estimator = setup.configured(kind(random_state=setup.seed))
    setup.check_positive(size)
    return estimator


additive_regressor = partial(_made, AdditiveRegressor, "n_knots")
additive_classifier = partial(_made, AdditiveClassifier, "n_knots")
kernel_regressor = partial(_made, KernelRegressor, "n_components")
kernel_classifier = partial(_made, KernelClassifier, "n_components")
