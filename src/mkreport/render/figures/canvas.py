"""What all figures share: sizes, colours, text measurement, marks and axes.

Margins are measured from the text rather than left to a layout engine, which would draw each
figure twice. Lengths are in points.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from mkreport.render import fonts, numbers
from mkreport.render.vocabulary import Vocabulary, displayed
from mkreport.results.report import Results
from mkreport.text import reads_right_to_left

WIDE, NARROW, PANEL = 480.0, 258.0, 232.0
PANEL_HEIGHT = 176.0
TEXT, SMALL = 8.5, 8.0
LINE = 10.0
# More than fit any label. Measuring a longer text is slow.
_MOST_CHARACTERS = 300
INK, GREY, PALE, FAINT = "#1d2329", "#5d6770", "#b4bcc4", "#e6e9ec"

SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "path",
    "svg.hashsalt": "mkreport",
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "lines.linewidth": 1.2,
    "lines.solid_capstyle": "butt",
}


@dataclass(frozen=True)
class Subject:
    """What a figure is drawn from."""

    results: Results
    words: Vocabulary
    narrow: bool = False
    # Which one, of a figure that a report may have several of.
    part: int = 0

    @property
    def accent(self) -> str:
        return self.results.style.accent

    @property
    def width(self) -> float:
        return NARROW if self.narrow else WIDE


def text_width(text: str, size: float = TEXT) -> float:
    return (
        max(_line_width(line, *matplotlib.rcParams["font.family"]) for line in text.split("\n"))
        * size
    )


@lru_cache(maxsize=4096)
def _line_width(line: str, *families: str) -> float:
    font = FontProperties(family=list(families), size=1)
    return text_to_path.get_text_width_height_descent(line, font, False)[0]


def shortened(text: str, width: float, size: float = TEXT) -> str:
    """Cut from the middle, since long names often differ only at the end."""
    short = text = displayed(text, _MOST_CHARACTERS)
    kept = len(text)
    while kept > 2 and (actual := text_width(short, size)) > width:
        kept = max(min(kept - 1, int(kept * width / actual)), 2)
        short = text[: kept - kept // 2].rstrip() + "…" + text[-(kept // 2) :].lstrip()
    return short


def wrapped(text: str, width: float, size: float = TEXT) -> str:
    """On one line if it fits, and otherwise on two."""
    text = displayed(text, _MOST_CHARACTERS)
    actual = text_width(text, size)
    if actual <= width:
        return text
    space = max(int(len(text) * width / actual) - 1, 1)
    breaks = [match.end() for match in re.finditer(r"[ _/-]", text[: space + 1])]
    cut = breaks[-1] if breaks and breaks[-1] > space / 2 else space
    return "\n".join(shortened(part.strip(), width, size) for part in (text[:cut], text[cut:]))


def left_to_right(phrase: str) -> str:
    """For our words around a user's: a Hebrew name or unit would turn "≤ 5" into "5 ≥"."""
    return "\N{LEFT-TO-RIGHT MARK}" + phrase if reads_right_to_left(phrase) else phrase


@dataclass(frozen=True)
class Label:
    """One line of text. `y` is its baseline, and `ha` says which part of it stands at `x`."""

    x: float
    y: float
    text: str
    size: float
    ha: str = "left"
    color: str = INK
    weight: int = 400
    rotation: int = 0


@dataclass(frozen=True)
class Line:
    """`style` holds the arguments of matplotlib's Line2D."""

    xs: Sequence[float]
    ys: Sequence[float]
    style: dict[str, Any]


@dataclass(frozen=True)
class Shape:
    corners: Sequence[tuple[float, float]]
    colour: str


class Canvas:
    """The marks of a figure, placed in points from its top left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.labels: list[Label] = []
        self.lines: list[Line] = []
        self.shapes: list[Shape] = []

    def text(self, x: float, y: float, text: str, size: float = TEXT, **style: Any) -> None:
        """Each line is centred on its own baseline, so rows line up whatever their letters."""
        lines = text.split("\n")
        for index, line in enumerate(lines):
            offset = (index - (len(lines) - 1) / 2) * LINE + size * 0.33
            at = (x + offset, y) if style.get("rotation") else (x, y + offset)
            self.labels.append(Label(*at, line, size, **style))

    def line(self, xs: Sequence[float], ys: Sequence[float], **style: Any) -> None:
        self.lines.append(Line(xs, ys, style))

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        right, bottom = x + width, y + height
        self.shapes.append(Shape(((x, y), (right, y), (right, bottom), (x, bottom)), colour))


@dataclass(frozen=True)
class Scale:
    """An axis: its limits, and its ticks with their labels."""

    low: float
    high: float
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def scale_for(
    values: Sequence[float],
    space: float,
    as_percent: bool = False,
    pad: float = 0.04,
    step: float = 0,
) -> Scale:
    """As many round ticks as have space for their labels; vertical ones each need `step`."""
    low, high = min(values), max(values)
    span = high - low
    if span <= 1e-13 * max(abs(low), abs(high)):
        span = abs(high) or 1.0
        pad = 0.1
    low, high = low - pad * span, high + pad * span
    # The locator gives up on very small or very distant ranges, so it works on a unit one.
    unit = 10.0 ** numbers.magnitude(high - low)
    origin = (low // (10 * unit)) * 10 * unit
    finer: dict[float, str] = {}
    for most in (7, 5, 4, 3, 2, 1):
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=min(most, 2))
        found = locator.tick_values((low - origin) / unit, (high - origin) / unit)
        place = numbers.magnitude((found[1] - found[0]) * unit * 1.001)
        ticks = {
            tick: numbers.at_place(100 * tick, place + 2) + "%"
            if as_percent
            else numbers.at_place(tick, place)
            for tick in (float(origin + value * unit) for value in found)
            if low - 1e-9 * span <= tick <= high + 1e-9 * span
        }
        if len(ticks) < 2 <= len(finer):  # one tick gives no scale
            return Scale(low, high, {tick: finer[tick] for tick in (min(finer), max(finer))})
        finer = ticks
        needed = step or max((text_width(t, SMALL) for t in ticks.values()), default=0) + 10
        if (found[1] - found[0]) * unit / (high - low) * space >= needed:
            break
    return Scale(low, high, ticks)


class Plot(Canvas):
    """A canvas with one set of axes. Ticks are drawn directly: matplotlib's own cost far more."""

    def __init__(
        self,
        x: Scale | Callable[[float], Scale],
        y: Scale,
        labels: tuple[str, str],
        size: tuple[float, float] = (PANEL, PANEL_HEIGHT),
        top: float = 6.0,
    ) -> None:
        super().__init__(*size)
        y_label = wrapped(labels[1], self.height - 44)
        tick_width = max((text_width(label, SMALL) for label in y.ticks.values()), default=0)
        y_label_width = LINE * (y_label.count("\n") + 1)
        self.left, self.right, self.top = y_label_width + tick_width + 10, self.width - 8, top
        x_label = wrapped(labels[0], self.right - self.left)
        x_label_height = LINE * (x_label.count("\n") + 1)
        self.bottom = self.height - x_label_height - 19
        self.x, self.y = (x if isinstance(x, Scale) else x(self.right - self.left)), y
        for tick, label in y.ticks.items():
            at = self.place(self.x.low, tick)[1]
            self.line((self.left, self.right), (at, at), color=FAINT, lw=0.6, zorder=-1)
            self.text(self.left - 4, at, label, SMALL, ha="right", color=GREY)
        draw_axis(self, self.x, self.left, self.right, self.bottom)
        self.text(
            (self.left + self.right) / 2, self.height - x_label_height / 2 - 1, x_label, ha="center"
        )
        self.text(
            y_label_width / 2, (self.top + self.bottom) / 2, y_label, ha="center", rotation=90
        )

    def place(self, x: float, y: float) -> tuple[float, float]:
        return (
            self.left + self.x.share(x) * (self.right - self.left),
            self.bottom - self.y.share(y) * (self.bottom - self.top),
        )

    def curve(self, xs: Sequence[float], ys: Sequence[float], **style: Any) -> None:
        placed = [self.place(x, y) for x, y in zip(xs, ys, strict=True)]
        self.line([point[0] for point in placed], [point[1] for point in placed], **style)

    def area(self, xs: Sequence[float], ys: Sequence[float], colour: str) -> None:
        self.shapes.append(Shape([self.place(x, y) for x, y in zip(xs, ys, strict=True)], colour))

    def bar(self, start: float, stop: float, height: float, colour: str) -> None:
        (left, top), (right, bottom) = self.place(start, height), self.place(stop, 0)
        self.box(left + 0.3, top, max(right - left - 0.6, 0.3), bottom - top, colour)


def draw_axis(canvas: Canvas, scale: Scale, left: float, right: float, y: float) -> None:
    canvas.line((left, right), (y, y), color=PALE, lw=0.6)
    for tick, label in scale.ticks.items():
        x = left + scale.share(tick) * (right - left)
        canvas.line((x, x), (y, y + 3), color=PALE, lw=0.6)
        half = text_width(label, SMALL) / 2
        canvas.text(
            min(max(x, half), canvas.width - half), y + 10, label, SMALL, ha="center", color=GREY
        )


@contextmanager
def drawing_style(fallbacks: Collection[str]) -> Iterator[None]:
    """Set matplotlib's style and fonts for a while, and then give the caller's back."""
    known = list(fontManager.ttflist)
    families = [fonts.FAMILY, *fallbacks]
    try:
        fontManager.ttflist[:] = [font for font in known if font.name in fallbacks]
        for face in ("Regular", "Semibold"):
            fontManager.addfont(fonts.face_file(face))
        with matplotlib.style.context(["default", {**SETTINGS, "font.family": families}]):
            yield
    finally:
        fontManager.ttflist[:] = known
