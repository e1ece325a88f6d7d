"""Scores per group of rows."""

from mkreport.catalog.measures import Scored
from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset
from mkreport.diagnostics.levels import groups_of
from mkreport.diagnostics.segment_tests import area_within, claims_of, rankings_of, worse_p_values
from mkreport.evaluation.scoring import estimate, scored_once
from mkreport.evaluation.uncertainty import clusters_of
from mkreport.results.fit import Segment, SegmentGroup


def segments_of(
    dataset: Dataset, rows: Array, scored: Scored, ranking: Metric, seed: int
) -> tuple[Segment, ...]:
    plain = METRICS["accuracy" if scored.class_count else "mae"]
    shown = (plain, ranking) if scored.has_labels else (ranking,)
    losses = (scored.actual != scored.predicted) * 1.0 if scored.class_count else abs(scored.errors)
    clusters = clusters_of(dataset, rows)
    parts = [
        (column.name, level, members)
        for column in dataset.segments
        for level, members in groups_of(column.take(rows))
    ]
    memberships = [members for _, _, members in parts]
    scores, areas = [], []
    for members in memberships:
        sample, inside = scored_once(dataset, rows[members], seed), scored.take(members)
        scores.append({m.key: estimate(m, [inside], sample).score for m in shown})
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
                loss=losses[members].mean() if scored.has_labels else None,
                loss_elsewhere=losses[~members].mean()
                if scored.has_labels and not members.all()
                else None,
                p_value=p_values[index],
                claim=claims[index],
                ranking=rankings[index],
            )
        )
    return tuple(Segment(column=name, groups=tuple(found)) for name, found in groups.items())
