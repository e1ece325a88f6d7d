"""What a metric's entry holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import hypot, inf
from typing import Any, Literal

from mkreport.record import Score, UndefinedReason
from mkreport.stats.resamples import Array, Resamples
from mkreport.tasks.task import Predictions

Totals = Mapping[str, float]
Direction = Literal["better", "worse", "noise"]


def by_scikit_learn(function: str) -> Callable[[Any, Predictions], float]:
    return lambda sk, s: getattr(sk, function)(s.actual, s.predicted, sample_weight=s.weights)


@dataclass(frozen=True, kw_only=True)
class Metric:
    key: str
    label: str
    higher_is_better: bool
    formula: str
    measure: Callable[[Predictions, Resamples], Array]
    # For the worked example: the value from the totals that the task gives, and those of `totals`.
    from_totals: Callable[[Totals], float] | None = None
    totals: Callable[[Predictions], Totals] | None = None
    # The terms of a mean over classes. Where none is taken, `from_totals` is used.
    per_class: Callable[[Predictions], Array] | None = None
    # The value that is shown beside it, given `sklearn.metrics`, which this layer must not import.
    scikit_learn: Callable[[Any, Predictions], float] | None = None
    unit: Literal["target", "target_squared", "percent", "none"] = "none"
    bounds: tuple[float, float] = (0, inf)
    # The highest value that some predictions allow, where that is less.
    ceiling: Callable[[Predictions], float] | None = None
    undefined: UndefinedReason = "not_finite"
    needs: Literal["probabilities", "ranking", "predictors"] | None = None
    on_request: bool = False
    # Shown unasked where a model made elsewhere is under review.
    for_review: bool = False
    # Where neither higher nor lower is better, the best value. Such a metric cannot rank models.
    ideal: float | None = None
    # A mean of the rows' errors or, if higher is better, 1 less such a mean: it may be skewed.
    averages_errors: bool = False
    # Resamples vary, and models are compared, on the square of this metric.
    root: bool = False
    # Another metric that orders models the same way, and on which they are compared.
    compared_as: str | None = None
    # Computed from the order of values, which a large bootstrap only approximates.
    uses_order: bool = False
    # For a proportion, or one stretched over `bounds`: the trials behind Wilson's interval.
    trials: Callable[[Predictions], float] | None = None
    # An interval from a formula, for when the resamples hold too few events to show the spread.
    least_interval: Callable[[Predictions], tuple[float, float]] | None = None

    def of(self, predictions: Predictions, over: Resamples) -> Array:
        """The value on each resample, under the rows' weights."""
        return self.measure(predictions, over.weighted(predictions.weights))

    def value(self, predictions: Predictions) -> float:
        return float(self.of(predictions, Resamples.whole(len(predictions.actual)))[0])

    def lacking(self, predictions: Predictions) -> UndefinedReason | None:
        """Why such predictions cannot have this metric, if so."""
        if self.needs is None:
            return None if predictions.has_labels else "no_cut_off"
        if self.needs == "predictors":
            return "in_sample_linear_only" if predictions.predictors is None else None
        if predictions.task.counts_events:
            return None  # an expected count does for a probability
        if not predictions.has_ranking:
            return "no_probabilities"
        is_score = predictions.scores is not None
        return "only_a_score" if is_score and self.needs == "probabilities" else None

    @property
    def direction(self) -> str:
        if self.ideal is not None:
            return f"nearer {self.ideal:g}"
        return "higher" if self.higher_is_better else "lower"

    def loss(self, value: float) -> float:
        """The value turned so that lower is better."""
        if self.ideal is not None:
            return abs(value - self.ideal)
        return -value if self.higher_is_better else value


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
