"""The table's own columns as a DataFrame, for an estimator that does its own preprocessing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mkreport.reading.schema import frame_columns
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.text import match_key


def of_file(typed: TypedTable, columns: Sequence[TypedColumn]) -> Any:
    """Typed as pandas would read them: a model fitted elsewhere knows a code as a number."""

    def dtype(name: str, levels: tuple[str, ...] | None) -> Any:
        if levels and set(map(match_key, levels)) <= {"true", "false"}:
            return np.dtype(bool)
        return np.dtype(object if levels and typed.numbers[name].unread.any() else np.int64)

    found = (each.column for each in columns)
    return pd.DataFrame({c.name: _in_dtype(typed, c.name, dtype(c.name, c.levels)) for c in found})


def followed_by(own: Any, names: Sequence[str], second: Any, later: TypedTable) -> Any:
    """A caller's own columns, followed by the second table's under the same labels."""
    if second is not None:
        rows = frame_columns(second, names).iloc[later.table.lines - 1]
    else:
        pairs = zip(names, own.dtypes, strict=True)
        rows = pd.DataFrame({name: _in_dtype(later, name, dtype) for name, dtype in pairs})
    both = pd.concat([own, rows.set_axis(own.columns, axis=1)], ignore_index=True)
    return both.astype(dict.fromkeys(own.select_dtypes("category"), "category"))


def _in_dtype(typed: TypedTable, name: str, dtype: Any) -> Any:
    """A file's column, as near as may be to the way that the caller's frame holds it."""
    kind = getattr(dtype, "categories", dtype)
    kind = getattr(kind, "dtype", kind).kind
    if kind in "iuf":
        values = typed.numbers[name].values
        return values.astype(np.int64) if kind != "f" and np.all(values % 1 == 0) else values
    texts = pd.Series([text or np.nan for text in typed.table.find(name, "a feature").as_typed()])
    if kind == "b":
        return texts.map(lambda text: match_key(text) in ("true", "1"), na_action="ignore")
    return pd.to_datetime(texts, format="ISO8601", errors="coerce") if kind == "M" else texts
