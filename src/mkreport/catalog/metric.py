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
    "class_never_predicted",
    "class_absent",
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
    needs: Literal["probabilities", "predictors"] | None = None
    on_request: bool = False
    # Resamples vary, and models are compared, on the square of this metric.
    root: bool = False
    # Another metric that orders models the same way, and on which they are compared.
    compared_as: str | None = None
    # Computed from the order of values, which a large bootstrap only approximates.
    uses_order: bool = False
    # For a proportion: the number of trials behind Wilson's interval.
    trials: Callable[[Scored], float] | None = None

    def loss(self, value: float) -> float:
        """The value turned so that lower is better."""
        return -value if self.higher_is_better else value
