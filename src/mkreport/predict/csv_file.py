"""Writes columns as CSV that a spreadsheet opens correctly, with formulas escaped."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output, Task
from mkreport.text import match_key

_FORMULA = r"^[\s\pZ]*[=+\-@＝＋－＠]|^[\t\r]"
# With its marks, and perhaps a currency or a percent sign. None of these can call or name anything.
_NEGATIVE_NUMBER = r"^-\p{Sc}?\pZ?[.,]?\d[\d.,'\pZ]*(?:[eE][-+]?\d+)?\pZ?[%\p{Sc}]?$"
# Some locales split at a semicolon or a tab.
_NEEDS_QUOTES = r'[",;\t\r\n]'
_LARGEST_WHOLE = 2.0**63
_SUFFIX = "_mkreport"
_CELLS_PER_SPAN = 500_000
_FEWEST_DIGITS, _MOST_DECIMALS = 3, 300


def csv_parts(names: Sequence[str], parts: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """The header, after the mark by which Excel recognises UTF-8, and each part's columns."""
    yield codecs.BOM_UTF8 + _lines([pa.array([name]) for name in names])
    yield from map(_lines, parts)


def _lines(columns: Iterable[Any]) -> bytes:
    """The CSV lines of NumPy or Arrow arrays of one length."""
    fields = [
        _fields(pa.array(c, from_pandas=True) if isinstance(c, np.ndarray) else c) for c in columns
    ]
    fields[-1] = _joined(fields[-1], "\r\n")
    rows = _joined(*fields, between=",")
    whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
    return bytes(pc.binary_join(whole, pa.scalar("", pa.large_string()))[0].as_buffer())


def typed(cells: Cells, span: slice = slice(None)) -> Any:
    """The cells' own text or, where the source stored only a number, that number's."""
    text = cells.text[span].cast(pa.large_string())
    if cells.declared == "date":  # a spreadsheet shows 10:30:00.000 as 30:00.0
        text = pc.replace_substring_regex(text, r"(:\d\d)\.0+$", r"\1")
    if cells.native is None:
        return text
    return pc.coalesce(text, _number_text(pa.array(cells.native[span], from_pandas=True)))


def _number_text(numbers: Any) -> Any:
    """The shortest text that reads back the same. A long identifier gets no exponent."""
    values = numbers.to_numpy(zero_copy_only=False)
    is_whole = (np.abs(values) < _LARGEST_WHOLE) & (values == np.floor(values))
    wholes = pa.array(np.where(is_whole, values, 0).astype(np.int64)).cast(pa.large_string())
    return pc.if_else(pa.array(is_whole), wholes, numbers.cast(pa.large_string()))


def _fields(column: Any) -> Any:
    text = column.cast(pa.large_string()).fill_null("")
    if pa.types.is_primitive(column.type) or _are_plain_numbers(text):
        return text
    is_formula = pc.match_substring_regex(text, _FORMULA)
    if pc.any(is_formula).as_py():
        is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, _NEGATIVE_NUMBER))
        text = pc.if_else(is_formula, _joined("'", text), text)
    needs_quotes = pc.match_substring_regex(text, _NEEDS_QUOTES)
    if pc.any(needs_quotes).as_py():
        quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(needs_quotes, quoted, text)
    return text


def _are_plain_numbers(text: Any) -> bool:
    """Whether no cell needs escaping: a test several times quicker than the patterns."""
    rest = pc.ascii_rtrim(text, "0123456789.")
    is_negative = pc.and_(pc.equal(rest, "-"), pc.not_equal(text, "-"))
    return bool(pc.all(pc.or_(pc.equal(rest, ""), is_negative)).as_py())


def _joined(*parts: Any, between: str = "") -> Any:
    given = (
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, between)
    )
    return pc.binary_join_element_wise(*given)


def spans(rows: int, width: int) -> list[slice]:
    """Slices that cut a long table into parts, to bound the memory."""
    step = _CELLS_PER_SPAN // max(width, 10)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def prediction_columns(
    task: Task,
    classes: Sequence[object],
    found: Output,
    limits: tuple[Array, Array] | None,
    exposure: Array | None = None,
) -> dict[str, Any]:
    """Each prediction with its interval or probabilities. `classes` has what to show for each."""
    columns = {"predicted": task.decoded(found.values, classes)}
    if exposure is not None:
        columns = {"rate": found.values, "predicted": found.values * exposure}
    if limits is not None:
        columns["low"], columns["high"] = limits
    if found.probabilities is not None:
        for label, column in zip(task.classes, found.probabilities.T, strict=True):
            columns[f"probability_{label}"] = column
    return columns


def rounded_columns(columns: dict[str, Any], decimals: int) -> dict[str, Any]:
    """Figures to that many decimals, or to more where a small one would keep under three digits."""

    def rounded(values: Array) -> Array:
        sizes = np.log10(np.abs(values), where=values != 0, out=np.zeros(len(values)))
        places = (_FEWEST_DIGITS - 1 - np.floor(sizes)).clip(max=decimals + 2 * _FEWEST_DIGITS)
        scale = 10.0 ** places.clip(decimals, _MOST_DECIMALS)
        found: Array = np.rint(values * scale) / scale + 0.0
        return found

    return {
        name: rounded(c) if isinstance(c, np.ndarray) and c.dtype.kind == "f" else c
        for name, c in columns.items()
    }


def frame_of(parts: Iterable[dict[str, Any]], index: Any) -> Any:
    """The columns of those spans as one DataFrame, on `index` if it is given."""

    def series(column: Any) -> Any:
        return column if isinstance(column, np.ndarray) else column.to_pandas()

    frames = [pd.DataFrame({name: series(c) for name, c in part.items()}) for part in parts]
    frame = pd.concat(frames, ignore_index=True)
    return frame if index is None else frame.set_axis(index)


def free_names(added: Iterable[str], taken: Iterable[str]) -> list[str]:
    """The added names, with a suffix on any that is taken, whatever its letter case."""
    keys, names = set(map(match_key, taken)), []
    for name in added:
        free = name
        while match_key(free) in keys:
            free += _SUFFIX
        names.append(free)
    return names
