"""Each leading column's effect, reduced to the one thing that a sentence can say of it."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.drivers.record import Effect
from mkreport.stats.rounding import UNNAMED

# A curve is a line if it never leaves its chord by more than this share of its height.
_STRAIGHT = 0.12
# A change is "mostly" in a stretch that holds this much of it, in at most this much of the range.
_MOST_OF_CHANGE, _NARROW = 0.7, 0.35
# A turning point counts where the curve comes back from it by this share of its height.
_TURN = 0.25
# Beside the curve's height: a missing value's effect is worth a sentence, or is the main one.
_MISSING_MENTIONED, _MISSING_LEADS = 0.25, 1.0

Shape = Literal[
    "line",
    "pair",
    "curve",
    "step",
    "uneven",
    "peak",
    "trough",
    "wavy",
    "levels",
    "unnamed",
    "missing",
]


@dataclass(frozen=True)
class EffectView:
    """`first` and `second` are the values or levels that the sentence sets against each other."""

    effect: Effect
    shape: Shape
    rises: bool
    size: str
    first: str = ""
    second: str = ""
    # For a step: where most of the change lies.
    stretch: tuple[str, str] | None = None
    # How much higher or lower the prediction is where the value is missing.
    missing_size: str | None = None
    missing_rises: bool = False
    # Each group's name, and its observed and predicted figures.
    groups: tuple[tuple[str, str, str], ...] = ()


def effects_view(results: Results, words: Vocabulary) -> list[EffectView]:
    effects = results.drivers.effects if results.drivers else ()
    return list(filter(None, (_described(effect, words) for effect in effects)))


def _described(effect: Effect, words: Vocabulary) -> EffectView | None:
    heights = [point.effect for point in effect.points]
    height, missing = max(heights, default=0) - min(heights, default=0), effect.in_gap or 0.0
    # Older results can hold a curve of a probability that is too tall to be true.
    if not (height or missing) or (effect.outcome is not None and height > 1):
        return None
    stretch, first, second = None, "", ""
    shape: Shape
    if abs(missing) > _MISSING_LEADS * height:
        shape, change = "missing", missing
    elif effect.points[0].level is not None:
        # A rare level is named only where its effect makes up for its few rows.
        lowest, *_, highest = sorted(effect.points, key=lambda p: p.effect * p.rows**0.5)
        shape, change = "levels", highest.effect - lowest.effect
        first, second = (words.level(p.level, effect.column) for p in (highest, lowest) if p.level)
        if re.fullmatch(rf"{UNNAMED} \d+", first):
            shape = "unnamed"
    else:
        values = [point.value or 0.0 for point in effect.points]
        shape, change, named = _shape(values, heights, effect.direction == "mixed")
        first, second, *rest = _named_values(named, values, shape, effect.column, words)
        stretch = (rest[0], rest[1]) if rest else None
    mentions_missing = shape != "missing" and abs(missing) >= _MISSING_MENTIONED * height
    return EffectView(
        effect=effect,
        shape=shape,
        rises=change > 0,
        size=_size(change, effect, words),
        first=first,
        second=second,
        stretch=stretch,
        missing_size=_size(missing, effect, words) if mentions_missing else None,
        missing_rises=missing > 0,
        groups=_groups(effect, words),
    )


def _groups(effect: Effect, words: Vocabulary) -> tuple[tuple[str, str, str], ...]:
    groups = words.in_order(effect.column, effect.groups, lambda group: group.level.label)
    values = [value for group in groups for value in (group.observed, group.predicted)]
    if not values:
        return ()
    size, spread = max(map(abs, values)), max(values) - min(values)
    place = min(numbers.magnitude(size) - 2, numbers.magnitude(spread or size) - 1)
    texts = [numbers.rate(v) if effect.outcome else numbers.at_place(v, place) for v in values]
    names = (
        "all others" if g.level.kind == "other" else words.level(g.level, effect.column, unit=False)
        for g in groups
    )
    return tuple(zip(names, texts[::2], texts[1::2], strict=True))


def _shape(
    values: list[float], heights: list[float], mixed: bool
) -> tuple[Shape, float, list[float]]:
    """The curve's shape, the change to state, and the values to name."""
    height, rise, width = (
        max(heights) - min(heights),
        heights[-1] - heights[0],
        values[-1] - values[0],
    )
    ends = [values[0], values[-1]]
    if mixed:
        return _turning(values, heights)
    if len(values) == 2:
        return "pair", rise, ends
    off_chord = (
        h - heights[0] - rise * (v - values[0]) / width
        for v, h in zip(values, heights, strict=True)
    )
    if max(map(abs, off_chord)) <= _STRAIGHT * height:
        step = _round_step(values)
        return "line", rise / width * step, [step, step]
    stretches = [
        (values[stop] - values[start], values[start], values[stop])
        for start in range(len(values))
        for stop in range(start + 1, len(values))
        if (heights[stop] - heights[start]) / rise >= _MOST_OF_CHANGE
    ]
    length, start, stop = min(stretches)
    return (
        ("step", rise, [*ends, start, stop]) if length <= _NARROW * width else ("curve", rise, ends)
    )


def _turning(values: list[float], heights: list[float]) -> tuple[Shape, float, list[float]]:
    top, bottom = heights.index(max(heights)), heights.index(min(heights))
    height = heights[top] - heights[bottom]

    def only_falls(run: list[float]) -> bool:
        setbacks = (later - min(run[: i + 1]) for i, later in enumerate(run))
        return max(setbacks) <= _TURN * height

    turned = [-h for h in heights]
    if only_falls(heights[top:]) and only_falls(heights[top::-1]):
        return "peak", height, [values[top], values[bottom]]
    if only_falls(turned[bottom:]) and only_falls(turned[bottom::-1]):
        return "trough", height, [values[bottom], values[top]]
    if abs(heights[-1] - heights[0]) >= _MOST_OF_CHANGE * height:
        return "uneven", heights[-1] - heights[0], [values[0], values[-1]]
    return "wavy", height, [values[top], values[bottom]]


def _round_step(values: list[float]) -> float:
    """A power of ten that fits at least twice in the range, and 1 at least for whole numbers."""
    step = 10.0 ** numbers.magnitude((values[-1] - values[0]) / 2)
    whole = all(value == round(value) for value in values)
    return max(step, min(b - a for a, b in pairwise(values))) if whole and step < 1 else step


def _named_values(
    named: list[float], values: list[float], shape: Shape, column: str, words: Vocabulary
) -> list[str]:
    if shape == "line":
        unit = words.unit(column)
        if unit == "%":
            unit = "percentage point" + "s" * (named[0] != 1)
        elif named[0] == 1 and unit in ("days", "weeks", "months", "years"):
            unit = unit.removesuffix("s")
        return [words.with_unit(numbers.exact(step), unit) for step in named]
    digits = 2 - numbers.magnitude(values[-1] - values[0])
    rounded = [round(value, digits) for value in named]
    exact = shape == "pair" or len(set(rounded)) < len(set(named))
    return [words.value_of(column, value) for value in (named if exact else rounded)]


def _size(change: float, effect: Effect, words: Vocabulary) -> str:
    """The change in a class's probability is in percentage points, which the sentence says."""
    if effect.outcome is None:
        return words.amount(abs(change))
    return numbers.exact(100 * abs(change), 2)
