"""What was learnt about one column, and how that reads the same column of another table."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells.cycles import AgeScale, Cycle, read_as_before
from mkreport.reading.cells.labels import spelling_keys
from mkreport.reading.cells.numbers import NumberFormat, NumberReader
from mkreport.reading.column import GAP, Column
from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array


@dataclass(frozen=True, eq=False)
class ReadColumn:
    """`unreadable` cells are missing. `unseen` ones hold a level that comes after the known."""

    column: Column
    # Each is empty for a kind of field that has no such cells.
    unreadable: Array = field(default_factory=lambda: np.empty(0, dtype=bool))
    unseen: Array = field(default_factory=lambda: np.empty(0, dtype=bool))


@dataclass(frozen=True)
class Field:
    name: str
    # The table's column that it is read from; another name only for a derived feature.
    source: str
    gap_words: frozenset[str]

    @property
    def derived_from(self) -> str | None:
        return None if self.source == self.name else self.source

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        """`cells` have had the words for a missing value taken out."""
        raise NotImplementedError


@dataclass(frozen=True)
class NumberField(Field):
    format: NumberFormat

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        found = numbers.read(cells, self.format)
        unreadable = found.unread | found.ambiguous
        return ReadColumn(Column(self.name, np.where(unreadable, np.nan, found.values)), unreadable)


@dataclass(frozen=True)
class CategoryField(Field):
    levels: tuple[str, ...]
    # Whether spellings that differ only by case are one level.
    merges_spellings: bool = True
    # Where the levels are numbers, so that 1.0 is the level "1", how those are written.
    format: NumberFormat | None = None

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        labels = cells.labels if self.format is None else self._number_labels(cells, numbers)
        return _with_levels(replace(labels, levels=self._known(labels.levels or ())), self.levels)

    def _number_labels(self, cells: Cells, reader: NumberReader) -> Column:
        """Numbers are labelled by their value, and any other cell by its text."""
        numbers = reader.read(cells, self.format)
        return Cells(self.name, pc.if_else(numbers.unread, cells.text, None), numbers.values).labels

    def _known(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """Each label in the spelling that the first table had for it, if it had one."""
        levels = set(self.levels)
        if levels.issuperset(labels):
            return labels
        # A spreadsheet drops the zero of the postcode 01234, and pandas may add ".0" to it.
        codes = [level for level in self.levels if level.isascii() and level.isdigit()]
        uses = Counter(code.lstrip("0") for code in codes)
        by_digits = {code.lstrip("0"): code for code in codes if uses[code.lstrip("0")] == 1}
        spellings = (*self.levels, *labels)
        keys = dict(zip(spellings, spelling_keys(spellings), strict=True))
        by_key = {keys[level]: level for level in self.levels}

        def known(label: str) -> str:
            digits = label.removesuffix(".0")
            if label in levels:
                return label
            if digits.isdigit() and digits.lstrip("0") in by_digits:
                return by_digits[digits.lstrip("0")]
            return by_key.setdefault(keys[label], label) if self.merges_spellings else label

        return tuple(map(known, labels))


@dataclass(frozen=True)
class TextField(CategoryField):
    """Its `levels` only keep the codes of two tables in step, and no text counts as unseen."""

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        return ReadColumn(replace(_with_levels(cells.labels, self.levels).column, is_text=True))


@dataclass(frozen=True)
class CycleField(Field):
    date_format: str
    cycle: Cycle
    levels: tuple[str, ...] | None

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        moments = read_as_before(cells, self.date_format)
        column = moments.column(self.name, self.cycle)
        read = ReadColumn(column) if self.levels is None else _with_levels(column, self.levels)
        return replace(read, unreadable=moments.missing & cells.filled)


@dataclass(frozen=True)
class AgeField(Field):
    date_format: str
    scale: AgeScale

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        moments = read_as_before(cells, self.date_format)
        return ReadColumn(moments.ages(self.name, self.scale), moments.missing & cells.filled)


def _with_levels(labels: Column, known: tuple[str, ...]) -> ReadColumn:
    """The labels, coded by the `known` levels and then by any others."""
    levels = tuple(dict.fromkeys([*known, *(labels.levels or ())]))
    places = {level: place for place, level in enumerate(levels)}
    codes = np.array([*(places[label] for label in labels.levels or ()), GAP])[labels.values]
    return ReadColumn(Column(labels.name, codes, levels), unseen=codes >= len(known))
