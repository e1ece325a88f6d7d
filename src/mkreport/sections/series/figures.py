"""The actual and the predicted values through time."""

from mkreport.render.figures.canvas import (
    GREY,
    SMALL,
    Canvas,
    Plot,
    Scale,
    Subject,
    scale_for,
    text_width,
)
from mkreport.render.figures.plots import in_units, line_key

_HEIGHT, _KEY = 140.0, 18.0


def through_time(subject: Subject) -> Canvas:
    series, time = subject.results.series, subject.results.protocol.time
    assert series is not None
    points = series.points
    periods = [point.period for point in points]
    lines = {
        "Actual": ([point.actual for point in points], GREY),
        "Predicted": ([point.predicted for point in points], subject.accent),
    }

    def across(space: float) -> Scale:
        """A tick at some of the points, with room between their labels."""
        pad = 0.02 * (periods[-1] - periods[0])
        scale = Scale(periods[0] - pad, periods[-1] + pad, {})
        needed, reached = 1.5 * text_width(points[-1].label, SMALL) + 8, -space
        for point in points:
            if (at := scale.share(point.period) * space) - reached >= needed:
                scale.ticks[point.period], reached = point.label, at
        return scale

    upright = scale_for([v for values, _ in lines.values() for v in values], _HEIGHT - 50, step=18)
    labels = subject.words.column(time or ""), in_units(subject, subject.words.target)
    plot = Plot(across, upright, labels, (subject.width, _HEIGHT), _KEY)
    for values, colour in lines.values():
        plot.curve(periods, values, color=colour)
    line_key(plot, {label: {"color": colour} for label, (_, colour) in lines.items()})
    return plot


CHARTS = {"through_time": through_time}
