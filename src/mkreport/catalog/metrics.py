"""The metrics, one entry each. Their meaning in words is in `templates/macros/metrics.html`."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Literal

from mkreport.catalog import Task, measures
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


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    task: Task
    higher_is_better: bool
    formula: str
    measure: Callable[[Scored, Resamples], Array]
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


_SUM = r"\sum_i "
_ERROR = r"y_i - \hat{y}_i"
_MEAN = r"\frac{1}{N}" + _SUM

# fmt: off
_ENTRIES = (
    Metric("r2", "R²", "regression", True,
           rf"R^2 = 1 - \frac{{{_SUM}({_ERROR})^2}}{{{_SUM}(y_i - \bar{{y}})^2}}",
           measures.r2, bounds=(-inf, 1), undefined="constant_target", compared_as="mse"),
    Metric("adjusted_r2", "Adjusted R²", "regression", True,
           r"R^2_{\mathrm{adj}} = 1 - (1 - R^2)\,\frac{N - 1}{N - p - 1}",
           measures.adjusted_r2, bounds=(-inf, 1), undefined="too_many_predictors",
           needs="predictors"),
    Metric("explained_variance", "Explained variance", "regression", True,
           r"\mathrm{EV} = 1 - \frac{\mathrm{Var}(y - \hat{y})}{\mathrm{Var}(y)}",
           measures.explained_variance, bounds=(-inf, 1), undefined="constant_target"),
    Metric("mse", "MSE", "regression", False,
           rf"\mathrm{{MSE}} = {_MEAN}({_ERROR})^2", measures.mse, "target_squared"),
    Metric("rmse", "RMSE", "regression", False,
           r"\mathrm{RMSE} = \sqrt{\mathrm{MSE}}", measures.rmse, "target", root=True),
    Metric("mae", "MAE", "regression", False,
           rf"\mathrm{{MAE}} = {_MEAN}\left|{_ERROR}\right|", measures.mae, "target"),
    Metric("medae", "MedAE", "regression", False,
           rf"\mathrm{{MedAE}} = \mathrm{{median}}_i \left|{_ERROR}\right|",
           measures.medae, "target", uses_order=True),
    Metric("mape", "MAPE", "regression", False,
           rf"\mathrm{{MAPE}} = {_MEAN}\left|\frac{{{_ERROR}}}{{y_i}}\right|",
           measures.mape, "percent", undefined="zero_target"),
    Metric("mape_centered", "Centred MAPE", "regression", False,
           rf"\mathrm{{MAPE}}_c = {_MEAN}\left|\frac{{{_ERROR}}}{{y_i - \bar{{y}}}}\right|",
           measures.mape_centered, "percent", undefined="target_at_mean", on_request=True),
    Metric("accuracy", "Accuracy", "classification", True,
           r"\mathrm{Accuracy} = \frac{1}{N}\sum_k \mathrm{TP}_k",
           measures.accuracy, "percent", (0, 1), trials=measures.all_rows),
    Metric("balanced_accuracy", "Balanced accuracy", "classification", True,
           r"\mathrm{BA} = \frac{1}{K}\sum_k \frac{\mathrm{TP}_k}{\mathrm{TP}_k + \mathrm{FN}_k}",
           measures.balanced_accuracy, "percent", (0, 1), trials=measures.balanced_rows),
    Metric("precision", "Precision", "classification", True,
           r"\mathrm{Precision} = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FP}}",
           measures.precision, "percent", (0, 1), "class_never_predicted",
           trials=measures.predicted_rows),
    Metric("recall", "Recall", "classification", True,
           r"\mathrm{Recall} = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FN}}",
           measures.recall, "percent", (0, 1), "class_absent", trials=measures.actual_rows),
    Metric("f1", "F1", "classification", True,
           r"F_1 = \frac{2\,\mathrm{TP}}{2\,\mathrm{TP} + \mathrm{FP} + \mathrm{FN}}",
           measures.f1, "none", (0, 1), "class_absent",
           trials=measures.actual_and_predicted_rows),
    Metric("roc_auc", "ROC AUC", "classification", True,
           r"\mathrm{AUC} = \frac{\text{pairs in the right order}}{\text{all pairs}}",
           measures.roc_auc, "none", (0, 1), "class_absent", "probabilities",
           uses_order=True, trials=measures.all_rows),
    Metric("average_precision", "Average precision", "classification", True,
           r"\mathrm{AP} = \sum_t (R_t - R_{t-1})\,P_t",
           measures.average_precision, "none", (0, 1), "class_absent", "probabilities",
           uses_order=True, trials=measures.all_rows),
    Metric("log_loss", "Log loss", "classification", False,
           r"\text{Log loss} = -\frac{1}{N}\sum_i \ln q_{i,\,y_i}",
           measures.log_loss, needs="probabilities"),
    Metric("brier", "Brier score", "classification", False,
           r"\mathrm{Brier} = \frac{c}{N}\sum_i \sum_k (o_{ik} - q_{ik})^2",
           measures.brier, bounds=(0, 2), needs="probabilities"),
)
# fmt: on

METRICS = {metric.key: metric for metric in _ENTRIES}
