"""Recognise dates, and put a time column in order."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.errors import MkreportError
from mkreport.reading.cells.notation import matches
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.table import Cells, Table, gap_message
from mkreport.stats.resamples import Array

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_PERIOD = rf"{_YEAR}[- ]?(?:W\d\d?|Q[1-4])"
_DATE = (
    rf"^(?:{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_YEAR}[-/]{_MONTH}|{_MONTH}[-/]{_YEAR}|{_PERIOD}"
    rf"|{_DAY}[-/.]{_DAY}[-/.](?:{_YEAR}|\d\d)|(?:{_DAY}[- ])?{_MONTH_NAME},?[- ](?:{_YEAR}|\d\d)"
    rf"|{_MONTH_NAME} {_DAY},? {_YEAR})(?:,?[ T]\d\d?[:.]\d\d.*)?$"
)
# Rarer ways to write a date, each with a form that the formats below can read.
_RESPELLINGS = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (rf"^({_MONTH_NAME}) +({_DAY}) (\d\d:[\d:]+)(?: [a-z]+)? ({_YEAR})$", r"\2 \1 \4 \3"),
    (rf"^({_DAY})/?({_MONTH_NAME})/?({_YEAR}|\d\d)(?::|$| )", r"\1 \2 \3 "),
    (rf"^({_YEAR})[-/ ]({_MONTH_NAME})[-/ ]({_DAY})\b", r"\3 \2 \1"),
    (rf"^({_YEAR})[年년] ?({_MONTH})[月월] ?({_DAY})[日일]", r"\1-\2-\3"),
    (rf"^({_DAY})\. ({_MONTH})\. ({_YEAR})", r"\1.\2.\3"),
    (rf"^((?:{_MONTH_NAME} )?{_DAY})(?:st|nd|rd|th)(,? )", r"\1\2"),
    (" $", ""),
)
_DATE_SHARE = 0.8
_DATE_NAME = re.compile(
    r"^(date|datum|timestamp)|(?<!to[\W_])(?<!up)(?<!candi)(date|datum|timestamp)$"
    r"|^(dob|born|joined|hired|created|opened|closed|updated)([\W_]?(on|at))?$|[\W_]dt$",
    re.IGNORECASE,
)
SERIALS = (20_000, 60_000)  # a spreadsheet's day numbers, from 1954 to 2064
_YYYYMMDD = (16_000_101, 22_991_231)
# Seconds since 1970, from 1998 to 2039. A thousand times as much is milliseconds.
UNIX_SECONDS = (9e8, 2.2e9)
_MOMENT_NAME = re.compile(r"time|epoch|(?:^|[\W_])(?:at|ts|dt)$|(?-i:[a-z]At$)", re.IGNORECASE)
_FEWEST_PACKED_DATES = 12

DAY_FORMATS = (
    *(
        mark.join((*order, year))
        for mark in "/-."
        for order in (("%d", "%m"), ("%m", "%d"))
        for year in ("%Y", "%y")
    ),
    *("%Y/%m/%d", "%Y.%m.%d", "%Y/%m", "%m/%Y", "%m-%Y"),
    *(
        form.replace("%b", month)
        for form in (
            "%d %b %Y",
            "%d %b %y",
            "%d-%b-%Y",
            "%d-%b-%y",
            "%b %d, %Y",
            "%b %d %Y",
            "%b %Y",
            "%b-%y",
        )
        for month in ("%b", "%B")
    ),
)
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H.%M.%S", " %I:%M %p", " %I:%M:%S %p")


def respelt(texts: Any) -> Any:
    """28JAN2023, 2023年1月28日 and "Saturday, January 28th, 2023" in commoner forms."""
    if not matches(
        texts, rf"(?i)\d[/ -]?{_MONTH_NAME}|{_MONTH_NAME} +\d|\d[年년]|\d\. \d|^\pL+\.?,? \d+[-/.]"
    ).any():
        return texts
    for pattern, plain in _RESPELLINGS:
        texts = pc.replace_substring_regex(texts, f"(?i){pattern}", plain)
    return texts


def holds_dates(cells: Cells) -> bool:
    if cells.declared == "date":
        return True
    sample = cells.text.drop_null()[:1_000]
    if not matches(sample, r"\d\d").any():
        return False
    return bool(matches(respelt(sample), f"(?i){_DATE}").mean() >= _DATE_SHARE)


def holds_date_numbers(name: str, values: Array) -> bool:
    """Serial days or Unix time under a name that says so, or many such as 20240131."""
    low, high = np.nanmin(values), np.nanmax(values)

    def within(bounds: tuple[float, float], scale: int = 1) -> bool:
        return bool(bounds[0] * scale <= low and high <= bounds[1] * scale)

    is_named = _DATE_NAME.search(name) is not None
    if within(_YYYYMMDD) and not is_named:
        dates = np.unique(values[np.isfinite(values)])
        month, day = np.divmod(dates % 10_000, 100)
        valid = np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
        return len(dates) >= _FEWEST_PACKED_DATES and bool(valid.all())
    if within(UNIX_SECONDS) or within(UNIX_SECONDS, 1_000):
        return is_named or _MOMENT_NAME.search(name) is not None
    return is_named and (within(SERIALS) or within(_YYYYMMDD))


def time_order(table: Table, cells: Cells, numbers: Numbers, date_format: str | None) -> Array:
    """Each row's rank in time; rows of the same moment share a rank."""
    all_numbers = not numbers.unread.any() and date_format is None
    gaps = np.isnan(numbers.values) if all_numbers else cells.labels.gaps
    if gaps.any():
        raise MkreportError(gap_message(table, cells, "time", gaps))
    if all_numbers:
        _refuse_packed_dates(table, cells, numbers.values)
        return _ranks(numbers.values)
    labels = cells.labels
    texts = pd.Series(labels.levels)
    if date_format is None:
        texts = respelt(pa.array(labels.levels, pa.large_string())).to_pandas()
    if date_format and not numbers.unread.any():
        texts = _with_lost_zeros(texts, date_format)
    if date_format is None and texts.str.fullmatch(_PERIOD).all():
        weeks = texts.str[:4].astype(int) * 100 + texts.str.extract(r"(\d+)$")[0].astype(int)
        return _ranks(weeks.to_numpy()[labels.values])
    readings = _readings(texts, labels.values[0], date_format)
    whole = {
        form: _ranks(moments.to_numpy("datetime64[us]")[labels.values])
        for form, moments in readings.items()
        if moments.notna().all()
    }
    if not whole:
        closest = max(readings.values(), key=lambda moments: moments.count(), default=None)
        row = 0 if closest is None else int(closest.isna().to_numpy()[labels.values].argmax())
        raise MkreportError(
            f"{table.cell(cells, row)}, which cannot be read as a date. Correct it, or give the "
            "column's format with --date-format, such as '%d/%m/%Y'."
        )
    (form, ranks), *others = whole.items()
    for other_form, other_ranks in others:
        if not np.array_equal(ranks, other_ranks):
            raise MkreportError(
                f"{table.cell(cells, int((ranks != other_ranks).argmax()))}, and the day could "
                f"come before or after the month. Say which with --date-format {form!r} or "
                f"--date-format {other_form!r}."
            )
    return ranks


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


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def parse_dates(texts: Any, form: str) -> Any:
    """A series of texts to one of moments in UTC, with NaT where the format does not fit."""
    try:
        moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise MkreportError(f"--date-format {form!r} is not valid: {error}.") from error
    return moments.dt.tz_localize(None)


def _readings(texts: Any, first: int, date_format: str | None) -> dict[str, Any]:
    """The moments under each format that can read the first row."""
    if date_format is not None:
        return {date_format: parse_dates(texts, date_format)}
    forms = ["ISO8601", *(day + clock for day in DAY_FORMATS for clock in _CLOCK_FORMATS)]
    probe = texts.iloc[[first]]
    return {
        form: parse_dates(texts, form) for form in forms if parse_dates(probe, form).notna().all()
    }
