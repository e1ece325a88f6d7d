"""The table that a saved model is tested on, read as the model's training table was."""

from dataclasses import replace

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.features import Features, Roles
from mkreport.dataset.sketch import RowSketch
from mkreport.dataset.target import Target, class_index
from mkreport.errors import MkreportError, listing
from mkreport.reading.notices import about_cells
from mkreport.reading.schema import Schema, require_columns
from mkreport.reading.table import Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Data, NoticeCode, SetAside
from mkreport.tasks.task import Task
from mkreport.text import match_key


def as_in_training(schema: Schema, table: Table, target: str) -> Table:
    if table.get(target) is None:
        raise MkreportError(
            f"the table lacks {target!r}, which the model predicts. For rows that have no target, "
            "use --predict."
        )
    require_columns(schema.columns, [cells.name for cells in table.columns])
    return schema.usage.applied(table)


def check_unseen(dataset: Dataset, training: Data, sketch: RowSketch) -> None:
    is_same = dataset.summary.fingerprint == training.fingerprint
    if share := 1.0 if is_same else sketch.share_seen(dataset):
        raise MkreportError(
            f"about {round(share, 1):.0%} of these rows are ones that the model learnt from, so "
            "they would flatter it. Test it on later rows alone. If new rows do repeat old ones "
            "in every column, add --split random."
        )


def with_labels_of(training: Data, dataset: Dataset) -> Dataset:
    labels = {**training.labels, **dataset.summary.labels}
    return replace(dataset, summary=dataset.summary.model_copy(update={"labels": labels}))


def words_with_meaning(schema: Schema, table: Table) -> dict[str, frozenset[str]]:
    """By column, the words that mean missing here and did not in training, such as a code "NA"."""
    found = ((field, table.get(field.source)) for field in schema.features)
    return {cells.name: cells.gap_words(()) - field.gap_words for field, cells in found if cells}


def features_of(schema: Schema, typed: TypedTable, roles: Roles) -> Features:
    """The model's own, whatever this table alone would make of their columns."""
    table = typed.table
    new, every = schema.read(table, alike=table), np.arange(len(table))
    used = [
        TypedColumn(c.take(every), f) for c, f in zip(new.features, schema.features, strict=True)
    ]
    notices = {}
    for field in schema.features:
        if field.name in new.unreadable:
            code: NoticeCode = "odd_dates" if field.derived_from else "odd_cells"
            cells = table.find(field.source, "a feature")
            notices[field.source] = about_cells(code, table, cells, new.unreadable[field.name])
    own = {match_key(field.name) for field in schema.own_features}
    dates = {match_key(field.source) for field in schema.features}
    reasons = {
        name: roles.get(name, "date" if match_key(name) in dates else "not_needed")
        for name in (cells.name for cells in table.columns)
        if match_key(name) not in own
    }
    return Features(
        used=tuple(used),
        own=tuple(found for found in used if match_key(found.field.name) in own),
        set_aside=tuple(SetAside(name=n, reason=reason) for n, reason in reasons.items() if reason),
        notices=tuple(notices.values()),
    )


def in_classes_of(task: Task, target: Target, table: Table) -> Target:
    """The model's classes, in its order. This table may lack some of them, but has no other."""
    if not task.classes:
        return target
    indexes = [class_index(label, task.classes) for label in target.classes]
    if None in indexes:
        row = int(np.argmax(target.values == indexes.index(None)))
        cells = table.find(target.name, "the target")
        raise MkreportError(
            f"{table.cell(cells, row)}, but the model's classes are {listing(task.classes)}. "
            f"Correct it, or leave such rows out with --na {cells.shown(row)!r}."
        )
    return replace(target, task=task, values=np.array(indexes)[target.values])
