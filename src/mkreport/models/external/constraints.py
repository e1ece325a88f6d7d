"""Parameters that speak of columns, which encoding sorts, widens and renames."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, suggestion
from mkreport.models.encoder import Encoder
from mkreport.text import match_key

_MONOTONE = re.compile("monoton.*(cst|constraints?)$")
_BY_POSITION = re.compile(
    "interaction_c|cat(egorical)?_(features?|column)$|(ignored|text)_features$"
    "|feature_(weights|contri|types|penalties)$"
)
# These stand in for a list of columns, and mean the same whatever the columns are.
_FOR_ALL_COLUMNS = ("from_dtype", "pairwise", "no_interactions", "auto")


def settle_columns(key: str, estimator: Any, dataset: Dataset, sign: int = 1) -> bool:
    """Put monotone constraints under the features' names, and refuse positions that would move.

    Returns whether positions remain, so that the matrix must gain no column.
    """
    names = [column.name for column in dataset.features]
    in_place = names == [c.name for c in dataset.own_features if c.levels is None]
    positional = False
    for parameter, given in estimator.get_params().items():
        value, monotone = given, _MONOTONE.search(parameter)
        if value is None or str(value) in _FOR_ALL_COLUMNS:
            continue
        if monotone and in_place and np.ndim(value) == 1 and len(value) == len(names):
            value = dict(zip(names, np.asarray(value).tolist(), strict=True))
        if monotone and (named := _by_name(value)):
            pairs = tuple(_by_feature(key, named, dataset, sign).items())
            estimator.set_params(**{parameter: pairs})
        elif monotone or _BY_POSITION.search(parameter):
            if not in_place:
                by_name = "Give it by name, as in { price = -1 }, or use" if monotone else "Use"
                raise MkreportError(
                    f"the model {key!r} refers to columns by position "
                    f"({parameter.rpartition('__')[2]}), but it gets them sorted and encoded. "
                    f"{by_name} an estimator inside a Pipeline, which gets the table's own."
                )
            positional = True
    return positional


def _by_name(value: object) -> dict[str, Any] | None:
    """A constraint by name is kept as pairs, which every library lets scikit-learn clone."""
    pairs = list(value.items()) if isinstance(value, Mapping) else value
    if not isinstance(pairs, list | tuple) or not all(isinstance(pair, tuple) for pair in pairs):
        return None
    return dict(pairs) if all(isinstance(name, str) for name, _ in pairs) else None


def _by_feature(key: str, given: Mapping[str, Any], dataset: Dataset, sign: int) -> dict[str, int]:
    numbers = {match_key(c.name): c.name for c in dataset.features if c.levels is None}
    for name, direction in given.items():
        if match_key(name) not in numbers:
            raise MkreportError(
                f"the model {key!r} constrains {name!r}, which is not a feature that holds "
                f"numbers. {suggestion(name, numbers.values())}"
            )
        if direction not in (-1, 0, 1):
            raise MkreportError(
                f"the model {key!r} constrains {name!r} by {direction!r}. Give 1 for rising, "
                "-1 for falling or 0."
            )
    return {numbers[match_key(name)]: sign * int(way) for name, way in given.items()}


def place_constraints(estimator: Any, encoder: Encoder) -> None:
    """Turn constraints by feature into one entry per column of the encoder's matrix."""
    for parameter, value in estimator.get_params().items():
        if _MONOTONE.search(parameter) and (named := _by_name(value)):
            entries = [0] * encoder.width_
            for coding, block in zip(encoder.codings_, encoder.blocks_, strict=True):
                if coding.name in named:
                    entries[block.start] = named[coding.name]
            estimator.set_params(**{parameter: tuple(entries)})
