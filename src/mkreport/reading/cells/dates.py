"""Recognise dates, and put a time column in order."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.errors import MkreportError
from mkreport.reading.cells import names
from mkreport.reading.cells.days import SERIALS, UNIX_SECONDS, day_format, parse_dates, read_days
from mkreport.reading.cells.notation import group_as_floats, matches, on_24_hour_clock
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.table import Cells, Table
from mkreport.stats.resamples import Array

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_MONTH_PREFIX = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH_NAME = rf"(?:{_MONTH_PREFIX})[a-z]*\.?"
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_PERIOD = rf"{_YEAR}[- ]?(?:W\d\d?|Q[1-4])"
_PACKED = rf"({_YEAR})(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_ORDINAL = r"(?:00[1-9]|0[1-9]\d|[12]\d\d|3[0-5]\d|36[0-6])"
_TIME = r"(?:,?[ T]\d\d?[:.]\d\d.*)"
_DATE = (
    rf"^(?:{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|\d{{4}}-\d\d-[0-3]\d|{_YEAR}[-/]{_MONTH}"
    rf"|{_MONTH}[-/]{_YEAR}|{_PERIOD}(?:-[1-7])?"
    rf"|{_DAY}[-/.]{_DAY}[-/.](?:{_YEAR}|\d\d)|(?:{_DAY}[- ])?{_MONTH_NAME},?[- ](?:{_YEAR}|\d\d)"
    rf"|{_MONTH_NAME} {_DAY},? {_YEAR}){_TIME}?$"
)
# The other forms of ISO 8601, each with the extended form that it stands for.
_OTHER_ISO = r"^\+|^\d{7,8}\D|^\d{4}[- ]?W|^[-\d]+(?:Z|\+|-\d\d:|[T ]\d\d(?:[^:]|$))"
_ISO_RESPELLINGS = (
    (rf"^\+0*({_YEAR})-", r"\1-"),
    (rf"^{_PACKED}([T ]\d|Z$)", r"\1-\2-\3\4"),
    (rf"^({_YEAR})({_ORDINAL}T)", r"\1-\2"),
    (rf"^({_YEAR})-?W(\d\d)-?(\d)", r"\1-W\2-\3"),
    (rf"^({_YEAR})[- ]?W(\d)$", r"\1-W0\2"),
    (rf"^({_YEAR}) ?W", r"\1-W"),
    (r"^(\d{4}-\d\d-\d\d)(?:Z|[-+]\d\d:\d\d)$", r"\1"),
    (r"^(\d{4}-[-W\d]+)[T ](\d\d)(\d\d)(\d\d)", r"\1T\2:\3:\4"),
    (r"^(\d{4}-[-W\d]+)[T ](\d\d)(\d\d)", r"\1T\2:\3"),
    (r"^(\d{4}-[-W\d]+)T(\d\d)(?:,\d+|\.\d)?($|[-+Z])", r"\1T\2:00\3"),
)
_PACKED_MOMENT = rf"^{_PACKED}([01]\d|2[0-3])((?:[0-5]\d){{0,2}})$"
_CLOCK = (
    r"(?i)^(?:,?[ T](?P<hour>[01]?\d|2[0-4])[:.](?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-6]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?P<half>[ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
# Rarer ways to write a date, each with a form that the formats below can read.
_RARER = rf"(?i)\d[/ -]?{_MONTH_NAME}|{_MONTH_NAME}[ -]+\d|\d[年년]|\d\. \d|^\pL+\.?,? \d+[-/.]"
_RESPELLINGS = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (rf"^({_MONTH_NAME}) +({_DAY}) (\d\d:[\d:]+)(?: [a-z]+)? ({_YEAR})$", r"\2 \1 \4 \3"),
    (rf"^({_DAY})/?({_MONTH_NAME})/?({_YEAR}|\d\d)(?::|$| )", r"\1 \2 \3 "),
    (rf"^({_YEAR})[-/ ]({_MONTH_NAME})[-/ ]({_DAY})\b", r"\3 \2 \1"),
    (rf"^({_YEAR})[年년] ?({_MONTH})[月월] ?({_DAY})[日일]", r"\1-\2-\3"),
    (rf"^({_DAY})\. ({_MONTH})\. ({_YEAR})", r"\1.\2.\3"),
    (rf"^((?:{_MONTH_NAME} )?{_DAY})(?:st|nd|rd|th)(,? )", r"\1\2"),
    (" $", ""),
    (rf"\b({_MONTH_PREFIX})[a-z]*\.?", r"\1"),
)
_DATE_SHARE = 0.8
_FEWEST_SPELT = 0.1
_SAMPLE = 1_000
_YYYYMMDD, _YYYYDDD = (16_000_101, 22_991_231), (1_600_001, 2_299_366)
_MOMENT_NAME = re.compile(r"time|epoch|(?:^|[\W_])(?:at|ts|dt)$|(?-i:[a-z]At$)", re.IGNORECASE)
_FEWEST_PACKED_DATES = 12


def respelt(texts: Any) -> Any:
    """20230128T0930, 28JAN2023, 2023年1月28日 and "January 28th, 2023" in commoner forms."""
    if matches(texts, _PACKED_MOMENT).all():
        texts = pc.replace_substring_regex(texts, _PACKED_MOMENT, r"\1-\2-\3T\4\5")
    if matches(texts, _OTHER_ISO).any():
        for pattern, plain in _ISO_RESPELLINGS:
            texts = pc.replace_substring_regex(texts, pattern, plain)
    if matches(texts, _RARER).any():
        for pattern, plain in _RESPELLINGS:
            texts = pc.replace_substring_regex(texts, f"(?i){pattern}", plain)
    return texts


def holds_dates(cells: Cells) -> bool:
    """Whether most cells are dates, and not all of them in the form of a number."""
    if cells.declared == "date":
        return True
    sample = cells.text.drop_null()
    sample = sample.take(np.arange(0, len(sample), max(len(sample) // _SAMPLE, 1)))
    if not matches(sample, r"\d\d").any() or matches(sample, r"^\d+$").all():
        return False
    sample = respelt(sample)
    spelt = matches(sample, f"(?i){_DATE}")
    if not names.is_reference(cells.name):
        spelt = spelt | matches(sample, rf"^{_YEAR}-{_ORDINAL}{_TIME}?$")
    as_numbers = matches(sample, rf"^(?:{_PACKED}|[2-5]\d{{4}}(?:\.\d+)?)$")
    return bool(spelt.mean() >= _FEWEST_SPELT and (spelt | as_numbers).mean() >= _DATE_SHARE)


def holds_date_numbers(name: str, values: Array) -> bool:
    """Serial days or Unix time under a name that says so, or many such as 20240131."""
    low, high = np.nanmin(values), np.nanmax(values)

    def within(bounds: tuple[float, float], scale: int = 1) -> bool:
        return bool(bounds[0] * scale <= low and high <= bounds[1] * scale)

    is_named = names.is_date(name)
    # An hour, minutes and seconds may follow the day.
    for scale in (10**digits for digits in (0, 2, 4, 6)):
        if within(_YYYYMMDD, scale):
            dates = np.unique(values[np.isfinite(values)])
            month, day = np.divmod(dates // scale % 10_000, 100)
            valid = np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
            valid &= dates % scale * 100 < 24 * scale
            is_clear = len(dates) >= _FEWEST_PACKED_DATES and (scale == 1 or not names.is_id(name))
            if (valid.all() and (is_named or is_clear)) or (is_named and scale == 1):
                return True
    if within(UNIX_SECONDS) or within(UNIX_SECONDS, 1_000):
        return is_named or _MOMENT_NAME.search(name) is not None
    is_ordinal = within(_YYYYDDD) and not np.any(values % 1_000 > 366)
    return is_named and (within(SERIALS) or is_ordinal)


def time_order(table: Table, cells: Cells, numbers: Numbers, date_format: str | None) -> Array:
    """Each row's rank in time; rows of the same moment share a rank."""
    found = moments_of(table, cells, numbers, date_format)
    ranked = ((form, np.unique(moments, return_inverse=True)[1]) for form, moments in found.items())
    (form, ranks), *others = ranked
    for other_form, other_ranks in others:
        if not np.array_equal(ranks, other_ranks):
            raise MkreportError(
                f"{table.cell(cells, int((ranks != other_ranks).argmax()))}, and the day could "
                f"come before or after the month. Say which with --date-format {form!r} or "
                f"--date-format {other_form!r}."
            )
    return ranks


def moments_of(
    table: Table, cells: Cells, numbers: Numbers, date_format: str | None
) -> dict[str | None, Array]:
    """Each row's number or moment, under each format that can read them all."""
    all_numbers = not numbers.unread.any() and date_format is None
    missing = np.isnan(numbers.values) if all_numbers else cells.labels.gaps
    table.refuse_missing(cells, "time", missing)
    if all_numbers:
        _refuse_packed_dates(table, cells, numbers.values)
        return {None: numbers.values}
    labels = cells.labels
    texts = pd.Series(labels.levels)
    if date_format and not numbers.unread.any():
        texts = _with_lost_zeros(texts, date_format)
    if date_format is None and texts.str.fullmatch(_PERIOD).all():
        return {None: _period_starts(texts)[labels.values]}
    readings = _readings(texts, date_format)
    whole: dict[str | None, Array] = {
        form: moments[labels.values]
        for form, moments in readings.items()
        if not np.isnat(moments).any()
    }
    if not whole:
        row = int(np.isnat(next(iter(readings.values())))[labels.values].argmax())
        raise MkreportError(
            f"{table.cell(cells, row)}, which cannot be read as a date. Correct it, or give the "
            "column's format with --date-format, such as '%d/%m/%Y'."
        )
    return whole


def _period_starts(texts: Any) -> Array:
    """The first day of each quarter, such as 2024-Q3, or of each ISO week."""
    years = texts.str[:4].to_numpy(str).astype("M8[Y]")
    before = texts.str.extract(r"(\d+)$")[0].to_numpy(int) - 1
    mondays = np.busday_offset(years.astype("M8[D]") + 3, 0, "backward", "Mon") + 7 * before
    quarters = (years.astype("M8[M]") + 3 * before).astype("M8[D]")
    return np.asarray(np.where(texts.str.contains("Q"), quarters, mondays))


def packed_format(numbers: Numbers) -> str | None:
    """For numbers such as 202412 and 20241231, which are in order but not evenly spaced."""
    if numbers.unread.any() or np.isnan(numbers.values).any():
        return None
    texts = pd.Series([f"{value:.15g}" for value in np.unique(numbers.values)])
    forms = {"%Y%m%d": _PACKED, "%Y%m": rf"{_YEAR}(?:0[1-9]|1[0-2])"}
    return next((form for form, shape in forms.items() if texts.str.fullmatch(shape).all()), None)


def _refuse_packed_dates(table: Table, cells: Cells, values: Array) -> None:
    """Dates such as 01.2005 read as numbers, which would sort every January first."""

    def within(parts: Array, first: int, last: int) -> bool:
        return bool(np.all((parts >= first) & (parts <= last) & (parts % 1 == 0)))

    whole, fraction = np.divmod(np.round(values * 10_000, 4), 10_000)
    start, year = np.divmod(values, 10_000)
    ends_in_year = within(year, 1900, 2100)
    fractions = set(np.unique(fraction).tolist())
    forms = {
        "'%m.%Y'": within(whole, 1, 12) and within(fraction, 1900, 2100),
        "'%m%Y'": ends_in_year and within(start, 1, 12),
        "'%d%m%Y' or '%m%d%Y'": ends_in_year
        and within(start // 100, 1, 31)
        and within(start % 100, 1, 31),
        "'%Y.%m'": within(whole, 1900, 2100)
        and {1100, 2000} <= fractions <= {1100, 1200, *range(1000, 10_000, 1000)},
    }
    for form, fits in forms.items():
        if fits and (form != "'%m%Y'" or np.ptp(start) > 0):
            raise MkreportError(
                f"{table.cell(cells, 0)}, which looks like a date but would be sorted as a number. "
                f"Give its format with --date-format {form}."
            )


def _with_lost_zeros(texts: Any, date_format: str) -> Any:
    """A date that was stored as a number has lost its leading zero, or its trailing ones."""
    if date_format == "%m.%Y":
        return texts.map(lambda text: f"{float(text):.4f}")
    if date_format == "%Y.%m" and texts.str.endswith(".11").any():
        if not texts.str.endswith(".10").any():
            raise MkreportError(
                "the time column was stored as numbers, in which 2019.1 is both January and "
                "October. Store it as text or as dates."
            )
        return texts
    is_packed = re.fullmatch("(%[dmyY])+", date_format)
    return texts.str.zfill(len(date_format) + 2 * date_format.count("Y")) if is_packed else texts


def _readings(texts: Any, date_format: str | None) -> dict[str, Array]:
    """The moments in UTC, under one format or under each of two that disagree."""
    if date_format and (moments := parse_dates(texts, date_format)).notna().all():
        return {date_format: moments.to_numpy("M8[us]")}
    parts = pc.extract_regex(
        respelt(pa.array(texts, pa.large_string())), rf"^(?P<day>.*?)(?P<time>{_TIME}?)$"
    )
    days, times = parts.field("day").dictionary_encode(), _times_in_utc(parts.field("time"))
    given = date_format and day_format(date_format)
    found = read_days(days.dictionary.to_pandas(), given, is_proven=True)
    readings = {each.format: each.values[days.indices.to_numpy()] + times for each in found}
    if date_format and any(np.isnat(values).any() for values in readings.values()):
        return {date_format: moments.to_numpy("M8[us]")}
    return readings


def _times_in_utc(texts: Any) -> Array:
    """The time since midnight less the zone's offset: 0 for "", and NaT for what is no time."""
    *clock, fraction, half, sign, zone, zone_minute = pc.extract_regex(texts, _CLOCK).flatten()
    fraction = pc.utf8_replace_slice(fraction, 0, 0, "0.")
    hour, minute, second, fraction, zone, zone_minute = (
        np.nan_to_num(group_as_floats(part)) for part in (*clock, fraction, zone, zone_minute)
    )
    offset = np.where(matches(sign, "-"), -1, 1) * (60 * zone + zone_minute)
    seconds = 60 * (60 * on_24_hour_clock(hour, half) + minute - offset) + second + fraction
    times = np.round(seconds * 1e6).astype(np.int64).astype("m8[us]")
    return np.where(matches(texts, _CLOCK), times, np.timedelta64("NaT", "us"))
