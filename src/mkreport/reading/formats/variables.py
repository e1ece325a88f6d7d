"""Fetch the variables of an SPSS, Stata or SAS file. This runs in isolation."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyreadstat

from mkreport.errors import MkreportError
from mkreport.reading.formats.isolation import allow
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns

# What the reader needs for each cell, and the most that a byte of the file can stand for.
_MEMORY_PER_CELL, _MOST_PER_BYTE = 80, 5_000
# pyreadstat knows only some formats of dates, and wraps a duration round at 24 hours.
_OPTIONS = {"output_format": "dict", "disable_datetime_conversion": True}
_UNICODE_STATA = re.compile(rb"<stata_dta><header><release>(?!117)")
_TRANSPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS.{57}", re.DOTALL)


@dataclass(frozen=True)
class Variable:
    name: str
    label: str | None
    # An array of numbers, or a list of texts. Declared missing values are gaps.
    values: Any
    value_labels: dict[Any, str]
    nominal: bool
    # How the program displays it, such as "%td" or "DTIME11".
    format: str


def fetch_variables(reader: str, content: bytes, encoding: str | None) -> list[Variable]:
    """`reader` names one of pyreadstat's functions."""
    allow(len(content) * _MEMORY_PER_CELL)
    if encoding is None:
        return _variables(reader, content)
    # A file in Unicode says so, and the encoding is then meant for another table.
    with suppress(UnicodeError, pyreadstat.ReadstatError):
        meta = getattr(pyreadstat, reader)(io.BytesIO(content), metadataonly=True, **_OPTIONS)[1]
        if meta.file_encoding == "UTF-8" or _UNICODE_STATA.match(content):
            return _variables(reader, content)
    return _variables(reader, content, encoding=encoding)


def _variables(reader: str, content: bytes, **options: Any) -> list[Variable]:
    options |= _OPTIONS
    read = getattr(pyreadstat, reader)
    _, meta = read(io.BytesIO(content), metadataonly=True, **options)
    check_columns(meta.number_columns)
    if reader == "read_xport":
        _check_is_whole(content, sum(meta.variable_storage_width.values()))
    # Some writers do not state the number of rows.
    cells = (meta.number_rows or 0) * meta.number_columns
    check_bytes(cells * BYTES_PER_CELL)
    allow(
        max(
            min(cells * _MEMORY_PER_CELL, len(content) * _MOST_PER_BYTE),
            len(content) * _MEMORY_PER_CELL,
        )
    )
    columns, meta = read(io.BytesIO(content), **options)
    return [
        Variable(
            name,
            meta.column_names_to_labels.get(name),
            _packed(columns.pop(name), meta.readstat_variable_types[name]),
            dict(meta.variable_value_labels.get(name, {})),
            meta.variable_measure.get(name) == "nominal",
            meta.original_variable_types.get(name) or "",
        )
        for name in meta.column_names
    ]


def _check_is_whole(content: bytes, row_bytes: int) -> None:
    """A SAS transport file states no number of rows, but it pads its last to 80 bytes."""
    first, *others = _TRANSPORT_ROWS.finditer(content)
    if others:
        raise MkreportError("it holds several tables. Export the one that you want on its own.")
    rest = (len(content) - first.end()) % row_bytes
    if len(content) % 80 or content[len(content) - rest :].strip(b" \0"):
        raise ValueError("it is cut short")


def _packed(values: Any, stored_as: str) -> Any:
    if all(value is None or isinstance(value, int | float) for value in values):
        return np.array(values, np.float32 if stored_as == "float" else float)
    return [None if value != value else value for value in values]  # NaN among texts
