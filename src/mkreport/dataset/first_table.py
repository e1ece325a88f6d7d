"""The first table's usable rows, and the job of each of its columns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mkreport.dataset import saved
from mkreport.dataset.features import Features, Roles, choose_features, own_frame_of
from mkreport.dataset.rows import weights
from mkreport.dataset.supplied import SuppliedColumns, supplied_columns, supplied_names
from mkreport.dataset.target import (
    Target,
    class_index,
    read_target,
    with_words_kept,
    written_for_missing,
)
from mkreport.errors import MkreportError, Problems, listing
from mkreport.reading.cells.dates import time_order
from mkreport.reading.cells.stray_rows import stray_rows
from mkreport.reading.column import Column
from mkreport.reading.limits import FEWEST_ROWS, MOST_OBSERVATIONS
from mkreport.reading.schema import Schema, frame_columns
from mkreport.reading.table import Table, is_among
from mkreport.reading.typed import TypedTable, type_table
from mkreport.reading.usage import Usage
from mkreport.results.data import Dropped, Frequencies, HoldoutTable, SetAsideReason
from mkreport.spec.schema import DataSpec, HoldoutColumn, Spec
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Task
from mkreport.text import match_key

_FREQUENCY_NAMES = {"freq", "frequency", "n", "count"}


@dataclass(frozen=True, eq=False)
class Fetched:
    table: Table
    # What the report calls it.
    name: str | None
    # The caller's own, if it came as a DataFrame.
    frame: Any


@dataclass(frozen=True, eq=False)
class UsableRows:
    """The usable rows, in time order if there is a time column, and what is known of them."""

    source: str | None
    typed: TypedTable
    supplied: SuppliedColumns
    dropped: Dropped
    frequencies: Frequencies | None
    time: Column | None
    target: Target | None
    features: Features
    own_frame: Any
    holdout: Column | None = None
    second: HoldoutTable | None = None
    in_both: Array = field(default_factory=lambda: np.empty(0, dtype=bool))

    @cached_property
    def schema(self) -> Schema:
        return Schema(
            features=tuple(found.field for found in self.features.used),
            own_features=tuple(found.field for found in self.features.own),
            usage=Usage.of(self.typed),
        )


def first_rows(
    first: Fetched, spec: Spec, planned: Roles, pinned: Task | None, problems: Problems
) -> UsableRows:
    """`planned` has the columns that the plan takes out of the features, each with its reason."""
    table, data, model = first.table, spec.data, spec.saved_model and spec.saved_model.fitted
    supplied = supplied_columns(table, data, problems)
    roles = {**planned, **_roles(table, spec, supplied, problems)}
    typed = without_stray_rows(_typed(table, spec, problems), data.target, problems)
    usable = problems.attempt(usable_rows, typed, data, supplied, planned)
    if usable is None:
        raise problems.error()
    kept, dropped = usable
    frequencies = weights.frequencies_of(typed, data, kept)
    if frequencies:
        roles = {**weights.row_names(typed, data), **roles}
    typed, time, frame = typed.take(kept), None, None
    if spec.evaluation.time is not None:
        time = problems.attempt(time_column, typed, spec.evaluation.time, data.date_format)
    if time is not None:
        order = np.argsort(time.values, kind="stable")
        typed, time = typed.take(order), time.take(order)
    target = problems.attempt(target_of, typed, data, supplied, pinned)
    if model:
        if target and not model.task.is_ordered:
            target = target.in_classes_of(model.task, typed.table, "the model's")
        features = saved.features_of(model.schema, typed, roles)
    else:
        features = choose_features(typed, spec, roles, problems)
        if first.frame is not None:
            own = frame_columns(first.frame, (found.field.name for found in features.own))
            frame = own.iloc[typed.table.lines - 1].reset_index(drop=True)
        elif spec.has_fitted_models:
            frame = own_frame_of(typed, features.own)
    return UsableRows(
        first.name, typed, supplied, dropped, frequencies, time, target, features, frame
    )


def _typed(table: Table, spec: Spec, problems: Problems) -> TypedTable:
    """With the kinds that the spec gives, and the words that it says do not mean missing."""
    target = table.find(spec.data.target, "the target").name
    kinds: dict[str, str] = {}
    for name, column in spec.columns.items():
        if (cells := problems.attempt(table.find, name, "under [columns]")) and column.kind:
            kinds[cells.name] = column.kind
    if spec.evaluation.series is not None:
        unit = table.find(spec.evaluation.series, "--series").name
        if is_among(unit, (target, spec.evaluation.time or "")):
            raise MkreportError(f"{unit!r} cannot be --series, as it is the target or the time.")
        kinds[unit] = "category"
    model = spec.saved_model
    kept = saved.words_with_meaning(model.fitted.schema, table) if model else {}
    typed = type_table(table, spec.data, kinds, spec.columns, kept)
    if words := problems.attempt(written_for_missing, table, typed, spec):
        table = with_words_kept(table, typed, target, words)
        typed = type_table(table, spec.data, kinds, spec.columns, {**kept, target: words})
    return typed


def without_stray_rows(typed: TypedTable, target: str, problems: Problems) -> TypedTable:
    """They stop the build, but only once the rest has been looked at without them."""
    kept = np.ones(len(typed.table), dtype=bool)
    for rows, complaint in stray_rows(typed.table, typed.numbers, target):
        kept[rows] = False
        problems.add(complaint)
    return typed.take(np.flatnonzero(kept))


def target_of(
    typed: TypedTable, spec: DataSpec, supplied: SuppliedColumns, pinned: Task | None = None
) -> Target:
    scores_given = any(
        np.any(typed.numbers[columns[""].name].values % 1 > 0)
        for columns in supplied.values()
        if "" in columns
    )
    cells = typed.table.find(spec.target, "the target")
    return read_target(typed, cells, spec, scores_given, pinned)


def _roles(table: Table, spec: Spec, supplied: SuppliedColumns, problems: Problems) -> Roles:
    """The columns that the spec gives another job than that of a feature."""
    target, holdout = table.find(spec.data.target, "the target").name, spec.evaluation.holdout
    named: tuple[tuple[SetAsideReason, str | None], ...] = (
        ("group", spec.evaluation.group),
        ("time", spec.evaluation.time),
        ("holdout", holdout.column if isinstance(holdout, HoldoutColumn) else None),
    )
    protected = [cells.name for cells in map(table.get, spec.data.protected) if cells]
    roles: dict[str, SetAsideReason | None] = dict.fromkeys(protected, "protected")
    for role, name in named:
        if name is not None and (cells := problems.attempt(table.find, name, f"the {role} column")):
            if cells.name == target:
                problems.add(f"{target!r} is both the target and the {role} column.")
            roles[cells.name] = role
    scored = [target, *supplied_names(supplied)]
    for name in scored:
        if name in protected:
            problems.add(f"{name!r} cannot be --protected, as it is the target or a prediction.")
    return {**roles, **weights.weight_roles(table, spec.data, problems), **dict.fromkeys(scored)}


def usable_rows(
    typed: TypedTable,
    spec: DataSpec,
    supplied: SuppliedColumns,
    planned: Roles,
    fewest: int = FEWEST_ROWS,
    called: str = "table",
) -> tuple[Array, Dropped]:
    """Their indexes, each as often as its frequency, and how many observations are dropped."""
    table = typed.table
    required = {
        "no_target": [table.find(spec.target, "the target")],
        "no_prediction": [table.find(name, "predictions") for name in supplied_names(supplied)],
        "no_date": [c for c in table.columns if planned.get(c.name) == "time"],
        "incomplete": [c for c in table.columns if spec.drop_incomplete and c.filled.any()],
    }
    usable = np.ones(len(table), dtype=bool)
    dropped = {}
    for reason, columns in required.items():
        dropped[reason] = usable & np.any([typed.gaps(cells) for cells in columns], axis=0)
        usable &= ~dropped[reason]
    times = np.ones(len(table), dtype=np.intp)
    for role, cells in weights.named_columns(table, spec).items():
        amounts = weights.checked_amounts(typed, cells, role, usable)
        if role == "frequency":
            # A dropped row's frequency is not checked, and is taken as 1 where it has none.
            times[:] = np.where(amounts >= 0, np.minimum(amounts, MOST_OBSERVATIONS), 1)
        elif role != "duration":
            dropped[f"zero_{role}"] = usable & (amounts == 0)
            usable &= amounts != 0
    counts = {reason: int(times[rows].sum()) for reason, rows in dropped.items()}
    kept = int(times[usable].sum())
    if kept < fewest:
        causes = {reason: reason.replace("_", " ") for reason in counts} | {"incomplete": "a gap"}
        lost = ", ".join(f"{n:,} with {causes[reason]}" for reason, n in counts.items() if n)
        may_be_counted = not spec.frequency and _FREQUENCY_NAMES & {*map(match_key, table.names)}
        hint = " If a column counts each row's observations, name it with --frequency."
        raise MkreportError(
            f"the {called} has {kept} usable row{'' if kept == 1 else 's'}"
            + (f" (dropped: {lost})" if lost else "")
            + f", and a report needs at least {fewest}.{hint if may_be_counted else ''}"
        )
    return np.repeat(np.flatnonzero(usable), times[usable]), Dropped(**counts)


def time_column(typed: TypedTable, name: str, date_format: str | None) -> Column:
    """Each row's rank in time."""
    cells = typed.table.find(name, "the time column")
    return Column(
        cells.name, time_order(typed.table, cells, typed.numbers[cells.name], date_format)
    )


def holdout_column(typed: TypedTable, holdout: HoldoutColumn) -> Column:
    column = typed.category_column(typed.table.find(holdout.column, "the holdout column")).column
    index = class_index(holdout.value, column.levels or ())
    if index is None:
        raise MkreportError(
            f"no usable row has {holdout.value!r} in the holdout column {column.name!r}. "
            f"Its values are {listing(column.levels or ())}."
        )
    return Column(column.name, column.values == index)
