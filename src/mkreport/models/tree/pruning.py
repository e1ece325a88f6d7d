"""Grow a tree, cross-validate its cost-complexity sequence, and choose a subtree."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Predictions
from mkreport.evaluation.splits import Fold
from mkreport.evaluation.training import Training
from mkreport.models import effort
from mkreport.models.encoding import exact_rescaling
from mkreport.models.tree.cost_complexity import TIE, PrunableTree

TREE_PARAMETERS = (
    "max_depth",
    "max_features",
    "min_samples_leaf",
    "min_samples_split",
    "ccp_alpha",
)
Selection = Literal["min", "one-se", "alpha"] | int


@dataclass(frozen=True, eq=False)
class Curve:
    """Held-out errors, with one line per fold and one column per subtree, largest first."""

    errors: Array
    error_rates: Array

    @cached_property
    def mean(self) -> Array:
        mean: Array = self.errors.mean(axis=0)
        return mean

    @cached_property
    def standard_error(self) -> Array:
        folds = len(self.errors)
        spread: Array = self.errors.std(axis=0, ddof=min(folds - 1, 1)) / np.sqrt(folds)
        return spread

    def _smallest_within(self, limit: float) -> int:
        return int(np.flatnonzero(self.mean <= limit + TIE * 1e-2 * self.mean[-1])[-1])

    @property
    def minimum(self) -> int:
        return self._smallest_within(self.mean.min())

    @property
    def one_se(self) -> int:
        return self._smallest_within(self.mean[self.minimum] + self.standard_error[self.minimum])


class Pruner:
    """Works on a rescaled target; multiply an α or an error by `unit` for the data's units."""

    def __init__(self, training: Training, params: Mapping[str, Any]) -> None:
        self.training = training
        self.encoding, self._matrix = training.encoded("tree")
        self._class_count = training.dataset.class_count
        self._target = training.target
        self.shift, self.scale = 0.0, 1.0
        if not self._class_count:
            self.shift, self.scale = exact_rescaling(self._target)
            self._target = (self._target - self.shift) / self.scale
        self.unit = self.scale**2
        spec, rows = training.pruning, len(training.dataset.target)
        self.settings = {
            "min_samples_split": spec.min_samples_split,
            "min_samples_leaf": spec.min_samples_leaf or effort.smallest_leaf(rows),
            "min_impurity_decrease": spec.min_deviance * self._root_impurity(),
            "random_state": training.seed,
            **params,
        }
        self._given_alpha = self.settings.pop("ccp_alpha", None)
        self.selection: Selection = spec.select if self._given_alpha is None else "alpha"
        self.tree = self._grow(slice(None))
        self.alphas = self.tree.alphas()
        ones = np.ones(self.tree.nodes.node_count)
        self.leaves = np.rint(self.tree.sum_over_leaves(ones, self.alphas)).astype(int)

    def _root_impurity(self) -> float:
        if not self._class_count:
            return float(self._target.var())
        return float(1 - ((np.bincount(self._target) / len(self._target)) ** 2).sum())

    def _grow(self, rows: Array | slice) -> PrunableTree:
        grower = DecisionTreeClassifier if self._class_count else DecisionTreeRegressor
        matrix = np.asfortranarray(self._matrix[rows])
        # The first tree checks the settings; on a small table, checking costs as much as growing.
        with config_context(skip_parameter_validation=not isinstance(rows, slice)):
            fitted = grower(**self.settings).fit(matrix, self._target[rows], check_input=False)
        return PrunableTree(fitted, self._class_count)

    def node_predictions(self, tree: PrunableTree) -> Predictions:
        if self._class_count:
            return Predictions.from_probabilities(tree.values, self.training.dataset.positive)
        return Predictions(tree.values * self.scale + self.shift)

    def fold_errors(self, fold: Fold) -> tuple[Array, Array]:
        fitted, scored = fold
        tree = self._grow(fitted)
        labels = self.node_predictions(tree).values
        curves = []
        for per_node in tree.node_losses(self._matrix[scored], self._target[scored], labels):
            totals = tree.sum_over_leaves(per_node, self.alphas)
            # At the one-leaf tree's α a fold's tree may still split; score it as a constant.
            totals[-1] = per_node[0]
            curves.append(totals / len(scored))
        return curves[0], curves[1]

    def folds(self) -> list[Fold]:
        training = self.training
        if not training.is_final and effort.one_tuning_split_is_enough(len(training.rows)):
            # The one-standard-error rule needs several folds to have a standard error.
            if self.selection != "one-se":
                return training.tuning_folds
            return training.folds(effort.TUNING_FOLDS)
        return training.folds(training.pruning.folds or effort.pruning_folds(len(training.rows)))

    def curve(self) -> Curve:
        errors, rates = zip(*map(self.fold_errors, self.folds()), strict=True)
        return Curve(np.array(errors), np.array(rates))

    def selected(self, curve: Curve | None = None) -> int:
        """The place of the chosen subtree in the sequence."""
        if self._given_alpha is not None:
            limit = self._given_alpha / self.unit * (1 + TIE)
            return int(np.flatnonzero(self.alphas <= limit)[-1])
        if isinstance(self.selection, int):
            return int(np.argmax(self.leaves <= self.selection))
        if len(self.alphas) == 1:
            return 0
        curve = curve or self.curve()
        return curve.minimum if self.selection == "min" else curve.one_se
