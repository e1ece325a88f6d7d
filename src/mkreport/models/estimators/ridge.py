"""Ridge regression at many penalties from one eigendecomposition, and the search for the best."""

from dataclasses import dataclass

import numpy as np

from mkreport.plan.validation import Fold, Validation
from mkreport.stats.resamples import Array, part_of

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

    def __init__(
        self, matrix: Array, targets: Array, penalties: Array, weights: Array | None
    ) -> None:
        self.centre, self.mean = (np.average(x, 0, weights) for x in (matrix, targets))
        centred, targets = matrix - self.centre, targets - self.mean
        self._weights = np.ones((len(matrix), 1)) if weights is None else weights[:, None]
        if weights is not None:
            centred, targets = (x * np.sqrt(self._weights) for x in (centred, targets))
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
            squares = ((matrix - self.centre) @ self._eigenvectors) ** 2 * self._weights
        one_minus_leverage = 1 - self._weights / self._weights.sum() - squares @ self._shrinkage
        residuals = self.residuals(matrix, targets)
        residuals /= np.maximum(one_minus_leverage, 1e-12)[:, :, None]
        return residuals


def _fold_residuals(
    matrix: Array, targets: Array, penalties: Array, folds: list[Fold], weights: Array | None
) -> list[Array]:
    paths = (_Path(matrix[f], targets[f], penalties, part_of(weights, f)) for f, _ in folds)
    return [p.residuals(matrix[s], targets[s]) for p, (_, s) in zip(paths, folds, strict=True)]


def _errors(residuals: list[Array], folds: list[Fold], weights: Array | None) -> Array:
    """For each penalty, the mean of the folds' mean squared errors."""
    errors = [
        np.average(np.einsum("ijk,ijk->ij", fold, fold), 0, part_of(weights, scored))
        for fold, (_, scored) in zip(residuals, folds, strict=True)
    ]
    return np.asarray(np.mean(errors, axis=0) / residuals[0].shape[2])


def ridge_alpha(
    matrix: Array, target: Array, folds: list[Fold], weights: Array | None = None
) -> float:
    """The penalty that does best on those folds."""
    penalties = len(matrix) * (float(matrix[:10_000].var(axis=0).mean()) or 1.0) * _PENALTIES
    residuals = _fold_residuals(matrix, target[:, None], penalties, folds, weights)
    return float(penalties[_errors(residuals, folds, weights).argmin()])


def best_ridge(
    basis: Array, targets: Array, validation: Validation, weights: Array | None = None
) -> RidgeFit:
    """The fit at the best penalty: by leave-one-out, unless rows come in groups or time order."""
    penalties = (len(basis) * float(basis.var(axis=0).mean()) or 1.0) * _BASIS_PENALTIES
    whole, every = _Path(basis, targets, penalties, weights), np.arange(len(basis))
    if validation.is_independent:
        folds, residuals = [(every, every)], [whole.leave_one_out_residuals(basis, targets)]
    else:
        folds = validation.inner_folds[-_BASIS_FOLDS:]
        residuals = _fold_residuals(basis, targets, penalties, folds, weights)
    scored, errors = np.concatenate([s for _, s in folds]), _errors(residuals, folds, weights)
    best = int(errors.argmin())
    coef = whole.coef[:, best].copy()
    unseen = targets[scored] - np.concatenate([fold[:, best] for fold in residuals])
    intercept = whole.mean - whole.centre @ coef
    return RidgeFit(float(penalties[best]), float(errors[best]), coef, intercept, scored, unseen)
