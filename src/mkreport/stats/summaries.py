"""Weighted means, quantiles and bins."""

import numpy as np

from mkreport.record import Histogram
from mkreport.stats.resamples import Array

_MOST_BINS = 30
_FAR = 3


def histogram_of(values: Array) -> Histogram:
    low, high = float(values.min()), float(values.max())
    inner_low, inner_high = np.quantile(values, [0.025, 0.975]).tolist()
    if reach := _FAR * (inner_high - inner_low):
        shown = values[(values >= inner_low - reach) & (values <= inner_high + reach)]
        low, high = float(shown.min()), float(shown.max())
    bins = int(np.clip(np.sqrt(len(values)) * 1.2, 6, _MOST_BINS))
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        margin = max(abs(low), abs(high)) * 1e-3 or 1.0
        edges = np.linspace(low - margin, high + margin, 8)
    elif high - low < 1e6 and abs(high) < 1e12 and np.all(values % 1 == 0):
        # Whole bins for whole numbers, or some bins would hold more values than others.
        width = np.ceil((high - low + 1) / bins)
        edges = np.arange(low - 0.5, high + width, width)
    else:
        edges = np.linspace(low, high, bins + 1)
    counts = np.histogram(values, edges)[0]
    return Histogram(
        edges=tuple(edges.tolist()),
        counts=tuple(counts.tolist()),
        outside=len(values) - int(counts.sum()),
    )
