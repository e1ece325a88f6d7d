"""Each metric worked through by hand from totals, beside scikit-learn's value."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn import metrics as sk

from mkreport.catalog import Stage
from mkreport.metrics import METRICS
from mkreport.record import Score
from mkreport.sections.metrics.record import Denominators, Worked, WorkedResult, WorkedRow
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Predictions

_ROWS_SHOWN = 5


def compute(study: Study) -> dict[str, Any]:
    stages = study.evaluation.assessed[study.examined]
    stage: Stage = "train" if {"train", "cv"} <= set(stages) else "test"
    defined = [key for key, e in stages[stage].estimates.items() if isinstance(e.score, Score)]
    return {"worked": worked_example(stages[stage].scored[0], stage, defined)}


def worked_example(scored: Predictions, stage: Stage, defined: Collection[str]) -> Worked:
    task = scored.task
    figures, totals = task.worked(scored)
    per_class, results = {}, {}
    for key, step in ((key, metric.worked) for key, metric in METRICS.items() if key in defined):
        if step.per_class and (task.is_macro_averaged or not step.from_totals):
            terms = [float(term) for term in step.per_class(scored) if np.isfinite(term)]
            value = float(np.mean(terms))
        else:
            assert step.from_totals is not None
            totals |= step.totals(scored) if step.totals else {}
            value = float(step.from_totals(totals))
            terms = [value]
        if step.per_class:
            per_class[key] = tuple(terms)
        theirs = float(step.scikit_learn(sk, scored)) if step.scikit_learn else None
        results[key] = WorkedResult(from_totals=value, scikit_learn=theirs)
    rows = tuple(
        WorkedRow(
            actual=task.value_of(scored.actual[row]),
            predicted=_predicted(scored, row),
            figures={k: float(v[row]) if np.isfinite(v[row]) else None for k, v in figures.items()},
        )
        for row in task.worked_rows(scored, _ROWS_SHOWN)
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


def _predicted(scored: Predictions, row: int) -> float | str:
    if not scored.has_labels:
        return float(scored.own_scores[row])
    return scored.task.value_of(scored.predicted[row])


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
