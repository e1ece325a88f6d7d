"""The built-in models, simplest first. `analysis.learners` says how each is fitted."""

from dataclasses import dataclass

from mkreport.catalog import Task

BASELINE = "baseline"
_BOTH: tuple[Task, ...] = ("regression", "classification")


@dataclass(frozen=True)
class BuiltIn:
    key: str
    label: str
    in_sentence: str
    tasks: tuple[Task, ...]
    linear: bool = False
    default: bool = True


BUILT_INS = {
    model.key: model
    for model in (
        BuiltIn(BASELINE, "Baseline", "the baseline", _BOTH),
        BuiltIn("ols", "Linear regression", "linear regression", ("regression",), linear=True),
        BuiltIn("ridge", "Ridge", "Ridge", ("regression",), linear=True),
        BuiltIn("lasso", "Lasso", "Lasso", ("regression",), linear=True),
        BuiltIn(
            "logistic",
            "Logistic regression",
            "logistic regression",
            ("classification",),
            linear=True,
        ),
        BuiltIn("tree", "Pruned tree", "the pruned tree", _BOTH),
        BuiltIn("boosting", "Boosting", "boosting", _BOTH),
        BuiltIn("forest", "Random forest", "the random forest", _BOTH, default=False),
    )
}
