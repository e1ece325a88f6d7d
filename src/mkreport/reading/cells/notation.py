"""How a bare number is written: its digits, its sign, and its decimal and thousands marks."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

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


def matches(text: Any, pattern: str) -> Array:
    found: Array = (
        pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    )
    return found


def as_floats(text: Any) -> Array:
    floats: Array = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return floats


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
