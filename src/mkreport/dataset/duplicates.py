"""Rows that are not independent: exact copies, and rows that share an id."""

import numpy as np
import pandas as pd

from mkreport.catalog.resamples import Array
from mkreport.dataset.target import Target
from mkreport.reading.column import Column
from mkreport.reading.table import Cells
from mkreport.reading.typed import TypedTable
from mkreport.results.data import Duplicates, RepeatedId, SetAside

# A category column with this many values, and at most this many rows to each, acts as an id.
_FEWEST_IDS = 30
_MOST_ROWS_PER_ID = 20


def count_duplicates(typed: TypedTable) -> Duplicates:
    rows = len(typed.table)
    candidates = np.arange(rows)
    groups = np.zeros(rows, dtype=np.int64)
    columns = []
    for cells in typed.table.columns:
        codes = _codes(typed, cells)
        columns.append(codes)
        groups = pd.factorize(groups * (rows + 1) + codes[candidates])[0]
        repeated = np.bincount(groups)[groups] > 1
        candidates, groups = candidates[repeated], groups[repeated]
        if len(candidates) == 0:
            return Duplicates(rows=0, expected_by_chance=0)
    # Rows of a few coarse columns repeat by themselves. This is how often, were the columns
    # independent; the least repetitive is left out because a target follows from the others.
    alike = sorted(float(((np.bincount(codes) / rows) ** 2).sum()) for codes in columns)
    coarse = [chance for chance in alike if chance >= 0.05]
    chance_alike = float(np.prod(alike[1:] if len(coarse) == len(alike) else alike))
    expected = rows * (1 - (1 - chance_alike) ** ((rows - 1) / 2))
    return Duplicates(rows=len(candidates) - len(np.unique(groups)), expected_by_chance=expected)


def repeated_ids(
    typed: TypedTable,
    target: Target,
    features: tuple[Column, ...],
    set_aside: tuple[SetAside, ...],
) -> tuple[RepeatedId, ...]:
    fewest = max(_FEWEST_IDS, len(typed.table) / _MOST_ROWS_PER_ID)
    names = [column.name for column in set_aside if column.reason == "identifier"]
    names += [column.name for column in features if len(column.levels or ()) >= fewest]
    found = []
    for name in names:
        codes = _codes(typed, typed.table.find(name, "an id"))
        rows = np.flatnonzero(codes)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        shared = np.diff(codes[rows]) == 0
        if not shared.any():
            continue
        one, next_one = target.values[rows[:-1][shared]], target.values[rows[1:][shared]]
        if target.classes:
            shares = np.bincount(target.values) / len(codes)
            unlike = np.mean(one != next_one) / (1 - shares @ shares)
        else:
            unlike = np.mean((one - next_one) ** 2) / (2 * target.values.var())
        distinct = len(codes) - int(shared.sum())
        found.append(RepeatedId(column=name, distinct=distinct, likeness=1 - unlike))
    return tuple(found)


def _codes(typed: TypedTable, cells: Cells) -> Array:
    numbers = typed.numbers[cells.name]
    codes: Array = cells.codes[0] if numbers.unread.any() else pd.factorize(numbers.values)[0]
    return codes + 1
