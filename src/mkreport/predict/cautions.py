"""What is usual for each feature, and which cells of new rows give cause for doubt."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from mkreport.reading.column import GAP, Column
from mkreport.reading.schema import NewRows
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import quantiles

# A value is far out once it passes the training range by this share of that range or, where a
# few wild training values stretch the range, by the width of the middle 90%.
_FAR_SHARE = 0.25
Cause = Literal["unreadable", "unseen", "far", "missing", "negative", "capped"]


@dataclass(frozen=True)
class Usual:
    """One feature in the training rows. `typical` is its median, or its commonest level's code."""

    typical: float
    has_missing: bool
    # Numbers only.
    lowest: float = -np.inf
    highest: float = np.inf
    spread: float = 0.0

    @classmethod
    def of(cls, column: Column) -> Self:
        missing = column.gaps
        present = column.values[~missing]
        if not len(present):
            return cls(np.nan if column.levels is None else GAP, True)
        if column.levels is not None:
            return cls(int(np.bincount(present).argmax()), bool(missing.any()))
        shares = [0, 0.05, 0.5, 0.95, 1]
        lowest, low, median, high, highest = quantiles(present, shares, method="lower").tolist()
        spread = (high - low) or (highest - lowest)
        return cls(median, bool(missing.any()), lowest, highest, spread)

    def typical_row(self, column: Column) -> int:
        """The index of a row of the training column that holds the typical value."""
        return int(np.argmax(column.values == self.typical))

    def is_far(self, values: Array) -> Array:
        reach = min(_FAR_SHARE * (self.highest - self.lowest), self.spread)
        far: Array = (values < self.lowest - reach) | (values > self.highest + reach)
        return far


@dataclass(frozen=True, eq=False)
class OddRows:
    """The sorted rows with one cause for doubt. `column` is the target if it is the prediction."""

    column: str
    cause: Cause
    rows: Array


def odd_cells(new: NewRows, names: Iterable[str], usual: Mapping[str, Usual]) -> Iterator[OddRows]:
    """The doubtful cells of those features. A missing value counts only if training had none."""
    columns = {column.name: column for column in (*new.features, *new.own_features)}
    none = np.zeros(len(new), dtype=bool)
    for name in names:
        column, unreadable = columns[name], new.unreadable.get(name, none)
        causes: dict[Cause, Array] = {
            "unreadable": unreadable,
            "unseen": new.unseen.get(name, none),
            "far": usual[name].is_far(column.values) if column.levels is None else none,
            "missing": none if usual[name].has_missing else column.gaps & ~unreadable,
        }
        for cause, marked in causes.items():
            if marked.any():
                yield OddRows(name, cause, np.flatnonzero(marked))
