"""The target's distribution."""

from mkreport.render.figures.canvas import INK, Canvas, Subject
from mkreport.render.figures.plots import histogram_plot, mark_value


def target(subject: Subject) -> Canvas:
    shape = subject.results.profile.target
    assert shape is not None
    plot = histogram_plot(subject, shape.histogram, subject.words.target)
    if plot.x.low <= shape.mean <= plot.x.high:
        mark_value(plot, shape.mean, INK)
    return plot


CHARTS = {"target": target}
