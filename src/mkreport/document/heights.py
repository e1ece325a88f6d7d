"""How tall printed HTML is, from the typeface's widths and the sizes in `css/base.css`.

Laying the page out would be exact, but needs Pango, which HTML and Word do without. Lengths are in
points. `tests/render/test_fitting.py` holds these estimates against the real layout.
"""

import base64
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from mkreport.render import fonts
from mkreport.render.markup import Element, Node, blocks_in, classes_of, collapsed, nodes_in

_SEMIBOLD = 1.04
_MONOSPACE = 0.86 * 0.602
_LOGO_WIDTH, _LOGO_HEIGHT = 125, 40
_PAGE_POINTER = " (page\u00a010)"


@dataclass(frozen=True)
class _Look:
    """`size` is relative to the parent's; margins, padding and indent are in the element's ems."""

    size: float = 1
    line: float | None = None
    before: float = 0
    after: float = 0
    padding: float = 0
    indent: float = 0
    bold: bool = False


# An element's own entry comes last: its tag, one of its classes, then its place.
_LOOKS = {
    "p": _Look(after=0.65),
    "h1": _Look(2.15, 1.12, after=0.2, bold=True),
    "h2": _Look(1.5, 1.2, 1.7, 0.5, padding=0.5, bold=True),
    "h3": _Look(1.1, None, 1.3, 0.35, bold=True),
    "h4": _Look(after=0.15, bold=True),
    "ul": _Look(after=0.65, indent=1.1),
    "ol": _Look(after=0.65, indent=1.4),
    "figure": _Look(before=1, after=1.15),
    "figcaption": _Look(0.9, 1.32, 0.4),
    "table": _Look(0.9, 1.25),
    "h1.long": _Look(1.55, 1.12, after=0.2, bold=True),
    "h2.headline": _Look(1.42, 1.24, after=0.4, bold=True),
    "header.masthead": _Look(after=1.2, padding=1.1),
    "p.kicker": _Look(after=0.5),
    "p.lead": _Look(1.1, after=0.65),
    "p.footnote": _Look(0.86, 1.3, 0.4),
    "ul.gates": _Look(0.95),
    "div.finding": _Look(0.95, 1.35, 0.6, 0.6, padding=0.2, indent=1.15),
    "div.commentary": _Look(before=0.8, after=0.9, padding=0.8, indent=2.1),
    "div.key-figures": _Look(before=1, after=1, padding=1.25),
    "finding p": _Look(),
    "gates li": _Look(before=0.2, after=0.2),
    "key-figure p": _Look(0.9, 1.28),
    "key-figure p.value": _Look(1.85, 1.2, bold=True),
    "key-figure p.long": _Look(1.2, 1.5, bold=True),
    "summary h3": _Look(1.1, None, 0.9, 0.35, bold=True),
    "summary p.lead": _Look(1.14, after=0.65),
    "dense section": _Look(line=1.32),
    "dense p.lead": _Look(1.1, after=0.65),
    "dense h3": _Look(1.1, None, 0.7, 0.25, bold=True),
    "dense div.key-figures": _Look(before=0.7, after=0.7, padding=1.25),
    "dense figure": _Look(before=0.6, after=0.8),
}


@dataclass(frozen=True)
class _Setting:
    width: float = 481.5
    size: float = 10
    line: float = 1.42
    bold: bool = False
    # The ids and classes of the element and those around it, outermost first.
    places: tuple[str, ...] = ()
    is_dense: bool = False


@dataclass(frozen=True)
class _Box:
    height: float
    before: float = 0
    after: float = 0


def height_of(blocks: Iterable[Element], is_dense: bool = False) -> float:
    setting = _Setting(is_dense=is_dense)
    return _stacked([_box(block, setting) for block in blocks]).height


def _stacked(boxes: Sequence[_Box]) -> _Box:
    """Margins that meet become one."""
    boxes = [box for box in boxes if box.height]
    if not boxes:
        return _Box(0)
    gaps = (max(upper.after, lower.before) for upper, lower in pairwise(boxes))
    return _Box(sum(box.height for box in boxes) + sum(gaps), boxes[0].before, boxes[-1].after)


def _box(element: Element, outer: _Setting) -> _Box:
    classes = classes_of(element)
    places = (*outer.places, element.get("id", ""), *classes)
    if outer.is_dense and element.get("id") == "summary":
        places += ("dense",)
    names = [element.tag, *(f"{element.tag}.{name}" for name in classes)]
    selectors = [*names, *(f"{place} {name}" for place in places for name in names)]
    look = next((_LOOKS[found] for found in reversed(selectors) if found in _LOOKS), _Look())
    size = outer.size * look.size
    has_logo = "masthead" in classes and bool(element.find_class("logo"))
    width = outer.width - look.indent * size - _LOGO_WIDTH * has_logo
    setting = _Setting(width, size, look.line or outer.line, look.bold, places, outer.is_dense)
    if element.tag == "table":
        inner = _Box(sum(_row_height(row, setting) for row in element.iter("tr")))
    elif "key-figures" in classes:
        column = replace(setting, width=width / max(len(element), 1) - 1.85 * size)
        inner = _Box(max((_box(figure, column).height for figure in element), default=0))
    else:
        inner = _stacked(
            [
                _Box(_text_height(part, setting)) if isinstance(part, list) else _box(part, setting)
                for part in blocks_in(element)
            ]
        )
    height = max(inner.height, _LOGO_HEIGHT * has_logo) + look.padding * size
    return _Box(height, max(look.before * size, inner.before), max(look.after * size, inner.after))


def _row_height(row: Element, setting: _Setting) -> float:
    if row.xpath("ancestor::table[contains(@class, 'sign-off')]") and row.find("td") is not None:
        return 4 * setting.size
    wanted = sum(fonts.width_of(collapsed(cell.text_content()).strip()) + 1 for cell in row)
    lines = math.ceil(wanted * setting.size / (0.85 * setting.width))
    return (lines * setting.line + 0.54) * setting.size + 0.5


def _text_height(nodes: Sequence[Node], setting: _Setting) -> float:
    images = [node for node in nodes if not isinstance(node, str) and node.tag == "img"]
    if images:
        return max(_image_height(image) for image in images)
    room, space = setting.width / setting.size, fonts.width_of(" ")
    lines, used = 0, math.inf
    for word in _word_widths(nodes, setting.bold):
        if used + space + word <= room:
            used += space + word
        else:
            lines, used = lines + 1 + int(word // room), word % room
    return lines * setting.line * setting.size


def _image_height(image: Element) -> float:
    """That of a chart. A logo floats, and a user's own image is not measured."""
    if "chart" not in classes_of(image):
        return 0
    opening = base64.b64decode(image.get("src").partition(",")[2][:600])
    found = re.search(rb' height="([\d.]+)pt"', opening)
    return float(found[1]) if found else 0


def _word_widths(nodes: Sequence[Node], bold: bool) -> list[float]:
    """In ems."""
    widths = [0.0]
    for text, scale in _pieces(nodes, _SEMIBOLD if bold else 1):
        for index, word in enumerate(collapsed(text).split(" ")):
            widths += [0.0] * bool(index)
            widths[-1] += len(word) * _MONOSPACE if scale is None else fonts.width_of(word) * scale
    return [width for width in widths if width]


def _pieces(nodes: Sequence[Node], scale: float | None) -> Iterator[tuple[str, float | None]]:
    """Each text, and how much wider than the plain face it is set; None for monospace."""
    for node in nodes:
        if isinstance(node, str):
            yield node, scale
            continue
        scales = {"b": _SEMIBOLD, "strong": _SEMIBOLD, "small": 0.62, "code": None}
        yield from _pieces(nodes_in(node), scales.get(node.tag, scale))
        if "tag" in classes_of(node):
            yield "n", scale  # its border and padding, less what its smaller type saves
        if "see" in classes_of(node):
            yield _PAGE_POINTER, scale
