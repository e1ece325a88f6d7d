"""Columns of predictions made elsewhere: numbers, labels, probabilities or scores."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from mkreport.dataset.target import Target, class_index, class_indexes
from mkreport.errors import MkreportError, Problems, listing
from mkreport.reading.table import Cells, Table, is_among
from mkreport.reading.typed import TypedTable, type_table
from mkreport.results.scores import Supplied
from mkreport.spec.schema import DataSpec
from mkreport.stats.resamples import Array
from mkreport.tasks import task_for
from mkreport.tasks.classification import MOST_CLASSES
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output
from mkreport.text import match_key

_JOINERS = "_:. "
# Probabilities are often rounded to two decimals.
_ROUNDING_PER_CLASS = 0.005
# More unknown labels than this are another coding of the classes, or the wrong column.
_LARGEST_SHARE = 0.2
# Each supplied model's columns: one under "", or one for each class.
SuppliedColumns = Mapping[str, Mapping[str, Cells]]


def supplied_columns(table: Table, spec: DataSpec, problems: Problems) -> SuppliedColumns:
    target = table.find(spec.target, "the target")
    found = (problems.attempt(_columns_of, table, name, target, spec) for name in spec.predictions)
    return dict(filter(None, found))


def _columns_of(
    table: Table, name: str, target: Cells, spec: DataSpec
) -> tuple[str, dict[str, Cells]]:
    """A model's name and its one column (keyed "") or its columns NAME_CLASS (keyed by class)."""
    if table.get(name) is None:
        classes = target.labels.levels or ()
        for joiner in _JOINERS:
            start = match_key(name) + joiner
            labels = {
                cells.name[len(start) :].strip(): cells
                for cells in table.columns
                if match_key(cells.name).startswith(start)
            }
            found = {k: cells for k, cells in labels.items() if class_index(k, classes) is not None}
            if len(found) > 1:
                return name, _with_other_classes(table, found, labels, spec)
    cells = table.find(name, "predictions")
    if cells is target:
        raise MkreportError(f"{cells.name!r} is both the target and a column of predictions.")
    return cells.name, {"": cells}


def _with_other_classes(
    table: Table, known: dict[str, Cells], alike: dict[str, Cells], spec: DataSpec
) -> dict[str, Cells]:
    """Other columns of such names are classes that no row has, if the total needs them."""
    if len(alike) == len(known):
        return known
    typed = type_table(replace(table, columns=tuple(alike.values())), spec, {})
    shares = {
        label: typed.numbers[cells.name].values / (100 if typed.unit(cells) == "%" else 1)
        for label, cells in alike.items()
    }
    possible = {
        label: cells
        for label, cells in alike.items()
        if label in known or (typed.is_numeric(cells) and not np.any(np.abs(shares[label]) > 1))
    }

    def adds_up(labels: Collection[str]) -> bool:
        totals = np.sum([shares[label] for label in labels], axis=0)
        return not np.any(np.abs(totals - 1) > _ROUNDING_PER_CLASS * len(labels) + 1e-9)

    return possible if not adds_up(known) and adds_up(possible) else known


def _read_predictions(
    typed: TypedTable, name: str, columns: Mapping[str, Cells], target: Target, spec: DataSpec
) -> tuple[Output, Supplied]:
    columns = {key: typed.table.find(cells.name, "predictions") for key, cells in columns.items()}
    is_reversed, is_kept = is_among(name, spec.reverse), is_among(name, spec.keep)
    cells, forms = columns.get(""), target.task.supplied
    if cells is not None and "scores" in forms and _ranks_rows(typed, cells, target):
        return _ranking(typed, cells, target, is_reversed, not (is_reversed or is_kept))
    if is_reversed:
        raise MkreportError(
            f"--reverse is for one column of scores and a target with two classes, and {name!r} "
            f"is not such a score of {target.name!r}. Leave it out."
        )
    if cells is not None and "numbers" in forms:
        values = typed.number_column(cells).values
        _check_same_unit(typed, cells, values, target)
        return Output(values), Supplied(holds="numbers")
    read = (
        _per_class(typed, name, columns, target) if cells is None else _labels(typed, cells, target)
    )
    predicted = np.bincount(read.values, minlength=len(target.classes)).tolist()
    absent = zip(target.classes, target.counts, predicted, strict=True)
    return read, Supplied(
        holds="labels" if read.probabilities is None else "probabilities",
        absent_classes={label: count for label, rows, count in absent if count and not rows},
    )


def _ranks_rows(typed: TypedTable, cells: Cells, target: Target) -> bool:
    """Whether it holds probabilities or scores, and not labels that are written as numbers."""
    if not typed.is_numeric(cells):
        return False
    numbers = typed.numbers[cells.name]
    distinct = np.unique(numbers.values)
    if len(distinct) > 2 + numbers.unread.any():
        return True
    if numbers.unread.any():
        return False
    are_classes = [class_index(str(value), target.classes) is not None for value in distinct]
    # Beside a class, another whole number is a label that was coded differently.
    return not (all(are_classes) or (any(are_classes) and np.all(distinct % 1 == 0)))


def _ranking(
    typed: TypedTable, cells: Cells, target: Target, is_reversed: bool, may_be_percent: bool
) -> tuple[Output, Supplied]:
    (positive,) = target.task.reported_classes
    values = _numbers(typed, cells)
    outside = (values < 0) | (values > 1)
    # One odd value among probabilities is a slip, or a code for missing.
    is_score = outside.any() and (np.ptp(values[outside]) > 0 or len(np.unique(values)) <= 3)
    in_percent = bool(is_score and may_be_percent and _are_percentages(values))
    if in_percent:
        is_score, values = False, values / 100
    elif is_score:
        values = typed.number_column(cells).values
    else:
        values = _probabilities(typed, cells, target)
    if target.task.positive_guessed:
        raise MkreportError(
            f"column {cells.name!r} holds {'scores' if is_score else 'probabilities'}, but of "
            f"which class: {target.classes[0]!r} or {target.classes[1]!r}? Say with --positive."
        )
    about = Supplied(
        holds="scores" if is_score else "probabilities",
        is_reversed=is_reversed,
        in_percent=in_percent,
        lowest=values.min(),
        highest=values.max(),
        mean=values.mean(),
    )
    if is_score:
        no_flags = np.full(len(values), 1 - positive)
        return Output(no_flags, None, -values if is_reversed else values, is_reversed), about
    both = [1 - values, values] if bool(positive) != is_reversed else [values, 1 - values]
    predictions = _from_probabilities(np.column_stack(both), target)
    if np.all(values % 1 == 0):
        return Output(predictions.values), Supplied(holds="labels", is_reversed=is_reversed)
    return predictions, about


def _are_percentages(values: Array) -> bool:
    """Points and grades are whole numbers, or nearly all are."""
    return bool(values.min() >= 0 and values.max() <= 100 and np.mean(values % 1 > 0) > 0.5)


def _from_probabilities(probabilities: Array, target: Target) -> Output:
    return Output(target.task.decide(probabilities, DecisionRule()), probabilities)


def _check_same_unit(typed: TypedTable, cells: Cells, values: Array, target: Target) -> None:
    formats = (typed.numbers[name].format for name in (cells.name, target.name))
    # Where 950 and 1.2K were multiplied out, the numbers are not in a unit such as K.
    units = [f.unit or ("ones" if "multiplier" in f.qualifiers else None) for f in formats]
    are_fractions = [bool(np.quantile(np.abs(v), 0.9) <= 1) for v in (values, target.values)]
    # A bare number is taken to be in the other's unit, unless a fraction faces a percentage.
    clash = all(units) or ("%" in units and are_fractions[0] != are_fractions[1])
    if units[0] != units[1] and clash:
        actual = typed.table.find(target.name, "the target").shown(0)
        raise MkreportError(
            f"{typed.table.cell(cells, 0)}, but the target {target.name!r} holds {actual!r}. "
            "Write both in the same unit."
        )


def _labels(typed: TypedTable, cells: Cells, target: Target) -> Output:
    column = typed.category_column(cells).column
    values = class_indexes(column.levels or (), target.classes)[column.values]
    if np.any(values < 0):
        raise MkreportError(
            f"{typed.table.cell(cells, int(values.argmin()))}, which matches no class of "
            f"{target.name!r} ({listing(target.classes)}). Correct it, give probabilities in one "
            f"column per class ({cells.name}_{target.classes[0]} and so on), or use "
            "--task regression for numbers."
        )
    return Output(values)


def _numbers(typed: TypedTable, cells: Cells) -> Array:
    values = typed.number_column(cells).values
    return values / 100 if typed.numbers[cells.name].unit == "%" else values


def _probabilities(typed: TypedTable, cells: Cells, target: Target) -> Array:
    values = _numbers(typed, cells)
    outside = (values < 0) | (values > 1)
    if outside.any():
        raise MkreportError(
            f"{typed.table.cell(cells, int(outside.argmax()))}, which is neither a probability "
            f"between 0 and 1 nor a class of {target.name!r} ({listing(target.classes)}). "
            "Correct it, give it as a gap with --na, or divide percentages by 100."
        )
    return values


def _per_class(
    typed: TypedTable, name: str, columns: Mapping[str, Cells], target: Target
) -> Output:
    by_class = {class_index(label, target.classes): cells for label, cells in columns.items()}
    lacking = [c for i, c in enumerate(target.classes) if i not in by_class and target.counts[i]]
    if lacking or not target.classes:
        raise MkreportError(
            f"the predictions {name!r} need one column of probabilities for each class of "
            f"{target.name!r}" + (f"; there is none for {listing(lacking)}." if lacking else ".")
        )
    probabilities = np.zeros((len(target.values), len(target.classes)))
    for index, cells in by_class.items():
        if index is not None:
            probabilities[:, index] = _probabilities(typed, cells, target)
    totals = probabilities.sum(axis=1, keepdims=True)
    off = np.abs(totals[:, 0] - 1) > _ROUNDING_PER_CLASS * len(target.classes) + 1e-9
    if off.any():
        row = int(off.argmax())
        raise MkreportError(
            f"the probabilities of {name!r} add up to {totals[row, 0]:.4g} at "
            f"{typed.table.place(row)}, not to 1. Check that each class has its column."
        )
    return _from_probabilities(probabilities / totals, target)


def with_absent_classes(
    typed: TypedTable, target: Target, supplied: Iterable[Mapping[str, Cells]], needs_two: bool
) -> Target:
    """They follow the target's own classes, so that a prediction of one counts as an error.

    `needs_two` says that the spec relies on a positive class, which a third class would take away.
    """
    classes, forms = target.classes, target.task.supplied
    if "labels" not in forms or (target.task.ranks_rows and needs_two):
        return target
    for columns in supplied:
        cells = typed.table.get(columns[""].name) if "" in columns else None
        if cells and "scores" in forms and typed.is_numeric(cells):
            return target
        for label in _predicted_classes(typed, cells, target) if cells else columns:
            classes += (label,) if class_index(label, classes) is None else ()
            if len(classes) > MOST_CLASSES:
                return target
    if classes == target.classes:
        return target
    return replace(target, task=task_for(target.task.name, classes))


def _predicted_classes(typed: TypedTable, cells: Cells, target: Target) -> list[str]:
    """The column's labels, if it is one of predicted classes with a few unknown ones."""
    if typed.is_numeric(cells) and np.any(typed.numbers[cells.name].values % 1):
        return []
    column = typed.category_column(cells).column
    levels = column.levels or ()
    is_known = class_indexes(levels, target.classes) >= 0
    # Of two classes, one that is never predicted is more likely spelt another way.
    if is_known.sum() < 2 or 1 - is_known[column.values].mean() > _LARGEST_SHARE:
        return []
    return list(levels)


def supplied_names(supplied: SuppliedColumns) -> list[str]:
    return [cells.name for columns in supplied.values() for cells in columns.values()]


def read_supplied(
    typed: TypedTable, supplied: SuppliedColumns, spec: DataSpec, target: Target, problems: Problems
) -> dict[str, tuple[Output, Supplied]]:
    for name in spec.reverse:
        if not is_among(name, supplied):
            problems.add(f"--reverse names {name!r}, which is not among the --predictions.")
    found = {
        name: problems.attempt(_read_predictions, typed, name, columns, target, spec)
        for name, columns in supplied.items()
    }
    return {name: read for name, read in found.items() if read}
