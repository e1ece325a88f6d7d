"""Each metric worked through by hand from totals, beside scikit-learn's value."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
from sklearn import metrics as sk

from mkreport.catalog import Stage
from mkreport.metrics import METRICS
from mkreport.record import Score
from mkreport.sections.metrics.record import Denominators, Worked, WorkedResult, WorkedRow
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import magnitude, rounded_among, to_digits
from mkreport.stats.summaries import quantiles
from mkreport.tasks.task import Predictions

_ROWS_SHOWN = 5
_LOSS_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)


def compute(study: Study) -> dict[str, Any]:
    stages = study.evaluation.assessed[study.examined]
    stage: Stage = "train" if {"train", "cv"} <= set(stages) else "test"
    defined = [key for key, e in stages[stage].estimates.items() if isinstance(e.score, Score)]
    scored = stages[stage].scored[0]
    if study.dataset.shows_rows:
        shown = scored.take(scored.task.worked_rows(scored, _ROWS_SHOWN))
    else:
        shown = _rounded(scored, _unplaced_rows(scored, study.plan.protocol.seed))
    return {"worked": _worked(scored, shown, stage, defined)}


def _worked(
    scored: Predictions, shown: Predictions, stage: Stage, defined: Collection[str]
) -> Worked:
    task = scored.task
    figures, totals = task.worked(shown)[0], task.worked(scored)[1]
    per_class, results = {}, {}
    for key, metric in ((key, metric) for key, metric in METRICS.items() if key in defined):
        if metric.per_class and (task.is_macro_averaged or not metric.from_totals):
            terms = [float(term) for term in metric.per_class(scored) if np.isfinite(term)]
            value = float(np.mean(terms))
        else:
            assert metric.from_totals is not None
            totals |= metric.totals(scored) if metric.totals else {}
            value = float(metric.from_totals(totals))
            terms = [value]
        if metric.per_class:
            per_class[key] = tuple(terms)
        theirs = float(metric.scikit_learn(sk, scored)) if metric.scikit_learn else None
        results[key] = WorkedResult(from_totals=value, scikit_learn=theirs)
    rows = tuple(
        WorkedRow(
            actual=task.value_of(shown.actual[row]),
            predicted=_predicted(shown, row),
            figures={k: float(v[row]) if np.isfinite(v[row]) else None for k, v in figures.items()},
        )
        for row in range(len(shown.actual))
    )
    divisors = {"mape": scored.actual, "mape_centered": scored.centred}
    return Worked(
        stage=stage,
        rows=rows,
        totals={name: float(total) for name, total in totals.items() if np.isfinite(total)},
        per_class=per_class,
        results=results,
        denominators={k: _denominators(scored, d) for k, d in divisors.items() if k in defined},
    )


def _unplaced_rows(scored: Predictions, seed: int) -> Array:
    """Rows from small losses to large, whose places in the file cannot be told.

    None is among the first, which anyone who opens the file sees. A bare score needs no rows.
    """
    if not scored.has_labels:
        return np.arange(0)
    rows = np.arange(min(_ROWS_SHOWN, len(scored.actual) - 1), len(scored.actual))
    losses = scored.task.row_losses(scored)
    # The seed is in the report, so the draw also depends on something that is not.
    rows = np.random.default_rng([seed, crc32(scored.actual.tobytes())]).permutation(rows)
    rows = rows[np.argsort(losses[rows], kind="stable")]
    shown: Array = rows[np.unique((np.array(_LOSS_SHARES) * len(rows)).astype(int))]
    if not losses[shown].any():  # show a mistake, if there is one
        shown[-1] = rows[-1]
    events = rows[scored.actual[rows] > scored.task.lowest]
    if len(events) and not np.isin(shown, events).any():  # and a count that is not zero
        shown[-1] = events[len(events) // 2]
    return shown


def _rounded(scored: Predictions, rows: Array) -> Predictions:
    """Those rows, rounded before their steps are worked out so that these add up as printed."""
    shown = scored.take(rows)
    if shown.probabilities is not None:
        probabilities, own = shown.probabilities.round(2), (np.arange(len(rows)), shown.actual)
        probabilities[own] = probabilities[own].clip(0.01)  # zero has no logarithm
        return replace(shown, probabilities=probabilities)
    if not scored.task.predicts_in_units:
        return shown
    if scored.task.counts_events:
        exposure, *counts = (
            np.array([to_digits(value) for value in (rates * shown.exposure).tolist()])
            for rates in (1, shown.actual, shown.predicted)
        )
        observed, expected = (count / exposure for count in counts)
        return replace(shown, actual=observed, predicted=expected, exposure=exposure)
    size = magnitude(max(np.abs(scored.errors).mean(), 1e-4 * scored.actual.std(ddof=1)))
    actual = [round(a, 3 - size) for a in rounded_among(np.sort(scored.actual), shown.actual)]
    errors = [round(error, 1 - size) for error in shown.errors.tolist()]
    return replace(shown, actual=np.array(actual), predicted=np.subtract(actual, errors))


def _predicted(scored: Predictions, row: int) -> float | str:
    if not scored.has_labels:
        return float(scored.own_scores[row])
    return scored.task.value_of(scored.predicted[row])


def _denominators(scored: Predictions, divisors: Array) -> Denominators:
    sizes = np.abs(divisors)
    shares = scored.weights * np.abs(scored.errors) / sizes
    heaviest = np.argsort(-shares, kind="stable")[: max(_ROWS_SHOWN, len(sizes) // 100)]
    return Denominators(
        rows=len(heaviest),
        share=shares[heaviest].sum() / shares.sum() if shares.any() else 0.0,
        smallest=sizes[heaviest].min(),
        largest=sizes[heaviest].max(),
        usual=float(quantiles(sizes, 0.5, scored.weights)),
    )
