"""A Parquet file to a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from mkreport.errors import MkreportError, cause_of
from mkreport.reading.formats.columns import column_name, table_from
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import cells_of, series_cells, trimmed
from mkreport.reading.limits import BYTES_PER_CELL, LARGEST_EXACT, check_bytes, check_columns
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading

_BATCH_ROWS, _SMALL_BATCH_ROWS = 32_768, 512
_UNNAMED_INDEX = "__index_level_"


def read_parquet(content: bytes, request: Request) -> Table:
    try:
        file = _opened(content)
        _check_stated_size(file)
        stored = _read_within_limits(content, file)
        columns = list(_columns(stored, file.schema_arrow))
    except (MkreportError, MemoryError):
        raise
    except Exception as error:  # damage surfaces as almost any type
        raise MkreportError(
            f"it cannot be read as Parquet ({cause_of(error)}). Export it again."
        ) from error
    return table_from(columns, np.arange(1, len(stored) + 1), Reading(format="parquet"))


def _opened(content: bytes, **options: Any) -> Any:
    # In nanoseconds, the INT96 times of Spark and Hive would wrap round after the year 2262.
    return ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us", **options)


def _chunks(meta: Any, place: int) -> list[Any]:
    return [meta.row_group(group).column(place) for group in _filled_groups(meta)]


def _filled_groups(meta: Any) -> list[int]:
    return [group for group in range(meta.num_row_groups) if meta.row_group(group).num_rows > 0]


def _check_stated_size(file: Any) -> None:
    meta = file.metadata
    check_columns(meta.num_columns)
    check_bytes(meta.num_rows * meta.num_columns * BYTES_PER_CELL)
    check_bytes(sum(meta.row_group(group).total_byte_size for group in _filled_groups(meta)))
    # A damaged description of a chunk raises when a row is read, but aborts when it is asked for.
    for group in _filled_groups(meta):
        next(file.iter_batches(1, [group], use_threads=False))
    size = 0
    for place in range(meta.num_columns):
        width = max(meta.schema.column(place).length, BYTES_PER_CELL)
        size += sum(
            max(chunk.num_values * width, chunk.total_uncompressed_size)
            for chunk in _chunks(meta, place)
        )
    check_bytes(size)


def _read_within_limits(content: bytes, file: Any) -> Any:
    """The stated size counts a repeated text once, so texts stay coded until they are measured."""
    meta = file.metadata
    texts = [
        p for p in range(meta.num_columns) if meta.schema.column(p).physical_type == "BYTE_ARRAY"
    ]
    coded = [
        meta.schema.column(place).path
        for place in texts
        if not any("DELTA" in name for chunk in _chunks(meta, place) for name in chunk.encodings)
    ]
    # Delta-encoded texts cannot stay coded, so they are measured more often.
    batch_rows = _BATCH_ROWS if len(coded) == len(texts) else _SMALL_BATCH_ROWS
    file = _opened(content, read_dictionary=coded, page_checksum_verification=True)
    batches, size = [], 0
    for group in _filled_groups(meta):
        for batch in file.iter_batches(batch_rows, [group]):
            batch.validate(full=True)
            size += sum(map(_unpacked_size, batch.columns))
            check_bytes(size)
            batches.append(batch)
    stored = pa.Table.from_batches(batches, file.schema_arrow)
    if len(stored) != meta.num_rows:
        raise ValueError(f"{len(stored):,} of its {meta.num_rows:,} rows were found")
    return stored


def _unpacked_size(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_unpacked_size, array.flatten()))
    return _unpacked_size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)


def _columns(stored: Any, schema: Any) -> Iterator[Cells]:
    """pandas keeps its index, and categoricals of numbers, in notes beside the schema."""
    notes = schema.pandas_metadata or {}
    categorical = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    categorical |= {
        column.get("field_name")
        for column in notes.get("columns", ())
        if column.get("pandas_type") == "categorical"
    }
    for index in notes.get("index_columns", ()):
        if isinstance(index, dict) and index["name"] and index["name"] not in schema.names:
            steps = index["start"] + index["step"] * np.arange(len(stored), dtype=float)
            yield Cells.of_numbers(column_name(index["name"], 0), steps)
    while any(pa.types.is_struct(field.type) for field in stored.schema):
        stored = stored.flatten()
    for place, (name, column) in enumerate(zip(stored.column_names, stored.columns, strict=True)):
        if not name.startswith(_UNNAMED_INDEX):
            yield _cells(column_name(name, place), column, name in categorical)
        elif not pa.types.is_integer(column.type):  # those are only the rows' old places
            yield _cells(f"index_{name.strip('_').rpartition('_')[2]}", column, False)


def _cells(name: str, column: Any, categorical: bool) -> Cells:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if any(test(kind) for test in (pa.types.is_string, pa.types.is_large_string)):
        text = trimmed(column.cast(pa.large_string()).combine_chunks())
        return Cells(name, text, declared="category" if categorical else None)
    if pa.types.is_binary(kind):  # some writers do not mark their text as such
        values = column.to_pylist()
        return cells_of(name, [None if v is None else v.decode(errors="replace") for v in values])
    if pa.types.is_nested(kind):
        return cells_of(name, column.to_pylist())
    if pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        exact = column.cast(pa.large_string()) if pa.types.is_decimal(kind) else column
        numbers = exact.cast(pa.float64(), safe=False).to_numpy()
        if getattr(kind, "scale", 0) == 0 and np.any(np.abs(numbers) >= LARGEST_EXACT):
            return Cells(name, column.cast(pa.large_string()).combine_chunks())
        series = pd.Series(numbers)
    else:
        series = column.to_pandas()
    return series_cells(name, series.astype("category") if categorical else series)
