"""A pandas DataFrame to a table."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkreport.reading.formats.columns import column_name, table_from
from mkreport.reading.formats.values import category_cells, cells_of, widened
from mkreport.reading.limits import LARGEST_EXACT
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading

__all__ = ["column_name", "series_cells", "table_of"]


def table_of(frame: Any, reading: Reading) -> Table:
    columns = (
        series_cells(column_name(name, place), frame.iloc[:, place])
        for place, name in enumerate(frame.columns)
    )
    return table_from(columns, np.arange(1, len(frame) + 1), reading)


def series_cells(name: str, series: Any) -> Cells:
    kind = series.dtype.kind
    if kind in "iuf":
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
        if kind == "f" and getattr(series.dtype, "itemsize", None) == 4:
            numbers = widened(numbers.astype(np.float32))
        if kind == "f" or not np.any(np.abs(numbers) >= LARGEST_EXACT):
            return Cells.of_numbers(name, numbers)
    if kind == "m":
        seconds = series.dt.total_seconds().to_numpy(float, na_value=np.nan)
        return Cells.of_numbers(name, seconds, declared="duration")
    if kind == "M":
        moments = pd.to_datetime(series, utc=True).dt.tz_localize(None)
        if zone := getattr(getattr(series.dtype, "pyarrow_dtype", series.dtype), "tz", None):
            # With its offset, a time keeps both its order and the hour on its own clock.
            moments = moments.dt.tz_localize("UTC").dt.tz_convert(zone)
        return Cells(name, pa.array(moments).cast(pa.large_string()), declared="date")
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):  # cells that hold lists or dicts
        codes, distinct = pd.factorize(series.astype(object).map(str, na_action="ignore"))
    values = [*distinct, None]
    cells = cells_of(name, values)
    if isinstance(series.dtype, pd.CategoricalDtype) and cells.declared != "date":
        cells = category_cells(name, values)
    return cells.take(np.where(codes < 0, len(distinct), codes))
