"""A second table as the holdout: read as the first was, and put after its rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mkreport.dataset.features import Features
from mkreport.dataset.target import Target, class_index
from mkreport.errors import MkreportError, listing
from mkreport.reading.column import Column
from mkreport.reading.fields import CategoryField, CycleField
from mkreport.reading.notices import about_cells
from mkreport.reading.schema import Schema, require_columns
from mkreport.reading.table import Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.reading.usage import Usage
from mkreport.results.data import Notice, NoticeCode


@dataclass(frozen=True, eq=False)
class SecondTable:
    table: Table
    name: str | None = None
    # The caller's own, if it came as a DataFrame.
    frame: Any = None


def typed_like(
    first: TypedTable, second: SecondTable, target: str, needed: Iterable[str]
) -> TypedTable:
    """With the first table's columns, and places that name the second."""
    table, called = second.table, second.name or "test"
    try:
        require_columns(dict.fromkeys([target, *needed]), [cells.name for cells in table.columns])
    except MkreportError as error:
        hint = " For rows that have no target, use --predict."
        if table.get(target):
            hint = " A column that will not be known in advance is left out with --exclude."
        raise MkreportError(f"--test {called}: {error}{hint}") from error
    return first.read_later(Usage.of(first).applied(table).named(called))


def with_later_rows(features: Features, schema: Schema, later: TypedTable) -> Features:
    new = schema.read(later.table, alike=later.table)
    joined = {}
    notices: dict[str, Notice] = {}
    for first, column in zip(features.used, new.features, strict=True):
        field = first.field
        if isinstance(field, CategoryField | CycleField) and column.levels:
            field = replace(field, levels=column.levels)
        values = np.concatenate([first.column.values, column.values])
        joined[field.name] = TypedColumn(replace(column, values=values), field)
        if field.name in new.unreadable:
            cells, odd = later.table.find(field.source, "a feature"), new.unreadable[field.name]
            code: NoticeCode = "odd_dates" if field.derived_from else "odd_cells"
            notices[field.source] = about_cells(code, later.table, cells, odd)
    return replace(
        features,
        used=tuple(joined.values()),
        own=tuple(joined[found.field.name] for found in features.own),
        notices=(*features.notices, *notices.values()),
    )


def as_in_first(target: Target, first: Target, table: Table) -> Target:
    """The first table settles which of two classes is the positive one."""
    if not first.task.ranks_rows:
        return target
    known = [class_index(label, target.classes) or 0 for label in first.classes]
    strange = ~np.isin(target.values, known)
    if strange.any():
        cells, row = table.find(target.name, "the target"), int(strange.argmax())
        raise MkreportError(
            f"{table.cell(cells, row)}, but the first table's classes are "
            f"{listing(first.classes)}. Correct it, or read it as a gap with "
            f"--na {cells.shown(row)!r}."
        )
    return replace(target, task=first.task, values=np.argsort(known)[target.values])


def holdout_mark(first_rows: int, later_rows: int) -> Column:
    return Column("--test", np.repeat([False, True], [first_rows, later_rows]))
