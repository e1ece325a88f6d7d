"""An xlsx, xls or ods workbook to a table."""

import io
import re
import zipfile
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from mkreport.errors import MkreportError, cause_of, listing, suggestion
from mkreport.reading.formats.layout import HEAD_ROWS, assemble
from mkreport.reading.formats.request import Request
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes
from mkreport.reading.table import Table
from mkreport.results.data import Reading
from mkreport.text import label_of, match_key

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_spreadsheet(content: bytes, request: Request) -> Table:
    try:
        _check_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, request)
        cells = _cells(workbook, sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise MkreportError(
            f"it cannot be read as a workbook ({cause_of(error)}). Save it again as xlsx or CSV, "
            "with no password; unpack a zip archive first."
        ) from error
    numbers = np.array(
        [[cell if type(cell) in (int, float) else np.nan for cell in row] for row in cells], float
    )
    rows = ((line, _texts(row)) for line, row in enumerate(cells, 1))
    return assemble(rows, request, Reading(format="spreadsheet", sheet=sheet), numbers)


def _check_size(content: bytes) -> None:
    """The reader lays out every cell of a sheet's extent, filled or not."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    extent = _EXTENT.search(part.read(4096))
                if extent:
                    columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                    check_bytes(columns * int(extent[2]) * BYTES_PER_CELL)


def _cells(workbook: CalamineWorkbook, sheet: str, most: int | None = None) -> list[list[Any]]:
    return workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=most)


def _texts(row: list[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else label_of(cell) for cell in row]


def _choose_sheet(workbook: CalamineWorkbook, request: Request) -> str:
    names, spec = workbook.sheet_names, request.spec
    if spec.sheet is not None:
        by_key = {str(number): name for number, name in enumerate(names, 1)}
        by_key |= {match_key(name): name for name in names}
        if match_key(spec.sheet) not in by_key:
            raise MkreportError(
                f"there is no sheet {spec.sheet!r}. {suggestion(spec.sheet, names)}"
            )
        return by_key[match_key(spec.sheet)]
    if len(names) == 1:
        return names[0]
    heads = {name: _cells(workbook, name, HEAD_ROWS) for name in names}
    with_target = [
        name for name, head in heads.items() if any(request.is_header(_texts(r)) for r in head)
    ]
    if len(with_target) > 1:
        request.progress.notice(
            f"the sheets {listing(with_target)} each have a column {spec.target!r}. "
            "The first was read; choose another with --sheet."
        )
    return with_target[0] if with_target else max(names, key=lambda name: len(heads[name]))
