"""Refuse rows that are not data: a repeated header, a row of units, or totals."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from mkreport.catalog.resamples import Array
from mkreport.errors import MkreportError
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.table import Cells, Table

_TOTAL = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totaal|totale|合计|合計|итого"
_SUMMARY_LABEL = re.compile(rf"(?:{_TOTAL}|average|mean|avg):?", re.IGNORECASE)
_TOTAL_LABEL = rf"^(?:.* )?(?:{_TOTAL})(?:[ :].*)?$"
_FEWEST_SUMMED = 5
_LAST_ROWS = 3


def refuse_stray_rows(table: Table, numbers: Mapping[str, Numbers]) -> None:
    if len(table) < _FEWEST_SUMMED:
        return
    numeric = [c for c in table.columns if numbers[c.name].count > numbers[c.name].unread.sum()]
    _refuse_repeated_header(table)
    _refuse_units_row(table, numeric, numbers)
    _refuse_totals(table, numeric, numbers)


def _refuse_repeated_header(table: Table) -> None:
    named = [cells for cells in table.columns if cells.named][:5]
    repeats = np.ones(len(table), dtype=bool)
    for cells in named:
        same = pc.equal(pc.utf8_lower(cells.text), cells.name.lower()).fill_null(False)
        repeats &= same.to_numpy(zero_copy_only=False)
        if not repeats.any():
            return
    row = int(repeats.argmax())
    title_above = row > 0 and sum(bool(cells.filled[row - 1]) for cells in table.columns) == 1
    raise MkreportError(
        f"the header is repeated: {table.cell(named[0], row)}. If two tables were joined, "
        f"{table.skip_advice(row)}"
        + (f", and its title with --skip-line {table.lines[row - 1]}." if title_above else ".")
    )


def _refuse_units_row(table: Table, numeric: list[Cells], numbers: Mapping[str, Numbers]) -> None:
    worded = [cells for cells in numeric if numbers[cells.name].unread[0]]
    only_there = [cells for cells in worded if numbers[cells.name].unread.sum() == 1]
    if only_there and not any(np.isfinite(numbers[cells.name].values[0]) for cells in numeric):
        raise MkreportError(
            f"{table.cell(only_there[0], 0)}, in what looks like a row of units or names rather "
            f"than data. If so, {table.skip_advice(0)}."
        )


def _refuse_totals(table: Table, numeric: list[Cells], numbers: Mapping[str, Numbers]) -> None:
    if not numeric:
        return
    values = [numbers[cells.name].values for cells in numeric]
    last = len(table) - 1
    for cells in table.columns:
        if not numbers[cells.name].unread.any():
            continue
        for row in range(last - _LAST_ROWS + 1, last + 1):
            text = cells.text[row]
            if _SUMMARY_LABEL.fullmatch(text.as_py() or "") and _occurs_once(cells, row):
                raise _totals_error(table, cells, row)
        labelled = pc.match_substring_regex(cells.text, _TOTAL_LABEL, ignore_case=True)
        rows = np.flatnonzero(labelled.fill_null(False).to_numpy(zero_copy_only=False))
        if len(rows):
            first = int(rows[0])
            others = slice(1, None) if first == 0 else slice(0, first)
            if _sums(values, first, others, fewest=2):
                raise _totals_error(table, cells, first)
    summed = _sums(values, last, slice(0, last), _FEWEST_SUMMED)
    filled = sum(bool(np.isfinite(column[last])) for column in values)
    if summed and 2 * len(summed) >= filled:
        raise _totals_error(table, numeric[summed[0]], last)


def _occurs_once(cells: Cells, row: int) -> bool:
    return bool(pc.sum(pc.equal(cells.text, cells.text[row])).as_py() == 1)


def _sums(columns: list[Array], row: int, others: slice, fewest: int) -> list[int]:
    """The columns in which that row is the sum of the others, and too large to be one of them."""
    return [
        index
        for index, values in enumerate(columns)
        if np.count_nonzero(np.nan_to_num(values[others])) >= fewest
        and np.isclose(values[row], np.nansum(values[others]), rtol=1e-4, atol=0)
        and abs(values[row]) > np.nanmax(np.abs(values[others]))
    ]


def _totals_error(table: Table, cells: Cells, row: int) -> MkreportError:
    is_last = table.can_skip_lines and row == len(table) - 1
    last = " (or --skip-line=-1, the last row)" if is_last else ""
    return MkreportError(
        f"{table.cell(cells, row)}, in what looks like a totals row rather than data. "
        f"If so, {table.skip_advice(row)}{last}."
    )
