"""A quick ranking of columns by their association with a target, for very wide tables."""

from collections.abc import Sequence

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.models.rows import FeatureRows
from mkreport.reading.column import Column

_CUTS = np.arange(1, 5) / 5
_MOST_ROWS = 20_000


def ranked_columns(
    features: FeatureRows, names: Sequence[str], target: Array, is_classes: bool
) -> list[str]:
    """Strongest first. Numbers are cut into fifths, so a curve counts as well as a line."""
    step = len(features) // _MOST_ROWS + 1
    features, target = features.take(slice(None, None, step)), target[::step]
    if is_classes:
        target = np.unique(target, return_inverse=True)[1]
    else:
        target = (target - target.mean()) / (target.std() or 1.0)
    strengths = {name: _strength(_bins(features[name]), target, is_classes) for name in names}
    return sorted(names, key=lambda name: -strengths[name])


def _bins(column: Column) -> Array:
    """From 1, with gaps at 0."""
    if column.levels is not None:
        return column.values + 1
    gaps = column.gaps
    ordered = np.sort(column.values[~gaps])
    if not len(ordered):
        return np.zeros(len(gaps), dtype=int)
    # The highest value has a bin of its own, which keeps a mostly constant column divided.
    cuts = np.append(
        ordered[(_CUTS * len(ordered)).astype(int)], np.nextafter(ordered[-1], -np.inf)
    )
    return np.where(gaps, 0, np.searchsorted(cuts, column.values) + 1)


def _strength(bins: Array, target: Array, is_classes: bool) -> float:
    """A χ² statistic as a normal score (Wilson and Hilferty), so that sizes compare."""
    sizes = np.bincount(bins)
    filled = sizes > 0
    degrees = int(filled.sum()) - 1
    if is_classes:
        shares = np.bincount(target) / len(target)
        counts = np.bincount(bins * len(shares) + target, minlength=len(sizes) * len(shares))
        expected = np.outer(sizes[filled], shares)
        statistic = ((counts.reshape(len(sizes), -1)[filled] - expected) ** 2 / expected).sum()
        degrees *= len(shares) - 1
    else:
        statistic = (np.bincount(bins, target)[filled] ** 2 / sizes[filled]).sum()
    if degrees < 1:
        return -np.inf
    variance = 2 / (9 * degrees)
    return float(((statistic / degrees) ** (1 / 3) - 1 + variance) / np.sqrt(variance))
