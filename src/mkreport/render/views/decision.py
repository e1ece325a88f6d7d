"""Whom to act on: the gains of the ranking and, with a decision, what acting achieves."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from mkreport.findings.verdict import verdict_of
from mkreport.render import numbers
from mkreport.render.cells import as_percent, hundredths
from mkreport.render.views.payoff import Payoff, payoff_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.decision import Decision
from mkreport.results.fit import ClassificationFit
from mkreport.results.report import Results
from mkreport.results.scores import Score

# The top tenth and the two that follow.
_TOP_TENTHS = 3
_ROUNDING_ERROR = 1e-12

Advice = Literal["order_matters", "nobody", "loses", "everyone", "only_one", "unproven", "act"]
# What set the edge between the flagged rows and the rest.
Limit = Literal["labels", "capacity", "threshold", "prices", "none"]


@dataclass(frozen=True)
class TenthColumn:
    rows: int
    positives: int
    lift: str
    found_so_far: str


@dataclass(frozen=True)
class Gains:
    top_rate: str
    overall_rate: str
    found_in_top: str
    found_in_top_three: str
    shares_ties: bool
    tenths: tuple[TenthColumn, ...]


@dataclass(frozen=True)
class Share:
    value: str
    likely: tuple[str, str]


@dataclass(frozen=True)
class Action:
    counts: Decision
    advice: Advice
    limit: Limit
    threshold: str | None
    # The capacity as it was given, in rows or as a share, and the share that is flagged.
    capacity_rows: int | None
    capacity_share: str | None
    flagged_share: str
    # The threshold that the capacity overrides, and how many more rows reach it.
    looser_threshold: str | None
    left_out: int
    overall_rate: str
    precision: Share | None
    recall: Share | None
    payoff: Payoff | None
    # The widest run of thresholds at which the model beats acting on all and on none.
    useful_between: tuple[str, str] | None
    # Models that give no probabilities, so that the rule cannot apply to them.
    keep_own_labels: tuple[str, ...]
    can_flag_new_rows: bool


@dataclass(frozen=True)
class DecisionView:
    positive: str | None
    # Whether the verdict stands behind the model, so that page one can open with the decision.
    is_endorsed: bool
    measure: Literal["probability", "score", "reversed_score"]
    # False where the report cannot know what the model learnt from.
    is_held_out: bool
    gains: Gains | None
    action: Action | None


def view(results: Results, words: Vocabulary) -> DecisionView:
    fit, positive, model = results.fit, results.data.positive, results.models[results.examined]
    score: Literal["score", "reversed_score"] = (
        "reversed_score" if model.is_reversed_score else "score"
    )
    return DecisionView(
        positive=None if positive is None else words.class_name(positive),
        is_endorsed=verdict_of(results).outcome in ("use", "poor"),
        measure=score if model.is_score else "probability",
        is_held_out=not model.was_made_elsewhere,
        gains=_gains(fit) if isinstance(fit, ClassificationFit) and fit.gains else None,
        action=_action(results.decision, results, words) if results.decision else None,
    )


def _rate(share: float) -> str:
    return numbers.percent(share, int(0 < share < 0.095))


def _gains(fit: ClassificationFit) -> Gains:
    positives = [tenth.positives for tenth in fit.gains]
    found = [sum(positives[: count + 1]) / sum(positives) for count in range(len(positives))]
    return Gains(
        top_rate=_rate(positives[0] / fit.gains[0].rows),
        overall_rate=_rate(sum(positives) / fit.rows),
        found_in_top=numbers.percent(found[0]),
        found_in_top_three=numbers.percent(found[_TOP_TENTHS - 1]),
        shares_ties=fit.gains_share_ties,
        tenths=tuple(
            TenthColumn(t.rows, t.positives, numbers.at_place(t.lift, -1), hundredths(share) or "")
            for t, share in zip(fit.gains, found, strict=True)
        ),
    )


def _share(score: Score | None) -> Share | None:
    if score is None or score.low is None or score.high is None:
        return None
    return Share(_rate(score.value), (_rate(score.low), _rate(score.high)))


def _action(decision: Decision, results: Results, words: Vocabulary) -> Action:
    settings, looser = decision.settings, decision.settings.least_score
    share, uncapped = settings.capacity_share, decision.uncapped
    written = _as_score if results.models[results.examined].is_score else as_percent
    return Action(
        counts=decision,
        advice=_advice(decision),
        limit=_limit(decision, results),
        threshold=None if decision.threshold is None else written(decision.threshold),
        capacity_rows=settings.capacity_rows,
        capacity_share=None if share is None else as_percent(share),
        flagged_share=_rate(decision.flagged / decision.rows),
        looser_threshold=written(looser) if looser is not None and uncapped else None,
        left_out=uncapped.flagged - decision.flagged if uncapped else 0,
        overall_rate=_rate(decision.positives / decision.rows),
        precision=_share(decision.precision),
        recall=_share(decision.recall),
        payoff=payoff_of(decision, words),
        useful_between=_useful_between(decision),
        can_flag_new_rows=results.models[results.examined].kind != "supplied",
        keep_own_labels=tuple(
            model
            for model in results.scores
            if model != results.examined and _gives_only_labels(model, results)
        ),
    )


def _as_score(value: float) -> str:
    return numbers.exact(value, 6)


def _useful_between(decision: Decision) -> tuple[str, str] | None:
    runs = groupby(decision.curve, key=lambda p: p.model > max(p.all, 0) + _ROUNDING_ERROR)
    widest = max((list(run) for is_useful, run in runs if is_useful), key=len, default=[])
    if len(widest) < 2:
        return None
    return as_percent(widest[0].threshold), as_percent(widest[-1].threshold)


def _gives_only_labels(model: str, results: Results) -> bool:
    auc = results.scores[model][results.headline_stage]["roc_auc"]
    return not isinstance(auc, Score) and auc.reason == "no_probabilities"


def _advice(decision: Decision) -> Advice:
    if decision.tie and decision.tie.order_matters:
        return "order_matters"
    if not decision.flagged:
        return "nobody"
    if decision.net and decision.net.value < 0:
        return "loses"
    if decision.flagged == decision.rows:
        return "everyone"
    if decision.flagged == 1:
        return "only_one"
    return "act" if _is_supported(decision) else "unproven"


def _is_supported(decision: Decision) -> bool:
    """Acting clearly pays, or the flagged rows are clearly richer in cases than the rest."""
    if decision.net and (decision.net.low or 0) > 0:
        return True
    assert decision.precision is not None
    rate_in_rest = (decision.positives - decision.hits) / (decision.rows - decision.flagged)
    return (decision.precision.low or 0) > rate_in_rest


def _limit(decision: Decision, results: Results) -> Limit:
    if _gives_only_labels(results.examined, results):
        return "labels"
    if decision.uncapped:
        return "capacity"
    # Prices set a threshold only on a probability.
    settings, is_score = decision.settings, results.models[results.examined].is_score
    if (settings.threshold if is_score else settings.least_score) is None:
        return "capacity" if decision.flagged < decision.rows else "none"
    return "prices" if settings.threshold is None else "threshold"
