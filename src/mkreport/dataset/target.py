"""The target column: the task, the classes and the positive class."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mkreport.catalog import Task
from mkreport.dataset.set_aside import is_constant
from mkreport.errors import MkreportError, listing, suggestion
from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.cells.labels import numbers_as_labels, spelling_keys
from mkreport.reading.cells.notation import matches
from mkreport.reading.column import Column
from mkreport.reading.limits import MOST_CLASSES
from mkreport.reading.notices import about_numbers
from mkreport.reading.table import NA, Cells
from mkreport.reading.typed import TypedTable
from mkreport.results.data import Notice
from mkreport.spec.schema import DataSpec
from mkreport.stats.resamples import Array
from mkreport.text import label_of

_MOST_WHOLE_NUMBER_CLASSES = 10
_ROWS_PER_WHOLE_NUMBER_CLASS = 4
_AFFIRMATIVE = ("1", "true", "yes", "y")
_NEGATIVE = ("0", "-1", "false", "no", "n")


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    values: Array
    classes: tuple[str, ...] = ()
    positive: int | None = None
    # Whether the user or the labels themselves say which class a probability refers to.
    positive_is_certain: bool = False
    notices: tuple[Notice, ...] = ()

    @property
    def counts(self) -> tuple[int, ...]:
        return (
            tuple(np.bincount(self.values, minlength=len(self.classes)).tolist())
            if self.classes
            else ()
        )


def read_target(typed: TypedTable, cells: Cells, spec: DataSpec, scores_given: bool) -> Target:
    """`scores_given` says that supplied predictions hold fractions, which no class label does."""
    if holds_dates(cells) and spec.task != "classification":
        raise MkreportError(
            f"the target {cells.name!r} holds dates. Predict a number, such as a count of days."
        )
    settled = not typed.table.from_text or cells.name in typed.kinds
    if not settled and cells.na_may_be_a_code:
        row = cells.text.index(NA).as_py()
        raise MkreportError(
            f"{typed.table.cell(cells, row)}, which could be a class or a gap. For a gap, add "
            f'--na {NA}; for a class, give the column kind = "category" under [columns] in a spec.'
        )
    if spec.task != "regression" and _holds_labels(typed, cells):
        labels = typed.category_column(cells)
        column, notices = labels.column, labels.notices
    else:
        column = typed.number_column(cells)
        notices = about_numbers(typed.table, cells, typed.numbers[cells.name])
    if len(column.levels) < 2 if column.levels is not None else is_constant(column.values):
        raise MkreportError(
            f"the target {cells.name!r} is constant: every usable row holds {cells.shown(0)!r}, "
            "so there is nothing to predict. Check --target; if a blank means no, fill it in."
        )
    task = spec.task or _infer_task(column, typed.kinds.get(cells.name), scores_given)
    if task == "classification":
        classes = _classes(column if column.levels else numbers_as_labels(column), spec)
        return replace(classes, notices=notices)
    if spec.positive is not None:
        raise MkreportError(
            f"--positive needs two classes, but the target {cells.name!r} was read as a number."
        )
    return Target(cells.name, task, column.values, notices=notices)


def _holds_labels(typed: TypedTable, cells: Cells) -> bool:
    """Beside 0, 1 and 2, "3+" is a class. A word such as "unknown" may be a gap, so we ask."""
    if typed.kind(cells, codes_are_labels=False) != "category":
        return False
    if cells.declared or cells.name in typed.kinds or not typed.is_numeric(cells):
        return True
    return bool(matches(cells.text.filter(typed.numbers[cells.name].unread), r"\d").any())


def _infer_task(column: Column, kind: str | None, scores_given: bool) -> Task:
    if column.levels is not None:
        return "classification"
    distinct = np.unique(column.values)
    few = len(distinct) <= min(
        _MOST_WHOLE_NUMBER_CLASSES, len(column.values) / _ROWS_PER_WHOLE_NUMBER_CLASS
    )
    are_labels = len(distinct) == 2 or (few and np.all(distinct % 1 == 0) and not scores_given)
    return "classification" if are_labels and kind != "number" else "regression"


def _classes(column: Column, spec: DataSpec) -> Target:
    classes = column.levels or ()
    counts = np.bincount(column.values)
    if len(classes) > MOST_CLASSES:
        raise MkreportError(
            f"the target {column.name!r} has {len(classes):,} classes, and the limit is "
            f"{MOST_CLASSES}. Check --target, merge classes, or use --task regression for numbers."
        )
    if 2 * len(classes) > len(column.values):
        raise MkreportError(
            f"the target {column.name!r} has {len(classes)} classes in {len(column.values)} rows, "
            "too few rows per class to learn from. Check --target, or merge classes."
        )
    if len(classes) > 2:
        if spec.positive is not None:
            raise MkreportError(
                f"--positive needs two classes, but {column.name!r} has {listing(classes)}."
            )
        return Target(column.name, "classification", column.values, classes)
    keys = [label.casefold() for label in classes]
    affirmative = [index for index, key in enumerate(keys) if key in _AFFIRMATIVE]
    if spec.positive is not None:
        chosen = class_index(spec.positive, classes)
        if chosen is None:
            raise MkreportError(
                f"the target {column.name!r} has no class {spec.positive!r} (--positive). "
                f"{suggestion(spec.positive, classes)}"
            )
        positive, certain = chosen, True
    elif affirmative:
        positive = affirmative[0]
        certain = keys[1 - positive] in _NEGATIVE
    else:
        positive, certain = int(counts[1] <= counts[0]), False
    return Target(column.name, "classification", column.values, classes, positive, certain)


def class_index(label: str, classes: tuple[str, ...]) -> int | None:
    """The class that a label names, allowing for case and for 1.0 in place of 1."""
    if label in classes:
        return classes.index(label)
    with suppress(ValueError):
        label = label_of(float(label))
    key, *keys = spelling_keys([label, *classes])
    return keys.index(key) if key in keys else None
