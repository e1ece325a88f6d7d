"""What a kind of target must provide, and the predictions that it judges."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from mkreport.stats.resamples import Array, Resamples, part_of
from mkreport.stats.summaries import effective_rows, mean, percentiles_within
from mkreport.tasks.decision_rule import DecisionRule


@dataclass(frozen=True)
class Output:
    """What a model gives: numbers or class indexes, and each class's probability if it has them."""

    values: Array
    probabilities: Array | None = None
    # A supplied score, negated if it was reversed. Only a decision gives it labels.
    scores: Array | None = None
    is_reversed: bool = False

    @property
    def has_ranking(self) -> bool:
        return self.probabilities is not None or self.scores is not None

    def take(self, rows: Array) -> "Output":
        probabilities, scores = part_of(self.probabilities, rows), part_of(self.scores, rows)
        return Output(self.values[rows], probabilities, scores, self.is_reversed)

    @classmethod
    def joined(cls, parts: Sequence["Output"]) -> "Output":
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        scores = [part.scores for part in parts if part.scores is not None]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate(probabilities) if len(probabilities) == len(parts) else None,
            np.concatenate(scores) if scores else None,
            parts[0].is_reversed,
        )


@dataclass(frozen=True)
class Predictions:
    """One model's predictions beside the truth, for each scored row. Classes are indexes."""

    task: "Task"
    actual: Array
    predicted: Array
    probabilities: Array | None = None
    # In place of probabilities: higher means the positive class.
    scores: Array | None = None
    # They are then the negative of the score as it was supplied.
    is_reversed: bool = False
    # False for a score without a decision, whose `predicted` then means nothing.
    has_labels: bool = True
    # They have a mean of 1 over a whole list of scored rows, and may be 0.
    weights: Array = field(default_factory=lambda: np.ones(1))
    # Of a count, whose values and predictions are then rates, and whose weights include it.
    exposure: Array = field(default_factory=lambda: np.ones(1))
    # The units that vary independently, where those are not the rows.
    clusters: Array | None = None
    # Each row's fold, where the folds follow each other in time.
    periods: Array | None = None
    training_mean: Array | float = 0.0
    # Of a linear model, in-sample.
    predictors: int | None = None

    def __post_init__(self) -> None:
        for name in ("weights", "exposure"):
            object.__setattr__(self, name, np.broadcast_to(getattr(self, name), self.actual.shape))

    @property
    def whole(self) -> Resamples:
        """All of the rows once, under their weights."""
        return Resamples.whole(len(self.actual)).weighted(self.weights)

    @property
    def weighted_exposure(self) -> Array:
        """Each row's exposure times its sampling weight, of which the mean is 1."""
        return np.asarray(self.weights / np.mean(self.weights / self.exposure))

    def total(self, values: Array) -> float:
        return float(np.sum(self.weights * values))

    def mean(self, values: Array, among: Array | slice = slice(None)) -> float:
        return mean(values[among], self.weights[among])

    def effective_rows(self, among: Array | slice = slice(None)) -> float:
        return effective_rows(self.weights[among])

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
    def ranking(self) -> Array | None:
        """What puts all rows in one order, likeliest first, if anything does."""
        return self.task.ranking(self)

    @property
    def is_positive(self) -> Array:
        members: Array = self.actual == self.task.positive
        return members

    @property
    def is_flagged(self) -> Array:
        flags: Array = self.predicted == self.task.positive
        return flags

    @property
    def own_scores(self) -> Array:
        """The score as it was supplied, or else the positive class's probability."""
        ranking = self.ranking
        assert ranking is not None
        return 0.0 - ranking if self.is_reversed else ranking

    def ranks_for(self, index: int) -> Array:
        """What orders the rows by how likely they are to be of that class.

        Each period has its own model and base rate. Pooled, even a guess would rank the periods,
        so a row counts by its percentile within its own.
        """
        if self.scores is None:
            ranks = self.class_probabilities[:, index]
        else:
            ranks = self.scores if index == self.task.positive else -self.scores
        return (
            ranks if self.periods is None else percentiles_within(ranks, self.periods, self.weights)
        )

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            actual=self.actual[rows],
            predicted=self.predicted[rows],
            probabilities=part_of(self.probabilities, rows),
            scores=part_of(self.scores, rows),
            weights=self.weights[rows],
            exposure=self.exposure[rows],
            clusters=part_of(self.clusters, rows),
            periods=part_of(self.periods, rows),
            training_mean=np.broadcast_to(self.training_mean, self.actual.shape)[rows],
            predictors=None,
        )


class TargetColumn(Protocol):
    """The target's usable cells, from which a task reads what it needs."""

    @property
    def name(self) -> str: ...

    @property
    def numbers(self) -> Array | None:
        """None where the cells are words."""

    @property
    def labels(self) -> tuple[Array, tuple[str, ...]]:
        """Each row's index among the distinct values, and those values as text."""

    @property
    def looks_like_classes(self) -> bool: ...

    def cell(self, row: int) -> str:
        """For a message: where that row's cell is, and what it holds."""

    def index_of(self, label: str) -> int | None:
        """The distinct value that a user means by this, if any."""


class GroupMeasure(NamedTuple):
    """What is compared between groups: the mean of `values` over their rows `among` these."""

    name: str
    values: Array
    among: Array
    # For a measure of each class: which one.
    predicted: int | None = None


@dataclass(frozen=True)
class Task(ABC):
    """A kind of target, with the classes of one table if it has any."""

    classes: tuple[str, ...] = ()
    positive: int | None = None
    # Neither the user nor the labels themselves say which class is the positive one.
    positive_guessed: bool = False

    # In `--task` and in the results.
    name: ClassVar[str]
    # Unless `--task` says, the first kind in this order that claims the target gets it.
    precedence: ClassVar[int]
    # scikit-learn's word for the estimators that suit it.
    estimator_type: ClassVar[Literal["regressor", "classifier"]]
    # For each built-in model that suits it, the function in `models/estimators/` that makes it.
    estimators: ClassVar[Mapping[str, str]]
    # In the order of the report's tables.
    metrics: ClassVar[tuple[str, ...]]
    # The first of these that every model's predictions allow ranks the models.
    ranking_metrics: ClassVar[tuple[str, ...]]
    # The metric that needs no explaining, and the one by which a tree is scored on a holdout.
    plain_metric: ClassVar[str]
    tree_metric: ClassVar[str]
    # The share, best at 1, by which page one compares two set-ups.
    familiar_metric: ClassVar[str]
    # A check that any task names here runs only for those that do.
    checks: ClassVar[frozenset[str]]
    # What the section `fit` analyses.
    fit: ClassVar[Literal["residuals", "classes", "counts"]]
    # What a column of predictions made elsewhere can hold.
    supplied: ClassVar[tuple[Literal["numbers", "labels", "scores"], ...]]
    # Whether the target's values have an order.
    is_ordered: ClassVar[bool]
    # Whether one number can rank the rows, so that a decision can flag the top ones.
    ranks_rows: ClassVar[bool] = False
    # Whether a metric of each class is averaged over the classes.
    is_macro_averaged: ClassVar[bool] = False
    # A squared error that is summed over the outputs is multiplied by this.
    loss_scale: ClassVar[float] = 1.0
    # Whether a value is a total of events over an exposure, so that its variance follows its mean.
    counts_events: ClassVar[bool] = False
    has_relativities: ClassVar[bool] = False
    # No prediction is below this.
    lowest: ClassVar[float] = -np.inf
    # Whether a prediction comes with a prediction interval.
    has_prediction_intervals: ClassVar[bool] = False
    # What a reason states: the amount by which a prediction moves, or whose probability moves.
    reasons_state: ClassVar[Literal["amount", "probability"]] = "amount"

    # Page one's large numbers: metrics, "error_bound" or "hardest_class". The second set, if there
    # is one, takes their place where the target is imbalanced.
    key_figures: ClassVar[tuple[str, ...]]
    key_figures_if_imbalanced: ClassVar[tuple[str, ...]] = ()
    # Of `group_measures`, those shown for protected groups, and whether each group's true rate is.
    group_measures_shown: ClassVar[tuple[str, ...]]
    shows_base_rates: ClassVar[bool] = False
    # The error by which a tree is pruned.
    pruning_metric: ClassVar[str]
    # Whether predictions, errors and effects are in the target's units, or else are proportions.
    predicts_in_units: ClassVar[bool]
    # Whether each class has its own effects and coefficients.
    has_effects_by_class: ClassVar[bool] = False
    has_odds_ratios: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def claims(cls, target: TargetColumn, is_named: bool) -> bool:
        """Whether it reads this target. `is_named` says that `--task` gave its name."""

    @classmethod
    @abstractmethod
    def read(cls, target: TargetColumn, positive: str | None) -> tuple[Self, Array]:
        """The task for this target, and each row's value. `positive` is the user's."""

    def following(self, earlier: "Task", target: TargetColumn) -> Self:
        """With whatever an earlier run settled, and this table must not change."""
        return self

    @classmethod
    @abstractmethod
    def has_classes(cls, count: int) -> bool:
        """Whether its targets can have that many classes."""

    @property
    @abstractmethod
    def description(self) -> str:
        """For a message, after the target's name."""

    @abstractmethod
    def headline_metric(self, rare_class: str | None) -> str:
        """The metric that the headline quotes. `rare_class` is given for an imbalanced target."""

    @property
    def key(self) -> str:
        """The name of its module, and of its words in `templates/tasks/`."""
        return self.lineage[0]

    @property
    def lineage(self) -> list[str]:
        """Its module's name, and then those of the kinds that it inherits from."""
        kinds = type(self).__mro__
        return [kind.__module__.rpartition(".")[2] for kind in kinds[: kinds.index(Task)]]

    @property
    def positive_class(self) -> str | None:
        return None

    @property
    def reported_classes(self) -> list[int]:
        """Those that a metric such as recall is about."""
        return []

    @property
    def output_names(self) -> tuple[str | None, ...]:
        """What each column of `outputs` predicts: a class, or None for the target itself."""
        return self.classes or (None,)

    @property
    def sign(self) -> int:
        """Turns scikit-learn's single score, which is for its second class, to the reported one."""
        return 1

    @abstractmethod
    def value_of(self, target: float) -> float | str:
        """One value as the results give it."""

    @abstractmethod
    def outputs(self, output: Output) -> Array:
        """A model's predictions as a matrix of numbers."""

    def leading_output(self, outputs: Array) -> Array:
        """Those as one column: a float, or the index of a class."""
        return outputs[:, 0]

    def shown_output(self, effects: Array) -> int:
        """The column of `outputs` in which some effects are best shown."""
        return int(np.ptp(effects, axis=0).argmax())

    @abstractmethod
    def bounded(self, target: Array) -> Array:
        """The target as a matrix of numbers from 0 to 1, which no outlier can dominate."""

    @abstractmethod
    def residuals(self, predictions: Predictions) -> Array:
        """A matrix of each row's signed errors, none of them far beyond 1."""

    @abstractmethod
    def row_losses(self, predictions: Predictions) -> Array:
        """Each row's loss, in the terms of the plain metric."""

    def guessing_losses(self, predictions: Predictions, members: Array) -> Array | float:
        """The part of those that any model would have, within a group and outside it."""
        return 0.0

    @abstractmethod
    def group_measures(self, predictions: Predictions) -> list[GroupMeasure]:
        """What is compared between protected groups."""

    def group_counts(self, predictions: Predictions) -> dict[str, Array]:
        """The rows that are counted in each protected group."""
        return {}

    @abstractmethod
    def worked(self, predictions: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
        """For the worked example: each row's figures, and the totals that any metric may use."""

    @abstractmethod
    def worked_rows(self, predictions: Predictions, count: int) -> Array:
        """The rows that it shows."""

    def outcomes(self, predictions: Predictions) -> tuple[Array, Array]:
        """What happened in each row, and what was expected of it."""
        return predictions.is_positive, predictions.own_scores

    def outcome_variances(self, predictions: Predictions) -> Array:
        """Those of the outcomes, if the predictions are right."""
        return np.asarray(predictions.own_scores * (1 - predictions.own_scores))

    def strata(self, target: Array) -> Array | None:
        """What every split should hold in the same shares."""
        return None

    def ranking(self, predictions: Predictions) -> Array | None:
        return None

    def decide(self, probabilities: Array, rule: DecisionRule) -> Array:
        """Each row's predicted class. The rows are one list."""
        likeliest: Array = probabilities.argmax(axis=1)
        return likeliest

    def labelled(self, output: Output, rule: DecisionRule, weights: Array | None = None) -> Array:
        """A model's predicted values, under a decision that the user asked for."""
        return output.values

    def claimed_classes(self, predicted: Array) -> Array:
        """The class whose probability each row's calibration is about."""
        return predicted

    def ranking_trials(self, predictions: Predictions) -> float:
        """As many trials as give a share of one half the variance of a chance ROC AUC."""
        return predictions.effective_rows()

    def explained_outputs(self, predicted: Array) -> Array:
        """For each row, the column of `outputs` that its reasons are about."""
        return np.zeros(len(predicted), dtype=int)

    def decoded(self, values: Array, classes: Sequence[object]) -> Array:
        """Values as users see them. `classes` has what to show for each class, if there are any."""
        return values
