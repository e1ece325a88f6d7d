"""A table and a spec to a `Dataset`: give each column its role, and keep the usable rows."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset
from mkreport.dataset.duplicates import count_duplicates, repeated_ids
from mkreport.dataset.features import choose_features, date_columns, describe
from mkreport.dataset.supplied import prediction_columns, read_predictions
from mkreport.dataset.target import Target, class_index, read_target
from mkreport.errors import MkreportError, listing
from mkreport.progress import Progress
from mkreport.reading.cells.dates import time_order
from mkreport.reading.cells.kinds import ColumnReader
from mkreport.reading.cells.numbers import NumberReader
from mkreport.reading.cells.stray_rows import refuse_stray_rows
from mkreport.reading.column import Column
from mkreport.reading.formats.frames import column_name
from mkreport.reading.limits import FEWEST_ROWS
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Data, Dropped, Label, SetAsideReason
from mkreport.spec.schema import HoldoutColumn, Spec


def assemble_dataset(
    table: Table, spec: Spec, progress: Progress, source: str | None = None, frame: Any = None
) -> Dataset:
    """`source` names the table in the report. `frame` is a caller's own, if it came from one."""
    rows_read = len(table)
    target_cells = table.find(spec.data.target, "the target")
    supplied = dict(prediction_columns(table, name, target_cells) for name in spec.data.predictions)
    supplied_names = [cells.name for columns in supplied.values() for cells in columns.values()]
    reader = _column_reader(table, spec)
    roles = _roles(table, spec, supplied_names)
    refuse_stray_rows(reader.table, reader.numbers)
    reader, dropped = _usable_rows(reader, spec, supplied_names)
    reader, time = _in_time_order(reader, spec)
    table = reader.table

    scores_given = any(
        np.any(reader.numbers[columns[""].name].values % 1 > 0)
        for columns in supplied.values()
        if "" in columns
    )
    target = read_target(
        reader, table.find(spec.data.target, "the target"), spec.data, scores_given
    )
    predictions = {
        name: read_predictions(
            reader, name, {k: table.find(c.name, "predictions") for k, c in columns.items()}, target
        )
        for name, columns in supplied.items()
    }
    features, set_aside = choose_features(reader, spec, roles)
    segments = {c.name: c for c in (table.find(name, "--segment") for name in spec.data.segments)}
    summary = Data(
        source=source,
        fingerprint=_fingerprint(target, features, [p.values for p in predictions.values()]),
        reading=table.reading,
        credit=spec.data.credit,
        observations=spec.data.observations,
        columns=tuple(cells.name for cells in table.columns),
        labels=_labels(reader, spec, {target.name, *(c.name for c in features), *segments}),
        target=target.name,
        task_inferred=spec.data.task is None,
        rows_read=rows_read,
        rows_used=len(table),
        dropped=dropped,
        features=tuple(describe(column) for column in features),
        set_aside=set_aside,
        classes=target.classes,
        class_counts=target.counts,
        positive=None if target.positive is None else target.classes[target.positive],
    )
    in_table_order = sorted(features, key=lambda column: summary.columns.index(column.name))
    own_features = features if spec.data.features else tuple(in_table_order)
    return Dataset(
        summary=summary,
        task=target.task,
        target=target.values,
        features=features,
        duplicates=count_duplicates(reader),
        repeated_ids=repeated_ids(reader, target, features, set_aside),
        positive=target.positive,
        supplied=predictions,
        segments=tuple(reader.column(cells) for cells in segments.values()),
        date_columns=date_columns(reader, set_aside),
        group=_groups(reader, spec),
        time=time,
        holdout=_holdout(reader, spec),
        class_values=_class_values(target.classes),
        own_features=own_features,
        own_frame=None if frame is None else _own_columns(frame, table, own_features),
    )


def _column_reader(table: Table, spec: Spec) -> ColumnReader:
    table = replace(
        table, columns=tuple(cells.without_gaps(spec.data.na) for cells in table.columns)
    )
    parser = NumberReader(table, spec.data)
    numbers = {cells.name: parser.read(cells) for cells in table.columns}
    table = replace(
        table, reading=table.reading.model_copy(update={"decimal": parser.decimal_used})
    )
    given = {table.find(name, "under [columns]").name: c for name, c in spec.columns.items()}
    kinds = {name: column.kind for name, column in given.items() if column.kind}
    return ColumnReader(table, numbers, kinds, spec.data.merge_labels)


def _roles(table: Table, spec: Spec, supplied: list[str]) -> dict[str, SetAsideReason | None]:
    holdout = spec.evaluation.holdout
    target = table.find(spec.data.target, "the target").name
    structural: tuple[tuple[SetAsideReason, str | None], ...] = (
        ("group", spec.evaluation.group),
        ("time", spec.evaluation.time),
        ("holdout", holdout.column if isinstance(holdout, HoldoutColumn) else None),
    )
    roles: dict[str, SetAsideReason | None] = {}
    for role, name in structural:
        if name is not None:
            cells = table.find(name, f"the {role} column")
            if cells.name == target:
                raise MkreportError(f"{target!r} is both the target and the {role} column.")
            roles[cells.name] = role
    return roles | dict.fromkeys([target, *supplied])


def _usable_rows(
    reader: ColumnReader, spec: Spec, supplied: list[str]
) -> tuple[ColumnReader, Dropped]:
    table = reader.table
    required = {
        "no_target": [table.find(spec.data.target, "the target")],
        "no_prediction": [table.find(name, "predictions") for name in supplied],
        "incomplete": [c for c in table.columns if spec.data.drop_incomplete and c.filled.any()],
    }
    usable = np.ones(len(table), dtype=bool)
    counts = {}
    for reason, columns in required.items():
        before = usable.sum()
        for cells in columns:
            usable &= ~reader.gaps(cells)
        counts[reason] = int(before - usable.sum())
    kept = int(usable.sum())
    if kept < FEWEST_ROWS:
        causes = {"no_target": "no target", "no_prediction": "no prediction", "incomplete": "a gap"}
        lost = ", ".join(f"{n:,} with {causes[reason]}" for reason, n in counts.items() if n)
        raise MkreportError(
            f"the table has {kept} usable row{'' if kept == 1 else 's'}"
            + (f" (dropped: {lost})" if lost else "")
            + f", and a report needs at least {FEWEST_ROWS}."
        )
    return reader.take(np.flatnonzero(usable)), Dropped(**counts)


def _in_time_order(reader: ColumnReader, spec: Spec) -> tuple[ColumnReader, Column | None]:
    if spec.evaluation.time is None:
        return reader, None
    cells = reader.table.find(spec.evaluation.time, "the time column")
    ranks = time_order(reader.table, cells, reader.numbers[cells.name], spec.data.date_format)
    order = np.argsort(ranks, kind="stable")
    return reader.take(order), Column(cells.name, ranks[order])


def _complete_labels(reader: ColumnReader, cells: Cells, role: str) -> Column:
    column = reader.category_column(cells)
    if column.gaps.any():
        row = int(column.gaps.argmax())
        raise MkreportError(
            f"the {role} column {cells.name!r} has a gap at {reader.table.place(row)}. "
            f"Fill it in, or {reader.table.skip_advice(row)}."
        )
    return column


def _groups(reader: ColumnReader, spec: Spec) -> Column | None:
    if spec.evaluation.group is None:
        return None
    return _complete_labels(reader, reader.table.find(spec.evaluation.group, "--group"), "group")


def _holdout(reader: ColumnReader, spec: Spec) -> Column | None:
    holdout = spec.evaluation.holdout
    if not isinstance(holdout, HoldoutColumn):
        return None
    column = reader.category_column(reader.table.find(holdout.column, "the holdout column"))
    index = class_index(holdout.value, column.levels or ())
    if index is None:
        raise MkreportError(
            f"no usable row has {holdout.value!r} in the holdout column {column.name!r}. "
            f"Its values are {listing(column.levels or ())}."
        )
    return Column(column.name, column.values == index)


def _labels(reader: ColumnReader, spec: Spec, shown: set[str]) -> dict[str, Label]:
    units = {name: numbers.unit for name, numbers in reader.numbers.items() if name in shown}
    described = {c.name: c.label for c in reader.table.columns if c.name in shown}
    labels = {
        name: Label(label=described[name], unit=unit)
        for name, unit in units.items()
        if unit or described[name]
    }
    for name, column in spec.columns.items():
        found = reader.table.find(name, "under [columns]").name
        labels[found] = Label(
            label=column.label or described.get(found), unit=column.unit or units.get(found)
        )
    return labels


def _fingerprint(target: Target, features: tuple[Column, ...], predictions: list[Array]) -> str:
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


def _own_columns(frame: Any, table: Table, features: tuple[Column, ...]) -> Any:
    places = {column_name(name, place): place for place, name in enumerate(frame.columns)}
    own = frame.iloc[table.lines - 1, [places[column.name] for column in features]]
    return own.reset_index(drop=True)
