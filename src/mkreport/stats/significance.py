"""P-values, with allowance for clustered rows and for many tests."""

import numpy as np
from scipy.special import stdtr

from mkreport.stats.resamples import Array


def design_effect(values: Array, clusters: Array | None) -> float:
    """How many times more a mean varies, at least once, because its rows come in clusters."""
    if clusters is None or np.ptp(values * 1.0) == 0:
        return 1.0
    centred = values - values.mean()
    centred = centred / np.abs(centred).max()
    count = len(np.unique(clusters))
    if count == 1:
        return float(len(values))
    between = (np.bincount(clusters, centred) ** 2).sum() * count / (count - 1)
    return max(float(between / (centred @ centred)), 1.0)


def design_effect_among(values: Array, rows: Array, clusters: Array | None) -> float:
    if clusters is None or not rows.any():
        return 1.0
    return design_effect(values[rows], clusters[rows])


def intraclass_correlation(outcomes: Array, groups: Array) -> float:
    """The share of a matrix's variance that lies between the groups, by analysis of variance."""
    sizes, centred = np.bincount(groups), outcomes - outcomes.mean(axis=0)
    means = np.column_stack([np.bincount(groups, column) / sizes for column in centred.T])
    within = ((centred - means[groups]) ** 2).sum() / max(len(groups) - len(sizes), 1)
    total = (centred**2).sum() / (len(groups) - 1)
    return float(1 - within / total) if total else 0.0


def t_p_value(statistic: float, degrees_of_freedom: float, clusters: Array | None) -> float:
    """Two-sided. A spread that is measured between few clusters is itself uncertain."""
    if clusters is not None:
        degrees_of_freedom = min(degrees_of_freedom, len(np.unique(clusters)) - 1)
    return float(2 * stdtr(max(degrees_of_freedom, 1), -abs(statistic)))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(p_value) for p_value in adjusted]
