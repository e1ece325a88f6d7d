"""Record what reading did with a column's odd cells, and advise what to do about them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from mkreport.notices import what_was_done
from mkreport.progress import Progress
from mkreport.reading.cells.cycles import Moments
from mkreport.reading.cells.labels import Merger
from mkreport.reading.cells.notation import in_plain_signs
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.cells.qualifiers import marks_of
from mkreport.reading.fields import Field
from mkreport.reading.limits import LARGEST_NUMBER
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Notice, NoticeCode, QuotedCell
from mkreport.stats.resamples import Array
from mkreport.text import tidy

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
    codes = cells.take(rows).as_text.codes[0]
    firsts = np.sort(rows[np.unique(codes, return_index=True)[1]])
    shown = tuple(quoted(table, row, cells.shown(row)) for row in firsts[:_MOST_QUOTED])
    return Notice(code=code, column=cells.name, rows=len(rows), distinct=len(firsts), cells=shown)


def about_unreadable(
    table: Table, fields: Iterable[Field], unreadable: Mapping[str, Array]
) -> tuple[Notice, ...]:
    """One for each column of a later table that has cells which its features cannot read."""
    notices = {}
    for field in fields:
        if field.name in unreadable:
            code: NoticeCode = "odd_dates" if field.derived_from else "odd_cells"
            cells = table.find(field.source, "a feature")
            notices[field.source] = about_cells(code, table, cells, unreadable[field.name])
    return tuple(notices.values())


def about_numbers(table: Table, cells: Cells, numbers: Numbers) -> tuple[Notice, ...]:
    found = []
    time = numbers.format.time
    if time and cells.declared != "duration":
        row = int(np.argmax(np.isfinite(numbers.values).astype(int) + (numbers.values > 0)))
        cell = quoted(table, row, cells.shown(row), f"{numbers.values[row]:.4g} {time.unit}")
        code: NoticeCode = "duration_assumed" if time.assumed else time.kind
        found.append(Notice(code=code, column=cells.name, rows=numbers.count, cells=(cell,)))
    if numbers.format.qualifiers:
        found += _about_qualifiers(table, cells, numbers)
    if numbers.unread.any():
        found.append(about_cells("odd_cells", table, cells, numbers.unread))
    return tuple(found)


def _about_qualifiers(table: Table, cells: Cells, numbers: Numbers) -> Iterator[Notice]:
    """Quotes the first row with each of the first few marks."""
    codes, texts = cells.codes
    marks = np.append(marks_of(in_plain_signs(texts), numbers.format.qualifiers), "")[codes]
    rows = np.flatnonzero((marks != "") & np.isfinite(numbers.values))
    firsts = rows[~pd.Series(marks[rows]).duplicated().to_numpy()]
    shown = tuple(
        quoted(table, row, cells.shown(row), f"{numbers.values[row]:,.15g}")
        for row in firsts[:_MOST_QUOTED]
    )
    if shown:
        yield Notice(
            code="qualified_numbers",
            column=cells.name,
            rows=len(rows),
            distinct=len(firsts),
            cells=shown,
        )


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
    differ = (one.values != other.values) & ~one.missing
    row = int(differ.argmax())
    both = tuple(quoted(table, row, cells.shown(row), moments.format) for moments in (one, other))
    return Notice(code="ambiguous_dates", column=cells.name, rows=int(differ.sum()), cells=both)


def about_swapped_dates(table: Table, cells: Cells, moments: Moments) -> Iterator[Notice]:
    if moments.swapped.any():
        row, rows = int(moments.swapped.argmax()), int(moments.swapped.sum())
        day = str(moments.values[row].astype("M8[D]"))
        cell = quoted(table, row, cells.shown(row), day)
        yield Notice(code="swapped_dates", column=cells.name, rows=rows, cells=(cell,))


def tell(notices: Sequence[Notice], progress: Progress) -> None:
    for notice in notices[:_MOST_TOLD]:
        progress.notice(message(notice))
    if len(notices) > _MOST_TOLD:
        progress.notice(f"the results hold all {len(notices):,} such notices, in data.notices.")


def message(notice: Notice) -> str:
    """For a column that the build goes on with, or without."""
    return f"column {notice.column!r}: {tidy(what_was_done(notice))} {_advice(notice)}".rstrip()


def refusal(notice: Notice) -> str:
    """For a column that the build cannot do without."""
    if notice.code == "ambiguous_mark":
        fault = f"{_first_cell(notice)}, whose mark could be a decimal or a thousands mark"
    else:
        fault = _not_numbers(notice)
    return f"{fault}. {_advice(notice)}"


def _advice(notice: Notice) -> str:
    them, na = "it" if notice.rows == 1 else "them", _na_flags(notice)
    match notice.code:
        case "odd_cells":
            return f"Correct {them}, or confirm that with {na}." if na else f"Correct {them}."
        case "not_numbers":
            missing = f", or read {them} as missing with {na}" if na else ""
            return f"Correct {them}{missing}. To read labels, {_AS_CATEGORY}."
        case "ambiguous_mark":
            return "Say which is the decimal mark with --decimal . or --decimal ,"
        case "merged_labels":
            return f"To keep them apart, {_AS_CATEGORY}."
        case "odd_dates":
            return f"Correct {them}."
        case "ambiguous_dates":
            flags = " or ".join(f"--date-format {cell.read_as!r}" for cell in notice.cells)
            return f"Say which with {flags}."
        case "swapped_dates":
            return "If that is wrong, write all of the column's dates in one form."
        case "duration_assumed":
            other = "min" if (notice.cells[0].read_as or "").endswith("h") else "h"
            return f'If that is wrong, give the column unit = "{other}" under [columns] in a spec.'
        case _:
            return ""


def _first_cell(notice: Notice) -> str:
    return f"column {notice.column!r}, {notice.cells[0].place}, holds {notice.cells[0].text!r}"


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


def _na_flags(notice: Notice) -> str:
    """The flags that make the odd cells missing, or "" if none would do just that.

    None does for 3,5 among decimal points, as --na matches a number however it is written.
    """
    texts = [cell.text for cell in notice.cells]
    if notice.distinct > len(texts) or any(
        len(text) >= _LONGEST_QUOTE or _BARE_DECIMAL.fullmatch(text) for text in texts
    ):
        return ""
    return " ".join(f"--na {text!r}" for text in texts)
