"""How the models were scored, and how they rank."""

from collections.abc import Mapping
from typing import Literal

from mkreport.catalog import BASELINE, Stage
from mkreport.record import Record

Place = Literal["best", "tied", "unstable", "worse", "yardstick"]


class Protocol(Record):
    scheme: Literal["shuffled", "stratified", "grouped", "blocks", "time"]
    # Both are 0 when nothing was cross-validated.
    folds: int
    repeats: int
    seed: int
    group: str | None
    time: str | None
    # For a series: its units, if it has several, and how many periods ahead they are predicted.
    series: str | None = None
    ahead: int | None = None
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
    # Probabilities that were given from 0 to 100.
    in_percent: bool = False
    # Of one column of scores or probabilities, as the table has them.
    lowest: float | None = None
    highest: float | None = None
    mean: float | None = None
    # The classes that it predicts and no row has, each with its count of predictions.
    absent_classes: Mapping[str, int] = {}


class OwnRows(Record):
    """The scores of a column of predictions on all the rows that it has."""

    rows: int
    scores: Mapping[str, float]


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
    # For one that is frozen, with no holdout: its clone's cross-validated ranking metric.
    clone_score: float | None = None
    supplied: Supplied | None = None
    # Where it has more rows than all the columns have in common. Its gates go by these.
    own_rows: OwnRows | None = None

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


class Difference(Record):
    """How much worse than the best model: a 95% interval, and the adjusted p-value."""

    value: float
    low: float | None
    high: float | None
    p_value: float


class Ranking(Record):
    """The models set against each other on one metric."""

    metric: str
    stage: Stage
    best: str
    tied: tuple[str, ...]
    recommended: str
    shortfalls: Mapping[str, Difference]
    # Not tied, although their scores swing too widely for any test to separate them.
    unstable: tuple[str, ...] = ()

    def place_of(self, model: str) -> Place:
        if model not in self.shortfalls:
            return "best" if model == self.best else "yardstick"
        if model in self.unstable:
            return "unstable"
        return "tied" if model in self.tied else "worse"


class Used(Record):
    """The model that the user asked to examine, gate and predict with."""

    model: str
    beats_baseline: bool


class Comparison(Ranking):
    used: Used | None = None
    # Where only the order of its probabilities shows that a model beats the baseline: the ranking
    # on ROC AUC, which then gives the recommendation.
    by_ranking: Ranking | None = None
    # In time order: the last value's shortfall from the examined model, negative if it is ahead.
    last_value: Difference | None = None
    # Where the verdict is from `cv`: the recommended model's shortfall on the holdout, from each
    # rival that does better there.
    holdout_shortfalls: Mapping[str, Difference] = {}
    # Where the last run's model was kept: the one that a first run would have recommended.
    kept_instead_of: str | None = None

    @property
    def deciding(self) -> Ranking:
        """The ranking that the recommendation comes from."""
        return self.by_ranking or self

    @property
    def in_use(self) -> str:
        return self.used.model if self.used else self.recommended

    @property
    def beats_baseline(self) -> bool:
        """Whether the model in use was shown to."""
        return self.used.beats_baseline if self.used else self.recommended != BASELINE
