"""Cells to categories: which spellings are one label."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.column import GAP, Column
from mkreport.reading.limits import LARGEST_EXACT
from mkreport.reading.table import Cells
from mkreport.text import label_of

_ANSWERS = dict.fromkeys(("yes", "y", "true"), "yes") | dict.fromkeys(("no", "n", "false"), "no")


@dataclass(frozen=True)
class Merger:
    """A spelling that joined a commoner one: how many rows hold it, and the first of them."""

    spelling: str
    usual: str
    rows: int
    first_row: int


def spelling_key(label: str) -> str:
    """What labels share that differ only by case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def spelling_keys(labels: Sequence[str]) -> list[str]:
    """Where every label is a yes or a no, Y, Yes and TRUE are also one."""
    keys = [spelling_key(label) for label in labels]
    return [_ANSWERS[key] for key in keys] if set(keys) <= _ANSWERS.keys() else keys


def in_one_spelling(column: Column) -> tuple[Column, tuple[Merger, ...]]:
    levels = column.levels or ()
    keys = spelling_keys(levels)
    if len(set(keys)) == len(levels):
        return column, ()
    found, first_rows, counts = np.unique(column.values, return_index=True, return_counts=True)
    first_rows, counts = first_rows[found != GAP], counts[found != GAP]
    usual: dict[str, int] = {}
    merged = np.full(len(levels) + 1, GAP)
    for index in np.argsort(-counts, kind="stable"):
        merged[index] = usual.setdefault(keys[index], index)
    mergers = tuple(
        Merger(level, levels[merged[index]], int(counts[index]), int(first_rows[index]))
        for index, level in enumerate(levels)
        if merged[index] != index
    )
    return Column(column.name, merged[column.values], levels).without_unused_levels(), mergers


def differ_only_by_case(column: Column) -> bool:
    """As the genotypes AA, Aa and aa do, where case is all the meaning there is."""
    levels = column.levels or ()
    return len(levels) > 1 and len({level.casefold() for level in levels[:9]}) == 1


def numbers_as_labels(column: Column) -> Column:
    gaps = column.gaps
    distinct = np.unique(column.values[~gaps])
    codes = np.where(gaps, GAP, np.searchsorted(distinct, column.values))
    return Column(column.name, codes, tuple(label_of(float(value)) for value in distinct))


def numbers_keep_labels_apart(cells: Cells, numbers: Numbers) -> bool:
    """1 and 1.0 are one label, but 1.1 and 1.10 are two, as are ids that round to one float."""
    inexact = (numbers.values % 1 > 0) | (np.abs(numbers.values) >= LARGEST_EXACT)
    spellings = np.unique(cells.codes[0][inexact])
    return len(spellings) <= len(np.unique(numbers.values[inexact])) and not numbers.ambiguous.any()
