"""A figure read back as a reader would: each mark's value is taken from the ticks' labels."""

import re
from dataclasses import dataclass

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from mkreport.document.page import Gallery
from mkreport.render.figures.canvas import FAINT, PALE
from mkreport.render.vocabulary import Vocabulary


def drawn(results, name, narrow=False, x=None):
    """`x` turns a label of the horizontal axis into a number, where that axis is not linear."""
    gallery = Gallery(results, Vocabulary(results))
    with gallery.open():
        return Drawing(gallery.canvas(name, narrow), x or number)


def number(label):
    value = float(re.sub(r"[^-\d.]", "", label.replace("−", "-")))
    return value / 100 if label.endswith("%") else value


@dataclass
class Row:
    """One line of a chart that has a line for each item."""

    texts: list
    value: float | None
    interval: tuple | None
    colour: str | None
    is_filled: bool | None
    bar_length: float | None


class Drawing:
    """`dots`, `curves`, `dashed` and `areas` are lists of arrays of (x, y), in drawing order."""

    def __init__(self, canvas, read_x):
        self._texts = [(t.x, t.y, t.text, t.rotation) for t in canvas.labels]
        outlines = [np.array(shape.corners) for shape in canvas.shapes]
        self._boxes = [Rectangle(c[0], *(c[2] - c[0])) for c in outlines if _is_box(c)]
        self._areas = [np.vstack([c, c[0]]) for c in outlines if not _is_box(c)]
        lines = [Line2D(line.xs, line.ys, **line.style) for line in canvas.lines]
        frame = [a for a in lines if a.get_color() in (FAINT, PALE) and a.get_linewidth() == 0.6]
        self._marks = [line for line in lines if line not in frame]
        ticks = [a.get_xydata()[0] for a in frame if np.ptp(a.get_xdata()) == 0]
        grid = [a.get_xydata()[0] for a in frame if a.get_zorder() < 0]
        self._x = _axis([(x, read_x(self._text_near(x, y + 12))) for x, y in ticks])
        self._y = _axis([(y, number(self._text_near(x - 4, y + 3))) for x, y in grid])
        self._foot = ticks[0][1] if ticks else np.inf

    def _text_near(self, x, y):
        return min(self._texts, key=lambda t: abs(t[0] - x) + 3 * abs(t[1] - y))[2]

    def _values(self, points):
        points = np.asarray(points, dtype=float)
        return np.column_stack([self._x(points[:, 0]), self._y(points[:, 1])])

    def _series(self, wanted):
        return [self._values(line.get_xydata()) for line in self._marks if wanted(line)]

    @property
    def texts(self):
        return [text for _, _, text, _ in self._texts]

    @property
    def x_label(self):
        return " ".join(t for _, y, t, turned in self._texts if y > self._foot + 18 and not turned)

    @property
    def y_label(self):
        return " ".join(text for _, _, text, turned in self._texts if turned)

    @property
    def dots(self):
        return self._series(_is_dot)

    @property
    def curves(self):
        return self._series(lambda line: not _is_dot(line) and not line.is_dashed())

    @property
    def dashed(self):
        return self._series(Line2D.is_dashed)

    @property
    def areas(self):
        return [self._values(corners) for corners in self._areas]

    @property
    def bars(self):
        """The middle and the height of each upright bar."""
        return self._values([(box.get_center()[0], box.get_y()) for box in self._boxes])

    @property
    def bar_lengths(self):
        return [box.get_width() for box in self._boxes]

    def row(self, label):
        level = next(y for _, y, text, _ in self._texts if text == label) - 2.8
        marks = [line for line in self._marks if np.allclose(line.get_ydata(), level, atol=1)]
        dot = next(filter(_is_dot, marks), None)
        span = next((line for line in marks if not _is_dot(line)), None)
        box = next((b for b in self._boxes if abs(b.get_center()[1] - level) < 1), None)
        return Row(
            texts=[text for _, y, text, _ in sorted(self._texts) if abs(y - 2.8 - level) < 1],
            value=dot and float(self._x(dot.get_xdata()[0])),
            interval=span and tuple(self._x(np.array(span.get_xdata()))),
            colour=dot.get_color() if dot else None,
            is_filled=dot and dot.get_markerfacecolor() != "white",
            bar_length=box and box.get_width(),
        )


def _is_box(corners):
    return len(corners) == 4 and corners[0, 1] == corners[1, 1] and corners[1, 0] == corners[2, 0]


def _is_dot(line):
    return line.get_marker() != "None"


def _axis(ticks):
    """From a place on the page to a value. Every tick must agree with the rest."""
    if len(ticks) < 2:
        return lambda places: np.full(np.shape(places), np.nan)
    places, values = np.array(ticks).T
    line = np.polynomial.Polynomial.fit(places, values, 1)
    assert np.allclose(line(places), values, atol=1e-6 * np.ptp(values)), "uneven ticks"
    return line
