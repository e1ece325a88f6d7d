"""The cycles of a date: its weekday, its hour and its month. The date itself never recurs."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mkreport.reading.cells.dates import DAY_FORMATS, SERIALS, UNIX_SECONDS, parse_dates, respelt
from mkreport.reading.cells.notation import as_floats, matches
from mkreport.reading.column import GAP, Column
from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array

Cycle = Literal["weekday", "hour", "month"]
CYCLES: tuple[Cycle, ...] = ("weekday", "hour", "month")

_LEVELS = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": (
        *("January", "February", "March", "April", "May", "June", "July", "August"),
        *("September", "October", "November", "December"),
    ),
}
# A spreadsheet's count of days, and the day that it counts from.
_SERIAL, _SERIAL_START = "serial", np.datetime64("1899-12-30", "h")
_UNIX = "unix"
_FORMATS = ("%Y-%m-%d", "%Y-%m", "%Y%m%d", _SERIAL, _UNIX, *DAY_FORMATS)
# The hour is the one on the clock where the row was written, so an offset is ignored.
_CLOCK = r"(?i),?[ T](?P<hour>\d\d?)[:.]\d\d(?:[^ap]*(?P<half>[ap])\.?m\b)?.*$"
_READABLE_SHARE = 0.8
_PROBES = 200
_FEWEST_DAYS = 14
_FEWEST_MONTHS = 24
# Monthly rows fall on the first of the month, or on one of its last four days.
_DAYS_OF_MONTHLY_ROWS = 4
_NO_MOMENT = np.datetime64("NaT", "h")


@dataclass(frozen=True, eq=False)
class Moments:
    """Each row's day and hour, or NaT, under one format."""

    format: str
    values: Array

    @property
    def gaps(self) -> Array:
        gaps: Array = np.isnat(self.values)
        return gaps

    def recurring(self) -> list[Cycle]:
        """The cycles that come round at least twice, and so do not merely name the date."""
        hours = np.unique(self.values[~self.gaps])
        days = np.unique(hours.astype("M8[D]"))
        months = days.astype("M8[M]")
        is_monthly = len(np.unique(days - months)) <= _DAYS_OF_MONTHLY_ROWS
        recurs = {
            "weekday": len(days) >= _FEWEST_DAYS and not is_monthly,
            "hour": len(days) >= 2,
            "month": np.ptp(months.astype(int)) + 1 >= _FEWEST_MONTHS,
        }
        return [c for c in CYCLES if recurs[c] and np.ptp(_places(hours, c)) > 0]

    def column(self, name: str, cycle: Cycle) -> Column:
        places = _places(self.values, cycle)
        if cycle == "hour":
            return Column(name, np.where(self.gaps, np.nan, places))
        column = Column(name, np.where(self.gaps, GAP, places), _LEVELS[cycle])
        return column.take(np.arange(len(places)))


def _places(moments: Array, cycle: Cycle) -> Array:
    """From Monday, midnight or January. NumPy counts from a Thursday."""
    unit, shift, length = {"weekday": ("D", 3, 7), "hour": ("h", 0, 24), "month": ("M", 0, 12)}[
        cycle
    ]
    return np.asarray((moments.astype(f"M8[{unit}]").astype(np.int64) + shift) % length)


def readings(cells: Cells, given: str | None = None) -> list[Moments]:
    """The best ways to read a column's dates: none, one, or several that disagree."""
    filled = cells.filled.sum()
    if given and (~(found := read_moments(cells, given)).gaps).sum() >= _READABLE_SHARE * filled:
        return [found]
    days = _split(cells, _FORMATS[0])[1].drop_null().unique()
    probes = days.take(np.arange(0, len(days), max(len(days) // _PROBES, 1))).to_pandas()
    forms = [f for f in _FORMATS if 2 * np.isnat(_days(probes, f)).sum() <= len(probes)]
    candidates = [read_moments(cells, form) for form in forms]
    counts = [int((~candidate.gaps).sum()) for candidate in candidates]
    best: list[Moments] = []
    for candidate, count in zip(candidates, counts, strict=True):
        is_new = not any(np.array_equal(candidate.values, b.values, equal_nan=True) for b in best)
        if count == max(counts) >= max(_READABLE_SHARE * filled, 1) and is_new:
            best.append(candidate)
    return best


def read_as_before(cells: Cells, form: str) -> Moments:
    """A later table may have been saved in another format, which counts if it leaves no doubt."""
    before = read_moments(cells, form)
    if not np.any(before.gaps & cells.filled):
        return before
    others = readings(cells)
    other = others[0] if len(others) == 1 else read_moments(cells, _FORMATS[0])
    disputed = ~before.gaps & ~other.gaps & (before.values != other.values)
    values = np.where(before.gaps, other.values, before.values)
    return Moments(form, np.where(disputed, _NO_MOMENT, values))


def read_moments(cells: Cells, form: str) -> Moments:
    if "%H" in form or "%I" in form:
        codes, texts = cells.as_text.codes
        moments = parse_dates(texts.to_pandas(), form).to_numpy("M8[h]")
        return Moments(form, np.append(moments, _NO_MOMENT)[codes])
    codes, days, hours = _split(cells, form)
    encoded = days.dictionary_encode()
    moments = _days(encoded.dictionary.to_pandas(), form)[encoded.indices.to_numpy()] + hours
    return Moments(form, np.append(moments, _NO_MOMENT)[codes])


def _split(cells: Cells, form: str) -> tuple[Array, Any, Array]:
    """Each row's index among the distinct cells, and the text of each one's day, and its hour."""
    codes, texts = cells.as_text.codes
    if form in _FORMATS:  # a user's own format describes the cells as they are
        texts = respelt(texts)
    hour, half = pc.extract_regex(texts, _CLOCK).flatten()
    hours = np.nan_to_num(as_floats(hour))
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)
    return codes, pc.replace_substring_regex(texts, _CLOCK, ""), hours.astype("m8[h]")


def _days(texts: Any, form: str) -> Array:
    if form not in (_SERIAL, _UNIX):
        # pandas would read the serial 45011 as 4501-1-1.
        whole = texts.where(texts.str.len() == len("20240131")) if form == "%Y%m%d" else texts
        return np.asarray(parse_dates(whole, form).to_numpy("M8[h]"))
    serials = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
    if form == _UNIX:
        seconds = np.where(serials > UNIX_SECONDS[1], serials / 1_000, serials)
        valid = (seconds >= UNIX_SECONDS[0]) & (seconds <= UNIX_SECONDS[1])
        return np.where(valid, (np.where(valid, seconds, 0) // 3_600).astype("M8[h]"), _NO_MOMENT)
    valid = (serials >= SERIALS[0]) & (serials <= SERIALS[1])
    hours = np.floor(np.where(valid, serials, 0) * 24 + 1e-4).astype("m8[h]")
    return np.where(valid, _SERIAL_START + hours, _NO_MOMENT)
