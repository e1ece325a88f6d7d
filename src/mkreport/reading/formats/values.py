"""Python values and pandas frames to cells. What was stored as a number is never parsed as text."""

import datetime
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.formats.columns import column_name, with_distinct_names
from mkreport.reading.limits import LARGEST_EXACT
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.stats.resamples import Array
from mkreport.text import label_of, match_key

_NUMBERS = (int, float, Decimal, np.integer, np.floating)
_NOT_NUMBERS = (bool, np.timedelta64)


def cells_of(name: str, values: Sequence[Any]) -> Cells:
    """Python values of any mix of types, with None where one is missing."""
    types = set(map(type, values)) - {type(None)}

    def all_are(*wanted: type) -> bool:
        return bool(types) and all(issubclass(found, wanted) for found in types)

    if all_are(str):
        return Cells(name, _as_text(values))
    if all_are(datetime.date, pd.Period):
        # With its offset, a time keeps both its order and the hour on its own clock.
        dates = [None if value is None else str(value) for value in values]
        return Cells(name, _as_text(dates), declared="date")
    if all_are(datetime.timedelta):
        seconds = [None if value is None else value.total_seconds() for value in values]
        return Cells.of_numbers(name, np.array(seconds, float), declared="duration")
    if all_are(float, Decimal, np.floating) or (
        all_are(*_NUMBERS) and types.isdisjoint(_NOT_NUMBERS) and _are_small(values)
    ):
        return Cells.of_numbers(name, np.array(values, float))
    texts = [None if value is None else label_of(value) for value in values]
    if all_are(int, np.integer):  # long identifiers, or booleans
        return Cells(name, _as_text(texts))
    native = np.array([value if _is_exact(value) else np.nan for value in values], float)
    return Cells(name, _as_text(texts), None if np.isnan(native).all() else native)


def table_of(frame: Any, reading: Reading) -> Table:
    """Row for row, so with any empty ones."""
    columns = (
        series_cells(column_name(name, place), frame.iloc[:, place])
        for place, name in enumerate(frame.columns)
    )
    return Table(with_distinct_names(columns), np.arange(1, len(frame) + 1), reading)


def with_index_levels(frame: Any, wanted: Iterable[str]) -> Any:
    """The frame, with any wanted level of its index as a column."""
    present = (column_name(name, place) for place, name in enumerate(frame.columns))
    lacking = set(map(match_key, wanted)) - set(map(match_key, present))
    levels = [name for name in frame.index.names if name and match_key(str(name)) in lacking]
    return frame.reset_index(level=levels) if levels else frame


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


def category_cells(name: str, labels: Sequence[Any]) -> Cells:
    texts = [None if label is None else label_of(label) for label in labels]
    return Cells(name, _as_text(texts), declared="category")


def clock_text(seconds: float) -> str:
    """A length of time as a spreadsheet shows it, and as its CSV export holds it."""
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    sign = "-" if seconds < 0 else ""
    return f"{sign}{hours}:{minutes:02}:{rest:06.3f}".removesuffix(".000")


def trimmed(text: Any) -> Any:
    """Without padding, and null where nothing else is left."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.equal(text, ""), None, text)


def widened(singles: Array) -> Array:
    """Single-precision numbers as they were written: 0.1, and not 0.10000000149."""
    doubles: Array = pa.array(singles).cast(pa.large_string()).cast(pa.float64()).to_numpy()
    return doubles


def _as_text(values: Sequence[str | None]) -> Any:
    try:
        return trimmed(pa.array(values, pa.large_string()))
    except UnicodeError:  # half of a surrogate pair
        return _as_text([value and label_of(value) for value in values])


def _are_small(numbers: Sequence[Any]) -> bool:
    try:
        return not np.any(np.abs(np.array(numbers, float)) >= LARGEST_EXACT)
    except OverflowError:
        return False


def _is_exact(value: Any) -> bool:
    """Whether it is a number that a float holds."""
    if isinstance(value, _NOT_NUMBERS) or not isinstance(value, _NUMBERS):
        return False
    return not isinstance(value, int | np.integer) or abs(int(value)) < LARGEST_EXACT
