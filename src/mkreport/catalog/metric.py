"""What a metric's entry holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

from mkreport.catalog import Task
from mkreport.catalog.measures import Scored
from mkreport.catalog.resamples import Array, Resamples

UndefinedReason = Literal[
    "zero_target",
    "target_at_mean",
    "constant_target",
    "in_sample_linear_only",
    "too_many_predictors",
    "no_probabilities",
    "only_a_score",
    "no_cut_off",
    "class_never_predicted",
    "class_absent",
    "no_slope",
    "not_finite",
]
Totals = Mapping[str, float]


@dataclass(frozen=True)
class Step:
    """A metric worked out by hand, for the section that shows each formula on the user's data."""

    # From the totals that `diagnostics/worked.py` gives every metric, and those of `totals`.
    from_totals: Callable[[Totals], float] | None = None
    totals: Callable[[Scored], Totals] | None = None
    # The terms of a mean over classes. With a positive class, `from_totals` is used in its place.
    per_class: Callable[[Scored], Array] | None = None
    # Given `sklearn.metrics`, which this layer must not import.
    scikit_learn: Callable[[Any, Scored], float] | None = None


@dataclass(frozen=True, kw_only=True)
class Metric:
    key: str
    label: str
    task: Task
    higher_is_better: bool
    formula: str
    measure: Callable[[Scored, Resamples], Array]
    worked: Step
    unit: Literal["target", "target_squared", "percent", "none"] = "none"
    bounds: tuple[float, float] = (0, inf)
    undefined: UndefinedReason = "not_finite"
    needs: Literal["probabilities", "ranking", "predictors"] | None = None
    on_request: bool = False
    # Shown unasked where a model made elsewhere is under review.
    for_review: bool = False
    two_classes_only: bool = False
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
    trials: Callable[[Scored], float] | None = None
    # An interval from a formula, for when the resamples hold too few events to show the spread.
    least_interval: Callable[[Scored], tuple[float, float]] | None = None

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
