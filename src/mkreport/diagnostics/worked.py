"""Each metric worked through by hand from totals, beside scikit-learn's value."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn import metrics as sk

from mkreport.catalog import Stage, measures
from mkreport.catalog.measures import Scored
from mkreport.catalog.resamples import Array, Resamples
from mkreport.results.fit import Denominators, Worked, WorkedResult, WorkedRow

_ROWS_SHOWN = 5
# A metric's value from the totals, and from scikit-learn; called only where it is defined.
_Steps = dict[str, tuple[Callable[[], Any], Callable[[], Any]]]


def worked_example(
    scored: Scored, stage: Stage, defined: Collection[str], labels: tuple[str, ...]
) -> Worked:
    per_class: dict[str, tuple[float, ...]] = {}
    denominators = {}
    if labels:
        figures, totals, per_class, steps = _classification(scored)
    else:
        figures, totals, steps = _regression(scored)
        divisors = {"mape": scored.actual, "mape_centered": scored.centred}
        denominators = {k: _denominators(scored, d) for k, d in divisors.items() if k in defined}
    rows = tuple(
        WorkedRow(
            actual=labels[scored.actual[row]] if labels else float(scored.actual[row]),
            predicted=labels[scored.predicted[row]] if labels else float(scored.predicted[row]),
            figures={k: float(v[row]) if np.isfinite(v[row]) else None for k, v in figures.items()},
        )
        for row in _shown_rows(scored)
    )
    return Worked(
        stage=stage,
        rows=rows,
        totals={name: float(total) for name, total in totals.items() if np.isfinite(total)},
        per_class=per_class,
        results={
            key: WorkedResult(from_totals=float(ours()), scikit_learn=float(theirs()))
            for key, (ours, theirs) in steps.items()
            if key in defined
        },
        denominators=denominators,
    )


def _shown_rows(scored: Scored) -> list[int]:
    """The first rows or, for classes, rows spread over the table with a mistake among them."""
    count = len(scored.actual)
    if not scored.class_count:
        return list(range(min(count, _ROWS_SHOWN)))
    rows = np.unique(np.linspace(0, count - 1, _ROWS_SHOWN).astype(int))
    wrong = scored.actual != scored.predicted
    if wrong.any() and not wrong[rows].any():
        rows[-1] = wrong.argmax()
    return [int(row) for row in rows]


def _denominators(scored: Scored, divisors: Array) -> Denominators:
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


def _regression(scored: Scored) -> tuple[dict[str, Array], dict[str, float], _Steps]:
    actual, predicted, errors = scored.actual, scored.predicted, scored.errors
    figures = {
        "error": errors,
        "squared": errors**2,
        "absolute": np.abs(errors),
        "relative": np.abs(measures.ratio(errors, actual)),
    }
    t = {name: values.sum() for name, values in figures.items()}
    n, p = len(actual), scored.predictors or 0
    t |= {
        "rows": n,
        "mean": actual.mean(),
        "deviations": ((actual - actual.mean()) ** 2).sum(),
        "centred_squared": ((errors - errors.mean()) ** 2).sum(),
        "centred_relative": np.abs(measures.ratio(errors, scored.centred)).sum(),
        "median": np.median(figures["absolute"]),
        "predictors": np.nan if scored.predictors is None else p,
    }

    def adjust(r2: float) -> float:
        return 1 - (1 - r2) * (n - 1) / (n - p - 1)

    def theirs(function: Callable[..., Any]) -> Callable[[], Any]:
        return lambda: function(actual, predicted)

    def percentage(centre: Array | float) -> Any:
        # scikit-learn raises any divisor below 2e-16 to that, so very small units are scaled up.
        unit = np.abs(actual).max()
        return sk.mean_absolute_percentage_error(
            (actual - centre) / unit, (predicted - centre) / unit
        )

    steps: _Steps = {
        "r2": (lambda: 1 - t["squared"] / t["deviations"], theirs(sk.r2_score)),
        "adjusted_r2": (
            lambda: adjust(1 - t["squared"] / t["deviations"]),
            lambda: adjust(sk.r2_score(actual, predicted)),
        ),
        "explained_variance": (
            lambda: 1 - t["centred_squared"] / t["deviations"],
            theirs(sk.explained_variance_score),
        ),
        "mse": (lambda: t["squared"] / n, theirs(sk.mean_squared_error)),
        "rmse": (lambda: np.sqrt(t["squared"] / n), theirs(sk.root_mean_squared_error)),
        "mae": (lambda: t["absolute"] / n, theirs(sk.mean_absolute_error)),
        "medae": (lambda: t["median"], theirs(sk.median_absolute_error)),
        "mape": (lambda: t["relative"] / n, lambda: percentage(0.0)),
        "mape_centered": (
            lambda: t["centred_relative"] / n,
            lambda: percentage(scored.training_mean),
        ),
    }
    return figures, t, steps


def _classification(
    scored: Scored,
) -> tuple[dict[str, Array], dict[str, float], dict[str, tuple[float, ...]], _Steps]:
    actual, predicted, positive = scored.actual, scored.predicted, scored.positive
    n = len(actual)
    right, rows, claimed = (c[0] for c in measures.class_counts(scored, Resamples.whole(n)))
    t = {"rows": n, "right": right.sum(), "classes": scored.class_count}
    per_class = {
        "balanced_accuracy": measures.ratio(right, rows),
        "recall": measures.ratio(right, rows),
        "precision": measures.ratio(right, claimed),
        "f1": measures.ratio(2 * right, rows + claimed),
    }
    if positive is not None:
        hits = right[positive]
        t |= {"tp": hits, "fp": claimed[positive] - hits, "fn": rows[positive] - hits}
        per_class |= {key: per_class[key][[positive]] for key in ("recall", "precision", "f1")}

    def averaged(function: Callable[..., Any], over: Array | None) -> Callable[[], Any]:
        labels = over if positive is None else [positive]
        return lambda: function(actual, predicted, labels=labels, average="macro", zero_division=0)

    def by_class(function: Callable[..., Any]) -> Callable[[], Any]:
        ranked = measures.ranked_classes(scored)
        return lambda: np.mean(
            [function(actual == i, scored.class_probabilities[:, i]) for i in ranked]
        )

    def mean_of(key: str) -> Callable[[], Any]:
        return lambda: np.nanmean(per_class[key])

    every = np.arange(scored.class_count)
    steps: _Steps = {
        "accuracy": (lambda: t["right"] / n, lambda: sk.accuracy_score(actual, predicted)),
        "balanced_accuracy": (
            mean_of("balanced_accuracy"),
            lambda: sk.balanced_accuracy_score(actual, predicted),
        ),
        "precision": (mean_of("precision"), averaged(sk.precision_score, None)),
        "recall": (mean_of("recall"), averaged(sk.recall_score, np.flatnonzero(rows))),
        "f1": (mean_of("f1"), averaged(sk.f1_score, None)),
        "roc_auc": (mean_of("roc_auc"), by_class(sk.roc_auc_score)),
        "average_precision": (mean_of("average_precision"), by_class(sk.average_precision_score)),
        "log_loss": (
            lambda: t["log"] / n,
            lambda: sk.log_loss(actual, scored.class_probabilities, labels=every),
        ),
        "brier": (
            lambda: t["brier"] / n,
            lambda: sk.brier_score_loss(actual, scored.class_probabilities, labels=every),
        ),
    }
    figures = {}
    if scored.probabilities is not None:
        figures = {"log": measures.log_losses(scored), "brier": measures.brier_losses(scored)}
        t |= {name: losses.sum() for name, losses in figures.items()}
        figures["chance"] = measures.probability_of_actual(scored)
        areas, precisions = [], []
        for index in measures.ranked_classes(scored):
            ranks = rankdata(scored.class_probabilities[:, index])[actual == index]
            t["in_order"] = ranks.sum() - rows[index] * (rows[index] + 1) / 2
            t["pairs"] = rows[index] * (n - rows[index])
            areas.append(t["in_order"] / t["pairs"])
            ranking = measures.ranking(scored, Resamples.whole(n), index)
            precisions.append(measures.area_under_precision(*ranking)[0])
            t["precision_at_positives"] = precisions[-1] * rows[index]
        per_class |= {"roc_auc": np.array(areas), "average_precision": np.array(precisions)}
    if positive is None:
        t = {k: v for k, v in t.items() if k not in ("in_order", "pairs", "precision_at_positives")}
    terms = {key: tuple(values[np.isfinite(values)].tolist()) for key, values in per_class.items()}
    return figures, t, terms, steps
