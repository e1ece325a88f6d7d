"""The words for what reading made of a column's cells, shared by the terminal and the report."""

from collections.abc import Iterable

from mkreport.results.data import Notice, QuotedCell


def what_was_done(notice: Notice) -> str:
    """Plain text that does not name the column, and gives no advice."""
    if not notice.cells:
        return _by_place(notice)
    first = notice.cells[0]
    cell, cells = _quoted(first), f"{notice.rows:,}\u00a0cell" + "s" * (notice.rows != 1)
    match notice.code:
        case "odd_cells" if notice.rows == 1:
            return f"{cell} could not be read like the column’s other numbers, and counts as a gap."
        case "odd_cells":
            return (
                f"{cells} could not be read like the column’s other numbers, and count as gaps. "
                f"They include {_listed(map(_quoted, notice.cells))}."
            )
        case "not_numbers":
            return (
                f"The column was set aside, as {cells}, such as {cell}, could not be read as "
                "numbers of one form."
            )
        case "ambiguous_mark":
            return (
                f"The column was set aside, as the mark in {cell} could be a decimal or a "
                "thousands mark."
            )
        case "qualified_numbers":
            read = _listed(f"{_quoted(c)} was read as {c.read_as}" for c in notice.cells)
            count = f" In all, {cells} hold a number with a mark beside it."
            return f"{read}.{count if notice.rows > len(notice.cells) else ''}"
        case "merged_labels":
            joined = _listed(f"{_quoted(c)} was joined to “{c.read_as}”" for c in notice.cells)
            count = f" In all, {notice.distinct:,}\u00a0spellings were joined to commoner ones."
            return f"{joined}.{count if notice.distinct > len(notice.cells) else ''}"
        case "duration":
            return f"These are durations: {cell} is {first.read_as}."
        case "duration_assumed":
            return (
                f"These are durations, and {cell} is taken to be {first.read_as}. The table does "
                "not give the unit."
            )
        case "time_of_day":
            return f"These are times of day: {cell} is {first.read_as} after midnight."
        case "odd_dates" if notice.rows == 1:
            return f"{cell} could not be read as a date, and counts as a gap."
        case "odd_dates":
            return f"{cells}, such as {cell}, could not be read as dates, and count as gaps."
        case "ambiguous_dates":
            return (
                f"In {cell} the day could come before or after the month, so no feature was "
                "worked out from these dates."
            )
        case "swapped_dates":
            return (
                f"A spreadsheet seems to have swapped the day and the month in {cells}, so they "
                f"were swapped back: {cell} was read as {first.read_as}."
            )


def _by_place(notice: Notice) -> str:
    """The same with no cell quoted."""
    done = {
        "odd_cells": "Cells that could not be read like the column’s other numbers count as gaps.",
        "not_numbers": "The column was set aside, as some cells are not numbers of one form.",
        "ambiguous_mark": (
            "The column was set aside, as its mark could be a decimal or a thousands mark."
        ),
        "qualified_numbers": "A number with a mark beside it was read as that number.",
        "merged_labels": "Rarer spellings were joined to commoner ones.",
        "duration": f"These are durations, read in the unit “{notice.unit}”.",
        "duration_assumed": (
            f"These are durations, read in the unit “{notice.unit}”. The table does not say "
            "whether they start with hours or minutes, so that was assumed."
        ),
        "time_of_day": f"These are times of day, read in the unit “{notice.unit}” from midnight.",
        "odd_dates": "Cells that could not be read as dates count as gaps.",
        "ambiguous_dates": (
            "The day could come before or after the month, so no feature was worked out from "
            "these dates."
        ),
        "swapped_dates": (
            "A spreadsheet seems to have swapped some days and months, so they were swapped back."
        ),
    }[notice.code]
    places = _listed(notice.places)
    if notice.rows == len(notice.places):
        return f"{done} See {places}."
    return f"{done} That concerns {notice.rows:,}\u00a0cells, as at {places}."


def _quoted(cell: QuotedCell) -> str:
    return f"“{cell.text}” ({cell.place})"


def _listed(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last
