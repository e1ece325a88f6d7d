"""Diagnostics of a regression's held-out errors."""

import numpy as np
from scipy.stats import rankdata, zscore

from mkreport.catalog.measures import Scored
from mkreport.catalog.metrics import METRICS
from mkreport.catalog.resamples import Array, Resamples
from mkreport.diagnostics.histograms import histogram_of
from mkreport.evaluation.uncertainty import design_effect, t_p_value
from mkreport.models import effort
from mkreport.results.fit import ErrorGrowth, RegressionFit, WorstRows

_WORST_SHARE = 0.01


def regression_fit(scored: Scored, seed: int, clusters: Array | None) -> RegressionFit:
    errors, rows = scored.errors, len(scored.actual)
    generator = np.random.default_rng(seed)
    plotted = generator.choice(rows, min(rows, effort.PLOTTED_ROWS), replace=False)
    plotted = plotted[np.lexsort((scored.actual[plotted], scored.predicted[plotted]))]
    mean, spread, squares = float(errors.mean()), float(errors.std(ddof=1)), np.mean(errors**2)
    effective = rows / design_effect(errors, clusters)
    statistic = abs(mean) / spread * np.sqrt(effective) if spread else np.inf if mean else 0.0
    low, high = np.quantile(errors, [0.05, 0.95]).tolist()
    return RegressionFit(
        rows=rows,
        actual=tuple(scored.actual[plotted].tolist()),
        predicted=tuple(scored.predicted[plotted].tolist()),
        mean_residual=mean,
        mean_residual_p_value=t_p_value(statistic, effective - 1, clusters),
        bias_share=mean**2 / squares if squares else 0.0,
        residual_range=(low, high),
        error_bound=float(np.quantile(np.abs(errors), 0.9, method="higher")),
        residuals=histogram_of(errors),
        worst=_worst_rows(scored),
        growth=_growth(scored.predicted, np.abs(errors), clusters),
    )


def _scores(scored: Scored) -> dict[str, float | None]:
    whole = Resamples.whole(len(scored.actual))
    values = {key: METRICS[key].measure(scored, whole)[0] for key in ("rmse", "mae", "r2")}
    return {key: float(value) if np.isfinite(value) else None for key, value in values.items()}


def _worst_rows(scored: Scored) -> WorstRows:
    squares = scored.errors**2
    count = max(1, round(_WORST_SHARE * len(squares)))
    order = np.argsort(squares, kind="stable")
    total = squares.sum()
    return WorstRows(
        rows=count,
        share_of_squared_error=squares[order[-count:]].sum() / total if total else 0.0,
        scores_with=_scores(scored),
        scores_without=_scores(scored.take(order[:-count])),
    )


def _growth(predicted: Array, sizes: Array, clusters: Array | None) -> ErrorGrowth | None:
    lower, upper = np.quantile(predicted, [1 / 3, 2 / 3])
    if lower == upper or np.ptp(sizes) == 0:
        return None
    products = zscore(rankdata(predicted)) * zscore(rankdata(sizes))
    degrees_of_freedom = max(len(sizes) / design_effect(products, clusters) - 2, 1)
    correlation = float(products.mean())
    statistic = abs(correlation) * np.sqrt(degrees_of_freedom / max(1 - correlation**2, 1e-300))
    return ErrorGrowth(
        correlation=correlation,
        p_value=t_p_value(statistic, degrees_of_freedom, clusters),
        mae_lowest_third=sizes[predicted <= lower].mean(),
        mae_highest_third=sizes[predicted >= upper].mean(),
    )
