"""WordprocessingML elements, built directly: python-docx's own objects are slow in a table."""

from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement

from mkreport.render.markup import Element
from mkreport.text import printable

INK, SOFT_INK, GREY, PALE, FAINT, SHADE = "1D2329", "3D464E", "5D6770", "B4BCC4", "E6E9EC", "F1F3F5"
# Points between the margins, on both sizes of paper.
TEXT_WIDTH = 481.5


def w(tag: str, /, *children: Element | None, **attributes: object) -> Element:
    element = OxmlElement(f"w:{tag}")
    for name, value in attributes.items():
        element.set(qn(f"w:{name}"), str(value))
    element.extend(child for child in children if child is not None)
    return element


def twips(points: float) -> int:
    return round(20 * points)


def border(side: str, points: float, colour: str, space: int = 0) -> Element:
    return w(side, val="single", sz=round(8 * points), space=space, color=colour)


def shading(colour: str) -> Element:
    return w("shd", val="clear", color="auto", fill=colour)


def characters(text: str, tag: str = "t") -> Element:
    element = w(tag)
    element.text = printable(text)
    element.set(qn("xml:space"), "preserve")
    return element


def field_opening(instruction: str) -> list[Element]:
    return [
        w("r", w("fldChar", fldCharType="begin")),
        w("r", characters(f" {instruction} ", "instrText")),
        w("r", w("fldChar", fldCharType="separate")),
    ]


def field_end() -> Element:
    return w("r", w("fldChar", fldCharType="end"))


def field(instruction: str, *shown: Element) -> list[Element]:
    """Word works a field out when asked, and shows these runs until then."""
    return [*field_opening(instruction), *shown, field_end()]


def style_id(name: str) -> str:
    return name.title().replace(" ", "").replace("Toc", "TOC")


def paragraph(style: str, *content: Element) -> Element:
    return w("p", w("pPr", w("pStyle", val=style_id(style))), *content)


def keep_with_next(block: Element) -> None:
    for found in block.iter(qn("w:p")):
        found.pPr.keepNext_val = True
