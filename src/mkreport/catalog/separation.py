"""How far apart a ranking puts two classes, as credit scoring measures it."""

import numpy as np

from mkreport.catalog import measures
from mkreport.catalog.measures import Scored, ratio
from mkreport.catalog.resamples import Array, Resamples

_Z = 1.959963984540054
# The largest of many gaps runs high. Kolmogorov's 95% point, in standard errors at the median.
_KOLMOGOROV = 2 * 1.3581


def gini(scored: Scored, over: Resamples) -> Array:
    stretched: Array = 2 * measures.roc_auc(scored, over) - 1
    return stretched


def _reached(scored: Scored, over: Resamples) -> tuple[Array, Array]:
    """The positive and the other rows at or above each level of the ranking."""
    assert scored.positive is not None
    inside, outside = measures.ranking(scored, over, scored.positive)
    return inside.cumsum(axis=1), outside.cumsum(axis=1)


def _gaps(found: Array, alarms: Array) -> Array:
    gaps: Array = np.abs(ratio(found, found[:, -1:]) - ratio(alarms, alarms[:, -1:]))
    return gaps


def ks(scored: Scored, over: Resamples) -> Array:
    if not measures.ranked_classes(scored):
        return np.full(len(over.weights), np.nan)
    largest: Array = _gaps(*_reached(scored, over)).max(axis=1)
    return largest


def widest_gap(scored: Scored) -> dict[str, float]:
    """The rows of each class above the cut that parts them most, and in all."""
    found, alarms = _reached(scored, Resamples.whole(len(scored.actual)))
    cut = _gaps(found, alarms).argmax()
    return {
        "cases_above": found[0, cut],
        "cases": found[0, -1],
        "others_above": alarms[0, cut],
        "others": alarms[0, -1],
    }


def ks_interval(scored: Scored) -> tuple[float, float]:
    """From the two shares at the widest gap, with Agresti and Caffo's added rows."""
    counts = widest_gap(scored)
    above = np.array([counts["cases_above"], counts["others_above"]])
    rows = np.array([counts["cases"], counts["others"]])
    shares = (above + 1) / (rows + 2)
    error = float(np.sqrt((shares * (1 - shares) / (rows + 2)).sum()))
    value = float(np.ptp(above / rows))
    return max(value - _KOLMOGOROV * error, 0.0), min(value + _Z * error, 1.0)
