"""How a number is written: its digits, its sign, its marks, and its currency or unit."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.stats.resamples import Array

SPACES = " \u00a0\u202f\u2009"
CURRENCY = (
    r"(?:[A-Z]{0,2}\p{Sc}|(?:kr|Rs)\.?|zł|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL)"
)
_APOSTROPHES = "'’"
# In a column of text these are ordinary labels.
_MISSING_AMONG_NUMBERS = (
    *("-", "--", "−", "–", "—", ".", "..", ":", "none", "na", "n/a", "nan", "null", "missing"),
    *("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"),
)
# Marks of direction and of no width, which come along when a number is copied from a page.
_INVISIBLE = "[\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
_WIDE_SIGNS = dict(zip("．，：－＋％＄￥（）\u3000٫", ".,:-+%$¥() .", strict=True))

# With this many different values or fewer, "3+" and "14K" are labels.
FEW_VALUES = 12
# Any word after a space is a unit, but with no space most letters make a code, such as 12A.
_UNIT = (
    r"%|°[CF]?|[kmµ]?g|[kcmµ]?m[²³]?|m?[lL]|lbs?|oz|ft|mi|mph|ms|min|h|[kKMGT]B|kWh?|hp|[kKM]"
    r"|[\p{Han}\p{Hangul}㎡㎏㎞℃]{1,3}"
)
_FAMILIAR = rf"[{SPACES}]?(?:{CURRENCY}|{_UNIT})|[{SPACES}]\p{{L}}[\p{{L}}/²³]{{0,11}}|"
# Such as "sq ft", "cc" or "/hr": a unit only where most of many different values end in it.
_UNFAMILIAR = rf"[{SPACES}]?[\pL°‰\"″/][\pL/²³.{SPACES}]{{0,15}}[23]?|/(?:5|10|20|100)"
_NO_UNIT = r"^(?:[A-Z]|st|nd|rd|th)$"
_WITH_UNIT = (
    rf"^(?P<sign>[-+]?)(?P<before>{CURRENCY}|%|)[{SPACES}]*(?P<number>[-+]?[\d.,{SPACES}']*\d)"
    rf"(?:(?P<familiar>{_FAMILIAR})|(?P<unfamiliar>{_UNFAMILIAR}))$"
)
# Beside 12K or 45%, a bare number is on another scale.
_SCALE = re.compile(r"(?:%|(?:^|\W)[kKM]|illion|housand|lakh|crore)$|[万萬億亿千만억]", re.UNICODE)
_POINT_CURRENCY = re.compile(r"(?:US|A|C|NZ|HK|S)?\$|[£¥₹₩]|USD|GBP|JPY|CNY|INR|AUD")
_MOST_UNITS = 5
_SHARED = 0.8


def matches(text: Any, pattern: str) -> Array:
    found: Array = (
        pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    )
    return found


def as_floats(text: Any) -> Array:
    floats: Array = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return floats


def group_as_floats(group: Any) -> Array:
    """The numbers in one group of a regular expression, with NaN where it is empty."""
    return as_floats(pc.if_else(matches(group, "."), pc.replace_substring(group, ",", "."), None))


def on_24_hour_clock(hours: Array, half: Any) -> Array:
    """`half` holds the "a" of a.m., the "p" of p.m., or nothing."""
    return np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)


def in_plain_signs(text: Any) -> Any:
    """ASCII digits, a minus in front, and null for the words that mean missing."""
    if matches(text, _INVISIBLE).any():
        text = pc.replace_substring_regex(text, _INVISIBLE, "")
    wide = matches(text, rf"[^\P{{Nd}}0-9]|[{''.join(_WIDE_SIGNS)}]")
    if wide.any():
        narrow = [_narrow(cell) for cell in text.filter(wide).to_pylist()]
        text = pc.replace_with_mask(text, pa.array(wide), pa.array(narrow, text.type))
    if matches(text, "[−–—(]|-$|^- |,- ").any():
        text = _without_accounting(text)
    is_missing = pc.is_in(pc.utf8_lower(text), pa.array(_MISSING_AMONG_NUMBERS, text.type))
    # Eurostat writes a colon, and may add a letter that says why.
    return pc.if_else(pc.or_(is_missing, matches(text, "^: [a-z]{1,3}$")), None, text)


def _narrow(cell: str) -> str:
    return "".join(str(unicodedata.decimal(sign, _WIDE_SIGNS.get(sign, sign))) for sign in cell)


def _without_accounting(text: Any) -> Any:
    """Accounts write a negative as (12.50) or as 12.50-, and zero as $-. A price of 12,- is 12."""
    for pattern, plain in (
        (rf"(\d)([.,])[-−–—]{{1,2}}([{SPACES}]*{CURRENCY})?$", r"\1\200\3"),
        (rf"^({CURRENCY})[{SPACES}]*[-−–]$", r"\1 0"),
        (rf"^[-−–][{SPACES}]+({CURRENCY})$", r"0 \1"),
        ("(^|[eE])[−–](.)", r"\1-\2"),
        (rf"^({CURRENCY}?)[{SPACES}]*\(([^()]*\d[^()]*)\)$", r"-\1\2"),
        (rf"^({CURRENCY}?\d[\d.,' ]*)[-−]$", r"-\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, plain)
    return text


@dataclass(frozen=True)
class Marks:
    """One convention. Without a `thousands` mark, any of the usual ones will do."""

    decimal: str
    thousands: str | None = None

    @property
    def _grouping(self) -> str:
        if self.thousands is None:
            return other_mark(self.decimal) + SPACES + _APOSTROPHES
        return {" ": SPACES, "'": _APOSTROPHES}.get(self.thousands, self.thousands)

    def fits(self, text: Any) -> Array:
        """Which cells are numbers under this convention."""
        whole = r"\d+"
        if marks := self._grouping:
            # The second form is the Indian grouping, 12,34,567.
            whole += rf"|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
            whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}" if "," in marks else ""
        point = re.escape(self.decimal)
        return matches(text, rf"^[-+]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?$")

    def values(self, text: Any, fitting: Array) -> Array:
        text = pc.if_else(fitting, text, None)
        if marks := self._grouping:
            text = pc.replace_substring_regex(text, f"[{marks}]", "")
        return as_floats(pc.replace_substring(text, ",", "."))


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


@dataclass(frozen=True)
class Quantities:
    """Texts split into a number and a unit, which is "" if bare and null if there is no number."""

    texts: Any
    numbers: Any
    units: Any

    @classmethod
    def of(cls, texts: Any, known_unit: str | None = None) -> "Quantities | None":
        if not matches(texts, rf"^[-+]?(?:{CURRENCY}|%)|^[-+]?\d.*(?:\D|\pL[23]|/\d+)$").any():
            return None
        sign, before, number, familiar, other = pc.extract_regex(texts, _WITH_UNIT).flatten()
        nothing = pa.scalar("", texts.type)
        joined = pc.binary_join_element_wise(before, familiar, other, nothing)
        units = pc.utf8_trim_whitespace(joined)
        if (unfamiliar := matches(other, ".")).any():
            wanted = known_unit or _shared_unit(units.filter(~matches(other, _NO_UNIT)), len(texts))
            units = pc.if_else(unfamiliar & ~_are_in(units, wanted), None, units)
        return cls(texts, pc.binary_join_element_wise(sign, number, nothing), units)

    def usual_unit(self, counts: Array) -> str | None:
        """The unit of most rows. `counts` says how many rows hold each text."""
        rows = self._rows_by_unit(counts)
        written = [unit for unit, _ in rows.most_common() if unit]
        if not written:
            return None
        spellings = [unit for unit in written if _key(unit) == _key(written[0])]
        # "1 stop" and "2 stops" are a few labels, where "1 year" to "40 years" are a measure.
        if len({unit.casefold() for unit in spellings}) > 1 and len(self.texts) <= FEW_VALUES:
            return None
        is_usual = 2 * sum(rows[unit] for unit in spellings) > rows.total()
        only_money = len(written) == 1 and matches(pa.array(written), f"^{CURRENCY}$")[0]
        return written[0] if is_usual or only_money else None

    def in_unit(self, unit: str | None) -> Any:
        """The texts, with that unit taken off; those in any other unit are left as they are."""
        return pc.if_else(_are_in(self.units, unit), self.numbers, self.texts)

    def off_scale(self, unit: str | None) -> Array:
        """The bare numbers, but for zero, among others that carry a scale."""
        if unit is None or not _SCALE.search(unit) or not matches(self.units, ".").any():
            return np.zeros(len(self.texts), dtype=bool)
        bare: Array = matches(self.units, "^$") & matches(self.numbers, "[1-9]")
        return bare

    @property
    def measured(self) -> Array:
        """The texts that have a unit. Many different units are words, as in "12 Broadway"."""
        few = pc.count_distinct(self.units).as_py() <= _MOST_UNITS + 1
        return matches(self.units, ".") if few else np.zeros(len(self.texts), dtype=bool)

    def _rows_by_unit(self, counts: Array) -> Counter[str]:
        encoded = self.units.dictionary_encode()
        rows = np.bincount(encoded.indices.fill_null(-1).to_numpy() + 1, counts)[1:]
        return Counter(dict(zip(encoded.dictionary.to_pylist(), map(int, rows), strict=True)))


def _shared_unit(units: Any, texts: int) -> str | None:
    """The unit of nearly all of a column's distinct texts, if those are many."""
    keys = Counter[str]()
    for found in pc.value_counts(units.drop_null()).to_pylist():
        keys[_key(found["values"])] += found["counts"]
    shared = [key for key, count in keys.items() if count > max(_SHARED * texts, FEW_VALUES)]
    return next((u for u in units.drop_null().unique().to_pylist() if _key(u) in shared), None)


def _are_in(units: Any, unit: str | None) -> Array:
    written = units.drop_null().unique().to_pylist() if unit else ()
    spellings = pa.array([u for u in written if _key(u) == _key(unit or "")], units.type)
    found: Array = pc.is_in(units, spellings).to_numpy(zero_copy_only=False)
    return found


def _key(unit: str) -> str:
    """What Kg shares with kg, and year with years; but m is not M, nor is ms."""
    unit = unit.replace(".", "").replace(" ", "")
    if len(unit) < 2:
        return unit
    return unit.casefold().removesuffix("s") if len(unit) > 2 else unit.casefold()


def takes_decimal_point(unit: str | None) -> bool:
    """Whether it is a currency whose users never write a decimal comma."""
    return unit is not None and _POINT_CURRENCY.fullmatch(unit) is not None
