"""A tree that is grown large, and then pruned to the size that cross-validation chooses."""

from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mkreport.models.encoder import exact_rescaling
from mkreport.models.estimators.pruning import TIE, Curve, PrunableTree
from mkreport.models.setup import Setup
from mkreport.plan.validation import INNER_FOLDS, Fold, Validation
from mkreport.stats.glm import poisson_deviances
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import mean
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Task

_PARAMETERS = ("max_depth", "max_features", "min_samples_leaf", "min_samples_split", "ccp_alpha")
Selection = Literal["min", "one-se", "alpha"] | int


def pruning_folds(rows: int) -> int:
    return 10 if rows <= 10_000 else 5 if rows <= 50_000 else 3


def smallest_leaf(rows: int) -> int:
    return 5 if rows <= 10_000 else rows // 500


class PrunedTree(BaseEstimator):
    """`select` chooses the subtree, unless `ccp_alpha` is given.

    `full_curve` cross-validates every subtree on all `folds`, even where less would settle the
    choice. `task` and `rule` only label the nodes, for the curve's error rates. The tree works
    on a rescaled target: multiply an α or an error by `unit_` for the data's units.
    """

    unit_: float
    criterion: ClassVar[str]

    def __init__(
        self,
        select: Literal["min", "one-se"] | int = "min",
        ccp_alpha: float | None = None,
        folds: int | None = None,
        full_curve: bool = False,
        min_samples_split: int = 10,
        min_samples_leaf: int = 5,
        min_deviance: float = 0.0,
        max_depth: int | None = None,
        max_features: Any = None,
        random_state: int = 0,
        task: Task | None = None,
        rule: DecisionRule | None = None,
    ) -> None:
        self.select = select
        self.ccp_alpha = ccp_alpha
        self.folds = folds
        self.full_curve = full_curve
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_deviance = min_deviance
        self.max_depth = max_depth
        self.max_features = max_features
        self.random_state = random_state
        self.task = task
        self.rule = rule

    @property
    def selection(self) -> Selection:
        return self.select if self.ccp_alpha is None else "alpha"

    def node_predictions(self, tree: PrunableTree) -> Array:
        """Each node's predicted number, or class index."""
        raise NotImplementedError

    def node_output(self, labels: Array) -> Output:
        """What each node of the grown tree gives, if it predicts these values."""
        return Output(labels)

    def leaves_reached(self, X: Array) -> Array:
        leaves: Array = self._leaf_of[self.tree_.estimator.apply(X)]
        return leaves

    def _impurity(self, target: Array, weights: Array) -> float:
        """That of all the rows as one leaf."""
        raise NotImplementedError

    def _fit(
        self,
        X: Array,
        target: Array,
        sample_weight: Array | None,
        validation: Validation,
        class_count: int = 0,
    ) -> Self:
        matrix = np.asfortranarray(X, dtype=np.float32)
        weights = np.ones(len(target)) if sample_weight is None else np.array(sample_weight, float)
        grower = (DecisionTreeClassifier if class_count else DecisionTreeRegressor)(
            criterion=self.criterion,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            min_impurity_decrease=self.min_deviance * self._impurity(target, weights),
            max_depth=self.max_depth,
            max_features=self.max_features,
            random_state=self.random_state,
        )
        grower.fit(matrix, target, weights, check_input=False)
        self.tree_ = PrunableTree(grower, class_count)
        self.alphas_ = self.tree_.alphas()
        ones = np.ones(self.tree_.nodes.node_count)
        self.leaves_ = np.rint(self.tree_.sum_over_leaves(ones, self.alphas_)).astype(int)
        by_error = self.selection in ("min", "one-se")
        self.curve_: Curve | None = None
        if self.full_curve or (by_error and len(self.alphas_) > 1):
            self.curve_ = self._curve(matrix, target, weights, self._folds(validation))
        self.step_ = self._chosen_step()
        self.alpha_ = float(self.alphas_[self.step_])
        self.tuned_ = {"ccp_alpha": self.alpha_ * self.unit_} if by_error else {}
        self._leaf_of = self.tree_.leaf_of(self.alpha_)
        return self

    def _folds(self, validation: Validation) -> list[Fold]:
        rows = validation.rows
        if self.full_curve or not validation.one_inner_fold_is_enough:
            return validation.folds(self.folds or pruning_folds(rows))
        # The one-standard-error rule needs several folds to have a standard error.
        if self.selection == "one-se":
            return validation.folds(INNER_FOLDS)
        return validation.inner_folds

    def _curve(self, matrix: Array, target: Array, weights: Array, folds: list[Fold]) -> Curve:
        kind, settings = type(self.tree_.estimator), self.tree_.estimator.get_params()
        errors: list[Array] = []
        error_rates: list[Array] = []
        for fitted, scored in folds:
            if not (weights[fitted].any() and weights[scored].any()):
                continue
            known = np.asfortranarray(matrix[fitted]), target[fitted], weights[fitted]
            # The first tree checked the settings; on a small table, that costs as much as growing.
            with config_context(skip_parameter_validation=True):
                grown = kind(**settings).fit(*known, check_input=False)
            tree = PrunableTree(grown, self.tree_.class_count)
            labels = self.node_predictions(tree)
            losses = tree.node_losses(matrix[scored], target[scored], weights[scored], labels)
            for curves, per_node in zip((errors, error_rates), losses, strict=True):
                totals = tree.sum_over_leaves(per_node, self.alphas_)
                # At the one-leaf tree's α a fold's tree may still split; score it as a constant.
                totals[-1] = per_node[0]
                curves.append(totals / weights[scored].sum())
        if not errors:
            raise ValueError("too few rows have any weight to choose the size of a tree")
        return Curve(np.array(errors), np.array(error_rates))

    def _chosen_step(self) -> int:
        """The index of the chosen subtree in the sequence."""
        if self.ccp_alpha is not None:
            return int(np.flatnonzero(self.alphas_ <= self.ccp_alpha / self.unit_ * (1 + TIE))[-1])
        if isinstance(self.select, int):
            return int(np.argmax(self.leaves_ <= self.select))
        if self.curve_ is None:
            return 0
        return self.curve_.minimum if self.select == "min" else self.curve_.one_se


class PrunedTreeRegressor(RegressorMixin, PrunedTree):
    criterion = "squared_error"

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        self.shift_, self.scale_, self.unit_ = self._rescaling(y)
        validation = validation or Validation(rows=len(y), seed=self.random_state)
        return self._fit(X, (y - self.shift_) / self.scale_, sample_weight, validation)

    def _rescaling(self, y: Array) -> tuple[float, float, float]:
        shift, scale = exact_rescaling(y)
        return shift, scale, scale**2

    def _impurity(self, target: Array, weights: Array) -> float:
        return mean((target - mean(target, weights)) ** 2, weights)

    def node_predictions(self, tree: PrunableTree) -> Array:
        means: Array = tree.values * self.scale_ + self.shift_
        return means

    def predict(self, X: Array) -> Array:
        predicted: Array = self.node_predictions(self.tree_)[self.leaves_reached(X)]
        return predicted


class PrunedPoissonTree(PrunedTreeRegressor):
    """Grown and pruned by Poisson deviance. Every leaf has an event, so no rate is zero."""

    criterion = "poisson"

    def _rescaling(self, y: Array) -> tuple[float, float, float]:
        scale = exact_rescaling(y[y > 0])[1]
        return 0.0, scale, 2 * scale  # scikit-learn's impurity is half the deviance

    def _impurity(self, target: Array, weights: Array) -> float:
        return mean(poisson_deviances(target, mean(target, weights)), weights) / 2


class PrunedTreeClassifier(ClassifierMixin, PrunedTree):
    """Takes class indexes. `task` allows for classes that the training rows lack."""

    criterion = "gini"

    def fit(
        self,
        X: Array,
        y: Array,
        sample_weight: Array | None = None,
        validation: Validation | None = None,
    ) -> Self:
        self.classes_ = np.arange(len(self.task.classes) if self.task else y.max() + 1)
        self.unit_ = 1.0
        validation = validation or Validation(rows=len(y), seed=self.random_state, strata=y)
        return self._fit(X, y, sample_weight, validation, len(self.classes_))

    def _impurity(self, target: Array, weights: Array) -> float:
        return float(1 - ((np.bincount(target, weights) / weights.sum()) ** 2).sum())

    def node_predictions(self, tree: PrunableTree) -> Array:
        if self.task is None:
            return np.asarray(tree.values.argmax(axis=1))
        return self.task.decide(tree.values, self.rule or DecisionRule())

    def node_output(self, labels: Array) -> Output:
        return Output(labels, self.tree_.values)

    def predict(self, X: Array) -> Array:
        predicted: Array = self.node_predictions(self.tree_)[self.leaves_reached(X)]
        return predicted

    def predict_proba(self, X: Array) -> Array:
        probabilities: Array = self.tree_.values[self.leaves_reached(X)]
        return probabilities


def _tree(kind: type[PrunedTree], setup: Setup) -> PrunedTree:
    setup.check_params(_PARAMETERS)
    pruning = setup.pruning
    estimator: PrunedTree = kind(
        select=pruning.select,
        folds=pruning.folds,
        min_samples_split=pruning.min_samples_split,
        min_samples_leaf=pruning.min_samples_leaf or smallest_leaf(setup.rows),
        min_deviance=pruning.min_deviance,
        random_state=setup.seed,
        task=setup.task,
        # A capacity is shared out among rows, so it cannot label a node by itself.
        rule=None if setup.rule.has_capacity else setup.rule,
    ).set_params(**setup.params)
    return estimator


regressor, classifier = partial(_tree, PrunedTreeRegressor), partial(_tree, PrunedTreeClassifier)
poisson = partial(_tree, PrunedPoissonTree)
