"""Gradient boosting, stopped early on the validation's own folds, and the random forest."""

from collections.abc import Sequence
from functools import partial
from math import log10
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from mkreport.models.encoder import exact_rescaling
from mkreport.models.estimators.tree import smallest_leaf
from mkreport.models.setup import Setup, fit_with
from mkreport.plan.validation import Validation
from mkreport.stats.resamples import Array, part_of

# These parameters are in the target's units, or choose a loss that is not scale-free.
_IN_UNITS = {"ccp_alpha", "min_impurity_decrease", "tol", "loss", "criterion"}
# The refit has a quarter more rows, and so supports more rounds.
_MORE_ROUNDS = 1.2
_FEWEST_ROUNDS, _MANY_ROUNDS = 10, 150
_MOST_LEAVES = 31


class RescaledTarget(RegressorMixin, BaseEstimator):
    """A regressor that is fitted on a rescaled target, and predicts in the target's units."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        self.shift_, self.scale_ = self._rescaling(y)
        rescaled = (y - self.shift_) / self.scale_
        self.estimator_ = fit_with(clone(self.estimator), X, rescaled, sample_weight, validation)
        self.tuned_ = getattr(self.estimator_, "tuned_", {})
        return self

    def predict(self, X: Array) -> Array:
        predicted: Array = self.estimator_.predict(X) * self.scale_ + self.shift_
        return predicted

    def _rescaling(self, y: Array) -> tuple[float, float]:
        return exact_rescaling(y)


class RescaledRate(RescaledTarget):
    """A rate cannot be shifted. It is scaled so that a row with an event has about 1."""

    def _rescaling(self, y: Array) -> tuple[float, float]:
        return 0.0, float(y[y > 0].mean())


def coarsened(matrix: Array, count: int) -> Array:
    """In a column of more values than that, each is moved to the nearest of as many quantiles.

    Under weights, scikit-learn takes far longer to bin such a column than to boost. Its bins now
    end midway between the quantiles, so a value and its stand-in fall in the same one.
    """

    def spread(ordered: Array, size: int) -> Array:
        chosen: Array = ordered[((np.arange(size) + 0.5) / size * len(ordered)).astype(int)]
        return chosen

    matrix = matrix.copy(order="F")
    for column in matrix.T:
        if len(distinct := np.unique(column)) > count:
            kept = np.unique(spread(np.sort(column), count))
            # A value that fills many quantiles, as zero may, leaves bins over for the others.
            kept = np.union1d(kept, spread(distinct, count - len(kept))).astype(float)
            column[:] = kept[np.searchsorted((kept[1:] + kept[:-1]) / 2, column)]
    return matrix


class _Boosting(BaseEstimator):
    """`given` names the parameters of `estimator` to keep; the others follow the table's size."""

    def __init__(self, estimator: Any, given: Sequence[str] = ()) -> None:
        self.estimator = estimator
        self.given = given

    def _fit(
        self,
        X: Array,
        y: Array,
        weights: Array | None,
        validation: Validation,
        trees_per_round: int,
    ) -> Self:
        booster, size = clone(self.estimator), len(y)
        if booster.loss == "poisson":  # rows with no event say little
            size = int(np.count_nonzero(y))
        settings = boosting_settings(size, X.shape[1], trees_per_round)
        settings["min_samples_leaf"] *= round(len(y) / size)
        booster.set_params(**{k: v for k, v in settings.items() if k not in self.given})
        if weights is not None:
            X = coarsened(X, booster.max_bins)
        if "max_iter" in self.given or "early_stopping" in self.given:
            self.estimator_ = booster.fit(X, y, weights)
            return self
        fitted, scored = validation.validation_fold(_boosting_validation_share(size))
        if isinstance(self, ClassifierMixin):
            scored = scored[np.isin(y[scored], y[fitted])]
        self.tuned_ = {"max_iter": _FEWEST_ROUNDS}
        can_score = y[scored].any() if booster.loss == "poisson" else len(scored)
        if can_score and np.ptp(y[fitted]) > 0:
            trial = clone(booster).set_params(early_stopping=True)
            held = {
                "X_val": X[scored],
                "y_val": y[scored],
                "sample_weight_val": part_of(weights, scored),
            }
            trial.fit(X[fitted], y[fitted], part_of(weights, fitted), **held)
            if not _boosting_is_refitted(size) and not validation.is_forward:
                self.estimator_, self.tuned_ = trial, {"max_iter": trial.n_iter_}
                return self
            self.tuned_ = self._for_refit(trial)
        self.estimator_ = booster.set_params(**self.tuned_).fit(X, y, weights)
        return self

    def _for_refit(self, trial: Any) -> dict[str, int]:
        """A trial that gains for many rounds has more to learn than its small trees can hold."""
        best = int(trial.validation_score_.argmax())
        tuned = {"max_iter": max(round(_MORE_ROUNDS * best), _FEWEST_ROUNDS)}
        sizes = {
            "max_leaf_nodes": min(2 * (trial.max_leaf_nodes or _MOST_LEAVES), _MOST_LEAVES),
            "min_samples_leaf": -(-trial.min_samples_leaf // 2),
        }
        can_grow = sizes.keys().isdisjoint(self.given) and trial.max_leaf_nodes < _MOST_LEAVES
        return tuned | sizes if can_grow and best >= _MANY_ROUNDS else tuned

    def predict(self, X: Array) -> Any:
        return self.estimator_.predict(X)


class BoostingRegressor(RegressorMixin, _Boosting):
    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        return self._fit(X, y, sample_weight, validation or Validation(rows=len(y)), 1)


class BoostingClassifier(ClassifierMixin, _Boosting):
    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        trees = 1 if len(self.classes_) == 2 else len(self.classes_)
        validation = validation or Validation(rows=len(y), strata=codes)
        return self._fit(X, y, sample_weight, validation, trees)

    def predict_proba(self, X: Array) -> Any:
        return self.estimator_.predict_proba(X)


def boosting_regressor(setup: Setup) -> Any:
    booster = _booster(HistGradientBoostingRegressor, setup)
    return _scale_free(BoostingRegressor(booster, tuple(setup.params)), setup)


def boosting_poisson(setup: Setup) -> Any:
    booster = _booster(partial(HistGradientBoostingRegressor, loss="poisson"), setup)
    return RescaledRate(BoostingRegressor(booster, tuple(setup.params)))


def boosting_classifier(setup: Setup) -> Any:
    return BoostingClassifier(_booster(HistGradientBoostingClassifier, setup), tuple(setup.params))


def _booster(kind: Any, setup: Setup) -> Any:
    # scikit-learn's own stopping would validate on random rows, whatever the groups or the time.
    return setup.configured(kind(early_stopping=False, random_state=setup.seed))


def forest_regressor(setup: Setup) -> Any:
    return _scale_free(_forest(RandomForestRegressor, setup), setup)


def forest_classifier(setup: Setup) -> Any:
    return _forest(RandomForestClassifier, setup)


def _forest(kind: Any, setup: Setup) -> Any:
    leaf = max(2, smallest_leaf(setup.rows) // 5)
    return setup.configured(kind(min_samples_leaf=leaf, random_state=setup.seed))


def _scale_free(regressor: Any, setup: Setup) -> Any:
    """scikit-learn's trees need a target near 1, unless the user's parameters are in its units."""
    return RescaledTarget(regressor) if _IN_UNITS.isdisjoint(setup.params) else regressor


def _between(rows: int, sizes: tuple[int, ...], values: tuple[float, ...]) -> float:
    """Interpolate the values linearly in the logarithm of the size."""
    return float(np.interp(log10(rows), np.log10(sizes), values))


def boosting_settings(rows: int, width: int, trees_per_round: int) -> dict[str, Any]:
    """Defaults for a table's size. With a tree per class in each round, steps are larger."""
    rate_factor = min(trees_per_round**0.5, 2.5)
    rate = _between(rows, (350, 600, 10_000, 70_000), (0.2, 0.1, 0.1, 0.22))
    rounds = _between(rows, (300, 1_000, 10_000, 70_000), (250, 400, 300, 70))
    return {
        "learning_rate": min(rate * rate_factor, 0.3),
        "max_iter": round(rounds / rate_factor),
        "n_iter_no_change": round(_between(rows, (350, 600, 10_000, 70_000), (10, 20, 15, 5))),
        "max_leaf_nodes": int(np.clip(rows**0.5 / 2.5, 4, _MOST_LEAVES)),
        "min_samples_leaf": round(_between(rows, (20, 200, 2_000, 70_000), (2, 5, 8, 20))),
        "max_features": _between(rows, (10_000, 70_000), (0.4, 1.0)),
        # Every node keeps a histogram of every column, which is most of the work on a wide table.
        "max_bins": round(_between(width, (30, 200), (255, 48))),
        "l2_regularization": 1.0,
    }


def _boosting_validation_share(rows: int) -> float:
    return float(np.clip(4_000 / rows, 0.02, 0.2))


def _boosting_is_refitted(rows: int) -> bool:
    """On a large table the validation rows are too few to be worth a second fit."""
    return rows <= 40_000
