"""A fitted model, whatever made it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.models.encoding import Encoding


@dataclass(frozen=True, eq=False)
class Fitted:
    """`predict` takes the matrix of `encoding` or, where that is None, the table's own columns."""

    encoding: Encoding | None
    predict: Callable[[Any], Predictions]
    tuned: Mapping[str, float] = field(default_factory=dict)
    # The scikit-learn object, for a built-in linear model.
    linear: Any = None

    def inputs(self, dataset: Dataset, rows: Array) -> Any:
        return own_columns(dataset, rows) if self.encoding is None else self.encoding.matrix(rows)


def own_columns(dataset: Dataset, rows: Array) -> Any:
    if dataset.own_frame is not None:
        return dataset.own_frame.iloc[rows].reset_index(drop=True)
    return pd.DataFrame(
        {
            column.name: column.values[rows]
            if column.levels is None
            else np.array([*column.levels, np.nan], dtype=object)[column.values[rows]]
            for column in dataset.own_features
        }
    )


def all_classes(probabilities: Array, seen: Array, class_count: int) -> Array:
    """Probabilities for every class, with zero for those that training never saw."""
    full = np.zeros((len(probabilities), class_count))
    full[:, seen] = probabilities
    return full
