"""A column's rows in groups: by value, or by range of a number, with rare values pooled."""

from itertools import pairwise

import numpy as np

from mkreport.reading.column import Column
from mkreport.record import Level
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.summaries import quantile_cuts
from mkreport.text import label_of

_MOST_GROUPS = 20
_MOST_UNBINNED_NUMBERS = 12
_BINS = 4


def groups_of(column: Column) -> list[tuple[Level, Array]]:
    values, gaps = column.values, column.gaps
    if column.levels is not None:
        counts = np.bincount(values[~gaps], minlength=len(column.levels))
        room = _MOST_GROUPS - (len(counts) > _MOST_GROUPS)
        kept = np.sort(np.argsort(-counts, kind="stable")[:room])
        groups = [(Level(kind="value", label=column.levels[c]), values == c) for c in kept]
    elif len(distinct := np.unique(values[~gaps])) <= _MOST_UNBINNED_NUMBERS:
        groups = [(Level(kind="value", label=label_of(float(v))), values == v) for v in distinct]
    else:
        edges = [None, *_round_cuts(values[~gaps]), None]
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
        if level.kind == "range" or members.sum() >= FEWEST_ROWS_TO_NAME
    ]
    placed = np.any([gaps, *(members for _, members in groups)], axis=0)
    groups += [(Level(kind="other"), ~placed), (Level(kind="gap"), gaps)]
    return [(level, members) for level, members in groups if members.any()]


def _round_cuts(values: Array) -> list[float]:
    """Cuts near the quartiles, rounded before they are applied so that the labels are exact."""
    cuts = quantile_cuts(values, _BINS, method="lower")
    spread = np.ptp(cuts) or np.ptp(values)
    decimals = 1 - int(np.floor(np.log10(spread)))
    return sorted({round(float(cut), decimals) for cut in cuts})
