"""The pruning curve, and the trend of a score over runs."""

import math
from typing import Any

from mkreport.render import numbers
from mkreport.render.figures.canvas import (
    FAINT,
    GREY,
    INK,
    SMALL,
    Canvas,
    Plot,
    Scale,
    Subject,
    scale_for,
    text_width,
)

_HEIGHT = 170.0
_MOST_EVENLY_SPACED = 16


def _leaves_scale(most: int) -> Scale:
    """Places are logarithms for a long curve, since the choice lies among the small trees."""
    if most <= _MOST_EVENLY_SPACED:
        return Scale(0.6, most + 0.4, {float(n): str(n) for n in range(1, most + 1)})
    steps = (1, 2, 5) if most < 200 else (1,)
    rounds = [step * 10**power for power in range(7) for step in steps if step * 10**power <= most]
    end = math.log(most)
    return Scale(-0.03 * end, 1.03 * end, {math.log(n): numbers.count(n) for n in rounds})


def pruning(subject: Subject) -> Canvas:
    found, words = subject.results.pruning, subject.words
    assert found is not None
    path, is_long = found.path, found.grown_leaves > _MOST_EVENLY_SPACED
    xs = [math.log(step.leaves) if is_long else step.leaves for step in path]
    lows, highs = ([s.cv_error + side * s.cv_se for s in path] for side in (-1, 1))
    extent = [*lows, *highs, *(step.train_error for step in path)]
    plot = Plot(
        _leaves_scale(found.grown_leaves),
        scale_for(extent, _HEIGHT - 36, step=22),
        (
            "Leaves" + (" (logarithmic scale)" if is_long else ""),
            words.metric_heading("brier" if subject.results.data.classes else "mse"),
        ),
        (subject.width, _HEIGHT),
        top=20,
    )
    plot.area([*xs, *reversed(xs)], [*lows, *reversed(highs)], FAINT)
    plot.curve(xs, [step.train_error for step in path], color=GREY, lw=0.9, ls=(0, (3, 2)))
    plot.curve(xs, [step.cv_error for step in path], color=INK, lw=1.1)
    marks: tuple[tuple[int, str, dict[str, Any]], ...] = (
        (found.selected_leaves, "chosen", {"marker": "o", "ms": 5, "color": subject.accent}),
        (found.min_leaves, "lowest error", {"marker": "o", "ms": 9.5, "mfc": "none", "color": INK}),
        (
            found.one_se_leaves,
            "one standard error",
            {"marker": "D", "ms": 9.5, "mfc": "none", "color": GREY},
        ),
    )
    key_left = 5 if subject.narrow else plot.left + 5
    for leaves, label, style in marks:
        index = next(i for i, step in enumerate(path) if step.leaves == leaves)
        plot.curve([xs[index]], [path[index].cv_error], mew=0.9, **style)
        text = f"{label}: {numbers.count(leaves)}"
        plot.line([key_left], [6], mew=0.9, **{**style, "ms": 5.5})
        plot.text(key_left + 7, 6, text, SMALL)
        key_left += text_width(text, SMALL) + 20
    return plot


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
