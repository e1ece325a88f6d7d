"""The metrics of a count. They are of its rate, with exposure as the weight."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from mkreport.metrics.metric import Metric
from mkreport.metrics.regression import share_removed
from mkreport.stats.glm import above_zero, poisson_deviances
from mkreport.stats.resamples import Array, Resamples
from mkreport.stats.summaries import mean
from mkreport.tasks.task import Predictions

_UNIT_DEVIANCE = r"y_i \ln\frac{y_i}{\hat{y}_i} - y_i + \hat{y}_i"


def poisson_deviance(scored: Predictions, over: Resamples) -> Array:
    return over.mean(poisson_deviances(scored.actual, scored.predicted))


def d2(scored: Predictions, over: Resamples) -> Array:
    actual, rate = scored.actual, mean(scored.actual, scored.weights)
    if np.ptp(actual) == 0:
        return np.full(len(over.counts), np.nan)
    return share_removed(poisson_deviance(scored, over), over.mean(poisson_deviances(actual, rate)))


def _scikit_learn(function: str, **options: Any) -> Callable[[Any, Predictions], float]:
    def score(sk: Any, scored: Predictions) -> float:
        actual, rates = scored.actual, above_zero(scored.predicted, scored.actual)
        return float(getattr(sk, function)(actual, rates, sample_weight=scored.weights, **options))

    return score


COUNT_METRICS = (
    Metric(
        key="poisson_deviance",
        label="Poisson deviance",
        higher_is_better=False,
        formula=rf"D = \frac{{2}}{{N}}\sum_i \left({_UNIT_DEVIANCE}\right)",
        measure=poisson_deviance,
        from_totals=lambda t: t["deviance"] / t["rows"],
        scikit_learn=_scikit_learn("mean_poisson_deviance"),
        unit="target",
        averages_errors=True,
    ),
    Metric(
        key="d2",
        label="D²",
        higher_is_better=True,
        formula=r"D^2 = 1 - \frac{D}{D_0}",
        measure=d2,
        from_totals=lambda t: 1 - t["deviance"] / t["null_deviance"],
        scikit_learn=_scikit_learn("d2_tweedie_score", power=1),
        bounds=(-inf, 1),
        undefined="constant_target",
        compared_as="poisson_deviance",
        # No constant beats the overall rate.
        ceiling=lambda s: 1.0 if np.ptp(s.predicted) else 0.0,
        averages_errors=True,
    ),
)
