"""Find rows that are not data: a repeated header, a row of units, totals, or a footnote."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells import sum_rows
from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.cells.notation import matches
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.table import Cells, Table
from mkreport.stats.resamples import Array

# Some rows, and what to tell the user about them.
Complaint = tuple[list[int], str]

_TOTAL = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totaal|totale|合计|合計|итого"
_TOTAL_LABEL = rf"(?i)^(?:.* )?(?:{_TOTAL})(?:[ :].*)?$"
# Only these last ones cannot be a category: "Average" is a rating, and SD a state.
_STATISTIC = re.compile(
    rf"(?:(?P<total>{_TOTAL})|average|mean|avg|n|count|min|max|sd|se|var|range|\d\d%|q[13]"
    r"|(?P<certain>median[ae]?|médiane|mittelwert|moyenne|promedio|minimum|maximum|variance"
    r"|varianz|std|st(?:d|andard)?\.? ?(?:dev(?:iation)?|abw(?:eichung)?)|écart.type))[.:]?",
    re.IGNORECASE,
)
_FEWEST_ROWS = 5
_MOST_HEADINGS, _MOST_FOOTERS = 5, 12
_FEWEST_NUMBERED = 4
_UNLIKELY = 0.11
_FEW_ANSWERS = 12


def stray_rows(table: Table, numbers: Mapping[str, Numbers], target: str) -> list[Complaint]:
    if len(table) < _FEWEST_ROWS:
        return []
    complaints = list(_repeated_headers(table))
    rows = _Rows(table, numbers, target, np.arange(len(table)))
    for looks_like, find in (
        ("a row of units or names", _headings),
        ("a note", _notes),
        ("a totals row", _totals),
    ):
        rows = rows.without([row for found, _ in complaints for row in found])
        if len(rows) >= _FEWEST_ROWS and (found := dict(find(rows))):
            stray = rows.indexes[sorted(found)].tolist()
            is_last = table.can_skip_lines and stray == [len(table) - 1]
            last = " (or --skip-line=-1, the last row)" if is_last else ""
            complaint = (
                f"{table.cell(table.find(found[min(found)].name, 'a column'), stray[0])}, in what "
                f"looks like {looks_like} rather than data{_likewise(table, stray)}. If so, "
                f"{table.skip_advice(*stray)}{last}."
            )
            complaints.append((stray, complaint))
    return complaints


class _Rows:
    """The rows that are still taken for data, and their `indexes` in the whole table."""

    def __init__(
        self, table: Table, numbers: Mapping[str, Numbers], target: str, indexes: Array
    ) -> None:
        self.table, self.numbers, self.indexes = table, numbers, indexes
        self.target = table.find(target, "the target")
        ordered = sorted(table.columns, key=lambda cells: cells is not self.target)
        self.numeric = [c for c in ordered if numbers[c.name].count > numbers[c.name].unread.sum()]
        self.worded = [cells for cells in table.columns if numbers[cells.name].unread.any()]
        self.texts = [cells for cells in self.worded if cells not in self.numeric]
        self.values = [numbers[cells.name].values for cells in self.numeric]

    def __len__(self) -> int:
        return len(self.indexes)

    def without(self, stray: Sequence[int]) -> "_Rows":
        kept = np.flatnonzero(~np.isin(self.indexes, stray)) if stray else self.indexes
        if len(kept) == len(self):
            return self
        numbers = {name: found.take(kept) for name, found in self.numbers.items()}
        return _Rows(self.table.take(kept), numbers, self.target.name, self.indexes[kept])

    def fit(self, cells: Cells, row: int) -> Literal["usual", "odd"] | None:
        """Whether a cell is of its column's kind; None if it is empty, or the column has none."""
        if not cells.filled[row]:
            return None
        if not self.numbers[cells.name].unread[row]:
            return "usual" if np.isfinite(self.numbers[cells.name].values[row]) else None
        codes, texts = cells.codes
        if cells in self.numeric:
            edge = min(_MOST_FOOTERS, len(self) // _FEWEST_ROWS)
            return "usual" if np.any(codes[edge:-edge] == codes[row]) else "odd"
        if not _occurs_once(cells, row):
            return "usual"
        if holds_dates(cells):
            return "usual" if holds_dates(cells.take(np.array([row]))) else "odd"
        has_few = len(texts) <= min(_FEW_ANSWERS, len(self) // _FEWEST_ROWS)
        return "odd" if self.table.from_text and (has_few or cells is self.target) else None

    def odd_cells(self, row: int) -> list[Cells]:
        return [cells for cells in self.worded if self.fit(cells, row) == "odd"]

    def is_all_words(self, row: int) -> bool:
        """Whether the row has no number, and more words that are odd than usual ones."""
        odd = self.odd_cells(row)
        if not odd or any(np.isfinite(values[row]) for values in self.values):
            return False
        usual = [cells for cells in self.worded if self.fit(cells, row) == "usual"]
        if self.target not in usual and sum(c in self.numeric for c in odd) > len(usual):
            return True
        is_alone = sum(bool(cells.filled[row]) for cells in self.table.columns) == 1
        return not usual and (len(odd) > 1 or (is_alone and len(self.table.columns) > 2))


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
        both = sorted({*rows, *titles, *_repeated_headings(table, rows)})
        complaint = (
            f"the header is repeated: {table.cell(named[0], rows[0])}{_likewise(table, rows)}"
            f"{titled}. If tables were joined, {table.skip_advice(*both)}."
        )
        yield both, complaint


def _repeated_headings(table: Table, headers: list[int]) -> Iterator[int]:
    """The first rows, where they follow every repeated header too and hold words of their own."""
    for first in range(min(_MOST_HEADINGS, headers[0] // _FEWEST_ROWS)):
        copies = [first, *(row + 1 + first for row in headers if row + 1 + first < len(table))]
        if len(copies) < 2 or any(len(set(map(c.shown, copies))) > 1 for c in table.columns):
            return
        filled = [cells for cells in table.columns if cells.filled[first]]
        uses = (np.count_nonzero(c.codes[0] == c.codes[0][first]) for c in filled)
        if max(uses) > len(copies) or any(c.shown(first)[:1].isdigit() for c in filled):
            return
        yield from copies


def _headings(rows: _Rows) -> Iterator[tuple[int, Cells]]:
    """Units, types or questions under the header, each with a column that shows it."""
    first = range(min(_MOST_HEADINGS, len(rows) // _FEWEST_ROWS))
    found = _block_of_words(rows, first)
    yield from ((row, rows.odd_cells(row)[0]) for row in found)
    if rows.texts and _numbers_the_columns(rows.table, len(found)):
        yield len(found), rows.texts[0]


def _numbers_the_columns(table: Table, row: int) -> bool:
    """Official tables do so: (1), (2), (3). A spreadsheet takes (1) for a negative."""
    shown = enumerate((cells.shown(row) for cells in table.columns), 1)
    counts_up = all(text.strip("()-") == str(place) for place, text in shown)
    return counts_up and len(table.columns) >= _FEWEST_NUMBERED


def _notes(rows: _Rows) -> Iterator[tuple[int, Cells]]:
    """Words under the table. Those rows that have no target are dropped in any case."""
    last = range(len(rows))[::-1][:_MOST_FOOTERS]
    for row in _block_of_words(rows, last):
        if rows.target.filled[row]:
            odd = rows.odd_cells(row)
            yield row, rows.target if rows.target in odd else odd[0]


def _block_of_words(rows: _Rows, inwards: Sequence[int]) -> list[int]:
    """The rows at one end of the table that hold odd cells, if one holds nothing else.

    A row such as "units, 1, 1, 100" is known by its neighbours, and by its first cell.
    """

    def is_outside(row: int) -> bool:
        return bool(rows.odd_cells(row)) or not rows.target.filled[row]

    run = [row for row in takewhile(is_outside, inwards) if rows.odd_cells(row)]
    end = max((place + 1 for place, row in enumerate(run) if rows.is_all_words(row)), default=0)
    first = rows.table.columns[0]
    if end and (first in rows.numeric or holds_dates(first)):
        end += len(list(takewhile(lambda row: first in rows.odd_cells(row), run[end:])))
    return run[:end]


def _totals(rows: _Rows) -> Iterator[tuple[int, Cells]]:
    """Each row of sums or other statistics, with a column that shows it."""
    if not rows.numeric:
        return
    found = {*_labelled_subtotals(rows), *sum_rows.subtotals(rows.values), *_footer(rows)}
    # In the first row, one column that adds up is too often an opening balance.
    if sum_rows.is_total(rows.values, 0, slice(1, None), fewest_columns=2):
        found.add(0)
    for row in found:
        shown = [cells for cells in (*rows.worded, *rows.numeric) if cells.filled[row]]
        if shown:
            yield row, next((cells for cells in shown if _statistic(cells, row)), shown[0])


def _labelled_subtotals(rows: _Rows) -> Iterator[int]:
    """Every row with a label such as "North total", if the first of them adds up."""
    for cells in rows.worded:
        codes, texts = cells.codes
        found = np.flatnonzero(np.append(matches(texts, _TOTAL_LABEL), False)[codes]).tolist()
        if found:
            others = slice(1, None) if found[0] == 0 else slice(0, found[0])
            if any(sum_rows.is_sum(values[found[0]], values[others]) for values in rows.values):
                yield from found


def _footer(rows: _Rows) -> list[int]:
    """The statistics under the table. A sum, a mean or a label gives the others away."""
    last = range(len(rows))[-min(_MOST_FOOTERS, max(len(rows) // 3, 3)) :]
    labels = {row: label for row in last if (label := _label(rows, row))}
    block = list(takewhile(labels.__contains__, reversed(last)))
    found = [row for row in labels if _label_holds(rows, row, labels, len(block))]
    # A row of statistics repeats none of the table's labels, unless a sheet was filled down.
    unlike = list(takewhile(lambda row: _has_new_label(rows, row, last[0]), reversed(last)))
    for row in unlike or last[-1:]:
        # Other statistics may stand between the data and this row.
        for start in range(row, min(unlike, default=row) - 1, -1):
            above = slice(0, start)
            if start >= 2 * _FEWEST_ROWS and sum_rows.is_mean(rows.values, row, above):
                return [*found, *range(start, len(rows))]
            if sum_rows.is_total(rows.values, row, above, 1 if start == last[-1] else 2):
                found += range(start, row + 1)
                break
    if not found:
        return []
    later = (row for row in unlike if row > min(found))
    return [*found, *block, *(row for row in later if not _could_be_data(rows, row, min(found)))]


def _has_new_label(rows: _Rows, row: int, end_of_data: int) -> bool:
    codes = [cells.codes[0] for cells in rows.texts]
    return not codes or any(c[row] < 0 or c[row] not in c[:end_of_data] for c in codes)


def _could_be_data(rows: _Rows, row: int, end_of_data: int) -> bool:
    """Rows may have been added under a total."""
    if rows.odd_cells(row) or not all(cells.filled[row] for cells in rows.texts):
        return False
    return not any(_is_far_out(values[row], values[:end_of_data]) for values in rows.values)


def _is_far_out(value: float, others: Array) -> bool:
    """Whether it lies beyond the others by more than half of their range."""
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    return bool(abs(value - (low + high) / 2) > high - low)


def _statistic(cells: Cells, row: int) -> re.Match[str] | None:
    return _STATISTIC.fullmatch(cells.text[row].as_py() or "")


def _label(rows: _Rows, row: int) -> tuple[Cells, re.Match[str]] | None:
    found = ((cells, _statistic(cells, row)) for cells in rows.worded)
    return next(((c, name) for c, name in found if name and _occurs_once(c, row)), None)


def _label_holds(
    rows: _Rows, row: int, labels: Mapping[int, tuple[Cells, re.Match[str]]], block: int
) -> bool:
    """Whether a row that is labelled as a statistic is one. `block` such rows end the table."""
    cells, name = labels[row]
    ends_table = row >= len(rows) - block
    if ends_table and (block > 2 or name["certain"]):
        return True
    is_sum_or_mean = name["total"] or name[0].casefold().startswith(("av", "mean"))
    if row < len(rows) - 3 or not (is_sum_or_mean or name["certain"]):
        return False
    # It leaves a column of text empty that all the rows above it fill.
    is_bare = any(not c.filled[row] and c.filled[:-3].all() for c in rows.worded)
    if cells in rows.numeric or (is_bare and (name["total"] or rows.table.from_text)):
        return True
    above = slice(0, min(row, len(rows) - block))
    pairs = [
        (values[row], values[above])
        for values in rows.values
        if np.isfinite(values[row]) and np.isfinite(values[above]).any()
    ]
    if name["total"] and any(not np.nanmin(rest) <= v <= np.nanmax(rest) for v, rest in pairs):
        return True
    chances = (sum_rows.chance_of_mean(value, rest) for value, rest in pairs)
    means = [chance for chance in chances if chance is not None]
    return not pairs or (2 * len(means) >= len(pairs) and bool(np.prod(means) < _UNLIKELY))


def _occurs_once(cells: Cells, row: int) -> bool:
    codes = cells.codes[0]
    return bool(np.count_nonzero(codes == codes[row]) == 1)
