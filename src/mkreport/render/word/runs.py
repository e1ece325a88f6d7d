"""Inline HTML as Word's runs: emphasis, links, numbered labels and pictures."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.parts.story import StoryPart

from mkreport.render.markup import Element, Node, classes_of, collapsed, nodes_in
from mkreport.render.word.pictures import Pictures
from mkreport.render.word.xml import characters, field, style_id, w

_LABEL = re.compile("((Figure|Table)\u00a0)(\\d+)(.*)")
_OUTWARD = ("https://", "http://", "mailto:")
_LINE_BREAK = "\n"
# Word orders the words of Hebrew and Arabic rightly only in a run that is marked for it.
_LETTERS = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"
_RIGHT_TO_LEFT = re.compile(f"({_LETTERS}(?: {_LETTERS})*)")


@dataclass(frozen=True)
class Marks:
    bold: bool = False
    italic: bool = False
    struck: bool = False
    position: str | None = None
    colour: str | None = None
    style: str | None = None
    link: str = ""
    keeps_lines: bool = False
    right_to_left: bool = False


_MARKS_OF_TAG: dict[str, dict[str, object]] = {
    "b": {"bold": True},
    "strong": {"bold": True},
    "i": {"italic": True},
    "em": {"italic": True},
    "s": {"struck": True},
    "del": {"struck": True},
    "sub": {"position": "subscript"},
    "sup": {"position": "superscript"},
    "code": {"style": "Code"},
}
PLAIN = Marks()
# A text, or an image.
_Piece = tuple[Node, Marks]


def bookmark_name(anchor: str) -> str:
    """Word takes letters, digits and underscores, and hides a name that starts with one."""
    return "_Ref" + hashlib.sha256(anchor.encode()).hexdigest()[:12]


class Runs:
    def __init__(self, page: Element, part: StoryPart, pictures: Pictures) -> None:
        self._part, self._pictures = part, pictures
        self._anchors = {f"#{anchor}" for anchor in page.xpath("//@id")}
        self._bookmarks = count(1)

    def of(self, nodes: Sequence[Node], marks: Marks = PLAIN) -> list[Element]:
        runs = []
        pieces = _trimmed(list(_pieces(nodes, marks)))
        for link, linked in groupby(pieces, key=lambda piece: piece[1].link):
            runs += self._linked(link, list(linked))
        return runs

    def caption(self, element: Element, anchor: str) -> list[Element]:
        """Its number is a field, so that Word renumbers when a reviewer adds a figure."""
        first = element[0] if len(element) and not (element.text or "").strip() else None
        label = None if first is None else _LABEL.fullmatch(first.text_content())
        if label is None:
            return self.of(nodes_in(element))
        bold = Marks(bold=True)
        number = field(f"SEQ {label[2]} \\* ARABIC", _run(label[3], bold))
        named = self.bookmarked(anchor, [_run(label[1], bold), *number])
        return [*named, _run(f"{label[4]} ", bold), *self.of(nodes_in(element)[2:])]

    def bookmarked(self, anchor: str, runs: list[Element]) -> list[Element]:
        number = next(self._bookmarks)
        start = w("bookmarkStart", id=number, name=bookmark_name(anchor))
        return [start, *runs, w("bookmarkEnd", id=number)]

    def _linked(self, link: str, pieces: list[_Piece]) -> list[Element]:
        runs = [
            _run(node, marks) if isinstance(node, str) else self._pictures.run(node, self._part)
            for node, marks in pieces
        ]
        if link.startswith(_OUTWARD):
            outward = w("hyperlink", *runs)
            relation = self._part.relate_to(link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            outward.set(qn("r:id"), relation)
            return [outward]
        if link not in self._anchors:
            return runs
        if all(isinstance(node, str) and _LABEL.fullmatch(node) for node, _ in pieces):
            return field(f"REF {bookmark_name(link[1:])} \\h \\* MERGEFORMAT", *runs)
        return [w("hyperlink", *runs, anchor=bookmark_name(link[1:]))]


def _pieces(nodes: Sequence[Node], marks: Marks) -> Iterator[_Piece]:
    for node in nodes:
        if isinstance(node, str):
            stretches = _RIGHT_TO_LEFT.split(node if marks.keeps_lines else collapsed(node))
            for index, text in enumerate(stretches):
                yield text, replace(marks, right_to_left=True) if index % 2 else marks
        elif node.tag == "br":
            yield _LINE_BREAK, marks
        elif node.tag == "img":
            if "logo" not in classes_of(node):  # the first page's header has it
                yield node, marks
                yield (" " if node.getnext() is not None else ""), marks
        else:
            inner = _marks_within(node, marks)
            if node.tag == "small" and node.getparent().tag == "td" and node.text_content():
                yield _LINE_BREAK, marks
            if "tag" in classes_of(node):
                yield f"\u00a0{node.text_content().strip()}\u00a0", inner
            else:
                yield from _pieces(nodes_in(node), inner)


def _marks_within(element: Element, marks: Marks) -> Marks:
    classes, parent = classes_of(element), element.getparent()
    marks = replace(marks, **_MARKS_OF_TAG.get(element.tag, {}))  # type: ignore[arg-type]
    if element.tag == "i" and (parent.tag in ("b", "h2", "h3") or "upright" in classes):
        return replace(marks, italic=False)
    if element.tag == "a":
        link = element.get("href", "")
        style = "Hyperlink" if link.startswith(_OUTWARD) else marks.style
        return replace(marks, link=link, style=style)
    if element.tag == "small":
        return Marks(style="Unit" if "value" in classes_of(parent) else "Small", link=marks.link)
    if "tag" in classes:
        in_warning = any("warning" in classes_of(outer) for outer in element.iterancestors("div"))
        return replace(marks, style="Dark Tag" if in_warning or "failed" in classes else "Tag")
    if "quiet" in classes or "number" in classes:
        return replace(marks, style="Quiet" if "quiet" in classes else "Number")
    return marks


def _trimmed(pieces: list[_Piece]) -> list[_Piece]:
    """No space at either end of a line, and none twice."""
    kept: list[_Piece] = []
    after_space = True
    for node, marks in pieces:
        if not isinstance(node, str):
            kept.append((node, marks))
            after_space = False
        elif text := (node.lstrip(" ") if after_space and not marks.keeps_lines else node):
            kept.append((text, marks))
            after_space = text[-1] in (" ", _LINE_BREAK)
    while kept and isinstance(kept[-1][0], str):
        last, marks = kept.pop()
        if text := last.rstrip(" \n"):
            return [*kept, (text, marks)]
    return kept


def _run(text: str, marks: Marks) -> Element:
    look = [
        w("rStyle", val=style_id(marks.style)) if marks.style else None,
        w("b") if marks.bold else None,
        w("bCs") if marks.bold and marks.right_to_left else None,
        w("i") if marks.italic else None,
        w("strike") if marks.struck else None,
        w("color", val=marks.colour) if marks.colour else None,
        w("vertAlign", val=marks.position) if marks.position else None,
        w("rtl") if marks.right_to_left else None,
    ]
    run = w("r", w("rPr", *look) if any(part is not None for part in look) else None)
    for number, line in enumerate(text.split(_LINE_BREAK)):
        run.extend([w("br")] * bool(number) + [characters(line)] * bool(line))
    return run
