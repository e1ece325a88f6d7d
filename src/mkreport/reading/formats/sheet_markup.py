"""A sheet's XML, for what its reader leaves out or cannot bear.

The reader gives no percent formats, and no merged cells for ods. It also lays out every cell up to
the farthest, so lone, far cells are taken out of an xlsx file first.
"""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from xml.parsers.expat import ParserCreate

# A row and a column, counted from 0.
Place = tuple[int, int]

_BUILT_IN_PERCENTS = {"9", "10"}
# In a number format, a % that is quoted or escaped is only shown, and multiplies nothing.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_STYLED_CELL = rb'<(?:\w+:)?c(?=[^>]*\ss="(?:%b)")[^>]*\sr="([A-Z]{1,3})(\d{1,9})"'
_STATED_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</).*?</(?:\w+:)?c>', re.S
)
_CHEAP_EXTENT = 1_000_000
_FEWEST_BYTES_PER_CELL = 10
_FAR_ROWS, _FAR_COLUMNS = 1_000, 50
_MOST_STRAYS = 20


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
    return [(int(cell[2]) - 1, _column(cell[1]) - 1) for cell in cells]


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


def without_strays(content: bytes) -> tuple[bytes, list[str], int]:
    """The workbook, the cells taken out, and the largest extent that its size does not suggest."""
    strays: list[str] = []
    changed, largest = {}, 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename) and _may_be_sparse(
                archive, part
            ):
                sheet, found, extent = _trimmed(archive.read(part))
                largest = max(largest, extent)
                if found:
                    changed[part.filename] = sheet
                    strays += found
        if not changed:
            return content, strays, largest
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as new:
            for name in archive.namelist():
                new.writestr(name, changed.get(name) or archive.read(name))
    return copy.getvalue(), strays, largest


def _may_be_sparse(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    """A stated extent proves little: formatting whole columns makes it huge."""
    with archive.open(part) as stream:
        stated = _STATED_EXTENT.search(stream.read(4_096))
    room = _CHEAP_EXTENT + part.file_size // _FEWEST_BYTES_PER_CELL
    return (
        not stated or part.file_size < _CHEAP_EXTENT or _column(stated[1]) * int(stated[2]) > room
    )


@cache
def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _last_near(places: Iterable[int], far: int) -> int:
    ordered = sorted(places)
    return next((one for one, other in pairwise(ordered) if other - one > far), ordered[-1])


def _trimmed(sheet: bytes) -> tuple[bytes, list[str], int]:
    rows, columns = set(), set()
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(_column(cell[1]))
        rows.add(int(cell[2]))
    extent = max(rows, default=0) * max(columns, default=0)
    if extent <= _CHEAP_EXTENT:
        return sheet, [], extent
    last_row, last_column = _last_near(rows, _FAR_ROWS), _last_near(columns, _FAR_COLUMNS)
    strays = []

    def unless_stray(cell: re.Match[bytes]) -> bytes:
        if int(cell[2]) <= last_row and _column(cell[1]) <= last_column:
            return cell[0]
        strays.append((cell[1] + cell[2]).decode())
        return b""

    trimmed = _FILLED_CELL.sub(unless_stray, sheet)
    if len(strays) > _MOST_STRAYS:
        return sheet, [], extent
    return trimmed, strays, last_row * last_column
