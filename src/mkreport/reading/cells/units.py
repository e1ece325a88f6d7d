"""A currency sign or unit that is written with each number of a column."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.cells.notation import CURRENCY, SPACES, matches
from mkreport.reading.cells.qualifiers import FEW_VALUES
from mkreport.stats.resamples import Array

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
