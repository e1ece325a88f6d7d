"""A table as it was stored: named columns of cells that have no kind yet."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.errors import MkreportError, suggestion
from mkreport.reading.column import GAP, Column
from mkreport.results.data import Reading
from mkreport.stats.resamples import Array
from mkreport.text import label_of, match_key, tidy

Declared = Literal["number", "duration", "date", "category"]

NA = "NA"
_CODE = re.compile("[A-Z]{2,5}")
_ANSWERS = {"YES", "NO", "TRUE", "FALSE", "OK", "ON", "PASS", "FAIL"}
_MOST_CODES = 300
_MOST_PLACES = 12
_MISSING_WORDS = (
    *("", "?", NA, "N/A", "n/a", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#VALEUR!"),
)


def is_among(name: str, names: Iterable[str]) -> bool:
    """Whether a column's name is one of those, in any spelling."""
    return match_key(name) in map(match_key, names)


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. `text` is null where a cell is empty.

    `native` holds what the source stored as a number, and NaN elsewhere. It needs no parsing, and
    takes precedence over `text`: a sheet's percent cell has 0.35 and "35%". `declared` is a kind
    that the source's own types settle: the text of a "number" or a "duration" (in seconds) is not
    parsed, and a "category" stays one. `label` is the source's own words for the
    column, and `value_labels` those for its codes. A "category" holds them in place of the codes.
    """

    name: str
    text: Any
    native: Array | None = None
    declared: Declared | None = None
    named: bool = True
    label: str | None = None
    value_labels: Mapping[str, str] | None = None

    @classmethod
    def of_numbers(cls, name: str, values: Array, declared: Declared = "number") -> "Cells":
        return cls(name, pa.nulls(len(values), pa.large_string()), values, declared)

    @property
    def native_or_nan(self) -> Array:
        return np.full(len(self.text), np.nan) if self.native is None else self.native

    def followed_by(self, later: "Cells") -> "Cells":
        native = None
        if self.native is not None or later.native is not None:
            native = np.concatenate([self.native_or_nan, later.native_or_nan])
        text = pa.concat_arrays([self.text, later.text.cast(self.text.type)])
        return replace(self, text=text, native=native)

    def take(self, rows: Array) -> "Cells":
        native = None if self.native is None else self.native[rows]
        return replace(self, text=self.text.take(rows), native=native)

    def shown(self, row: int) -> str:
        if self.native is not None and not np.isnan(self.native[row]):
            return label_of(float(self.native[row]))
        return tidy(self.text[int(row)].as_py() or "")

    def as_typed(self) -> list[str]:
        """Every cell as the source has it, leading zeros and all; "" where it is empty."""
        return list(self.as_text.text.fill_null("").to_pylist())

    @cached_property
    def as_text(self) -> "Cells":
        if self.native is None:
            return self
        codes, numbers = pd.factorize(self.native)
        labels = pa.array([*(label_of(float(number)) for number in numbers), None], self.text.type)
        text = labels.take(np.where(codes < 0, len(numbers), codes))
        return replace(self, text=pc.coalesce(text, self.text), native=None)

    def respelt(self, spellings: Mapping[str, str]) -> "Cells":
        """As text, with those labels replaced."""
        labels = self.labels
        texts = [*(spellings.get(level, level) for level in labels.levels or ()), None]
        rows = np.where(labels.gaps, len(texts) - 1, labels.values)
        text = pa.array(texts, pa.large_string()).take(rows)
        return replace(self, text=text, native=None, declared=None)

    def as_labelled(self, value_labels: Mapping[str, str]) -> "Cells":
        """As a category, with labels in place of codes. The column's own labels come first."""
        own = self.value_labels or {}
        labels = {**value_labels, **own}
        found, levels = set(self.labels.levels or ()), set(labels.values())
        codes = {code: labels[code] for code in found & labels.keys()}
        # A label can be a number too, as where the code 1 stands for "0" children.
        holds_levels = self.declared == "category" if own else len(found & levels) >= len(codes)
        if holds_levels:
            codes = {code: label for code, label in codes.items() if code not in levels}
        return replace(self.respelt(codes), declared="category", value_labels=labels)

    def gap_words(self, also: Sequence[str]) -> frozenset[str]:
        """The usual words for a missing value, and `also`."""
        words = frozenset((*_MISSING_WORDS, *also))
        return words - {NA} if NA not in also and self.na_may_be_a_code else words

    def without(self, gap_words: frozenset[str]) -> "Cells":
        text = self.text
        if any(" " in word for word in gap_words):  # as messages show it, with single spaces
            text = pc.replace_substring_regex(text, r"[\s\pZ]+", " ")
        is_gap = pc.is_in(text, pa.array(gap_words, text.type))
        if not pc.any(is_gap).as_py():
            return self
        return replace(self, text=pc.if_else(is_gap, None, self.text))

    @property
    def na_may_be_a_code(self) -> bool:
        """Among codes such as EU and APAC, it is as likely North America as missing."""
        if not pc.any(pc.equal(self.text, NA)).as_py():
            return False
        others = set(self.text.unique()[:_MOST_CODES].to_pylist()) - {None, *_MISSING_WORDS}
        return bool(others) and all(map(_CODE.fullmatch, others)) and not others & _ANSWERS

    @cached_property
    def filled(self) -> Array:
        filled: Array = self.text.is_valid().to_numpy(zero_copy_only=False)
        return filled if self.native is None else filled | ~np.isnan(self.native)

    @cached_property
    def codes(self) -> tuple[Array, Any]:
        """Each row's index among the distinct texts (GAP if it has none), and those texts."""
        encoded = self.text.dictionary_encode()
        return encoded.indices.fill_null(GAP).to_numpy().astype(np.intp), encoded.dictionary

    @cached_property
    def labels(self) -> Column:
        """The cells as categories, with their levels in sorted order."""
        codes, distinct = self.codes
        spellings = [tidy(text) for text in distinct.to_pylist()]
        if self.native is not None:
            number_codes, numbers = pd.factorize(self.native)
            codes = np.where(number_codes >= 0, number_codes + len(spellings), codes)
            spellings += [label_of(float(number)) for number in numbers]
        levels = sorted(set(spellings) - {""})
        places = {level: index for index, level in enumerate(levels)}
        lookup = np.array([*(places.get(spelling, GAP) for spelling in spellings), GAP])
        return Column(self.name, lookup[codes], tuple(levels)).without_unused_levels()


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Cells, ...]
    # Where each row stands in the source, counted from 1.
    lines: Array
    reading: Reading
    # For a stack of files: their names, and each row's index among them.
    files: tuple[str, ...] = ()
    file_of_row: Array | None = None

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return [cells.name for cells in self.columns]

    def place(self, row: int) -> str:
        word = "line" if self.reading.format == "text" else "row"
        file = "" if self.file_of_row is None else f" of {self.files[self.file_of_row[row]]!r}"
        return f"{word} {self.lines[row]}{file}"

    @property
    def from_text(self) -> bool:
        """Whether people typed or saw the cells as text, so that the source settles no kinds."""
        return self.reading.format in ("text", "spreadsheet")

    @property
    def can_skip_lines(self) -> bool:
        return self.from_text and self.file_of_row is None

    def cell(self, cells: Cells, row: int) -> str:
        """A cell as messages name it."""
        return f"column {cells.name!r}, {self.place(row)}, holds {cells.shown(row)[:60]!r}"

    def places(self, rows: Sequence[int]) -> str:
        more = len(rows) - _MOST_PLACES
        return ", ".join(map(self.place, rows[:_MOST_PLACES])) + f" and {more:,} more" * (more > 0)

    def skip_advice(self, *rows: int) -> str:
        those = "that row" if len(rows) == 1 else "those rows"
        if self.can_skip_lines and len(rows) <= _MOST_PLACES:
            flags = " ".join(f"--skip-line {self.lines[row]}" for row in rows)
            return f"ignore {those} with {flags}"
        return f"remove {those}"

    def refuse_missing(self, cells: Cells, role: str, missing: Array) -> None:
        """For a column that every row must fill, such as that of the groups."""
        if rows := np.flatnonzero(missing).tolist():
            gap, it = ("a gap", "it") if len(rows) == 1 else ("gaps", "them")
            raise MkreportError(
                f"the {role} column {cells.name!r} has {gap} at {self.places(rows)}. "
                f"Fill {it} in, or {self.skip_advice(*rows)}."
            )

    def without_empty_rows(self) -> "Table":
        filled = np.zeros(len(self), dtype=bool)
        for cells in self.columns:
            filled |= cells.filled
            if filled.all():
                break
        return self.take(np.flatnonzero(filled))

    def take(self, rows: Array) -> "Table":
        if len(rows) == len(self) and np.array_equal(rows, np.arange(len(self))):
            return self
        return replace(
            self,
            columns=tuple(cells.take(rows) for cells in self.columns),
            lines=self.lines[rows],
            file_of_row=None if self.file_of_row is None else self.file_of_row[rows],
        )

    def named(self, name: str) -> "Table":
        """With places that say which file they are in."""
        if self.file_of_row is not None:
            return self
        return replace(self, files=(name,), file_of_row=np.zeros(len(self), np.intp))

    def followed_by(self, later: "Table") -> "Table":
        """Both must be `named`, and have the same columns."""
        assert self.file_of_row is not None
        assert later.file_of_row is not None
        pairs = zip(self.columns, later.columns, strict=True)
        return replace(
            self,
            columns=tuple(ours.followed_by(theirs) for ours, theirs in pairs),
            lines=np.concatenate([self.lines, later.lines]),
            files=(*self.files, *later.files),
            file_of_row=np.concatenate([self.file_of_row, later.file_of_row + len(self.files)]),
        )

    @cached_property
    def _by_key(self) -> dict[str, Cells]:
        return {match_key(cells.name): cells for cells in self.columns}

    def get(self, name: str) -> Cells | None:
        return self._by_key.get(match_key(name))

    def find(self, name: str, role: str) -> Cells:
        cells = self.get(name)
        if cells is None:
            hint = suggestion(name, self.names)
            raise MkreportError(f"there is no column {name!r} ({role}). {hint}")
        return cells
