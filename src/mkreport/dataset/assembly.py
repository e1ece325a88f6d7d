"""A table and a spec to a `Dataset`: type the table, keep its usable rows, and give out roles."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.dataset import roles
from mkreport.dataset.dataset import Dataset, Origin, Predictions
from mkreport.dataset.derived import cycle_name
from mkreport.dataset.duplicates import count_duplicates, repeated_ids
from mkreport.dataset.features import choose_features, date_columns, describe, identifier_columns
from mkreport.dataset.problems import Problems
from mkreport.dataset.supplied import prediction_columns, read_predictions
from mkreport.dataset.target import Target, read_target
from mkreport.progress import Progress
from mkreport.reading.cells.stray_rows import stray_rows
from mkreport.reading.column import Column
from mkreport.reading.fields import CycleField
from mkreport.reading.notices import message
from mkreport.reading.schema import Schema, frame_columns
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedColumn, TypedTable, type_table
from mkreport.results.data import Data, Label, Notice
from mkreport.spec.schema import HoldoutColumn, Spec
from mkreport.text import match_key

# Each supplied model's columns: one under "", or one for each class.
Supplied = Mapping[str, Mapping[str, Cells]]

_MOST_NOTICES_SHOWN = 20


def assemble_dataset(
    table: Table, spec: Spec, progress: Progress, source: str | None = None, frame: Any = None
) -> Dataset:
    """`source` names the table in the report. `frame` is a caller's own, if it came from one."""
    problems, evaluation, rows_read = Problems(), spec.evaluation, len(table)
    target_cells = problems.attempt(table.find, spec.data.target, "the target")
    if target_cells is None:
        raise problems.error()
    found = (
        problems.attempt(prediction_columns, table, n, target_cells) for n in spec.data.predictions
    )
    supplied = dict(filter(None, found))
    supplied_names = [cells.name for columns in supplied.values() for cells in columns.values()]
    taken = roles.structural_roles(table, evaluation, target_cells.name, problems)
    taken = {**taken, **dict.fromkeys([target_cells.name, *supplied_names])}

    typed = _without_stray_rows(
        type_table(table, spec.data, _kinds(table, spec, problems)), problems
    )
    usable = problems.attempt(roles.usable_rows, typed, spec.data, supplied_names)
    if usable is None:
        raise problems.error()
    typed, dropped = typed.take(usable[0]), usable[1]
    time = group = holdout = None
    if evaluation.time is not None:
        time = problems.attempt(roles.time_column, typed, evaluation.time, spec.data.date_format)
    if time is not None:
        order = np.argsort(time.values, kind="stable")
        typed, time = typed.take(order), time.take(order)
    table = typed.table

    target = problems.attempt(_target, typed, spec, supplied)
    predictions = {} if target is None else _predictions(typed, supplied, target, problems)
    chosen = choose_features(typed, spec, taken, problems)
    segments = _segments(typed, spec.data.segments, chosen.used, problems)
    if evaluation.group is not None:
        group = problems.attempt(roles.group_column, typed, evaluation.group)
    if isinstance(evaluation.holdout, HoldoutColumn):
        holdout = problems.attempt(roles.holdout_column, typed, evaluation.holdout)
    if problems or target is None:
        raise problems.error()

    features = tuple(found.column for found in chosen.used)
    others = [*segments, *([group] if group else [])]
    notices = (*target.notices, *chosen.notices, *(n for found in others for n in found.notices))
    shown = {target.name, *(found.field.source for found in (*chosen.used, *segments))}
    summary = Data(
        source=source,
        fingerprint=_fingerprint(target, features, [p.values for p in predictions.values()]),
        reading=table.reading,
        credit=spec.data.credit,
        observations=spec.data.observations,
        columns=tuple(cells.name for cells in table.columns),
        labels=_labels(typed, spec, shown, chosen.used),
        target=target.name,
        task_inferred=spec.data.task is None,
        rows_read=rows_read,
        rows_used=len(table),
        dropped=dropped,
        features=tuple(describe(found.column, found.field.derived_from) for found in chosen.used),
        set_aside=chosen.set_aside,
        classes=target.classes,
        class_counts=target.counts,
        positive=None if target.positive is None else target.classes[target.positive],
        notices=tuple(dict.fromkeys(notices)),
    )
    _tell(summary.notices, progress)
    schema = Schema(
        features=tuple(found.field for found in chosen.used),
        own_features=tuple(found.field for found in chosen.own),
        conventions=typed.conventions,
    )
    return Dataset(
        summary=summary,
        task=target.task,
        target=target.values,
        features=features,
        duplicates=count_duplicates(typed),
        repeated_ids=repeated_ids(typed, target, features, chosen.set_aside),
        positive=target.positive,
        supplied=predictions,
        segments=tuple(found.column for found in segments),
        date_columns=date_columns(typed, chosen.set_aside),
        group=group.column if group else None,
        time=time,
        holdout=holdout,
        class_values=_class_values(target.classes),
        own_features=tuple(found.column for found in chosen.own),
        own_frame=None if frame is None else _own_frame(frame, table, schema),
        schema=schema,
        origin=Origin(replace(table, columns=identifier_columns(typed, chosen.set_aside))),
    )


def _kinds(table: Table, spec: Spec, problems: Problems) -> dict[str, str]:
    found = {name: problems.attempt(table.find, name, "under [columns]") for name in spec.columns}
    kinds = {cells.name: spec.columns[name].kind for name, cells in found.items() if cells}
    return {name: kind for name, kind in kinds.items() if kind}


def _without_stray_rows(typed: TypedTable, problems: Problems) -> TypedTable:
    """They stop the build, but only once the rest has been looked at without them."""
    kept = np.ones(len(typed.table), dtype=bool)
    for rows, complaint in stray_rows(typed.table, typed.numbers):
        kept[rows] = False
        problems.add(complaint)
    return typed.take(np.flatnonzero(kept))


def _target(typed: TypedTable, spec: Spec, supplied: Supplied) -> Target:
    scores_given = any(
        np.any(typed.numbers[columns[""].name].values % 1 > 0)
        for columns in supplied.values()
        if "" in columns
    )
    cells = typed.table.find(spec.data.target, "the target")
    return read_target(typed, cells, spec.data, scores_given)


def _predictions(
    typed: TypedTable, supplied: Supplied, target: Target, problems: Problems
) -> dict[str, Predictions]:
    predictions = {}
    for name, columns in supplied.items():
        usable = {key: typed.table.find(c.name, "predictions") for key, c in columns.items()}
        if read := problems.attempt(read_predictions, typed, name, usable, target):
            predictions[name] = read
    return predictions


def _segments(
    typed: TypedTable, names: Iterable[str], features: Iterable[TypedColumn], problems: Problems
) -> list[TypedColumn]:
    known = {match_key(found.column.name): found for found in features}

    def segment(name: str) -> TypedColumn:
        return known.get(match_key(name)) or typed.column(typed.table.find(name, "--segment"))

    found = filter(None, (problems.attempt(segment, name) for name in names))
    return list({each.column.name: each for each in found}.values())


def _tell(notices: tuple[Notice, ...], progress: Progress) -> None:
    for notice in notices[:_MOST_NOTICES_SHOWN]:
        progress.notice(message(notice))
    if len(notices) > _MOST_NOTICES_SHOWN:
        progress.notice(f"the results hold all {len(notices):,} such notices, in data.notices.")


def _labels(
    typed: TypedTable, spec: Spec, shown: set[str], features: Iterable[TypedColumn]
) -> dict[str, Label]:
    labels = {
        cells.name: Label(label=cells.label, unit=typed.unit(cells))
        for cells in typed.table.columns
        if cells.name in shown and (cells.label or typed.unit(cells))
    }
    for name, given in spec.columns.items():
        found = typed.table.find(name, "under [columns]").name
        own = labels.get(found, Label())
        labels[found] = Label(label=given.label or own.label, unit=given.unit or own.unit)
    for field in (found.field for found in features):
        if isinstance(field, CycleField) and (label := labels.get(field.source, Label()).label):
            labels[field.name] = Label(label=cycle_name(label, field.cycle))
    return labels


def _fingerprint(target: Target, features: tuple[Column, ...], predictions: Iterable[Array]) -> str:
    """A hash of the values used, so the same table in another file format has the same one."""
    digest = hashlib.sha256(repr(target.classes).encode())
    for values in (target.values, *(column.values for column in features), *predictions):
        digest.update(np.nan_to_num(values.astype("<f8"), nan=np.inf).tobytes())
    digest.update(repr([column.levels for column in features]).encode())
    return digest.hexdigest()


def _class_values(classes: tuple[str, ...]) -> tuple[Any, ...]:
    if classes == ("False", "True"):
        return (False, True)
    whole = all(
        label.removeprefix("-").isdecimal() and str(int(label)) == label for label in classes
    )
    return tuple(int(label) for label in classes) if whole else classes


def _own_frame(frame: Any, table: Table, schema: Schema) -> Any:
    own = frame_columns(frame, (field.name for field in schema.own_features))
    return own.iloc[table.lines - 1].reset_index(drop=True)
