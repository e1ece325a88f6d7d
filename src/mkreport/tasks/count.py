"""A count, or an amount that is never negative, modelled as a rate.

Its values and predictions are per unit of exposure, and a row's weight includes its exposure.
"""

from typing import ClassVar, Self

import numpy as np

from mkreport.errors import MkreportError
from mkreport.stats.glm import above_zero, poisson_deviances
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import mean
from mkreport.tasks.regression import Regression
from mkreport.tasks.task import Predictions, TargetColumn


class Count(Regression):
    name = "count"
    precedence = 200
    estimators: ClassVar = {
        **{key: Regression.estimators[key] for key in ("baseline", "last_value", "last_season")},
        "poisson": "poisson:poisson",
        "tree": "tree:poisson",
        "boosting": "ensembles:boosting_poisson",
    }
    metrics = ("poisson_deviance", "d2", "observed_expected", "rmse", "mae")
    ranking_metrics = ("poisson_deviance", "rmse")
    plain_metric, tree_metric, familiar_metric = "observed_expected", "poisson_deviance", "d2"
    checks = frozenset({"rates_off"})
    fit = "counts"
    key_figures = ("highest_rate", "lowest_rate", "d2")
    # Not the size of the errors, which follows a group's rate however good the model is.
    group_measures_shown = ("mean_error",)
    pruning_metric = "poisson_deviance"
    lowest = 0.0
    counts_events = has_relativities = True

    @classmethod
    def read(cls, target: TargetColumn, positive: str | None) -> tuple[Self, Array]:
        task, values = super().read(target, positive)
        if (negative := values < 0).any():
            raise MkreportError(
                f"{target.cell(int(negative.argmax()))}, and a count cannot be negative. Correct "
                "it, or predict a plain number: --task regression, with no --exposure."
            )
        return task, values

    @property
    def description(self) -> str:
        return "is a count"

    def headline_metric(self, rare_class: str | None) -> str:
        return "d2"

    def row_losses(self, predictions: Predictions) -> Array:
        return poisson_deviances(predictions.actual, predictions.predicted)

    def outcomes(self, predictions: Predictions) -> tuple[Array, Array]:
        return predictions.actual, above_zero(predictions.predicted, predictions.actual)

    def outcome_variances(self, predictions: Predictions) -> Array:
        """From the squared errors, which allows for overdispersion, once the level is put right."""
        actual, expected = self.outcomes(predictions)
        level = predictions.total(actual) / predictions.total(expected) or 1.0
        return np.asarray((actual - level * expected) ** 2 / level)

    def worked(self, predictions: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
        actual, errors, exposure = predictions.actual, predictions.errors, predictions.exposure
        rates = {
            "rows": np.ones(len(actual)),
            "observed": actual,
            "expected": predictions.predicted,
            "deviance": self.row_losses(predictions),
            "squared": errors**2,
            "absolute": np.abs(errors),
        }
        counted, rate = predictions.weighted_exposure, mean(actual, predictions.weights)
        totals = {name: float(counted @ values) for name, values in rates.items()}
        # The metrics divide by "rows", which here is the exposure.
        totals["scored_rows"] = len(actual)
        totals |= {"mean": rate, "null_deviance": float(counted @ poisson_deviances(actual, rate))}
        return {name: values * exposure for name, values in rates.items()}, totals

    def worked_rows(self, predictions: Predictions, count: int) -> Array:
        """The first rows, of which two have events."""
        events = np.flatnonzero(predictions.actual)[:2]
        return np.union1d(
            events,
            np.setdiff1d(super().worked_rows(predictions, count), events)[: count - len(events)],
        )


TASK = Count
