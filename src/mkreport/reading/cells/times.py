"""Durations and times of day, as numbers."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells.notation import group_as_floats, matches, on_24_hour_clock
from mkreport.stats.resamples import Array

_SECONDS = {"s": 1, "min": 60, "h": 3_600, "days": 86_400}
_UNIT_NAMES = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), "min"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "h"),
    **dict.fromkeys(("d", "day", "days"), "days"),
}
_AMOUNT = r"\d+(?:[.,]\d+)?"
_WITH_COLONS = (
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?|(?P<minus>-))?(?P<first>\d{1,5}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?P<half>[ap])\.?m\.?)?"
    # A timetable adds the day of an arrival after midnight.
    r"(?P<day> \d\d? [a-z]{3}| ?\(?\+\d\)?)?$"
)
_WITH_WORDS = (
    rf"(?i)^P?(?:(?P<days>{_AMOUNT}) ?(?:d|days?),? ?)?T?"
    rf"(?:(?P<h>{_AMOUNT}) ?(?:h|hrs?|hours?),? ?)?"
    rf"(?:(?P<min>{_AMOUNT}) ?(?:m|mins?|minutes?),? ?)?"
    rf"(?:(?P<s>{_AMOUNT}) ?(?:s|secs?|seconds?))?$"
)
_TWO_WORDS = r"(?i)\d ?[dhm][a-z]*,? ?T?\d|^PT\d"
_BARE_MINUTES = r"(?i)^\d+ ?h ?[0-5]\d$"
_TIME_WORD = r"(?i)\d ?(?:days?|h|hrs?|hours?|mins?|minutes?|secs?|seconds?)$"
_DURATION_NAME = re.compile(
    r"dur|dauer|length|elapsed|(?<![a-z])lap|pace|wait|delay|spent|taken|run.?time|talk|handl"
    r"|worked",
    re.IGNORECASE,
)
_HOURS_NAME = re.compile(r"hour|hrs|shift|sleep|flight|work", re.IGNORECASE)
_TIME_SHARE = 0.8
# Times that start before dawn and never reach noon are more likely lengths of time.
_DAWN, _NOON = 6, 12
_SAMPLE = 2_000


@dataclass(frozen=True)
class TimeFormat:
    kind: Literal["duration", "time_of_day"]
    unit: str
    # The unit of the 42 in 42:07.
    leading: str = "h"
    # Whether nothing in the column says so.
    assumed: bool = False

    def from_seconds(self, seconds: Array) -> Array:
        return seconds / _SECONDS[self.unit]

    def in_unit(self, given: str) -> "TimeFormat":
        """With values in that unit, if it is one of time. It also settles what 42:07 is."""
        unit = _UNIT_NAMES.get(given.casefold())
        if unit is None:
            return self
        if self.assumed and unit in ("h", "min"):
            return TimeFormat("duration", unit, unit)
        return replace(self, unit=unit)

    def read(self, texts: Any) -> Array:
        """NaN where a text is no such time."""
        seconds = _seconds_with_colons(texts, self.leading)
        if self.kind == "time_of_day":
            return self.from_seconds(np.where(seconds <= _SECONDS["days"], seconds, np.nan))
        seconds = np.where(np.isnan(seconds), _seconds_with_words(texts), seconds)
        return self.from_seconds(np.where(matches(texts, "^0$"), 0.0, seconds))


STORED_DURATION = TimeFormat("duration", "s")


def time_format_of(name: str, texts: Any, counts: Array) -> TimeFormat | None:
    """The format of a column whose distinct `texts` are mostly times."""

    def is_usual(found: Array) -> bool:
        return bool(counts[found].sum() >= _TIME_SHARE * counts.sum())

    if not matches(texts[:_SAMPLE], rf"\d:\d\d|{_TWO_WORDS}|{_TIME_WORD}").any():
        return None
    if is_usual(matches(texts, _WITH_COLONS)):
        return _format_with_colons(name, texts)
    seconds = _seconds_with_words(texts)
    if not is_usual(~np.isnan(seconds)):
        return None
    # One word on every value, as in "90 min", is an ordinary unit.
    parts = pc.extract_regex(texts, _WITH_WORDS).flatten()
    words = sum(bool(matches(part, ".").any()) for part in parts)
    if words > 1 or matches(texts, _TWO_WORDS).any():
        return TimeFormat("duration", _fitting_unit(seconds))
    return None


def _format_with_colons(name: str, texts: Any) -> TimeFormat:
    days, minus, first, _, third, fraction, half, day = pc.extract_regex(
        texts, _WITH_COLONS
    ).flatten()
    if matches(half, ".").any() or matches(day, ".").any():
        return TimeFormat("time_of_day", "h")
    hours = group_as_floats(first)
    least, most, is_timed = np.nanmin(hours), np.nanmax(hours), ~np.isnan(hours)
    fits_a_clock = most <= 24 and (most >= _NOON or least >= _DAWN)
    has_seconds = matches(third, ".")[is_timed]
    split_seconds = (matches(fraction, ".")[is_timed] & ~has_seconds).any()
    signs = matches(days, ".").any() or matches(minus, ".").any() or split_seconds
    if not (signs or _DURATION_NAME.search(name) or not fits_a_clock):
        return TimeFormat("time_of_day", "h")
    if has_seconds.any() or split_seconds:
        return TimeFormat("duration", _fitting_unit(_seconds_with_colons(texts, "min")), "min")
    leading = "h" if _HOURS_NAME.search(name) else "min"
    return TimeFormat("duration", leading, leading, assumed=True)


def _fitting_unit(seconds: Array) -> str:
    """The largest unit of which a typical value holds a few."""
    typical = np.nanmedian(np.abs(seconds))
    return next((u for u in ("days", "h", "min") if typical >= 3 * _SECONDS[u]), "s")


def _seconds_with_colons(texts: Any, leading: str) -> Array:
    days, minus, first, second, third, fraction, half, _ = pc.extract_regex(
        texts, _WITH_COLONS
    ).flatten()
    hours, seconds = on_24_hour_clock(group_as_floats(first), half), group_as_floats(third)
    tenths = np.nan_to_num(group_as_floats(pc.utf8_replace_slice(fraction, 0, 0, "0.")))
    scale = np.where(np.isnan(seconds), _SECONDS[leading], _SECONDS["h"])
    total = hours * scale + group_as_floats(second) * scale / 60 + np.nan_to_num(seconds) + tenths
    total = np.where(matches(minus, "."), -total, total)
    return np.asarray(total + np.nan_to_num(group_as_floats(days)) * _SECONDS["days"])


def _seconds_with_words(texts: Any) -> Array:
    texts = pc.replace_substring_regex(texts, _BARE_MINUTES, r"\0m")
    amounts = np.array(list(map(group_as_floats, pc.extract_regex(texts, _WITH_WORDS).flatten())))
    seconds = np.array(sorted(_SECONDS.values(), reverse=True)) @ np.nan_to_num(amounts)
    return np.where(np.isnan(amounts).all(axis=0), np.nan, seconds)
