"""Charts with one labelled row per item: models, columns, segments and classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mkreport.catalog.metrics import METRICS
from mkreport.catalog.models import BASELINE
from mkreport.findings.importance import ranked_entries
from mkreport.findings.verdict import place_of, verdict_of
from mkreport.render import numbers
from mkreport.render.figures.canvas import (
    FAINT,
    GREY,
    INK,
    PALE,
    SMALL,
    Canvas,
    Subject,
    draw_axis,
    scale_for,
    shortened,
    text_width,
    wrapped,
)
from mkreport.render.views.summary.chart import models_drawn

MOST_COLUMNS = 12
# A score this many times further from the best than the baseline is left off the scale.
_OFF_SCALE = 3
_ROOMY_HEIGHT = 156


@dataclass(frozen=True)
class _Row:
    label: str
    value: float
    low: float | None
    high: float | None
    text: str
    colour: str = GREY
    filled: bool = True
    note: str = ""


def _dot_chart(
    subject: Subject,
    rows: Sequence[_Row],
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


def comparison(subject: Subject, is_compact: bool = False) -> Canvas:
    results, words = subject.results, subject.words
    verdict, chosen = results.comparison.deciding, results.comparison.recommended
    metric = METRICS[verdict.metric]
    found = {key: results.score(key, metric.key, verdict.stage) for key in results.scores}
    scores = {key: score for key, score in found.items() if score is not None}
    rows, in_doubt = [], verdict_of(results).in_doubt
    for key in models_drawn(results):
        place = place_of(key, verdict)
        contending = place in ("best", "tied")
        note = {"best": "best score", "worse": ""}.get(place, place)
        if key == chosen or (in_doubt and contending):
            note = "in doubt" if in_doubt else "recommended"
        if key == results.comparison.in_use != chosen:
            note = "asked for"
        score = scores[key]
        colour = subject.accent if key == results.comparison.in_use else GREY
        text = words.score(metric.key, score.value)
        rows.append(
            _Row(
                words.model(key), score.value, score.low, score.high, text, colour, contending, note
            )
        )
    anchors = (scores[verdict.best], scores[BASELINE])
    near = [v for s in anchors for v in (s.low, s.value, s.high) if v is not None]
    reach = _OFF_SCALE * (max(near) - min(near))
    ends = [v for row in rows for v in (row.low, row.value, row.high) if v is not None]
    limits = [v for v in ends if max(near) - reach <= v <= min(near) + reach]
    direction = "higher" if metric.higher_is_better else "lower"
    label = f"{words.metric_heading(metric.key)}; {direction} is better"
    baseline = scores[BASELINE].value
    step = 13 if is_compact else min(max(_ROOMY_HEIGHT / len(rows), 15), 32)
    as_percent, wraps = metric.unit == "percent", subject.narrow or not is_compact
    return _dot_chart(subject, rows, label, baseline, limits, as_percent, step, wraps)


def importance(subject: Subject) -> Canvas:
    drivers, words = subject.results.drivers, subject.words
    assert drivers is not None and drivers.importance is not None
    metric, columns = METRICS[drivers.importance.metric], ranked_entries(drivers)[:MOST_COLUMNS]
    factor = 100 if metric.unit == "percent" else 1
    place = numbers.magnitude(max(abs(column.high) for column in columns) * factor) - 2
    rows = [
        _Row(
            words.column(c.columns[0]) + (f" + {len(c.columns) - 1}" if c.columns[1:] else ""),
            c.mean * factor,
            c.low * factor,
            c.high * factor,
            numbers.at_place(c.mean * factor, place),
            subject.accent if c.steady else GREY,
            c.steady,
        )
        for c in columns
    ]
    change = "Fall" if metric.higher_is_better else "Rise"
    label = f"{change} in {words.metric_heading(metric.key)} when the column is shuffled"
    limits = [0.0, *(end * factor for column in columns for end in (column.low, column.high))]
    return _dot_chart(subject, rows, label, 0.0, limits)


def class_sizes(subject: Subject) -> Canvas:
    data = subject.results.data
    sizes = sorted(zip(data.class_counts, data.classes, strict=True), key=lambda pair: -pair[0])[
        :20
    ]
    labels = [shortened(label, subject.width * 0.42) for _, label in sizes]
    texts = [f"{numbers.count(n)} ({numbers.percent(n / data.rows_used)})" for n, _ in sizes]
    left = max(map(text_width, labels)) + 10
    room = subject.width - left - max(map(text_width, texts)) - 8
    canvas = Canvas(subject.width, 15 * len(sizes) + 2)
    for index, ((rows, name), label, text) in enumerate(zip(sizes, labels, texts, strict=True)):
        y, length = 15 * index + 8.5, max(room * rows / sizes[0][0], 0.5)
        canvas.text(0, y, label)
        canvas.box(left, y - 5, length, 10, subject.accent if name == data.positive else PALE)
        canvas.text(left + length + 5, y, text, color=GREY)
    return canvas
