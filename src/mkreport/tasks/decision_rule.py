"""The one rule that turns probabilities, or any scores that rank rows, into predicted classes."""

from dataclasses import dataclass, replace
from math import floor

import numpy as np

from mkreport.stats.resamples import Array

DEFAULT_THRESHOLD = 0.5
_ROUNDING = 1e-6
# Sets the lot apart from the folds, which are drawn from the same seed.
_LOT = 1_009
# A capacity is never scored on fewer rows than this, however small its share of the new list.
_FEWEST_SCORED = 30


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
    seed: int = 0
    # The length of the list that `most_rows` is meant for, where other rows stand in for that list.
    list_rows: int | None = None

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
        room = rows if self.most_rows is None else self.most_rows
        if self.most_rows is not None and self.list_rows:
            room = max(room * rows // self.list_rows, min(room, _FEWEST_SCORED))
        return min(room, rows)

    def ranked(self, scores: Array) -> Array:
        """The rows from the highest score down. Equal scores go by lot."""
        lot = np.random.default_rng([self.seed, _LOT]).permutation(len(scores))
        # Equal rows can differ in their last bits, by where they lay in a matrix.
        digits, exponents = np.frexp(scores[lot])
        return lot[np.argsort(-np.ldexp(digits.round(12), exponents), kind="stable")]

    def reach(self, scores: Array) -> Array:
        """The rows that only the capacity can keep from being flagged."""
        return np.full(len(scores), True) if self.threshold is None else scores >= self.threshold

    def is_full(self, scores: Array, weights: Array | None = None) -> bool:
        """Whether more rows reach the threshold than there is room for."""
        reached = (
            np.average(self.reach(scores), weights=weights) * len(scores) if len(scores) else 0
        )
        return bool(reached > self.room(len(scores)) + _ROUNDING)

    def flags(self, scores: Array, weights: Array | None = None) -> Array:
        """A row takes up as much room as it weighs, where the average row takes up 1."""
        flags = self.reach(scores)
        if self.is_full(scores, weights):
            rows = self.ranked(scores)
            sizes = np.ones(len(rows)) if weights is None else weights[rows] / weights.mean()
            flags[rows[sizes.cumsum() > self.room(len(rows)) + _ROUNDING]] = False
        return flags

    def cut(self, scores: Array, weights: Array | None = None) -> float | None:
        """The score from which these rows are flagged; None if there is room for none."""
        if self.threshold is not None and not self.is_full(scores, weights):
            return self.threshold
        flagged = scores[self.flags(scores, weights)]
        return float(flagged.min()) if len(flagged) else None

    def for_parts_of(self, rows: int) -> "DecisionRule":
        """The rule for a sample of a list with that many rows: its capacity is in proportion."""
        if self.most_rows is None:
            return self
        return replace(self, most_rows=None, most_share=self.room(rows) / rows)
