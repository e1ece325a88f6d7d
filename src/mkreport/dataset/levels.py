"""A column's rows in groups: by value, or by range of a number, with rare values pooled."""

from itertools import pairwise

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.reading.column import Column
from mkreport.record import Level
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.summaries import quantile_cuts
from mkreport.text import label_of

_MOST_GROUPS = 20
_MOST_UNBINNED_NUMBERS = 12
_BINS = 4
_MOST_RATED_LEVELS, _MOST_BANDS, _EVENTS_PER_BAND = 100, 8, 100


def groups_of(
    column: Column,
    weights: Array | None = None,
    most: int = _MOST_GROUPS,
    bins: int = _BINS,
    fewest: int = FEWEST_ROWS_TO_NAME,
) -> list[tuple[Level, Array]]:
    """At most so many groups of values, or so many bands of about equal weight."""
    values, gaps = column.values, column.gaps
    if column.levels is not None:
        counts = np.bincount(values[~gaps], minlength=len(column.levels))
        room = most - (len(counts) > most)
        kept = np.sort(np.argsort(-counts, kind="stable")[:room])
        groups = [(Level(kind="value", label=column.levels[c]), values == c) for c in kept]
    elif len(distinct := np.unique(values[~gaps])) <= _MOST_UNBINNED_NUMBERS:
        groups = [(Level(kind="value", label=label_of(float(v))), values == v) for v in distinct]
    else:
        known = None if weights is None else weights[~gaps]
        edges = [None, *_round_cuts(values[~gaps], known, bins), None]
        groups = [
            (
                Level(kind="range", above=low, up_to=high),
                (values > (-np.inf if low is None else low))
                & (values <= (np.inf if high is None else high)),
            )
            for low, high in pairwise(edges)
        ]
    groups = [
        (level, members)
        for level, members in groups
        if level.kind == "range" or members.sum() >= fewest
    ]
    placed = np.any([gaps, *(members for _, members in groups)], axis=0)
    groups += [(Level(kind="other"), ~placed), (Level(kind="gap"), gaps)]
    return [(level, members) for level, members in groups if members.any()]


def rating_factors(dataset: Dataset) -> list[Column]:
    return [column for column in dataset.features if not column.is_text]


def rating_levels(dataset: Dataset, column: Column) -> tuple[list[Level], Array]:
    """A column's levels in a tariff, and each row's index among them.

    The more rows have an event, the more bands a number has.
    """
    bands = np.clip(np.count_nonzero(dataset.target) // _EVENTS_PER_BAND, _BINS, _MOST_BANDS)
    fewest = 1 if dataset.shows_rows else FEWEST_ROWS_TO_NAME
    groups = groups_of(column, dataset.weights, _MOST_RATED_LEVELS, int(bands), fewest)
    indexes = np.zeros(len(column.values), dtype=np.intp)
    for index, (_, members) in enumerate(groups):
        indexes[members] = index
    return [level for level, _ in groups], indexes


def _round_cuts(values: Array, weights: Array | None, bins: int) -> list[float]:
    """Cuts near the quantiles, rounded before they are applied so that the labels are exact."""
    cuts = quantile_cuts(values, bins, weights, "lower")
    spread = np.ptp(cuts) or np.ptp(values)
    decimals = 1 - int(np.floor(np.log10(spread)))
    return sorted({round(float(cut), decimals) for cut in cuts})
