"""The Word file's styles, which follow `css/base.css`. Lengths are in points."""

from dataclasses import dataclass
from typing import Literal

from mkreport.render import fonts
from mkreport.render.markup import Element
from mkreport.render.word.xml import (
    FAINT,
    GREY,
    INK,
    PALE,
    SHADE,
    SOFT_INK,
    TEXT_WIDTH,
    border,
    shading,
    style_id,
    twips,
    w,
)

_ACCENT = "accent"
_MONOSPACE = "Consolas"


@dataclass(frozen=True)
class _Look:
    size: float = 10
    bold: bool = False
    colour: str = INK
    before: float = 0
    after: float = 6
    # Of the typeface's own spacing, which is 1.26 times its size.
    lines: float = 1.04
    keeps_next: bool = False
    outline: int | None = None
    # A side, a width and a colour.
    rule: tuple[Literal["top", "left", "bottom"], float, str] | None = None
    indent: float = 0
    shaded: bool = False
    centred: bool = False
    right_tab: bool = False


def _heading(size: float, before: float, after: float, outline: int | None = None) -> _Look:
    return _Look(size, True, INK, before, after, 0.95, True, outline)


_SECTION = _Look(15, True, INK, 22, 7, 0.95, True, 0, ("top", 1.5, _ACCENT))
# Names that Word knows are spelt as it stores them.
_PARAGRAPHS = {
    "Normal": _Look(),
    "Title": _heading(21, 0, 4),
    "Long Title": _heading(15.5, 0, 4),
    "Subtitle": _Look(colour=GREY, after=4),
    "Kicker": _Look(colour=GREY, after=4, rule=("top", 4, _ACCENT)),
    "Headline": _heading(14, 8, 5),
    "heading 1": _SECTION,
    "heading 2": _heading(11, 11, 3.5, outline=1),
    "heading 3": _heading(10, 9, 2, outline=2),
    "Summary Heading": _heading(11, 8, 3),
    "Part Heading": _Look(19, True, _ACCENT, 30, 4, 0.95, True, 0, ("top", 4, _ACCENT)),
    "TOC Heading": _Look(15, True, INK, 0, 7, 0.95, True, None, _SECTION.rule),
    "toc 1": _Look(after=2, right_tab=True),
    "Lead": _Look(11),
    "caption": _Look(9, colour=SOFT_INK, before=4, after=10, lines=1),
    "Table Caption": _Look(9, colour=SOFT_INK, before=6, after=3, lines=1, keeps_next=True),
    "Figure": _Look(before=4, after=0, lines=1, keeps_next=True),
    "Equation": _Look(before=2, lines=1, centred=True),
    "Table Text": _Look(9, after=0, lines=1),
    "Table Note": _Look(8.5, colour=GREY, before=4, after=10, lines=1),
    "Table Gap": _Look(2, after=6, lines=1),
    "Key Figure": _Look(18, True, _ACCENT, after=0, lines=0.95),
    "Long Key Figure": _Look(12, True, _ACCENT, before=4, after=2, lines=1),
    "Note": _Look(9.5, before=5, after=5, lines=1, rule=("left", 2, PALE), indent=8),
    "Warning": _Look(9.5, before=5, after=5, lines=1, rule=("left", 3, INK), indent=9),
    "Commentary": _Look(after=5, rule=("left", 3, _ACCENT), indent=9, shaded=True),
    "Gate": _Look(9.5, after=2, lines=1),
    "List Paragraph": _Look(after=2),
    "header": _Look(8, colour=GREY, after=0, lines=1, right_tab=True),
    "footer": _Look(8, colour=GREY, after=0, lines=1, right_tab=True),
}


def indent_of(style: str) -> float:
    return _PARAGRAPHS[style].indent


def styles(accent: str) -> list[Element]:
    defaults = w(
        "docDefaults",
        w("rPrDefault", w("rPr", _typeface(fonts.FAMILY), *_size(10), w("lang", val="en-GB"))),
        w("pPrDefault", w("pPr", w("widowControl"))),
    )
    characters = {
        "Hyperlink": [_colour(accent), w("u", val="single")],
        "Code": [_typeface(_MONOSPACE), *_size(8.5)],
        "Quiet": [_colour(GREY)],
        "Small": [_colour(GREY), *_size(8)],
        "Unit": [w("b", val=0), *_size(11)],
        "Number": [_colour(accent)],
        "Tag": [_colour(SOFT_INK), *_size(8.5), shading(FAINT)],
        "Dark Tag": [_colour("FFFFFF"), *_size(8.5), shading(INK)],
    }
    return [
        defaults,
        *(_paragraph_style(name, look, accent) for name, look in _PARAGRAPHS.items()),
        *(_style("character", name, w("rPr", *look)) for name, look in characters.items()),
        _style("table", "Report Table", _table_look()),
    ]


def _typeface(family: str) -> Element:
    return w("rFonts", ascii=family, hAnsi=family)


def _size(points: float) -> list[Element]:
    return [w(tag, val=round(2 * points)) for tag in ("sz", "szCs")]


def _colour(colour: str) -> Element:
    return w("color", val=colour)


def _style(kind: str, name: str, *content: Element | None, **attributes: object) -> Element:
    return w(
        "style", w("name", val=name), *content, type=kind, styleId=style_id(name), **attributes
    )


def _paragraph_style(name: str, look: _Look, accent: str) -> Element:
    rule = None
    if look.rule:
        side, width, colour = look.rule
        rule = w("pBdr", border(side, width, accent if colour == _ACCENT else colour, space=6))
    spacing = {"before": twips(look.before), "after": twips(look.after)}
    layout = w(
        "pPr",
        w("keepNext") if look.keeps_next else None,
        w("keepLines") if look.keeps_next or look.rule or name == "caption" else None,
        rule,
        shading(SHADE) if look.shaded else None,
        w("tabs", w("tab", val="right", pos=twips(TEXT_WIDTH))) if look.right_tab else None,
        w("spacing", **spacing, line=round(240 * look.lines), lineRule="auto"),
        w("ind", left=twips(look.indent)) if look.indent else None,
        w("jc", val="center") if look.centred else None,
        None if look.outline is None else w("outlineLvl", val=look.outline),
    )
    colour = _colour(accent if look.colour == _ACCENT else look.colour)
    type_ = w("rPr", w("b") if look.bold else None, colour, *_size(look.size))
    if name == "Normal":
        return _style("paragraph", name, w("qFormat"), layout, type_, default=1)
    follower = w("next", val="Normal") if look.bold else None
    based = w("basedOn", val="Normal")
    return _style("paragraph", name, based, follower, w("qFormat"), layout, type_)


def _table_look() -> Element:
    margins = {"top": 2, "left": 0, "bottom": 2, "right": 0}
    return w(
        "tblPr",
        w("tblBorders", border("bottom", 0.5, FAINT), border("insideH", 0.5, FAINT)),
        w("tblCellMar", *(w(side, w=twips(size), type="dxa") for side, size in margins.items())),
    )
