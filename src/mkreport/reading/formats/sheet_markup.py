"""What a sheet's XML says and its reader leaves out: percent formats, and merged cells in ods."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.parsers.expat import ParserCreate

from mkreport.reading.formats.stray_cells import column_number

# A row and a column, counted from 0.
Place = tuple[int, int]

_BUILT_IN_PERCENTS = {"9", "10"}
# In a number format, a % that is quoted or escaped is only shown, and multiplies nothing.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_STYLED_CELL = rb'<(?:\w+:)?c(?=[^>]*\ss="(?:%b)")[^>]*\sr="([A-Z]{1,3})(\d{1,9})"'


@dataclass
class Markup:
    percents: list[Place] = field(default_factory=list)
    # The first and last cell of each range.
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def markup_of(content: bytes, sheet: str) -> Markup:
    """Empty for the binary formats, xls and xlsb."""
    if not content.startswith(b"PK"):
        return Markup()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = set(archive.namelist())
        if "content.xml" in parts:
            return _of_ods(archive.read("content.xml"), sheet)
        if {"xl/styles.xml", "xl/workbook.xml"} <= parts:
            return Markup(_xlsx_percents(archive, sheet))
    return Markup()


def _elements(xml: bytes) -> list[tuple[str, dict[str, str]]]:
    """Each element's name and attributes, without their prefixes."""
    found = []
    parser = ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: found.append(
        (tag.rpartition(":")[2], {key.rpartition(":")[2]: v for key, v in attributes.items()})
    )
    parser.Parse(xml, True)
    return found


def _xlsx_percents(archive: zipfile.ZipFile, sheet: str) -> list[Place]:
    percents, styles, section = set(_BUILT_IN_PERCENTS), [], ""
    for tag, given in _elements(archive.read("xl/styles.xml")):
        if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
            section = tag
        elif (section, tag) == ("numFmts", "numFmt") and "%" in _LITERAL.sub(
            "", given["formatCode"]
        ):
            percents.add(given["numFmtId"])
        elif (section, tag) == ("cellXfs", "xf"):
            styles.append(given.get("numFmtId"))
    wanted = [str(style).encode() for style, format in enumerate(styles) if format in percents]
    if not wanted:
        return []
    sheets = _elements(archive.read("xl/workbook.xml"))
    key = next(given["id"] for tag, given in sheets if tag == "sheet" and given["name"] == sheet)
    links = _elements(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(given["Target"] for _, given in links if given.get("Id") == key)
    xml = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
    cells = re.finditer(_STYLED_CELL % b"|".join(wanted), xml)
    return [(int(cell[2]) - 1, column_number(cell[1]) - 1) for cell in cells]


def _of_ods(xml: bytes, sheet: str) -> Markup:
    found = Markup()
    if not re.search(rb'-spanned=|value-type="percentage"', xml):
        return found
    is_wanted, rows, column = False, range(0), 0

    def see(tag: str, given: dict[str, str]) -> None:
        nonlocal is_wanted, rows, column

        def count(what: str) -> int:
            return int(given.get(f"table:number-{what}", 1))

        if tag == "table:table":
            is_wanted = given.get("table:name") == sheet
        elif is_wanted and tag == "table:table-row":
            rows, column = range(rows.stop, rows.stop + count("rows-repeated")), 0
        elif is_wanted and tag in ("table:table-cell", "table:covered-table-cell"):
            columns = range(column, column + count("columns-repeated"))
            if given.get("office:value-type") == "percentage":
                found.percents += [(row, place) for row in rows for place in columns]
            last = (rows.start + count("rows-spanned") - 1, column + count("columns-spanned") - 1)
            if last != (rows.start, column):
                found.merged.append(((rows.start, column), last))
            column = columns.stop

    parser = ParserCreate()
    parser.StartElementHandler = see
    parser.Parse(xml, True)
    return found
