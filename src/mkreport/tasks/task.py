"""What a kind of target must provide, and the predictions that it judges."""

from dataclasses import dataclass

import numpy as np

from mkreport.stats.resamples import Array
from mkreport.tasks.decision_rule import DecisionRule


@dataclass(frozen=True)
class Output:
    """Numbers or class indexes, and each class's probability where the model gives one."""

    values: Array
    probabilities: Array | None = None
    # A supplied score, negated if it was reversed. Only a decision gives it labels.
    scores: Array | None = None
    is_reversed: bool = False

    @property
    def has_ranking(self) -> bool:
        return self.probabilities is not None or self.scores is not None

    @classmethod
    def from_probabilities(cls, probabilities: Array, positive: int | None) -> "Output":
        return cls(DecisionRule().classes(probabilities, positive), probabilities)

    def take(self, rows: Array) -> "Output":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        scores = None if self.scores is None else self.scores[rows]
        return Output(self.values[rows], probabilities, scores, self.is_reversed)


@dataclass(frozen=True)
class Predictions:
    """One model's predictions beside the truth. Classes are given by their index."""

    actual: Array
    predicted: Array
    probabilities: Array | None = None
    class_count: int = 0
    positive: int | None = None
    training_mean: Array | float = 0.0
    predictors: int | None = None
    # In place of probabilities, for two classes: higher means the positive one.
    scores: Array | None = None
    # They are then the negative of the score as it was supplied.
    is_reversed: bool = False
    # False for a score without a decision, whose `predicted` then means nothing.
    has_labels: bool = True

    @property
    def errors(self) -> Array:
        errors: Array = self.actual - self.predicted
        return errors

    @property
    def centred(self) -> Array:
        """The targets less the training mean, with rounding error taken for the zero it is."""
        centred = self.actual - self.training_mean
        return np.where(np.abs(centred) <= 1e-14 * np.abs(self.actual), 0.0, centred)

    @property
    def class_probabilities(self) -> Array:
        assert self.probabilities is not None
        return self.probabilities

    @property
    def has_ranking(self) -> bool:
        return self.probabilities is not None or self.scores is not None

    @property
    def own_scores(self) -> Array:
        """The score as it was supplied, or else the positive class's probability."""
        assert self.positive is not None
        ranks = self.ranks_for(self.positive)
        return 0.0 - ranks if self.is_reversed else ranks

    def ranks_for(self, index: int) -> Array:
        """What orders the rows by how likely they are to be of that class."""
        if self.scores is None:
            return self.class_probabilities[:, index]
        return self.scores if index == self.positive else -self.scores

    def take(self, rows: Array) -> "Predictions":
        return Predictions(
            self.actual[rows],
            self.predicted[rows],
            None if self.probabilities is None else self.probabilities[rows],
            self.class_count,
            self.positive,
            np.broadcast_to(self.training_mean, self.actual.shape)[rows],
            scores=None if self.scores is None else self.scores[rows],
            is_reversed=self.is_reversed,
            has_labels=self.has_labels,
        )
