"""A user's estimator, named in a spec or passed from Python."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, cause_of
from mkreport.models.external.fitted import AsFitted, as_fitted
from mkreport.models.external.libraries import cloneable, parts_of, set_defaults
from mkreport.spec.fitted import is_frozen, unfrozen
from mkreport.spec.schema import ModelSpec, Spec
from mkreport.tasks import TASKS

_ESTIMATOR_METHODS = ("fit", "predict", "get_params", "set_params")


def with_fitted_imported(spec: Spec, folder: Path | None) -> Spec:
    """A fitted model says which columns to read, so it is needed before the table."""
    models = dict(spec.models)
    for key, model in models.items():
        if model.fitted and isinstance(model.estimator, str):
            estimator = _imported(key, model.estimator, folder)
            models[key] = model.model_copy(update={"estimator": estimator})
    return spec.model_copy(update={"models": models})


def fitted_estimator(key: str, model: ModelSpec, dataset: Dataset) -> AsFitted:
    estimator = unfrozen(model.estimator)
    is_usable = hasattr(estimator, "predict") and not isinstance(estimator, type)
    if not is_usable or (hasattr(estimator, "__sklearn_tags__") and not _is_fitted(estimator)):
        raise MkreportError(
            f"the model {key!r} is marked as fitted, but {estimator!r:.80} is not a fitted "
            "estimator. Name one that is, or leave out fitted = true."
        )
    _check_task(key, estimator, dataset)
    return as_fitted(key, estimator, dataset)


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError, AttributeError):
        return False
    return True


def _has_learnt(estimator: Any) -> bool:
    """One that needs no fitting, or has only frozen parts, passes for fitted even when cloned."""
    return _is_fitted(estimator) and not _is_fitted(clone(cloneable(estimator)))


def user_estimator(
    key: str, model: ModelSpec, dataset: Dataset, seed: int, folder: Path | None
) -> Any:
    """A copy, with its parameters set."""
    given = model.estimator
    found = _imported(key, given, folder) if isinstance(given, str) else given
    if is_frozen(found):
        raise MkreportError(f"the model {key!r} is frozen. Set models.{key}.fitted = true.")
    lacking = [name for name in _ESTIMATOR_METHODS if not hasattr(found, name)]
    if lacking:
        raise MkreportError(
            f"the model {key!r} is not a scikit-learn estimator: {given!r:.80} has no "
            f"{lacking[0]!r} method. Name an estimator class or instance."
        )
    if not isinstance(found, type) and _has_learnt(found):
        raise MkreportError(
            f"the model {key!r} is already fitted. To score it as it is, wrap it in scikit-learn's "
            f"FrozenEstimator, or set models.{key}.fitted = true in a spec. To have it fitted "
            "anew, give sklearn.base.clone of it."
        )
    try:
        if isinstance(found, type):
            nested = {name: value for name, value in model.params.items() if "__" in name}
            direct = {name: value for name, value in model.params.items() if name not in nested}
            estimator = clone(cloneable(found(**direct))).set_params(**nested)
        else:
            estimator = clone(cloneable(found)).set_params(**model.params)
    except Exception as error:  # a constructor is the user's code
        raise MkreportError(
            f"the model {key!r} cannot be set up ({cause_of(error)}). Check its params."
        ) from error
    _check_task(key, estimator, dataset)
    set_defaults(estimator, seed)
    return estimator


def takes_frame(estimator: Any) -> bool:
    """A pipeline, even inside a search or another wrapper, does its own preprocessing."""
    return any(isinstance(part, Pipeline) for part in parts_of(estimator))


def _check_task(key: str, estimator: Any, dataset: Dataset) -> None:
    given = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    other = next((task for task in TASKS if task.estimator_type == given), None)
    if other and given != dataset.task.estimator_type:
        raise MkreportError(
            f"the model {key!r} is a {given}, but the target {dataset.summary.target!r} "
            f"{dataset.task.description}. Use a {dataset.task.estimator_type}, or set --task "
            f"{other.name}."
        )


def _imported(key: str, reference: str, folder: Path | None) -> Any:
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *name.split("."))):
        raise MkreportError(
            f'models.{key}.estimator must have the form "module:Name", such as '
            f'"sklearn.svm:SVR"; got {reference!r}. Saved models are never loaded.'
        )
    try:
        with _modules_beside(folder):
            module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise MkreportError(
            f"the module {module_name!r} of the model {key!r} will not import "
            f"({cause_of(error)}). Install it, or put it beside the spec."
        ) from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise MkreportError(
            f"the module {module_name!r} has no {name!r} (models.{key}.estimator)."
        ) from error


@contextmanager
def _modules_beside(folder: Path | None) -> Iterator[None]:
    """Import from a spec's folder, then forget those modules: the next spec may use the names."""
    if folder is None:
        yield
        return
    folder = folder.resolve()
    known = set(sys.modules)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            file = getattr(sys.modules[name], "__file__", None)
            top = folder / name.partition(".")[0]
            if file and (Path(file).is_relative_to(top) or Path(file) == top.with_suffix(".py")):
                del sys.modules[name]
