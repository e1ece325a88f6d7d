"""What a decision is worth at its prices, beside the ways of acting that need no model."""

from dataclasses import dataclass
from typing import Literal

from mkreport.render import numbers
from mkreport.render.cells import Estimate, as_percent
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.decision import Decision
from mkreport.results.scores import Score

Way = Literal["flagged", "uncapped", "random", "all", "none"]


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
