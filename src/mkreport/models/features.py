"""What a model is given: some rows of a table's features, screened if there are very many."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mkreport.dataset.dataset import Dataset
from mkreport.reading.column import GAP, Column
from mkreport.stats.resamples import Array
from mkreport.text import label_of

_CUTS = np.arange(1, 5) / 5
_MOST_ROWS = 20_000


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
        return Column(name, column.values[self.rows], column.levels, column.is_text)

    def take(self, indexes: Array | slice) -> Self:
        return replace(self, rows=self.rows[indexes])

    def frame(self, names: Sequence[str] | None = None) -> Any:
        """Those columns, by default `own_names`, as the caller had them."""
        names = self.own_names if names is None else names
        if self.own_frame is None:
            return pd.DataFrame({name: _plain_values(self[name]) for name in names})
        indexes = [self.own_names.index(name) for name in names]
        return self.own_frame.iloc[self.rows, indexes].reset_index(drop=True)


def _plain_values(column: Column) -> Array:
    if column.levels is None:
        return column.values
    labels: Array = np.array([*column.levels, np.nan], dtype=object)[column.values]
    return labels


def _column_of(name: str, series: Any, is_category: bool) -> Column:
    if series.dtype.kind in "iuf" and not is_category:
        return Column(name, series.to_numpy(dtype=float, na_value=np.nan))
    codes, distinct = pd.factorize(series)
    levels, indexes = np.unique([label_of(value) for value in distinct], return_inverse=True)
    return Column(name, np.append(indexes, GAP)[codes], tuple(levels.tolist()))


def ranked_columns(features: FeatureRows, names: Sequence[str], target: Array) -> list[str]:
    """The columns by their association with the target, strongest first. Integers are classes.

    Numbers are cut into quintiles, so that a curve counts as well as a line.
    """
    is_nominal = target.dtype.kind == "i"
    step = len(features) // _MOST_ROWS + 1
    features, target = features.take(slice(None, None, step)), target[::step]
    if is_nominal:
        target = np.unique(target, return_inverse=True)[1]
    else:
        target = (target - target.mean()) / (target.std() or 1.0)
    associations = {name: _association(_bins(features[name]), target, is_nominal) for name in names}
    # Texts are all different, so this says nothing of them.
    return sorted(names, key=lambda name: (not features.columns[name].is_text, -associations[name]))


def _bins(column: Column) -> Array:
    """Each row's level or quintile, from 1; 0 for a missing value."""
    if column.levels is not None:
        return column.values + 1
    missing = column.gaps
    ordered = np.sort(column.values[~missing])
    if not len(ordered):
        return np.zeros(len(missing), dtype=int)
    # The highest value has a bin of its own, which keeps a mostly constant column divided.
    cuts = np.append(
        ordered[(_CUTS * len(ordered)).astype(int)], np.nextafter(ordered[-1], -np.inf)
    )
    return np.where(missing, 0, np.searchsorted(cuts, column.values) + 1)


def _association(bins: Array, target: Array, is_nominal: bool) -> float:
    """A χ² statistic as a normal score (Wilson and Hilferty), so that sizes compare."""
    sizes = np.bincount(bins)
    filled = sizes > 0
    degrees = int(filled.sum()) - 1
    if is_nominal:
        shares = np.bincount(target) / len(target)
        counts = np.bincount(bins * len(shares) + target, minlength=len(sizes) * len(shares))
        expected = np.outer(sizes[filled], shares)
        statistic = ((counts.reshape(len(sizes), -1)[filled] - expected) ** 2 / expected).sum()
        degrees *= len(shares) - 1
    else:
        statistic = (np.bincount(bins, target)[filled] ** 2 / sizes[filled]).sum()
    if degrees < 1:
        return -np.inf
    variance = 2 / (9 * degrees)
    return float(((statistic / degrees) ** (1 / 3) - 1 + variance) / np.sqrt(variance))
