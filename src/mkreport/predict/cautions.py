"""What is usual for each feature, and which cells of new rows give cause for doubt."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from mkreport.reading.column import GAP, Column
from mkreport.reading.schema import NewRows
from mkreport.stats.resamples import Array

# A value is far out once it passes the training range by this share of that range or, where a
# few wild training values stretch the range, by the width of the middle 90%.
_FAR_SHARE = 0.25
Cause = Literal["unreadable", "unseen", "far", "missing", "negative", "capped"]


@dataclass(frozen=True)
class Usual:
    """`typical` is the median or the commonest level's code, and `row` a row that holds it."""

    typical: float
    row: int
    has_gaps: bool
    # Numbers only.
    lowest: float = -np.inf
    highest: float = np.inf
    spread: float = 0.0

    @classmethod
    def of(cls, column: Column) -> Self:
        gaps = column.gaps
        present = column.values[~gaps]
        if not len(present):
            return cls(np.nan if column.levels is None else GAP, 0, True)
        if column.levels is not None:
            commonest = int(np.bincount(present).argmax())
            return cls(commonest, int(np.argmax(column.values == commonest)), bool(gaps.any()))
        shares = [0, 0.05, 0.5, 0.95, 1]
        lowest, low, median, high, highest = np.quantile(present, shares, method="lower").tolist()
        row = int(np.argmax(column.values == median))
        spread = (high - low) or (highest - lowest)
        return cls(median, row, bool(gaps.any()), lowest, highest, spread)

    def is_far(self, values: Array) -> Array:
        reach = min(_FAR_SHARE * (self.highest - self.lowest), self.spread)
        far: Array = (values < self.lowest - reach) | (values > self.highest + reach)
        return far


@dataclass(frozen=True, eq=False)
class OddRows:
    """`rows` are in order. `column` is the target where the prediction itself is odd."""

    column: str
    cause: Cause
    rows: Array


def odd_cells(new: NewRows, names: Iterable[str], usual: Mapping[str, Usual]) -> Iterator[OddRows]:
    """Among the features of those names. A gap is odd only where training had none."""
    columns = {column.name: column for column in (*new.features, *new.own_features)}
    none = np.zeros(len(new), dtype=bool)
    for name in names:
        column, unreadable = columns[name], new.unreadable.get(name, none)
        causes: dict[Cause, Array] = {
            "unreadable": unreadable,
            "unseen": new.unseen.get(name, none),
            "far": usual[name].is_far(column.values) if column.levels is None else none,
            "missing": none if usual[name].has_gaps else column.gaps & ~unreadable,
        }
        for cause, marked in causes.items():
            if marked.any():
                yield OddRows(name, cause, np.flatnonzero(marked))
