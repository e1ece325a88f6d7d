"""Each metric worked through by hand from totals, beside scikit-learn's value."""

from collections.abc import Collection

import numpy as np
from sklearn import metrics as sk

from mkreport.catalog import Stage
from mkreport.metrics import METRICS
from mkreport.metrics.measures import brier_losses, log_losses, probability_of_actual
from mkreport.sections.metrics.record import Denominators, Worked, WorkedResult, WorkedRow
from mkreport.stats.resamples import Array, ratio
from mkreport.tasks.task import Predictions

_ROWS_SHOWN = 5


def worked_example(
    scored: Predictions, stage: Stage, defined: Collection[str], labels: tuple[str, ...]
) -> Worked:
    figures, totals = _class_parts(scored) if labels else _error_parts(scored)
    per_class, results = {}, {}
    for key, step in ((key, metric.worked) for key, metric in METRICS.items() if key in defined):
        totals |= step.totals(scored) if step.totals else {}
        if step.per_class and not (step.from_totals and scored.positive is not None):
            terms = [float(term) for term in step.per_class(scored) if np.isfinite(term)]
            value = float(np.mean(terms))
        else:
            assert step.from_totals is not None
            value = float(step.from_totals(totals))
            terms = [value]
        if step.per_class:
            per_class[key] = tuple(terms)
        theirs = float(step.scikit_learn(sk, scored)) if step.scikit_learn else None
        results[key] = WorkedResult(from_totals=value, scikit_learn=theirs)
    rows = tuple(
        WorkedRow(
            actual=labels[scored.actual[row]] if labels else float(scored.actual[row]),
            predicted=_predicted(scored, row, labels),
            figures={k: float(v[row]) if np.isfinite(v[row]) else None for k, v in figures.items()},
        )
        for row in _shown_rows(scored)
    )
    divisors = {} if labels else {"mape": scored.actual, "mape_centered": scored.centred}
    return Worked(
        stage=stage,
        rows=rows,
        totals={name: float(total) for name, total in totals.items() if np.isfinite(total)},
        per_class=per_class,
        results=results,
        denominators={k: _denominators(scored, d) for k, d in divisors.items() if k in defined},
    )


def _predicted(scored: Predictions, row: int, labels: tuple[str, ...]) -> float | str:
    if not scored.has_labels:
        return float(scored.own_scores[row])
    return labels[scored.predicted[row]] if labels else float(scored.predicted[row])


def _shown_rows(scored: Predictions) -> list[int]:
    """The first rows or, for classes, rows spread over the table with a mistake among them."""
    count = len(scored.actual)
    if not scored.class_count:
        return list(range(min(count, _ROWS_SHOWN)))
    rows = np.unique(np.linspace(0, count - 1, _ROWS_SHOWN).astype(int))
    wrong = scored.actual != scored.predicted
    if wrong.any() and not wrong[rows].any():
        rows[-1] = wrong.argmax()
    return [int(row) for row in rows]


def _denominators(scored: Predictions, divisors: Array) -> Denominators:
    sizes = np.abs(divisors)
    shares = np.abs(scored.errors) / sizes
    heaviest = np.argsort(-shares, kind="stable")[: max(_ROWS_SHOWN, len(sizes) // 100)]
    return Denominators(
        rows=len(heaviest),
        share=shares[heaviest].sum() / shares.sum() if shares.any() else 0.0,
        smallest=sizes[heaviest].min(),
        largest=sizes[heaviest].max(),
        usual=float(np.median(sizes)),
    )


def _error_parts(scored: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
    """Each row's figures, and the totals that any metric may use."""
    actual, errors = scored.actual, scored.errors
    figures = {
        "error": errors,
        "squared": errors**2,
        "absolute": np.abs(errors),
        "relative": np.abs(ratio(errors, actual)),
    }
    totals = {name: values.sum() for name, values in figures.items()}
    return figures, totals | {
        "rows": len(actual),
        "mean": actual.mean(),
        "deviations": ((actual - actual.mean()) ** 2).sum(),
        "predictors": np.nan if scored.predictors is None else scored.predictors,
    }


def _class_parts(scored: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
    if not scored.has_labels:
        rows, cases = len(scored.actual), (scored.actual == scored.positive).sum()
        return {}, {"rows": rows, "classes": scored.class_count, "cases": cases}
    right = scored.actual == scored.predicted
    totals = {"rows": len(right), "right": right.sum(), "classes": scored.class_count}
    if scored.positive is not None:
        members, flags = scored.actual == scored.positive, scored.predicted == scored.positive
        totals |= {
            "cases": members.sum(),
            "tp": (members & flags).sum(),
            "fp": (~members & flags).sum(),
            "fn": (members & ~flags).sum(),
        }
    if scored.probabilities is None:
        return {}, totals
    losses = {"log": log_losses(scored), "brier": brier_losses(scored)}
    totals |= {name: values.sum() for name, values in losses.items()}
    return losses | {"chance": probability_of_actual(scored)}, totals
