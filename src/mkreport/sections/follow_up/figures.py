"""Kaplan–Meier curves by predicted risk."""

from typing import Any

from mkreport.render.figures.canvas import GREY, Canvas, Plot, Subject, scale_for
from mkreport.render.figures.plots import line_key

_HEIGHT, _KEY = 160.0, 18.0


def risk_curves(subject: Subject) -> Canvas:
    curves, follow_up = subject.results.follow_up, subject.results.data.follow_up
    assert curves is not None
    assert follow_up is not None
    groups = dict(reversed(curves.by_name.items()))
    styles: list[dict[str, Any]] = [
        {"color": subject.accent, "lw": 1.6},
        {"color": GREY},
        {"color": GREY, "ls": (0, (3, 2))},
    ]
    risks = [0.0, *(risk for group in groups.values() for risk in group.risks)]
    plot = Plot(
        lambda space: scale_for(curves.times, space, pad=0.01),
        scale_for(risks, _HEIGHT - 50, as_percent=True, pad=0.02, step=18),
        (subject.words.column(follow_up.column), "Have had the event"),
        (subject.width, _HEIGHT),
        _KEY,
    )
    for group, style in zip(groups.values(), styles, strict=False):
        plot.curve(curves.times[: len(group.risks)], group.risks, **style)
    line_key(plot, dict(zip(groups, styles, strict=False)))
    return plot


CHARTS = {"risk_curves": risk_curves}
