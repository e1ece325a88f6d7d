"""Scores per group of rows."""

from itertools import pairwise

import numpy as np

from mkreport.catalog.measures import Scored
from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import FEWEST_ROWS_TO_NAME, Dataset
from mkreport.diagnostics.segment_tests import area_within, claims_of, rankings_of, worse_p_values
from mkreport.evaluation.scoring import estimate, scored_once
from mkreport.evaluation.uncertainty import clusters_of
from mkreport.reading.column import Column
from mkreport.results.fit import Level, Segment, SegmentGroup
from mkreport.text import label_of

_MOST_GROUPS = 20
_MOST_UNBINNED_NUMBERS = 12
_BINS = 4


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
    memberships = [members for _, _, members in parts]
    scores, areas = [], []
    for members in memberships:
        sample, inside = scored_once(dataset, rows[members], seed), scored.take(members)
        scores.append({m.key: estimate(m, [inside], sample).score for m in (plain, ranking)})
        areas.append(area_within(inside, sample))
    p_values = worse_p_values(scored, losses, memberships, clusters)
    claims = claims_of(scored, memberships, clusters)
    rankings = rankings_of(areas, [name for name, _, _ in parts])
    groups: dict[str, list[SegmentGroup]] = {column.name: [] for column in dataset.segments}
    for index, (name, level, members) in enumerate(parts):
        groups[name].append(
            SegmentGroup(
                level=level,
                rows=int(members.sum()),
                scores=scores[index],
                loss=losses[members].mean(),
                loss_elsewhere=None if members.all() else losses[~members].mean(),
                p_value=p_values[index],
                claim=claims[index],
                ranking=rankings[index],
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
