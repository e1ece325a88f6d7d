"""What the results say of a dataset's columns: their labels, their spread, and a fingerprint."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mkreport.dataset.derived import cycle_name
from mkreport.dataset.target import Target
from mkreport.errors import suggestion
from mkreport.progress import Progress
from mkreport.reading.column import Column
from mkreport.reading.fields import AgeField, CycleField
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Feature, Label
from mkreport.spec.schema import ColumnSpec
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.text import match_key


def describe(feature: TypedColumn) -> Feature:
    column, derived_from = feature.column, feature.field.derived_from
    present = column.values[~column.gaps]
    missing = len(column.values) - len(present)
    if column.levels is None:
        # Only the table that a saved model is tested on can leave a feature empty.
        quartiles = np.quantile(present, [0.25, 0.5, 0.75]).tolist() if len(present) else None
        return Feature(
            name=column.name,
            kind="number",
            missing=missing,
            distinct=len(np.unique(present)),
            quartiles=quartiles,
            derived_from=derived_from,
        )
    counts = np.bincount(present, minlength=1)
    nameable = counts.max() >= FEWEST_ROWS_TO_NAME and not column.is_text
    return Feature(
        name=column.name,
        kind="text" if column.is_text else "category",
        missing=missing,
        distinct=len(column.levels),
        commonest=column.levels[counts.argmax()] if nameable else None,
        commonest_share=counts.max() / len(column.values) if nameable else None,
        derived_from=derived_from,
    )


def labels_of(
    typed: TypedTable, given: Mapping[str, ColumnSpec], target: str, shown: Sequence[TypedColumn]
) -> dict[str, Label]:
    names = {target, *(found.field.source for found in shown)}
    labels = {
        cells.name: Label(label=cells.label, unit=typed.unit(cells))
        for cells in typed.table.columns
        if cells.name in names and (cells.label or typed.unit(cells))
    }
    for name, column in given.items():
        found = typed.table.find(name, "under [columns]").name
        own = labels.get(found, Label())
        labels[found] = Label(
            label=column.label or own.label, unit=column.unit or own.unit, order=column.order
        )
    for field in (column.field for column in shown):
        if isinstance(field, CycleField) and (label := labels.get(field.source, Label()).label):
            labels[field.name] = Label(label=cycle_name(label, field.cycle))
        elif isinstance(field, AgeField):
            label = labels.get(field.source, Label()).label
            labels[field.name] = Label(
                label=label and cycle_name(label, "age"), unit=field.scale.unit
            )
    return labels


def check_orders(
    typed: TypedTable,
    given: Mapping[str, ColumnSpec],
    target: Target,
    shown: Sequence[TypedColumn],
    progress: Progress,
) -> None:
    """Name what an `order` lists and no row holds, as that may be a slip for a level it lacks.

    Where it lists every level, the others are merely absent from this table.
    """
    known = {found.column.name: found.column.levels for found in shown}
    known[target.name] = target.classes
    for name, order in ((name, column.order) for name, column in given.items() if column.order):
        cells = typed.table.find(name, "under [columns]")
        levels = known.get(cells.name) or typed.category_column(cells).column.levels or ()
        held, listed = set(map(match_key, levels)), set(map(match_key, order))
        unlisted = [level for level in levels if match_key(level) not in listed]
        for level in order:
            if unlisted and match_key(level) not in held:
                progress.notice(
                    f"the order of {cells.name!r} names {level!r}, which no usable row holds. "
                    + suggestion(level, unlisted)
                )


def fingerprint(target: Target, features: tuple[Column, ...], predictions: Iterable[Array]) -> str:
    """A hash of the values used, so the same table in another file format has the same one."""
    digest = hashlib.sha256(repr(target.classes).encode())
    for values in (target.values, *(column.values for column in features), *predictions):
        digest.update(np.nan_to_num(values.astype("<f8"), nan=np.inf).tobytes())
    digest.update(repr([column.levels for column in features]).encode())
    return digest.hexdigest()


def class_values(classes: tuple[str, ...]) -> tuple[Any, ...]:
    if classes == ("False", "True"):
        return (False, True)
    whole = all(
        label.removeprefix("-").isdecimal() and str(int(label)) == label for label in classes
    )
    return tuple(int(label) for label in classes) if whole else classes
