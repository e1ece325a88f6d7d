"""Columns of predictions made elsewhere: numbers, labels or probabilities."""

from collections.abc import Mapping

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Predictions
from mkreport.dataset.target import Target, class_index
from mkreport.errors import MkreportError, listing
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedTable
from mkreport.text import match_key

_JOINERS = "_:. "
# Probabilities are often rounded to two decimals.
_ROUNDING_PER_CLASS = 0.005


def prediction_columns(table: Table, name: str, target: Cells) -> tuple[str, dict[str, Cells]]:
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
                return name, found
    cells = table.find(name, "predictions")
    if cells is target:
        raise MkreportError(f"{cells.name!r} is both the target and a column of predictions.")
    return cells.name, {"": cells}


def read_predictions(
    typed: TypedTable, name: str, columns: Mapping[str, Cells], target: Target
) -> Predictions:
    if "" not in columns:
        return _per_class(typed, name, columns, target)
    cells = columns[""]
    if target.task == "regression":
        values = typed.number_column(cells).values
        _check_same_unit(typed, cells, values, target)
        return Predictions(values)
    if not typed.is_numeric(cells) or target.positive is None:
        return _labels(typed, cells, target)
    numbers = typed.numbers[cells.name]
    distinct = np.unique(numbers.values)
    if numbers.unread.any() and len(distinct) <= 3:
        return _labels(typed, cells, target)
    if len(distinct) <= 2 and all(
        class_index(str(v), target.classes) is not None for v in distinct
    ):
        return _labels(typed, cells, target)
    probabilities = _probabilities(typed, cells, target)
    if not target.positive_is_certain:
        raise MkreportError(
            f"column {cells.name!r} holds probabilities, but of which class: "
            f"{target.classes[0]!r} or {target.classes[1]!r}? Say with --positive."
        )
    both = np.column_stack(
        [1 - probabilities, probabilities]
        if target.positive
        else [probabilities, 1 - probabilities]
    )
    predictions = Predictions.from_probabilities(both, target.positive)
    return Predictions(predictions.values) if np.all(distinct % 1 == 0) else predictions


def _check_same_unit(typed: TypedTable, cells: Cells, values: Array, target: Target) -> None:
    units = (typed.numbers[cells.name].unit, typed.numbers[target.name].unit)
    are_fractions = [bool(np.quantile(np.abs(v), 0.9) <= 1) for v in (values, target.values)]
    # A bare number is taken to be in the other's unit, unless a fraction faces a percentage.
    clash = all(units) or ("%" in units and are_fractions[0] != are_fractions[1])
    if units[0] != units[1] and clash:
        actual = typed.table.find(target.name, "the target").shown(0)
        raise MkreportError(
            f"{typed.table.cell(cells, 0)}, but the target {target.name!r} holds {actual!r}. "
            "Write both in the same unit."
        )


def _labels(typed: TypedTable, cells: Cells, target: Target) -> Predictions:
    column = typed.category_column(cells).column
    indexes = [class_index(level, target.classes) for level in column.levels or ()]
    values = np.array([-1 if index is None else index for index in indexes])[column.values]
    if np.any(values < 0):
        raise MkreportError(
            f"{typed.table.cell(cells, int(values.argmin()))}, which matches no class of "
            f"{target.name!r} ({listing(target.classes)}). Correct it, give probabilities in one "
            f"column per class ({cells.name}_{target.classes[0]} and so on), or use "
            "--task regression for numbers."
        )
    return Predictions(values)


def _probabilities(typed: TypedTable, cells: Cells, target: Target) -> Array:
    values = typed.number_column(cells).values
    if typed.numbers[cells.name].unit == "%":
        values = values / 100
    outside = (values < 0) | (values > 1)
    if outside.any():
        raise MkreportError(
            f"{typed.table.cell(cells, int(outside.argmax()))}, which is neither a probability "
            f"between 0 and 1 nor a class of {target.name!r} ({listing(target.classes)}). "
            "Divide percentages by 100."
        )
    return values


def _per_class(
    typed: TypedTable, name: str, columns: Mapping[str, Cells], target: Target
) -> Predictions:
    by_class = {class_index(label, target.classes): cells for label, cells in columns.items()}
    lacking = [label for index, label in enumerate(target.classes) if index not in by_class]
    if lacking or not target.classes:
        raise MkreportError(
            f"the predictions {name!r} need one column of probabilities for each class of "
            f"{target.name!r}" + (f"; there is none for {listing(lacking)}." if lacking else ".")
        )
    probabilities = np.column_stack(
        [_probabilities(typed, by_class[index], target) for index in range(len(target.classes))]
    )
    totals = probabilities.sum(axis=1, keepdims=True)
    off = np.abs(totals[:, 0] - 1) > _ROUNDING_PER_CLASS * len(target.classes) + 1e-9
    if off.any():
        row = int(off.argmax())
        raise MkreportError(
            f"the probabilities of {name!r} add up to {totals[row, 0]:.4g} at "
            f"{typed.table.place(row)}, not to 1. Check that each class has its column."
        )
    return Predictions.from_probabilities(probabilities / totals, target.positive)
