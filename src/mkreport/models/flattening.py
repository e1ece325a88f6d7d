"""Each built-in estimator, once fitted, as a plain form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression

from mkreport.errors import MkreportError
from mkreport.models.estimators.basis import BasisClassifier, BasisModel
from mkreport.models.estimators.blend import Blend, RandomisedTrees
from mkreport.models.estimators.ensembles import (
    BoostingClassifier,
    BoostingRegressor,
    RescaledTarget,
)
from mkreport.models.estimators.linear import LogLinear
from mkreport.models.estimators.poisson import PoissonGLM
from mkreport.models.estimators.tree import PrunedTree, PrunedTreeClassifier
from mkreport.models.forms import LEAF, Expanded, Form, Linear, Linked, Mean, PlainEstimator, Trees
from mkreport.stats.resamples import Array

_BOOSTERS = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
_FORESTS = (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor)


def plain_estimator(fitted: Any, width: int) -> PlainEstimator:
    """`width` is that of the encoder's matrix."""
    return PlainEstimator(_form(fitted, width), getattr(fitted, "classes_", None))


def _form(fitted: Any, width: int) -> Form:
    match fitted:
        case DummyRegressor() | DummyClassifier():
            constant = getattr(fitted, "predict_proba", fitted.predict)(np.zeros((1, width)))
            return Linked(Linear(np.zeros((width, constant.size))), constant.ravel())
        case RescaledTarget():
            return Linked(_form(fitted.estimator_, width), fitted.shift_, scale=fitted.scale_)
        case BoostingClassifier() | BoostingRegressor():
            return _form(fitted.estimator_, width)
        case Blend():
            return Mean(tuple(_form(part, width) for part in fitted.parts_.values()))
        case RandomisedTrees():
            trees = [_tree(each, each.value[:, :, 0]) for each in fitted.trees_]
            limits = (0, 1) if fitted.has_classes else (-np.inf, np.inf)
            summed = _joined(trees, trees[0].outputs)
            return Linked(summed, fitted.shift_, "identity", fitted.scale_ / len(trees), *limits)
        case PrunedTree():
            return _pruned(fitted)
        case BasisModel():
            link: Any = "logit" if isinstance(fitted, BasisClassifier) else "identity"
            return Linked(Expanded(fitted.basis_, fitted.weights_), fitted.offsets_, link)
        case _ if isinstance(fitted, _BOOSTERS):
            return _boosted(fitted)
        case _ if isinstance(fitted, _FORESTS):
            trees = [_tree(each.tree_, each.tree_.value[:, 0]) for each in fitted.estimators_]
            return Linked(_joined(trees, trees[0].outputs), scale=1 / len(trees))
    return _linear(fitted)


def _linear(fitted: Any) -> Form:
    line = Linked(Linear(np.atleast_2d(fitted.coef_).T), fitted.intercept_)
    match fitted:
        case LogisticRegression():
            return replace(line, link="logit")
        case PoissonGLM():
            return replace(line, link="log", lowest=fitted.limits_[0], highest=fitted.limits_[1])
        case LogLinear():
            shift = fitted.intercept_ + np.log(fitted.smearing_)
            return replace(line, link="log", shift=shift, highest=fitted.highest_)
    return line


def _tree(nodes: Any, values: Array) -> Trees:
    return Trees(
        sizes=np.array([nodes.node_count]),
        feature=nodes.feature.clip(0),
        threshold=nodes.threshold,
        left=nodes.children_left,
        right=nodes.children_right,
        values=values,
        outputs=values.shape[1],
    )


def _pruned(fitted: PrunedTree) -> Trees:
    """The branches that pruning cut away are left out."""
    tree = fitted.tree_
    is_classifier = isinstance(fitted, PrunedTreeClassifier)
    values = tree.values if is_classifier else fitted.node_predictions(tree)[:, None]
    grown = _tree(tree.nodes, values)
    is_kept = tree.is_kept(fitted.alpha_)
    is_leaf, index = (grown.left == LEAF) | ~is_kept[grown.left], is_kept.cumsum() - 1
    return replace(
        grown,
        sizes=np.array([is_kept.sum()]),
        feature=np.where(is_leaf, 0, grown.feature)[is_kept],
        threshold=np.where(is_leaf, 0, grown.threshold)[is_kept],
        left=np.where(is_leaf, LEAF, index[grown.left])[is_kept],
        right=np.where(is_leaf, LEAF, index[grown.right])[is_kept],
        values=values[is_kept],
    )


def _boosted(fitted: Any) -> Form:
    """scikit-learn has no public name for these trees. Only saving reads them."""
    if fitted.is_categorical_ is not None:
        raise MkreportError("boosting cannot be saved with categorical_features. Leave that out.")
    trees = [tree.nodes for trees in fitted._predictors for tree in trees]
    nodes = np.concatenate(trees)
    left, right = (
        np.where(nodes["is_leaf"], LEAF, nodes[side].astype(int)) for side in ("left", "right")
    )
    summed = Trees(
        sizes=np.array([len(tree) for tree in trees]),
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        left=left,
        right=right,
        values=nodes["value"][:, None],
        outputs=fitted.n_trees_per_iteration_,
    )
    links = {"log_loss": "logit", "poisson": "log", "gamma": "log"}
    link: Any = links.get(fitted.loss, "identity")
    return Linked(summed, fitted._baseline_prediction.ravel(), link)


def _joined(trees: Sequence[Trees], outputs: int) -> Trees:
    parts = ("sizes", "feature", "threshold", "left", "right", "values")
    arrays = {part: np.concatenate([getattr(each, part) for each in trees]) for part in parts}
    return Trees(**arrays, outputs=outputs)
