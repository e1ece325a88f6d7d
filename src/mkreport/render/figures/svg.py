"""A canvas as SVG, in as few elements as will do: each one costs both matplotlib and WeasyPrint."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from math import nan
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from mkreport.render import fonts
from mkreport.render.figures.canvas import Canvas, Label, Line
from mkreport.text import reads_right_to_left

# For each alignment, SVG's name for it, and the share of a label that lies before its place.
_ANCHORS = {"left": ("start", 0.0), "center": ("middle", 0.5), "right": ("end", 1.0)}
_NUMBER = re.compile(r"[−<]?[\d.,]+%?", re.ASCII)
_RASTER_DOTS_PER_INCH = 200


def svg_of(canvas: Canvas) -> str:
    artists = [*_shapes(canvas), *_lines(canvas)]
    labels = [label for label in canvas.labels if label.text]
    if _need_shaping("".join(label.text for label in labels)):
        return _drawn(canvas, [*artists, *map(_outlined, labels)]) + "</svg>"
    families = ", ".join(f"'{family}'" for family in matplotlib.rcParams["font.family"])
    written = "".join(map(_written, labels))
    return f'{_drawn(canvas, artists)}<g font-family="{escape(families)}">{written}</g></svg>'


def _need_shaping(text: str) -> bool:
    """WeasyPrint sets SVG text letter by letter, which breaks joined and right-to-left scripts."""
    has_marks = any(unicodedata.category(character) in ("Mn", "Mc") for character in text)
    return has_marks or reads_right_to_left(text)


def _shapes(canvas: Canvas) -> Iterator[Artist]:
    by_colour: dict[str, list[Path]] = defaultdict(list)
    for shape in canvas.shapes:
        by_colour[shape.colour].append(Path([*shape.corners, shape.corners[0]], closed=True))
    for colour, paths in by_colour.items():
        yield PathPatch(Path.make_compound_path(*paths), lw=0, facecolor=colour)


def _lines(canvas: Canvas) -> Iterator[Artist]:
    """Those of one style are one line, with breaks in it. Dots go over the lines that they mark."""
    by_style: dict[tuple[Any, ...], list[Line]] = defaultdict(list)
    for line in sorted(canvas.lines, key=lambda line: len(line.xs) == 1):
        by_style[tuple(line.style.items())].append(line)
    for style, lines in by_style.items():
        xs = [x for line in lines for x in (*line.xs, nan)]
        ys = [y for line in lines for y in (*line.ys, nan)]
        joined = Line2D(xs, ys, **dict(style))
        if all(len(line.xs) == 1 for line in lines):
            joined.set_linestyle("")
        yield joined


def _outlined(label: Label) -> Text:
    return Text(**vars(label), rotation_mode="anchor")


def _written(label: Label) -> str:
    x, (anchor, before) = label.x, _ANCHORS[label.ha]
    # WeasyPrint makes an object of each anchored text, and a number's width is known here.
    if label.weight == 400 and not label.rotation and _NUMBER.fullmatch(label.text):
        x, anchor = x - before * fonts.width_of(label.text) * label.size, "start"
    turn = f' transform="rotate({-label.rotation} {x:.2f} {label.y:.2f})"' if label.rotation else ""
    return (
        f'<text x="{x:.2f}" y="{label.y:.2f}" text-anchor="{anchor}" font-size="{label.size:g}" '
        f'font-weight="{label.weight}" fill="{escape(label.color)}"{turn}>'
        f"{escape(label.text, quote=False)}</text>"
    )


def _drawn(canvas: Canvas, artists: list[Artist]) -> str:
    """By matplotlib, and left open for the labels."""
    figure = Figure(figsize=(canvas.width / 72, canvas.height / 72), dpi=72, frameon=False)
    inches = Affine2D().scale(1 / 72, -1 / 72).translate(0, canvas.height / 72)
    for artist in artists:
        artist.set_transform(inches + figure.dpi_scale_trans)
        figure.add_artist(artist)
    out = io.StringIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(out, format="svg", dpi=_RASTER_DOTS_PER_INCH, metadata=metadata)
    svg = out.getvalue()
    svg = svg[svg.index("<svg") : svg.rindex("</svg>")]
    svg = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg, flags=re.S)
    svg = re.sub(r'<g id="[a-z0-9]+_\d+">', "<g>", svg)
    svg = re.sub(r'style="([^"]*)"', _as_attributes, svg)
    svg = re.sub(r"\s+", " ", svg).replace("> ", ">")
    return svg.replace("<svg ", '<svg stroke-linejoin="round" ', 1)


def _as_attributes(style: re.Match[str]) -> str:
    """These need no CSS parser."""
    return re.sub(r"([\w-]+): *([^;]*);?", r'\1="\2"', style[1])
