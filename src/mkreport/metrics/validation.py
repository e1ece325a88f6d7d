"""The measures of model validation: calibration, Gini and KS."""

from dataclasses import dataclass

import numpy as np

from mkreport.metrics.measures import ranked_classes, ranking, roc_auc
from mkreport.stats.glm import BINOMIAL, fit_glm
from mkreport.stats.intervals import Z_95
from mkreport.stats.resamples import Array, Resamples, ratio
from mkreport.tasks.task import Predictions

# Log-odds that vary less than this are one probability, as the baseline's are from fold to fold.
_LEAST_SPREAD = 0.1
_NEAR_CERTAIN = 0.01
# The largest of many distances runs high. Kolmogorov's 95% point, in standard errors at the median.
_KOLMOGOROV = 2 * 1.3581


def observed_expected(scored: Predictions, over: Resamples) -> Array:
    happened, probabilities = scored.task.outcomes(scored)
    return ratio(over.total(happened), over.total(probabilities))


def observed_and_expected(scored: Predictions) -> dict[str, float]:
    observed, expected = (
        float(scored.weighted_exposure @ side) for side in scored.task.outcomes(scored)
    )
    return {"observed": observed, "expected": expected}


def observed_expected_interval(scored: Predictions) -> tuple[float, float]:
    """The score interval: it holds 1 when |Σ(y − p)| / √ΣVar(y) is under 1.96."""
    happened, probabilities = scored.task.outcomes(scored)
    expected = scored.total(probabilities)
    value = scored.total(happened) / expected
    variances = scored.task.outcome_variances(scored)
    weight = Z_95**2 * scored.total(scored.weights * variances) / expected**2
    margin = np.sqrt(value * weight + weight**2 / 4)
    return float(value + weight / 2 - margin), float(value + weight / 2 + margin)


@dataclass(frozen=True, eq=False)
class _Line:
    slope: float
    standard_error: float
    # Each row's pull on the slope, scaled so that a mean over rows is the change in it.
    influence: Array


def calibration_slope(scored: Predictions, over: Resamples) -> Array:
    # Exact when pooled, and linearised around that: a fold may hold too few events for its own.
    line = _logistic_line(*scored.task.outcomes(scored), scored.weights)
    if line is None:
        return np.full(len(over.counts), np.nan)
    return line.slope + over.mean(line.influence)


def calibration_slope_interval(scored: Predictions) -> tuple[float, float]:
    """Wald's interval."""
    line = _logistic_line(*scored.task.outcomes(scored), scored.weights)
    assert line is not None
    return line.slope - Z_95 * line.standard_error, line.slope + Z_95 * line.standard_error


def _log_odds(probabilities: Array) -> Array:
    """An exact 0 or 1 has been rounded, so it goes halfway to the nearest other value."""
    from_edge = np.minimum(probabilities, 1 - probabilities)
    edge = max(from_edge[from_edge > 0].min(initial=_NEAR_CERTAIN) / 2, 1e-15)
    inside = np.clip(probabilities, edge, 1 - edge)
    log_odds: Array = np.log(inside) - np.log1p(-inside)
    return log_odds


def _logistic_line(happened: Array, probabilities: Array, weights: Array) -> _Line | None:
    """The logistic regression of the outcome on the log-odds."""
    log_odds = _log_odds(probabilities)
    inside, outside = (log_odds[side & (weights > 0)] for side in (happened, ~happened))
    if not (len(inside) and len(outside)) or log_odds.std() < _LEAST_SPREAD:
        return None
    if inside.min() >= outside.max() or outside.min() >= inside.max():
        return None  # classes that do not overlap have an infinite slope
    centred = log_odds - log_odds.mean()
    if (fit := fit_glm(BINOMIAL, centred[:, None], happened * 1.0, weights)) is None:
        return None
    pulls = fit.inverse_information[1, 0] + fit.inverse_information[1, 1] * centred
    # The sandwich variance under the line itself; for equal weights it is Wald's.
    variance = (weights * pulls) ** 2 @ BINOMIAL.variance(fit.fitted)
    influence = weights.sum() * pulls * (happened - fit.fitted)
    return _Line(float(fit.coefficients[1]), float(np.sqrt(variance)), influence)


def gini(scored: Predictions, over: Resamples) -> Array:
    stretched: Array = 2 * roc_auc(scored, over) - 1
    return stretched


def _reached(scored: Predictions, over: Resamples) -> tuple[Array, Array]:
    """The positive and the other rows at or above each level of the ranking."""
    inside, outside = ranking(scored, over, *scored.task.reported_classes)
    return inside.cumsum(axis=1), outside.cumsum(axis=1)


def _distances(found: Array, alarms: Array) -> Array:
    distances: Array = np.abs(ratio(found, found[:, -1:]) - ratio(alarms, alarms[:, -1:]))
    return distances


def ks(scored: Predictions, over: Resamples) -> Array:
    if not ranked_classes(scored):
        return np.full(len(over.counts), np.nan)
    largest: Array = _distances(*_reached(scored, over)).max(axis=1)
    return largest


def widest_distance(scored: Predictions) -> dict[str, float]:
    """The rows of each class above the cut that parts them most, and in all."""
    found, alarms = _reached(scored, scored.whole)
    cut = _distances(found, alarms).argmax()
    return {
        "cases_above": found[0, cut],
        "cases": found[0, -1],
        "others_above": alarms[0, cut],
        "others": alarms[0, -1],
    }


def ks_interval(scored: Predictions) -> tuple[float, float]:
    """From the two shares at the widest distance, with Agresti and Caffo's added rows."""
    counts = widest_distance(scored)
    rows = np.array([scored.effective_rows(s) for s in (scored.is_positive, ~scored.is_positive)])
    above = rows * [counts[f"{side}_above"] / counts[side] for side in ("cases", "others")]
    shares = (above + 1) / (rows + 2)
    error = float(np.sqrt((shares * (1 - shares) / (rows + 2)).sum()))
    value = float(np.ptp(above / rows))
    return max(value - _KOLMOGOROV * error, 0.0), min(value + Z_95 * error, 1.0)
