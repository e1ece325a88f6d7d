"""The score over the runs of a history."""

import math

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


def trend(subject: Subject) -> Canvas:
    changes, words = subject.results.changes, subject.words
    assert changes is not None
    points, metric = changes.trend, subject.results.comparison.metric
    factor = 100 if words.metric_unit(metric) == "%" else 1
    scores = [point.score for point in points]
    ends = [v * factor for s in scores for v in (s.low, s.value, s.high) if v is not None]

    def runs(room: float) -> Scale:
        every = math.ceil(len(points) * (text_width("2000-00-00", SMALL) + 12) / room)
        labelled = range(len(points) - 1, -1, -every)
        return Scale(
            -0.5, len(points) - 0.5, {i: f"{points[i].created:%Y-%m-%d}" for i in labelled}
        )

    labels = ("Run", words.metric_heading(metric))
    plot = Plot(runs, scale_for(ends, 100, step=20), labels, (subject.width, 136.0))
    plot.curve(range(len(points)), [s.value * factor for s in scores], color=GREY, lw=0.7)
    for index, score in enumerate(scores):
        colour = subject.accent if index == len(points) - 1 else GREY
        if score.low is not None and score.high is not None:
            plot.curve((index, index), (score.low * factor, score.high * factor), color=colour)
        plot.curve([index], [score.value * factor], marker="o", ms=4.5, color=colour)
    return plot


CHARTS = {"trend": trend}
