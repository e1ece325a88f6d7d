"""Splits for a series, which leave out what would not yet be known when a prediction is made."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mkreport.plan.validation import Fold, TimeOrder
from mkreport.stats.resamples import Array

# The scored periods are the latest, and between these shares of all.
_LEAST_SCORED, _MOST_SCORED = 0.2, 0.5
_FEWEST_LEARNT_PERIODS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(TimeOrder):
    """`units` holds each row's period, from 0."""

    ahead: int
    season: int | None

    def learnable(self, train: Array, test: Array | None = None) -> Array:
        """Not the first periods, which have no past, nor those just before the test."""
        periods = self.units.values
        last = periods[test].min() - self.ahead if test is not None and len(test) else np.inf
        return train[(periods[train] >= self.ahead) & (periods[train] <= last)]

    def rounds(self, folds: int, repeats: int) -> list[list[Fold]]:
        """Scoring waits for two seasons, as only the second shows what the one before is worth."""
        periods = np.unique(self.units.values)
        count, seasoned = len(periods), np.searchsorted(periods, 2 * (self.season or 0))
        start = int(np.clip(seasoned, count * (1 - _MOST_SCORED), count * (1 - _LEAST_SCORED)))
        start = max(min(start, count - folds), self._unscorable)
        starts = [part[0] for part in np.array_split(periods[start:], folds)]
        bounds = np.append(np.searchsorted(self.units.values, starts), self.rows)
        tests = [np.arange(*bounds[fold : fold + 2]) for fold in range(folds)]
        return [[(self.learnable(np.arange(test[0]), test), test) for test in tests]]

    def folds(self, count: int) -> list[Fold]:
        """For tuning. They have the gap too, unless the rows are too few for any."""
        plain = super().rounds(count, 1)[0]
        gapped = [(self.learnable(fitted, scored), scored) for fitted, scored in plain]
        return [fold for fold in gapped if len(fold[0]) >= len(fold[1])] or plain

    def needs(self, folds: int) -> Iterator[tuple[int, int, str]]:
        yield self.rows, 2 * folds, "rows"
        what = f"periods with a known value {self.ahead:,} before (--ahead)"
        yield self._count, folds + self.ahead + _FEWEST_LEARNT_PERIODS - 1, what

    @property
    def _unscorable(self) -> int:
        return self.ahead + _FEWEST_LEARNT_PERIODS - 1
