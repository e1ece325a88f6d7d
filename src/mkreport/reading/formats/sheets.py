"""Choose a workbook's sheet, and fetch its cells. This runs in isolation.

The reader gives no percent formats, and no merged cells for ods, so those come from the XML. It
also lays out every cell up to the farthest, so lone, far cells are taken out of an xlsx file first.
"""

import io
import re
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any
from xml.parsers.expat import ParserCreate

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mkreport.errors import MkreportError, suggestion
from mkreport.reading import limits
from mkreport.reading.formats.isolation import allow
from mkreport.text import label_of, match_key

# A row and a column, counted from 0.
Place = tuple[int, int]

_HEAD_ROWS = 200
# What the reader needs: for each byte of the unpacked file, and for each cell, filled or not.
_MEMORY_PER_BYTE, _MEMORY_PER_CELL = 40, 50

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


class Percent(float):
    """A fraction that the sheet shows as a percentage."""


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Any]]
    # The other visible sheets that could be the table, and the far cells that were left out.
    rivals: list[str]
    strays: list[str]


def fetch_sheet(content: bytes, asked: str | None, wanted: Collection[str]) -> Sheet:
    """`wanted` holds the match keys of names, any of which marks the header."""
    size, extent, strays = len(content), 0, list[str]()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(part.file_size for part in archive.infolist())
        limits.check_bytes(size)
        allow(size * _MEMORY_PER_BYTE)
        content, strays, extent = _without_strays(content)
    if extent * _MEMORY_PER_CELL > limits.MOST_BYTES:
        raise MkreportError(
            f"a sheet reaches over {extent:,} cells, most of them empty, and reading it would pass "
            "the limit of 2 GB. Delete the cells that lie far from the table, or save it as CSV."
        )
    allow(size * _MEMORY_PER_BYTE + extent * _MEMORY_PER_CELL)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    name, *rivals = [_named(workbook, asked)] if asked else _likely_sheets(workbook, wanted)
    sheet = workbook.get_sheet_by_name(name)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    markup = _markup_of(content, name)
    for row, column in markup.percents:
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = Percent(rows[row][column])
    _fill_merged(rows, sheet.merged_cell_ranges or markup.merged, _header_row(rows, wanted))
    return Sheet(name, rows, rivals, strays)


def _named(workbook: CalamineWorkbook, asked: str) -> str:
    names = workbook.sheet_names
    by_key = {str(number): name for number, name in enumerate(names, 1)}
    by_key |= {match_key(name): name for name in names}
    if match_key(asked) not in by_key:
        raise MkreportError(f"there is no sheet {asked!r}. {suggestion(asked, names)}")
    return by_key[match_key(asked)]


def _likely_sheets(workbook: CalamineWorkbook, wanted: Collection[str]) -> list[str]:
    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if len(sheets) == 1:
        return [sheets[0].name]

    def head(name: str) -> list[list[Any]]:
        return workbook.get_sheet_by_name(name).to_python(skip_empty_area=False, nrows=_HEAD_ROWS)

    heads = {s.name: head(s.name) for s in sheets if s.visible == SheetVisibleEnum.Visible}
    fits = {name: fit for name, rows in heads.items() if (fit := _fit(rows, wanted))}
    if fits:
        best = max(fits, key=fits.__getitem__)
        return [best, *(name for name in fits if name != best and fits[name][0] == fits[best][0])]
    for sheet in sheets:
        if sheet.name not in heads and _header_row(head(sheet.name), wanted) is not None:
            raise MkreportError(
                f"the table is only on the hidden sheet {sheet.name!r}. To read that, add "
                f"--sheet {sheet.name!r}."
            )
    return [max(heads, key=lambda name: len(heads[name]))]


def _fit(rows: list[list[Any]], wanted: Collection[str]) -> tuple[bool, bool] | None:
    """Whether the sheet has enough of the table, and whether the wanted name heads its widest rows.

    A list of contents or of variables names the target too, but in one of its rows.
    """
    header = _header_row(rows, wanted)
    if header is None:
        return None
    widths = [sum(cell != "" for cell in row) for row in rows]
    if len(wanted) > 1:  # a second table may have few rows, but it has the first one's columns
        is_enough = sum(match_key(label_of(cell)) in wanted for cell in rows[header]) > 1
    else:
        is_enough = sum(width > 1 for width in widths[header + 1 :]) >= limits.FEWEST_ROWS
    return is_enough, max(widths[:header], default=0) < widths[header]


def _header_row(rows: list[list[Any]], wanted: Collection[str]) -> int | None:
    for place, row in enumerate(rows[:_HEAD_ROWS]):
        names = [match_key(label_of(cell)) for cell in row if cell != ""]
        if len(names) > 1 and any(name in wanted for name in names):
            return place
    return None


def _fill_merged(rows: list[list[Any]], ranges: list[Any], header: int | None) -> None:
    """A merged value fills its range, unless it is a title, a note or a name."""
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value, within = rows[top][left], rows[top : bottom + 1]
        if header is not None and top <= header:
            # A name that is as tall as a header of two tiers belongs with the lower tier.
            rows[top][left], within[-1][left] = "", value
        elif left == right or sum(cell != "" for cell in rows[top]) > 1:
            for row in within:
                row[left : right + 1] = [value] * len(row[left : right + 1])


@dataclass
class _Markup:
    percents: list[Place] = field(default_factory=list)
    # The first and last cell of each range.
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def _markup_of(content: bytes, sheet: str) -> _Markup:
    """Empty for the binary formats, xls and xlsb."""
    if not content.startswith(b"PK"):
        return _Markup()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = set(archive.namelist())
        if "content.xml" in parts:
            return _of_ods(archive.read("content.xml"), sheet)
        if {"xl/styles.xml", "xl/workbook.xml"} <= parts:
            return _Markup(_xlsx_percents(archive, sheet))
    return _Markup()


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
        elif (section, tag) == ("numFmts", "numFmt"):
            if "%" in _LITERAL.sub("", given["formatCode"]):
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


def _of_ods(xml: bytes, sheet: str) -> _Markup:
    found = _Markup()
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


def _without_strays(content: bytes) -> tuple[bytes, list[str], int]:
    """The workbook, the cells taken out, and the largest extent that its size does not suggest."""
    strays: list[str] = []
    changed, largest = {}, 0
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            is_sheet = re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename)
            if is_sheet and _may_be_sparse(archive, part):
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
