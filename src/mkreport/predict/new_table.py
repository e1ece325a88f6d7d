"""The table to predict: fetched from its source, and read as the training table was."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.reading.cells.numbers import Conventions, NumberReader
from mkreport.reading.schema import require_columns
from mkreport.reading.sources.source import Source
from mkreport.reading.table import Table
from mkreport.reading.typed import type_table
from mkreport.results.data import FollowUp
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array


@dataclass(frozen=True, eq=False)
class NewTable:
    # Every column, as typed.
    table: Table
    # The caller's own rows, one for one, if they came as a frame.
    frame: Any = None
    # Whether these are a series' coming periods, which no user gave.
    is_forecast: bool = False


@dataclass(frozen=True)
class Layout:
    """The training table's columns: all of them, and those that a new table must have."""

    columns: tuple[str, ...]
    needed: tuple[str, ...]
    target: str
    group: str | None = None
    follow_up: FollowUp | None = None
    # The column of sampling weights, or else of frequencies.
    weight: str | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        summary, group = dataset.summary, dataset.group.name if dataset.group else None
        weight = summary.weight or (summary.frequencies.column if summary.frequencies else None)
        needed = dataset.schema.columns
        return cls(tuple(summary.columns), needed, summary.target, group, summary.follow_up, weight)

    def weights_in(self, table: Table) -> Array | None:
        """Those of a new table that is a weighted sample too, and not the population itself."""
        cells = table.get(self.weight) if self.weight else None
        if cells is None:
            return None
        weights = NumberReader(table, Conventions()).read(cells).values
        return weights if np.all(weights >= 0) and weights.any() else None


def read_new(
    source: Source, layout: Layout, spec: Spec, progress: Progress, is_own: bool = False
) -> NewTable:
    """Of the report's own table, only the rows that have no target are taken."""
    try:
        if is_own:
            table = _without_target(source, layout, spec)
        else:
            table = source.read(spec, progress, layout.columns)
            if not spec.data.header and table.from_text:
                _check_places(table, layout)
        require_columns(layout.needed, table.names)
        if not len(table):
            raise MkreportError("it has no rows. Check that the export worked.")
    except MkreportError as error:
        called = "the frame" if source.name is None else repr(source.name)
        raise MkreportError(f"cannot predict {called}: {error}") from error
    frame = source.frame(spec)
    return NewTable(table, None if frame is None else frame.iloc[table.lines - 1])


def _check_places(table: Table, layout: Layout) -> None:
    """Without names, a column that is left out would shift the later ones unnoticed."""
    first, last = layout.columns, table.columns[-1].name
    expected = [first[-1], *first[-2:-1] * (first[-1] == layout.target)]
    if last not in expected and len(table.columns) < len(first):
        raise MkreportError(
            f"with --no-header its columns must stand where the first table has them, and it "
            f"ends at {last} where that ends at {first[-1]}. Keep an empty column for the target."
        )


def _without_target(source: Source, layout: Layout, spec: Spec) -> Table:
    table = source.read(spec, Progress())  # what there is to say of it has been said
    target = replace(table, columns=(table.find(spec.data.target, "the target"),))
    typed = type_table(target, spec.data, {})
    rows = np.flatnonzero(typed.gaps(typed.table.columns[0]))
    if not len(rows):
        raise MkreportError(
            f"it is the report's own table, and no row lacks its {layout.target!r}. For "
            "the held-out predictions of those rows, use --rows."
        )
    return table.take(rows)
