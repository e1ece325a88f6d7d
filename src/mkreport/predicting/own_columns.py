"""New rows for an estimator that takes a frame: the names and dtypes that it was fitted on."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mkreport.predicting.typical import Usual
from mkreport.reading.column import GAP, Column
from mkreport.reading.table import Cells


@dataclass(frozen=True, eq=False)
class OwnColumn:
    name: Hashable
    dtype: Any
    typical: Any
    # For a category: every value that training saw, and one for each level.
    seen: tuple[Any, ...] = ()
    by_level: tuple[Any, ...] = ()

    @classmethod
    def of(cls, series: Any, column: Column) -> Self:
        """`series` is the training column as the estimator got it, and `column` as it was read."""
        typical = series.iloc[Usual.of(column).row]
        if column.levels is None:
            return cls(series.name, series.dtype, typical)
        codes, rows = np.unique(column.values, return_index=True)
        by_code = dict(zip(codes.tolist(), series.iloc[rows], strict=True))
        by_level = tuple(by_code.get(code, level) for code, level in enumerate(column.levels))
        return cls(series.name, series.dtype, typical, tuple(series.dropna().unique()), by_level)

    def series(self, column: Column, cells: Cells, given: Any = None) -> Any:
        """`given` is the caller's own column, where the new rows came as a frame."""
        if column.levels is not None:
            return self._cast(self._categories(column, cells, given))
        if given is not None and given.dtype.kind in "iuf" and self.dtype.kind in "iuf":
            return given
        if isinstance(self.typical, str):
            return self._cast(pd.Series([text or np.nan for text in cells.as_typed()]))
        numbers = pd.Series(column.values)
        if self.dtype.kind == "m":
            return pd.to_timedelta(numbers, unit="s")
        return numbers if self.dtype.kind in "iu" and (numbers % 1).any() else self._cast(numbers)

    def _categories(self, column: Column, cells: Cells, given: Any) -> Any:
        """A value that training saw is kept, and another spelling of a level takes training's."""
        unseen = list((column.levels or ())[len(self.by_level) :])
        if self.dtype.kind in "iuf":
            unseen = pd.to_numeric(pd.Series(unseen, dtype=object), errors="coerce").tolist()
        known = pd.Series([*self.by_level, *unseen, np.nan], dtype=object)
        codes = np.where(column.values == GAP, len(known) - 1, column.values)
        values = known.take(codes).reset_index(drop=True)
        written = pd.Series(cells.as_typed() if given is None else given).astype(object)
        return values.mask(written.isin(self.seen), written)

    def _cast(self, series: Any) -> Any:
        if isinstance(self.dtype, pd.CategoricalDtype):
            return series.where(series.isin(self.dtype.categories)).astype(self.dtype)
        if self.dtype.kind == "b" and not series.dropna().isin([False, True]).all():
            return series
        if self.dtype == np.dtype(bool) and series.isna().any():
            return series
        with suppress(TypeError, ValueError):  # such as a gap among whole numbers
            return series.astype(self.dtype)
        return series.infer_objects()
