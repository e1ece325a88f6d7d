"""Typing: a table of cells in; each column as numbers or categories, and how it was read, out."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from mkreport.errors import MkreportError
from mkreport.reading import notices
from mkreport.reading.cells import labels
from mkreport.reading.cells.kinds import (
    Kind,
    holds_digit_codes,
    holds_short_codes,
    is_numeric,
    is_tick,
    kind_of,
    numbers_are_codes,
)
from mkreport.reading.cells.numbers import Conventions, NumberFormat, NumberReader, Numbers
from mkreport.reading.column import Column
from mkreport.reading.fields import CategoryField, Field, NumberField, TextField
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Notice
from mkreport.spec.schema import ColumnSpec, DataSpec
from mkreport.stats.resamples import Array
from mkreport.text import match_key


@dataclass(frozen=True, eq=False)
class TypedColumn:
    column: Column
    field: Field
    notices: tuple[Notice, ...] = ()


def type_table(
    table: Table,
    spec: DataSpec,
    kinds: Mapping[str, str],
    columns: Mapping[str, ColumnSpec] | None = None,
    kept: Mapping[str, Collection[str]] | None = None,
) -> "TypedTable":
    """`kinds` and `columns` are the user's, by name. `kept` words do not mean missing."""
    columns, kept = columns or {}, kept or {}
    column_na = {match_key(name): column.na for name, column in columns.items()}
    conventions = replace(Conventions.of(spec), column_na=column_na)
    gap_words = {
        c.name: c.gap_words(conventions.na_in(c.name)).difference(kept.get(c.name, ()))
        for c in table.columns
    }
    table = replace(table, columns=tuple(c.without(gap_words[c.name]) for c in table.columns))
    reader = NumberReader(table, conventions)
    numbers = {c.name: reader.read(c, insist=kinds.get(c.name) == "number") for c in table.columns}
    for name, column in columns.items():
        if column.unit and (cells := table.get(name)) and (time := numbers[cells.name].format.time):
            time = time.in_unit(column.unit)
            format = replace(numbers[cells.name].format, unit=time.unit, time=time)
            numbers[cells.name] = reader.read(cells, format)
    if any(found.format.decimal == "," and not found.unread.any() for found in numbers.values()):
        table = replace(table, reading=table.reading.model_copy(update={"decimal": ","}))
    return TypedTable(table, numbers, gap_words, conventions, kinds, spec.merge_labels)


@dataclass(frozen=True, eq=False)
class TypedTable:
    """A column's kind is settled by the rows at hand, and only when it is asked for."""

    table: Table
    numbers: Mapping[str, Numbers]
    gap_words: Mapping[str, frozenset[str]]
    conventions: Conventions
    kinds: Mapping[str, str]
    merge_labels: bool

    def take(self, rows: Array) -> "TypedTable":
        table = self.table.take(rows)
        if table is self.table:
            return self
        numbers = {name: parsed.take(rows) for name, parsed in self.numbers.items()}
        return replace(self, table=table, numbers=numbers)

    def read_later(self, table: Table) -> "TypedTable":
        """Another table under this one's names and formats. A column that it lacks is empty."""
        empty = Cells("", pa.nulls(len(table), pa.large_string()))
        columns = tuple(
            replace(table.get(name) or empty, name=name).without(gap_words)
            for name, gap_words in self.gap_words.items()
        )
        table = replace(table, columns=columns)
        reader = NumberReader(table, self.conventions)
        numbers = {cells.name: reader.read(cells, self.format(cells)) for cells in columns}
        return replace(self, table=table, numbers=numbers)

    def followed_by(self, later: "TypedTable") -> "TypedTable":
        numbers = {
            name: ours.followed_by(later.numbers[name]) for name, ours in self.numbers.items()
        }
        return replace(self, table=self.table.followed_by(later.table), numbers=numbers)

    def is_numeric(self, cells: Cells) -> bool:
        return is_numeric(cells, self.numbers[cells.name])

    def gaps(self, cells: Cells) -> Array:
        numbers = self.numbers[cells.name]
        if self.is_numeric(cells):
            missing: Array = np.isnan(numbers.values) & ~numbers.unread
            return missing
        return ~cells.filled

    def unit(self, cells: Cells) -> str | None:
        written = self.numbers[cells.name].unit
        return written if written and self.kind(cells) == "number" else None

    def kind(self, cells: Cells, codes_are_labels: bool = True) -> Kind:
        numbers = self.numbers[cells.name]
        if given := self.kinds.get(cells.name):
            return "number" if given == "number" else "category"
        kind = kind_of(cells, numbers)
        if kind == "category" or not codes_are_labels:
            return kind
        return "category" if numbers_are_codes(cells, numbers) or is_tick(numbers) else kind

    def column(self, cells: Cells) -> TypedColumn:
        """The column in its own kind. Among numbers, an odd cell is missing, with a notice."""
        kind, numbers = self.kind(cells), self.numbers[cells.name]
        if kind == "category":
            return self.category_column(cells, as_written=holds_short_codes(cells))
        if fault := self.fault(cells):
            raise MkreportError(notices.refusal(fault))
        found = notices.about_numbers(self.table, cells, numbers)
        return TypedColumn(Column(cells.name, numbers.values), self.number_field(cells), found)

    def number_field(self, cells: Cells) -> NumberField:
        return NumberField(cells.name, cells.name, self.gap_words[cells.name], self.format(cells))

    def fault(self, cells: Cells) -> Notice | None:
        """Why the column can be read neither as numbers nor as categories, if so."""
        numbers = self.numbers[cells.name]
        if not (numbers.unread.any() or numbers.ambiguous.any()):
            return None
        kind = self.kind(cells)
        if kind == "mixed" or (kind == "number" and numbers.count == 0):
            return notices.about_cells("not_numbers", self.table, cells, numbers.unread)
        if kind == "number" and numbers.ambiguous.any():
            return notices.about_cells("ambiguous_mark", self.table, cells, numbers.ambiguous)
        return None

    def number_column(self, cells: Cells) -> Column:
        """A column that must hold nothing but numbers and missing values."""
        numbers = self.numbers[cells.name]
        if numbers.unread.any():
            fault = notices.about_cells("not_numbers", self.table, cells, numbers.unread)
        elif numbers.ambiguous.any():
            fault = notices.about_cells("ambiguous_mark", self.table, cells, numbers.ambiguous)
        else:
            return Column(cells.name, numbers.values)
        raise MkreportError(notices.refusal(fault))

    def category_column(self, cells: Cells, as_written: bool = False) -> TypedColumn:
        """Numbers are labelled by their value, so that 1.0 is 1, unless they stay `as_written`."""
        name, numbers = cells.name, self.numbers[cells.name]
        merges, format = False, None
        mergers: tuple[labels.Merger, ...] = ()
        as_written = as_written or bool(numbers.format.qualifiers) or holds_digit_codes(cells)
        if numbers.count and not numbers.unread.any() and not as_written:
            if numbers.unit is None and labels.numbers_keep_labels_apart(cells, numbers):
                format = self.format(cells)
        else:
            kept_apart = name in self.kinds or labels.differ_only_by_case(cells.labels)
            merges = self.merge_labels or not kept_apart
        column = labels.numbers_as_labels(Column(name, numbers.values)) if format else cells.labels
        if merges:
            column, mergers = labels.in_one_spelling(column)
        field = CategoryField(name, name, self.gap_words[name], column.levels or (), merges, format)
        return TypedColumn(column, field, notices.about_mergers(self.table, name, mergers))

    def id_column(self, name: str, role: str) -> TypedColumn:
        """The labels that say whose row each one is. None may be missing."""
        cells = self.table.find(name, f"the {role} column")
        found = self.category_column(cells)
        self.table.refuse_missing(cells, role, found.column.gaps)
        return found

    def text_column(self, cells: Cells) -> TypedColumn:
        name, column = cells.name, replace(cells.labels, is_text=True)
        return TypedColumn(column, TextField(name, name, self.gap_words[name], column.levels or ()))

    def format(self, cells: Cells) -> NumberFormat:
        """A column that shows no decimal mark takes that of the others."""
        format = self.numbers[cells.name].format
        return format if format.decimal else replace(format, decimal=self._usual_decimal)

    @cached_property
    def _usual_decimal(self) -> str | None:
        marks = Counter(
            numbers.format.decimal
            for numbers in self.numbers.values()
            if numbers.format.decimal and numbers.count > numbers.unread.sum()
        )
        return marks.most_common(1)[0][0] if marks else None
