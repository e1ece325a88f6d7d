"""What reading did with a column's odd cells, and the words for it in the terminal."""

import re
from collections.abc import Sequence

import numpy as np

from mkreport.progress import Progress
from mkreport.reading.cells.cycles import Moments
from mkreport.reading.cells.labels import Merger
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.limits import LARGEST_NUMBER
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Notice, NoticeCode, QuotedCell
from mkreport.stats.resamples import Array

_MOST_QUOTED = 5
_MOST_TOLD = 20
_LONGEST_QUOTE = 60
_BARE_DECIMAL = re.compile(r"[-+]?\d*[.,]\d+")
_AS_CATEGORY = 'give the column kind = "category" under [columns] in a spec'


def quoted(table: Table, row: int, text: str, read_as: str | None = None) -> QuotedCell:
    return QuotedCell(place=table.place(row), text=text[:_LONGEST_QUOTE], read_as=read_as)


def about_cells(code: NoticeCode, table: Table, cells: Cells, odd: Array) -> Notice:
    """Quotes the first row of each of the first few odd values."""
    rows = np.flatnonzero(odd)
    codes = cells.codes[0][rows]
    if cells.native is not None:
        codes = np.where(
            codes < 0, -1 - np.unique(cells.native[rows], return_inverse=True)[1], codes
        )
    firsts = np.sort(rows[np.unique(codes, return_index=True)[1]])
    shown = tuple(quoted(table, row, cells.shown(row)) for row in firsts[:_MOST_QUOTED])
    return Notice(code=code, column=cells.name, rows=len(rows), distinct=len(firsts), cells=shown)


def about_numbers(table: Table, cells: Cells, numbers: Numbers) -> tuple[Notice, ...]:
    found = []
    time = numbers.format.time
    if time and cells.declared != "duration":
        row = int(np.argmax(np.isfinite(numbers.values).astype(int) + (numbers.values > 0)))
        cell = quoted(table, row, cells.shown(row), f"{numbers.values[row]:.4g} {time.unit}")
        code: NoticeCode = "duration_assumed" if time.assumed else time.kind
        found.append(Notice(code=code, column=cells.name, rows=numbers.count, cells=(cell,)))
    if numbers.unread.any():
        found.append(about_cells("odd_cells", table, cells, numbers.unread))
    return tuple(found)


def about_mergers(table: Table, name: str, mergers: Sequence[Merger]) -> tuple[Notice, ...]:
    if not mergers:
        return ()
    first = sorted(mergers, key=lambda merger: merger.first_row)[:_MOST_QUOTED]
    cells = tuple(quoted(table, m.first_row, m.spelling, m.usual[:_LONGEST_QUOTE]) for m in first)
    rows = sum(merger.rows for merger in mergers)
    return (
        Notice(code="merged_labels", column=name, rows=rows, distinct=len(mergers), cells=cells),
    )


def about_ambiguous_dates(table: Table, cells: Cells, one: Moments, other: Moments) -> Notice:
    """Quotes one cell twice, with the two formats that could read it."""
    differ = (one.values != other.values) & ~one.gaps
    row = int(differ.argmax())
    both = tuple(quoted(table, row, cells.shown(row), moments.format) for moments in (one, other))
    return Notice(code="ambiguous_dates", column=cells.name, rows=int(differ.sum()), cells=both)


def tell(notices: Sequence[Notice], progress: Progress) -> None:
    for notice in notices[:_MOST_TOLD]:
        progress.notice(message(notice))
    if len(notices) > _MOST_TOLD:
        progress.notice(f"the results hold all {len(notices):,} such notices, in data.notices.")


def message(notice: Notice) -> str:
    """For a column that the build goes on with, or without."""
    first = notice.cells[0]
    cell = _first_cell(notice)
    match notice.code:
        case "odd_cells":
            fate = "It was read as a gap" if notice.rows == 1 else "They were read as gaps"
            confirm = f", or confirm that with {_na_flags(notice)}" if _na_would_do(notice) else ""
            return f"{_not_numbers(notice)}. {fate}. Correct {_them(notice)}{confirm}."
        case "not_numbers":
            return f"{_not_numbers(notice)}. The column was set aside. {_number_cure(notice)}"
        case "ambiguous_mark":
            return f"{_two_marks(notice)}. The column was set aside. {_MARK_CURE}"
        case "merged_labels":
            more = "".join(f", and {c.text!r} joined {c.read_as!r}" for c in notice.cells[1:])
            return (
                f"{cell}, which joined {first.read_as!r}{more}. To keep them apart, {_AS_CATEGORY}."
            )
        case "odd_dates":
            count = f" ({notice.rows:,} such cells in all)" if notice.rows > 1 else ""
            return f"{cell}, which is not a date{count} and was read as a gap. Correct it."
        case "ambiguous_dates":
            flags = " or ".join(f"--date-format {c.read_as!r}" for c in notice.cells)
            return (
                f"{cell}, and the day could come before or after the month, so its weekday and "
                f"month were not used. Say which with {flags}."
            )
        case "duration":
            return f"{cell}, which was read as a duration of {first.read_as}."
        case "duration_assumed":
            other = "min" if (first.read_as or "").endswith("h") else "h"
            return (
                f"{cell}, which was read as a duration of {first.read_as}. If that is the wrong "
                f'unit, give the column unit = "{other}" under [columns] in a spec.'
            )
        case "time_of_day":
            return f"{cell}, which was read as a time of day: {first.read_as} after midnight."


_MARK_CURE = "Say which is the decimal mark with --decimal . or --decimal ,"


def refusal(notice: Notice) -> str:
    """For a column that the build cannot do without."""
    if notice.code == "ambiguous_mark":
        return f"{_two_marks(notice)}. {_MARK_CURE}"
    return f"{_not_numbers(notice)}. {_number_cure(notice)}"


def _first_cell(notice: Notice) -> str:
    return f"column {notice.column!r}, {notice.cells[0].place}, holds {notice.cells[0].text!r}"


def _two_marks(notice: Notice) -> str:
    return f"{_first_cell(notice)}, whose mark could be a decimal or a thousands mark"


def _not_numbers(notice: Notice) -> str:
    others = ", ".join(f"{cell.text!r} at {cell.place}" for cell in notice.cells[1:])
    return (
        f"{_first_cell(notice)}, which is {_what_is_wrong(notice.cells[0].text)}"
        + (f"; also {others}" if others else "")
        + (f" ({notice.rows:,} such cells in all)" if notice.rows > len(notice.cells) else "")
    )


def _what_is_wrong(text: str) -> str:
    try:
        too_large = abs(float(text)) > LARGEST_NUMBER
    except ValueError:
        too_large = False
    if too_large:
        return f"past the limit of {LARGEST_NUMBER:g}"
    return "not a number" + (" in the column's form" if any(map(str.isdigit, text)) else "")


def _number_cure(notice: Notice) -> str:
    gaps = f", or read {_them(notice)} as missing with {_na_flags(notice)}"
    return (
        f"Correct {_them(notice)}{gaps if _na_would_do(notice) else ''}. "
        f"To read labels, {_AS_CATEGORY}."
    )


def _them(notice: Notice) -> str:
    return "it" if notice.rows == 1 else "them"


def _na_would_do(notice: Notice) -> bool:
    """Not for 3,5 among decimal points, as --na matches a number however it is written."""
    nameable = all(
        len(cell.text) < _LONGEST_QUOTE and not _BARE_DECIMAL.fullmatch(cell.text)
        for cell in notice.cells
    )
    return nameable and notice.distinct == len(notice.cells)


def _na_flags(notice: Notice) -> str:
    return " ".join(f"--na {cell.text!r}" for cell in notice.cells)
