"""The one rule that turns probabilities into predicted classes."""

from dataclasses import dataclass

import numpy as np

from mkreport.catalog.resamples import Array

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class DecisionRule:
    """With two classes, flag a row whose probability is `threshold` or more."""

    threshold: float = DEFAULT_THRESHOLD

    def flags(self, scores: Array) -> Array:
        flags: Array = scores >= self.threshold
        return flags

    def classes(self, probabilities: Array, positive: int | None) -> Array:
        """Each row's class index: the likeliest one, unless there is a positive class."""
        if positive is None:
            likeliest: Array = probabilities.argmax(axis=1)
            return likeliest
        return np.where(self.flags(probabilities[:, positive]), positive, 1 - positive)
