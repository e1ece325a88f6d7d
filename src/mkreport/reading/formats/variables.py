"""Fetch the variables of an SPSS, Stata or SAS file. This runs in isolation."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyreadstat

from mkreport.reading.formats.isolation import allow
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns

# What the reader needs for each cell, and the most that a byte of the file can stand for.
_MEMORY_PER_CELL, _MOST_PER_BYTE = 80, 5_000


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
    if encoding is None:
        return _variables(reader, content)
    try:  # the encoding may have been given for another table
        return _variables(reader, content, encoding="utf-8")
    except (UnicodeError, pyreadstat.ReadstatError):
        return _variables(reader, content, encoding=encoding)


def _variables(reader: str, content: bytes, **options: Any) -> list[Variable]:
    # pyreadstat knows only some formats of dates, and wraps a duration round at 24 hours.
    options |= {"output_format": "dict", "disable_datetime_conversion": True}
    read = getattr(pyreadstat, reader)
    allow(len(content) * _MEMORY_PER_CELL)
    _, meta = read(io.BytesIO(content), metadataonly=True, **options)
    check_columns(meta.number_columns)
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


def _packed(values: Any, stored_as: str) -> Any:
    if all(value is None or isinstance(value, int | float) for value in values):
        return np.array(values, np.float32 if stored_as == "float" else float)
    return [None if value != value else value for value in values]  # NaN among texts
