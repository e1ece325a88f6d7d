"""Find rows that are not data: a repeated header, a row of units, totals, or a footnote."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells.notation import matches
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.cells.summary_rows import chance_of_match, summary_rows
from mkreport.reading.table import Cells, Table
from mkreport.stats.resamples import Array

# Some rows, and what to tell the user about them.
Complaint = tuple[list[int], str]

_TOTAL = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totaal|totale|合计|合計|итого"
_SUMMARY_LABEL = re.compile(rf"(?:(?P<total>{_TOTAL})|average|mean|avg):?", re.IGNORECASE)
_TOTAL_LABEL = rf"(?i)^(?:.* )?(?:{_TOTAL})(?:[ :].*)?$"
_FEWEST_SUMMED = 5
_LAST_ROWS = 3
_FIRST_ROWS = 3
_FEWEST_NUMBERED = 4
_UNLIKELY = 0.11
_FEW_ANSWERS = 12
_MOST_FOOTNOTES = 12


def stray_rows(table: Table, numbers: Mapping[str, Numbers], target: str) -> list[Complaint]:
    if len(table) < _FEWEST_SUMMED:
        return []
    numeric = [c for c in table.columns if numbers[c.name].count > numbers[c.name].unread.sum()]
    complaints = [*_repeated_headers(table), *_units_row(table, numeric, numbers)]
    target_cells = table.find(target, "the target")
    complaints += _footnotes(table, target_cells)
    totals: dict[int, Cells] = {}
    for row, cells in _totals(table, numeric, numbers, target_cells) if numeric else ():
        totals.setdefault(row, cells)
    for rows, _ in complaints:
        for row in rows:
            totals.pop(row, None)
    if totals:
        rows = sorted(totals)
        is_last = table.can_skip_lines and rows == [len(table) - 1]
        last = " (or --skip-line=-1, the last row)" if is_last else ""
        complaint = (
            f"{table.cell(totals[rows[0]], rows[0])}, in what looks like a totals row rather than "
            f"data{_likewise(table, rows)}. If so, {table.skip_advice(*rows)}{last}."
        )
        complaints.append((rows, complaint))
    return complaints


def _likewise(table: Table, rows: list[int]) -> str:
    return f"; likewise {table.places(rows[1:])}" if len(rows) > 1 else ""


def _repeated_headers(table: Table) -> Iterator[Complaint]:
    named = [cells for cells in table.columns if cells.named][:5]
    repeats = np.full(len(table), bool(named))
    for cells in named:
        same = pc.equal(pc.utf8_lower(cells.text), cells.name.lower()).fill_null(False)
        repeats &= same.to_numpy(zero_copy_only=False)
        if not repeats.any():
            return
    rows = np.flatnonzero(repeats).tolist()
    titles = [
        row - 1
        for row in rows
        if row > 0 and sum(bool(cells.filled[row - 1]) for cells in table.columns) == 1
    ]
    if rows:
        titled = f", under a title at {table.places(titles)}" if titles else ""
        both = sorted({*rows, *titles})
        complaint = (
            f"the header is repeated: {table.cell(named[0], rows[0])}{_likewise(table, rows)}"
            f"{titled}. If tables were joined, {table.skip_advice(*both)}."
        )
        yield both, complaint


def _units_row(
    table: Table, numeric: list[Cells], numbers: Mapping[str, Numbers]
) -> Iterator[Complaint]:
    def signs(row: int) -> list[Cells]:
        if any(np.isfinite(numbers[cells.name].values[row]) for cells in numeric):
            return _numbered(table, numeric, row)
        worded = (c for c in numeric if numbers[c.name].unread[row] and _occurs_once(c, row))
        return list(worded) or _subheadings(table, row)

    found = list(takewhile(bool, map(signs, range(_FIRST_ROWS))))
    if found:
        rows = list(range(len(found)))
        complaint = (
            f"{table.cell(found[0][0], 0)}, in what looks like a row of units or names rather "
            f"than data{_likewise(table, rows)}. If so, {table.skip_advice(*rows)}."
        )
        yield rows, complaint


def _numbered(table: Table, numeric: list[Cells], row: int) -> list[Cells]:
    """The columns of text, if the row numbers them all, as official tables do: (1), (2), (3)."""
    shown = enumerate((cells.shown(row) for cells in table.columns), 1)
    # A spreadsheet takes (1) for a negative.
    counts_up = all(text.strip("()-") == str(place) for place, text in shown)
    if len(table.columns) < _FEWEST_NUMBERED or not counts_up:
        return []
    return [cells for cells in table.columns if cells not in numeric]


def _subheadings(table: Table, row: int) -> list[Cells]:
    """The columns of a few answers, if each has a text in that row that it never holds again.

    Survey tools write a second header, of the questions or of "Response".
    """
    most = min(_FEW_ANSWERS, len(table) // _FEWEST_SUMMED)
    found = []
    for cells in table.columns if table.from_text else ():
        if cells.filled[row] and len(cells.codes[1]) <= most:
            if not _occurs_once(cells, row):
                return []
            found.append(cells)
    return found if len(found) > 1 else []


def _footnotes(table: Table, target: Cells) -> Iterator[Complaint]:
    """A note under the table has no target, and is dropped, unless it stands in that column."""
    others = [cells for cells in table.columns if cells is not target]
    if not table.from_text or len(others) < 2:
        return
    rows: list[int] = []
    for row in reversed(range(len(table))[-_MOST_FOOTNOTES:]):
        if any(cells.filled[row] for cells in others):
            break
        if matches(target.text[row : row + 1], r"\pL")[0] and _occurs_once(target, row):
            rows.insert(0, row)
    if rows:
        complaint = (
            f"{table.cell(target, rows[0])}, in what looks like a note rather than "
            f"data{_likewise(table, rows)}. If so, {table.skip_advice(*rows)}."
        )
        yield rows, complaint


def _totals(
    table: Table, numeric: list[Cells], numbers: Mapping[str, Numbers], target: Cells
) -> Iterator[tuple[int, Cells]]:
    """Each row of totals or averages, with a column that shows it."""
    values = [numbers[cells.name].values for cells in numeric]
    worded = [cells for cells in table.columns if numbers[cells.name].unread.any()]
    last = len(table) - 1
    labelled_last = [
        (row, cells, label["total"] is not None)
        for cells in worded
        for row in range(last - _LAST_ROWS + 1, last + 1)
        if (label := _SUMMARY_LABEL.fullmatch(cells.text[row].as_py() or ""))
        and _occurs_once(cells, row)
    ]
    above = slice(0, min((row for row, _, _ in labelled_last), default=last))
    for row, cells, is_total in labelled_last:
        is_bare = (is_total or table.from_text) and _is_bare(worded, row)
        if cells in numeric or is_bare or _sums_up(values, row, above, is_total):
            yield row, cells
    for cells in worded:
        codes, texts = cells.codes
        rows = np.flatnonzero(np.append(matches(texts, _TOTAL_LABEL), False)[codes]).tolist()
        if rows:
            others = slice(1, None) if rows[0] == 0 else slice(0, rows[0])
            if _sums(values, rows[0], others, fewest=2):
                yield from ((row, cells) for row in rows)
    # In the first row, one column that adds up is too often an opening balance.
    for row, others, fewest in ((last, slice(0, last), 1), (0, slice(1, None), 2)):
        summed = _sums(values, row, others, _FEWEST_SUMMED)
        filled = sum(bool(np.isfinite(column[row])) for column in values)
        if len(summed) >= max(filled / 2, min(fewest, filled), 1):
            yield row, numeric[summed[0]]
    first = sorted(numeric, key=lambda cells: cells is not target)
    for row in summary_rows([numbers[cells.name].values for cells in first]):
        yield row, next(cells for cells in (*worded, *first) if cells.filled[row])


def _occurs_once(cells: Cells, row: int) -> bool:
    return bool(pc.sum(pc.equal(cells.text, cells.text[row])).as_py() == 1)


def _is_bare(worded: list[Cells], row: int) -> bool:
    """Whether the row leaves a column of text empty that all the rows above it fill."""
    return any(not cells.filled[row] and cells.filled[:-_LAST_ROWS].all() for cells in worded)


def _sums_up(columns: list[Array], row: int, others: slice, is_total: bool) -> bool:
    """Whether the numbers bear the label out: "Average" and "Total" can be categories too."""
    pairs = [
        (values[row], values[others])
        for values in columns
        if np.isfinite(values[row]) and np.isfinite(values[others]).any()
    ]
    if is_total and any(not np.nanmin(rest) <= value <= np.nanmax(rest) for value, rest in pairs):
        return True
    chances = (chance_of_match(value, rest, np.mean) for value, rest in pairs)
    means = [chance for chance in chances if chance is not None]
    return not pairs or (2 * len(means) >= len(pairs) and bool(np.prod(means) < _UNLIKELY))


def _sums(columns: list[Array], row: int, others: slice, fewest: int) -> list[int]:
    """The columns in which that row is the sum of the others, and too large to be one of them."""
    return [
        index
        for index, values in enumerate(columns)
        if abs(values[row] - (total := np.nansum(values[others]))) <= 1e-4 * abs(total)
        and np.count_nonzero(np.nan_to_num(values[others])) >= fewest
        and abs(values[row]) > np.nanmax(np.abs(values[others]))
    ]
