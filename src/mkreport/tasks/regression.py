"""A target that is a number."""

from typing import ClassVar, Literal, Self

import numpy as np

from mkreport.errors import MkreportError
from mkreport.stats.resamples import Array, ratio
from mkreport.tasks.task import GroupMeasure, Output, Predictions, TargetColumn, Task

# Two large errors that happen to meet must not make a correlation alone.
_CLIPPED_SHARE = 0.025
_ROUNDING = 1e-10


class Regression(Task):
    name = "regression"
    precedence = 100
    estimator_type = "regressor"
    estimators: ClassVar = {
        "baseline": "linear:mean",
        "last_value": "linear:last_value",
        "last_season": "linear:repeats",
        "ols": "linear:ols",
        "ridge": "linear:ridge",
        "lasso": "linear:lasso",
        "log_linear": "linear:log_linear",
        "tree": "tree:regressor",
        "additive": "basis:additive_regressor",
        "boosting": "ensembles:boosting_regressor",
        "kernel": "basis:kernel_regressor",
        "forest": "ensembles:forest_regressor",
        "blend": "blend:regressor",
    }
    metrics: ClassVar[tuple[str, ...]] = (
        *("r2", "adjusted_r2", "explained_variance", "mse", "rmse", "mae", "medae"),
        *("mape", "mape_centered", "within_10pct"),
    )
    ranking_metrics: ClassVar[tuple[str, ...]] = ("rmse",)
    plain_metric, tree_metric, familiar_metric = "mae", "mse", "r2"
    checks = frozenset({"concentrated_errors", "systematic_bias", "growing_errors"})
    fit: ClassVar[Literal["residuals", "counts"]] = "residuals"
    supplied = ("numbers",)
    is_ordered = True
    key_figures: ClassVar[tuple[str, ...]] = ("mae", "error_bound", "r2")
    group_measures_shown: ClassVar[tuple[str, ...]] = ("mean_error", "mae")
    pruning_metric = "mse"
    predicts_in_units = True
    has_prediction_intervals = True

    @classmethod
    def claims(cls, target: TargetColumn, is_named: bool) -> bool:
        return target.numbers is not None

    @classmethod
    def read(cls, target: TargetColumn, positive: str | None) -> tuple[Self, Array]:
        if positive is not None:
            raise MkreportError(
                f"--positive needs two classes, but {target.name!r} was read as a number."
            )
        assert target.numbers is not None
        return cls(), target.numbers

    @classmethod
    def has_classes(cls, count: int) -> bool:
        return count == 0

    @property
    def description(self) -> str:
        return "is a number"

    def headline_metric(self, rare_class: str | None) -> str:
        return "r2"

    def value_of(self, target: float) -> float:
        return float(target)

    def outputs(self, output: Output) -> Array:
        return output.values[:, None]

    def bounded(self, target: Array) -> Array:
        _, indexes, counts = np.unique(target, return_inverse=True, return_counts=True)
        ranks: Array = (counts.cumsum() - (counts - 1) / 2)[indexes, None] / len(target)
        return ranks

    def residuals(self, predictions: Predictions) -> Array:
        errors = predictions.errors
        clipped = np.clip(errors, *np.quantile(errors, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE]))
        scaled: Array = clipped[:, None] / (np.abs(clipped).max() or 1.0)
        return scaled

    def row_losses(self, predictions: Predictions) -> Array:
        sizes: Array = np.abs(predictions.errors)
        return sizes

    def group_measures(self, predictions: Predictions) -> list[GroupMeasure]:
        errors, every = predictions.errors, np.full(len(predictions.actual), True)
        # What is left of an exact fit's errors is the computer's rounding.
        errors = errors * (np.abs(errors) > _ROUNDING * np.ptp(predictions.actual))
        return [GroupMeasure("mean_error", errors, every), GroupMeasure("mae", abs(errors), every)]

    def worked(self, predictions: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
        actual, errors, predictors = predictions.actual, predictions.errors, predictions.predictors
        figures = {
            "error": errors,
            "squared": errors**2,
            "absolute": np.abs(errors),
            "relative": np.abs(ratio(errors, actual)),
        }
        totals = {name: predictions.total(values) for name, values in figures.items()}
        centre = predictions.mean(actual)
        return figures, totals | {
            "rows": len(actual),
            "mean": centre,
            "deviations": predictions.total((actual - centre) ** 2),
            "predictors": np.nan if predictors is None else predictors,
        }

    def worked_rows(self, predictions: Predictions, count: int) -> Array:
        return np.arange(min(len(predictions.actual), count))


TASK = Regression
