"""Features that are worked out from a date column, such as "Date (weekday)"."""

from collections.abc import Collection, Sequence

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.reading.cells.cycles import CYCLES, Cycle, Moments, readings
from mkreport.reading.column import GAP, Column
from mkreport.reading.fields import CycleField
from mkreport.reading.notices import about_ambiguous_dates, about_cells, about_swapped_dates
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Notice
from mkreport.text import match_key

_SAMPLE = 5_000
_MOST_DATE_ORDERS = 2


def cycle_name(column: str, cycle: str) -> str:
    return f"{column} ({cycle})"


def named_cycle(table: Table, name: str) -> tuple[Cells, Cycle] | None:
    """The column and cycle that a name such as "Date (weekday)" stands for."""
    if table.get(name) is not None:
        return None
    for cycle in CYCLES:
        column = match_key(name).removesuffix(cycle_name("", cycle))
        if cells := table.get(column):
            return cells, cycle
    return None


def cycles_of(
    typed: TypedTable,
    cells: Cells,
    date_format: str | None,
    wanted: Collection[Cycle],
    others: Sequence[Column],
) -> tuple[list[TypedColumn], list[Notice]]:
    """Those of the wanted cycles that recur, and that none of the `others` already holds."""
    found = readings(cells, date_format)
    columns = [_new_cycles(typed, cells, moments, wanted, others) for moments in found]
    if len(found) != 1:
        return [], [about_ambiguous_dates(typed.table, cells, *found)] if any(columns) else []
    notices = list(about_swapped_dates(typed.table, cells, found[0]))
    if columns[0] and (odd := found[0].gaps & cells.filled).any():
        notices.append(about_cells("odd_dates", typed.table, cells, odd))
    return columns[0], notices


def date_orders(
    typed: TypedTable, names: Sequence[str], date_format: str | None
) -> dict[str, Array]:
    """Each row's rank by date and hour, for the first few columns whose dates leave no doubt."""
    orders = {}
    for name in names[:_MOST_DATE_ORDERS]:
        found = readings(typed.table.find(name, "a date column"), date_format)
        if len(found) == 1:
            ranks = np.unique(found[0].values, return_inverse=True)[1]
            orders[name] = np.where(found[0].gaps, GAP, ranks)
    return orders


def _new_cycles(
    typed: TypedTable,
    cells: Cells,
    moments: Moments,
    wanted: Collection[Cycle],
    others: Sequence[Column],
) -> list[TypedColumn]:
    cycles = []
    for cycle in moments.recurring():
        name = cycle_name(cells.name, cycle)
        column = moments.column(name, cycle)
        is_held = typed.table.get(name) or any(_say_the_same(column, other) for other in others)
        if cycle in wanted and not is_held:
            gap_words = typed.gap_words[cells.name]
            field = CycleField(name, cells.name, gap_words, moments.format, cycle, column.levels)
            cycles.append(TypedColumn(column, field))
    return cycles


def _say_the_same(cycle: Column, other: Column) -> bool:
    """Whether each value of one goes with one value of the other, as Monday does with 1."""
    rows = np.flatnonzero(~cycle.gaps & ~other.gaps)
    if 2 * len(rows) < len(cycle.values):
        return False
    # Drawn at random, as even steps could keep time with the cycle.
    rows = np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLE), replace=False)
    ours, theirs = cycle.values[rows], other.values[rows]
    count = len(np.unique(ours))
    return (
        count == len(np.unique(theirs)) == len(np.unique(np.column_stack([ours, theirs]), axis=0))
    )
