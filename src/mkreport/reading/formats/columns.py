"""Columns to a table: join their parts, and settle their names and labels."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.errors import MkreportError
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.stats.resamples import Array
from mkreport.text import label_of, match_key, tidy

Key = TypeVar("Key", bound=Hashable)

_LONGEST_LABEL = 120
_MOST_CLASHES = 20


def column_name(name: object, place: int) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(label_of(part) for part in parts).strip() or f"column_{place + 1}"


def table_from(columns: Iterable[Cells], lines: Array, reading: Reading) -> Table:
    return Table(with_distinct_names(columns), lines, reading).without_empty_rows()


def with_text_codes(columns: Sequence[Cells], target: str) -> list[Cells]:
    """Digits that were stored as text, beside columns that were stored as numbers, are codes."""
    has_numbers = any(cells.declared == "number" for cells in columns)

    def holds_codes(cells: Cells) -> bool:
        is_text = cells.declared is None and cells.native is None
        is_feature = match_key(cells.name) != match_key(target)
        return is_text and is_feature and bool(pc.all(pc.ascii_is_decimal(cells.text)).as_py())

    return [
        replace(cells, declared="category") if has_numbers and holds_codes(cells) else cells
        for cells in columns
    ]


def with_distinct_names(columns: Iterable[Cells]) -> tuple[Cells, ...]:
    """A join repeats its key. Two columns with one name and the same values are one."""
    firsts: dict[str, tuple[int, Cells]] = {}
    clashes = []
    for place, cells in enumerate(columns, 1):
        first_place, first = firsts.setdefault(match_key(cells.name), (place, cells))
        if first_place != place and not (
            first.text.equals(cells.text)
            and np.array_equal(first.native_or_nan, cells.native_or_nan, equal_nan=True)
        ):
            clashes.append(f"columns {first_place} and {place} are both named {cells.name!r}")
    if clashes:
        which = "one of them" if len(clashes) == 1 else f"one of each of the {len(clashes):,} pairs"
        raise MkreportError(
            f"{'; '.join(clashes[:_MOST_CLASHES])}, and their values differ. Rename {which}."
        )
    return _with_useful_labels([cells for _, cells in firsts.values()])


def _with_useful_labels(columns: Sequence[Cells]) -> tuple[Cells, ...]:
    """A label stands for the name in a report, so it must be short and tell columns apart."""
    labels = [tidy(cells.label or "") for cells in columns]
    uses = Counter(map(match_key, (*labels, *(cells.name for cells in columns))))
    useful = [
        label if 0 < len(label) <= _LONGEST_LABEL and uses[match_key(label)] == 1 else None
        for label in labels
    ]
    return tuple(replace(cells, label=label) for cells, label in zip(columns, useful, strict=True))


def row_hashes(table: Table) -> Array:
    rows = np.zeros(len(table), dtype=np.uint64)
    for cells in table.columns:
        codes, texts = cells.codes
        hashes = pd.util.hash_array(np.array([*texts.to_pylist(), ""], object), categorize=False)
        rows = pd.util.hash_array(rows ^ hashes[codes])
        if cells.native is not None:
            rows = pd.util.hash_array(rows + pd.util.hash_array(cells.native))
    return rows


class Stack(Generic[Key]):
    """Takes a table in parts, and refuses it as soon as it outgrows the limits."""

    def __init__(self) -> None:
        self.rows = 0
        self._text_bytes = 0
        self._parts: dict[Key, list[tuple[int, Cells]]] = {}

    def add(self, columns: Mapping[Key, Cells], rows: int) -> None:
        """A column that a part lacks is empty there."""
        for key, cells in columns.items():
            self._parts.setdefault(key, []).append((self.rows, cells))
            self._text_bytes += max(cells.text.nbytes - rows * BYTES_PER_CELL, 0)
        self.rows += rows
        check_columns(len(self._parts))
        check_bytes(max(self._text_bytes, self.rows * len(self._parts) * BYTES_PER_CELL))

    def columns(self) -> list[Cells]:
        """Each column's parts are let go as it is joined."""
        return [self._joined(self._parts.pop(key)) for key in list(self._parts)]

    def _joined(self, parts: list[tuple[int, Cells]]) -> Cells:
        starts = [start for start, _ in parts]
        parts = list(zip(starts, _labelled_alike([cells for _, cells in parts]), strict=True))
        texts: list[Any] = []
        native, end = None, 0
        for start, cells in parts:
            texts += [pa.nulls(start - end, pa.large_string()), cells.text]
            end = start + len(cells.text)
            if cells.native is not None:
                native = np.full(self.rows, np.nan) if native is None else native
                native[start:end] = cells.native
        text = pa.concat_arrays([*texts, pa.nulls(self.rows - end, pa.large_string())])
        kinds = {cells.declared for _, cells in parts if cells.filled.any()}
        declared = kinds.pop() if len(kinds) == 1 else "category" if "category" in kinds else None
        return replace(parts[0][1], text=text, native=native, declared=declared)


def _labelled_alike(parts: list[Cells]) -> list[Cells]:
    """Where one part of a column holds value labels, the codes of the others become labels too."""
    labels = {code: text for cells in parts for code, text in (cells.value_labels or {}).items()}
    if not labels:
        return parts
    worded = (cells.labels.levels or () for cells in parts if cells.native is None)
    if any({*levels} & {*labels.values()} for levels in worded):
        return [cells.as_labelled(labels) for cells in parts]
    return [replace(cells, value_labels=labels) for cells in parts]
