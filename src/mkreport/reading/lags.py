"""A series: the regular steps of its time column, and the lagged columns that its past gives."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from mkreport.errors import MkreportError
from mkreport.reading.cells.dates import moments_of, packed_format
from mkreport.reading.cells.numbers import NumberReader, Numbers
from mkreport.reading.fields import CategoryField, NumberField
from mkreport.reading.table import Cells, Table
from mkreport.stats.resamples import Array
from mkreport.text import label_of

# What a time is counted in: seconds, months or weekdays since 1970, or its own numbers.
Scale = Literal["seconds", "months", "weekdays", "numbers"]
_HOUR, _DAY = 3_600, 86_400
# The steps that have a name, each with the number of them in a season.
_STEPS: dict[tuple[Scale, float], tuple[str, int | None]] = {
    ("seconds", _HOUR): ("hour", 24),
    ("seconds", _DAY): ("day", 7),
    ("seconds", 7 * _DAY): ("week", 52),
    ("weekdays", 1): ("working day", 5),
    ("months", 1): ("month", 12),
    ("months", 3): ("quarter", 4),
    ("months", 12): ("year", None),
}
# A holiday or a change of the clocks may move a time by this share of a step.
_TOLERANCE = 0.3
_FEWEST_WEEKDAYS = 10
_YEARS = (1700, 2200)
LAST, RECENT, SO_FAR = "last known", "recent mean", "mean so far"
SEASON, CHANGE = "a season earlier", "change over a season"
_RECENT_VALUES = 4


@dataclass(frozen=True)
class Calendar:
    """Plain values only, so that it can be saved with a model."""

    scale: Scale
    origin: float
    step: float
    date_format: str | None

    @classmethod
    def of(cls, table: Table, cells: Cells, numbers: Numbers, date_format: str | None) -> Self:
        """Where the day could come before or after the month, the evener steps decide."""
        date_format = date_format or packed_format(numbers)
        found = []
        for form, moments in moments_of(table, cells, numbers, date_format).items():
            distinct = np.unique(moments)
            scale = _scale(distinct)
            counted = _counted(distinct, scale)
            if step := _step(counted, scale):
                calendar = cls(scale, float(counted[0]), step, form)
                found.append((round(np.ptp(counted) / step), -step * (scale == "months"), calendar))
        if not found:
            raise MkreportError(
                f"a series needs even steps of time, such as days or months, and {cells.name!r} "
                "has none. Give each row its period, or use --time alone."
            )
        return min(found, key=lambda each: each[:2])[2]

    def periods(self, table: Table, cells: Cells, numbers: Numbers) -> Array:
        """Each row's period; the first of the calendar's own table is 0."""
        moments = next(iter(moments_of(table, cells, numbers, self.date_format).values()))
        if (moments.dtype.kind == "M") == (self.scale == "numbers"):
            wanted = "a number" if self.scale == "numbers" else "a date"
            raise MkreportError(f"{table.cell(cells, 0)}, where the first table has {wanted}.")
        return np.rint((_counted(moments, self.scale) - self.origin) / self.step).astype(np.int64)

    @property
    def period(self) -> str:
        """What one step is called."""
        if self.scale == "numbers" and self.step == 1 and _YEARS[0] <= self.origin <= _YEARS[1]:
            return "year"
        return _STEPS.get((self.scale, self.step), ("period", None))[0]

    @property
    def season(self) -> int | None:
        """The periods in a year or, for finer steps, in a week or a day."""
        if self.scale == "seconds" and self.step < _DAY and _DAY % self.step == 0:
            return int(_DAY // self.step)
        return _STEPS.get((self.scale, self.step), ("period", None))[1]

    def label(self, period: int) -> str:
        at = self.origin + period * self.step
        if self.scale == "numbers":
            return label_of(round(at, 6))
        if self.scale == "weekdays":
            return str(np.busday_offset(np.datetime64(0, "D"), round(at)))
        if self.scale == "months":
            return str(
                np.datetime64(round(at), "M").astype("M8[Y]" if self.step == 12 else "M8[M]")
            )
        moment = np.datetime64(round(at), "s")
        return str(moment.astype("M8[m]" if self.step < _DAY else "M8[D]")).replace("T", " ")

    def cell(self, period: int, is_zoned: bool) -> str:
        """The period's start, as text that a table on this calendar could hold."""
        at = round(self.origin + period * self.step)
        if self.scale == "months":
            return str(np.datetime64(at, "M"))
        if self.scale == "seconds" and (is_zoned or at % _DAY or self.step < _DAY):
            return str(np.datetime64(at, "s")).replace("T", " ") + "Z" * is_zoned
        return self.label(period)


def _scale(distinct: Array) -> Scale:
    if distinct.dtype.kind != "M":
        return "numbers"
    days = distinct.astype("M8[D]")
    steps = np.diff(days).astype(int)
    if len(steps) and steps.min() >= 28 and np.any(steps % 7):
        return "months"
    is_daily = len(steps) >= _FEWEST_WEEKDAYS and steps.min() == np.median(steps) == 1
    return "weekdays" if is_daily and np.is_busday(days).all() else "seconds"


def _counted(moments: Array, scale: Scale) -> Array:
    if scale == "weekdays":
        return np.asarray(np.busday_count("1970-01-01", moments.astype("M8[D]")), dtype=float)
    if scale == "numbers":
        return moments
    return moments.astype("M8[M]" if scale == "months" else "M8[s]").astype(np.int64) * 1.0


def _step(counted: Array, scale: Scale) -> float | None:
    """The commonest step or else the finest, if every time then has a period of its own."""
    steps, counts = np.unique(np.diff(counted), return_counts=True)
    if not len(steps):
        return None
    finest = {"seconds": _DAY, "numbers": steps[0]}.get(scale, 1)
    for rough in filter(None, (steps[counts.argmax()], finest)):
        step = rough
        if rough % 1:  # a rounded twelfth would drift over the years
            step = np.ptp(counted) / np.rint(np.diff(counted) / rough).sum()
        places = (counted - counted[0]) / step
        if np.abs(places - np.rint(places)).max() <= _TOLERANCE and np.diff(np.rint(places)).all():
            return float(step)
    return None


@dataclass(frozen=True, eq=False)
class Lags:
    """Plain values only, so that it can be saved with a model.

    The arrays have an entry for each known target, sorted by unit and then by period.
    """

    target: NumberField
    # None for a single series.
    unit: CategoryField | None
    time: str
    calendar: Calendar
    ahead: int
    # How far back the same point of the latest known season lies, if the table reaches that far.
    season: int | None
    units: Array
    periods: Array
    values: Array
    # Over 1 only where `recent` has put the mean of older values in their place.
    counts: Array
    # Once older values are gone, the first period that can still be predicted.
    first: int | None = None
    # The columns that never change within a unit, each with its cell for every unit.
    constants: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def name(self, part: str) -> str:
        return f"{self.target.name} ({part})"

    @property
    def names(self) -> tuple[str, ...]:
        parts = (LAST, RECENT, SO_FAR, SEASON, CHANGE) if self.season else (LAST, RECENT, SO_FAR)
        return tuple(map(self.name, parts))

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that say whose row it is, and when."""
        return (self.unit.name, self.time) if self.unit else (self.time,)

    def knowing(self, units: Array, periods: Array, values: Array) -> Self:
        """With those targets too."""
        known = (self.units, self.periods, self.values, self.counts)
        added = (units, periods, values, np.ones(len(values), dtype=np.int64))
        units, periods, values, counts = map(np.concatenate, zip(known, added, strict=True))
        at = np.lexsort((periods, units))
        return replace(
            self, units=units[at], periods=periods[at], values=values[at], counts=counts[at]
        )

    def columns(self, units: Array, periods: Array) -> dict[str, Array]:
        """What was known `ahead` periods before each row; NaN where its unit had no past."""
        latest = self._latest(units, periods - self.ahead)
        sums = pd.DataFrame({"sum": self.values * self.counts, "count": self.counts})
        total, count = sums.groupby(self.units).cumsum().to_numpy(float).T
        recent = self._recent_mean(latest)
        found = [_at(self.values, latest), recent, _at(total / count, latest)]
        if self.season:
            then = self._latest(units, periods - self.season)
            is_there = _at(self.periods, then) == periods - self.season
            before = self._recent_mean(self._latest(units, periods - self.season - self.ahead))
            found.append(np.where(is_there, self.values[then], recent))
            found.append(np.where(is_there & ~np.isnan(before), recent - before, recent * 0))
        return dict(zip(self.names, found, strict=True))

    def cells_for(self, table: Table, numbers: NumberReader) -> list[Cells]:
        """The lagged columns of new rows. Their own targets, where they have any, count as past."""
        time, units = table.find(self.time, "the time column"), np.zeros(len(table), dtype=np.int64)
        periods = self.calendar.periods(table, time, numbers.read(time))
        if self.unit:
            cells = table.find(self.unit.name, "the series column").without(self.unit.gap_words)
            units = self.unit.read(cells, numbers).column.values
        lags = self
        if given := table.get(self.target.name):
            values = self.target.read(given.without(self.target.gap_words), numbers).column.values
            new = ~np.isnan(values) & (periods > self.periods.max()) & (units >= 0)
            lags = self.knowing(units[new], periods[new], values[new])
        lags._check_reach(table, time, periods)
        return [Cells.of_numbers(*column) for column in lags.columns(units, periods).items()]

    def recent(self) -> Self:
        """With no more of the past than later periods need."""
        first = int(self.periods.max()) + 1
        oldest = first - self.ahead - (self.season or 0)
        distinct, starts, indexes = np.unique(self.units, return_index=True, return_inverse=True)
        cuts = np.maximum(
            self._latest(distinct, np.full(len(distinct), oldest)) - _RECENT_VALUES, starts
        )
        places = np.maximum(np.arange(len(indexes)), cuts[indexes])
        kept, joined = np.unique(places, return_inverse=True)
        counts = np.bincount(joined, self.counts)
        return replace(
            self,
            units=self.units[kept],
            periods=self.periods[kept],
            values=np.bincount(joined, self.values * self.counts) / counts,
            counts=counts.astype(np.int64),
            first=first,
        )

    def _latest(self, units: Array, periods: Array) -> Array:
        """The entry of each unit's last value up to that period, or -1."""
        start, span = self.periods.min() - 1, np.ptp(self.periods) + 2
        keys = self.units * span + self.periods - start
        wanted = units * span + np.clip(periods - start, 0, span - 1)
        found = np.searchsorted(keys, wanted, side="right") - 1
        return np.where(self.units[found] == units, found, -1)

    def _recent_mean(self, latest: Array) -> Array:
        entries = latest[:, None] - np.arange(_RECENT_VALUES)
        own = (entries >= 0) & (self.units[entries.clip(0)] == self.units[latest, None])
        total = np.where(own, self.values[entries.clip(0)], 0).sum(axis=1)
        return np.where(latest >= 0, total / own.sum(axis=1).clip(1), np.nan)

    def _check_reach(self, table: Table, time: Cells, periods: Array) -> None:
        """No figure or range holds for a row that lies further ahead than the test did."""
        last, period = int(self.periods.max()), self.calendar.period
        if (reach := int(periods.max()) - last) > self.ahead:
            raise MkreportError(
                f"{table.cell(time, int(periods.argmax()))}, which is {reach:,} {period}s after "
                f"the last known {self.target.name!r}, and the model was tested {self.ahead:,} "
                f"ahead. Build it with --ahead {reach}, or add the rows between with their values."
            )
        if self.first is not None and periods.min() < self.first:
            raise MkreportError(
                f"{table.cell(time, int(periods.argmin()))}, and a saved model predicts only the "
                f"{period}s from {self.calendar.label(self.first)} on."
            )


def _at(values: Array, entries: Array) -> Array:
    return np.where(entries >= 0, values[entries], np.nan)
