"""The cross-validated error of each subtree, and the two usual choices among them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.models.tree.cost_complexity import TIE


@dataclass(frozen=True, eq=False)
class Curve:
    """Held-out errors, with one line per fold and one column per subtree, largest first."""

    errors: Array
    error_rates: Array

    @cached_property
    def mean(self) -> Array:
        mean: Array = self.errors.mean(axis=0)
        return mean

    @cached_property
    def standard_error(self) -> Array:
        folds = len(self.errors)
        spread: Array = self.errors.std(axis=0, ddof=min(folds - 1, 1)) / np.sqrt(folds)
        return spread

    def _smallest_within(self, limit: float) -> int:
        return int(np.flatnonzero(self.mean <= limit + TIE * 1e-2 * self.mean[-1])[-1])

    @property
    def minimum(self) -> int:
        return self._smallest_within(self.mean.min())

    @property
    def one_se(self) -> int:
        return self._smallest_within(self.mean[self.minimum] + self.standard_error[self.minimum])
