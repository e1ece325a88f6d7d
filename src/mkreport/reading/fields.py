"""What was learnt about one column, and how that reads the same column of another table."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from mkreport.reading.cells.cycles import AgeScale, Cycle, read_as_before
from mkreport.reading.cells.labels import spelling_keys
from mkreport.reading.cells.numbers import NumberFormat, NumberReader
from mkreport.reading.column import GAP, Column
from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array
from mkreport.text import label_of, tidy


@dataclass(frozen=True, eq=False)
class ReadColumn:
    """`unreadable` cells became gaps. `unseen` ones hold a level that comes after the known."""

    column: Column
    unreadable: Array
    unseen: Array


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
        """`cells` have had the gap words taken out."""
        raise NotImplementedError


@dataclass(frozen=True)
class NumberField(Field):
    format: NumberFormat

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        found = numbers.read(cells, self.format)
        unreadable = found.unread | found.ambiguous
        column = Column(self.name, np.where(unreadable, np.nan, found.values))
        return ReadColumn(column, unreadable, np.zeros_like(unreadable))


@dataclass(frozen=True)
class CategoryField(Field):
    levels: tuple[str, ...]
    # Whether spellings that differ only by case are one level.
    merges_spellings: bool = True
    # Where the levels are numbers, so that 1.0 is the level "1", how those are written.
    format: NumberFormat | None = None

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        labels = cells.labels if self.format is None else self._number_labels(cells, numbers)
        return _with_levels(labels, self.levels, self._known(labels.levels or ()))

    def _number_labels(self, cells: Cells, reader: NumberReader) -> Column:
        numbers = reader.read(cells, self.format)
        text = cells.text.filter(numbers.unread).to_pylist()
        labels = np.full(len(numbers.values), "", dtype=object)
        labels[numbers.unread] = [tidy(cell or "") for cell in text]
        found = np.isfinite(numbers.values)
        distinct, codes = np.unique(numbers.values[found], return_inverse=True)
        labels[found] = np.array([label_of(float(n)) for n in distinct], dtype=object)[codes]
        levels, codes = np.unique(labels, return_inverse=True)
        column = Column(self.name, np.where(labels == "", GAP, codes), tuple(levels))
        return column.take(np.arange(len(labels)))

    def _known(self, labels: tuple[str, ...]) -> list[str]:
        """Each label in the spelling that the first table had for it, if it had one."""
        levels = set(self.levels)
        if levels.issuperset(labels):
            return list(labels)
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

        return [known(label) for label in labels]


@dataclass(frozen=True)
class TextField(CategoryField):
    """Its `levels` only keep the codes of two tables in step, and no text counts as unseen."""

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        labels = cells.labels
        read = _with_levels(labels, self.levels, list(labels.levels or ()))
        return ReadColumn(replace(read.column, is_text=True), read.unreadable, read.unreadable)


@dataclass(frozen=True)
class CycleField(Field):
    date_format: str
    cycle: Cycle
    levels: tuple[str, ...] | None

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        moments = read_as_before(cells, self.date_format)
        column, unreadable = moments.column(self.name, self.cycle), moments.gaps & cells.filled
        if self.levels is None:
            return ReadColumn(column, unreadable, np.zeros_like(unreadable))
        read = _with_levels(column, self.levels, list(column.levels or ()))
        return replace(read, unreadable=unreadable)


@dataclass(frozen=True)
class AgeField(Field):
    date_format: str
    scale: AgeScale

    def read(self, cells: Cells, numbers: NumberReader) -> ReadColumn:
        moments = read_as_before(cells, self.date_format)
        unreadable = moments.gaps & cells.filled
        return ReadColumn(moments.ages(self.name, self.scale), unreadable, unreadable & False)


def _with_levels(labels: Column, known: tuple[str, ...], spelt: list[str]) -> ReadColumn:
    """`labels`, whose levels are `spelt` so, coded by the `known` levels and then any others."""
    levels = tuple(dict.fromkeys([*known, *spelt]))
    places = {level: place for place, level in enumerate(levels)}
    codes = np.array([*(places[label] for label in spelt), GAP])[labels.values]
    return ReadColumn(
        Column(labels.name, codes, levels), np.zeros(len(codes), bool), codes >= len(known)
    )
