"""The columns that both files add, and the names that they get beside a table's own."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.predicting.ranges import Ranges
from mkreport.text import match_key

_SUFFIX = "_mkreport"
_CELLS_PER_SPAN = 500_000


def spans(rows: int, width: int) -> list[slice]:
    """A long table is worked on in parts, which bounds the memory."""
    step = _CELLS_PER_SPAN // max(width, 10)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def prediction_columns(
    dataset: Dataset, found: Predictions, ranges: Ranges | None
) -> dict[str, Any]:
    columns = {"predicted": target_column(dataset, found.values)}
    if ranges is not None:
        low, high = ranges.around(found.values)
        columns |= {"low": pa.array(low), "high": pa.array(high)}
    if found.probabilities is not None:
        for label, column in zip(dataset.summary.classes, found.probabilities.T, strict=True):
            columns[f"probability_{label}"] = pa.array(column)
    return columns


def target_column(dataset: Dataset, values: Array) -> Any:
    """Numbers, or classes as a dictionary of their labels."""
    if not dataset.class_count:
        return pa.array(values)
    return pa.DictionaryArray.from_arrays(pa.array(values), pa.array(dataset.summary.classes))


def free_names(added: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Letter case does not tell names apart, in a spreadsheet's lookups or in mkreport."""
    keys, names = set(map(match_key, taken)), []
    for name in added:
        free = name
        while match_key(free) in keys:
            free += _SUFFIX
        names.append(free)
    return names
