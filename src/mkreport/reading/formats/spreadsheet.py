"""An xlsx, xls or ods workbook to a table."""

import datetime
from typing import Any

import numpy as np

from mkreport.errors import MkreportError, listing
from mkreport.reading.formats.isolation import UnreadableError, isolated
from mkreport.reading.formats.layout import assemble
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.sheets import Percent
from mkreport.reading.formats.values import clock_text
from mkreport.reading.table import Table
from mkreport.results.data import Reading
from mkreport.text import label_of, tidy

_NUMBERS = (int, float, Percent)


def read_spreadsheet(content: bytes, request: Request) -> Table:
    spec, notice = request.spec, request.progress.notice
    try:
        sheet = isolated(
            "mkreport.reading.formats.sheets:fetch_sheet", content, spec.sheet, request.wanted
        )
    except UnreadableError as error:
        raise MkreportError(
            f"it cannot be read as a workbook ({error}). Save it again as xlsx or CSV, with no "
            "password and no stray cell far from the table."
        ) from error
    if sheet.rivals:
        notice(
            f"the sheets {listing([sheet.name, *sheet.rivals])} each have a column "
            f"{spec.target!r}. The first was read; choose another with --sheet."
        )
    if sheet.strays:
        notice(
            f"what stands at {listing(sheet.strays)} lies far from any table, and was left out. "
            "Delete it, or move it into the table."
        )
    numbers = np.array(
        [[cell if type(cell) in _NUMBERS else np.nan for cell in row] for row in sheet.rows],
        float,
    )
    rows = ((line, _texts(row)) for line, row in enumerate(sheet.rows, 1))
    return assemble(rows, request, Reading(format="spreadsheet", sheet=tidy(sheet.name)), numbers)


def _texts(row: list[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    """As the sheet shows it, and as a CSV export would hold it."""
    if isinstance(cell, Percent):
        return f"{100 * cell:.15g}%"
    if isinstance(cell, datetime.timedelta):
        return clock_text(cell.total_seconds())
    return label_of(cell)
