"""Choose the columns that models see, and say why each other one is set aside."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mkreport.dataset.dataset import FEWEST_ROWS_TO_NAME
from mkreport.dataset.problems import Problems
from mkreport.dataset.set_aside import is_constant, reason_to_set_aside
from mkreport.errors import MkreportError
from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.column import Column
from mkreport.reading.notices import refusal
from mkreport.reading.table import Cells
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Feature, Notice, SetAside, SetAsideReason
from mkreport.spec.schema import Spec
from mkreport.text import match_key

Roles = Mapping[str, SetAsideReason | None]


@dataclass(frozen=True)
class Features:
    used: tuple[TypedColumn, ...]
    # The table's own columns among them, in the order in which the table or the spec has them.
    own: tuple[TypedColumn, ...]
    set_aside: tuple[SetAside, ...]
    notices: tuple[Notice, ...]


def choose_features(typed: TypedTable, spec: Spec, roles: Roles, problems: Problems) -> Features:
    """`roles` holds the columns with another job, and the reason to list for each, if any."""
    table = typed.table
    excluded = _found(typed, spec.data.exclude, "--exclude", problems)
    listed = _found(typed, spec.data.features or (), "--feature", problems)
    for name in listed:
        if name in roles and roles[name] not in ("group", "time"):
            problems.add(
                f"{name!r} cannot be a feature, as it is the target, the holdout column or a "
                "column of predictions."
            )

    def reason_for(cells: Cells) -> SetAsideReason | None:
        if cells.name in excluded:
            return "excluded"
        if cells.name not in listed:
            if cells.name in roles:
                return roles[cells.name]
            if not spec.fits_models:
                return "not_needed"
            if spec.data.features is not None:
                return "not_listed"
        reason = reason_to_set_aside(cells, typed.numbers[cells.name])
        insisted = cells.name in listed or cells.name in typed.kinds
        return None if insisted and reason not in ("empty", "constant") else reason

    chosen: dict[str, TypedColumn] = {}
    set_aside, notices = [], []
    for cells in table.columns:
        if cells.name in roles and roles[cells.name] is None:
            continue
        reason = reason_for(cells)
        if reason is None and spec.fits_models:
            if fault := typed.fault(cells):
                if cells.name in listed:
                    problems.add(refusal(fault))
                reason = "unreadable"
                notices.append(fault)
            else:
                column = typed.column(cells)
                notices += column.notices
                reason = "constant" if _is_constant(column) else None
                chosen |= {} if reason else {cells.name: column}
        if reason:
            set_aside.append(SetAside(name=cells.name, reason=reason))
    if spec.fits_models and not chosen and not problems:
        raise MkreportError(_none_left(set_aside, notices))
    own = tuple(chosen[name] for name in listed or chosen if name in chosen)
    used = own if listed else tuple(sorted(own, key=lambda found: match_key(found.column.name)))
    return Features(used, own, tuple(set_aside), tuple(notices))


def _found(typed: TypedTable, names: tuple[str, ...], flag: str, problems: Problems) -> list[str]:
    found = (problems.attempt(typed.table.find, name, flag) for name in names)
    return list(dict.fromkeys(cells.name for cells in found if cells))


def _is_constant(typed: TypedColumn) -> bool:
    """As a column may turn out to be once its odd cells are gaps, or its spellings are merged."""
    column = typed.column
    if not typed.notices:
        return False
    if column.levels is None:
        return is_constant(column.values)
    return len(column.levels) == 1 and not column.gaps.any()


def _none_left(set_aside: list[SetAside], notices: list[Notice]) -> str:
    reasons = "; ".join(f"{c.name!r}: {c.reason.replace('_', ' ')}" for c in set_aside[:8])
    unreadable = {column.name for column in set_aside if column.reason == "unreadable"}
    faults = [refusal(notice) for notice in notices if notice.column in unreadable]
    if faults:
        return f"no usable feature is left to predict from ({reasons}): " + " ".join(faults[:8])
    return "no usable feature is left to predict from" + (
        f" ({reasons}). To use a column anyway, name it with --feature." if reasons else "."
    )


def date_columns(typed: TypedTable, set_aside: tuple[SetAside, ...]) -> tuple[str, ...]:
    known = {column.name for column in set_aside if column.reason == "date"}
    return tuple(
        cells.name
        for cells in typed.table.columns
        if cells.name in known or (typed.numbers[cells.name].unread.any() and holds_dates(cells))
    )


def identifier_columns(typed: TypedTable, set_aside: tuple[SetAside, ...]) -> tuple[Cells, ...]:
    """The columns that name rows or their groups, even if the user had already left them out."""

    def names_rows(cells: Cells, reason: SetAsideReason | None) -> bool:
        if reason in ("excluded", "not_listed", "not_needed"):
            reason = reason_to_set_aside(cells, typed.numbers[cells.name])
        return reason in ("identifier", "row_counter", "group")

    reasons = {column.name: column.reason for column in set_aside}
    return tuple(c for c in typed.table.columns if names_rows(c, reasons.get(c.name)))


def describe(column: Column) -> Feature:
    present = column.values[~column.gaps]
    missing = len(column.values) - len(present)
    if column.levels is None:
        low, middle, high = np.quantile(present, [0.25, 0.5, 0.75]).tolist()
        return Feature(
            name=column.name,
            kind="number",
            missing=missing,
            distinct=len(np.unique(present)),
            quartiles=(low, middle, high),
        )
    counts = np.bincount(present, minlength=1)
    nameable = counts.max() >= FEWEST_ROWS_TO_NAME
    return Feature(
        name=column.name,
        kind="category",
        missing=missing,
        distinct=len(column.levels),
        commonest=column.levels[counts.argmax()] if nameable else None,
        commonest_share=counts.max() / len(column.values) if nameable else None,
    )
