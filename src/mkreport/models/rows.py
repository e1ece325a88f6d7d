"""What a model is given: some rows of a table's features."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset
from mkreport.reading.column import GAP, Column
from mkreport.text import label_of


@dataclass(frozen=True, eq=False)
class FeatureRows:
    """The table is shared between splits, and a column's rows are only copied when asked for."""

    columns: Mapping[str, Column]
    rows: Array
    # For an estimator that does its own preprocessing: the columns that it gets, in order, and
    # those columns as the caller had them, where the table came from a DataFrame.
    own_names: Sequence[str]
    own_frame: Any = None

    @classmethod
    def of_dataset(cls, dataset: Dataset, rows: Array) -> Self:
        columns = {column.name: column for column in dataset.features}
        return cls(columns, rows, [c.name for c in dataset.own_features], dataset.own_frame)

    @classmethod
    def of_frame(cls, frame: Any, categories: Collection[str] = ()) -> Self:
        """A column is a category if it is named as one, or holds anything but numbers."""
        columns = {
            str(name): _column_of(str(name), series, str(name) in categories)
            for name, series in frame.items()
        }
        return cls(columns, np.arange(len(frame)), list(columns), frame)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Column:
        column = self.columns[name]
        return Column(name, column.values[self.rows], column.levels)

    def take(self, places: Array | slice) -> Self:
        return replace(self, rows=self.rows[places])

    def frame(self, names: Sequence[str] | None = None) -> Any:
        """Those columns, by default `own_names`, as the caller had them."""
        names = self.own_names if names is None else names
        if self.own_frame is None:
            return pd.DataFrame({name: _plain_values(self[name]) for name in names})
        places = [self.own_names.index(name) for name in names]
        return self.own_frame.iloc[self.rows, places].reset_index(drop=True)


def _plain_values(column: Column) -> Array:
    if column.levels is None:
        return column.values
    labels: Array = np.array([*column.levels, np.nan], dtype=object)[column.values]
    return labels


def _column_of(name: str, series: Any, is_category: bool) -> Column:
    if series.dtype.kind in "iuf" and not is_category:
        return Column(name, series.to_numpy(dtype=float, na_value=np.nan))
    codes, distinct = pd.factorize(series)
    levels, places = np.unique([label_of(value) for value in distinct], return_inverse=True)
    return Column(name, np.append(places, GAP)[codes], tuple(levels.tolist()))
