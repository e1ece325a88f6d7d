"""Which cells of new rows give cause to doubt their predictions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.predicting.typical import Usual
from mkreport.reading.schema import NewRows

Cause = Literal["unreadable", "unseen", "far", "missing", "negative", "capped"]


@dataclass(frozen=True, eq=False)
class OddRows:
    """`rows` are in order. `column` is the target where the prediction itself is odd."""

    column: str
    cause: Cause
    rows: Array


def odd_cells(new: NewRows, names: Iterable[str], usual: Mapping[str, Usual]) -> Iterator[OddRows]:
    """Among the features of those names. A gap is odd only where training had none."""
    columns = {column.name: column for column in (*new.features, *new.own_features)}
    none = np.zeros(len(new), dtype=bool)
    for name in names:
        column, unreadable = columns[name], new.unreadable.get(name, none)
        causes: dict[Cause, Array] = {
            "unreadable": unreadable,
            "unseen": new.unseen.get(name, none),
            "far": usual[name].is_far(column.values) if column.levels is None else none,
            "missing": none if usual[name].has_gaps else column.gaps & ~unreadable,
        }
        for cause, marked in causes.items():
            if marked.any():
                yield OddRows(name, cause, np.flatnonzero(marked))
