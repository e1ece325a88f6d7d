"""The regular steps of a time column: days, weeks, months or years, counted from its first."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from mkreport.errors import MkreportError
from mkreport.reading.cells.dates import moments_of, packed_format
from mkreport.reading.cells.numbers import Numbers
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
