"""Histogram gradient boosting."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from mkreport.catalog.resamples import Array
from mkreport.models import effort
from mkreport.models.rescaling import RescaledTarget
from mkreport.models.setup import Setup


class _Boosting(BaseEstimator):
    """`params` are scikit-learn's, and take the place of the settings that follow the size."""

    def __init__(self, params: dict[str, Any] | None = None, table_rows: int | None = None) -> None:
        self.params = params
        self.table_rows = table_rows

    def _settings(self, rows: int) -> dict[str, Any]:
        leaves, rounds, rate = effort.boosting_shape(self.table_rows or rows)
        return {
            "max_leaf_nodes": leaves,
            "max_iter": rounds,
            "learning_rate": rate,
            "min_samples_leaf": int(np.clip(rows // 20, 2, 20)),
            "l2_regularization": 1.0,
            # Early stopping would validate on random rows, whatever the groups or the time order.
            "early_stopping": False,
            **(self.params or {}),
        }


class BoostingRegressor(RegressorMixin, _Boosting):
    def fit(self, X: Array, y: Array) -> Self:
        booster = HistGradientBoostingRegressor(**self._settings(len(y)))
        self.estimator_ = RescaledTarget(booster).fit(X, y)
        return self

    def predict(self, X: Array) -> Any:
        return self.estimator_.predict(X)


class BoostingClassifier(ClassifierMixin, _Boosting):
    def fit(self, X: Array, y: Array) -> Self:
        self.estimator_ = HistGradientBoostingClassifier(**self._settings(len(y))).fit(X, y)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Array) -> Any:
        return self.estimator_.predict(X)

    def predict_proba(self, X: Array) -> Any:
        return self.estimator_.predict_proba(X)


def boosting(setup: Setup) -> Any:
    inner = HistGradientBoostingClassifier if setup.class_count else HistGradientBoostingRegressor
    setup.check_params(inner().get_params())
    kind = BoostingClassifier if setup.class_count else BoostingRegressor
    return kind({"random_state": setup.seed, **setup.params}, setup.rows)
