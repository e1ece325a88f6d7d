"""The columns with a job other than predicting: time, groups, the holdout, and what rows need."""

from collections.abc import Sequence

import numpy as np

from mkreport.dataset.features import Roles
from mkreport.dataset.rows.weights import checked_amounts, named_columns
from mkreport.dataset.target import class_index
from mkreport.errors import MkreportError, Problems, listing
from mkreport.reading.cells.dates import time_order
from mkreport.reading.column import Column
from mkreport.reading.limits import FEWEST_ROWS, MOST_OBSERVATIONS
from mkreport.reading.table import Table, gap_message
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Dropped, SetAsideReason
from mkreport.spec.schema import DataSpec, EvaluationSpec, HoldoutColumn
from mkreport.stats.resamples import Array
from mkreport.text import match_key


def structural_roles(
    table: Table, evaluation: EvaluationSpec, target: str, problems: Problems
) -> Roles:
    holdout = evaluation.holdout
    named: tuple[tuple[SetAsideReason, str | None], ...] = (
        ("group", evaluation.group),
        ("time", evaluation.time),
        ("holdout", holdout.column if isinstance(holdout, HoldoutColumn) else None),
    )
    roles: dict[str, SetAsideReason | None] = {}
    for role, name in named:
        if name is not None and (cells := problems.attempt(table.find, name, f"the {role} column")):
            if cells.name == target:
                problems.add(f"{target!r} is both the target and the {role} column.")
            roles[cells.name] = role
    return roles


def protected_roles(
    table: Table, spec: DataSpec, scored: Sequence[str], problems: Problems
) -> Roles:
    """`scored` are the target and the columns of predictions."""
    found = filter(None, (table.get(name) for name in spec.protected))
    roles: dict[str, SetAsideReason | None] = {cells.name: "protected" for cells in found}
    for name in scored:
        if name in roles:
            problems.add(f"{name!r} cannot be --protected, as it is the target or a prediction.")
    return roles


def usable_rows(
    typed: TypedTable,
    spec: DataSpec,
    predictions: Sequence[str],
    planned: Roles,
    fewest: int = FEWEST_ROWS,
    called: str = "table",
) -> tuple[Array, Dropped]:
    """Their indexes, each as often as its frequency, and how many observations are dropped."""
    table = typed.table
    required = {
        "no_target": [table.find(spec.target, "the target")],
        "no_prediction": [table.find(name, "predictions") for name in predictions],
        "no_date": [c for c in table.columns if planned.get(c.name) == "time"],
        "incomplete": [c for c in table.columns if spec.drop_incomplete and c.filled.any()],
    }
    usable = np.ones(len(table), dtype=bool)
    dropped = {}
    for reason, columns in required.items():
        dropped[reason] = usable & np.any([typed.gaps(cells) for cells in columns], axis=0)
        usable &= ~dropped[reason]
    times = np.ones(len(table), dtype=np.intp)
    for role, cells in named_columns(table, spec).items():
        amounts = checked_amounts(typed, cells, role, usable)
        if role == "frequency":
            # A dropped row's frequency is not checked, and is taken as 1 where it has none.
            times = np.where(amounts >= 0, np.minimum(amounts, MOST_OBSERVATIONS), 1).astype(
                np.intp
            )
        elif role != "duration":
            dropped[f"zero_{role}"] = usable & (amounts == 0)
            usable &= amounts != 0
    counts = {reason: int(times[rows].sum()) for reason, rows in dropped.items()}
    kept = int(times[usable].sum())
    if kept < fewest:
        causes = {reason: reason.replace("_", " ") for reason in counts} | {"incomplete": "a gap"}
        lost = ", ".join(f"{n:,} with {causes[reason]}" for reason, n in counts.items() if n)
        raise MkreportError(
            f"the {called} has {kept} usable row{'' if kept == 1 else 's'}"
            + (f" (dropped: {lost})" if lost else "")
            + f", and a report needs at least {fewest}."
            + " If a column counts each row's observations, name it with --frequency."
            * any(
                match_key(c.name) in ("freq", "frequency", "n", "count")
                for c in table.columns
                if not spec.frequency
            )
        )
    return np.repeat(np.flatnonzero(usable), times[usable]), Dropped(**counts)


def time_column(typed: TypedTable, name: str, date_format: str | None) -> Column:
    """Each row's rank in time."""
    cells = typed.table.find(name, "the time column")
    return Column(
        cells.name, time_order(typed.table, cells, typed.numbers[cells.name], date_format)
    )


def group_column(typed: TypedTable, name: str) -> TypedColumn:
    cells = typed.table.find(name, "the group column")
    group = typed.category_column(cells)
    if group.column.gaps.any():
        raise MkreportError(gap_message(typed.table, cells, "group", group.column.gaps))
    return group


def holdout_column(typed: TypedTable, holdout: HoldoutColumn) -> Column:
    column = typed.category_column(typed.table.find(holdout.column, "the holdout column")).column
    index = class_index(holdout.value, column.levels or ())
    if index is None:
        raise MkreportError(
            f"no usable row has {holdout.value!r} in the holdout column {column.name!r}. "
            f"Its values are {listing(column.levels or ())}."
        )
    return Column(column.name, column.values == index)
