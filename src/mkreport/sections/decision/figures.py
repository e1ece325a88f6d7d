"""The gains curve, the positive rows of each decile, and the decision curve."""

from itertools import pairwise
from math import nan
from typing import Any

from mkreport.render.figures.canvas import (
    GREY,
    INK,
    PALE,
    PANEL,
    SMALL,
    Canvas,
    Plot,
    Scale,
    Subject,
    scale_for,
    shortened,
    text_width,
)
from mkreport.render.numbers import as_percent
from mkreport.sections.fit.record import ClassificationFit

_SHARES = Scale(-0.02, 1.02, {step / 4: f"{25 * step}%" for step in range(5)})
_DASHED = {"color": GREY, "lw": 0.7, "ls": (0, (3, 3))}
_PANEL = (PANEL, 150.0)
_CURVE_HEIGHT = 176.0
# The decision curve shows this much below zero, as a share of its height above.
_BELOW_ZERO = 0.15


def _fit(subject: Subject) -> ClassificationFit:
    assert isinstance(subject.results.fit, ClassificationFit)
    return subject.results.fit


def _positive(subject: Subject) -> str:
    return f"“{shortened(subject.words.positive, 70)}”"


def gains(subject: Subject) -> Canvas:
    found, decision = _fit(subject).gains_curve, subject.results.decision
    labels = ("Rows taken, from the top", f"{_positive(subject)} cases found")
    plot = Plot(_SHARES, _SHARES, labels, _PANEL)
    plot.curve((0, 1), (0, 1), **_DASHED)
    taken = [step / (len(found) - 1) for step in range(len(found))]
    plot.curve(taken, found, color=subject.accent, lw=1.6)
    if decision and decision.recall:
        x, y = decision.flagged / decision.rows, decision.recall.value
        plot.curve([x], [y], marker="o", ms=5.5, color=INK)
        across, down = plot.place(x, y)
        if x < 0.7:
            plot.text(across + 6, min(down + 6, plot.bottom - 6), "flagged", SMALL)
        else:
            plot.text(across - 3, down + 10, "flagged", SMALL, ha="center")
    return plot


def deciles(subject: Subject) -> Canvas:
    fit = _fit(subject)
    rates = [decile.positives / decile.rows for decile in fit.gains]
    plot = Plot(
        Scale(0.4, len(rates) + 0.6, {float(n): str(n) for n in range(1, len(rates) + 1)}),
        scale_for((0, min(max(rates) * 1.05, 1)), _PANEL[1] - 40, True, pad=0, step=18),
        ("Tenth, from the top", f"Rows that are {_positive(subject)}"),
        _PANEL,
    )
    for number, rate in enumerate(rates, 1):
        plot.bar(number - 0.42, number + 0.42, rate, subject.accent if number == 1 else PALE)
    overall = sum(decile.positives for decile in fit.gains) / fit.rows
    plot.curve((plot.x.low, plot.x.high), (overall, overall), zorder=3, **_DASHED)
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


CHARTS = {"decision_curve": decision_curve}
PANELS = {"gains": gains, "deciles": deciles}
