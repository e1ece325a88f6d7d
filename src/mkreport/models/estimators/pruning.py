"""Cost-complexity pruning of one fitted tree, at every α at once.

Each node is a leaf of the pruned tree over one interval of α. With those intervals, one pass of
the held-out rows down the tree gives its error at any α, and nothing is refitted.
"""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mkreport.stats.glm import poisson_deviances
from mkreport.stats.resamples import Array

# Values of α this close, relatively, are the same α reached by different sums.
TIE = 1e-10
_NOISE = 1e-14


@dataclass(frozen=True, eq=False)
class PrunableTree:
    """`class_count` is 0 for regression."""

    estimator: Any
    class_count: int

    @property
    def nodes(self) -> Any:
        return self.estimator.tree_

    @cached_property
    def risk(self) -> Array:
        """R(t): each node's impurity, weighted by its share of the rows' weight."""
        rows = self.nodes.weighted_n_node_samples
        risk: Array = self.nodes.impurity * rows / rows[0]
        return risk

    @cached_property
    def values(self) -> Array:
        """Each node's mean, or its share of every class, including those it never saw."""
        stored: Array = self.nodes.value[:, 0, :]
        if not self.class_count:
            return stored[:, 0]
        shares = np.zeros((len(stored), self.class_count))
        shares[:, self.estimator.classes_] = stored
        return shares

    @cached_property
    def _intervals(self) -> tuple[Array, Array]:
        """For each node, the α at which it becomes a leaf, and the α at which it is cut away."""
        left, right = self.nodes.children_left.tolist(), self.nodes.children_right.tolist()
        risk = self.risk.tolist()
        noise = _NOISE * risk[0]
        start = [0.0] * len(risk)
        # Per subtree, a heap of the prunings within it: (-α, rise in risk, leaves lost).
        prunings: list[list[tuple[float, float, int]]] = [[] for _ in risk]
        for node in range(len(risk) - 1, -1, -1):  # children come after their parent
            if left[node] < 0:
                continue
            heap, smaller = prunings[left[node]], prunings[right[node]]
            if len(heap) < len(smaller):
                heap, smaller = smaller, heap
            for pruning in smaller:
                heapq.heappush(heap, pruning)
            rise, lost = risk[node] - risk[left[node]] - risk[right[node]], 1
            while heap and -heap[0][0] * lost >= rise:
                _, inner_rise, inner_lost = heapq.heappop(heap)
                rise, lost = rise + inner_rise, lost + inner_lost
            start[node] = rise / lost if rise > noise else 0.0
            heapq.heappush(heap, (-start[node], rise, lost))
            prunings[node] = heap
        stop = [np.inf] * len(risk)
        for node, child in enumerate(left):
            start[node] = min(start[node], stop[node])
            if child >= 0:
                stop[child] = stop[right[node]] = start[node]
        return np.array(start), np.array(stop)

    @property
    def collapse_at(self) -> Array:
        return self._intervals[0]

    def alphas(self) -> Array:
        """The α at which each subtree of the sequence begins, rising from zero."""
        alphas = np.unique(self.collapse_at)
        is_last_of_tie = np.append(np.diff(alphas) > TIE * alphas[1:], True)
        distinct: Array = alphas[is_last_of_tie]
        return distinct

    def is_kept(self, alpha: float) -> Array:
        kept: Array = self._intervals[1] > alpha * (1 + TIE)
        return kept

    def is_leaf(self, alpha: float) -> Array:
        leaves: Array = (self.collapse_at <= alpha * (1 + TIE)) & self.is_kept(alpha)
        return leaves

    def sum_over_leaves(self, per_node: Array, alphas: Array) -> Array:
        """For each α, in rising order, the total over the leaves of the tree pruned at it."""
        first, last = (np.searchsorted(alphas * (1 + TIE), end) for end in self._intervals)
        counted = first < last
        size = len(alphas) + 1
        steps = np.bincount(first[counted], per_node[counted], size)
        steps -= np.bincount(last[counted], per_node[counted], size)
        totals: Array = np.maximum(steps.cumsum()[:-1], 0)
        return totals

    def leaf_of(self, alpha: float) -> Array:
        """For each node at or below a leaf of the pruned tree, that leaf."""
        # A subtree is numbered in one run from its root, since trees grow depth first.
        leaves = np.where(self.is_leaf(alpha), np.arange(self.nodes.node_count), 0)
        latest: Array = np.maximum.accumulate(leaves)
        return latest

    def node_losses(
        self, matrix: Array, target: Array, weights: Array, labels: Array
    ) -> tuple[Array, Array]:
        """Each node's total loss as a leaf, and the weight of its wrong labels.

        The loss is the Brier score or, as in the impurity, squared error or half the deviance.
        """
        paths = self.estimator.decision_path(matrix, check_input=False)
        node, depths, size = paths.indices, np.diff(paths.indptr), self.nodes.node_count
        actual, weights = np.repeat(target, depths), np.repeat(weights, depths)
        wrong = np.zeros(size)
        if self.class_count:
            losses = (self.values**2).sum(axis=1)[node] - 2 * self.values[node, actual] + 1
            losses /= 2 if self.class_count == 2 else 1
            wrong = np.bincount(node, weights * (labels[node] != actual), size)
        elif self.estimator.criterion == "poisson":
            losses = poisson_deviances(actual, self.values[node]) / 2
        else:
            losses = (actual - self.values[node]) ** 2
        return np.bincount(node, weights * losses, size), wrong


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
