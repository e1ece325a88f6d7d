"""A share of some rows, with an interval that allows for rows that are related."""

import numpy as np
from scipy.special import ndtri, stdtrit

from mkreport.catalog.resamples import Array
from mkreport.evaluation.uncertainty import design_effect, wilson
from mkreport.results.scores import Score


def inflation(values: Array, clusters: Array | None) -> float:
    """How many times more a mean varies than over independent rows; few clusters widen it too."""
    if clusters is None:
        return 1.0
    degrees_of_freedom = max(len(np.unique(clusters)) - 1, 1)
    widening = stdtrit(degrees_of_freedom, 0.975) / ndtri(0.975)
    return design_effect(values, clusters) * float(widening) ** 2


def independent_rows(values: Array, among: Array, clusters: Array | None) -> float:
    """How many independent rows would give a mean that varies as much."""
    inside = None if clusters is None else clusters[among]
    return int(among.sum()) / inflation(values[among], inside)


def rate_of(successes: Array, among: Array, clusters: Array | None) -> Score | None:
    if not among.any():
        return None
    value = float(successes[among].mean())
    low, high = wilson(value, independent_rows(successes, among, clusters))
    return Score(value=value, low=min(low, value), high=max(high, value))
