"""The blend: the plain mean of boosting, extremely randomised trees and the kernel model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.tree import ExtraTreeRegressor

from mkreport.catalog import BUILT_INS
from mkreport.models.estimators import basis, ensembles
from mkreport.models.setup import Setup, fit_with
from mkreport.plan.validation import Validation
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME

# The sets of members among which cross-validation chooses. The first is the default.
MEMBERS = (("boosting", "trees"), ("boosting", "trees", "kernel"), ("boosting", "kernel"))
# Fewer trees are grown as the table's cells pass what these many would get through.
_FEWEST_TREES, _MOST_TREES, _CELLS_FOR_ALL_TREES = 16, 48, 8_000_000
_COLUMNS_ALL_TRIED = 30
# A leaf of one row holds its target. In a saved model, that number would pick out the row's leaf in
# every tree, and their paths would give its features. A class, which many rows share, does not.
_SMALLEST_LEAF = 2


class RandomisedTrees(BaseEstimator):
    """Extremely randomised trees (Geurts and others, 2006).

    scikit-learn's forest spends longer on each small tree's set-up than on growing it.
    """

    def __init__(self, has_classes: bool, random_state: int = 0) -> None:
        self.has_classes = has_classes
        self.random_state = random_state

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        outcomes, leaf = y[:, None], _SMALLEST_LEAF
        if self.has_classes:
            self.classes_ = np.unique(y)
            outcomes = (outcomes == self.classes_) * 1.0
            leaf = 1 if outcomes.sum(axis=0).min() >= FEWEST_ROWS_TO_NAME else leaf
        self.shift_, self.scale_ = outcomes.mean(axis=0), float(outcomes.std()) or 1.0
        outcomes, matrix = (outcomes - self.shift_) / self.scale_, np.asfortranarray(X, np.float32)
        tried = min(X.shape[1], max(_COLUMNS_ALL_TRIED, X.shape[1] // 3))
        count = np.clip(_CELLS_FOR_ALL_TREES // (len(X) * tried), _FEWEST_TREES, _MOST_TREES)
        state = np.random.RandomState(self.random_state)
        with config_context(skip_parameter_validation=True):
            self.trees_ = [
                ExtraTreeRegressor(max_features=tried, min_samples_leaf=leaf, random_state=state)
                .fit(matrix, outcomes, sample_weight, check_input=False)
                .tree_
                for _ in range(count)
            ]
        return self

    def predict_proba(self, X: Array) -> Array:
        matrix = np.ascontiguousarray(X, np.float32)
        total = sum(tree.value[tree.apply(matrix), :, 0] for tree in self.trees_)
        outputs: Array = total * (self.scale_ / len(self.trees_)) + self.shift_
        return outputs.clip(0, 1) if self.has_classes else outputs

    def predict(self, X: Array) -> Array:
        return self.predict_proba(X)[:, 0]


class Blend(BaseEstimator):
    """Without `members`, it fits all that it has, so that they can be chosen among afterwards."""

    def __init__(
        self, boosting: Any, trees: Any, kernel: Any, members: Sequence[str] | None = None
    ) -> None:
        self.boosting = boosting
        self.trees = trees
        self.kernel = kernel
        self.members = members

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        names = [name for name in self.members or MEMBERS[1] if getattr(self, name) is not None]
        self.parts_ = {
            name: fit_with(clone(getattr(self, name)), X, y, sample_weight, validation)
            for name in names
        }
        for name, part in self.parts_.items():
            if isinstance(part, FrozenEstimator):  # it was fitted as a model of its own
                self.parts_[name] = part.estimator
        if isinstance(self, ClassifierMixin):
            self.classes_ = np.unique(y)
        return self

    def keep(self, members: Sequence[str]) -> None:
        self.parts_ = {name: self.parts_[name] for name in members}

    @property
    def tuned_(self) -> dict[str, str]:
        return {"members": " + ".join(self.parts_)}


class BlendRegressor(RegressorMixin, Blend):
    def predict(self, X: Array) -> Array:
        predicted: Array = np.mean([part.predict(X) for part in self.parts_.values()], axis=0)
        return predicted


class BlendClassifier(ClassifierMixin, Blend):
    def predict_proba(self, X: Array) -> Array:
        chances: Array = np.mean([part.predict_proba(X) for part in self.parts_.values()], axis=0)
        return chances

    def predict(self, X: Array) -> Array:
        labels: Array = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels


def _blend(kind: type[Blend], boosting: Any, kernel: Any, setup: Setup) -> Blend:
    """The kernel model takes part only where it is fitted on every row."""
    setup.check_params(())
    is_small = setup.rows <= (BUILT_INS["kernel"].budget.sampled_rows or 0)
    trees = RandomisedTrees(kind is BlendClassifier, setup.seed)
    return kind(boosting(setup), trees, kernel(setup) if is_small else None)


def regressor(setup: Setup) -> Blend:
    return _blend(BlendRegressor, ensembles.boosting_regressor, basis.kernel_regressor, setup)


def classifier(setup: Setup) -> Blend:
    return _blend(BlendClassifier, ensembles.boosting_classifier, basis.kernel_classifier, setup)
