"""Weighted least squares, logistic and Poisson regression by Newton's method, with intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from mkreport.stats.intervals import Z_95
from mkreport.stats.resamples import Array

SINGULAR = 1e-10
_CHUNK_ROWS = 20_000
_MOST_STEPS, _MOST_HALVINGS, _TOLERANCE = 25, 30, 1e-7
# Of the mean. A rate of zero would give a row with an event an infinite deviance.
_LEAST_RATE = 1e-6
_LARGEST_LOG = 100.0


def above_zero(predicted: Array | float, actual: Array) -> Array:
    """The predicted rates, none of them below a millionth of the mean."""
    return np.asarray(np.maximum(predicted, _LEAST_RATE * (actual.mean() or 1.0)))


def poisson_deviances(actual: Array, predicted: Array | float) -> Array:
    """Each row's deviance, per unit of its exposure."""
    rates = above_zero(predicted, actual)
    deviances: Array = 2 * np.maximum(
        scipy.special.xlogy(actual, actual / rates) - actual + rates, 0
    )
    return deviances


@dataclass(frozen=True)
class Family:
    """A distribution with its canonical link. A row's loss is cumulant(η) − yη."""

    link: Callable[[Any], Any]
    mean: Callable[[Array], Array]
    variance: Callable[[Array], Array]
    cumulant: Callable[[Array], Array]


def _exp(logs: Array) -> Array:
    return np.asarray(np.exp(np.minimum(logs, _LARGEST_LOG)))


def _logit(chances: Any) -> Any:
    return scipy.special.logit(chances)


def _expit(linear: Array) -> Array:
    return np.asarray(scipy.special.expit(linear))


GAUSSIAN = Family(np.positive, np.positive, np.ones_like, lambda linear: linear**2 / 2)
BINOMIAL = Family(_logit, _expit, lambda p: p * (1 - p), lambda linear: np.logaddexp(0, linear))
POISSON = Family(np.log, _exp, np.positive, _exp)


def _chunks(matrix: Any) -> Iterator[tuple[slice, Array]]:
    """Some rows at a time, dense, and with a first column of ones."""
    for start in range(0, matrix.shape[0], _CHUNK_ROWS):
        part = matrix[rows := slice(start, start + _CHUNK_ROWS)]
        dense = part.toarray() if scipy.sparse.issparse(part) else part
        yield rows, np.insert(dense, 0, 1.0, axis=1)


def gram_of(matrix: Any, weights: Array) -> Array:
    """XᵀWX, with a first column of ones in X."""
    if scipy.sparse.issparse(matrix):
        design = scipy.sparse.hstack([np.ones((len(weights), 1)), matrix], format="csr")
        return np.asarray((design.T @ design.multiply(weights[:, None])).toarray())
    roots = (part * np.sqrt(weights[rows, None]) for rows, part in _chunks(matrix))
    return np.asarray(sum(root.T @ root for root in roots))


def correlations_of(gram: Array) -> Array:
    norms = np.sqrt(np.diag(gram))
    correlations: Array = gram / np.outer(norms, norms)
    return correlations


def is_identified(gram: Array) -> bool:
    """Whether no column of the matrix behind it follows from the others."""
    return bool(np.diag(gram).all() and np.linalg.eigvalsh(correlations_of(gram))[0] >= SINGULAR)


@dataclass(frozen=True, eq=False)
class Glm:
    """A fit, with the rows that it was made on. The intercept is the first coefficient."""

    family: Family
    matrix: Any
    target: Array
    weights: Array
    coefficients: Array
    fitted: Array
    inverse_information: Array

    def margins(self, exposure: Array | float = 1.0, clusters: Array | None = None) -> Array:
        """Half-widths of 95% intervals. The weights include `exposure`, and the rest is sampling.

        They are sandwich errors (HC3), or Wald's for logistic regression on a simple sample. The
        sandwich is too narrow for a level with few events, so a Poisson fit takes the quasi-Poisson
        error where that is larger.
        """
        units = np.count_nonzero(self.weights)
        freedom = max(units - len(self.coefficients), 1)
        if self.family is BINOMIAL and clusters is None and np.ptp(self.weights) == 0:
            variances = np.diag(self.inverse_information) * self.weights[0]
            return np.asarray(Z_95 * np.sqrt(variances))
        expected = self.family.variance(self.fitted) / exposure
        dispersion = self.dispersion(exposure)
        by_model, by_row = np.zeros((2, len(self.coefficients)))
        by_cluster = np.zeros((0 if clusters is None else clusters.max() + 1, len(by_row)))
        for rows, part in _chunks(self.matrix):
            pulls = part @ self.inverse_information * self.weights[rows, None]
            leverage = np.einsum("ij,ij->i", pulls, part) * self.family.variance(self.fitted[rows])
            # A level with one row is fitted exactly, so its own residual says nothing.
            errors = np.where(
                leverage < 1 - 1e-8,
                (self.target - self.fitted)[rows] / np.maximum(1 - leverage, 1e-8),
                np.sqrt(dispersion * expected[rows]),
            )
            by_model += dispersion * expected[rows] @ pulls**2
            by_row += errors**2 @ pulls**2
            if clusters is not None:
                cells = (clusters[rows], np.arange(len(errors)))
                by_cluster += (
                    scipy.sparse.coo_array((errors, cells), (len(by_cluster), len(errors))) @ pulls
                )
        variances = np.maximum(by_row, by_model) if self.family is POISSON else by_row
        margins = scipy.special.stdtrit(freedom, 0.975) * np.sqrt(variances)
        if (count := len(by_cluster)) > 1:
            between = (by_cluster**2).sum(axis=0) * count / (count - 1)
            margins = np.maximum(
                margins, scipy.special.stdtrit(count - 1, 0.975) * np.sqrt(between)
            )
        return np.asarray(margins)

    def dispersion(self, exposure: Array | float = 1.0) -> float:
        """Pearson's estimate of how many times more the rows vary than the family says.

        Where most counts are zero, one event in a moment of exposure would decide it, so each row
        is then weighted by its expected count.
        """
        squares = (self.target - self.fitted) ** 2 * exposure / self.family.variance(self.fitted)
        units, weights = np.count_nonzero(self.weights), self.weights / exposure
        if self.family is POISSON and 2 * np.count_nonzero(self.target) < len(self.target):
            weights = self.weights * self.fitted
        average = np.average(squares, weights=weights)
        return float(average * units / max(units - len(self.coefficients), 1))


def fit_glm(
    family: Family, matrix: Any, target: Array, weights: Array, penalty: float = 0.0
) -> Glm | None:
    """Minimise the weighted loss, plus half the penalty times each squared slope.

    None if no one finite fit is best: a column follows from the others, or separates the outcomes.
    """
    penalties = np.append(0.0, np.full(matrix.shape[1], penalty))
    coefficients = np.zeros(len(penalties))
    coefficients[0] = family.link(np.average(target, weights=weights))

    def predicted(trial: Array) -> Array:
        return np.asarray(trial[0] + matrix @ trial[1:])

    def loss(trial: Array) -> float:
        linear = predicted(trial)
        return float(
            weights @ (family.cumulant(linear) - target * linear) + penalties @ trial**2 / 2
        )

    for _ in range(_MOST_STEPS):
        fitted = family.mean(predicted(coefficients))
        information = gram_of(matrix, weights * family.variance(fitted)) + np.diag(penalties)
        if not is_identified(information):
            return None
        inverse, errors = np.linalg.inv(information), weights * (target - fitted)
        step = inverse @ (np.append(errors.sum(), errors @ matrix) - penalties * coefficients)
        if family is GAUSSIAN or np.abs(predicted(step)).max() < _TOLERANCE:
            coefficients = coefficients + step
            fitted = family.mean(predicted(coefficients))
            return Glm(family, matrix, target, weights, coefficients, fitted, inverse)
        reached = loss(coefficients)
        for _ in range(_MOST_HALVINGS):
            if loss(coefficients + step) <= reached + 1e-12 * abs(reached):
                break
            step /= 2
        coefficients = coefficients + step
    return None
