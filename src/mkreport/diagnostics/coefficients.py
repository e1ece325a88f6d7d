"""A linear model's coefficients in the data's own units, and how far they can be trusted."""

import numpy as np
from scipy.special import stdtrit

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.contenders import Contender
from mkreport.models.encoder import CategoryCoding, Encoder
from mkreport.models.rows import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.results.drivers import Coefficients, Term
from mkreport.results.fit import Level

_HIGHEST_INFLATION = 1e6
_SINGULAR = 1e-10
_CHUNK_ROWS = 50_000


def dropped_columns(model: TableModel) -> tuple[str, ...]:
    assert model.encoder_ is not None
    pairs = zip(model.encoder_.codings_, model.encoder_.blocks_, strict=True)
    return tuple(coding.name for coding, block in pairs if not model.estimator_.coef_[block].any())


def coefficients_of(
    contender: Contender, model: TableModel, dataset: Dataset, rows: Array
) -> Coefficients | None:
    """`rows` are those that the model was fitted on."""
    estimator, encoder = model.estimator_, model.encoder_
    assert encoder is not None
    matrix = encoder.transform(FeatureRows.of_dataset(dataset, rows))
    names = _term_names(encoder)
    if not names or len(getattr(estimator, "classes_", ())) != dataset.class_count:
        return None
    shifts, scales = (
        np.concatenate([np.broadcast_to(getattr(c, part), c.width) for c in encoder.codings_])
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
        margins = _robust_margins(centred, gram, dataset.target[rows] - estimator.predict(matrix))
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


def _term_names(encoder: Encoder) -> list[tuple[str, Level | None, Level | None]]:
    names: list[tuple[str, Level | None, Level | None]] = []
    for coding in encoder.codings_:
        if isinstance(coding, CategoryCoding):
            names += [(coding.name, level, coding.levels[0]) for level in coding.levels[1:]]
        else:
            names.append((coding.name, None, None))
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
