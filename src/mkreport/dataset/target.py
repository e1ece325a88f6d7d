"""The target column: the task, the classes and the positive class."""

import shlex
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.dataset.set_aside import is_constant
from mkreport.errors import MkreportError, listing
from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.cells.labels import numbers_as_labels, spelling_keys
from mkreport.reading.cells.notation import matches
from mkreport.reading.column import Column
from mkreport.reading.notices import about_numbers
from mkreport.reading.table import NA, Cells, Table, is_among
from mkreport.reading.typed import TypedTable
from mkreport.results.data import Notice
from mkreport.spec.schema import DataSpec, Spec
from mkreport.stats.resamples import Array
from mkreport.tasks import TASKS
from mkreport.tasks.count import Count
from mkreport.tasks.task import Task
from mkreport.text import label_of

_MOST_WHOLE_NUMBER_CLASSES = 10
# People write these. Programs write NA, NaN or NULL, which leave no doubt.
_DOUBTFUL_WORDS = ("-", "--", "−", "–", "—", "n/a", "none")
_MANY_ROWS = 0.05
_ROWS_PER_WHOLE_NUMBER_CLASS = 4


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    values: Array
    notices: tuple[Notice, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @cached_property
    def counts(self) -> tuple[int, ...]:
        return tuple(int((self.values == index).sum()) for index in range(len(self.classes)))

    def in_classes_of(self, task: Task, table: Table, whose: str) -> "Target":
        """Coded by an earlier task's classes. This table may lack some, but has no other."""
        values = class_indexes(self.classes, task.classes)[self.values]
        if values.min() < 0:
            cells, row = table.find(self.name, "the target"), int(values.argmin())
            raise MkreportError(
                f"{table.cell(cells, row)}, but {whose} classes are {listing(task.classes)}. "
                f"Correct it, or leave such rows out with --na {cells.shown(row)!r}."
            )
        return replace(self, task=task, values=values)


@dataclass(frozen=True, eq=False)
class _TargetColumn:
    """What a task is given to read: see `TargetColumn`."""

    column: Column
    # The spec gives it the kind "number".
    is_number: bool
    scores_given: bool
    table: Table
    cells: Cells

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def numbers(self) -> Array | None:
        return self.column.values if self.column.levels is None else None

    @cached_property
    def labels(self) -> tuple[Array, tuple[str, ...]]:
        column = self.column if self.column.levels else numbers_as_labels(self.column)
        return column.values, column.levels or ()

    @cached_property
    def looks_like_classes(self) -> bool:
        if self.numbers is None:
            return True
        distinct = np.unique(self.numbers)
        most = min(_MOST_WHOLE_NUMBER_CLASSES, len(self.numbers) / _ROWS_PER_WHOLE_NUMBER_CLASS)
        are_codes = len(distinct) <= most and np.all(distinct % 1 == 0) and not self.scores_given
        return (len(distinct) == 2 or bool(are_codes)) and not self.is_number

    def cell(self, row: int) -> str:
        return self.table.cell(self.cells, row)

    def index_of(self, label: str) -> int | None:
        return class_index(label, self.labels[1])


def read_target(
    typed: TypedTable, cells: Cells, spec: DataSpec, scores_given: bool, pinned: Task | None = None
) -> Target:
    """`scores_given` says that supplied predictions hold fractions, which no class label does.

    `pinned` is an earlier run's task, whose kind and positive class this table cannot change.
    """
    named = pinned.name if pinned else spec.task
    if spec.exposure is not None:
        if spec.task not in (None, Count.name):
            raise MkreportError(f"--exposure is for counts, so leave out --task {spec.task}.")
        named, pinned = Count.name, None
    kinds = [task for task in TASKS if named in (None, task.name)]
    reads_numbers, reads_labels = (any(t.is_ordered == way for t in kinds) for way in (True, False))
    if holds_dates(cells) and reads_numbers:
        raise MkreportError(
            f"the target {cells.name!r} holds dates. Predict a number, such as a count of days."
        )
    settled = not typed.table.from_text or cells.name in typed.kinds
    if not settled and cells.na_may_be_a_code:
        row = cells.text.index(NA).as_py()
        raise MkreportError(
            f"{typed.table.cell(cells, row)}, which could be a class or a gap. For a gap, add "
            f'--na {NA}; for a class, give the column kind = "category" under [columns] in a spec.'
        )
    if reads_labels and _holds_labels(typed, cells):
        labels = typed.category_column(cells)
        column, notices = labels.column, labels.notices
    else:
        column = typed.number_column(cells)
        notices = about_numbers(typed.table, cells, typed.numbers[cells.name])
    if len(column.levels) < 2 if column.levels is not None else is_constant(column.values):
        raise MkreportError(
            f"the target {cells.name!r} is constant: every usable row holds {cells.shown(0)!r}, "
            "so there is nothing to predict. Check --target; if a blank means no, fill it in."
        )
    given = _TargetColumn(
        column, typed.kinds.get(cells.name) == "number", scores_given, typed.table, cells
    )
    kind = next(task for task in kinds if task.claims(given, named is not None))
    task, values = kind.read(given, spec.positive)
    task = task.following(pinned, given) if pinned else task
    return Target(cells.name, task, values, notices)


def _holds_labels(typed: TypedTable, cells: Cells) -> bool:
    """Beside 0, 1 and 2, "3+" is a class. A word such as "unknown" may mean missing, so we ask."""
    if typed.kind(cells, codes_are_labels=False) != "category":
        return False
    if cells.declared or cells.name in typed.kinds or not typed.is_numeric(cells):
        return True
    return bool(matches(cells.text.filter(typed.numbers[cells.name].unread), r"\d").any())


def class_index(label: str, classes: tuple[str, ...]) -> int | None:
    """The class that a label names, allowing for case and for 1.0 in place of 1."""
    if label in classes:
        return classes.index(label)
    with suppress(ValueError):
        label = label_of(float(label))
    key, *keys = spelling_keys([label, *classes])
    return keys.index(key) if key in keys else None


def class_indexes(labels: Iterable[str], classes: tuple[str, ...]) -> Array:
    """The class that each label names, or -1."""
    indexes = (class_index(label, classes) for label in labels)
    return np.array([-1 if index is None else index for index in indexes])


def written_for_missing(table: Table, typed: TypedTable, spec: Spec) -> list[str]:
    """Words such as "-" that many targets hold, which `--keep` says are not missing values.

    They may as well mean zero, or be a class, so without that flag or `--na` the build stops.
    """
    cells = table.find(spec.data.target, "the target")
    missing = typed.gaps(typed.table.find(cells.name, "the target"))
    counts = Counter(cells.text.filter(missing).drop_null().to_pylist())
    stated = typed.conventions.na_in(cells.name)
    words = [word for word in counts if word.casefold() in _DOUBTFUL_WORDS and word not in stated]
    if is_among(cells.name, spec.data.keep):
        return words
    if (rows := sum(counts[word] for word in words)) <= _MANY_ROWS * len(table):
        return []
    flags = " ".join(f"--na={shlex.quote(word)}" for word in words)
    meaning = "means zero" if typed.is_numeric(typed.table.find(cells.name, "")) else "is a class"
    raise MkreportError(
        f"the target {cells.name!r} holds {listing(words)} in {rows:,} of its {len(table):,} rows. "
        f"If that means unknown, add {flags}, and those rows are left out. If it {meaning}, add "
        f"--keep {shlex.quote(cells.name)}."
    )


def with_words_kept(table: Table, typed: TypedTable, target: str, words: list[str]) -> Table:
    """Among numbers, they become zeros."""
    if not typed.is_numeric(typed.table.find(target, "the target")):
        return table
    cells = table.find(target, "the target")
    is_word = pc.is_in(cells.text, pa.array(words, cells.text.type))
    zeros = replace(cells, text=pc.if_else(is_word, pa.scalar("0", cells.text.type), cells.text))
    return replace(table, columns=tuple(zeros if c is cells else c for c in table.columns))
