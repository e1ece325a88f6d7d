"""How a table's features were read, kept so that a second table is read the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mkreport.errors import MkreportError, listing, suggestion
from mkreport.reading.cells.numbers import NumberReader
from mkreport.reading.column import Column
from mkreport.reading.fields import Field
from mkreport.reading.formats.columns import column_name
from mkreport.reading.formats.values import table_of, with_index_levels
from mkreport.reading.lags import Lags
from mkreport.reading.table import Table
from mkreport.reading.usage import Usage
from mkreport.results.data import Reading
from mkreport.stats.resamples import Array
from mkreport.text import match_key


@dataclass(frozen=True, eq=False)
class NewRows:
    """Every row of a second table. The masks are by feature, and only where some row is set."""

    features: tuple[Column, ...]
    # The table's own columns, for users' Pipelines.
    own_features: tuple[Column, ...]
    # Cells that could not be read, and are missing.
    unreadable: Mapping[str, Array]
    # Cells that hold a level that the first table lacks.
    unseen: Mapping[str, Array]
    # The columns that were read, as they were typed, for quoting a cell.
    table: Table
    # Where the model has one: NaN for a row with none.
    exposure: Array | None = None

    def __len__(self) -> int:
        return len(self.table)


@dataclass(frozen=True)
class Schema:
    """Plain values only, so that it can be pickled with a model."""

    features: tuple[Field, ...]
    own_features: tuple[Field, ...]
    usage: Usage
    # For a series: its past, from which some of the features are worked out.
    lags: Lags | None = None
    # The column of a count's exposure. A second table without it gets rates alone.
    exposure: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a second table must have."""
        lagged, placing = (self.lags.names, self.lags.sources) if self.lags else ((), ())
        sources = (f.source for f in (*self.own_features, *self.features) if f.name not in lagged)
        return tuple(dict.fromkeys([*sources, *placing]))

    @property
    def unknown_in_future(self) -> tuple[str, ...]:
        """Those of the columns that a series' own past cannot fill in for its coming periods."""
        known = (*self.lags.sources, *dict(self.lags.constants)) if self.lags else ()
        return tuple(name for name in self.columns if name not in known)

    def read(self, table: Table, alike: Table | None = None) -> NewRows:
        """`alike` is the table in the first one's usage, if that has been applied already."""
        require_columns(self.columns, table.names)
        fields = {field.name: field for field in (*self.own_features, *self.features)}
        alike = self.usage.applied(table) if alike is None else alike
        typed, meant = (
            {name: replace(each.find(name, "a feature"), name=name) for name in self.columns}
            for each in (table, alike)
        )
        if self.lags:
            for cells in self.lags.cells_for(alike, NumberReader(alike, self.usage.conventions)):
                typed[cells.name] = meant[cells.name] = cells
        cleaned = {f.source: meant[f.source].without(f.gap_words) for f in fields.values()}
        numbers = NumberReader(
            replace(table, columns=tuple(cleaned.values())), self.usage.conventions
        )
        read = {name: field.read(cleaned[field.source], numbers) for name, field in fields.items()}
        features = [read[field.name] for field in self.features]
        return NewRows(
            features=tuple(found.column for found in features),
            own_features=tuple(read[field.name].column for field in self.own_features),
            unreadable={f.column.name: f.unreadable for f in features if f.unreadable.any()},
            unseen={f.column.name: f.unseen for f in features if f.unseen.any()},
            table=replace(table, columns=tuple(typed.values())),
            exposure=self._exposure_in(alike),
        )

    def _exposure_in(self, table: Table) -> Array | None:
        if self.exposure is None:
            return None
        if (cells := table.get(self.exposure)) is None:
            return np.full(len(table), np.nan)
        found = NumberReader(table, self.usage.conventions).read(cells)
        if (wrong := found.unread | found.ambiguous | (found.values < 0)).any():
            raise MkreportError(
                f"{table.cell(cells, int(wrong.argmax()))}, which is no exposure. Give a plain "
                "number from 0 up or, for the rate alone, leave the cell empty."
            )
        return np.asarray(found.values)

    def read_frame(self, frame: Any) -> NewRows:
        """A pandas frame, row for row, whatever its other columns hold."""
        given = {match_key(str(name)) for name in frame.columns}
        optional = filter(None, (self.lags.target.name if self.lags else None, self.exposure))
        names = [*self.columns, *(name for name in optional if match_key(name) in given)]
        return self.read(table_of(frame_columns(frame, names), Reading(format="frame")))


def frame_columns(frame: Any, names: Iterable[str]) -> Any:
    """Those columns of a frame, or levels of its index, in that order and with a plain index."""
    names = list(names)
    frame = with_index_levels(frame, names)
    found = [column_name(name, place) for place, name in enumerate(frame.columns)]
    require_columns(names, found)
    places: dict[str, list[int]] = {}
    for place, name in enumerate(found):
        places.setdefault(match_key(name), []).append(place)
    chosen = [place for name in names for place in places[match_key(name)]]
    return frame.iloc[:, chosen].reset_index(drop=True)


def require_columns(needed: Iterable[str], present: list[str]) -> None:
    needed, keys = list(needed), set(map(match_key, present))
    missing = [name for name in needed if match_key(name) not in keys]
    if not missing:
        return
    used = set(map(match_key, needed))
    spare = [name for name in present if match_key(name) not in used]
    hint = suggestion(missing[0], spare) if len(missing) == 1 else ""
    many = len(missing) > 1
    raise MkreportError(
        f"the table lacks the column{'s' if many else ''} {listing(missing, most=100)}, which the "
        f"first table has and the model needs. Add {'them' if many else 'it'}. If a column is "
        "not known in advance, fit the model without it, by --exclude."
        + (f" {hint}" if hint.startswith("Did") else "")
    )
