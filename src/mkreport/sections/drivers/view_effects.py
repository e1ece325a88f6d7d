"""Each leading column's effect, reduced to the one thing that a sentence can say of it."""

import re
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


class EffectView:
    def __init__(self, effect: Effect, height: float, words: Vocabulary) -> None:
        missing, column = effect.in_gap or 0.0, effect.column
        shape: Shape
        named: list[str] = []
        if abs(missing) > _MISSING_LEADS * height:
            shape, change = "missing", missing
        elif effect.points[0].level is not None:
            # A rare level is named only where its effect makes up for its few rows.
            lowest, *_, highest = sorted(effect.points, key=lambda p: p.effect * p.rows**0.5)
            named = [words.level(p.level, column) for p in (highest, lowest) if p.level]
            shape = "unnamed" if re.fullmatch(rf"{UNNAMED} \d+", named[0]) else "levels"
            change = highest.effect - lowest.effect
        else:
            values = [point.value or 0.0 for point in effect.points]
            heights = [point.effect for point in effect.points]
            shape, change, at = _shape(values, heights, effect.direction == "mixed")
            named = _named_values(at, values, shape, column, words)
        self.effect, self.shape = effect, shape
        self.rises, self.size = change > 0, _size(change, effect, words)
        # The values or levels that are set against each other, and where most of a step lies.
        self.first, self.second = named[:2] or ("", "")
        self.stretch = named[2:]
        # How much higher or lower the prediction is where the value is missing.
        mentions_missing = shape != "missing" and abs(missing) >= _MISSING_MENTIONED * height
        self.missing_size = _size(missing, effect, words) if mentions_missing else None
        self.missing_rises = missing > 0
        self.groups = _groups(effect, words)


def effects_view(results: Results, words: Vocabulary) -> list[EffectView]:
    views = []
    for effect in results.drivers.effects if results.drivers else ():
        heights = [point.effect for point in effect.points]
        height = max(heights, default=0) - min(heights, default=0)
        # Older results can hold a curve of a probability that is too tall to be true.
        if (height or effect.in_gap) and (effect.outcome is None or height <= 1):
            views.append(EffectView(effect, height, words))
    return views


def _groups(effect: Effect, words: Vocabulary) -> tuple[tuple[str, str, str], ...]:
    """Each group's name, and its observed and predicted figures."""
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
    height, rise = max(heights) - min(heights), heights[-1] - heights[0]
    width, ends = values[-1] - values[0], [values[0], values[-1]]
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
