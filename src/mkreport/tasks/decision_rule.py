"""The one rule that turns probabilities, or any scores that rank rows, into predicted classes."""

from dataclasses import dataclass, replace
from math import floor

import numpy as np

from mkreport.stats.resamples import Array

DEFAULT_THRESHOLD = 0.5


def ranked(scores: Array, order: Array | None = None) -> Array:
    """The rows from the highest score down. Equal scores go by `order`, or else by position."""
    return np.argsort(-scores, kind="stable") if order is None else np.lexsort((order, -scores))


@dataclass(frozen=True)
class DecisionRule:
    """With two classes, flag the rows that reach `threshold`, highest first, up to the capacity.

    The capacity is a number of rows or a share of them, and applies to the rows that are given
    together. So give a whole list at once, never in parts.
    """

    threshold: float | None = DEFAULT_THRESHOLD
    most_rows: int | None = None
    most_share: float | None = None
    # A rule that the user asked for also overrides an estimator's own labels.
    is_asked: bool = False
    # For a supplied score, which has units of its own. It is negated along with a reversed score.
    score_threshold: float | None = None

    @property
    def for_scores(self) -> "DecisionRule":
        return replace(self, threshold=self.score_threshold)

    @property
    def has_capacity(self) -> bool:
        return self.most_rows is not None or self.most_share is not None

    def room(self, rows: int) -> int:
        """How many of that many rows may be flagged."""
        if self.most_share is not None:
            return floor(round(self.most_share * rows, 6))
        return rows if self.most_rows is None else min(self.most_rows, rows)

    def reach(self, scores: Array) -> Array:
        """The rows that only the capacity can keep from being flagged."""
        return np.full(len(scores), True) if self.threshold is None else scores >= self.threshold

    def flags(self, scores: Array, order: Array | None = None) -> Array:
        flags, room = self.reach(scores), self.room(len(scores))
        if flags.sum() > room:
            flags[ranked(scores, order)[room:]] = False
        return flags

    def cut(self, scores: Array) -> float | None:
        """The score from which these rows are flagged; None if there is room for none."""
        if self.threshold is not None and self.reach(scores).sum() <= self.room(len(scores)):
            return self.threshold
        flagged = scores[self.flags(scores)]
        return float(flagged.min()) if len(flagged) else None

    def for_parts_of(self, rows: int) -> "DecisionRule":
        """The rule for a sample of a list with that many rows: its capacity is in proportion."""
        if self.most_rows is None:
            return self
        return replace(self, most_rows=None, most_share=self.room(rows) / rows)
