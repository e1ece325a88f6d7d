"""Take lone, far cells out of an xlsx file. Its reader lays out every cell up to the farthest."""

import io
import re
import zipfile
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

_STATED_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</).*?</(?:\w+:)?c>', re.S
)
_CHEAP_EXTENT = 1_000_000
_FEWEST_BYTES_PER_CELL = 10
_FAR_ROWS, _FAR_COLUMNS = 1_000, 50
_MOST_STRAYS = 20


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
        not stated
        or part.file_size < _CHEAP_EXTENT
        or column_number(stated[1]) * int(stated[2]) > room
    )


@cache
def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _last_near(places: Iterable[int], far: int) -> int:
    ordered = sorted(places)
    return next((one for one, other in pairwise(ordered) if other - one > far), ordered[-1])


def _trimmed(sheet: bytes) -> tuple[bytes, list[str], int]:
    rows, columns = set(), set()
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(column_number(cell[1]))
        rows.add(int(cell[2]))
    extent = max(rows, default=0) * max(columns, default=0)
    if extent <= _CHEAP_EXTENT:
        return sheet, [], extent
    last_row, last_column = _last_near(rows, _FAR_ROWS), _last_near(columns, _FAR_COLUMNS)
    strays = []

    def unless_stray(cell: re.Match[bytes]) -> bytes:
        if int(cell[2]) <= last_row and column_number(cell[1]) <= last_column:
            return cell[0]
        strays.append((cell[1] + cell[2]).decode())
        return b""

    trimmed = _FILLED_CELL.sub(unless_stray, sheet)
    if len(strays) > _MOST_STRAYS:
        return sheet, [], extent
    return trimmed, strays, last_row * last_column
