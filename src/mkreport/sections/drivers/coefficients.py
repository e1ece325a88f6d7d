"""A linear model's coefficients in the data's own units, and how far they can be trusted."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mkreport.catalog import BUILT_INS
from mkreport.evaluation.candidates import Candidate
from mkreport.models.encoder import CategoryCoding, Encoder
from mkreport.models.features import FeatureRows
from mkreport.models.scores import ScoreCoding
from mkreport.models.table_model import TableModel
from mkreport.plan.plan import Plan
from mkreport.record import Level
from mkreport.sections.drivers.record import HIGHEST_INFLATION, Coefficients, Term
from mkreport.stats.glm import (
    BINOMIAL,
    GAUSSIAN,
    POISSON,
    SINGULAR,
    Glm,
    correlations_of,
    fit_glm,
    gram_of,
)
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME

_FAMILIES = {"logistic": BINOMIAL, "poisson": POISSON}
# Of the rarer class, or with an event, for a fit to do without a penalty.
_ROWS_PER_TERM = 5
# With fewer groups or blocks, sandwich errors are too narrow.
_FEWEST_CLUSTERS = 30
# These leave the fit a maximum of the likelihood under an L2 penalty, so Wald's intervals hold.
_PLAIN_LOGISTIC = {"C", "alpha", "max_iter", "tol", "solver", "penalty", "random_state"}
# Up to this strength, the penalty moves no coefficient visibly.
_NO_PENALTY = 1e-6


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
    weights, sign = dataset.weights[rows], dataset.task.sign
    centres = np.average(matrix, axis=0, weights=weights)
    unlisted = _rests_on_few_rows(matrix) & (not dataset.shows_rows)
    matrix -= centres
    slopes, intercepts = np.atleast_2d(estimator.coef_), np.atleast_1d(estimator.intercept_)
    has_penalty = _has_penalty(candidate, estimator)
    fit, penalty, margins = None, 0.0, None
    # On the training rows, a learnt score knows their targets.
    if len(slopes) == 1 and not any(name.is_score for name in names):
        fit, penalty = _glm(candidate, estimator, matrix, dataset.target[rows], weights)
    if fit is not None:
        slopes = fit.coefficients[None, 1:]
        intercepts = fit.coefficients[0] - slopes @ centres
        clusters = plan.validation.clusters(rows)
        if clusters is None or clusters.max() + 1 >= _FEWEST_CLUSTERS:
            exposure = 1.0 if dataset.exposure is None else dataset.exposure[rows]
            margins = fit.margins(exposure, clusters)[1:]
    shifts, scales = np.array([(name.shift, name.scale) for name in names]).T
    values = sign * slopes / scales
    intercepts = sign * intercepts - values @ shifts
    gram = gram_of(matrix, weights)[1:, 1:]
    spreads = np.sqrt(np.diag(gram) / weights.sum())
    is_refitted = has_penalty and fit is not None and not penalty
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
        logs_target=BUILT_INS[candidate.kind].log_link,
        penalised=has_penalty and not is_refitted,
        refitted=is_refitted,
    )


def _glm(
    candidate: Candidate, estimator: Any, matrix: Array, target: Array, weights: Array
) -> tuple[Glm | None, float]:
    """The model's terms as a GLM, and its penalty: none, if the rows allow and none was asked for.

    Otherwise only logistic regression, whose own penalty is a light one, still gets intervals.
    """
    kind, terms = candidate.kind, matrix.shape[1] + 1
    family, rows = _FAMILIES.get(kind, GAUSSIAN), np.count_nonzero(weights)
    events = rows if family is GAUSSIAN else np.count_nonzero(target * weights)
    events = min(events, rows - events) if family is BINOMIAL else events
    target = np.log(target) if BUILT_INS[kind].logs_target else target * 1.0
    enough = _ROWS_PER_TERM * terms if _has_penalty(candidate, estimator) else terms + 1
    if (
        not candidate.params
        and events >= enough
        and (fit := fit_glm(family, matrix, target, weights))
    ):
        return fit, 0.0
    is_ridge = family is BINOMIAL and not estimator.l1_ratio and terms < rows
    if not is_ridge or not set(candidate.params) <= _PLAIN_LOGISTIC:
        return None, 0.0
    if getattr(estimator, "penalty", "l2") in ("l1", "elasticnet"):
        return None, 0.0
    return fit_glm(family, matrix, target, weights, _penalty(estimator)), _penalty(estimator)


def _has_penalty(candidate: Candidate, estimator: Any) -> bool:
    if candidate.kind == "poisson":
        return bool(candidate.params) or hasattr(estimator, "tuned_")
    return _penalty(estimator) > 0 if candidate.kind == "logistic" else candidate.kind != "ols"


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
            factors[name] = min(float(np.exp(logarithm)), HIGHEST_INFLATION)
    return factors
