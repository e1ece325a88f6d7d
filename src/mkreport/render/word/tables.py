"""HTML tables as Word's, with columns as wide as their content asks. Lengths are in points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn

from mkreport.render import fonts
from mkreport.render.markup import Element, classes_of, collapsed, nodes_in
from mkreport.render.word.runs import Marks
from mkreport.render.word.xml import (
    FAINT,
    INK,
    PALE,
    SHADE,
    TEXT_WIDTH,
    border,
    keep_with_next,
    paragraph,
    shading,
    twips,
    w,
)

_TYPE_SIZE = 9
_GUTTER = 7
# Bold is wider, and so is the typeface that stands in where the embedded one is not read.
_SLACK = 1.08
_LONGEST_UNBROKEN = 130
_SIGNATURE_HEIGHT = 34
_SIGN_OFF_SHARES = (0.28, 0.28, 0.16, 0.28)
_MOST_COLUMNS = 63  # Word's own limit


@dataclass(frozen=True)
class _Cell:
    element: Element
    column: int
    span: int
    in_header: bool

    @property
    def holds_words(self) -> bool:
        is_row_heading = self.element.tag == "th" and not self.in_header
        return is_row_heading or "text" in classes_of(self.element)


def of_data(
    table: Element, content: Callable[[Element, Marks], list[Element]], accent: str
) -> list[Element]:
    rows = [cells for row in table.xpath("tr | */tr") if (cells := _cells_of(row))]
    if not rows:
        return []
    classes, widths = classes_of(table), _column_widths(rows)
    if "sign-off" in classes and len(widths) == len(_SIGN_OFF_SHARES):
        widths = [share * TEXT_WIDTH for share in _SIGN_OFF_SHARES]
    around = {name for outer in (table, *table.iterancestors()) for name in classes_of(outer)}
    made = []
    for cells in rows:
        look = w(
            "trPr",
            w("cantSplit"),
            w("tblHeader") if cells[0].in_header else None,
            w("trHeight", val=twips(_SIGNATURE_HEIGHT))
            if "sign-off" in classes and not cells[0].in_header
            else None,
        )
        row = w("tr", look)
        for cell in cells:
            is_centred = "confusion" in classes and not cell.holds_words
            marks, fill = _look_of(cell, accent, is_centred)
            fill = SHADE if "commentary" in around else fill
            blocks = content(cell.element, marks)
            row.append(_cell(cell, blocks, widths, fill, is_centred, "sign-off" in classes))
        made.append(row)
    for row in made[:-1] if "short" in around else (*made[:-1][:2], *made[-2:-1]):
        keep_with_next(row)
    return _table(widths, made)


def of_key_figures(figures: Sequence[list[Element]]) -> list[Element]:
    width, row = TEXT_WIDTH / max(len(figures), 1), w("tr", w("trPr", w("cantSplit")))
    for place, blocks in enumerate(figures):
        left = border("left", 0.5, FAINT) if place else None
        rules = w("tcBorders", border("top", 0.5, PALE), left, border("bottom", 0.5, PALE))
        margins = _margins(top=4, left=8 if place else 0, bottom=5, right=6)
        row.append(
            w("tc", w("tcPr", w("tcW", w=twips(width), type="dxa"), rules, margins), *blocks)
        )
    return _table([width] * len(figures), [row]) if figures else []


def attach_note(blocks: list[Element]) -> None:
    """A note takes the place of the gap beneath its table, and stays on the same page."""
    if blocks[-2].tag == qn("w:tbl"):
        blocks.pop()
        keep_with_next(blocks[-1][-1])


def _table(widths: Sequence[float], rows: Sequence[Element]) -> list[Element]:
    look = w(
        "tblPr",
        w("tblStyle", val="ReportTable"),
        w("tblW", w=twips(TEXT_WIDTH), type="dxa"),
        w("tblLayout", type="fixed"),
    )
    grid = w("tblGrid", *(w("gridCol", w=twips(width)) for width in widths))
    # Word joins two tables that have no paragraph between them.
    return [w("tbl", look, grid, *rows), paragraph("Table Gap")]


def _cells_of(row: Element) -> list[_Cell]:
    elements = row.xpath("th | td")
    given = (element.get("colspan", "") for element in elements)
    spans = [min(max(int(span), 1), _MOST_COLUMNS) if span.isdecimal() else 1 for span in given]
    in_header = row.getparent().tag == "thead"
    return [
        _Cell(element, column, span, in_header)
        for element, column, span in zip(elements, accumulate([0, *spans]), spans, strict=False)
    ]


def _look_of(cell: _Cell, accent: str, in_matrix: bool) -> tuple[Marks, str | None]:
    classes, row = classes_of(cell.element), classes_of(cell.element.getparent())
    if in_matrix and "right" in classes:
        return Marks(bold=True, colour="FFFFFF"), accent
    is_chosen_name = "chosen" in row and cell.element.tag == "th"
    is_strong = "best" in classes or "total" in row or ("chosen" in row and "strong" in classes)
    marks = Marks(
        bold=cell.in_header or is_chosen_name or is_strong,
        colour=accent if is_chosen_name else None,
        style="Quiet" if "quiet" in classes else None,
    )
    return marks, FAINT if "wrong" in classes else SHADE if "chosen" in row else None


def _cell(
    cell: _Cell,
    blocks: list[Element],
    widths: Sequence[float],
    fill: str | None,
    is_centred: bool,
    is_signed: bool,
) -> Element:
    rule = (0.75, INK) if cell.in_header else (0.5, PALE) if is_signed else None
    look = w(
        "tcPr",
        w("tcW", w=twips(sum(widths[cell.column : cell.column + cell.span])), type="dxa"),
        w("gridSpan", val=cell.span) if cell.span > 1 else None,
        w("tcBorders", border("bottom", *rule)) if rule else None,
        shading(fill) if fill else None,
        _margins(left=_GUTTER) if cell.column and not is_centred else None,
        w("vAlign", val="bottom") if cell.in_header or is_signed else None,
    )
    if not cell.holds_words:
        alignment = WD_ALIGN_PARAGRAPH.CENTER if is_centred else WD_ALIGN_PARAGRAPH.RIGHT
        for block in blocks:
            if block.tag == qn("w:p"):
                block.pPr.jc_val = alignment
    return w("tc", look, *blocks)


def _margins(**sides: float) -> Element:
    return w("tcMar", *(w(side, w=twips(size), type="dxa") for side, size in sides.items()))


def _column_widths(rows: Sequence[Sequence[_Cell]]) -> list[float]:
    """As a browser does it: each column has its least width, and shares the rest by its wants."""
    count = max(cells[-1].column + cells[-1].span for cells in rows)
    least, wanted = [float(_GUTTER)] * count, [float(_GUTTER)] * count
    for cell in (cell for cells in rows for cell in cells if cell.span == 1):
        narrowest, widest = _extent(cell)
        least[cell.column] = max(least[cell.column], narrowest + _GUTTER)
        wanted[cell.column] = max(wanted[cell.column], widest + _GUTTER)
    if sum(least) < TEXT_WIDTH < sum(wanted):
        share = (TEXT_WIDTH - sum(least)) / (sum(wanted) - sum(least))
        return [low + share * (high - low) for low, high in zip(least, wanted, strict=True)]
    widths = least if sum(least) >= TEXT_WIDTH else wanted
    return [width * TEXT_WIDTH / sum(widths) for width in widths]


def _extent(cell: _Cell) -> tuple[float, float]:
    """The cell's width with every line broken that may be, and with none."""
    lines = [""]
    for node in nodes_in(cell.element):
        if not isinstance(node, str) and node.tag == "small":
            lines.append("")
        lines[-1] += node if isinstance(node, str) else node.text_content()
    lines = [collapsed(line).strip() for line in lines]
    widest = max(map(_width, lines))
    if not cell.holds_words and not cell.in_header:
        return min(widest, _LONGEST_UNBROKEN), widest
    longest_word = max(_width(word) for line in lines for word in line.split(" "))
    # A short phrase should not be broken for the sake of a long text beside it.
    phrase = min(widest, 70) if cell.holds_words and not cell.in_header else 0
    return min(max(longest_word, phrase), _LONGEST_UNBROKEN), widest


def _width(text: str) -> float:
    return fonts.width_of(text) * _TYPE_SIZE * _SLACK
