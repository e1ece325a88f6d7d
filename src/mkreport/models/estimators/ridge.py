"""Ridge regression on a basis, with its penalty chosen from one decomposition."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.linear_model import lasso_path

from mkreport.plan.validation import Fold, Validation
from mkreport.stats.resamples import Array

# As shares of the basis's mean sum of squares, largest first.
_PENALTIES = np.geomspace(1e4, 1e-5, 19)
_VALIDATION_FOLDS = 2
_STEPS = 40
# Coefficients with one column per penalty, from centred features and a centred target.
_Path = Callable[[Array, Array], Array]


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """With one column per target. `unseen` predicts the rows `scored` without training on them."""

    penalty: float
    error: float
    coef: Array
    intercept: Array
    scored: Array
    unseen: Array


class _Decomposition:
    def __init__(self, basis: Array, targets: Array) -> None:
        self.centre, self.mean = basis.mean(axis=0), targets.mean(axis=0)
        centred = basis - self.centre
        strengths, self.axes = np.linalg.eigh(centred.T @ centred)
        self.strengths = np.maximum(strengths, 0)
        self.along = self.axes.T @ (centred.T @ (targets - self.mean))

    def rotated(self, basis: Array) -> Array:
        rotated: Array = (basis - self.centre) @ self.axes
        return rotated

    def weights(self, penalty: float) -> Array:
        weights: Array = self.along / (self.strengths + penalty)[:, None]
        return weights


def best_ridge(basis: Array, targets: Array, validation: Validation) -> RidgeFit:
    """Each row is left out in turn, unless rows come in groups or in time order."""
    whole = _Decomposition(basis, targets)
    penalties = (float(whole.strengths.mean()) or 1.0) * _PENALTIES
    if validation.is_independent:
        scored, rotated = np.arange(len(basis)), whole.rotated(basis)
        leverages = rotated**2 @ (1 / (whole.strengths[:, None] + penalties)) + 1 / len(basis)
        slack = np.maximum(1 - leverages, 1e-12)
        unseen = [
            targets - (targets - whole.mean - rotated @ whole.weights(penalty)) / slack[:, [step]]
            for step, penalty in enumerate(penalties)
        ]
    else:
        folds = validation.inner_folds[-_VALIDATION_FOLDS:]
        parts = [_Decomposition(basis[fitted], targets[fitted]) for fitted, _ in folds]
        pairs = [(p, p.rotated(basis[fold[1]])) for p, fold in zip(parts, folds, strict=True)]
        scored = np.concatenate([fold[1] for fold in folds])
        unseen = [
            np.concatenate([rotated @ part.weights(penalty) + part.mean for part, rotated in pairs])
            for penalty in penalties
        ]
    errors = [float(np.mean((predicted - targets[scored]) ** 2)) for predicted in unseen]
    step = int(np.argmin(errors))
    coef = whole.axes @ whole.weights(penalties[step])
    intercept = whole.mean - whole.centre @ coef
    return RidgeFit(float(penalties[step]), errors[step], coef, intercept, scored, unseen[step])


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
