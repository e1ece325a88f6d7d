"""Count rows that repeat another in every column."""

import numpy as np
import pandas as pd

from mkreport.catalog.resamples import Array
from mkreport.inputs.kinds import ColumnReader
from mkreport.inputs.table import Cells
from mkreport.results.data import Duplicates


def count_duplicates(reader: ColumnReader) -> Duplicates:
    rows = len(reader.table)
    candidates = np.arange(rows)
    groups = np.zeros(rows, dtype=np.int64)
    columns = []
    for cells in reader.table.columns:
        codes = _codes(reader, cells)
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


def _codes(reader: ColumnReader, cells: Cells) -> Array:
    numbers = reader.numbers[cells.name]
    codes: Array = cells.codes[0] if numbers.unread.any() else pd.factorize(numbers.values)[0]
    return codes + 1
