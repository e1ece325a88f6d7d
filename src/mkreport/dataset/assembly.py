"""A table and a spec to a `Dataset`: type the table, keep its usable rows, and give out roles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mkreport.dataset import own_frames, roles, saved, second_table
from mkreport.dataset.dataset import Dataset, Origin
from mkreport.dataset.derived import date_orders
from mkreport.dataset.features import (
    Features,
    Roles,
    choose_features,
    date_columns,
    identifier_columns,
)
from mkreport.dataset.rows import weights
from mkreport.dataset.rows.duplicates import rows_in_both
from mkreport.dataset.rows.follow_up import with_horizon
from mkreport.dataset.rows.series import with_lags
from mkreport.dataset.second_table import SecondTable
from mkreport.dataset.summary import class_values, describe, fingerprint, labels_of
from mkreport.dataset.supplied import prediction_columns, read_predictions, with_absent_classes
from mkreport.dataset.target import Target, read_target, with_words_kept, written_for_missing
from mkreport.errors import MkreportError, Problems
from mkreport.progress import Progress
from mkreport.reading.cells.stray_rows import stray_rows
from mkreport.reading.column import Column
from mkreport.reading.fields import AgeField
from mkreport.reading.notices import tell
from mkreport.reading.schema import Schema, frame_columns
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedColumn, TypedTable, type_table
from mkreport.reading.usage import Usage
from mkreport.results.data import Data, Dropped, Frequencies, HoldoutTable
from mkreport.results.scores import Supplied
from mkreport.spec.schema import DataSpec, HoldoutColumn, Spec
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output, Task
from mkreport.text import match_key

# Each supplied model's columns: one under "", or one for each class.
SuppliedColumns = Mapping[str, Mapping[str, Cells]]

_FEWEST_HOLDOUT_ROWS = 5


@dataclass(frozen=True, eq=False)
class _Rows:
    """The usable rows, in time order if there is a time column, and what is known of them."""

    typed: TypedTable
    dropped: Dropped
    time: Column | None
    target: Target | None
    features: Features
    own_frame: Any
    frequencies: Frequencies | None
    holdout: Column | None = None
    second: HoldoutTable | None = None
    in_both: Array = field(default_factory=lambda: np.empty(0, dtype=bool))


def assemble_dataset(
    table: Table,
    spec: Spec,
    progress: Progress,
    source: str | None = None,
    frame: Any = None,
    second: SecondTable | None = None,
    planned: Roles | None = None,
    pinned: Task | None = None,
) -> Dataset:
    """`source` names the table in the report. `frame` is a caller's own, if it came from one.

    `planned` has the columns that the plan takes out of the features, each with its reason.
    """
    problems, evaluation = Problems(), spec.evaluation
    model = spec.saved_model and spec.saved_model.fitted
    target_cells = table.find(spec.data.target, "the target")
    found = (
        problems.attempt(prediction_columns, table, name, target_cells, spec.data)
        for name in spec.data.predictions
    )
    supplied = dict(filter(None, found))
    rows = first = _first_rows(table, spec, supplied, frame, planned or {}, problems, pinned)
    if second is not None:
        both = (first, source, second, spec, supplied, planned or {}, problems)
        rows = problems.attempt(_with_second, *both) or first
    typed, target, chosen, holdout = rows.typed, rows.target, rows.features, rows.holdout
    given: dict[str, tuple[Output, Supplied]] = {}
    if target is not None:
        needs_two = spec.data.positive is not None or spec.decision.is_set
        target = with_absent_classes(typed, target, supplied.values(), needs_two)
        given = _predictions(typed, supplied, spec.data, target, problems)
    predictions = {name: read for name, (read, _) in given.items()}
    segments = _named_columns(typed, spec.data.segments, "--segment", chosen.used, problems)
    protected = _named_columns(typed, spec.data.protected, "--protected", chosen.used, problems)
    group = None
    if evaluation.group is not None:
        group = problems.attempt(roles.group_column, typed, evaluation.group)
    if isinstance(evaluation.holdout, HoldoutColumn):
        holdout = problems.attempt(roles.holdout_column, typed, evaluation.holdout)
    if problems or target is None:
        raise problems.error()

    features = tuple(found.column for found in chosen.used)
    amounts = {
        role: Column(cells.name, typed.numbers[cells.name].values)
        for role, cells in weights.named_columns(typed.table, spec.data).items()
    }
    weight, exposure = amounts.get("weight"), amounts.get("exposure")
    others = [*segments, *protected, *([group] if group else [])]
    notices = (*target.notices, *chosen.notices, *(n for found in others for n in found.notices))
    summary = Data(
        source=source,
        fingerprint=fingerprint(
            target,
            # Stored fingerprints, with which a history compares this one, have no ages.
            tuple(found.column for found in chosen.used if not isinstance(found.field, AgeField)),
            [p.values if p.scores is None else p.scores for p in predictions.values()]
            + [column.values for role, column in amounts.items() if role != "frequency"],
        ),
        reading=typed.table.reading,
        credit=spec.data.credit,
        observations=spec.data.observations,
        cases=spec.data.cases,
        columns=tuple(cells.name for cells in table.columns),
        labels=labels_of(
            first.typed, spec.columns, target.name, [*chosen.used, *segments, *protected]
        ),
        target=target.name,
        task_inferred=spec.data.task is None,
        rows_read=len(typed.table) + sum(count for _, count in rows.dropped),
        rows_used=len(typed.table),
        dropped=rows.dropped,
        features=tuple(describe(found) for found in chosen.used),
        set_aside=chosen.set_aside,
        classes=target.classes,
        class_counts=target.counts,
        positive=target.task.positive_class,
        positive_guessed=target.task.positive_guessed,
        notices=tuple(dict.fromkeys(notices)),
        holdout_table=rows.second,
        weight=weight.name if weight else None,
        exposure=exposure.name if exposure else None,
        frequencies=rows.frequencies,
    )
    tell(summary.notices, progress)
    dates = date_columns(first.typed, chosen.set_aside)
    identifiers = identifier_columns(first.typed, chosen.set_aside)
    named = tuple(cells for cells in typed.table.columns if cells.name in identifiers)
    dataset = Dataset(
        summary=summary,
        task=target.task,
        target=target.values,
        weights=weights.sampling_weights(weight, len(target.values)),
        exposure=exposure.values if exposure else None,
        features=features,
        in_both=rows.in_both,
        supplied=predictions,
        about_supplied={name: about for name, (_, about) in given.items()},
        segments=tuple(found.column for found in segments),
        protected=tuple(found.column for found in protected),
        date_columns=dates,
        date_orders={} if rows.time else date_orders(typed, dates, spec.data.date_format),
        group=group.column if group else None,
        time=rows.time,
        holdout=holdout,
        class_values=class_values(target.classes),
        own_features=tuple(found.column for found in chosen.own),
        own_frame=rows.own_frame,
        schema=model.schema if model else _schema(chosen, typed),
        origin=Origin(replace(typed.table, columns=named)),
        shows_rows=spec.style.show_rows,
    )
    return with_lags(with_horizon(dataset, typed, spec), typed, spec)


def _first_rows(
    table: Table,
    spec: Spec,
    supplied: SuppliedColumns,
    frame: Any,
    planned: Roles,
    problems: Problems,
    pinned: Task | None,
) -> _Rows:
    target_name = table.find(spec.data.target, "the target").name
    taken = roles.structural_roles(table, spec.evaluation, target_name, problems)
    protected = roles.protected_roles(table, spec.data, [target_name, *_names(supplied)], problems)
    taken = {**taken, **weights.weight_roles(table, spec.data, problems)}
    taken = {**planned, **protected, **taken, **dict.fromkeys([target_name, *_names(supplied)])}
    units = {name: column.unit for name, column in spec.columns.items() if column.unit}
    na = {name: column.na for name, column in spec.columns.items()}
    model = spec.saved_model and spec.saved_model.fitted
    kept = saved.words_with_meaning(model.schema, table) if model else {}
    typed = type_table(table, spec.data, kinds := _kinds(table, spec, problems), units, na, kept)
    if words := problems.attempt(written_for_missing, table, typed, spec):
        table = with_words_kept(table, typed, target_name, words)
        typed = type_table(table, spec.data, kinds, units, na, {**kept, target_name: words})
    typed = _without_stray_rows(typed, target_name, problems)
    usable = problems.attempt(roles.usable_rows, typed, spec.data, _names(supplied), planned)
    if usable is None:
        raise problems.error()
    frequencies = weights.frequencies_of(typed, spec.data, usable[0])
    if frequencies:
        taken = {**weights.row_names(typed, spec.data), **taken}
    typed, time = typed.take(usable[0]), None
    if spec.evaluation.time is not None:
        time = problems.attempt(
            roles.time_column, typed, spec.evaluation.time, spec.data.date_format
        )
    if time is not None:
        order = np.argsort(time.values, kind="stable")
        typed, time = typed.take(order), time.take(order)
    target = problems.attempt(_target, typed, spec.data, supplied, pinned)
    if model:
        target = target and saved.in_classes_of(model.task, target, typed.table)
        features = saved.features_of(model.schema, typed, taken)
        return _Rows(typed, usable[1], time, target, features, None, frequencies)
    features = choose_features(typed, spec, taken, problems)
    if frame is not None:
        own = frame_columns(frame, (found.field.name for found in features.own))
        frame = own.iloc[typed.table.lines - 1].reset_index(drop=True)
    elif spec.has_fitted_models:
        frame = own_frames.of_file(typed, features.own)
    return _Rows(typed, usable[1], time, target, features, frame, frequencies)


def _with_second(
    first: _Rows,
    source: str | None,
    second: SecondTable,
    spec: Spec,
    supplied: SuppliedColumns,
    planned: Roles,
    problems: Problems,
) -> _Rows:
    schema, data, evaluation = _schema(first.features, first.typed), spec.data, spec.evaluation
    structural: tuple[str | None, ...] = (evaluation.group, evaluation.time, evaluation.series)
    structural += (*data.segments, *data.protected)
    structural += tuple(c.name for c in weights.named_columns(first.typed.table, data).values())
    present = (first.typed.table.get(name) for name in structural if name)
    needed = [*schema.columns, *_names(supplied), *(cells.name for cells in present if cells)]
    later = _without_stray_rows(
        second_table.typed_like(first.typed, second, data.target, needed), data.target, problems
    )
    kept, dropped = roles.usable_rows(
        later, data, _names(supplied), planned, _FEWEST_HOLDOUT_ROWS, "test table"
    )
    frequencies = weights.frequencies_of(later, data, kept, first.frequencies)
    later, count = later.take(kept), len(first.typed.table)
    earlier = replace(first.typed, table=first.typed.table.named(source or "table"))
    typed, time = earlier.followed_by(later), None
    if first.time is not None:
        time = roles.time_column(typed, first.time.name, data.date_format)
        order = np.argsort(time.values[count:], kind="stable")
        later, time = later.take(order), time.take(np.append(np.arange(count), count + order))
        typed = earlier.followed_by(later)
    if first.target is None:
        return first
    settled = data.model_copy(update={"task": first.target.task.name, "positive": None})
    target = second_table.as_in_first(_target(typed, settled, supplied), first.target, typed.table)
    features = second_table.with_later_rows(first.features, schema, later)
    shared, expected = rows_in_both(typed, count, target, features)
    own = first.own_frame
    if own is not None:
        own = own_frames.followed_by(
            own, [f.name for f in schema.own_features], second.frame, later
        )
    return _Rows(
        typed=typed,
        dropped=Dropped(**{why: rows + getattr(dropped, why) for why, rows in first.dropped}),
        time=time,
        target=target,
        features=features,
        own_frame=own,
        frequencies=frequencies,
        holdout=second_table.holdout_mark(count, len(kept)),
        in_both=shared,
        second=HoldoutTable(
            source=second.name,
            rows_read=len(kept) + sum(rows for _, rows in dropped),
            rows_used=len(kept),
            rows_in_both=int(shared.sum()),
            expected_in_both=expected,
        ),
    )


def _names(supplied: SuppliedColumns) -> list[str]:
    return [cells.name for columns in supplied.values() for cells in columns.values()]


def _schema(features: Features, typed: TypedTable) -> Schema:
    return Schema(
        features=tuple(found.field for found in features.used),
        own_features=tuple(found.field for found in features.own),
        usage=Usage.of(typed),
    )


def _kinds(table: Table, spec: Spec, problems: Problems) -> dict[str, str]:
    found = {name: problems.attempt(table.find, name, "under [columns]") for name in spec.columns}
    kinds = {cells.name: spec.columns[name].kind for name, cells in found.items() if cells}
    if spec.evaluation.series is not None:
        unit = table.find(spec.evaluation.series, "--series").name
        if match_key(unit) in map(match_key, (spec.data.target, spec.evaluation.time or "")):
            raise MkreportError(f"{unit!r} cannot be --series, as it is the target or the time.")
        kinds[unit] = "category"
    return {name: kind for name, kind in kinds.items() if kind}


def _without_stray_rows(typed: TypedTable, target: str, problems: Problems) -> TypedTable:
    """They stop the build, but only once the rest has been looked at without them."""
    kept = np.ones(len(typed.table), dtype=bool)
    for rows, complaint in stray_rows(typed.table, typed.numbers, target):
        kept[rows] = False
        problems.add(complaint)
    return typed.take(np.flatnonzero(kept))


def _target(
    typed: TypedTable, spec: DataSpec, supplied: SuppliedColumns, pinned: Task | None = None
) -> Target:
    scores_given = any(
        np.any(typed.numbers[columns[""].name].values % 1 > 0)
        for columns in supplied.values()
        if "" in columns
    )
    cells = typed.table.find(spec.target, "the target")
    return read_target(typed, cells, spec, scores_given, pinned)


def _predictions(
    typed: TypedTable,
    supplied: SuppliedColumns,
    spec: DataSpec,
    target: Target,
    problems: Problems,
) -> dict[str, tuple[Output, Supplied]]:
    reversed_keys = {match_key(name): name for name in spec.reverse}
    for key, name in reversed_keys.items():
        if key not in map(match_key, supplied):
            problems.add(f"--reverse names {name!r}, which is not among the --predictions.")
    predictions = {}
    for name, columns in supplied.items():
        usable = {key: typed.table.find(c.name, "predictions") for key, c in columns.items()}
        is_reversed = match_key(name) in reversed_keys
        is_kept = match_key(name) in map(match_key, spec.keep)
        read = problems.attempt(read_predictions, typed, name, usable, target, is_reversed, is_kept)
        if read:
            predictions[name] = read
    return predictions


def _named_columns(
    typed: TypedTable,
    names: Iterable[str],
    flag: str,
    features: Iterable[TypedColumn],
    problems: Problems,
) -> list[TypedColumn]:
    known = {match_key(found.column.name): found for found in features}

    def named(name: str) -> TypedColumn:
        return known.get(match_key(name)) or typed.column(typed.table.find(name, flag))

    found = filter(None, (problems.attempt(named, name) for name in names))
    return list({each.column.name: each for each in found}.values())
