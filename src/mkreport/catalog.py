"""The built-in models, simplest first, and the other names that several layers share."""

from dataclasses import dataclass
from typing import Literal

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
    "fresh",
]
BASELINE, LAST_VALUE, LAST_SEASON = "baseline", "last_value", "last_season"
YARDSTICKS = (LAST_VALUE, LAST_SEASON)
# These learn nothing from the features, and are there to be beaten.
BASELINES = (BASELINE, *YARDSTICKS)
# The key and the kind of a saved model that is being tested.
SAVED = "saved"
BLEND = "blend"
# How numbers are scaled for a model, and what it is given for a category or a text.
View = Literal["standard", "unit-norm", "none", "tree", "ensemble"]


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
    # None for a model that uses no feature.
    view: View | None = "standard"
    linear: bool = False
    default: bool = True
    # It needs a positive target, and is a default only where that is skewed too.
    logs_target: bool = False
    # Its coefficients are of the prediction's logarithm.
    log_link: bool = False
    budget: Budget = Budget()


_ENTRIES = (
    BuiltIn(BASELINE, "Baseline", "the baseline", None),
    BuiltIn(LAST_VALUE, "Last value", "repeating the last value", None, default=False),
    BuiltIn(LAST_SEASON, "Last season", "repeating last season", None, default=False),
    BuiltIn("ols", "Linear regression", "linear regression", linear=True),
    BuiltIn("ridge", "Ridge", "Ridge", linear=True),
    BuiltIn("lasso", "Lasso", "Lasso", linear=True),
    BuiltIn("logistic", "Logistic regression", "logistic regression", linear=True),
    BuiltIn(
        "poisson",
        "Poisson regression",
        "Poisson regression",
        linear=True,
        log_link=True,
        budget=Budget(screened_width=400),
    ),
    BuiltIn(
        "log_linear",
        "Log-linear model",
        "the log-linear model",
        linear=True,
        logs_target=True,
        log_link=True,
        budget=Budget(screened_width=400),
    ),
    BuiltIn("tree", "Pruned tree", "the pruned tree", "tree", budget=Budget(10_000, 400)),
    BuiltIn("additive", "Additive model", "the additive model", budget=Budget(10_000, 400)),
    BuiltIn(
        "boosting", "Boosting", "boosting", "ensemble", budget=Budget(None, 400, most_classes=30)
    ),
    BuiltIn(
        "kernel", "Kernel model", "the kernel model", "ensemble", budget=Budget(4_000, 400, 20_000)
    ),
    BuiltIn("forest", "Random forest", "the random forest", "ensemble", default=False),
    BuiltIn(BLEND, "Blend", "the blend", "ensemble", budget=Budget(None, 400, 50_000, 30)),
)

BUILT_INS = {model.key: model for model in _ENTRIES}
