"""What a decision is worth at its prices, beside the ways of acting that need no model."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Literal

from mkreport.record import Score
from mkreport.render import numbers
from mkreport.render.numbers import Estimate, as_percent
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.decision.record import Decile, Decision

Way = Literal["flagged", "uncapped", "random", "all", "none"]
_ROUNDING_ERROR = 1e-12
Advice = Literal["order_matters", "nobody", "loses", "everyone", "only_one", "unproven", "act"]
# What set the edge between the flagged rows and the rest.
Limit = Literal["labels", "capacity", "threshold", "prices", "none"]


class Amount:
    """A net gain for a sentence, rounded to what its interval supports."""

    def __init__(self, net: Score, unit: str | None, words: Vocabulary) -> None:
        low, high, place = net.low or 0.0, net.high or 0.0, _place(net)
        figure = numbers.at_place(net.value, place if net.value else 0)
        self.is_loss, self.sign_is_uncertain = net.value < 0, low <= 0 <= high
        self.is_clear_gain = not (self.is_loss or self.sign_is_uncertain)
        self.size = words.with_unit(figure.removeprefix(numbers.MINUS), unit)
        # As a key figure: signed, with a unit that follows kept apart.
        self.figure = words.with_unit(figure, unit) if words.leads(unit) else figure
        self.figure_unit = None if words.leads(unit) else unit
        first, last = (words.with_unit(numbers.at_place(end, place), unit) for end in (low, high))
        self.likely = first, last


class Payoff:
    def __init__(self, decision: Decision, words: Vocabulary) -> None:
        settings, net, of_all = decision.settings, decision.net, decision.net_of_all
        assert net and of_all and settings.cost is not None and settings.benefit is not None
        unit, uncapped = settings.unit, decision.uncapped and decision.uncapped.net
        self.cost, self.benefit, self.exact_net = (
            words.with_unit(_price(value), unit)
            for value in (settings.cost, settings.benefit, round(net.value, 9))
        )
        self.break_even = numbers.as_percent(settings.cost / settings.benefit)
        self.net, self.net_of_all = Amount(net, unit, words), Amount(of_all, unit, words)
        # The net gain without the capacity, where that is beyond the decision's own interval.
        pays_more = uncapped and uncapped.value > max(net.high or 0, 0)
        self.gain_uncapped = Amount(uncapped, unit, words) if uncapped and pays_more else None
        has_capacity = settings.capacity_rows is not None or settings.capacity_share is not None
        self.all_is_better = of_all.value > max(net.value, 0) and not has_capacity
        self.lines = _lines(decision, net, of_all)


def _price(value: float) -> str:
    """2.5 is written 2.50, as money is."""
    is_in_cents = value != round(value) and value == round(value, 2)
    return numbers.at_place(value, -2) if is_in_cents else numbers.exact(value, 12)


def _place(net: Score) -> int:
    """Two digits of the interval's half-width; but a small gain or loss is never rounded away."""
    margin = numbers.magnitude(((net.high or 0.0) - (net.low or 0.0)) / 2)
    place = margin - 1 if margin else 0
    return min(place, numbers.magnitude(net.value)) if net.value else place


def _lines(
    decision: Decision, net: Score, of_all: Score
) -> list[tuple[Way, float, float, Estimate]]:
    """Each way of acting, with its rows, its hits and its net gain."""
    share, uncapped = decision.flagged / decision.rows, decision.uncapped
    ways: dict[Way, tuple[float, float, Score]] = {
        "flagged": (decision.flagged, decision.hits, net)
    }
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
        return numbers.estimate(score, lambda value: numbers.at_place(value, place))

    return [(way, rows, hits, shown(score)) for way, (rows, hits, score) in ways.items()]


class Gains:
    def __init__(self, deciles: Sequence[Decile], rows: int) -> None:
        found = list(accumulate(decile.positives for decile in deciles))
        self.top_rate = numbers.rate(found[0] / deciles[0].rows)
        self.overall_rate = numbers.rate(found[-1] / rows)
        self.found_so_far = [cases / found[-1] for cases in found]


class Action:
    def __init__(self, decision: Decision, results: Results, words: Vocabulary) -> None:
        looser, uncapped = decision.settings.least_score, decision.uncapped
        written = _as_score if results.models[results.examined].is_score else as_percent
        self.advice, self.limit = advice_on(decision), _limit(decision, results)
        self.threshold = None if decision.threshold is None else written(decision.threshold)
        share, rows = decision.settings.capacity_share, decision.settings.capacity_rows
        self.capacity = as_percent(share) if share is not None else rows and numbers.count(rows)
        # The threshold that the capacity overrides, and how many more rows reach it.
        self.looser_threshold = written(looser) if looser is not None and uncapped else None
        self.left_out = uncapped.flagged - decision.flagged if uncapped else 0
        self.overall_rate = numbers.rate(decision.positives / decision.rows)
        self.payoff = Payoff(decision, words) if decision.net and decision.net_of_all else None
        self.useful_between = _useful_between(decision)
        # Models that give no probabilities, so that the rule cannot apply to them.
        self.keep_own_labels = [
            model
            for model in results.scores
            if model != results.examined and _gives_only_labels(model, results)
        ]


class DecisionView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self.gains = Gains(results.fit.gains, results.fit.rows) if results.fit.gains else None
        self.action = Action(results.decision, results, words) if results.decision else None


def _as_score(value: float) -> str:
    return numbers.exact(value, 6)


def _useful_between(decision: Decision) -> tuple[str, str] | None:
    """The widest run of thresholds at which the model beats acting on all and on none."""
    runs = groupby(decision.curve, key=lambda p: p.model > max(p.all, 0) + _ROUNDING_ERROR)
    widest = max((list(run) for is_useful, run in runs if is_useful), key=len, default=[])
    if len(widest) < 2:
        return None
    return as_percent(widest[0].threshold), as_percent(widest[-1].threshold)


def _gives_only_labels(model: str, results: Results) -> bool:
    auc = results.scores[model][results.headline_stage]["roc_auc"]
    return not isinstance(auc, Score) and auc.reason == "no_probabilities"


def advice_on(decision: Decision) -> Advice:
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
