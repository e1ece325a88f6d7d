"""Choose the penalty of Ridge or Lasso on validation folds.

Both work from each fold's Gram matrix, so a whole path of penalties costs one pass over the rows.
scikit-learn's own searches refit Ridge per penalty when the folds are grouped or ordered.
"""

from collections.abc import Callable

import numpy as np
from sklearn import config_context
from sklearn.linear_model import lasso_path

from mkreport.catalog.resamples import Array
from mkreport.models.folds import Fold

_STEPS = 40
# Coefficients with one column per penalty, from centred features and a centred target.
_Path = Callable[[Array, Array], Array]


def _best(matrix: Array, target: Array, folds: list[Fold], alphas: Array, path: _Path) -> float:
    errors = np.zeros(len(alphas))
    for fitted, scored in folds:
        features, mean = matrix[fitted], target[fitted].mean()
        centre = features.mean(axis=0)
        features -= centre
        predicted = (matrix[scored] - centre) @ path(features, target[fitted] - mean)
        predicted -= target[scored, None] - mean
        errors += np.einsum("ij,ij->j", predicted, predicted) / len(scored)
    return float(alphas[errors.argmin()])


def ridge_alpha(matrix: Array, target: Array, folds: list[Fold]) -> float:
    size = len(matrix) * (float(matrix[:10_000].var(axis=0).mean()) or 1.0)
    alphas = size * np.geomspace(1e2, 1e-6, _STEPS)

    def path(features: Array, centred: Array) -> Array:
        if features.shape[1] > len(features):  # the rows' Gram matrix is then the smaller
            strengths, axes = np.linalg.eigh(features @ features.T)
            dual = axes @ ((axes.T @ centred)[:, None] / (strengths[:, None] + alphas))
            return np.asarray(features.T @ dual)
        strengths, axes = np.linalg.eigh(features.T @ features)
        along = axes.T @ (features.T @ centred)
        coefficients: Array = axes @ (along[:, None] / (strengths[:, None] + alphas))
        return coefficients

    return _best(matrix, target, folds, alphas, path)


def lasso_alpha(matrix: Array, target: Array, folds: list[Fold]) -> float:
    # The smallest penalty that drops every feature.
    highest = np.abs(matrix.T @ (target - target.mean())).max() / len(target)
    if highest == 0:
        return 1.0
    alphas = highest * np.geomspace(1, 1e-3, _STEPS)

    def path(features: Array, centred: Array) -> Array:
        coefficients: Array = lasso_path(
            features,
            centred,
            alphas=alphas,
            precompute=features.T @ features,
            Xy=features.T @ centred,
            check_input=False,
            tol=1e-3,
        )[1]
        return coefficients

    with config_context(skip_parameter_validation=True):  # none of them is the user's
        return _best(matrix, target, folds, alphas, path)
