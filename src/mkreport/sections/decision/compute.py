"""What comes of acting on the flagged rows, counted on held-out predictions."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from mkreport.errors import MkreportError
from mkreport.record import Score
from mkreport.sections.decision.record import (
    Decile,
    Decision,
    DecisionSettings,
    EdgeTie,
    NetBenefit,
    Uncapped,
)
from mkreport.sections.fit.record import ClassificationFit
from mkreport.sections.study import Study
from mkreport.spec.schema import DecisionSpec
from mkreport.stats.intervals import inflation, rate_of
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import variance
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Predictions

_CURVE_STEPS = 100
# The curve's thresholds run up to the first of these that leaves room around the decision's.
_CURVE_SPANS = (0.001, 0.01, 0.1, 1.0)
_FEWEST_ROWS_AROUND_EDGE = 10
_Z = float(ndtri(0.975))
_DECILES = 10


def compute(study: Study) -> dict[str, Any]:
    spec, rule = study.spec.decision, study.dataset.rule
    return {"decision": decision_of(spec, rule, study.examined, study.predictions)}


def decision_of(
    spec: DecisionSpec, rule: DecisionRule, model: str, scored: Predictions
) -> Decision | None:
    if not spec.is_set:
        return None
    members, flags = scored.is_positive, scored.is_flagged
    scores, clusters, weights = scored.ranking, scored.clusters, scored.weights
    if scores is None and (spec.threshold, spec.capacity) != (None, None):
        raise MkreportError(
            f"a threshold or a capacity needs probabilities, and the model {model!r} gives only "
            "labels. Use a model that gives them, or give only a cost and a benefit."
        )
    is_score = scored.scores is not None
    rule = rule.for_scores if is_score else rule
    threshold = None if scores is None else rule.cut(scores, weights)
    if threshold is not None and scored.is_reversed:
        threshold = 0.0 - threshold
    uncapped = None
    reach = flags if scores is None or rule.threshold is None else rule.reach(scores)
    if scored.total(reach) > scored.total(flags):
        net = net_gain(spec, scored, reach)
        uncapped = Uncapped(
            flagged=scored.total(reach), hits=scored.total(members & reach), net=net
        )
    near = max(threshold or 0, (spec.cost or 0) / (spec.benefit or 1))
    return Decision(
        settings=DecisionSettings(
            threshold=spec.threshold if is_score or spec.threshold is None else rule.threshold,
            capacity_rows=spec.capacity_rows,
            capacity_share=spec.capacity_share,
            cost=spec.cost,
            benefit=spec.benefit,
            unit=spec.unit,
        ),
        threshold=threshold,
        rows=len(flags),
        positives=scored.total(members),
        flagged=scored.total(flags),
        hits=scored.total(flags & members),
        precision=rate_of(members, flags, clusters, weights),
        recall=rate_of(flags, members, clusters, weights),
        net=net_gain(spec, scored, flags, rate_at_edge(rule, scored)),
        net_of_all=net_gain(spec, scored, np.ones_like(flags)),
        list_rows=rule.list_rows,
        uncapped=uncapped,
        tie=None if scores is None else _tie(scored, scores),
        curve=() if scores is None or is_score else decision_curve(scored, near),
    )


def rate_at_edge(rule: DecisionRule, scored: Predictions) -> float | None:
    """Where the capacity is full: the share of positives among the rows around its edge."""
    if (scores := scored.ranking) is None or not rule.is_full(scores, scored.weights):
        return None
    rows = rule.ranked(scores)
    rows = rows[scored.weights[rows] > 0]
    edge = int(rule.flags(scores, scored.weights)[rows].sum())
    reach = max(edge // 3, _FEWEST_ROWS_AROUND_EDGE)
    return scored.mean(scored.is_positive, rows[max(edge - reach, 0) : edge + reach])


def net_gain(
    spec: DecisionSpec, scored: Predictions, flags: Array, edge_rate: float | None = None
) -> Score | None:
    """A sum over rows, whose interval is never narrower than that of the precision implies."""
    if spec.cost is None or spec.benefit is None:
        return None
    members, clusters, weights = scored.is_positive, scored.clusters, scored.weights
    flagged, precision = scored.total(flags), rate_of(members, flags, clusters, weights)
    value = scored.total(flags & members) * spec.benefit - flagged * spec.cost
    if precision is None:
        return Score(value=value, low=value, high=value)
    assert precision.low is not None and precision.high is not None
    # In units of the benefit. A flagged row adds its cost or, in a full capacity, displaces the
    # row at the edge.
    gains = flags * (members - (spec.cost / spec.benefit if edge_rate is None else edge_rate))
    margin = _Z * np.sqrt(
        len(gains) * variance(gains, weights) * inflation(gains, clusters, weights)
    )
    below = max(margin, flagged * (precision.value - precision.low))
    above = max(margin, flagged * (precision.high - precision.value))
    low = max(value - below * spec.benefit, -flagged * spec.cost)
    return Score(value=value, low=low, high=value + above * spec.benefit)


def _tie(scored: Predictions, scores: Array) -> EdgeTie | None:
    flags = scored.is_flagged
    tied = scores == scores[flags].min(initial=np.inf)
    if flags[tied].all():
        return None
    return EdgeTie(rows=scored.total(tied), flagged=scored.total(tied & flags))


def decision_curve(scored: Predictions, near: float) -> tuple[NetBenefit, ...]:
    """Vickers and Elkin's net benefit, on a scale fine enough for a rare class."""
    members = scored.is_positive
    rows, share = len(members), scored.mean(members)
    span = next((span for span in _CURVE_SPANS if span >= 4 * max(near, share)), 1.0)
    thresholds = (np.arange(1, _CURVE_STEPS) * span / _CURVE_STEPS).round(8)
    reached = np.searchsorted(thresholds, scored.own_scores, "right")
    hits, false_alarms = (
        np.bincount(reached, scored.weights * side, _CURVE_STEPS)[:0:-1].cumsum()[::-1]
        for side in (members, ~members)
    )
    odds = thresholds / (1 - thresholds)
    return tuple(
        NetBenefit(threshold=threshold, model=model, all=everyone)
        for threshold, model, everyone in zip(
            thresholds, (hits - false_alarms * odds) / rows, share - (1 - share) * odds, strict=True
        )
    )


def with_gains(
    fit: ClassificationFit, scored: Predictions, rule: DecisionRule
) -> ClassificationFit:
    positive, members = scored.task.positive, scored.is_positive
    cases = scored.total(members)
    if positive is None or scored.ranking is None or len(members) < _DECILES or not cases:
        return fit
    order = rule.ranked(scored.ranks_for(positive))
    sizes, weights = np.arange(_CURVE_STEPS + 1) * len(order) // _CURVE_STEPS, scored.weights[order]
    taken, hits = (np.append(0, w.cumsum()) for w in (weights, weights * members[order]))
    found = np.interp(sizes, taken, hits)
    rows, positives = (np.diff(totals[:: _CURVE_STEPS // _DECILES]) for totals in (sizes, found))
    deciles = tuple(
        Decile(rows=int(size), positives=hits, lift=hits / size / scored.mean(members))
        for size, hits in zip(rows, positives, strict=True)
    )
    curve = tuple((found / cases).round(5).tolist())
    return fit.model_copy(update={"gains": deciles, "gains_curve": curve})
