"""A pandas DataFrame to a table."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkreport.reading.limits import LARGEST_EXACT
from mkreport.reading.table import Cells, Table, check_names
from mkreport.results.data import Reading
from mkreport.text import label_of


def table_of(frame: Any, reading: Reading) -> Table:
    names = [column_name(name, place) for place, name in enumerate(frame.columns)]
    check_names(names)
    columns = tuple(_cells(name, frame.iloc[:, place]) for place, name in enumerate(names))
    table = Table(columns, np.arange(1, len(frame) + 1), reading)
    filled = np.zeros(len(frame), dtype=bool)
    for cells in columns:
        filled |= cells.filled
    return table.take(np.flatnonzero(filled))


def column_name(name: object, place: int) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(label_of(part) for part in parts).strip() or f"column_{place + 1}"


def _cells(name: str, series: Any) -> Cells:
    kind = series.dtype.kind
    no_text = pa.nulls(len(series), pa.large_string())
    if kind in "iuf":
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
        if kind == "f" or not np.any(np.abs(numbers) >= LARGEST_EXACT):
            return Cells(name, no_text, numbers)
    if kind == "m":
        return Cells(name, no_text, series.dt.total_seconds().to_numpy(float, na_value=np.nan))
    if kind == "M":
        moments = pd.to_datetime(series, utc=True).dt.tz_localize(None)
        return Cells(name, pa.array(moments).cast(pa.large_string()), declared="date")
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):  # cells that hold lists or dicts
        codes, distinct = pd.factorize(series.astype(object).map(str, na_action="ignore"))
    values = list(distinct)
    texts = pa.array([label_of(value) or None for value in values] + [None], pa.large_string())
    text = texts.take(np.where(codes < 0, len(values), codes))
    if values and all(isinstance(value, datetime.date | pd.Period) for value in values):
        return Cells(name, text, declared="date")
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    return Cells(name, text, declared="category" if is_category else None)
