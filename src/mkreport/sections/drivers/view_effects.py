"""Each leading column's effect, reduced to the one thing that a sentence can say of it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.drivers.record import Effect

# A curve is a line if it never leaves its chord by more than this share of its height.
_STRAIGHT = 0.12
# A change is "mostly" in a stretch that holds this much of it, in at most this much of the range.
_MOST_OF_CHANGE, _NARROW = 0.7, 0.35
# A turning point counts where the curve comes back from it by this share of its height.
_TURN = 0.25
# Beside the curve's height: a gap's effect is worth a sentence, or is the main thing to say.
_GAP_MENTIONED, _GAP_LEADS = 0.25, 1.0
_TWINS_NAMED = 3

Shape = Literal[
    "line", "pair", "curve", "step", "uneven", "peak", "trough", "wavy", "levels", "gap"
]


@dataclass(frozen=True)
class EffectView:
    """`first` and `second` are the values or levels that the sentence sets against each other."""

    name: str
    column: str
    shape: Shape
    rises: bool
    size: str
    first: str = ""
    second: str = ""
    # For a step: where most of the change lies.
    stretch: tuple[str, str] | None = None
    # How much higher or lower the prediction is where the value is missing.
    gap_size: str | None = None
    gap_rises: bool = False
    outcome: str | None = None
    twins: tuple[str, ...] = ()
    more_twins: int = 0


@dataclass(frozen=True)
class EffectsView:
    effects: tuple[EffectView, ...]
    has_plots: bool
    has_twins: bool
    # Whether the model gives labels alone, so that an effect is on how often it names a class.
    counts_labels: bool
    positive: str | None


def effects_view(results: Results, words: Vocabulary) -> EffectsView:
    effects = results.drivers.effects if results.drivers else ()
    positive = results.data.positive
    return EffectsView(
        effects=tuple(filter(None, (_described(effect, words) for effect in effects))),
        has_plots=any(len(effect.points) > 1 for effect in effects),
        has_twins=any(effect.moves_with for effect in effects),
        counts_labels=bool(results.data.classes) and not results.score(results.examined, "brier"),
        positive=None if positive is None else words.class_name(positive),
    )


def _described(effect: Effect, words: Vocabulary) -> EffectView | None:
    heights = [point.effect for point in effect.points]
    height, gap = max(heights, default=0) - min(heights, default=0), effect.in_gap or 0.0
    if not height and not gap:
        return None
    stretch, first, second = None, "", ""
    shape: Shape
    if abs(gap) > _GAP_LEADS * height:
        shape, change = "gap", gap
    elif effect.points[0].level is not None:
        # A rare level is named only where its effect makes up for its few rows.
        lowest, *_, highest = sorted(effect.points, key=lambda p: p.effect * p.rows**0.5)
        shape, change = "levels", highest.effect - lowest.effect
        first, second = (words.level(p.level, effect.column) for p in (highest, lowest) if p.level)
    else:
        values = [point.value or 0.0 for point in effect.points]
        shape, change, places = _shape(values, heights, effect.direction == "mixed")
        first, second, *rest = _named_values(places, values, shape, effect.column, words)
        stretch = (rest[0], rest[1]) if rest else None
    mentions_gap = shape != "gap" and abs(gap) >= _GAP_MENTIONED * height
    return EffectView(
        name=effect.column,
        column=words.column(effect.column),
        shape=shape,
        rises=change > 0,
        size=_size(change, effect, words),
        first=first,
        second=second,
        stretch=stretch,
        gap_size=_size(gap, effect, words) if mentions_gap else None,
        gap_rises=gap > 0,
        outcome=None if effect.outcome is None else words.class_name(effect.outcome),
        twins=effect.moves_with[:_TWINS_NAMED],
        more_twins=len(effect.moves_with[_TWINS_NAMED:]),
    )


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
    places: list[float], values: list[float], shape: Shape, column: str, words: Vocabulary
) -> list[str]:
    if shape == "line":
        return [words.with_unit(numbers.exact(step), words.unit(column)) for step in places]
    digits = 2 - numbers.magnitude(values[-1] - values[0])
    rounded = [round(value, digits) for value in places]
    exact = shape == "pair" or len(set(rounded)) < len(set(places))
    return [words.value_of(column, value) for value in (places if exact else rounded)]


def _size(change: float, effect: Effect, words: Vocabulary) -> str:
    """For classes it is in percentage points, which the sentence says."""
    if effect.outcome is None:
        return words.amount(abs(change))
    return numbers.exact(100 * abs(change), 2)
