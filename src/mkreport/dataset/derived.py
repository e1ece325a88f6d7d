"""Features that are worked out from another column: "Date (weekday)" and "crp (bound)"."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mkreport.reading.cells.cycles import CYCLES, Cycle, Moments, readings
from mkreport.reading.cells.notation import in_plain_signs
from mkreport.reading.cells.numbers import NumberReader
from mkreport.reading.cells.qualifiers import bounds_of
from mkreport.reading.column import GAP, Column
from mkreport.reading.fields import AgeField, CategoryField, CycleField, ReadColumn
from mkreport.reading.notices import about_ambiguous_dates, about_cells, about_swapped_dates
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Notice
from mkreport.stats.resamples import Array
from mkreport.text import match_key

_SAMPLE = 5_000
_MOST_DATE_ORDERS = 2
_FEWEST_BOUNDED = 5
BOUND = "bound"


def cycle_name(column: str, cycle: str) -> str:
    return f"{column} ({cycle})"


def derived_name(table: Table, name: str) -> str | None:
    """A name such as "date (Weekday)" in the table's own spelling; None if it is no such name."""
    if table.get(name) is not None:
        return None
    for part in (*CYCLES, BOUND):
        if cells := table.get(match_key(name).removesuffix(cycle_name("", part))):
            return cycle_name(cells.name, part)
    return None


@dataclass(frozen=True)
class BoundField(CategoryField):
    qualifiers: tuple[str, ...] = ()

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        return super().read(_bounds(self.name, cells, self.qualifiers), numbers)


def bound_of(typed: TypedTable, cells: Cells) -> TypedColumn | None:
    """Which rows hold only a bound. A model can then tell <0.5 from a measured 0.5."""
    name, qualifiers = cycle_name(cells.name, BOUND), typed.numbers[cells.name].format.qualifiers
    if not qualifiers or typed.table.get(name):
        return None
    column = _bounds(name, cells, qualifiers).labels
    if len(column.values) - np.bincount(column.values).max() < _FEWEST_BOUNDED:
        return None
    gap_words, levels = typed.gap_words[cells.name], column.levels or ()
    return TypedColumn(
        column, BoundField(name, cells.name, gap_words, levels, qualifiers=qualifiers)
    )


def _bounds(name: str, cells: Cells, qualifiers: tuple[str, ...]) -> Cells:
    codes, texts = cells.codes
    with_missing = pa.concat_arrays([in_plain_signs(texts), pa.nulls(1, texts.type)])
    bounds = bounds_of(with_missing, qualifiers)
    return Cells(name, bounds.take(np.where(codes == GAP, len(texts), codes)))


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
    if columns[0] and (odd := found[0].missing & cells.filled).any():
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
            orders[name] = np.where(found[0].missing, GAP, ranks)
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
    name, scale = cycle_name(cells.name, "age"), moments.age_scale
    if "age" in wanted and scale and not typed.table.get(name):
        age = AgeField(name, cells.name, typed.gap_words[cells.name], moments.format, scale)
        cycles.append(TypedColumn(moments.ages(name, scale), age))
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
