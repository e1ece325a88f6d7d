"""What acting on the top of the ranking brings, and the decision curve."""

from functools import partial
from itertools import pairwise
from math import nan
from typing import Any

from mkreport.render.figures.canvas import (
    GREY,
    INK,
    SMALL,
    Canvas,
    Plot,
    Subject,
    scale_for,
    text_width,
)
from mkreport.render.numbers import as_percent, count
from mkreport.sections.fit.record import ClassificationFit
from mkreport.sections.prediction.view import list_advice

_DASHED = {"color": GREY, "lw": 0.7, "ls": (0, (3, 3))}
_CURVE_HEIGHT = 140.0
# The decision curve shows this much below zero, as a share of its height above.
_BELOW_ZERO = 0.15


def acting(subject: Subject, height: float = 172.0) -> Canvas:
    """The net gain or, without prices, the cases reached, against the number acted on.

    Where page one advises on a new list, they are those expected of that list.
    """
    fit, decision, words = subject.results.fit, subject.results.decision, subject.words
    assert isinstance(fit, ClassificationFit)
    cases = decision.positives if decision else sum(decile.positives for decile in fit.gains)
    cost, benefit, label = 0.0, 1.0, f"{words.cases[0].upper()}{words.cases[1:]} reached"
    if decision and decision.net:
        prices = decision.settings
        cost, benefit = prices.cost or 0, prices.benefit or 0
        label = f"Net gain ({prices.unit})" if prices.unit else "Net gain"
    steps, total = len(fit.gains_curve) - 1, fit.rows
    reached = {total * n / steps: cases * share for n, share in enumerate(fit.gains_curve)}
    flagged, hits = (decision.flagged, decision.hits) if decision else (None, 0)
    if (new := subject.results.prediction) and new.expected_hits and list_advice(subject.results):
        steps, total = len(new.hits_curve) - 1, new.rows
        reached = {total * n // steps: found for n, found in enumerate(new.hits_curve)}
        flagged, hits = new.flagged, new.expected_hits.value
    reached |= {} if flagged is None else {flagged: hits}
    gains = {rows: benefit * reached[rows] - cost * rows for rows in sorted(reached)}
    plot = Plot(
        lambda space: scale_for((0, total), space, pad=0.01),
        scale_for(list(gains.values()), height - 36, pad=0.06, step=20),
        (f"{words.rows[0].upper()}{words.rows[1:]} acted on", label),
        (subject.width, height),
        top=12,
    )
    plot.curve((0, total), (0, gains[total]), **_DASHED)
    plot.curve(list(gains), list(gains.values()), color=subject.accent, lw=1.6)
    if flagged is not None:
        plot.curve([flagged], [gains[flagged]], marker="o", ms=6, color=INK)
        across, down = plot.place(flagged, gains[flagged])
        # Above the dot, and on the side where the curve is lower, as far as there is room.
        text, is_rising = f"{count(flagged)} flagged", flagged <= max(gains, key=gains.__getitem__)
        width = text_width(text) * 1.06
        left = min(max(across - width if is_rising else across, plot.left), plot.right - width)
        plot.text(left, max(down - 11, 5), text, weight=600)
    return plot


def decision_curve(subject: Subject) -> Canvas:
    decision = subject.results.decision
    assert decision is not None
    thresholds = [point.threshold for point in decision.curve]
    most = max(decision.positives, 1) / decision.rows * 100
    plot = Plot(
        lambda space: scale_for((0, thresholds[-1] + thresholds[0]), space, True, pad=0.01),
        scale_for((-_BELOW_ZERO * most, 1.05 * most), _CURVE_HEIGHT - 50, pad=0, step=18),
        ("Threshold", "Net benefit per 100 rows"),
        (subject.width, _CURVE_HEIGHT),
        top=20,
    )
    lines: tuple[tuple[str, list[float], dict[str, Any]], ...] = (
        ("the flagged", [p.model for p in decision.curve], {"color": subject.accent, "lw": 1.6}),
        ("all", [p.all for p in decision.curve], {**_DASHED, "lw": 1.0}),
        ("none", [0.0] * len(thresholds), {"color": INK, "lw": 0.7}),
    )
    key_left = plot.left
    for label, values, style in lines:
        plot.curve(*_above(plot.y.low, thresholds, [100 * value for value in values]), **style)
        plot.line((key_left, key_left + 14), (6, 6), **style)
        plot.text(key_left + 18, 6, f"act on {label}", SMALL)
        key_left += text_width(f"act on {label}", SMALL) + 28
    marked, name = decision.settings.break_even, "these prices"
    if marked is None:
        marked, name = decision.threshold, "in use"
    if marked is not None and marked <= plot.x.high:
        plot.curve((marked, marked), (plot.y.low, plot.y.high), color=GREY, lw=0.8)
        side, shift = ("left", 4) if plot.x.share(marked) < 0.6 else ("right", -4)
        across = plot.place(marked, 0)[0] + shift
        plot.text(across, plot.top + 6, f"{name}: {as_percent(marked)}", SMALL, ha=side)
    return plot


def _above(floor: float, xs: list[float], ys: list[float]) -> tuple[list[float], list[float]]:
    """A line cut where it passes below the floor, since nothing clips it to the axes."""
    points = []
    for (x, y), (next_x, next_y) in pairwise(zip(xs, ys, strict=True)):
        points.append((x, y if y >= floor else nan))
        if (y < floor) != (next_y < floor):
            points.append((x + (next_x - x) * (floor - y) / (next_y - y), floor))
    points.append((xs[-1], ys[-1] if ys[-1] >= floor else nan))
    return [x for x, _ in points], [y for _, y in points]


CHARTS = {
    "acting": acting,
    "compact_acting": partial(acting, height=124.0),
    "decision_curve": decision_curve,
}
