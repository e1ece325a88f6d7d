"""The models that run when none is named, which depend on the table's shape and its target."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mkreport.catalog.models import BUILT_INS, BuiltIn
from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset

_SKEWED = 1.0


@dataclass(frozen=True)
class DefaultSet:
    keys: tuple[str, ...]
    # Those that would cost too much, and what the table has too many of.
    left_out: dict[str, Literal["rows", "classes"]]


def default_set(dataset: Dataset, training: Array) -> DefaultSet:
    """Only the `training` rows' targets are looked at."""
    keys = []
    left_out: dict[str, Literal["rows", "classes"]] = {}
    for key, model in BUILT_INS.items():
        if not _suits(model, dataset, training):
            continue
        if len(training) > (model.budget.most_rows or np.inf):
            left_out[key] = "rows"
        elif dataset.class_count > (model.budget.most_classes or np.inf):
            left_out[key] = "classes"
        else:
            keys.append(key)
    return DefaultSet(tuple(keys), left_out)


def _suits(model: BuiltIn, dataset: Dataset, training: Array) -> bool:
    if not (model.default and dataset.task in model.tasks):
        return False
    if not model.logs_target:
        return True
    target = dataset.target[training]
    return bool(
        target.min() > 0 and np.mean(((target - target.mean()) / target.std()) ** 3) > _SKEWED
    )
