"""Classes that a model made elsewhere knows, and that no row of this table has."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from mkreport.dataset.target import Target, class_index
from mkreport.reading.limits import MOST_CLASSES
from mkreport.reading.table import Cells
from mkreport.reading.typed import TypedTable

# More strangers than this are another coding of the classes, or the wrong column.
_LARGEST_SHARE = 0.2


def with_absent_classes(
    typed: TypedTable, target: Target, supplied: Iterable[Mapping[str, Cells]], needs_two: bool
) -> Target:
    """They follow the target's own classes, so that a prediction of one counts as an error.

    `needs_two` says that the spec relies on a positive class, which a third class would take away.
    """
    classes = target.classes
    if not classes or (target.positive is not None and needs_two):
        return target
    for columns in supplied:
        if target.positive is not None and "" in columns and _are_numbers(typed, columns[""]):
            return target
        named = _labels(typed, columns[""], target) if "" in columns else list(columns)
        for label in named:
            classes += (label,) if class_index(label, classes) is None else ()
    if not len(target.classes) < len(classes) <= MOST_CLASSES:
        return target
    return replace(target, classes=classes, positive=None)


def _are_numbers(typed: TypedTable, cells: Cells) -> bool:
    return typed.is_numeric(typed.table.find(cells.name, "predictions"))


def _labels(typed: TypedTable, cells: Cells, target: Target) -> list[str]:
    """The column's labels, if it is one of predicted classes with a few strangers."""
    cells = typed.table.find(cells.name, "predictions")
    if _are_numbers(typed, cells) and np.any(typed.numbers[cells.name].values % 1):
        return []
    column = typed.category_column(cells).column
    levels = column.levels or ()
    is_known = np.array([class_index(level, target.classes) is not None for level in levels])
    # Of two classes, one that is never predicted is more likely spelt another way.
    if is_known.sum() < 2 or 1 - is_known[column.values].mean() > _LARGEST_SHARE:
        return []
    return list(levels)
