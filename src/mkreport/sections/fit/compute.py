"""A closer look at one model's held-out predictions, allowing for rows that are related."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mkreport.metrics import METRICS
from mkreport.record import Record
from mkreport.sections.fit.bands import reviewed
from mkreport.sections.fit.classes import classification_fit
from mkreport.sections.fit.counts import count_fit, with_counts_tested
from mkreport.sections.fit.neighbours import blocks_of, neighbours_of
from mkreport.sections.fit.record import ErrorGrowth, RegressionFit, WorstRows
from mkreport.sections.fit.segments import segments_of
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.stats.significance import design_effect, t_p_value
from mkreport.stats.summaries import (
    drawn_by_weight,
    histogram_of,
    percentiles_within,
    quantile_cuts,
    quantiles,
    standard_deviation,
)
from mkreport.tasks.task import Predictions

_PLOTTED_ROWS = 2_000
_WORST_SHARE = 0.01


def compute(study: Study) -> dict[str, Any]:
    plan, evaluation = study.plan, study.evaluation
    # A holdout's rows are scattered, so neighbours are found among the cross-validated ones.
    compared = evaluation.assessed[study.examined][evaluation.comparison.stage]
    neighbours = neighbours_of(plan, compared.sample.rows[0], compared.scored[0])
    clusters = study.predictions.clusters
    if clusters is None:
        clusters = blocks_of(plan.dataset, study.rows, neighbours)
    fit = _ANALYSES[plan.dataset.task.fit](study, clusters)
    ranking = METRICS[evaluation.comparison.metric]
    segments = segments_of(plan, study.rows, study.predictions, ranking)
    if plan.dataset.task.counts_events:
        segments = with_counts_tested(segments, study, clusters)
    return {
        "fit": fit.model_copy(update={"neighbours": neighbours, **reviewed(study, clusters)}),
        "segments": segments,
    }


def regression_fit(study: Study, clusters: Array | None) -> RegressionFit:
    scored, seed = study.predictions, study.plan.protocol.seed
    errors, rows = scored.errors, len(scored.actual)
    generator = np.random.default_rng(seed)
    plotted = drawn_by_weight(scored.weights, min(rows, _PLOTTED_ROWS), generator)
    plotted = plotted[np.lexsort((scored.actual[plotted], scored.predicted[plotted]))]
    mean, squares = scored.mean(errors), scored.mean(errors**2)
    spread = standard_deviation(errors, scored.weights)
    effective = rows / design_effect(errors, clusters, scored.weights)
    statistic = abs(mean) / spread * np.sqrt(effective) if spread else np.inf if mean else 0.0
    low, high = quantiles(errors, [0.05, 0.95], scored.weights).tolist()
    return RegressionFit(
        rows=rows,
        actual=tuple(scored.actual[plotted].tolist()),
        predicted=tuple(scored.predicted[plotted].tolist()),
        mean_residual=mean,
        mean_residual_p_value=t_p_value(statistic, effective - 1, clusters),
        bias_share=mean**2 / squares if squares else 0.0,
        residual_range=(low, high),
        error_bound=float(quantiles(np.abs(errors), 0.9, scored.weights, "higher")),
        residuals=histogram_of(errors, study.dataset.shows_rows, scored.weights),
        worst=_worst_rows(scored),
        growth=_growth(scored, clusters),
    )


def _scores(scored: Predictions) -> dict[str, float | None]:
    values = {key: METRICS[key].value(scored) for key in ("rmse", "mae", "r2")}
    return {key: float(value) if np.isfinite(value) else None for key, value in values.items()}


def _worst_rows(scored: Predictions) -> WorstRows:
    squares = scored.weights * scored.errors**2
    count = max(1, round(_WORST_SHARE * len(squares)))
    order = np.argsort(squares, kind="stable")
    total = squares.sum()
    return WorstRows(
        rows=count,
        share_of_squared_error=squares[order[-count:]].sum() / total if total else 0.0,
        scores_with=_scores(scored),
        scores_without=_scores(scored.take(order[:-count])),
    )


def _growth(scored: Predictions, clusters: Array | None) -> ErrorGrowth | None:
    predicted, sizes, weights = scored.predicted, np.abs(scored.errors), scored.weights
    lower, upper = quantile_cuts(predicted, 3, weights)
    if lower == upper or np.ptp(sizes) == 0:
        return None
    ranks = [percentiles_within(v, np.zeros(len(v)), weights) - 0.5 for v in (predicted, sizes)]
    products = np.prod([rank / np.sqrt(scored.mean(rank**2)) for rank in ranks], axis=0)
    degrees_of_freedom = max(len(sizes) / design_effect(products, clusters, weights) - 2, 1)
    correlation = scored.mean(products)
    statistic = abs(correlation) * np.sqrt(degrees_of_freedom / max(1 - correlation**2, 1e-300))
    return ErrorGrowth(
        correlation=correlation,
        p_value=t_p_value(statistic, degrees_of_freedom, clusters),
        mae_lowest_third=scored.mean(sizes, predicted <= lower),
        mae_highest_third=scored.mean(sizes, predicted >= upper),
    )


_ANALYSES: dict[str, Callable[[Study, Array | None], Record]] = {
    "residuals": regression_fit,
    "classes": classification_fit,
    "counts": count_fit,
}
