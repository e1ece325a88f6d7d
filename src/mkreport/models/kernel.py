"""Kernel ridge regression: a row is predicted from its likeness to others, over all columns."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from mkreport.catalog.resamples import Array
from mkreport.models.basis import BasisClassifier, BasisModel, BasisRegressor
from mkreport.models.folds import Splitter
from mkreport.models.ridge_path import RidgeFit, best_ridge
from mkreport.models.setup import Setup

_DISTANCES = {"gaussian": "sqeuclidean", "laplacian": "cityblock"}
# The kernels to try, each with γ times the mean distance between two rows.
_CANDIDATES = (("gaussian", 0.3), ("laplacian", 0.3), ("laplacian", 1.2))
_FEWEST_LANDMARKS, _MOST_LANDMARKS = 170, 300
# In standard deviations. One wild value would otherwise put its row far from all others.
_FARTHEST = 5.0
# A column with no effect of its own may still act together with another.
_LEAST_RELEVANCE = 0.02
_JITTER = 1e-7


class _Kernel(BasisModel):
    """Nyström's approximation on `n_components` rows, with columns weighted by their relevance."""

    def __init__(self, n_components: int | None = None, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def _learn(self, X: Array, targets: Array, splitter: Splitter) -> RidgeFit:
        self.stretch_ = np.sqrt(_relevance(X, targets, splitter) + _LEAST_RELEVANCE)
        points = self._points(X)
        count = self.n_components or np.clip(len(X) // 2, _FEWEST_LANDMARKS, _MOST_LANDMARKS)
        chosen = np.random.default_rng(self.random_state).permutation(len(X))[: int(count)]
        self.landmarks_ = points[chosen]
        distances = {k: cdist(points, self.landmarks_, metric) for k, metric in _DISTANCES.items()}
        tried = []
        for kind, sharpness in _CANDIDATES:
            gamma = sharpness / (float(distances[kind].mean()) or 1.0)
            likeness = np.exp(-gamma * distances[kind])
            root = cholesky(likeness[chosen] + _JITTER * np.eye(len(chosen)), lower=True)
            basis = solve_triangular(root, likeness.T, lower=True, check_finite=False).T
            tried.append((best_ridge(basis, targets, splitter), kind, gamma, root))
        fit, self.kernel_, self.gamma_, root = min(tried, key=lambda attempt: attempt[0].error)
        self.tuned_ = {"kernel": self.kernel_, "gamma": self.gamma_, "alpha": fit.penalty}
        return replace(fit, coef=solve_triangular(root.T, fit.coef))

    def _points(self, X: Array) -> Array:
        return np.ascontiguousarray(X.clip(-_FARTHEST, _FARTHEST) * self.stretch_)

    def _basis(self, X: Array) -> Array:
        distances = cdist(self._points(X), self.landmarks_, _DISTANCES[self.kernel_])
        likeness: Array = np.exp(-self.gamma_ * distances)
        return likeness


class KernelRegressor(BasisRegressor, _Kernel):
    pass


class KernelClassifier(BasisClassifier, _Kernel):
    pass


def _relevance(X: Array, targets: Array, splitter: Splitter) -> Array:
    """How steeply each column moves a ridge fit of lines and parabolas; 1 for the steepest."""
    lines = X.clip(-3, 3)
    curved = ~np.all((lines == 0) | (lines == 1), axis=0)
    parabolas = 0.4 * lines[:, curved] ** 2
    coef = best_ridge(np.hstack([lines, parabolas]), targets, splitter).coef
    slopes, bends = coef[: X.shape[1]], coef[X.shape[1] :]
    steepness = (slopes**2).sum(axis=1)
    for place, parabola, bend in zip(np.flatnonzero(curved), parabolas.T, bends, strict=True):
        moved = np.outer(lines[:, place], slopes[place]) + np.outer(parabola, bend)
        steepness[place] = moved.var(axis=0).sum() / (lines[:, place].var() or 1.0)
    relevance: Array = np.sqrt(steepness / (steepness.max() or 1.0))
    return relevance


def kernel(setup: Setup) -> Any:
    kind = KernelClassifier if setup.class_count else KernelRegressor
    estimator = setup.configured(kind(random_state=setup.seed))
    setup.check_positive("n_components")
    return estimator
