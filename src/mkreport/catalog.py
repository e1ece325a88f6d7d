"""The built-in models, simplest first, and the other names that several layers share."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["regression", "classification"]
Stage = Literal["train", "cv", "test"]
GateRule = Literal[
    "threshold",
    "beats_baseline",
    "not_worse",
    "no_warnings",
    "rows",
    "same_columns",
    "no_drift",
    "psi",
]
BASELINE, LAST_VALUE = "baseline", "last_value"
# These use no feature, and are there to be beaten.
BASELINES = (BASELINE, LAST_VALUE)
# How numbers are scaled for a model, and whether each category has a reference level.
View = Literal["standard", "unit-norm", "none", "tree"]
_BOTH: tuple[Task, ...] = ("regression", "classification")


@dataclass(frozen=True)
class Budget:
    """What a model may spend as one of the default set. A model that is named has no budget."""

    # Past these, it is fitted on a sample of the rows, or given only the leading columns.
    sampled_rows: int | None = None
    screened_width: int | None = None
    # Past these, it is left out.
    most_rows: int | None = None
    most_classes: int | None = None


@dataclass(frozen=True)
class BuiltIn:
    key: str
    label: str
    in_sentence: str
    tasks: tuple[Task, ...]
    # "module:function", from a `Setup` to an estimator. It is a name so that results can be
    # rendered without scikit-learn.
    maker: str
    # None for a model that uses no feature.
    view: View | None = "standard"
    linear: bool = False
    default: bool = True
    # It needs a positive target, and is a default only where that is skewed too.
    logs_target: bool = False
    budget: Budget = Budget()


# fmt: off
_ENTRIES = (
    BuiltIn(BASELINE, "Baseline", "the baseline", _BOTH, "mkreport.models.estimators.linear:baseline", None),
    BuiltIn(LAST_VALUE, "Last value", "repeating the last value", ("regression",),
            "mkreport.models.estimators.linear:last_value", None, default=False),
    BuiltIn("ols", "Linear regression", "linear regression", ("regression",),
            "mkreport.models.estimators.linear:ols", linear=True),
    BuiltIn("ridge", "Ridge", "Ridge", ("regression",),
            "mkreport.models.estimators.linear:ridge", linear=True),
    BuiltIn("lasso", "Lasso", "Lasso", ("regression",),
            "mkreport.models.estimators.linear:lasso", linear=True),
    BuiltIn("logistic", "Logistic regression", "logistic regression", ("classification",),
            "mkreport.models.estimators.linear:logistic", linear=True),
    BuiltIn("log_linear", "Log-linear model", "the log-linear model", ("regression",),
            "mkreport.models.estimators.linear:log_linear", linear=True, logs_target=True,
            budget=Budget(screened_width=400)),
    BuiltIn("tree", "Pruned tree", "the pruned tree", _BOTH,
            "mkreport.models.estimators.tree:tree", "tree", budget=Budget(10_000, 400)),
    BuiltIn("additive", "Additive model", "the additive model", _BOTH,
            "mkreport.models.estimators.basis:additive", budget=Budget(10_000, 400)),
    BuiltIn("boosting", "Boosting", "boosting", _BOTH,
            "mkreport.models.estimators.ensembles:boosting", "tree",
            budget=Budget(screened_width=400, most_classes=30)),
    BuiltIn("kernel", "Kernel model", "the kernel model", _BOTH,
            "mkreport.models.estimators.basis:kernel", budget=Budget(4_000, 400, most_rows=20_000)),
    BuiltIn("forest", "Random forest", "the random forest", _BOTH,
            "mkreport.models.estimators.ensembles:forest", "tree", default=False),
)
# fmt: on

BUILT_INS = {model.key: model for model in _ENTRIES}
