"""The metrics of a regression, in the order of the report's tables."""

from collections.abc import Callable
from math import inf, sqrt
from typing import Any

import numpy as np

from mkreport.metrics.measures import (
    adjusted_r2,
    all_rows,
    explained_variance,
    is_within_a_tenth,
    mae,
    mape,
    mape_centered,
    medae,
    mse,
    r2,
    rmse,
    within_10pct,
)
from mkreport.metrics.metric import Metric, Step, Totals
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Predictions

_ERROR = r"y_i - \hat{y}_i"
_MEAN = r"\frac{1}{N}\sum_i "


def _r2(totals: Totals) -> float:
    return 1 - totals["squared"] / totals["deviations"]


def _adjusted(r2: float, rows: float, predictors: float) -> float:
    return 1 - (1 - r2) * (rows - 1) / (rows - predictors - 1)


def _by_scikit_learn(name: str) -> Callable[[Any, Predictions], float]:
    return lambda sk, s: getattr(sk, name)(s.actual, s.predicted, sample_weight=s.weights)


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
        worked=Step(_r2, scikit_learn=_by_scikit_learn("r2_score")),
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
        worked=Step(
            lambda t: _adjusted(_r2(t), t["rows"], t["predictors"]),
            scikit_learn=lambda sk, s: _adjusted(
                _by_scikit_learn("r2_score")(sk, s), len(s.actual), s.predictors or 0
            ),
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
        worked=Step(
            lambda t: 1 - t["centred_squared"] / t["deviations"],
            totals=lambda s: {"centred_squared": s.total((s.errors - s.mean(s.errors)) ** 2)},
            scikit_learn=_by_scikit_learn("explained_variance_score"),
        ),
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
        worked=Step(
            lambda t: t["squared"] / t["rows"],
            scikit_learn=_by_scikit_learn("mean_squared_error"),
        ),
        unit="target_squared",
        averages_errors=True,
    ),
    Metric(
        key="rmse",
        label="RMSE",
        higher_is_better=False,
        formula=r"\mathrm{RMSE} = \sqrt{\mathrm{MSE}}",
        measure=rmse,
        worked=Step(
            lambda t: sqrt(t["squared"] / t["rows"]),
            scikit_learn=_by_scikit_learn("root_mean_squared_error"),
        ),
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
        worked=Step(
            lambda t: t["absolute"] / t["rows"],
            scikit_learn=_by_scikit_learn("mean_absolute_error"),
        ),
        unit="target",
        averages_errors=True,
    ),
    Metric(
        key="medae",
        label="MedAE",
        higher_is_better=False,
        formula=rf"\mathrm{{MedAE}} = \mathrm{{median}}_i \left|{_ERROR}\right|",
        measure=medae,
        worked=Step(
            lambda t: t["median"],
            totals=lambda s: {"median": float(medae(s, s.whole)[0])},
            scikit_learn=_by_scikit_learn("median_absolute_error"),
        ),
        unit="target",
        uses_order=True,
    ),
    Metric(
        key="mape",
        label="MAPE",
        higher_is_better=False,
        formula=rf"\mathrm{{MAPE}} = {_MEAN}\left|\frac{{{_ERROR}}}{{y_i}}\right|",
        measure=mape,
        worked=Step(lambda t: t["relative"] / t["rows"], scikit_learn=_scikit_learn_mape),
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
        worked=Step(
            lambda t: t["centred_relative"] / t["rows"],
            totals=lambda s: {"centred_relative": s.total(np.abs(s.errors / s.centred))},
            scikit_learn=lambda sk, s: _scikit_learn_mape(sk, s, s.training_mean),
        ),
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
        worked=Step(
            lambda t: t["within"] / t["rows"],
            totals=lambda s: {"within": s.total(is_within_a_tenth(s))},
        ),
        unit="percent",
        bounds=(0, 1),
        on_request=True,
        trials=all_rows,
    ),
)
