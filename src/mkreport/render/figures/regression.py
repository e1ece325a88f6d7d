"""The target's distribution, and a regression's predictions and residuals."""

from collections.abc import Sequence
from itertools import pairwise

from mkreport.render.figures.canvas import (
    INK,
    PALE,
    PANEL,
    PANEL_HEIGHT,
    Canvas,
    Plot,
    Scale,
    Subject,
    scale_for,
)
from mkreport.results.base import Histogram
from mkreport.results.fit import RegressionFit

_HISTOGRAM_HEIGHT = 122.0


def _fit(subject: Subject) -> RegressionFit:
    assert isinstance(subject.results.fit, RegressionFit)
    return subject.results.fit


def _in_units(subject: Subject, label: str) -> str:
    return f"{label} ({unit})" if (unit := subject.words.target_unit) else label


def _upright(values: Sequence[float], pad: float = 0.04) -> Scale:
    return scale_for(values, PANEL_HEIGHT - 40, pad=pad, step=20)


def _cloud(plot: Plot, xs: Sequence[float], ys: Sequence[float], colour: str) -> None:
    # Thousands of vector dots would cost the PDF renderer seconds.
    size, alpha = (3.4, 0.55) if len(xs) < 600 else (2.4, 0.35)
    plot.curve(
        xs, ys, ls="", marker="o", ms=size, mew=0, color=colour, alpha=alpha, rasterized=True
    )


def _histogram(
    subject: Subject, histogram: Histogram, label: str, inside: tuple[float, float] | None = None
) -> Plot:
    counts = scale_for(
        (0, max(*histogram.counts, 4) * 1.05), _HISTOGRAM_HEIGHT - 36, pad=0, step=18
    )
    plot = Plot(
        lambda room: scale_for((*histogram.edges, *(inside or ())), room, pad=0.01),
        counts,
        (_in_units(subject, label), "Rows"),
        (subject.width, _HISTOGRAM_HEIGHT),
    )
    for (start, stop), count in zip(pairwise(histogram.edges), histogram.counts, strict=True):
        if count:
            plot.bar(start, stop, count, PALE)
    return plot


def _mark(plot: Plot, x: float, colour: str) -> None:
    plot.curve((x, x), (plot.y.low, plot.y.high), color=colour, lw=1.1, ls=(0, (3, 2)), zorder=3)


def target(subject: Subject) -> Canvas:
    shape = subject.results.profile.target
    assert shape is not None
    plot = _histogram(subject, shape.histogram, subject.words.target)
    if plot.x.low <= shape.mean <= plot.x.high:
        _mark(plot, shape.mean, INK)
    return plot


def residual_histogram(subject: Subject) -> Canvas:
    fit = _fit(subject)
    ends = (-fit.error_bound, fit.error_bound)
    plot = _histogram(subject, fit.residuals, "Actual minus predicted", ends)
    for end in ends:
        _mark(plot, end, subject.accent)
    return plot


def predicted(subject: Subject) -> Canvas:
    fit, words = _fit(subject), subject.words
    both = (*fit.actual, *fit.predicted)
    labels = (_in_units(subject, f"Predicted {words.target}"), _in_units(subject, "Actual"))
    plot = Plot(lambda room: scale_for(both, room), _upright(both), labels)
    ends = (min(both), max(both))
    _cloud(plot, fit.predicted, fit.actual, subject.accent)
    plot.curve(ends, ends, color=INK, lw=0.8)
    r2 = fit.worst.scores_with["r2"]
    if r2 is not None:
        text = f"R² = {words.score('r2', r2)}"
        plot.text(PANEL - 10, plot.bottom - 10, text, ha="right", weight=600)
    return plot


def residuals(subject: Subject) -> Canvas:
    fit = _fit(subject)
    errors = [actual - guess for actual, guess in zip(fit.actual, fit.predicted, strict=True)]
    labels = (
        _in_units(subject, f"Predicted {subject.words.target}"),
        _in_units(subject, "Actual minus predicted"),
    )
    plot = Plot(lambda room: scale_for(fit.predicted, room), _upright((0.0, *errors)), labels)
    _cloud(plot, fit.predicted, errors, subject.accent)
    plot.curve((plot.x.low, plot.x.high), (0, 0), color=INK, lw=0.8)
    return plot
