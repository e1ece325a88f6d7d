"""What is usual for each feature, which new cells cause doubt, and which lists are broken."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from mkreport.errors import MkreportError
from mkreport.reading.column import Column
from mkreport.reading.schema import NewRows
from mkreport.results.data import Distribution
from mkreport.sections.stability.drift import distribution_of
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import magnitude, multiple
from mkreport.stats.summaries import quantiles

# A value is far out once it passes the training range by this share of that range or, where a
# few wild training values stretch the range, by the width of the middle 90%.
_FAR_SHARE = 0.25
# In such widths: how far beyond the middle 90% a value can pull the average.
_WILD = 10
# A list is broken if rows like the training ones would so seldom be all alike, and it is no sample
# of a few rows that someone typed.
_NO_ACCIDENT, _FEWEST_ROWS_TO_STOP = 1e-4, 10
Cause = Literal[
    "unreadable", "unseen", "far", "beyond", "missing", "negative", "capped", "no_exposure"
]


@dataclass(frozen=True)
class Usual:
    """A summary of one feature in the training rows."""

    distribution: Distribution
    # The share of rows with its commonest value, and with a value that no other row has.
    commonest_share: float = 0.0
    single_share: float = 0.0
    # Whether it moves on with time, so that one period's rows may all hold one value.
    follows_time: bool = False
    # Numbers only. The ends are rounded outwards, and `spread` is the width of the middle 90%.
    mean: float = 0.0
    lowest: float = -np.inf
    highest: float = np.inf
    spread: float = 0.0

    @classmethod
    def of(cls, column: Column, follows_time: bool, weights: Array) -> Self:
        present, rows = column.values[~column.gaps], len(column.values)
        counts = np.unique(present, return_counts=True)[1]
        shares = float(counts.max(initial=0) / rows), float((counts == 1).sum() / rows)
        distribution = distribution_of(column, weights=weights)
        if column.levels is not None or not len(present):
            return cls(distribution, *shares, follows_time)
        lowest, low, median, high, highest = quantiles(present, [0, 0.05, 0.5, 0.95, 1]).tolist()
        spread = (high - low) or (highest - lowest)
        clipped = present.clip(low - _WILD * spread, high + _WILD * spread)
        mean = float(np.average(clipped, weights=weights[~column.gaps]))
        ends = -_rounded_up(-lowest, median - lowest), _rounded_up(highest, highest - median)
        return cls(distribution, *shares, follows_time, mean, *ends, spread)

    @property
    def missing_share(self) -> float:
        return self.distribution.missing / self.distribution.rows

    def excess(self, values: Array) -> Array:
        """How far each number lies above the training range, or below it if negative."""
        excess: Array = np.nan_to_num(values - values.clip(self.lowest, self.highest))
        return excess

    def is_far(self, values: Array) -> Array:
        reach = min(_FAR_SHARE * (self.highest - self.lowest), self.spread)
        far: Array = np.abs(self.excess(values)) > reach
        return far


def _rounded_up(end: float, reach: float) -> float:
    """To two digits of its distance from the median, since the end itself is one row's value."""
    if not reach:
        return end
    step = 10.0 ** (magnitude(reach) - 1)
    return max(multiple(np.ceil(round(end / step, 6)), step), end)


@dataclass(frozen=True, eq=False)
class OddRows:
    """The sorted rows with one cause for doubt. `column` is the target if it is the prediction."""

    column: str
    cause: Cause
    rows: Array


def odd_cells(
    new: NewRows, names: Iterable[str], usual: Mapping[str, Usual], flat: Collection[str]
) -> Iterator[OddRows]:
    """The doubtful cells of those features. A missing value counts only if training had none.

    `flat` names the columns in which the model follows no trend beyond the training range.
    """
    columns = {column.name: column for column in (*new.features, *new.own_features)}
    none = np.zeros(len(new), dtype=bool)
    for name in names:
        column, unreadable = columns[name], new.unreadable.get(name, none)
        causes: dict[Cause, Array] = {
            "unreadable": unreadable,
            "unseen": new.unseen.get(name, none),
            "missing": none if usual[name].missing_share else column.gaps & ~unreadable,
        }
        if name in flat:
            causes["beyond"] = usual[name].excess(column.values) != 0
        elif column.levels is None:
            causes["far"] = usual[name].is_far(column.values)
        for cause, marked in causes.items():
            if marked.any():
                yield OddRows(name, cause, np.flatnonzero(marked))


def refuse_broken(
    new: NewRows, sources: Mapping[str, str], usual: Mapping[str, Usual], kept: Collection[str]
) -> None:
    """Stop if a leading feature says nothing in this list. `sources` has each one's column."""
    if len(new) < _FEWEST_ROWS_TO_STOP:
        return
    columns = {column.name: column for column in (*new.features, *new.own_features)}
    faults = [
        fault
        for name, source in sources.items()
        if (fault := _fault(new, columns[name], source, usual[name], source in kept))
    ]
    if faults:
        raise MkreportError(
            f"the {len(new):,} rows to predict have lost what the model rests on. "
            + " ".join(dict.fromkeys(faults))
        )


def _fault(new: NewRows, column: Column, source: str, usual: Usual, is_kept: bool) -> str | None:
    def is_no_accident(chance: float) -> bool:
        return bool(chance ** len(new) < _NO_ACCIDENT)

    flag, cells = shlex.quote(source), new.table.find(source, "a feature")
    mend = f"Mend the table, or build a model without that column (--exclude {flag})."
    if column.gaps.all() and is_no_accident(usual.missing_share):
        if column.name not in new.unreadable:
            return f"{column.name!r} is empty in every row. {mend}"
        example = cells.shown(int(new.unreadable[column.name].argmax()))
        return f"No cell of {source!r} can be read, such as {example!r}. {mend}"
    if is_kept or usual.follows_time:
        return None
    as_meant = f"Mend the table or, if it is meant to be so, add --keep {flag}."
    unseen = new.unseen.get(column.name)
    if unseen is not None and (unseen | column.gaps).all():
        if not is_no_accident(usual.single_share + usual.missing_share):
            return None
        example = cells.shown(int(unseen.argmax()))
        return (
            f"{source!r} has only values that training never saw, such as {example!r}. {as_meant}"
        )
    if np.ptp(column.values) == 0 and is_no_accident(_share_of(column, usual)):
        return f"{column.name!r} is {cells.shown(0)!r} in every row. {as_meant}"
    return None


def _share_of(column: Column, usual: Usual) -> float:
    """At most what share of the training rows held the column's first value."""
    known, value = usual.distribution, column.values[0]
    if column.gaps[0]:
        return usual.missing_share
    if column.levels is None:
        return usual.commonest_share
    return known.level_counts.get(column.levels[value], known.unnamed_at_most) / known.rows
