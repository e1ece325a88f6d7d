"""One column with its kind settled."""

from dataclasses import dataclass, replace

import numpy as np

from mkreport.record import Level
from mkreport.stats.resamples import Array

GAP = -1


@dataclass(frozen=True)
class Column:
    """Floats or, where there are `levels`, indexes into them. A missing value is NaN or GAP."""

    name: str
    values: Array
    levels: tuple[str, ...] | None = None
    # Whether the levels are free text, to be read word by word.
    is_text: bool = False

    @property
    def gaps(self) -> Array:
        gaps: Array = np.isnan(self.values) if self.levels is None else self.values == GAP
        return gaps

    def level(self, code: int) -> Level:
        if code == GAP or self.levels is None:
            return Level(kind="gap")
        return Level(kind="value", label=self.levels[code])

    def take(self, rows: Array) -> "Column":
        return replace(self, values=self.values[rows]).without_unused_levels()

    def without_unused_levels(self) -> "Column":
        if self.levels is None:
            return self
        kept = np.unique(self.values[~self.gaps])
        values = np.where(self.gaps, GAP, np.searchsorted(kept, self.values))
        return replace(self, values=values, levels=tuple(self.levels[index] for index in kept))
