"""Ridge regression at many penalties from one eigendecomposition, and the search for the best."""

from dataclasses import dataclass

import numpy as np

from mkreport.plan.validation import Fold, Validation
from mkreport.stats.resamples import Array

# As shares of the columns' mean sum of squares, largest first. A basis is one of several that are
# tried in each fit, so it gets fewer penalties and fewer folds.
_PENALTIES, _BASIS_PENALTIES = np.geomspace(1e2, 1e-6, 40), np.geomspace(1e4, 1e-5, 19)
_BASIS_FOLDS = 2


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """With one column per target. `unseen` predicts the rows `scored` without training on them."""

    penalty: float
    error: float
    coef: Array
    intercept: Array
    scored: Array
    unseen: Array


class _Path:
    """The fits to some rows. Arrays have an axis for penalties, and last one for targets."""

    def __init__(self, matrix: Array, targets: Array, penalties: Array) -> None:
        self.centre, self.mean = matrix.mean(axis=0), targets.mean(axis=0)
        centred, targets = matrix - self.centre, targets - self.mean
        # With more columns than rows, the rows' Gram matrix is the smaller one.
        self._is_wide = centred.shape[1] > len(centred)
        gram = centred @ centred.T if self._is_wide else centred.T @ centred
        eigenvalues, self._eigenvectors = np.linalg.eigh(gram)
        self._eigenvalues = np.maximum(eigenvalues, 0)
        self._shrinkage = 1 / (self._eigenvalues[:, None] + penalties)
        projected = self._eigenvectors.T @ (targets if self._is_wide else centred.T @ targets)
        solved = np.tensordot(
            self._eigenvectors, self._shrinkage[:, :, None] * projected[:, None], 1
        )
        self.coef: Array = np.tensordot(centred.T, solved, 1) if self._is_wide else solved

    def residuals(self, matrix: Array, targets: Array) -> Array:
        residuals: Array = np.tensordot(self.centre - matrix, self.coef, 1)
        residuals += (targets - self.mean)[:, None]
        return residuals

    def leave_one_out_residuals(self, matrix: Array, targets: Array) -> Array:
        """For the rows that were fitted: each one's residual, had it been left out."""
        if self._is_wide:
            squares = self._eigenvectors**2 * self._eigenvalues
        else:
            squares = ((matrix - self.centre) @ self._eigenvectors) ** 2
        one_minus_leverage = 1 - 1 / len(matrix) - squares @ self._shrinkage
        residuals = self.residuals(matrix, targets)
        residuals /= np.maximum(one_minus_leverage, 1e-12)[:, :, None]
        return residuals


def _fold_residuals(
    matrix: Array, targets: Array, penalties: Array, folds: list[Fold]
) -> list[Array]:
    return [
        _Path(matrix[fitted], targets[fitted], penalties).residuals(matrix[scored], targets[scored])
        for fitted, scored in folds
    ]


def _errors(residuals: list[Array]) -> Array:
    """For each penalty, the mean of the folds' mean squared errors."""
    errors = [np.einsum("ijk,ijk->j", fold, fold) / fold[:, 0].size for fold in residuals]
    return np.asarray(np.mean(errors, axis=0))


def ridge_alpha(matrix: Array, target: Array, folds: list[Fold]) -> float:
    """The penalty that does best on those folds."""
    penalties = len(matrix) * (float(matrix[:10_000].var(axis=0).mean()) or 1.0) * _PENALTIES
    residuals = _fold_residuals(matrix, target[:, None], penalties, folds)
    return float(penalties[_errors(residuals).argmin()])


def best_ridge(basis: Array, targets: Array, validation: Validation) -> RidgeFit:
    """The fit at the best penalty: by leave-one-out, unless rows come in groups or time order."""
    penalties = (len(basis) * float(basis.var(axis=0).mean()) or 1.0) * _BASIS_PENALTIES
    whole = _Path(basis, targets, penalties)
    if validation.is_independent:
        scored, residuals = np.arange(len(basis)), [whole.leave_one_out_residuals(basis, targets)]
    else:
        folds = validation.inner_folds[-_BASIS_FOLDS:]
        scored = np.concatenate([fold[1] for fold in folds])
        residuals = _fold_residuals(basis, targets, penalties, folds)
    errors = _errors(residuals)
    best = int(errors.argmin())
    coef = whole.coef[:, best].copy()
    unseen = targets[scored] - np.concatenate([fold[:, best] for fold in residuals])
    intercept = whole.mean - whole.centre @ coef
    return RidgeFit(float(penalties[best]), float(errors[best]), coef, intercept, scored, unseen)
