"""Choose the columns that models see, and say why each other one is set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkreport.dataset.derived import BOUND, bound_of, cycle_name, cycles_of, derived_name
from mkreport.dataset.set_aside import is_constant, is_free_text, reason_to_set_aside
from mkreport.errors import Problems
from mkreport.reading.cells.cycles import CYCLES
from mkreport.reading.cells.dates import holds_date_numbers, holds_dates
from mkreport.reading.cells.names import is_unit
from mkreport.reading.notices import message, refusal
from mkreport.reading.table import Cells, Table, is_among
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Notice, SetAside, SetAsideReason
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
    excluded = _found(typed.table, spec.data.exclude, "--exclude", problems)
    listed = _found(typed.table, spec.data.features or (), "--feature", problems)
    for name in listed:
        if name in roles and roles[name] not in ("group", "time", "protected"):
            problems.add(
                f"{name!r} cannot be a feature, as it is the target, the holdout column or a "
                "column of predictions."
            )
    _found(typed.table, spec.data.keep, "--keep", problems)
    needed = _needed_by_fitted(typed.table, spec, roles, excluded)
    chosen: dict[str, TypedColumn] = {}
    reasons: dict[str, SetAsideReason] = {}
    notices: list[Notice] = []
    for cells in typed.table.columns:
        if cells.name in roles and roles[cells.name] is None:
            continue
        is_needed = cells.name in needed
        if not is_needed and (reason := _reason_for(typed, cells, spec, roles, listed, excluded)):
            reasons[cells.name] = reason
        elif spec.uses_features and (fault := typed.fault(cells)):
            if is_needed or cells.name in listed:
                problems.add(refusal(fault))
            reasons[cells.name] = "unreadable"
            notices.append(fault)
        elif spec.uses_features:
            column = _column(typed, cells)
            notices += column.notices
            if _is_constant(column) and not is_needed:
                reasons[cells.name] = "constant"
            else:
                chosen[cells.name] = column

    derived, about_dates = _cycles(typed, spec, chosen, reasons, listed, excluded)
    derived += _bounds(typed, chosen, excluded) if spec.fits_models else []
    for name in set(listed) - {found.column.name for found in derived}:
        if spec.fits_models and typed.table.get(name) is None and name not in excluded:
            problems.add(" ".join([_not_derived(name), *map(message, about_dates)]))
    # As labels, a date that was asked for is of no use but to a user's own Pipeline.
    if not any(model.estimator is not None for model in spec.models.values()):
        as_labels = {name for name, found in chosen.items() if found.column.levels}
        for source in {found.field.source for found in derived} & as_labels:
            del chosen[source]
            reasons[source] = roles.get(source) or "date"
    set_aside = tuple(
        SetAside(name=c.name, reason=reasons[c.name])
        for c in typed.table.columns
        if c.name in reasons
    )
    if spec.fits_models and not (chosen or derived or problems or spec.evaluation.is_series):
        problems.add(_none_left(set_aside, notices))
    own = tuple(chosen[name] for name in dict.fromkeys([*listed, *chosen]) if name in chosen)
    used = (*own, *derived)
    if not listed:
        used = tuple(sorted(used, key=lambda found: match_key(found.column.name)))
    return Features(used, own, set_aside, (*notices, *about_dates))


def _needed_by_fitted(table: Table, spec: Spec, roles: Roles, excluded: list[str]) -> set[str]:
    """A fitted model gets its columns even where they would be set aside."""
    found = (table.get(name) for names in spec.fitted_inputs for name in names or ())
    barred = {*excluded, *(name for name, role in roles.items() if role is None)}
    return {cells.name for cells in found if cells} - barred


def _found(table: Table, names: tuple[str, ...], flag: str, problems: Problems) -> list[str]:
    """The names in the table's own spelling."""
    found = []
    for name in names:
        if derived := derived_name(table, name):
            found.append(derived)
        elif cells := problems.attempt(table.find, name, flag):
            found.append(cells.name)
    return list(dict.fromkeys(found))


def _reason_for(
    typed: TypedTable,
    cells: Cells,
    spec: Spec,
    roles: Roles,
    listed: list[str],
    excluded: list[str],
) -> SetAsideReason | None:
    if cells.name in excluded:
        return "excluded"
    if cells.name not in listed:
        if cells.name in roles:
            return roles[cells.name]
        if not spec.fits_models and None not in spec.fitted_inputs:
            return "not_needed"
        if spec.data.features is not None:
            return "not_listed"
    reason = reason_to_set_aside(cells, typed.numbers[cells.name])
    is_kept = is_among(cells.name, spec.data.keep)
    insisted = cells.name in listed or cells.name in typed.kinds or is_kept
    return None if insisted and reason not in ("empty", "constant") else reason


def _column(typed: TypedTable, cells: Cells) -> TypedColumn:
    kind = typed.kinds.get(cells.name)
    if kind == "text" or (kind is None and not typed.is_numeric(cells) and is_free_text(cells)):
        return typed.text_column(cells)
    return typed.column(cells)


def _cycles(
    typed: TypedTable,
    spec: Spec,
    chosen: Mapping[str, TypedColumn],
    reasons: Mapping[str, SetAsideReason],
    listed: list[str],
    excluded: list[str],
) -> tuple[list[TypedColumn], list[Notice]]:
    derived: list[TypedColumn] = []
    notices: list[Notice] = []
    if not spec.fits_models:
        return derived, notices
    for cells in sorted(typed.table.columns, key=lambda cells: match_key(cells.name)):
        whole = cells.name in listed or (not listed and reasons.get(cells.name) in ("date", "time"))
        whole = whole and cells.name not in excluded and cells.name not in typed.kinds
        names = {cycle: cycle_name(cells.name, cycle) for cycle in CYCLES}
        wanted = [
            c for c, name in names.items() if (whole or name in listed) and name not in excluded
        ]
        # In time order every later row is newer, and in follow-up the newest are censored.
        if (spec.evaluation.time or spec.data.duration) and names["age"] not in listed:
            wanted = [cycle for cycle in wanted if cycle != "age"]
        if wanted and _holds_moments(typed, cells, spec.data.date_format):
            # A weekday that the user left out is not brought back under another name.
            left_out = (typed.table.get(name) for name in excluded)
            others = [found.column for found in (*chosen.values(), *derived)]
            others += [other.labels for other in left_out if other]
            asked = any(name in listed for name in names.values())
            found, said = cycles_of(
                typed, cells, spec.data.date_format, wanted, [] if asked else others
            )
            derived += found
            notices += said
    return derived, notices


def _holds_moments(typed: TypedTable, cells: Cells, date_format: str | None) -> bool:
    numbers = typed.numbers[cells.name]
    if numbers.count <= numbers.unread.sum():
        return holds_dates(cells) or (date_format is not None and bool(cells.filled.any()))
    return holds_dates(cells) or holds_date_numbers(cells.name, numbers.values)


def _bounds(
    typed: TypedTable, chosen: Mapping[str, TypedColumn], excluded: list[str]
) -> list[TypedColumn]:
    numeric = (name for name, found in chosen.items() if found.column.levels is None)
    bounds = (bound_of(typed, typed.table.find(name, "a feature")) for name in numeric)
    return [found for found in bounds if found and found.column.name not in excluded]


def _not_derived(name: str) -> str:
    if name.endswith(cycle_name("", BOUND)):
        return f"there is no {name!r} (--feature): it needs a feature with five cells such as <0.5."
    return (
        f"there is no {name!r} (--feature): a weekday needs dates on 14 days, an hour times on two "
        "days, and a month dates in two years."
    )


def _is_constant(typed: TypedColumn) -> bool:
    """Whether one value is left once odd cells are missing and spellings are merged."""
    column = typed.column
    if not typed.notices:
        return False
    if column.levels is None:
        return is_constant(column.values)
    return len(column.levels) == 1 and not column.gaps.any()


def _none_left(set_aside: tuple[SetAside, ...], notices: list[Notice]) -> str:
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


def identifier_columns(typed: TypedTable, set_aside: tuple[SetAside, ...]) -> set[str]:
    """The columns that name rows or their groups, even if the user had already left them out."""

    def names_rows(cells: Cells, reason: SetAsideReason | None) -> bool:
        if reason in ("excluded", "not_listed", "not_needed", "protected"):
            numbers = typed.numbers[cells.name]
            reason = reason_to_set_aside(cells, numbers)
            if reason is None and is_unit(cells.name):
                return not np.any(numbers.values % 1 > 0)
        return reason in ("identifier", "row_counter", "group")

    reasons = {column.name: column.reason for column in set_aside}
    return {c.name for c in typed.table.columns if names_rows(c, reasons.get(c.name))}


def own_frame_of(typed: TypedTable, columns: Sequence[TypedColumn]) -> Any:
    """Typed as pandas would read them: a model fitted elsewhere knows a code as a number."""

    def dtype(name: str, levels: tuple[str, ...] | None) -> Any:
        if levels and set(map(match_key, levels)) <= {"true", "false"}:
            return np.dtype(bool)
        return np.dtype(object if levels and typed.numbers[name].unread.any() else np.int64)

    found = (each.column for each in columns)
    return pd.DataFrame(
        {c.name: column_in_dtype(typed, c.name, dtype(c.name, c.levels)) for c in found}
    )


def column_in_dtype(typed: TypedTable, name: str, dtype: Any) -> Any:
    """A file's column, as near as may be to the way that the caller's frame holds it."""
    kind = getattr(dtype, "categories", dtype)
    kind = getattr(kind, "dtype", kind).kind
    if kind in "iuf":
        values = typed.numbers[name].values
        return values.astype(np.int64) if kind != "f" and np.all(values % 1 == 0) else values
    texts = pd.Series([text or np.nan for text in typed.table.find(name, "a feature").as_typed()])
    if kind == "b":
        return texts.map(lambda text: match_key(text) in ("true", "1"), na_action="ignore")
    return pd.to_datetime(texts, format="ISO8601", errors="coerce") if kind == "M" else texts
