"""Rows that are exact copies of each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkreport.dataset.features import Features
from mkreport.dataset.target import Target
from mkreport.reading.table import Cells
from mkreport.reading.typed import TypedTable
from mkreport.results.data import RARE_BY_CHANCE, Duplicates
from mkreport.stats.resamples import Array

# Two rows agree in a coarse column at least this often.
_COARSE = 0.05
_TELLING = ("identifier", "free_text", "date", "time", "group", "not_needed")


def first_copies(columns: Sequence[Array]) -> Array:
    """For each row, the index of the first one that equals it in every column."""
    first = np.arange(len(columns[0]))
    candidates, groups = first.copy(), np.zeros_like(first)
    for values in columns:
        codes = pd.factorize(values[candidates])[0] + 1
        groups = pd.factorize(groups * (len(first) + 1) + codes)[0]
        repeated = np.bincount(groups)[groups] > 1
        candidates, groups = candidates[repeated], groups[repeated]
        if not len(candidates):
            return first
    _, starts, indexes = np.unique(groups, return_index=True, return_inverse=True)
    first[candidates] = candidates[starts][indexes]
    return first


def count_duplicates(values: Sequence[Array]) -> Duplicates:
    rows = len(values[0])
    copies = int((first_copies(values) != np.arange(rows)).sum())
    if not copies:
        return Duplicates(rows=0, expected_by_chance=0)
    columns = [pd.factorize(column)[0] + 1 for column in values]
    expected = rows * (1 - (1 - _chance_alike(columns)) ** ((rows - 1) / 2))
    is_coarse = rows * (rows - 1) / 2 * _chance_alike_in_detail(columns) > 1
    return Duplicates(
        rows=copies,
        expected_by_chance=expected,
        of_usual_rows=_copies_of_usual_rows(columns) if is_coarse else 0,
    )


def _copies_of_usual_rows(columns: list[Array]) -> int:
    """A row is usual if another differs from it in one column alone.

    Coarse columns that go together, as in a questionnaire, crowd the rows around a few patterns.
    Those recur by chance, while a fault copies unusual rows too.
    """
    weights = np.random.default_rng(0).integers(2**64, size=len(columns), dtype=np.uint64)
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for codes, weight in zip(columns, weights, strict=True):
        hashes += codes.astype(np.uint64) * weight
    hashes, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    is_usual = np.zeros(len(first), dtype=bool)
    for codes, weight in zip(columns, weights, strict=True):
        is_usual |= pd.Index(hashes - codes[first].astype(np.uint64) * weight).duplicated(False)
    return int((counts[is_usual] - 1).sum())


def rows_in_both(
    typed: TypedTable, first_rows: int, target: Target, features: Features
) -> tuple[Array, float]:
    """Which rows after the `first_rows` repeat one of those, and how many would by chance."""
    rows = len(target.values)
    pairs = first_rows * (rows - first_rows)
    used = (target.values, *(found.column.values for found in features.used))
    columns = [pd.factorize(values)[0] + 1 for values in used]
    if pairs * _chance_alike_in_detail(columns) > RARE_BY_CHANCE:
        # Coarse features cannot tell a copy from a similar row, but a name or a date can.
        telling = [c.name for c in features.set_aside if c.reason in _TELLING]
        others = (cells for cells in typed.table.columns if cells.name in telling)
        columns += [_codes(typed, c) for c in others if c.filled[first_rows:].any()]
    first = first_copies(columns)
    expected = pairs * _chance_alike_in_detail(columns)
    if expected > RARE_BY_CHANCE:
        # A new row is as likely to have a copy in the first table as one of its own rows is.
        copied = pd.Index(first[:first_rows]).duplicated(keep=False).mean()
        expected = max(RARE_BY_CHANCE, float(copied) * (rows - first_rows))
    return (first < first_rows) & (np.arange(rows) >= first_rows), expected


def _chance_equal(codes: Array) -> float:
    return float(((np.bincount(codes) / len(codes)) ** 2).sum())


def _chance_alike_in_detail(columns: list[Array]) -> float:
    """Coarse columns count for nothing, as answers of yes or no often all go together."""
    return float(np.prod([chance for chance in map(_chance_equal, columns) if chance < _COARSE]))


def _chance_alike(columns: list[Array]) -> float:
    """That two rows agree throughout, were the columns independent.

    Among coarse columns the least repetitive is left out, as a target follows from the others.
    """
    alike = sorted(map(_chance_equal, columns))
    coarse = [chance for chance in alike if chance >= _COARSE]
    return float(np.prod(alike[1:] if len(coarse) == len(alike) else alike))


def _codes(typed: TypedTable, cells: Cells) -> Array:
    numbers = typed.numbers[cells.name]
    codes: Array = (
        cells.as_text.codes[0] if numbers.unread.any() else pd.factorize(numbers.values)[0]
    )
    return codes + 1
