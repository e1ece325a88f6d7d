"""Scores per group of rows, and whether a group does worse than the rest."""

from itertools import pairwise

import numpy as np
from scipy.special import stdtr

from mkreport.catalog.measures import Scored
from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import FEWEST_ROWS_TO_NAME, Dataset
from mkreport.evaluation.scoring import estimate, scored_once
from mkreport.evaluation.uncertainty import clusters_of, holm
from mkreport.reading.column import Column
from mkreport.results.fit import Level, Segment, SegmentGroup
from mkreport.text import label_of

_MOST_GROUPS = 20
_MOST_UNBINNED_NUMBERS = 12
_BINS = 4
_FEWEST_ROWS_TESTED = 10
_FEWEST_CLUSTERS_TESTED = 3


def segments_of(
    dataset: Dataset, rows: Array, scored: Scored, ranking: Metric, seed: int
) -> tuple[Segment, ...]:
    plain = METRICS["accuracy" if scored.class_count else "mae"]
    losses = (scored.actual != scored.predicted) * 1.0 if scored.class_count else abs(scored.errors)
    clusters = clusters_of(dataset, rows)
    parts = [
        (column.name, level, members)
        for column in dataset.segments
        for level, members in _groups(column.take(rows))
    ]
    p_values = {i: _worse_p_value(losses, part[2], clusters) for i, part in enumerate(parts)}
    tested = {i: p_value for i, p_value in p_values.items() if p_value is not None}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    groups: dict[str, list[SegmentGroup]] = {column.name: [] for column in dataset.segments}
    for index, (name, level, members) in enumerate(parts):
        sample, inside = scored_once(dataset, rows[members], seed), [scored.take(members)]
        groups[name].append(
            SegmentGroup(
                level=level,
                rows=int(members.sum()),
                scores={m.key: estimate(m, inside, sample).score for m in (plain, ranking)},
                loss=losses[members].mean(),
                loss_elsewhere=None if members.all() else losses[~members].mean(),
                p_value=adjusted.get(index),
            )
        )
    return tuple(Segment(column=name, groups=tuple(found)) for name, found in groups.items())


def _groups(column: Column) -> list[tuple[Level, Array]]:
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
    cuts = np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower")
    spread = np.ptp(cuts) or np.ptp(values)
    decimals = 1 - int(np.floor(np.log10(spread)))
    return sorted({round(float(cut), decimals) for cut in cuts})


def _worse_p_value(losses: Array, members: Array, clusters: Array | None) -> float | None:
    inside, outside = losses[members], losses[~members]
    if min(len(inside), len(outside)) < _FEWEST_ROWS_TESTED:
        return None
    influence = np.where(
        members, (losses - inside.mean()) / len(inside), (outside.mean() - losses) / len(outside)
    )
    units = min(len(inside), len(outside))
    if clusters is not None:
        influence = np.bincount(clusters, influence)
        units = min(len(np.unique(clusters[side])) for side in (members, ~members))
        if units < _FEWEST_CLUSTERS_TESTED:
            return None
    # The larger of two variances: the groups' own, and the one they would share if alike.
    own = influence @ influence * units / (units - 1)
    variance = max(own, losses.var(ddof=1) * (1 / len(inside) + 1 / len(outside)))
    if variance == 0:
        return 1.0
    return float(stdtr(units - 1, (outside.mean() - inside.mean()) / np.sqrt(variance)))
