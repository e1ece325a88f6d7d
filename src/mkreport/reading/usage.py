"""How a table writes its values, and another table's cells put into the same terms.

Two tables can write one value differently: 7,5 and 7.5; 35% and 0.35; a label and its code; noon
in Tokyo and 03:00 in UTC. This settles them wherever they meet, before any cell is typed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.cells.notation import Marks, matches
from mkreport.reading.cells.numbers import PROOF_OF_MARK, Conventions, NumberFormat, NumberReader
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedTable
from mkreport.reading.zones import Clock, clock_of, on_clock, on_one_clock
from mkreport.stats.resamples import Array

_SAMPLE = 2_000
_PERCENT = "[%％]"
_FEWEST_SMALL_PERCENTS = 3


@dataclass(frozen=True)
class NumberUsage:
    format: NumberFormat
    # The median size of the numbers other than zero; NaN if there is none.
    size: float
    # Whether they are a sheet's percent cells, which hold 0.35 for 35%.
    are_fractions: bool = False


@dataclass(frozen=True)
class Usage:
    """By the first table's names. Plain values only, so that it can be pickled with a model."""

    numbers: Mapping[str, NumberUsage]
    value_labels: Mapping[str, Mapping[str, str]]
    clocks: Mapping[str, Clock]
    conventions: Conventions
    separator: str | None

    @classmethod
    def of(cls, typed: TypedTable) -> "Usage":
        table = typed.table
        numbers, labels, clocks = {}, {}, {}
        for cells in table.columns:
            name, found = cells.name, typed.numbers[cells.name]
            is_label = found.unit and typed.kinds.get(name) == "category"
            if cells.declared == "category" and cells.value_labels:
                labels[name] = cells.value_labels
            elif found.count > found.unread.sum() and not is_label:
                format = typed.format(cells)
                format = replace(format, decimal=typed.conventions.decimal or format.decimal)
                are_fractions = found.unit is None and bool(_percent_cells(cells).any())
                numbers[name] = NumberUsage(format, _size(found.values), are_fractions)
            else:
                labels[name] = {}
                clocks[name] = clock_of(cells)
        return cls(numbers, labels, clocks, typed.conventions, table.reading.separator)

    def applied(self, table: Table) -> Table:
        """A later table, whose cells now mean what the first one's do."""
        changed: dict[str, Cells] = {}
        for name, labels in self.value_labels.items():
            if cells := table.get(name):
                if labels or cells.value_labels:
                    cells = cells.as_labelled(labels)
                cells = _as_written(cells, _percent_cells(cells))
                changed[cells.name] = on_clock(cells, self.clocks.get(name, ()))
        pairs = [(c, usage) for name, usage in self.numbers.items() if (c := table.get(name))]
        for (cells, usage), mark in zip(pairs, self._marks(pairs, table), strict=True):
            changed[cells.name] = self._as_numbers(cells, usage, mark, table)
        return replace(table, columns=tuple(changed.get(c.name, c) for c in table.columns))

    def _as_numbers(
        self, cells: Cells, usage: NumberUsage, mark: str | None, table: Table
    ) -> Cells:
        if cells.declared == "category" and cells.value_labels:
            cells = cells.respelt({text: code for code, text in cells.value_labels.items()})
        if mark in (None, usage.format.decimal):
            return _on_scale(cells, usage, NumberReader(table, self.conventions))
        reader = NumberReader(table, Conventions(mark, na=self.conventions.na))
        cells = _on_scale(cells, usage, reader)
        values = reader.read(cells, usage.format).values
        return _with_numbers(cells, _has_mark(cells) & np.isfinite(values), values)

    def _marks(self, pairs: list[tuple[Cells, NumberUsage]], table: Table) -> list[str | None]:
        """Each column's decimal mark, by its own cells, by its neighbours, or by its size."""
        samples = [cells.take(_sampled(len(table))) for cells, _ in pairs]
        votes = [mark_votes(cells) for cells in samples]
        totals = {mark: sum(int((v == mark).sum()) for v in votes) for mark in ".,"}
        had_one = len({usage.format.decimal for usage in self.numbers.values()} - {None}) < 2
        is_saved_otherwise = table.reading.separator not in (None, self.separator)
        marks = []
        for cells, (_, usage), own in zip(samples, pairs, votes, strict=True):
            doubtful = np.flatnonzero(own == "?")
            shown = [mark for mark in ".," if mark in own]
            # In a table that was saved like the first, a cell with the other mark may be a slip.
            proof = min(len(doubtful), PROOF_OF_MARK) if shown and not is_saved_otherwise else 1
            shown = shown or [mark for mark in ".," if had_one and totals[mark]]
            mark = None
            if len(shown) == 1 and totals[shown[0]] >= proof:
                mark = shown[0]
            elif is_saved_otherwise and len(doubtful):
                mark = _mark_by_size(cells.take(doubtful), usage)
            marks.append(None if usage.format.time else mark)
        return marks


def in_one_usage(table: Table, conventions: Conventions) -> Table:
    """Within each column, percentages on one scale and times on one clock."""
    reader = NumberReader(table, conventions)
    columns = (on_one_clock(_on_one_scale(c, reader), table.file_of_row) for c in table.columns)
    return replace(table, columns=tuple(columns))


def _on_one_scale(cells: Cells, reader: NumberReader) -> Cells:
    """Where a typed 35% stands among stored numbers, the fewer follow the rest."""
    if cells.native is None or not (written := _written_percents(cells)).any():
        return cells
    if written.sum() >= _stored(cells).sum():
        format = NumberFormat(unit="%")
        usage = NumberUsage(format, _size(reader.read(cells, format).values[written]))
    else:
        usage = NumberUsage(NumberFormat(), _size(cells.native), bool(_percent_cells(cells).any()))
    return _on_scale(cells, usage, reader)


def mark_votes(cells: Cells) -> Array:
    """For each cell, the decimal mark that it must have; "?" for either, as in 1,234; else ""."""
    marked = _has_mark(cells)
    if not marked.any():
        return np.full(len(marked), "")
    point, comma = (marked & Marks(mark).fits(_digits(cells)) for mark in ".,")
    return np.select([point & comma, point, comma], ["?", ".", ","], "")


def _digits(cells: Cells) -> pa.Array:
    """Each cell's number without its sign or unit."""
    return pc.extract_regex(cells.text, r"^\D*?(?P<digits>[.,]?\d(?:.*\d)?)\D*$").flatten()[0]


def _mark_by_size(doubtful: Cells, usage: NumberUsage) -> str | None:
    """The two readings are a thousand times apart, so at most one is near the first table's."""
    everywhere = np.ones(len(doubtful.text), dtype=bool)
    sizes = {mark: _size(Marks(mark).values(_digits(doubtful), everywhere)) for mark in ".,"}
    return next((mark for mark, size in sizes.items() if 0.1 < size / usage.size < 10), None)


def _on_scale(cells: Cells, usage: NumberUsage, reader: NumberReader) -> Cells:
    """Percentages as the first table has them: as 35, or as 0.35."""
    if usage.format.unit == "%":
        return _as_percentages(cells, usage, reader)
    if usage.format.unit is None and matches(cells.text, _PERCENT).any():
        return _as_bare_numbers(cells, usage, reader)
    return cells


def _as_percentages(cells: Cells, usage: NumberUsage, reader: NumberReader) -> Cells:
    values = reader.read(cells, replace(usage.format, unit=None)).values
    stored = _percent_cells(cells)
    bare = np.isfinite(values) & (values != 0) & ~stored
    if _written_percents(cells).any():  # beside 35%, a typed 12 is a slip, and is reported as one
        bare &= _stored(cells)
    are_fractions = _are_fractions(_size(values[bare]), usage.size)
    if are_fractions is None:
        doubts = [f"{n:g}, for {n:g}% or {100 * n:g}%" for n in values[bare]]
        cells = _in_doubt(cells, bare, doubts)
    fractions = stored | bare if are_fractions else stored
    return _with_numbers(cells, fractions, np.round(100 * values, 12))


def _as_bare_numbers(cells: Cells, usage: NumberUsage, reader: NumberReader) -> Cells:
    values = reader.read(cells, replace(usage.format, unit="%")).values
    written = _written_percents(cells) & np.isfinite(values)
    stored = _percent_cells(cells) & np.isfinite(values)
    percents, shown = np.where(stored, np.round(100 * values, 12), values), written | stored
    size = _size(percents[shown])
    are_fractions = usage.are_fractions or np.isnan(size) or _are_fractions(usage.size, size)
    if are_fractions:
        return _with_numbers(cells, written, percents / 100)
    # A lone 0.5% beside numbers such as 0.2 could be either.
    is_clear = usage.size > 1 or shown.sum() >= _FEWEST_SMALL_PERCENTS
    if are_fractions is not None and is_clear and usage.size < 100 * size:
        return _with_numbers(cells, shown, percents)
    return _in_doubt(
        cells, written, [f"{n:g}%, for {n:g} or {n / 100:g}" for n in percents[written]]
    )


def _are_fractions(bare: float, percents: float) -> bool | None:
    """Whether bare numbers of that size are fractions or percentages; None if they could be either.

    Fractions are a hundred times smaller than the percentages, and seldom above 1.
    """
    times_smaller = percents / bare
    if bare > 1:
        return times_smaller > 60
    return None if 3 < times_smaller <= 30 else times_smaller > 30


def _sampled(rows: int) -> Array:
    return np.arange(0, rows, rows // _SAMPLE + 1)


def _size(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes[_sampled(len(sizes))])) if len(sizes) else np.nan


def _stored(cells: Cells) -> Array:
    return np.zeros(len(cells.text), bool) if cells.native is None else ~np.isnan(cells.native)


def _has_mark(cells: Cells) -> Array:
    return matches(cells.text, "[.,]") & ~_stored(cells)


def _percent_cells(cells: Cells) -> Array:
    """Those that a sheet stores as 0.35 and shows as 35%."""
    stored = _stored(cells)
    return stored & matches(cells.text, "%$") if stored.any() else stored


def _written_percents(cells: Cells) -> Array:
    return matches(cells.text, _PERCENT) & ~_stored(cells)


def _with_numbers(cells: Cells, rows: Array, values: Array) -> Cells:
    """Those cells hold the values, and no text that could be read again."""
    if not rows.any():
        return cells
    native = np.where(rows, values, cells.native_or_nan)
    return replace(cells, text=pc.if_else(rows, None, cells.text), native=native)


def _as_written(cells: Cells, rows: Array) -> Cells:
    if cells.native is None or not rows.any():
        return cells
    return replace(cells, native=np.where(rows, np.nan, cells.native))


def _in_doubt(cells: Cells, rows: Array, readings: list[str]) -> Cells:
    """Those cells give both their readings, and so are reported as unreadable."""
    if not rows.any():
        return cells
    text = pc.replace_with_mask(cells.text, pa.array(rows), pa.array(readings, cells.text.type))
    return _as_written(replace(cells, text=text, declared=None), rows)
