"""Times with an offset from UTC, moved to one clock so that an hour of the day means one thing."""

import zoneinfo
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.cells.notation import matches
from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array

# Moments with the offset that each was written in, both in seconds. Enough to tell the zone by.
Clock = tuple[tuple[int, int], ...]

_ZONED = (
    r"^(?P<local>\d{4}-?\d\d-?\d\d[T ]\d\d(?::?\d\d){1,2}(?:\.\d+)?) ?"
    r"(?:Z|UTC|GMT|(?P<sign>[-+])(?P<hours>[01]\d):?(?P<minutes>[0-5]\d)?)$"
)
_USUAL_ZONES = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
)
_HOUR = 3_600
_MOST_CHANGES = 100
_SAMPLE = 1_000
# The years 1900 to 2200. Beyond them lie stand-ins, such as 9999-12-31.
_EARLIEST, _LATEST = -70 * 365 * 86_400, 230 * 365 * 86_400


@dataclass(frozen=True, eq=False)
class _Times:
    """The rows that have an offset, with their moments since 1970 and their offsets, in seconds."""

    rows: Array
    moments: Array
    offsets: Array
    # Written with Z or UTC, which says nothing of the local time.
    universal: Array

    @classmethod
    def of(cls, cells: Cells) -> "_Times | None":
        if not _is_zoned(cells):
            return None
        local, sign, hours, minutes = pc.extract_regex(cells.text, _ZONED).flatten()
        times = pd.to_datetime(local.to_pandas(), format="ISO8601", errors="coerce")
        seconds = times.to_numpy("M8[s]").astype(np.int64)
        rows = np.flatnonzero((seconds > _EARLIEST) & (seconds < _LATEST))
        signs = sign.take(rows).to_numpy(zero_copy_only=False)
        whole, part = (
            pc.utf8_lpad(p.take(rows), 1, "0").cast(pa.int64()).to_numpy() for p in (hours, minutes)
        )
        offsets = np.where(signs == "-", -1, 1) * (whole * _HOUR + part * 60)
        return cls(rows, seconds[rows] - offsets, offsets, signs == "")

    def clock(self, among: Array | slice = slice(None)) -> Clock:
        """The first and last moments, and those on either side of each change of offset."""
        order = np.argsort(self.moments[among], kind="stable")
        moments, offsets = self.moments[among][order], self.offsets[among][order]
        changes = np.flatnonzero(np.diff(offsets))[:_MOST_CHANGES]
        kept = np.unique([0, *changes, *(changes + 1), len(order) - 1])[: len(order)]
        return tuple(zip(moments[kept].tolist(), offsets[kept].tolist(), strict=True))


def _is_zoned(cells: Cells) -> bool:
    written = cells.text.drop_null()
    sample = written.take(np.arange(0, len(written), len(written) // _SAMPLE + 1))
    return bool(pc.any(pc.match_substring_regex(sample, _ZONED)).as_py())


def clock_of(cells: Cells) -> Clock:
    """Empty where the column has no offsets."""
    times = _Times.of(cells)
    return times.clock() if times and len(times.rows) else ()


def on_clock(cells: Cells, clock: Clock) -> Cells:
    """A later table's times, as the first table's `clock` shows them."""
    times = _Times.of(cells) if clock else None
    if times is None:
        return cells
    known = {offset for _, offset in clock}
    moved = np.ones(len(times.rows), dtype=bool)
    if len(known) == 1 and (offset := known.pop()):
        # An hour apart, it is taken for the same place in summer or in winter.
        moved = (times.offsets == 0) | (np.abs(times.offsets - offset) > _HOUR)
    return _moved(cells, times, moved, _zone(clock))


def on_one_clock(cells: Cells, file_of_row: Array | None) -> Cells:
    """Among local times, those in UTC become local: the ones marked Z, and whole files of them."""
    may_have_utc = file_of_row is not None or matches(cells.text, "(?:Z|UTC|GMT)$").any()
    times = _Times.of(cells) if may_have_utc else None
    if times is None:
        return cells
    universal = times.universal
    if file_of_row is not None:
        files = file_of_row[times.rows]
        universal = universal | ~np.isin(files, files[times.offsets != 0])
    # London's winter is in UTC already.
    if universal.all() or not universal.any() or _zone(times.clock()):
        return cells
    return _moved(cells, times, universal, _zone(times.clock(~universal)))


@lru_cache(maxsize=16)
def _zone(clock: Clock) -> tzinfo | None:
    """A zone that gives those offsets, summer time included. None if they are of several places."""
    if len({offset for _, offset in clock}) == 1:
        return timezone(timedelta(seconds=clock[0][1]))
    start = datetime(1970, 1, 1, tzinfo=UTC)
    seen = [(start + timedelta(seconds=at), timedelta(seconds=offset)) for at, offset in clock]
    # Zones that agree on these moments can differ on others, so the most usual rules go first.
    names = sorted(zoneinfo.available_timezones(), key=lambda n: (n not in _USUAL_ZONES, n))
    for zone in map(zoneinfo.ZoneInfo, names):
        if all(moment.astimezone(zone).utcoffset() == offset for moment, offset in seen):
            return zone
    return None


def _moved(cells: Cells, times: _Times, moved: Array, zone: tzinfo | None) -> Cells:
    if zone is None:
        return cells
    moments = pd.to_datetime(times.moments, unit="s", utc=True).tz_convert(zone)
    offsets = moments.tz_localize(None).to_numpy("M8[s]").astype(np.int64) - times.moments
    moved = moved & (offsets != times.offsets)
    mask = np.zeros(len(cells.text), dtype=bool)
    mask[times.rows[moved]] = True
    texts = pa.array(moments[moved].astype(str).tolist(), cells.text.type)
    return replace(cells, text=pc.replace_with_mask(cells.text, pa.array(mask), texts))
