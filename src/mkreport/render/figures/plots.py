"""Plots that several sections draw: rows of dots, and histograms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mkreport.record import Histogram
from mkreport.render.figures.canvas import (
    FAINT,
    GREY,
    INK,
    PALE,
    SMALL,
    Canvas,
    Plot,
    Subject,
    draw_axis,
    scale_for,
    shortened,
    text_width,
    wrapped,
)

_HISTOGRAM_HEIGHT = 96.0


@dataclass(frozen=True)
class DotRow:
    label: str
    value: float
    low: float | None
    high: float | None
    text: str
    colour: str = GREY
    filled: bool = True
    note: str = ""


def dot_chart(
    subject: Subject,
    rows: Sequence[DotRow],
    axis_label: str,
    reference: float,
    limits: Sequence[float],
    as_percent: bool = False,
    step: float = 16,
    wraps_labels: bool = True,
) -> Canvas:
    width, notes = subject.width, not subject.narrow
    labels = [
        wrapped(row.label, width * 0.34) if wraps_labels else shortened(row.label, width * 0.42)
        for row in rows
    ]
    step = max(step, 22) if any("\n" in label for label in labels) else step
    left = max(map(text_width, labels)) * 1.06 + 12
    note_width = max(text_width(row.note, SMALL) for row in rows) * 1.06 if notes else 0
    value_edge = width - (note_width + 10 if note_width else 0) - 1
    right = value_edge - max(text_width(row.text) for row in rows) - 14
    bottom = step * len(rows) + 4
    axis_label = wrapped(axis_label, width - 4)
    canvas = Canvas(width, bottom + 31 + 10 * axis_label.count("\n"))
    scale = scale_for(limits, right - left, as_percent)

    def place(value: float) -> float:
        return left + min(max(scale.share(value), 0), 1) * (right - left)

    canvas.line([place(reference)] * 2, (0, bottom), color=GREY, lw=0.7, ls=(0, (3, 3)))
    for index, (row, label) in enumerate(zip(rows, labels, strict=True)):
        y, strong = step * (index + 0.5) + 2, row.colour == subject.accent
        style: dict[str, Any] = {"color": INK, "weight": 600 if strong and row.note else 400}
        canvas.line((left, right), (y, y), color=FAINT, lw=0.6, zorder=0)
        if row.low is not None and row.high is not None:
            canvas.line((place(row.low), place(row.high)), (y, y), color=row.colour, lw=1.6)
        share = scale.share(row.value)
        canvas.line(
            [place(row.value)],
            [y],
            marker=">" if share > 1 else "<" if share < 0 else "o",
            ms=6.5 if strong else 5.5,
            color=row.colour,
            mfc=row.colour if row.filled else "white",
        )
        canvas.text(0, y, label, **style)
        canvas.text(value_edge, y, row.text, ha="right", **style)
        if notes:
            canvas.text(value_edge + 10, y, row.note, SMALL, color=GREY, weight=style["weight"])
    draw_axis(canvas, scale, left, right, bottom)
    half = text_width(axis_label) / 2 + 1
    centre = min(max((left + right) / 2, half), width - half)
    canvas.text(centre, (bottom + 19 + canvas.height) / 2, axis_label, ha="center")
    return canvas


def in_units(subject: Subject, label: str) -> str:
    return f"{label} ({unit})" if (unit := subject.words.target_unit) else label


def histogram_plot(
    subject: Subject, histogram: Histogram, label: str, inside: tuple[float, float] | None = None
) -> Plot:
    counts = scale_for(
        (0, max(*histogram.counts, 4) * 1.05), _HISTOGRAM_HEIGHT - 36, pad=0, step=18
    )
    plot = Plot(
        lambda space: scale_for((*histogram.edges, *(inside or ())), space, pad=0.01),
        counts,
        (in_units(subject, label), "Rows"),
        (subject.width, _HISTOGRAM_HEIGHT),
    )
    for (start, stop), count in zip(pairwise(histogram.edges), histogram.counts, strict=True):
        if count:
            plot.bar(start, stop, count, PALE)
    return plot


def mark_value(plot: Plot, x: float, colour: str) -> None:
    plot.curve((x, x), (plot.y.low, plot.y.high), color=colour, lw=1.1, ls=(0, (3, 2)), zorder=3)


def line_key(plot: Plot, styles: Mapping[str, dict[str, Any]]) -> None:
    """Name the lines, in a row above the axes."""
    left = plot.left
    for label, style in styles.items():
        plot.line((left, left + 14), (6, 6), **style)
        plot.text(left + 18, 6, label, SMALL, color=GREY)
        left += text_width(label, SMALL) + 32
