"""Plots of the target, of the errors, of the ranking and of the calibration."""

from collections.abc import Callable, Sequence
from typing import Any

from mkreport.record import Grid
from mkreport.render import numbers
from mkreport.render.figures.canvas import (
    GREY,
    INK,
    PALE,
    PANEL,
    PANEL_HEIGHT,
    Canvas,
    Plot,
    Scale,
    Subject,
    scale_for,
    shortened,
)
from mkreport.render.figures.plots import histogram_plot, in_units, mark_value
from mkreport.sections.fit.record import ClassificationFit, CountFit, Curves, RegressionFit

_SHARES = Scale(-0.02, 1.02, {step / 4: f"{25 * step}%" for step in range(5)})
_CALIBRATION_TOPS = (0.004, 0.02, 0.04, 0.08, 0.2, 0.4, 1.0)
# A curve can pass through any corner, so its score stands above the axes.
_HEADROOM = 13
_CURVE_PANEL = (PANEL, 140.0)
_SMALLEST_DOT, _LARGEST_DOT = 1.8, 7.0
_CHANCE = {"color": GREY, "lw": 0.7, "ls": (0, (3, 3))}


def _residuals_of(subject: Subject) -> RegressionFit:
    assert isinstance(subject.results.fit, RegressionFit)
    return subject.results.fit


def _upright(values: Sequence[float], pad: float = 0.04) -> Scale:
    return scale_for(values, PANEL_HEIGHT - 40, pad=pad, step=20)


def _points(xs: Sequence[float], ys: Sequence[float]) -> Grid:
    return Grid(x=tuple(xs), y=tuple(ys), rows=(1,) * len(xs))


def _cloud(plot: Plot, subject: Subject, points: Grid) -> None:
    """One dot for each row or, on a grid, dots whose area grows with their rows."""
    if subject.results.style.show_rows:
        size, alpha = (3.4, 0.55) if len(points.x) < 600 else (2.4, 0.35)
    else:
        size, alpha = min(3.0, _LARGEST_DOT / max(points.rows) ** 0.5), 0.7
    for rows in sorted(set(points.rows)):
        xs, ys = (
            [value for value, count in zip(axis, points.rows, strict=True) if count == rows]
            for axis in (points.x, points.y)
        )
        dot = {"marker": "o", "ms": max(size * rows**0.5, _SMALLEST_DOT), "mew": 0, "alpha": alpha}
        # Thousands of vector dots would cost the PDF renderer seconds.
        plot.curve(xs, ys, ls="", color=subject.accent, rasterized=True, **dot)


def target(subject: Subject) -> Canvas:
    shape = subject.results.profile.target
    assert shape is not None
    plot = histogram_plot(subject, shape.histogram, subject.words.target)
    if plot.x.low <= shape.mean <= plot.x.high:
        mark_value(plot, shape.mean, INK)
    return plot


def residual_histogram(subject: Subject) -> Canvas:
    fit = _residuals_of(subject)
    ends = (-fit.error_bound, fit.error_bound)
    plot = histogram_plot(subject, fit.residuals, "Actual minus predicted", ends)
    for end in ends:
        mark_value(plot, end, subject.accent)
    return plot


def predicted(subject: Subject) -> Canvas:
    fit, words = _residuals_of(subject), subject.words
    points = fit.actual_grid or _points(fit.predicted, fit.actual)
    both = (*points.y, *points.x)
    labels = (in_units(subject, f"Predicted {words.target}"), in_units(subject, "Actual"))
    plot = Plot(lambda space: scale_for(both, space), _upright(both), labels)
    ends = (min(both), max(both))
    _cloud(plot, subject, points)
    plot.curve(ends, ends, color=INK, lw=0.8)
    r2 = fit.worst.scores_with["r2"]
    if r2 is not None:
        text = f"R² = {words.score('r2', r2)}"
        plot.text(PANEL - 10, plot.bottom - 10, text, ha="right", weight=600)
    return plot


def residuals(subject: Subject) -> Canvas:
    fit = _residuals_of(subject)
    errors = [actual - guess for actual, guess in zip(fit.actual, fit.predicted, strict=True)]
    points = fit.residual_grid or _points(fit.predicted, errors)
    labels = (
        in_units(subject, f"Predicted {subject.words.target}"),
        in_units(subject, "Actual minus predicted"),
    )
    plot = Plot(lambda space: scale_for(points.x, space), _upright((0.0, *points.y)), labels)
    _cloud(plot, subject, points)
    plot.curve((plot.x.low, plot.x.high), (0, 0), color=INK, lw=0.8)
    return plot


def _classes_of(subject: Subject) -> ClassificationFit:
    assert isinstance(subject.results.fit, ClassificationFit)
    return subject.results.fit


def _class_curves(
    subject: Subject,
    plot: Plot,
    points: Callable[[Curves], tuple[Sequence[float], Sequence[float]]],
    **style: Any,
) -> Curves:
    """Draw every class, and pick out the one that is hardest to tell from the rest."""
    curves = _classes_of(subject).curves
    hardest = min(curves, key=lambda curve: curve.average_precision)
    for curve in curves:
        if curve is not hardest:
            plot.curve(*points(curve), color=PALE, lw=0.8, **style)
    plot.curve(*points(hardest), color=subject.accent, lw=1.6, **style)
    return hardest


def _caption(subject: Subject, curve: Curves, metric: str, value: float) -> str:
    name = (
        f"{shortened(subject.words.class_name(curve.label), 90)}: "
        if len(_classes_of(subject).curves) > 1
        else ""
    )
    return f"{name}{metric} = {numbers.at_place(value, -3)}"


def roc(subject: Subject) -> Canvas:
    plot = Plot(
        _SHARES, _SHARES, ("Other rows wrongly flagged", "Found (recall)"), _CURVE_PANEL, _HEADROOM
    )
    plot.curve((0, 1), (0, 1), **_CHANCE)
    shown = _class_curves(subject, plot, lambda c: ((0, *c.false_positive_rate), (0, *c.recall)))
    text = _caption(subject, shown, "AUC", shown.roc_auc)
    plot.text(plot.right, 5, text, ha="right", weight=600)
    return plot


def precision_recall(subject: Subject) -> Canvas:
    plot = Plot(
        _SHARES, _SHARES, ("Found (recall)", "Flags right (precision)"), _CURVE_PANEL, _HEADROOM
    )
    shown = _class_curves(
        subject,
        plot,
        lambda curve: ((0, *curve.recall), (curve.precision[0], *curve.precision)),
        drawstyle="steps-pre",
    )
    fit = _classes_of(subject)
    rows = [c.rows for c in fit.classes if c.label == shown.label]
    # A score with no decision has no counts by class.
    share = sum(rows or (band.positives for band in fit.bands)) / fit.rows
    plot.curve((0, 1), (share, share), **_CHANCE)
    text = _caption(subject, shown, "AP", shown.average_precision)
    plot.text(plot.right, 5, text, ha="right", weight=600)
    return plot


def calibration(subject: Subject) -> Canvas:
    found = _classes_of(subject).calibration
    assert found is not None
    labels = ("Probability given by the model", "How often it came true")
    # The risks of a rare event would all crowd into one corner.
    highest = max(max(part.predicted, part.high) for part in found.bins)
    top = next(top for top in _CALIBRATION_TOPS if highest <= top)
    ticks = {top * step / 4: f"{25 * step * top:g}%" for step in range(5)}
    shares = Scale(-0.02 * top, 1.02 * top, ticks)
    width = subject.width if subject.narrow else 1.4 * PANEL
    plot = Plot(shares, shares, labels, (width, PANEL_HEIGHT - 36))
    plot.curve((0, top), (0, top), **_CHANCE)
    for part in found.bins:
        plot.curve([part.predicted] * 2, (part.low, part.high), color=subject.accent, lw=0.9)
        plot.curve([part.predicted], [part.observed], marker="o", ms=4.5, color=subject.accent)
    return plot


def rates_by_tenth(subject: Subject) -> Canvas:
    fit = subject.results.fit
    assert isinstance(fit, CountFit)
    places, expected = range(1, len(fit.deciles) + 1), [part.expected_rate for part in fit.deciles]
    spans = [
        ((part.ratio.low or 0) * part.expected_rate, (part.ratio.high or 0) * part.expected_rate)
        for part in fit.deciles
    ]
    plot = Plot(
        Scale(0.5, len(places) + 0.5, {place: str(place) for place in places}),
        _upright([0.0, *expected, *(high for _, high in spans)]),
        ("Group, from the lowest predicted rate to the highest", in_units(subject, "Rate")),
        (subject.width, PANEL_HEIGHT - 16),
    )
    plot.curve(places, expected, color=GREY, lw=1.0)
    for place, part, span in zip(places, fit.deciles, spans, strict=True):
        plot.curve([place] * 2, span, color=subject.accent, lw=0.9)
        plot.curve([place], [part.rate], marker="o", ms=4.5, color=subject.accent)
    return plot


CHARTS = {
    "target": target,
    "rates_by_tenth": rates_by_tenth,
    "residual_histogram": residual_histogram,
    "calibration": calibration,
}
PANELS = {
    "predicted": predicted,
    "residuals": residuals,
    "roc": roc,
    "precision_recall": precision_recall,
}
