"""What a date gives a model: its weekday, its hour, its month, and how long ago it was."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells.dates import respelt
from mkreport.reading.cells.days import FORMATS, UNIX, day_format, parse_dates, read_days
from mkreport.reading.cells.notation import as_floats, matches, on_24_hour_clock
from mkreport.reading.column import GAP, Column
from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array

Cycle = Literal["weekday", "hour", "month", "age"]
CYCLES: tuple[Cycle, ...] = ("weekday", "hour", "month", "age")

# Each cycle's unit, where in it NumPy's first moment (a Thursday) lies, and its length.
_STEPS = {"weekday": ("D", 3, 7), "hour": ("h", 0, 24), "month": ("M", 0, 12)}
_LEVELS = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": (
        *("January", "February", "March", "April", "May", "June", "July", "August"),
        *("September", "October", "November", "December"),
    ),
}
# The hour is the one on the clock where the row was written, so an offset is ignored.
_CLOCK = r"(?i),?[ T](?P<hour>\d\d?)[:.]\d\d(?:[^ap]*(?P<half>[ap])\.?m\b)?.*$"
_READABLE_SHARE = 0.8
_PROBES = 200
_FEWEST_DAYS = 14
_FEWEST_MONTHS = 24
_YEAR = 365.25
# Monthly rows fall on the first of the month, or on one of its last four days.
_DAYS_OF_MONTHLY_ROWS = 4
_NO_MOMENT = np.datetime64("NaT", "h")


@dataclass(frozen=True)
class AgeScale:
    """`latest` is the training table's last day, counted from 1970."""

    latest: int
    unit: Literal["days", "years"]


@dataclass(frozen=True, eq=False)
class Moments:
    """Each row's day and hour, or NaT, under one format."""

    format: str
    values: Array
    # The rows whose day and month a spreadsheet had swapped.
    swapped: Array = field(default_factory=lambda: np.empty(0, dtype=bool))

    @property
    def missing(self) -> Array:
        return np.asarray(np.isnat(self.values))

    def recurring(self) -> list[Cycle]:
        """The cycles that come round at least twice, and so do not merely name the date."""
        hours = np.unique(self.values[~self.missing])
        days = np.unique(hours.astype("M8[D]"))
        months = days.astype("M8[M]")
        is_monthly = len(np.unique(days - months)) <= _DAYS_OF_MONTHLY_ROWS
        recurs = {
            "weekday": len(days) >= _FEWEST_DAYS and not is_monthly,
            "hour": len(days) >= 2,
            "month": np.ptp(months.astype(int)) + 1 >= _FEWEST_MONTHS,
        }
        return [c for c in CYCLES if recurs.get(c) and np.ptp(_positions(hours, c)) > 0]

    @property
    def age_scale(self) -> AgeScale | None:
        """None for too few days to have a trend."""
        days = np.unique(self.values[~self.missing].astype("M8[D]")).astype(np.int64)
        if len(days) < _FEWEST_DAYS:
            return None
        return AgeScale(int(days[-1]), "years" if np.ptp(days) > 3 * _YEAR else "days")

    def ages(self, name: str, scale: AgeScale) -> Column:
        """A later date than any before counts as the latest, so that no trend is carried on."""
        days = np.maximum(scale.latest - self.values.astype("M8[D]").astype(float), 0)
        days[self.missing] = np.nan
        return Column(name, days if scale.unit == "days" else (days / _YEAR).round(3))

    def column(self, name: str, cycle: Cycle) -> Column:
        positions = _positions(self.values, cycle)
        if cycle == "hour":
            return Column(name, np.where(self.missing, np.nan, positions))
        levels = _LEVELS[cycle]
        return Column(name, np.where(self.missing, GAP, positions), levels).without_unused_levels()


def _positions(moments: Array, cycle: Cycle) -> Array:
    """Counted from Monday, midnight or January."""
    unit, shift, length = _STEPS[cycle]
    return np.asarray((moments.astype(f"M8[{unit}]").astype(np.int64) + shift) % length)


def readings(cells: Cells, given: str | None = None, is_proven: bool = False) -> list[Moments]:
    """The ways to read a column's dates: none, one, or two that disagree."""
    if given and ("%H" in given or "%I" in given):
        codes, texts = cells.as_text.codes
        own = np.append(parse_dates(texts.to_pandas(), given).to_numpy("M8[h]"), _NO_MOMENT)[codes]
        if np.sum(~np.isnat(own)) >= max(_READABLE_SHARE * cells.filled.sum(), 1):
            return [Moments(given, own)]
        given = day_format(given)
    codes, days, hours = _split(cells, given)
    encoded = days.dictionary_encode()
    positions, found = encoded.indices.to_numpy(), []
    for each in read_days(encoded.dictionary.to_pandas(), given, is_proven):
        moments = np.append(each.values.astype("M8[h]")[positions] + hours, _NO_MOMENT)[codes]
        found.append(
            Moments(each.format, moments, np.append(each.swapped[positions], False)[codes])
        )
    return [moments for moments in found if not moments.missing.all()]


def read_as_before(cells: Cells, form: str) -> Moments:
    """A later table may have been saved in another format, which counts if it leaves no doubt."""
    found = [moments.values for moments in readings(cells, form, is_proven=True)]
    if not found:
        return Moments(form, np.full(len(cells.text), _NO_MOMENT))
    return Moments(form, np.where(found[0] == found[-1], found[0], _NO_MOMENT))


def _split(cells: Cells, form: str | None) -> tuple[Array, Any, Array]:
    """Each row's index among the distinct cells, and the text of each one's day, and its hour."""
    codes, texts = cells.as_text.codes
    # A user's own format describes the cells as they are, and Unix time may look like a date.
    if not (form and _fits_as_written(texts, form)):
        texts = respelt(texts)
    hour, half = pc.extract_regex(texts, _CLOCK).flatten()
    hours = on_24_hour_clock(np.nan_to_num(as_floats(hour)), half)
    return codes, pc.replace_substring_regex(texts, _CLOCK, ""), hours.astype("m8[h]")


def _fits_as_written(texts: Any, form: str) -> bool:
    if form == UNIX:
        return bool(matches(texts, r"^[\d.]+$").all())
    if form in FORMATS:
        return False
    days = pc.replace_substring_regex(texts[:_PROBES], _CLOCK, "").to_pandas()
    return bool(parse_dates(days, form).notna().any())
