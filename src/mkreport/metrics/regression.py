"""The metrics of a regression, in the order of the report's tables."""

from math import inf, sqrt
from typing import Any

import numpy as np

from mkreport.metrics.metric import Metric, Totals, by_scikit_learn
from mkreport.stats.resamples import Array, Resamples, ratio
from mkreport.stats.summaries import mean
from mkreport.tasks.task import Predictions

_ERROR = r"y_i - \hat{y}_i"
_MEAN = r"\frac{1}{N}\sum_i "


def mse(scored: Predictions, over: Resamples) -> Array:
    return over.mean(scored.errors**2)


def rmse(scored: Predictions, over: Resamples) -> Array:
    root: Array = np.sqrt(mse(scored, over))
    return root


def mae(scored: Predictions, over: Resamples) -> Array:
    return over.mean(np.abs(scored.errors))


def medae(scored: Predictions, over: Resamples) -> Array:
    sizes, indexes = over.levels(np.abs(scored.errors))
    reached = over.histogram(indexes, len(sizes)).cumsum(axis=1)
    # Rounding in the weights must not decide whether a row ends exactly at the half.
    low, high = (over.rows[:, None] / 2 * (1 + slack) for slack in (-1e-9, 1e-9))
    middle: Array = sizes[(reached >= low).argmax(axis=1)] + sizes[(reached > high).argmax(axis=1)]
    return middle / 2


def mape(scored: Predictions, over: Resamples) -> Array:
    return over.mean(np.abs(ratio(scored.errors, scored.actual)))


def mape_centered(scored: Predictions, over: Resamples) -> Array:
    return over.mean(np.abs(ratio(scored.errors, scored.centred)))


def is_within_a_tenth(scored: Predictions) -> Array:
    """The tolerance keeps 110 within a tenth of 100, whatever the rounding."""
    within: Array = np.abs(scored.errors) <= 0.1 * (1 + 1e-12) * np.abs(scored.actual)
    return within


def within_10pct(scored: Predictions, over: Resamples) -> Array:
    return over.mean(is_within_a_tenth(scored))


def _share_explained(squares: Array, scored: Predictions, over: Resamples) -> Array:
    if np.ptp(scored.actual) == 0:
        return np.full(len(over.counts), np.nan)
    variance = over.mean((scored.actual - mean(scored.actual, scored.weights)) ** 2)
    return share_removed(over.mean(squares), variance)


def share_removed(error: Array, null: Array) -> Array:
    # Exact when pooled, and linearised around that for each resample (the delta method):
    # a small fold's own share is too unstable to measure a spread with.
    left = error[0] / null[0]
    share: Array = 1 - left - (error - left * null) / null[0]
    return share


def r2(scored: Predictions, over: Resamples) -> Array:
    return _share_explained(scored.errors**2, scored, over)


def explained_variance(scored: Predictions, over: Resamples) -> Array:
    return _share_explained(
        (scored.errors - mean(scored.errors, scored.weights)) ** 2, scored, over
    )


def adjusted_r2(scored: Predictions, over: Resamples) -> Array:
    assert scored.predictors is not None
    degrees_of_freedom = np.maximum(over.rows - scored.predictors - 1, 0)
    adjusted: Array = 1 - (1 - r2(scored, over)) * ratio(over.rows - 1, degrees_of_freedom)
    return adjusted


def _r2(totals: Totals) -> float:
    return 1 - totals["squared"] / totals["deviations"]


def _adjusted(r2: float, rows: float, predictors: float) -> float:
    return 1 - (1 - r2) * (rows - 1) / (rows - predictors - 1)


def _scikit_learn_mape(sk: Any, scored: Predictions, centre: Array | float = 0.0) -> float:
    # scikit-learn raises any divisor below 2e-16 to that, so very small units are scaled up.
    unit = np.abs(scored.actual).max()
    actual, predicted = (scored.actual - centre) / unit, (scored.predicted - centre) / unit
    return float(sk.mean_absolute_percentage_error(actual, predicted, sample_weight=scored.weights))


REGRESSION_METRICS = (
    Metric(
        key="r2",
        label="R²",
        higher_is_better=True,
        formula=rf"R^2 = 1 - \frac{{\sum_i ({_ERROR})^2}}{{\sum_i (y_i - \bar{{y}})^2}}",
        measure=r2,
        from_totals=_r2,
        scikit_learn=by_scikit_learn("r2_score"),
        bounds=(-inf, 1),
        undefined="constant_target",
        compared_as="mse",
        # No constant beats the mean.
        ceiling=lambda s: 1.0 if np.ptp(s.predicted) else 0.0,
        averages_errors=True,
    ),
    Metric(
        key="adjusted_r2",
        label="Adjusted R²",
        higher_is_better=True,
        formula=r"R^2_{\mathrm{adj}} = 1 - (1 - R^2)\,\frac{N - 1}{N - p - 1}",
        measure=adjusted_r2,
        from_totals=lambda t: _adjusted(_r2(t), t["rows"], t["predictors"]),
        scikit_learn=lambda sk, s: _adjusted(
            by_scikit_learn("r2_score")(sk, s), len(s.actual), s.predictors or 0
        ),
        bounds=(-inf, 1),
        undefined="too_many_predictors",
        needs="predictors",
    ),
    Metric(
        key="explained_variance",
        label="Explained variance",
        higher_is_better=True,
        formula=r"\mathrm{EV} = 1 - \frac{\mathrm{Var}(y - \hat{y})}{\mathrm{Var}(y)}",
        measure=explained_variance,
        from_totals=lambda t: 1 - t["centred_squared"] / t["deviations"],
        totals=lambda s: {"centred_squared": s.total((s.errors - s.mean(s.errors)) ** 2)},
        scikit_learn=by_scikit_learn("explained_variance_score"),
        bounds=(-inf, 1),
        undefined="constant_target",
        averages_errors=True,
    ),
    Metric(
        key="mse",
        label="MSE",
        higher_is_better=False,
        formula=rf"\mathrm{{MSE}} = {_MEAN}({_ERROR})^2",
        measure=mse,
        from_totals=lambda t: t["squared"] / t["rows"],
        scikit_learn=by_scikit_learn("mean_squared_error"),
        unit="target_squared",
        averages_errors=True,
    ),
    Metric(
        key="rmse",
        label="RMSE",
        higher_is_better=False,
        formula=r"\mathrm{RMSE} = \sqrt{\mathrm{MSE}}",
        measure=rmse,
        from_totals=lambda t: sqrt(t["squared"] / t["rows"]),
        scikit_learn=by_scikit_learn("root_mean_squared_error"),
        unit="target",
        root=True,
        averages_errors=True,
    ),
    Metric(
        key="mae",
        label="MAE",
        higher_is_better=False,
        formula=rf"\mathrm{{MAE}} = {_MEAN}\left|{_ERROR}\right|",
        measure=mae,
        from_totals=lambda t: t["absolute"] / t["rows"],
        scikit_learn=by_scikit_learn("mean_absolute_error"),
        unit="target",
        averages_errors=True,
    ),
    Metric(
        key="medae",
        label="MedAE",
        higher_is_better=False,
        formula=rf"\mathrm{{MedAE}} = \mathrm{{median}}_i \left|{_ERROR}\right|",
        measure=medae,
        from_totals=lambda t: t["median"],
        totals=lambda s: {"median": float(medae(s, s.whole)[0])},
        scikit_learn=by_scikit_learn("median_absolute_error"),
        unit="target",
        uses_order=True,
    ),
    Metric(
        key="mape",
        label="MAPE",
        higher_is_better=False,
        formula=rf"\mathrm{{MAPE}} = {_MEAN}\left|\frac{{{_ERROR}}}{{y_i}}\right|",
        measure=mape,
        from_totals=lambda t: t["relative"] / t["rows"],
        scikit_learn=_scikit_learn_mape,
        unit="percent",
        undefined="zero_target",
        averages_errors=True,
    ),
    Metric(
        key="mape_centered",
        label="Centred MAPE",
        higher_is_better=False,
        formula=rf"\mathrm{{MAPE}}_c = {_MEAN}\left|\frac{{{_ERROR}}}{{y_i - \bar{{y}}}}\right|",
        measure=mape_centered,
        from_totals=lambda t: t["centred_relative"] / t["rows"],
        totals=lambda s: {"centred_relative": s.total(np.abs(s.errors / s.centred))},
        scikit_learn=lambda sk, s: _scikit_learn_mape(sk, s, s.training_mean),
        unit="percent",
        undefined="target_at_mean",
        on_request=True,
        averages_errors=True,
    ),
    Metric(
        key="within_10pct",
        label="Within 10%",
        higher_is_better=True,
        formula=rf"W = {_MEAN}\left[\,\left|{_ERROR}\right| \leq 0.1\,\left|y_i\right|\,\right]",
        measure=within_10pct,
        from_totals=lambda t: t["within"] / t["rows"],
        totals=lambda s: {"within": s.total(is_within_a_tenth(s))},
        unit="percent",
        bounds=(0, 1),
        on_request=True,
        trials=Predictions.effective_rows,
    ),
)
