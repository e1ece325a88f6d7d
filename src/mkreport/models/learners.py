"""How each kind of model is fitted on the training part of a split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge

from mkreport.catalog.models import BASELINE, BUILT_INS
from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.errors import MkreportError, suggestion
from mkreport.evaluation.contenders import ESTIMATOR, Contender
from mkreport.evaluation.training import Training
from mkreport.models import effort
from mkreport.models.encoding import Encoding, exact_rescaling
from mkreport.models.fitted import Fitted, all_classes, own_columns
from mkreport.models.penalties import lasso_alpha, ridge_alpha
from mkreport.models.tree.pruning import TREE_PARAMETERS, Pruner


def _linear_settings(training: Training) -> dict[str, Any]:
    return {}


def _lasso_settings(training: Training) -> dict[str, Any]:
    return {"precompute": True, "max_iter": 5_000}


def _logistic_settings(training: Training) -> dict[str, Any]:
    return {"max_iter": 1_000}


def _boosting_settings(training: Training) -> dict[str, Any]:
    leaves, rounds, rate = effort.boosting_shape(len(training.dataset.target))
    return {
        "max_leaf_nodes": leaves,
        "max_iter": rounds,
        "learning_rate": rate,
        "min_samples_leaf": int(np.clip(len(training.rows) // 20, 2, 20)),
        "l2_regularization": 1.0,
        # Early stopping would validate on random rows, whatever the groups or the time order.
        "early_stopping": False,
        "random_state": training.seed,
    }


def _forest_settings(training: Training) -> dict[str, Any]:
    rows = len(training.dataset.target)
    leaf = max(2, effort.smallest_leaf(rows) // 5)
    return {"min_samples_leaf": leaf, "random_state": training.seed}


@dataclass(frozen=True)
class _Recipe:
    regressor: Any
    classifier: Any
    settings: Callable[[Training], dict[str, Any]]
    tune_alpha: Callable[..., float] | None = None

    def estimator_for(self, dataset: Dataset) -> Any:
        return self.classifier if dataset.class_count else self.regressor


_RECIPES = {
    "ols": _Recipe(LinearRegression, None, _linear_settings),
    "ridge": _Recipe(Ridge, None, _linear_settings, ridge_alpha),
    "lasso": _Recipe(Lasso, None, _lasso_settings, lasso_alpha),
    "logistic": _Recipe(None, LogisticRegression, _logistic_settings),
    "boosting": _Recipe(
        HistGradientBoostingRegressor, HistGradientBoostingClassifier, _boosting_settings
    ),
    "forest": _Recipe(RandomForestRegressor, RandomForestClassifier, _forest_settings),
}


def check_params(contender: Contender, dataset: Dataset) -> None:
    if contender.kind not in BUILT_INS:
        return
    known: Any = TREE_PARAMETERS if contender.kind == "tree" else ()
    if contender.kind in _RECIPES:
        known = _RECIPES[contender.kind].estimator_for(dataset)().get_params()
    for name in contender.params:
        if name not in known:
            hint = suggestion(name, known) if known else "It takes none."
            raise MkreportError(f"the model {contender.key!r} has no parameter {name!r}. {hint}")


def fit(contender: Contender, training: Training) -> Fitted:
    if contender.kind == BASELINE or np.ptp(training.target) == 0:
        return _constant(training)
    if contender.kind == ESTIMATOR:
        return _users_estimator(contender, training)
    if contender.kind == "tree":
        pruner = Pruner(training, contender.params)
        return pruned_tree(pruner, pruner.selected())
    return _built_in(contender, training)


def _constant(training: Training) -> Fitted:
    dataset, target = training.dataset, training.target
    if dataset.class_count:
        shares = np.bincount(target, minlength=dataset.class_count) / len(target)
        guess = Predictions.from_probabilities(shares[None, :], dataset.positive)
    else:
        guess = Predictions(np.array([target.mean()]))
    return Fitted(Encoding((), False), lambda inputs: guess.take(np.zeros(len(inputs), np.intp)))


def pruned_tree(pruner: Pruner, step: int) -> Fitted:
    alpha, estimator = pruner.alphas[step], pruner.tree.estimator
    by_node = pruner.node_predictions(pruner.tree).take(pruner.tree.leaf_of(alpha))
    tuned = {"ccp_alpha": alpha * pruner.unit} if pruner.selection in ("min", "one-se") else {}
    return Fitted(pruner.encoding, lambda matrix: by_node.take(estimator.apply(matrix)), tuned)


def _built_in(contender: Contender, training: Training) -> Fitted:
    recipe, is_linear = _RECIPES[contender.kind], BUILT_INS[contender.kind].linear
    class_count, positive = training.dataset.class_count, training.dataset.positive
    encoding, matrix = training.encoded(contender.scale if is_linear else "tree")
    target, tuned = training.target, {}
    if recipe.tune_alpha and "alpha" not in contender.params:
        tuned["alpha"] = recipe.tune_alpha(matrix, target, training.tuning_folds)
    estimator = recipe.estimator_for(training.dataset)()
    estimator.set_params(**{**recipe.settings(training), **tuned, **contender.params})
    shift, scale = (0.0, 1.0) if is_linear or class_count else exact_rescaling(target)
    estimator.fit(matrix, target if class_count else (target - shift) / scale)

    def predict(inputs: Array) -> Predictions:
        if not class_count:
            return Predictions(estimator.predict(inputs) * scale + shift)
        probabilities = all_classes(
            estimator.predict_proba(inputs), estimator.classes_, class_count
        )
        return Predictions.from_probabilities(probabilities, positive)

    return Fitted(encoding, predict, tuned, estimator if is_linear else None)


def _users_estimator(contender: Contender, training: Training) -> Fitted:
    dataset, estimator = training.dataset, clone(contender.estimator)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, training.seed))
    encoding = None
    if contender.wants_frame:
        inputs = own_columns(dataset, training.rows)
    else:
        encoding, shared = training.encoded(contender.scale)
        inputs = shared.copy()  # an estimator may write to what it is given
    classes = np.array(dataset.class_values)
    estimator.fit(inputs, classes[training.target] if len(classes) else training.target.copy())

    def indexes(labels: Any) -> Array:
        distinct, places = np.unique(np.ravel(labels), return_inverse=True)
        known = classes.tolist()
        return np.array([known.index(label) for label in distinct.tolist()])[places]

    def predict(inputs: Any) -> Predictions:
        predicted = estimator.predict(inputs.copy())
        if not len(classes):
            return Predictions(np.asarray(predicted, dtype=float).reshape(len(inputs)))
        if not hasattr(estimator, "predict_proba"):
            return Predictions(indexes(predicted))
        probabilities = np.asarray(estimator.predict_proba(inputs.copy()), dtype=float)
        full = all_classes(probabilities, indexes(estimator.classes_), len(classes))
        return Predictions(indexes(predicted), full)

    return Fitted(encoding, predict)
