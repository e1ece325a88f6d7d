"""P-values, with allowance for clustered rows and for many tests."""

import numpy as np
import scipy

from mkreport.stats.resamples import Array, part_of
from mkreport.stats.summaries import effective_rows, mean


def design_effect(values: Array, clusters: Array | None, weights: Array | None = None) -> float:
    """How many times more a mean varies, at least once, than over independent, equal rows.

    Unequal weights cost what Kish's formula says, or more where the heavy rows are the unusual.
    """
    weights = np.ones(len(values)) if weights is None else weights
    effect, counted = len(values) / effective_rows(weights), values[weights > 0] * 1.0
    if np.ptp(counted) == 0 or (clusters is None and np.ptp(weights) == 0):
        return effect
    centred = values - mean(values, weights)
    centred = centred / np.abs(centred).max()
    pulls = weights * centred
    effect = max(effect, float(pulls @ pulls / (pulls @ centred) / weights.mean()))
    if clusters is None:
        return effect
    count = len(np.unique(clusters))
    if count == 1:
        return float(len(values))
    between = (np.bincount(clusters, pulls) ** 2).sum() * count / (count - 1)
    return effect * max(float(between / (pulls @ pulls)), 1.0)


def design_effect_among(
    values: Array, rows: Array, clusters: Array | None, weights: Array
) -> float:
    if not weights[rows].any():
        return 1.0
    return design_effect(values[rows], part_of(clusters, rows), weights[rows])


def intraclass_correlation(outcomes: Array, groups: Array) -> float:
    """The share of a matrix's variance that lies between the groups, by analysis of variance."""
    sizes, centred = np.bincount(groups), outcomes - outcomes.mean(axis=0)
    means = np.column_stack([np.bincount(groups, column) / sizes for column in centred.T])
    within = ((centred - means[groups]) ** 2).sum() / max(len(groups) - len(sizes), 1)
    total = (centred**2).sum() / (len(groups) - 1)
    return float(1 - within / total) if total else 0.0


def roughness(means: Array, noise: Array) -> float:
    """The variance of means in order about the line through their neighbours, less their noise."""
    squares = (np.diff(means, 2, axis=0) ** 2).sum(axis=1)
    chance = noise[:-2] + 4 * noise[1:-1] + noise[2:]
    weights = 1 / (chance + squares.mean()) ** 2 if squares.any() else None
    return float(np.average(squares - chance, weights=weights)) / 6


def t_p_value(statistic: float, degrees_of_freedom: float, clusters: Array | None) -> float:
    """Two-sided. A spread that is measured between few clusters is itself uncertain."""
    if clusters is not None:
        degrees_of_freedom = min(degrees_of_freedom, len(np.unique(clusters)) - 1)
    return float(2 * scipy.special.stdtr(max(degrees_of_freedom, 1), -abs(statistic)))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(p_value) for p_value in adjusted]


def fisher_p_value(rates: tuple[float, float], rows: tuple[float, float]) -> float:
    """Fisher's exact test with its tail doubled, which holds for rare events and small groups."""
    (low, first), (high, second) = sorted(zip(rates, (max(round(n), 1) for n in rows), strict=True))
    hits = round(low * first)
    tail = scipy.stats.hypergeom.cdf(hits, first + second, hits + round(high * second), first)
    return min(2 * float(tail), 1.0)
