"""Block HTML as Word's paragraphs and tables. An unknown element only passes on its content."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from docx.oxml.ns import qn
from docx.shared import Pt

from mkreport.render.markup import Element, Node, blocks_in, classes_of, nodes_in, text_of
from mkreport.render.word import tables
from mkreport.render.word.package import WordFile
from mkreport.render.word.runs import PLAIN, Marks, Runs, bookmark_name
from mkreport.render.word.styles import indent_of
from mkreport.render.word.xml import (
    GREY,
    characters,
    field,
    field_end,
    field_opening,
    keep_with_next,
    paragraph,
    w,
)

_HEADINGS = {"h1": "Title", "h2": "heading 1", "h3": "heading 2"}
_HEADINGS |= dict.fromkeys(("h4", "h5", "h6"), "heading 3")
# By an element's tag and one of its classes.
_STYLES = {
    ("h1", "long"): "Long Title",
    ("h2", "headline"): "Headline",
    ("h2", "part"): "Part Heading",
    ("p", "kicker"): "Kicker",
    ("p", "description"): "Subtitle",
    ("p", "lead"): "Lead",
    ("p", "equation"): "Equation",
    ("p", "footnote"): "Table Note",
    ("p", "long"): "Long Key Figure",
    ("p", "value"): "Key Figure",
}
_CONTAINERS = {"warning": "Warning", "note": "Note", "commentary": "Commentary"}
_CONTENTS = r'TOC \o "1-1" \h \z \u'


@dataclass(frozen=True)
class _Setting:
    """What a block takes from the elements around it."""

    style: str = "Normal"
    marks: Marks = PLAIN
    list_depth: int = 0
    in_summary: bool = False


_AT_TOP = _Setting()


class Blocks:
    def __init__(self, runs: Runs, file: WordFile) -> None:
        self._runs, self._file = runs, file

    def within(self, parent: Element, setting: _Setting = _AT_TOP) -> list[Element]:
        blocks: list[Element] = []
        for child in blocks_in(parent):
            if isinstance(child, list):
                blocks += self._paragraph(child, setting.style, setting.marks)
                continue
            made = self._block(child, setting)
            if "footnote" in classes_of(child) and made and len(blocks) > 1:
                tables.attach_note(blocks)
            if made and child.get("id") and child.tag != "figure" and made[0].tag == qn("w:p"):
                made[0][1:1] = self._runs.bookmarked(child.get("id"), [])
            if made and _follows_page_one(child):
                opening = next(made[0].iter(qn("w:p"))).pPr
                opening.pageBreakBefore_val, opening.spacing_before = True, Pt(0)
            blocks += made
        return blocks

    def _block(self, element: Element, setting: _Setting) -> list[Element]:
        tag, classes = element.tag, classes_of(element)
        if tag in ("p", "pre", *_HEADINGS):
            return self._text(element, setting)
        if tag in ("ul", "ol"):
            return list(self._list(element, setting))
        if tag == "table":
            return tables.of_data(element, self._cell, self._file.accent)
        if tag == "figcaption":
            return [self._caption(element)]
        if tag == "nav" and element.findall(".//li/a"):
            return self._contents(element)
        if "key-figures" in classes:
            marks = Marks(colour=GREY) if "doubtful" in classes else PLAIN
            return tables.of_key_figures([self._cell(figure, marks) for figure in element])
        blocks = self.within(element, _setting_within(element, setting))
        if "metric" in classes:
            for block in blocks[:-1]:
                keep_with_next(block)
        return blocks

    def _text(self, element: Element, setting: _Setting) -> list[Element]:
        tag, classes, marks = element.tag, classes_of(element), setting.marks
        by_class = [style for (of, name), style in _STYLES.items() if of == tag and name in classes]
        style = next(iter(by_class), _HEADINGS.get(tag, setting.style))
        if tag == "h3" and setting.in_summary:
            style = "Summary Heading"
        if tag in _HEADINGS and setting.style == "Commentary":
            style, marks = setting.style, replace(marks, bold=True)
        if tag == "pre":
            marks = replace(marks, keeps_lines=True)
        if {"context", "quiet", "byline"} & set(classes):
            marks = replace(marks, style="Quiet")
        made = self._paragraph(nodes_in(element), style, marks)
        if made and (tag in _HEADINGS or {"introduces", "byline"} & set(classes)):
            keep_with_next(made[0])
        return made

    def _paragraph(self, nodes: list[Node], style: str, marks: Marks) -> list[Element]:
        runs = self._runs.of(nodes, marks)
        return [paragraph(style, *runs)] if runs else []

    def _cell(self, element: Element, marks: Marks) -> list[Element]:
        blocks = self.within(element, _Setting("Table Text", marks))
        return blocks or [paragraph("Table Text")]

    def _list(self, element: Element, setting: _Setting) -> Iterator[Element]:
        is_plain = "gates" in classes_of(element)
        style = "Gate" if is_plain else "List Paragraph"
        style = style if setting.style == "Normal" else setting.style
        inner = replace(setting, style=style, list_depth=setting.list_depth + 1)
        start = element.get("start", "")
        first = (int(start) if start.isdecimal() else 1) if element.tag == "ol" else None
        margin = indent_of(style)
        number = None if is_plain else self._file.new_list(setting.list_depth, first, margin)
        for item in element:
            blocks = self.within(item, inner)
            if number and blocks and blocks[0].tag == qn("w:p") and blocks[0].pPr.numPr is None:
                blocks[0].pPr.get_or_add_numPr().extend([w("ilvl", val=0), w("numId", val=number)])
            yield from blocks

    def _caption(self, element: Element) -> Element:
        figure = element.getparent()
        style = "Table Caption" if figure.findall(".//table") else "caption"
        return paragraph(style, *self._runs.caption(element, figure.get("id", "")))

    def _contents(self, nav: Element) -> list[Element]:
        self._file.note_contents()
        blocks = [paragraph("TOC Heading", *self._runs.of([title])) for title in nav.iter("h2")]
        entries = []
        for link in nav.findall(".//li/a"):
            name = bookmark_name(link.get("href", "").removeprefix("#"))
            label = " ".join(filter(None, map(_spaced, nodes_in(link))))
            page = w("r", w("tab")), *field(f"PAGEREF {name} \\h")
            linked = w("hyperlink", w("r", characters(label)), *page, anchor=name)
            entries.append(paragraph("toc 1", linked))
        entries[0][1:1] = field_opening(_CONTENTS)
        entries[-1].append(field_end())
        blocks += entries
        return blocks


def _follows_page_one(element: Element) -> bool:
    before = element.getprevious()
    follows_summary = before is not None and before.get("id") == "summary"
    return follows_summary and "turns-page" in classes_of(element.getparent())


def _spaced(node: Node) -> str:
    return node.strip() if isinstance(node, str) else text_of(node)


def _setting_within(element: Element, setting: _Setting) -> _Setting:
    classes = classes_of(element)
    if element.get("id") == "summary":
        return replace(setting, in_summary=True)
    if element.tag == "figure" and element.findall(".//img"):
        return replace(setting, style="Figure")
    if element.tag == "blockquote":
        return replace(setting, marks=replace(setting.marks, italic=True))
    styles = (style for name, style in _CONTAINERS.items() if name in classes)
    return replace(setting, style=next(styles, setting.style))
