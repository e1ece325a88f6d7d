"""Scores by segment, and whether one is served worse than the rest."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammainc, ndtr, ndtri, stdtr

from mkreport.dataset.levels import groups_of
from mkreport.evaluation.scoring import Sample, estimate, scored_once
from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.plan.plan import Plan
from mkreport.record import Score
from mkreport.sections.fit.checks import SEGMENT_AREA_P_VALUE, SEGMENT_P_VALUE
from mkreport.sections.fit.classes import claims, counted
from mkreport.sections.fit.record import Claim, GroupRanking, Segment, SegmentGroup
from mkreport.stats.resamples import Array
from mkreport.stats.significance import design_effect_among, holm, t_p_value
from mkreport.stats.summaries import standard_deviation
from mkreport.tasks.task import Predictions

_FEWEST_ROWS = 10
_FEWEST_CLUSTERS = 3


def segments_of(
    plan: Plan, rows: Array, scored: Predictions, ranking: Metric
) -> tuple[Segment, ...]:
    dataset, plain = plan.dataset, METRICS[scored.task.plain_metric]
    shown = (plain, ranking) if scored.has_labels else (ranking,)
    kept, scored, clusters = counted(scored, scored.clusters)
    rows, losses = rows[kept], scored.task.row_losses(scored)
    parts = [
        (column.name, level, members)
        for column in dataset.segments
        for level, members in groups_of(column.take(rows), scored.weights)
    ]
    memberships = [members for _, _, members in parts]
    scores, areas = [], []
    for members in memberships:
        sample, inside = scored_once(plan.validation, rows[members]), scored.take(members)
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
                loss=scored.mean(losses, members) if scored.has_labels else None,
                loss_elsewhere=scored.mean(losses, ~members)
                if scored.has_labels and not members.all()
                else None,
                p_value=p_values[index],
                claim=claims[index],
                ranking=rankings[index],
            )
        )
    needed = SEGMENT_P_VALUE, SEGMENT_AREA_P_VALUE
    return tuple(
        Segment(column=name, groups=tuple(found), p_values_needed=needed)
        for name, found in groups.items()
    )


def worse_p_values(
    scored: Predictions, losses: Array, groups: Sequence[Array], clusters: Array | None
) -> list[float | None]:
    def p_value(members: Array) -> float | None:
        plain = _higher_p_value(scored, losses, members, clusters) if scored.has_labels else None
        if plain is None:
            return None
        # The model must also gain less over guessing there.
        beyond_guessing = losses - scored.task.guessing_losses(scored, members)
        return max(plain, _higher_p_value(scored, beyond_guessing, members, clusters) or 0.0)

    return _adjusted([p_value(members) for members in groups])


def claims_of(
    scored: Predictions, groups: Sequence[Array], clusters: Array | None
) -> list[Claim | None]:
    if scored.probabilities is None:
        return [None] * len(groups)
    probabilities, happened = claims(scored)
    p_values = _adjusted(
        [_claim_p_value(scored, probabilities, happened, m, clusters) for m in groups]
    )
    return [
        None
        if p_value is None
        else Claim(
            expected=scored.mean(probabilities, members),
            observed=scored.mean(happened, members),
            expected_elsewhere=scored.mean(probabilities, ~members),
            observed_elsewhere=scored.mean(happened, ~members),
            p_value=p_value,
        )
        for members, p_value in zip(groups, p_values, strict=True)
    ]


def area_within(inside: Predictions, sample: Sample) -> Score | None:
    """A group's ROC AUC, if it has enough rows of both classes."""
    if inside.ranking is None or np.bincount(inside.actual, minlength=2).min() < _FEWEST_ROWS:
        return None
    area = estimate(METRICS["roc_auc"], [inside], sample).score
    return area if isinstance(area, Score) and area.low is not None else None


def rankings_of(areas: Sequence[Score | None], columns: Sequence[str]) -> list[GroupRanking | None]:
    """Against the other groups' own areas: pooled, they would gain from their base rates."""
    elsewhere: dict[int, float] = {}
    p_values: list[float | None] = [None] * len(areas)
    for index, (area, column) in enumerate(zip(areas, columns, strict=True)):
        others = [a for i, a in enumerate(areas) if a and i != index and columns[i] == column]
        if area and others:
            precisions = np.array([_variance(other) ** -1 for other in others])
            elsewhere[index] = float(np.average([a.value for a in others], weights=precisions))
            error = np.sqrt(_variance(area) + 1 / precisions.sum())
            p_values[index] = float(ndtr((area.value - elsewhere[index]) / error))
    return [
        GroupRanking(roc_auc=area.value, roc_auc_elsewhere=elsewhere[index], p_value=p_value)
        if area and p_value is not None
        else None
        for index, (area, p_value) in enumerate(zip(areas, _adjusted(p_values), strict=True))
    ]


def _variance(score: Score) -> float:
    assert score.low is not None and score.high is not None
    return float(((score.high - score.low) / (2 * ndtri(0.975))) ** 2)


def _adjusted(p_values: Sequence[float | None]) -> list[float | None]:
    tested = iter(holm([p_value for p_value in p_values if p_value is not None]))
    return [None if p_value is None else next(tested) for p_value in p_values]


def _units(members: Array, clusters: Array | None) -> int | None:
    """The independent units on the smaller side; None if they are too few for a test."""
    rows = int(min(members.sum(), (~members).sum()))
    if rows < _FEWEST_ROWS:
        return None
    if clusters is None:
        return rows
    units = min(len(np.unique(clusters[side])) for side in (members, ~members))
    return units if units >= _FEWEST_CLUSTERS else None


def _higher_p_value(
    scored: Predictions, losses: Array, members: Array, clusters: Array | None
) -> float | None:
    units = _units(members, clusters)
    if units is None:
        return None
    sides = (members, ~members)
    inside, outside = (scored.mean(losses, side) for side in sides)
    influence = scored.weights * np.where(
        members,
        (losses - inside) / scored.total(members),
        (outside - losses) / scored.total(~members),
    )
    sizes = np.array([scored.effective_rows(side) for side in sides])
    if clusters is not None:
        influence = np.bincount(clusters, influence)
    # The larger of two variances: the groups' own, and the one they would share if alike.
    own = influence @ influence * units / (units - 1)
    variance = max(own, standard_deviation(losses, scored.weights) ** 2 * (1 / sizes).sum())
    if variance == 0:
        return 1.0
    return float(stdtr(max(min(units, *sizes) - 1, 1), (outside - inside) / np.sqrt(variance)))


def _claim_p_value(
    scored: Predictions,
    probabilities: Array,
    happened: Array,
    members: Array,
    clusters: Array | None,
) -> float | None:
    """Two-sided, for z = Σ(y − p) / √Σp(1 − p)."""
    if _units(members, clusters) is None:
        return None
    effect = design_effect_among(happened - probabilities, members, clusters, scored.weights)
    rows = members.sum() / effect
    gap = rows * abs(scored.mean(happened - probabilities, members))
    # Probabilities that were rounded to 0 or 1 must still allow for one surprise.
    variance = max(rows * scored.mean(probabilities * (1 - probabilities), members), 0.5)
    # A Poisson tail, as the normal one is too thin where few events are expected.
    p_value = min(2 * float(gammainc(variance + gap, variance)), 1.0)
    if clusters is None:
        return p_value
    return max(p_value, t_p_value(gap / np.sqrt(variance), np.inf, clusters[members]))
