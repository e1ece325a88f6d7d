"""A linear model's coefficients in the data's own units, and how far they can be trusted."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from mkreport.catalog import BUILT_INS
from mkreport.evaluation.candidates import Candidate
from mkreport.models.encoder import CategoryCoding, Encoder
from mkreport.models.features import FeatureRows
from mkreport.models.scores import ScoreCoding
from mkreport.models.table_model import TableModel
from mkreport.plan.plan import Plan
from mkreport.record import Level
from mkreport.sections.drivers.record import Coefficients, Term
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME

_CHUNK_ROWS = 50_000
# These leave the fit a maximum of the likelihood under an L2 penalty, so Wald's intervals hold.
_PLAIN_LOGISTIC = {"C", "alpha", "max_iter", "tol", "solver", "penalty", "random_state"}
# Up to this strength, the penalty moves no coefficient visibly.
_NO_PENALTY = 1e-6
SINGULAR = 1e-10
_HIGHEST = 1e6


class _Name(NamedTuple):
    column: str
    level: Level | None = None
    reference: Level | None = None
    shift: float = 0.0
    scale: float = 1.0
    # Its coefficient is of a learnt score, and means nothing to a reader.
    is_score: bool = False

    @property
    def marks_missing(self) -> bool:
        return self.level is not None and self.reference is None


def dropped_columns(model: TableModel) -> tuple[str, ...]:
    assert model.encoder_ is not None
    pairs = zip(model.encoder_.codings_, model.encoder_.blocks_, strict=True)
    return tuple(coding.name for coding, block in pairs if not model.estimator_.coef_[block].any())


def coefficients_of(candidate: Candidate, model: TableModel, plan: Plan) -> Coefficients | None:
    """The coefficients, with any intervals, of a model that was fitted on all training rows."""
    dataset, rows = plan.dataset, plan.final.train
    estimator, encoder = model.estimator_, model.encoder_
    assert encoder is not None
    matrix = encoder.transform(FeatureRows.of_dataset(dataset, rows))
    names = _term_names(encoder)
    if not names or len(getattr(estimator, "classes_", ())) != len(dataset.task.classes):
        return None
    shifts, scales = np.array([(name.shift, name.scale) for name in names]).T
    sign, is_logistic = dataset.task.sign, candidate.kind == "logistic"
    values = sign * np.atleast_2d(estimator.coef_) / scales
    intercepts = sign * np.atleast_1d(estimator.intercept_) - values @ shifts
    is_plain = plan.validation.is_independent and len(names) < len(rows) - 1
    margins, residuals = None, None
    if is_plain and candidate.kind == "ols" and not candidate.params:
        residuals = dataset.target[rows] - estimator.predict(matrix)
    if is_plain and is_logistic and len(values) == 1 and set(candidate.params) <= _PLAIN_LOGISTIC:
        margins = _wald_margins(estimator, matrix)
    matrix -= matrix.mean(axis=0)
    gram = matrix.T @ matrix
    if residuals is not None:
        margins = _robust_margins(matrix, gram, residuals)
    unlisted = _rests_on_few_rows(matrix) & (not dataset.shows_rows)
    spreads = np.sqrt(np.diag(gram) / len(matrix))
    terms = tuple(
        Term(
            column=name.column,
            level=name.level,
            reference=name.reference,
            values=tuple(values[:, index].tolist()),
            low=None if margins is None else values[0, index] - margins[index] / name.scale,
            high=None if margins is None else values[0, index] + margins[index] / name.scale,
            standard_deviation=spreads[index] * name.scale,
        )
        for index, name in enumerate(names)
        if not (unlisted[index] or name.is_score)
    )
    indexes: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if not (name.marks_missing or name.is_score):
            indexes.setdefault(name.column, []).append(index)
    return Coefficients(
        model=candidate.key,
        intercepts=tuple(intercepts.tolist()),
        terms=terms,
        unlisted=int(unlisted.sum()),
        # With few rows for each term, chance alone makes every column look determined.
        inflation=inflation_of(gram, indexes) if 2 * len(names) < len(rows) else {},
        logs_target=BUILT_INS[candidate.kind].logs_target,
        penalised=_penalty(estimator) > 0 if is_logistic else candidate.kind != "ols",
    )


def _rests_on_few_rows(matrix: Array) -> Array:
    """Whether each term sets apart so few rows that its coefficient gives their targets away."""
    # Where all but a few rows share a value, it is the median of any ten.
    usual = np.median(matrix[: 2 * FEWEST_ROWS_TO_NAME], axis=0)
    few: Array = (matrix != usual).sum(axis=0) < FEWEST_ROWS_TO_NAME
    return few


def _term_names(encoder: Encoder) -> list[_Name]:
    names: list[_Name] = []
    for coding in encoder.codings_:
        if isinstance(coding, CategoryCoding):
            shifts, scales = (
                np.broadcast_to(x, coding.width) for x in (coding.shift, coding.scale)
            )
            each = zip(coding.levels[1:], shifts, scales, strict=True)
            names += [_Name(coding.name, level, coding.levels[0], *rest) for level, *rest in each]
        elif isinstance(coding, ScoreCoding):
            names += [_Name(coding.name, is_score=True)] * coding.width
        else:
            names.append(_Name(coding.name, shift=coding.shift, scale=coding.scale))
            names += [_Name(coding.name, Level(kind="gap"))] * coding.marks_missing
    return names


def _penalty(logistic: Any) -> float:
    strength = float(logistic.alpha if hasattr(logistic, "alpha") else 1 / logistic.C)
    unpenalised = getattr(logistic, "penalty", "l2") is None or strength <= _NO_PENALTY
    return 0.0 if unpenalised else strength


def _wald_margins(logistic: Any, matrix: Array) -> Array | None:
    """Half-widths of 95% intervals, from the curvature of the penalised likelihood."""
    if getattr(logistic, "penalty", "l2") in ("l1", "elasticnet") or logistic.l1_ratio:
        return None
    information = np.diag([0.0, *[_penalty(logistic)] * matrix.shape[1]])
    for start in range(0, len(matrix), _CHUNK_ROWS):
        part = matrix[start : start + _CHUNK_ROWS]
        weights = np.sqrt(logistic.predict_proba(part).prod(axis=1))[:, None]
        weighted = np.hstack([weights, part * weights])
        information += weighted.T @ weighted
    if not _is_identified(information):
        return None
    margins: Array = ndtri(0.975) * np.sqrt(np.diag(np.linalg.inv(information))[1:])
    return margins


def _is_identified(gram: Array) -> bool:
    return bool(np.diag(gram).all() and np.linalg.eigvalsh(correlations_of(gram))[0] >= SINGULAR)


def _robust_margins(centred: Array, gram: Array, residuals: Array) -> Array | None:
    """Half-widths of 95% intervals (HC3), or None where the coefficients are not identified."""
    rows, width = centred.shape
    degrees_of_freedom = rows - width - 1
    if not _is_identified(gram):
        return None
    inverse, variances = np.linalg.inv(gram), np.zeros(width)
    usual = np.sqrt(residuals @ residuals / degrees_of_freedom)
    for start in range(0, rows, _CHUNK_ROWS):
        part = slice(start, start + _CHUNK_ROWS)
        influence = centred[part] @ inverse
        one_minus_leverage = 1 - 1 / rows - np.einsum("ij,ij->i", influence, centred[part])
        # A level with one row is fitted exactly, so its own residual says nothing.
        errors = np.where(
            one_minus_leverage > 1e-8, residuals[part] / np.maximum(one_minus_leverage, 1e-8), usual
        )
        variances += errors**2 @ influence**2
    margins: Array = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variances)
    return margins


def correlations_of(gram: Array) -> Array:
    norms = np.sqrt(np.diag(gram))
    correlations: Array = gram / np.outer(norms, norms)
    return correlations


def inflation_of(gram: Array, indexes: Mapping[str, list[int]]) -> dict[str, float]:
    """`indexes` gives each original column's terms in the Gram matrix of the centred features.

    The factor is taken per degree of freedom, so it is the usual one for a number column. It is
    capped where a dependence is exact.
    """
    varying = {name: [p for p in found if gram[p, p] > 0] for name, found in indexes.items()}
    every = [index for found in varying.values() for index in found]
    correlations = correlations_of(gram[np.ix_(every, every)])
    eigenvalues, eigenvectors = np.linalg.eigh(correlations)
    scaled = eigenvectors / np.sqrt(np.maximum(eigenvalues, SINGULAR))
    factors, start = {}, 0
    for name, found in varying.items():
        if found:
            own = slice(start, start := start + len(found))
            parts = (correlations[own, own], scaled[own] @ scaled[own].T)
            logarithm = sum(np.linalg.slogdet(part)[1] for part in parts) / len(found)
            factors[name] = min(float(np.exp(logarithm)), _HIGHEST)
    return factors
