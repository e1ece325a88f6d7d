"""What the kernel and additive models share: a penalised fit on features made from the columns."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from mkreport.catalog.resamples import Array
from mkreport.models.folds import Splitter
from mkreport.models.ridge_path import RidgeFit

_CHUNK_ROWS = 5_000


class BasisModel(BaseEstimator):
    random_state: int

    def _learn(self, X: Array, targets: Array, splitter: Splitter) -> RidgeFit:
        """Settle the basis, and fit on it."""
        raise NotImplementedError

    def _basis(self, X: Array) -> Array:
        raise NotImplementedError

    def _fit(self, X: Array, targets: Array, splitter: Splitter) -> RidgeFit:
        fit = self._learn(X, targets, splitter)
        self.weights_, self.offsets_ = fit.coef, fit.intercept
        return fit

    def _scores(self, X: Array) -> Array:
        starts = range(0, len(X), _CHUNK_ROWS)
        parts = [self._basis(X[start : start + _CHUNK_ROWS]) @ self.weights_ for start in starts]
        scores: Array = np.concatenate(parts) + self.offsets_
        return scores


class BasisRegressor(RegressorMixin, BasisModel):
    def fit(self, X: Array, y: Array, splitter: Splitter | None = None) -> Self:
        self._fit(X, y[:, None], splitter or Splitter(y, self.random_state))
        return self

    def predict(self, X: Array) -> Array:
        return self._scores(X)[:, 0]


class BasisClassifier(ClassifierMixin, BasisModel):
    """Fits each class's indicator, and scales those scores to log odds on rows left out of it."""

    def fit(self, X: Array, y: Array, splitter: Splitter | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        indicators = np.eye(len(self.classes_))[codes]
        fit = self._fit(X, indicators, splitter or Splitter(codes, self.random_state, True))
        shares = indicators.mean(axis=0)
        slopes, offsets = _platt_scaling(fit.unseen - shares, indicators[fit.scored], shares)
        self.weights_ = self.weights_ * slopes
        self.offsets_ = (self.offsets_ - shares) * slopes + offsets
        return self

    def predict_proba(self, X: Array) -> Array:
        probabilities: Array = softmax(self._scores(X), axis=1)
        return probabilities

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self._scores(X).argmax(axis=1)]
        return labels


def _platt_scaling(scores: Array, indicators: Array, shares: Array) -> tuple[float, Array]:
    """One slope, never negative, and an offset per class, by maximum likelihood."""
    spread = float(scores.std()) or 1.0
    scores = scores / spread
    # One more row, spread over the classes, keeps a perfect separation from meaning certainty.
    targets = (indicators * len(scores) + shares) / (len(scores) + 1)

    def loss(unknowns: Array) -> tuple[float, Array]:
        logs = log_softmax(unknowns[0] * scores + unknowns[1:], axis=1)
        excess = np.exp(logs) - targets
        gradient = np.append((excess * scores).sum(), excess.sum(axis=0))
        return -(targets * logs).sum() / len(scores), gradient / len(scores)

    bounds = [(0, None), *[(None, None)] * len(shares)]
    found = minimize(loss, np.append(0, np.log(shares)), jac=True, method="L-BFGS-B", bounds=bounds)
    return float(found.x[0]) / spread, found.x[1:]
