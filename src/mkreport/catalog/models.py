"""The built-in models, simplest first, one entry each."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import Task

BASELINE = "baseline"
# How numbers are scaled for a model, and whether each category has a reference level.
View = Literal["standard", "unit-norm", "none", "tree"]
_BOTH: tuple[Task, ...] = ("regression", "classification")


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


# fmt: off
_ENTRIES = (
    BuiltIn(BASELINE, "Baseline", "the baseline", _BOTH, "mkreport.models.baseline:baseline", None),
    BuiltIn("ols", "Linear regression", "linear regression", ("regression",),
            "mkreport.models.linear:ols", linear=True),
    BuiltIn("ridge", "Ridge", "Ridge", ("regression",),
            "mkreport.models.linear:ridge", linear=True),
    BuiltIn("lasso", "Lasso", "Lasso", ("regression",),
            "mkreport.models.linear:lasso", linear=True),
    BuiltIn("logistic", "Logistic regression", "logistic regression", ("classification",),
            "mkreport.models.linear:logistic", linear=True),
    BuiltIn("tree", "Pruned tree", "the pruned tree", _BOTH,
            "mkreport.models.tree.estimators:tree", "tree"),
    BuiltIn("boosting", "Boosting", "boosting", _BOTH, "mkreport.models.boosting:boosting", "tree"),
    BuiltIn("forest", "Random forest", "the random forest", _BOTH,
            "mkreport.models.forest:forest", "tree", default=False),
)
# fmt: on

BUILT_INS = {model.key: model for model in _ENTRIES}
