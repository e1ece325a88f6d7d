"""Generalised variance inflation (Fox and Monette): how far the other columns determine each."""

from collections.abc import Mapping

import numpy as np

from mkreport.catalog.resamples import Array

SINGULAR = 1e-10
_HIGHEST = 1e6


def correlations_of(gram: Array) -> Array:
    norms = np.sqrt(np.diag(gram))
    correlations: Array = gram / np.outer(norms, norms)
    return correlations


def inflation_of(gram: Array, places: Mapping[str, list[int]]) -> dict[str, float]:
    """`places` gives each original column's terms in the Gram matrix of the centred features.

    The factor is taken per degree of freedom, so it is the usual one for a number column. It is
    capped where a dependence is exact.
    """
    varying = {name: [p for p in found if gram[p, p] > 0] for name, found in places.items()}
    every = [place for found in varying.values() for place in found]
    correlations = correlations_of(gram[np.ix_(every, every)])
    strengths, axes = np.linalg.eigh(correlations)
    scaled = axes / np.sqrt(np.maximum(strengths, SINGULAR))
    factors, start = {}, 0
    for name, found in varying.items():
        if found:
            own = slice(start, start := start + len(found))
            parts = (correlations[own, own], scaled[own] @ scaled[own].T)
            logarithm = sum(np.linalg.slogdet(part)[1] for part in parts) / len(found)
            factors[name] = min(float(np.exp(logarithm)), _HIGHEST)
    return factors
