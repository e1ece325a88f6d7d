"""A linear model's coefficients in the data's own units, and how far they can be trusted."""

import numpy as np
from scipy.special import stdtrit

from mkreport.catalog.resamples import Array
from mkreport.evaluation.contenders import Contender
from mkreport.evaluation.training import Training
from mkreport.models.encoding import CategoryCoding, Encoding
from mkreport.models.fitted import Fitted
from mkreport.results.fit import Coefficients, Level, Term

_HIGHEST_INFLATION = 1e6
_SINGULAR = 1e-10
_CHUNK_ROWS = 50_000


def dropped_columns(fitted: Fitted) -> tuple[str, ...]:
    assert fitted.encoding is not None
    pairs = zip(fitted.encoding.codings, fitted.encoding.blocks, strict=True)
    return tuple(c.column.name for c, block in pairs if not fitted.linear.coef_[block].any())


def coefficients_of(
    contender: Contender, fitted: Fitted, training: Training
) -> Coefficients | None:
    dataset, estimator = training.dataset, fitted.linear
    encoding, matrix = training.encoded(contender.scale)
    names = _term_names(encoding)
    if not names or len(getattr(estimator, "classes_", ())) != dataset.class_count:
        return None
    shifts, scales = (
        np.concatenate([np.broadcast_to(getattr(c, part), c.width) for c in encoding.codings])
        for part in ("shift", "scale")
    )
    # scikit-learn's two-class coefficients are for its second class.
    sign = -1 if dataset.positive == 0 else 1
    values = sign * np.atleast_2d(estimator.coef_) / scales
    intercepts = sign * np.atleast_1d(estimator.intercept_) - values @ shifts
    centred = matrix - matrix.mean(axis=0)
    gram = centred.T @ centred
    spreads = np.sqrt(np.diag(gram) / len(matrix))
    margins = None
    if contender.kind == "ols" and not contender.params and not (dataset.group or dataset.time):
        margins = _robust_margins(centred, gram, training.target - estimator.predict(matrix))
    terms = tuple(
        Term(
            column=column,
            level=level,
            reference=reference,
            values=tuple(values[:, place].tolist()),
            low=None if margins is None else values[0, place] - margins[place] / scales[place],
            high=None if margins is None else values[0, place] + margins[place] / scales[place],
            standard_deviation=spreads[place] * scales[place],
        )
        for place, (column, level, reference) in enumerate(names)
    )
    numbers = [place for place, term in enumerate(terms) if term.level is None and spreads[place]]
    inflation = _inflation(gram[np.ix_(numbers, numbers)])
    return Coefficients(
        model=contender.key,
        intercepts=tuple(intercepts.tolist()),
        terms=terms,
        inflation={terms[p].column: factor for p, factor in zip(numbers, inflation, strict=True)},
    )


def _term_names(encoding: Encoding) -> list[tuple[str, Level | None, Level | None]]:
    names: list[tuple[str, Level | None, Level | None]] = []
    for coding in encoding.codings:
        if isinstance(coding, CategoryCoding):
            names += [(coding.column.name, level, coding.levels[0]) for level in coding.levels[1:]]
        else:
            names.append((coding.column.name, None, None))
    return names


def _correlations(gram: Array) -> Array:
    norms = np.sqrt(np.diag(gram))
    correlations: Array = gram / np.outer(norms, norms)
    return correlations


def _inflation(gram: Array) -> list[float]:
    """The diagonal of the inverse correlation matrix, capped where a dependence is exact."""
    strengths, axes = np.linalg.eigh(_correlations(gram))
    factors = (axes**2 / np.maximum(strengths, _SINGULAR)).sum(axis=1)
    return [min(float(factor), _HIGHEST_INFLATION) for factor in factors]


def _robust_margins(centred: Array, gram: Array, residuals: Array) -> Array | None:
    """Half-widths of 95% intervals (HC3), or None where the coefficients are not identified."""
    rows, width = centred.shape
    degrees_of_freedom = rows - width - 1
    if degrees_of_freedom < 1 or not np.diag(gram).all():
        return None
    if np.linalg.eigvalsh(_correlations(gram))[0] < _SINGULAR:
        return None
    inverse, variances = np.linalg.inv(gram), np.zeros(width)
    usual = np.sqrt(residuals @ residuals / degrees_of_freedom)
    for start in range(0, rows, _CHUNK_ROWS):
        part = slice(start, start + _CHUNK_ROWS)
        influence = centred[part] @ inverse
        slack = 1 - 1 / rows - np.einsum("ij,ij->i", influence, centred[part])
        # A level with one row is fitted exactly, so its own residual says nothing.
        errors = np.where(slack > 1e-8, residuals[part] / np.maximum(slack, 1e-8), usual)
        variances += errors**2 @ influence**2
    margins: Array = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variances)
    return margins
