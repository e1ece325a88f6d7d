"""The importance of each column, and the effects of the leading ones."""

from collections.abc import Callable, Sequence

from mkreport.metrics import METRICS
from mkreport.render import numbers
from mkreport.render.figures.canvas import (
    FAINT,
    GREY,
    PALE,
    SMALL,
    WIDE,
    Canvas,
    Scale,
    Subject,
    draw_axis,
    scale_for,
    shortened,
    text_width,
    wrapped,
)
from mkreport.render.figures.plots import DotRow, dot_chart
from mkreport.sections.drivers.record import Effect, EffectPoint
from mkreport.sections.drivers.view import MOST_COLUMNS, relativities_drawn

_TITLE, _PLOT, _FOOT = 14.0, 72.0, 22.0
_GUTTER = 16.0
_LEVEL_STEP = 9.0
_MOST_LEVELS = 8
_FURTHEST_DRAWN = 1.5


def importance(subject: Subject) -> Canvas:
    drivers, words = subject.results.drivers, subject.words
    assert drivers is not None and drivers.importance is not None
    metric, columns = METRICS[drivers.importance.metric], drivers.shown[:MOST_COLUMNS]
    factor = 100 if metric.unit == "percent" else 1
    place = numbers.magnitude(max(abs(column.high) for column in columns) * factor) - 2
    rows = [
        DotRow(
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
    label = f"{change} in {words.plain_heading(metric.key)} when the column is shuffled"
    limits = [0.0, *(end * factor for column in columns for end in (column.low, column.high))]
    return dot_chart(subject, rows, label, 0.0, limits, step=12.5)


def effects(subject: Subject) -> Canvas:
    drivers = subject.results.drivers
    assert drivers is not None
    shown = [effect for effect in drivers.effects if len(effect.points) > 1]
    is_cut = any("…" in label for e in shown for label in _labels(subject, e, WIDE / 3 - _GUTTER))
    across = 1 if subject.narrow else 2 if len(shown) in (1, 2, 4) or is_cut else 3
    width = (subject.width + _GUTTER) / across - _GUTTER
    row = _TITLE + _PLOT + _FOOT
    canvas = Canvas(subject.width, row * -(-len(shown) // across) - 6)
    factor = 1 if subject.results.kind.predicts_in_units else 100
    heights = [0.0, *(factor * point.effect for effect in shown for point in effect.points)]
    for index, effect in enumerate(shown):
        left, top = index % across * (width + _GUTTER), index // across * row
        canvas.text(left, top + 6, _title(subject, effect, width), weight=600)
        draw = _curve if effect.points[0].level is None else _levels
        draw(canvas, subject, effect, heights, factor, (left, left + width, top + _TITLE))
    return canvas


def _title(subject: Subject, effect: Effect, width: float) -> str:
    words = subject.words
    unit = words.unit(effect.column)
    title = words.column(effect.column) + (f" ({unit})" if unit else "")
    if effect.outcome is not None and subject.results.kind.has_effects_by_class:
        title += f" → {words.class_name(effect.outcome)}"
    return shortened(title, width / 1.06)


def _along(scale: Scale, start: float, stop: float) -> Callable[[float], float]:
    return lambda value: start + scale.share(value) * (stop - start)


def _curve(
    canvas: Canvas,
    subject: Subject,
    effect: Effect,
    heights: Sequence[float],
    factor: float,
    box: tuple[float, float, float],
) -> None:
    left, right, top = box
    upright = scale_for(heights, _PLOT, step=15)
    left += max((text_width(label, SMALL) for label in upright.ticks.values()), default=0) + 5
    y = _along(upright, top + _PLOT, top)
    for tick, label in upright.ticks.items():
        canvas.line((left, right), [y(tick)] * 2, color=FAINT if tick else PALE, lw=0.6, zorder=-1)
        canvas.text(left - 4, y(tick), label, SMALL, ha="right", color=GREY)
    values = [point.value or 0.0 for point in effect.points]
    level = scale_for(values, right - left)
    if len(values) <= 3 and all(value == round(value) for value in values):
        level = Scale(level.low, level.high, {value: numbers.exact(value) for value in values})
    if numbers.are_years(values):
        level = Scale(
            level.low, level.high, {t: s.replace(",", "") for t, s in level.ticks.items()}
        )
    draw_axis(canvas, level, left, right, top + _PLOT)
    x = _along(level, left, right)
    canvas.line(
        [x(value) for value in values],
        [y(factor * point.effect) for point in effect.points],
        color=subject.accent,
        lw=1.5,
        marker="o" if len(values) <= 5 else "None",
        ms=3.5,
    )


def _levels_drawn(subject: Subject, effect: Effect) -> list[EffectPoint]:
    points = sorted(effect.points, key=lambda point: -point.effect)
    if len(points) > _MOST_LEVELS:
        points = points[: _MOST_LEVELS // 2] + points[-_MOST_LEVELS // 2 :]
    return subject.words.in_order(
        effect.column, points, lambda p: p.level.label if p.level else None
    )


def _labels(subject: Subject, effect: Effect, width: float) -> list[str]:
    """On two lines, where the levels are few enough to leave room for that."""
    levels = [point.level for point in _levels_drawn(subject, effect) if point.level]
    fitted = wrapped if len(levels) <= _MOST_LEVELS // 2 else shortened
    return [
        fitted(subject.words.level(each, effect.column), 0.55 * width, SMALL) for each in levels
    ]


def _levels(
    canvas: Canvas,
    subject: Subject,
    effect: Effect,
    heights: Sequence[float],
    factor: float,
    box: tuple[float, float, float],
) -> None:
    left, right, top = box
    points, labels = _levels_drawn(subject, effect), _labels(subject, effect, right - left)
    start = left + max(text_width(label, SMALL) for label in labels) + 6
    scale = scale_for(heights, right - start, pad=0.06)
    x, step = _along(scale, start, right), max(_PLOT / len(points), _LEVEL_STEP)
    canvas.line([x(0)] * 2, (top, top + _PLOT), color=PALE, lw=0.6)
    for index, (point, label) in enumerate(zip(points, labels, strict=True)):
        y = top + step * (index + 0.5)
        canvas.line((start, right), (y, y), color=FAINT, lw=0.6, zorder=-1)
        canvas.line([x(factor * point.effect)], [y], marker="o", ms=4.5, color=subject.accent)
        canvas.text(left, y, label, SMALL)
    draw_axis(canvas, scale, start, right, top + _PLOT)


def relativities(subject: Subject) -> Canvas:
    drivers, words = subject.results.drivers, subject.words
    assert drivers is not None
    drawn, first = relativities_drawn(drivers), drivers.relativities[0].column
    exposure = sum(level.exposure for level in drivers.relativities if level.column == first)
    rows = [
        DotRow(
            f"{words.column(level.column)}: {words.level(level.level, level.column)}",
            level.value,
            level.low,
            level.high,
            numbers.two_decimals(level.value),
            GREY if level.is_reference else subject.accent,
            not level.low <= 1 <= level.high,
            numbers.percent(level.exposure / exposure),
        )
        for level in drawn
    ]
    # One thin level's interval must not squeeze the rest.
    furthest = _FURTHEST_DRAWN * max(level.value for level in drawn)
    limits = [min(end, furthest) for level in drawn for end in (level.low, level.high)]
    return dot_chart(subject, rows, "Relativity", 1.0, limits, step=12, wraps_labels=False)


CHARTS = {"relativities": relativities, "importance": importance, "effects": effects}
