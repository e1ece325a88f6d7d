"""How models were scored, their scores, and the verdict."""

from collections.abc import Mapping
from math import hypot
from typing import Literal, Self

from pydantic import model_validator

from mkreport.catalog import Stage
from mkreport.catalog.metrics import Metric, UndefinedReason
from mkreport.catalog.models import BASELINE
from mkreport.results.base import Record


class Score(Record):
    """A value with its 95% interval. In-sample scores have no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _has_both_ends(self) -> Self:
        if (self.low is None) != (self.high is None):
            raise ValueError("its interval has only one end")
        return self


Direction = Literal["better", "worse", "noise"]


def change_between(before: Score, after: Score, metric: Metric, widening: float = 1) -> Direction:
    """Whether two independent scores differ beyond noise, judged from their intervals.

    The margins that face each other add in squares (Zou and Donner's method).
    """
    lower, upper = sorted((before, after), key=lambda score: score.value)
    if lower.high is None or upper.low is None:
        return "noise"
    margin = hypot(lower.high - lower.value, upper.value - upper.low)
    if upper.value - lower.value <= widening * margin:
        return "noise"
    return "worse" if metric.loss(after.value) > metric.loss(before.value) else "better"


class Undefined(Record):
    value: None = None
    reason: UndefinedReason


class Protocol(Record):
    scheme: Literal["shuffled", "stratified", "grouped", "time"]
    # Both are 0 when nothing was cross-validated.
    folds: int
    repeats: int
    seed: int
    group: str | None
    time: str | None
    holdout_fraction: float | None
    holdout_column: str | None
    training_rows: int
    cv_rows: int
    test_rows: int
    # Whether the intervals of average errors do. In format 1 they are symmetric.
    allows_for_skew: bool = False
    # Default models that did not run, because the table has too many of these.
    left_out: Mapping[str, Literal["rows", "classes"]] = {}

    @property
    def has_holdout(self) -> bool:
        return self.holdout_fraction is not None or self.holdout_column is not None

    @property
    def shuffles_rows(self) -> bool:
        """Whether models were tested on rows drawn at random from among those they learnt from."""
        return self.folds > 0 and self.scheme in ("shuffled", "stratified")

    @property
    def holdout_is_random(self) -> bool:
        """Drawn from the same rows as the rest, so that the two differ by chance alone."""
        return self.holdout_fraction is not None and self.time is None


class Supplied(Record):
    """What a column of predictions made elsewhere was found to hold."""

    holds: Literal["numbers", "labels", "probabilities", "scores"]
    # Lower values mean the positive class. Probabilities are then those of the other class.
    is_reversed: bool = False
    # Of one column of scores or probabilities, as the table has them.
    lowest: float | None = None
    highest: float | None = None
    mean: float | None = None
    # The classes that it predicts and no row has, each with its count of predictions.
    absent_classes: Mapping[str, int] = {}


class Model(Record):
    # A built-in's key, "estimator" or "supplied".
    kind: str
    label: str | None = None
    estimator: str | None = None
    scale: Literal["standard", "unit-norm", "none"] = "standard"
    # Given and tuned parameters of the fit on all training rows.
    settings: Mapping[str, float | str] = {}
    tuned: tuple[str, ...] = ()
    failure: str | None = None
    # Two classes: the probability from which it predicts the positive one. None where its own
    # labels do not follow that rule, or it gives no probabilities.
    threshold: float | None = None
    # On a large table: the most rows that it was fitted on, and how many columns it was given.
    sampled_rows: int | None = None
    screened_columns: int | None = None
    # How many of its fits stopped at the solver's limit of steps.
    unconverged_fits: int = 0
    # For a user's estimator that came fitted: whether it was scored as it is, or fitted anew.
    came_fitted: Literal["frozen", "refitted"] | None = None
    supplied: Supplied | None = None

    @property
    def is_score(self) -> bool:
        """It ranks the rows, and gives no probabilities."""
        return self.supplied is not None and self.supplied.holds == "scores"

    @property
    def is_reversed_score(self) -> bool:
        return self.is_score and self.supplied is not None and self.supplied.is_reversed

    @property
    def was_made_elsewhere(self) -> bool:
        """Whether the rows that it learnt from are unknown."""
        return self.kind == "supplied" or self.came_fitted == "frozen"


class Shortfall(Record):
    """How much worse than the best model: a 95% interval, and the adjusted p-value."""

    value: float
    low: float | None
    high: float | None
    p_value: float


class Standing(Record):
    """The models set against each other on one metric."""

    metric: str
    stage: Stage
    best: str
    tied: tuple[str, ...]
    recommended: str
    shortfalls: Mapping[str, Shortfall]
    # Not tied, although their scores swing too widely for any test to separate them.
    unstable: tuple[str, ...] = ()


class Used(Record):
    """The model that the user asked to examine, gate and predict with."""

    model: str
    beats_baseline: bool


class Comparison(Standing):
    used: Used | None = None
    # Where only the order of its probabilities shows that a model beats the baseline: the standing
    # on ROC AUC, which then gives the recommendation.
    by_ranking: Standing | None = None
    # In time order: the last value's shortfall from the examined model, negative if it is ahead.
    last_value: Shortfall | None = None
    # Where the verdict is from `cv`: the recommended model's shortfall on the holdout, from each
    # rival that does better there.
    holdout_shortfalls: Mapping[str, Shortfall] = {}
    # Where the last run's model was kept: the one that a first run would have recommended.
    kept_instead_of: str | None = None

    @property
    def deciding(self) -> Standing:
        """The standing that the recommendation comes from."""
        return self.by_ranking or self

    @property
    def in_use(self) -> str:
        return self.used.model if self.used else self.recommended

    @property
    def beats_baseline(self) -> bool:
        """Whether the model in use was shown to."""
        return self.used.beats_baseline if self.used else self.recommended != BASELINE
