"""What a decision is worth at its prices, beside the ways of acting that need no model."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from mkreport.record import Score
from mkreport.render import numbers
from mkreport.render.cells import Estimate, as_percent, hundredths
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.decision.record import Decision
from mkreport.sections.fit.record import ClassificationFit

Way = Literal["flagged", "uncapped", "random", "all", "none"]
# The top tenth and the two that follow.
_TOP_TENTHS = 3
_ROUNDING_ERROR = 1e-12
Advice = Literal["order_matters", "nobody", "loses", "everyone", "only_one", "unproven", "act"]
# What set the edge between the flagged rows and the rest.
Limit = Literal["labels", "capacity", "threshold", "prices", "none"]


@dataclass(frozen=True)
class Amount:
    """A net gain for a sentence, rounded to what its interval supports."""

    is_loss: bool
    # Without its sign, and then as a large figure: signed, with a unit that follows kept apart.
    size: str
    figure: str
    figure_unit: str | None
    likely: tuple[str, str]
    sign_is_uncertain: bool

    @property
    def is_clear_gain(self) -> bool:
        return not (self.is_loss or self.sign_is_uncertain)


@dataclass(frozen=True)
class PayoffLine:
    way: Way
    rows: int
    hits: int
    net: Estimate


@dataclass(frozen=True)
class Payoff:
    cost: str
    benefit: str
    unit: str | None
    break_even: str
    exact_net: str
    net: Amount
    net_of_all: Amount
    # The net gain without the capacity, where that is a gain beyond the decision's own interval.
    gain_uncapped: Amount | None
    # Only where no capacity rules it out.
    all_is_better: bool
    lines: tuple[PayoffLine, ...]


def payoff_of(decision: Decision, words: Vocabulary) -> Payoff | None:
    settings, net, of_all = decision.settings, decision.net, decision.net_of_all
    if net is None or of_all is None:
        return None
    assert settings.cost is not None and settings.benefit is not None
    unit, uncapped = settings.unit, decision.uncapped and decision.uncapped.net
    pays_more = uncapped and uncapped.value > max(net.high or 0, 0)
    has_capacity = settings.capacity_rows is not None or settings.capacity_share is not None
    return Payoff(
        cost=words.with_unit(_price(settings.cost), unit),
        benefit=words.with_unit(_price(settings.benefit), unit),
        unit=unit,
        break_even=as_percent(settings.cost / settings.benefit),
        exact_net=words.with_unit(_price(round(net.value, 9)), unit),
        net=_amount(net, unit, words),
        net_of_all=_amount(of_all, unit, words),
        gain_uncapped=_amount(uncapped, unit, words) if uncapped and pays_more else None,
        all_is_better=of_all.value > max(net.value, 0) and not has_capacity,
        lines=_lines(decision, net, of_all),
    )


def _price(value: float) -> str:
    """2.5 is written 2.50, as money is."""
    is_in_cents = value != round(value) and value == round(value, 2)
    return numbers.at_place(value, -2) if is_in_cents else numbers.exact(value, 12)


def _place(net: Score) -> int:
    """Two digits of the interval's half-width; but a small gain or loss is never rounded away."""
    margin = numbers.magnitude(((net.high or 0.0) - (net.low or 0.0)) / 2)
    place = margin - 1 if margin else 0
    return min(place, numbers.magnitude(net.value)) if net.value else place


def _amount(net: Score, unit: str | None, words: Vocabulary) -> Amount:
    low, high = net.low or 0.0, net.high or 0.0
    place = _place(net)
    figure = numbers.at_place(net.value, place if net.value else 0)
    ends = [words.with_unit(numbers.at_place(end, place), unit) for end in (low, high)]
    return Amount(
        is_loss=net.value < 0,
        size=words.with_unit(figure.removeprefix(numbers.MINUS), unit),
        figure=words.with_unit(figure, unit) if words.leads(unit) else figure,
        figure_unit=None if words.leads(unit) else unit,
        likely=(ends[0], ends[1]),
        sign_is_uncertain=low <= 0 <= high,
    )


def _lines(decision: Decision, net: Score, of_all: Score) -> tuple[PayoffLine, ...]:
    share, uncapped = decision.flagged / decision.rows, decision.uncapped
    ways: dict[Way, tuple[int, int, Score]] = {"flagged": (decision.flagged, decision.hits, net)}
    if uncapped and uncapped.net:
        ways["uncapped"] = uncapped.flagged, uncapped.hits, uncapped.net
    if 0 < share < 1:
        at_random = Score(value=share * of_all.value)
        ways["random"] = decision.flagged, round(share * decision.positives), at_random
    ways["all"] = decision.rows, decision.positives, of_all
    ways["none"] = 0, 0, Score(value=0)
    common = _place(net if decision.flagged else of_all)

    def shown(score: Score) -> Estimate:
        # Rounded as in the sentences, unless that would give a column unequal decimals.
        place = max(_place(score), 0) if common >= 0 and score.low is not None else common
        ends = [numbers.at_place(end, place) for end in (score.low, score.high) if end is not None]
        interval = (ends[0], ends[1]) if len(set(ends)) == 2 else None
        return Estimate(numbers.at_place(score.value, place), interval)

    return tuple(PayoffLine(way, rows, hits, shown(s)) for way, (rows, hits, s) in ways.items())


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
        is_endorsed=results.verdict.is_endorsed,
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
