"""A pandas or Polars DataFrame, or a Parquet file, to a table."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkreport.errors import MkreportError, cause_of
from mkreport.reading.limits import BYTES_PER_CELL, LARGEST_EXACT, check_bytes, check_columns
from mkreport.reading.table import Cells, Table, check_names
from mkreport.results.data import Reading
from mkreport.spec.schema import Spec
from mkreport.text import label_of, match_key


def read_parquet(content: bytes) -> Any:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        meta = file.metadata
        check_columns(meta.num_columns)
        check_bytes(meta.num_rows * meta.num_columns * BYTES_PER_CELL)
        check_bytes(sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)))
        return file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise MkreportError(
            f"it cannot be read as Parquet ({cause_of(error)}). Export it again."
        ) from error


def as_pandas(frame: Any, spec: Spec) -> Any:
    """A new frame with a plain index, and with any index level that the spec names as a column."""
    if not isinstance(frame, pd.DataFrame):
        if not (hasattr(frame, "to_pandas") and hasattr(frame, "columns")):
            raise MkreportError(
                "the source must be a pandas or Polars DataFrame, a path or an example's name, "
                f"not {type(frame).__name__}."
            )
        frame = frame.to_pandas()
    check_columns(frame.shape[1])
    check_bytes(frame.size * BYTES_PER_CELL)
    data, evaluation = spec.data, spec.evaluation
    roles = (data.target, evaluation.time, evaluation.group, *data.segments, *(data.features or ()))
    wanted = {match_key(name) for name in roles if name} - {match_key(str(c)) for c in frame}
    levels = [name for name in frame.index.names if name and match_key(str(name)) in wanted]
    return (frame.reset_index(level=levels) if levels else frame).reset_index(drop=True)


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
