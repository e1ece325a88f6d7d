"""What a built-in model is made from, and how it is fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from mkreport.errors import MkreportError, suggestion
from mkreport.plan.validation import Validation
from mkreport.spec.schema import PruningSpec
from mkreport.stats.resamples import Array
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Task


@dataclass(frozen=True)
class Setup:
    """A built-in's settings. `rows` counts the whole table, so every split gets the same."""

    rows: int
    task: Task
    seed: int = 0
    key: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    pruning: PruningSpec = field(default_factory=PruningSpec)
    rule: DecisionRule = field(default_factory=DecisionRule)

    def check_params(self, known: Collection[str]) -> None:
        for name in self.params:
            if name not in known:
                hint = suggestion(name, known) if known else "It takes none."
                raise MkreportError(f"the model {self.key!r} has no parameter {name!r}. {hint}")

    def check_positive(self, *names: str) -> None:
        for name in set(names) & set(self.params):
            value = self.params[name]
            if isinstance(value, bool) or not isinstance(value, int | float) or value <= 0:
                raise MkreportError(
                    f"{name} of the model {self.key!r} must be a number above 0; got {value!r}."
                )

    def configured(self, estimator: Any) -> Any:
        """The estimator with the user's parameters over its own."""
        self.check_params(estimator.get_params())
        return estimator.set_params(**self.params)


def fit_with(
    estimator: Any, X: Array, y: Array, weights: Array | None, validation: Validation | None
) -> Any:
    """Fit a built-in, which gets the validation if it tunes itself."""
    given: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
    if has_fit_parameter(estimator, "validation"):
        given["validation"] = validation
    return estimator.fit(X, y, **given)


def weights_keyword(estimator: Any) -> str | None:
    """The argument by which a user's estimator is given weights, if it takes any."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (keyword := weights_keyword(last)) and f"{name}__{keyword}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    # A search hands its arguments on.
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return weights_keyword(estimator.estimator) if is_search else None


def stopped_early(fitted: Any) -> bool:
    """Whether the estimator, or one inside it, used up its steps without reaching its tolerance."""
    if isinstance(fitted, list | tuple):
        return any(map(stopped_early, fitted))
    if isinstance(fitted, Pipeline):
        return stopped_early(fitted.steps)
    if not isinstance(fitted, BaseEstimator):
        return False
    state = vars(fitted)
    steps, limit = state.get("n_iter_"), state.get("max_iter")
    # Boosting counts its trees by the same names, and is meant to use them all.
    is_solver = state.get("tol") is not None and "max_bins" not in state
    if is_solver and steps is not None and isinstance(limit, int) and 0 < limit <= np.max(steps):
        return True
    return stopped_early([part for name, part in state.items() if name.endswith("_")])
