"""Read the days of a column, whose cells may be in several forms.

Most forms can be read in one way only. Whether 03/04/2024 has its day first is settled by the
other cells with the same mark between their parts.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkreport.errors import MkreportError
from mkreport.stats.resamples import Array

ISO = "%Y-%m-%d"
SERIALS = (20_000, 60_000)  # a spreadsheet's day numbers, from 1954 to 2064
# Seconds since 1970, from 1998 to 2039. A thousand times as much is milliseconds.
UNIX_SECONDS = (9e8, 2.2e9)
_SERIAL, UNIX = "serial", "unix"
_SERIAL_OF_1970 = 25_569
_WEEK = "%G-W%V"
# pandas would read 45011 as 4501-1-1, and the 366th day of any year.
_EXACT = ("%Y%m%d", "%Y%j", "%Y-%j", f"{_WEEK}-%u")
_PLAIN = (
    *(_SERIAL, UNIX, ISO, "%Y/%m/%d", "%Y.%m.%d", *_EXACT),
    *("%d %b %Y", "%d %b %y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y"),
)
_PERIODS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%b-%Y", "%b-%y", _WEEK)
_ORDERS = tuple((f"%d{mark}%m{mark}%Y", f"%m{mark}%d{mark}%Y") for mark in "/-.")
FORMATS = frozenset((*_PLAIN, *_PERIODS, *(form for pair in _ORDERS for form in pair)))

_READABLE_SHARE = 0.8
# So few cells in the other order are slips of the hand.
_SLIPS = 0.05
_FEWEST_SWAPPED = 5
_NO_DAY = np.datetime64("NaT", "s")


@dataclass(frozen=True, eq=False)
class Days:
    """One reading: each text's day or NaT, and the format that a later table is read by."""

    format: str
    values: Array
    # The texts whose day and month a spreadsheet had swapped.
    swapped: Array


def read_days(texts: Any, given: str | None = None, is_proven: bool = False) -> list[Days]:
    """One reading of a series of distinct texts, or two if the day and the month could swap.

    A `given` format settles that, unless the cells prove the other order. If an earlier table has
    proven it, such cells rather cast doubt on those that could be either.
    """
    if given and any(given.replace("%y", "%Y") in pair for pair in _ORDERS):
        given = given.replace("%y", "%Y")
    values, uses = np.full(len(texts), _NO_DAY), Counter[str]()

    def fill(form: str, found: Array) -> None:
        is_new = np.isnat(values) & ~np.isnat(found)
        values[is_new] = found[is_new]
        uses[form] += int(is_new.sum())

    def rest_as(form: str) -> Array:
        found, rest = np.full(len(texts), _NO_DAY), np.isnat(values)
        if rest.any():
            found[rest] = _days(texts[rest], form)
        return found

    own = [given] if given and given not in FORMATS else []
    # The user's format may be meant for another column.
    is_meant = own and np.mean(~np.isnat(rest_as(own[0]))) >= _READABLE_SHARE
    for form in (*own, *_PLAIN) if is_meant else (*_PLAIN, *own):
        fill(form, rest_as(form))
    is_plain, settled, doubts = ~np.isnat(values), [], []
    for forms in _ORDERS:
        first, second = map(rest_as, forms)
        only_one = np.isnat(first) != np.isnat(second)
        proofs = [int(np.sum(only_one & ~np.isnat(days))) for days in (first, second)]
        if order := _order(dict(zip(forms, proofs, strict=True)), given, is_proven):
            fill(order, first if order == forms[0] else second)
            settled.append(order)
            continue
        disputed = ~np.isnat(first) & ~np.isnat(second) & (first != second)
        fill(forms[0], np.where(disputed, _NO_DAY, np.where(np.isnat(first), second, first)))
        if disputed.any() and not any(proofs):
            doubts.append((forms, disputed, (first, second)))
    # Among days, a month such as 2024-03 is an incomplete date.
    for form in _PERIODS if 2 * np.isnat(values).sum() > len(values) and not doubts else ():
        fill(form, rest_as(form))
    swapped = np.zeros(len(texts), dtype=bool)
    if doubts:
        forms, disputed, both = max(doubts, key=lambda doubt: doubt[1].sum())
        pairs = zip(forms, both, strict=True)
        return [Days(form, np.where(disputed, days, values), swapped) for form, days in pairs]
    if settled and (restored := _restored(values, is_plain)) is not None:
        values, swapped = restored, is_plain & (restored != values)
    usual = max([form for form in settled if uses[form]] or uses, key=uses.__getitem__)
    return [Days(usual, values, swapped)]


def _order(proofs: dict[str, int], given: str | None, is_proven: bool) -> str | None:
    """`proofs` counts, for the day first and the month first, the cells that fit only that."""
    weaker, stronger = sorted(proofs, key=proofs.__getitem__)
    if given in proofs and (proofs[given] or not proofs[stronger]) and not is_proven:
        return given
    if proofs[weaker] > _SLIPS * proofs[stronger]:
        return None
    if not proofs[stronger]:
        return given if given in proofs else None
    return None if is_proven and given == weaker else stronger


def _restored(days: Array, converted: Array) -> Array | None:
    """The days as they were, if a spreadsheet took the days for months wherever it could.

    It then holds its own dates only up to the 12th, and has left all later days as text.
    """
    as_text = ~np.isnat(days) & ~converted
    own, left = pd.DatetimeIndex(days[converted]), pd.DatetimeIndex(days[as_text])
    if len(own) < _FEWEST_SWAPPED or 4 * len(left) < len(own):
        return None
    if own.day.max() > 12 or left.day.min() <= 12:
        return None

    def overlap(months: Any) -> float:
        return len(set(months) & set(left.month)) / len(set(months) | set(left.month))

    # Rows from the first of each month are no such case: swapped, they would all be in January.
    if 2 * overlap(own.day) <= overlap(own.month):
        return None
    restored = days.copy()
    swapped = pd.to_datetime({"year": own.year, "month": own.day, "day": own.month})
    restored[converted] = swapped.to_numpy("M8[s]") + (own - own.normalize()).to_numpy("m8[s]")
    return restored


def day_format(form: str) -> str:
    """A format without its time of day."""
    return re.split(",?[ T]%[HI]", form)[0]


def parse_dates(texts: Any, form: str) -> Any:
    """A series of texts to one of moments in UTC, with NaT where the format does not fit."""
    try:
        moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise MkreportError(f"--date-format {form!r} is not valid: {error}.") from error
    return moments.dt.tz_localize(None)


def _days(texts: Any, form: str) -> Array:
    if form in (_SERIAL, UNIX):
        numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
        if form == UNIX:
            numbers = np.where(numbers > UNIX_SECONDS[1], numbers / 1_000, numbers)
        low, high = UNIX_SECONDS if form == UNIX else SERIALS
        valid = (numbers >= low) & (numbers <= high)
        numbers = np.where(valid, numbers, 0)
        seconds = numbers if form == UNIX else np.round((numbers - _SERIAL_OF_1970) * 86_400)
        return np.where(valid, seconds.astype(np.int64).astype("M8[s]"), _NO_DAY)
    if form == _WEEK:
        return _days(texts + "-1", f"{_WEEK}-%u")
    days = parse_dates(texts, form)
    if form in _EXACT:
        days = days.where(days.dt.strftime(form) == texts)
    elif any(form in pair for pair in _ORDERS):
        days = days.astype("M8[s]").fillna(parse_dates(texts, form.replace("%Y", "%y")))
    return np.asarray(days.to_numpy("M8[s]"))
