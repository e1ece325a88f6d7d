"""Fitted models as plain numbers, which predict the same under any release of scikit-learn.

A form takes the encoder's matrix to a matrix of scores, with one column for each output.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Protocol

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from mkreport.stats.resamples import Array

LEAF = -1
DISTANCES = {"gaussian": "sqeuclidean", "laplacian": "cityblock"}
# In standard deviations. One wild value would otherwise put its row far from all others.
_FARTHEST = 5.0
_EXPANDED_ROWS = 5_000
# This many cells stay in the processor's cache while every tree reads them.
_CELLS_PER_BLOCK, _FEWEST_ROWS_PER_BLOCK = 200_000, 2_000


class Form(Protocol):
    def scores(self, X: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Array

    def scores(self, X: Array) -> Array:
        scores: Array = X @ self.weights
        return scores


@dataclass(frozen=True, eq=False)
class Trees:
    """The sum of some trees' leaves. The arrays have each tree's nodes in turn, its root first.

    A row goes left where its feature is at most the threshold. Where a node has fewer `values`
    than there are `outputs`, the trees take the outputs in turn.
    """

    sizes: Array
    feature: Array
    threshold: Array
    # Counted within the tree, or LEAF.
    left: Array
    right: Array
    values: Array
    outputs: int

    def __post_init__(self) -> None:
        """Compiled code walks the trees unchecked, so each step must lead on within its tree."""
        nodes = len(self.values)
        indexes = (self.feature, self.left, self.right)
        are_whole = all(part.dtype.kind == "i" for part in (self.sizes, *indexes))
        are_counted = 1 <= self.sizes.min() <= self.sizes.max() <= nodes == self.sizes.sum()
        shapes = {part.shape for part in (self.threshold, *indexes)}
        if not (are_whole and are_counted and shapes == {(nodes,)}):
            raise ValueError("the trees' arrays do not agree")
        splits = self.left != LEAF
        own = (np.arange(nodes) - np.repeat(self.sizes.cumsum() - self.sizes, self.sizes))[splits]
        size = np.repeat(self.sizes, self.sizes)[splits]
        children = np.array([self.left[splits], self.right[splits]])
        if self.feature.min() < 0 or not np.all((own < children) & (children < size)):
            raise ValueError("a tree has a branch that leads nowhere")

    def scores(self, X: Array) -> Array:
        if X.shape[1] < self._width:
            raise ValueError("a tree asks for a column that there is not")
        scores, each = np.zeros((len(X), self.outputs)), self.values.shape[1]
        step = max(_CELLS_PER_BLOCK // X.shape[1], _FEWEST_ROWS_PER_BLOCK)
        for start in range(0, len(X), step):
            block = np.ascontiguousarray(X[start : start + step], np.float32)
            for index, (tree, values) in enumerate(self._compiled):
                first = index * each % self.outputs
                scores[start : start + step, first : first + each] += values.take(
                    tree.apply(block), axis=0
                )
        return scores

    @cached_property
    def _width(self) -> int:
        return int(self.feature.max()) + 1

    @cached_property
    def _compiled(self) -> list[tuple[Any, Array]]:
        """scikit-learn's own trees, which are walked several times as fast as NumPy can.

        A stump that the installed release has grown shows how it lays a tree out.
        """
        from sklearn.tree import DecisionTreeRegressor

        stump = DecisionTreeRegressor().fit(np.eye(2, self._width), [0, 1]).tree_
        kind, arguments, state = stump.__reduce__()
        compiled = []
        for start, stop in pairwise([0, *self.sizes.cumsum().tolist()]):
            nodes, tree = state["nodes"][np.zeros(stop - start, int)], kind(*arguments)
            nodes["feature"], nodes["threshold"] = (
                self.feature[start:stop],
                self.threshold[start:stop],
            )
            nodes["left_child"], nodes["right_child"] = (
                self.left[start:stop],
                self.right[start:stop],
            )
            unused = np.zeros((len(nodes), 1, 1))
            tree.__setstate__(state | {"node_count": len(nodes), "nodes": nodes, "values": unused})
            compiled.append((tree, self.values[start:stop]))
        return compiled


def natural_cubic_terms(knots: Array, values: Array) -> Array:
    # With a line for each knot, NumPy's inner loops are long, and several times as fast.
    beyond = np.maximum(values - knots[:, None], 0)
    cubes = beyond * beyond * beyond
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([values, slopes[:-1] - slopes[-1]]).T


@dataclass(frozen=True, eq=False)
class Spline:
    knots: Array
    centre: Array
    rotation: Array

    def terms(self, values: Array) -> Array:
        terms: Array = (natural_cubic_terms(self.knots, values) - self.centre) @ self.rotation
        return terms


@dataclass(frozen=True, eq=False)
class Splines:
    """The additive model's basis: every column, and then the curves of some, by their indexes."""

    lowest: Array
    highest: Array
    curves: Mapping[int, Spline]

    def terms(self, X: Array) -> Array:
        # Beyond what training saw, a curve stays level: a bend cannot be carried on safely.
        X = X.clip(self.lowest, self.highest)
        return np.hstack([X, *(curve.terms(X[:, index]) for index, curve in self.curves.items())])


def stretched(X: Array, stretch: Array) -> Array:
    return np.ascontiguousarray(X.clip(-_FARTHEST, _FARTHEST) * stretch)


@dataclass(frozen=True, eq=False)
class Centres:
    """The kernel model's basis: a row's similarity to each centre."""

    shift: Array
    scale: Array
    stretch: Array
    centres: Array
    kernel: str
    gamma: float

    def terms(self, X: Array) -> Array:
        points = stretched((X - self.shift) / self.scale, self.stretch)
        distances = cdist(points, self.centres, DISTANCES[self.kernel])
        similarity: Array = np.exp(-self.gamma * distances)
        return similarity


@dataclass(frozen=True, eq=False)
class Expanded:
    """Linear in a basis."""

    basis: Splines | Centres
    weights: Array

    def scores(self, X: Array) -> Array:
        blocks = (X[start : start + _EXPANDED_ROWS] for start in range(0, len(X), _EXPANDED_ROWS))
        return np.concatenate([self.basis.terms(block) @ self.weights for block in blocks])


@dataclass(frozen=True, eq=False)
class Mean:
    members: tuple[Form, ...]

    def scores(self, X: Array) -> Array:
        scores: Array = np.mean([member.scores(X) for member in self.members], axis=0)
        return scores


@dataclass(frozen=True, eq=False)
class Linked:
    """Another form's scores: scaled, shifted, kept within limits, and put through a link."""

    form: Form
    shift: Array | float = 0.0
    link: Literal["identity", "log", "logit"] = "identity"
    scale: float = 1.0
    lowest: float = -np.inf
    highest: float = np.inf

    def scores(self, X: Array) -> Array:
        scores = (self.form.scores(X) * self.scale + self.shift).clip(self.lowest, self.highest)
        linked: Array = _INVERSE_LINKS[self.link](scores)
        return linked


def _probabilities(log_odds: Array) -> Any:
    """A single column is for the second of two classes."""
    if log_odds.shape[1] == 1:
        return np.hstack([expit(-log_odds), expit(log_odds)])
    return softmax(log_odds, axis=1)


_INVERSE_LINKS: dict[str, Any] = {"identity": np.asarray, "log": np.exp, "logit": _probabilities}


@dataclass(frozen=True, eq=False)
class PlainEstimator:
    """Stands in for a fitted estimator. A classifier has the class of each output."""

    form: Form
    classes_: Array | None

    def predict(self, X: Array) -> Array:
        return self.form.scores(X)[:, 0]

    def predict_proba(self, X: Array) -> Array:
        return self.form.scores(X)
