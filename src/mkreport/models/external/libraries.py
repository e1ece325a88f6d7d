"""What other libraries' estimators need in order to behave like scikit-learn's."""

import inspect
import re
from copy import deepcopy
from typing import Any

import numpy as np

from mkreport.spec.fitted import is_frozen

# Each entry is a value to set, under the first of its names, unless the user gave any of them.
_Default = tuple[tuple[str, ...], Any]
_DEFAULTS: dict[str, tuple[_Default, ...]] = {
    "xgboost": ((("n_jobs", "nthread"), 1),),
    "lightgbm": (
        (("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"), 1),
        (("verbose", "verbosity"), -1),
    ),
    "catboost": (
        (("thread_count",), 1),
        (("verbose", "silent", "logging_level", "verbose_eval"), False),
        (("allow_writing_files", "train_dir", "save_snapshot"), False),
    ),
}
_SEED_NAMES = {"catboost": ("random_seed", "random_state")}
_SECRET = re.compile(r"(^|_)(key|token|secret|password|auth|url|uri)(_|$)", re.IGNORECASE)
_LONGEST_SEQUENCE = 4


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and those nested in its parameters, but for any that is frozen."""
    nested = estimator.get_params(deep=True).values()
    parts = [p for p in nested if hasattr(p, "get_params") and not isinstance(p, type)]
    frozen = {id(part.estimator) for part in parts if is_frozen(part)}
    return [estimator, *(part for part in parts if id(part) not in frozen)]


def _library(estimator: Any) -> str:
    packages = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((package for package in packages if package in _DEFAULTS), "")


def cloneable(estimator: Any) -> Any:
    """CatBoost hands back copies of its lists, which `clone` takes for a fault. Tuples pass."""
    if all(_library(part) != "catboost" for part in parts_of(estimator)):
        return estimator
    estimator = deepcopy(estimator)
    for part in (part for part in parts_of(estimator) if _library(part) == "catboost"):
        # A fitted one refuses `set_params`.
        given = part._init_params
        given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
        if isinstance(named := given.get("monotone_constraints"), dict) and part is estimator:
            given["monotone_constraints"] = tuple(named.items())
    return estimator


def restore_lists(estimator: Any) -> None:
    """Undo `cloneable` on the copy that is about to be fitted."""
    for part in (part for part in parts_of(estimator) if _library(part) == "catboost"):
        given = part.get_params().items()
        part.set_params(**{name: list(value) for name, value in given if isinstance(value, tuple)})


def set_defaults(estimator: Any, seed: int) -> None:
    """Seeded, silent, on one core and writing no files, wherever the user left that open."""
    for part in parts_of(estimator):
        library, given = _library(part), part.get_params(deep=False)
        defaults = list(_DEFAULTS.get(library, ()))
        if library in _SEED_NAMES or "random_state" in given:
            defaults.append((_SEED_NAMES.get(library, ("random_state",)), seed))
        for names, value in defaults:
            if all(given.get(name) is None for name in names):
                part.set_params(**{names[0]: value})


def counts_classes_from_zero(estimator: Any) -> bool:
    """XGBoost takes no labels but 0, 1, 2 and so on."""
    return any(_library(part) == "xgboost" for part in parts_of(estimator))


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Those that differ from their defaults, with a pipeline's steps named by their classes.

    Only plain values are given, since an array may hold the user's data, and no secret.
    """
    nested = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    found = {}
    for path, given in nested.items():
        step, _, name = path.rpartition("__")
        declared = inspect.signature(type(nested.get(step, estimator))).parameters.get(name)
        value = given.item() if isinstance(given, np.generic) else given
        if hasattr(value, "get_params"):
            found[path] = type(value).__name__
        elif _is_plain(value) and not _SECRET.search(name):
            is_default = repr(value) == repr(declared.default if declared else None)
            found |= {} if is_default else {path: value}
    return found


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):  # such as the sizes of layers
        return len(value) <= _LONGEST_SEQUENCE and all(type(v) in (int, float) for v in value)
    return value is None or (isinstance(value, bool | int | float | str) and value == value)
