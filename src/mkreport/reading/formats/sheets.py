"""Choose a workbook's sheet, and fetch its cells. This runs in isolation."""

import io
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mkreport.errors import MkreportError, suggestion
from mkreport.reading import limits
from mkreport.reading.formats.isolation import allow
from mkreport.reading.formats.sheet_markup import markup_of, without_strays
from mkreport.text import label_of, match_key

_HEAD_ROWS = 200
# What the reader needs: for each byte of the unpacked file, and for each cell, filled or not.
_MEMORY_PER_BYTE, _MEMORY_PER_CELL = 40, 50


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
        content, strays, extent = without_strays(content)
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
    markup = markup_of(content, name)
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
