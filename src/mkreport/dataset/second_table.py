"""A second table as the holdout: read as the first was, and put after its rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mkreport.dataset.features import Features, Roles, column_in_dtype
from mkreport.dataset.first_table import (
    Fetched,
    UsableRows,
    target_of,
    time_column,
    usable_rows,
    without_stray_rows,
)
from mkreport.dataset.rows import weights
from mkreport.dataset.rows.duplicates import rows_in_both
from mkreport.dataset.supplied import supplied_names
from mkreport.errors import MkreportError, Problems
from mkreport.reading.column import Column
from mkreport.reading.fields import CategoryField, CycleField
from mkreport.reading.notices import about_unreadable
from mkreport.reading.schema import Schema, frame_columns, require_columns
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Dropped, HoldoutTable
from mkreport.spec.schema import Spec

_FEWEST_HOLDOUT_ROWS = 5


def with_second_table(
    first: UsableRows, second: Fetched, spec: Spec, planned: Roles, problems: Problems
) -> UsableRows:
    schema, supplied, data = first.schema, first.supplied, spec.data
    later = without_stray_rows(_typed_like(first, second, spec), data.target, problems)
    kept, dropped = usable_rows(later, data, supplied, planned, _FEWEST_HOLDOUT_ROWS, "test table")
    frequencies = weights.frequencies_of(later, data, kept, first.frequencies)
    later, count = later.take(kept), len(first.typed.table)
    earlier = replace(first.typed, table=first.typed.table.named(first.source or "table"))
    typed, time = earlier.followed_by(later), None
    if first.time is not None:
        time = time_column(typed, first.time.name, data.date_format)
        order = np.argsort(time.values[count:], kind="stable")
        later, time = later.take(order), time.take(np.append(np.arange(count), count + order))
        typed = earlier.followed_by(later)
    if first.target is None:
        return first
    settled = data.model_copy(update={"task": first.target.task.name, "positive": None})
    target = target_of(typed, settled, supplied)
    if first.target.task.ranks_rows:  # the first table settles which class is the positive one
        target = target.in_classes_of(first.target.task, typed.table, "the first table's")
    features = _with_later_rows(first.features, schema, later)
    shared, expected = rows_in_both(typed, count, target, features)
    own = first.own_frame
    if own is not None:
        own = _own_frame_with(own, [f.name for f in schema.own_features], second.frame, later)
    return replace(
        first,
        typed=typed,
        dropped=Dropped(**{why: rows + getattr(dropped, why) for why, rows in first.dropped}),
        time=time,
        target=target,
        features=features,
        own_frame=own,
        frequencies=frequencies,
        holdout=Column("--test", np.repeat([False, True], [count, len(kept)])),
        in_both=shared,
        second=HoldoutTable(
            source=second.name,
            rows_read=len(kept) + sum(rows for _, rows in dropped),
            rows_used=len(kept),
            rows_in_both=int(shared.sum()),
            expected_in_both=expected,
        ),
    )


def _typed_like(first: UsableRows, second: Fetched, spec: Spec) -> TypedTable:
    """With the first table's columns, and places that name the second."""
    data, evaluation, earlier = spec.data, spec.evaluation, first.typed.table
    named = (evaluation.group, evaluation.time, evaluation.series, *data.segments, *data.protected)
    roles = [*map(earlier.get, filter(None, named)), *weights.named_columns(earlier, data).values()]
    needed = [data.target, *first.schema.columns, *supplied_names(first.supplied)]
    needed += [cells.name for cells in roles if cells]
    table, called = second.table, second.name or "test"
    try:
        require_columns(dict.fromkeys(needed), table.names)
    except MkreportError as error:
        hint = " For rows that have no target, use --predict."
        if table.get(data.target):
            hint = " A column that will not be known in advance is left out with --exclude."
        raise MkreportError(f"--test {called}: {error}{hint}") from error
    return first.typed.read_later(first.schema.usage.applied(table).named(called))


def _with_later_rows(features: Features, schema: Schema, later: TypedTable) -> Features:
    new = schema.read(later.table, alike=later.table)
    joined = {}
    for first, column in zip(features.used, new.features, strict=True):
        field = first.field
        if isinstance(field, CategoryField | CycleField) and column.levels:
            field = replace(field, levels=column.levels)
        values = np.concatenate([first.column.values, column.values])
        joined[field.name] = TypedColumn(replace(column, values=values), field)
    own = tuple(joined[found.field.name] for found in features.own)
    notices = features.notices + about_unreadable(later.table, schema.features, new.unreadable)
    return Features(tuple(joined.values()), own, features.set_aside, notices)


def _own_frame_with(own: Any, names: Sequence[str], second: Any, later: TypedTable) -> Any:
    """A caller's own columns, followed by the second table's under the same labels."""
    if second is not None:
        rows = frame_columns(second, names).iloc[later.table.lines - 1]
    else:
        pairs = zip(names, own.dtypes, strict=True)
        rows = pd.DataFrame({name: column_in_dtype(later, name, dtype) for name, dtype in pairs})
    both = pd.concat([own, rows.set_axis(own.columns, axis=1)], ignore_index=True)
    return both.astype(dict.fromkeys(own.select_dtypes("category"), "category"))
