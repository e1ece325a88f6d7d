"""A currency sign or unit that is written with each number of a column."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.catalog.resamples import Array
from mkreport.reading.cells.notation import CURRENCY, SPACES, matches

# Any word after a space is a unit, but with no space most letters make a code, such as 12A.
_UNIT = (
    r"%|°[CF]?|[kmµ]?g|[kcmµ]?m[²³]?|m?[lL]|lbs?|oz|ft|mi|mph|ms|min|h|[kKMGT]B|kWh?|hp|[kKM]"
    r"|[\p{Han}\p{Hangul}㎡㎏㎞℃]{1,3}"
)
_WITH_UNIT = (
    rf"^(?P<sign>[-+]?)(?P<before>{CURRENCY}?)[{SPACES}]*(?P<number>[-+]?[\d.,{SPACES}']*\d)"
    rf"(?P<after>[{SPACES}]?(?:{CURRENCY}|{_UNIT})"
    rf"|[{SPACES}]\p{{L}}[\p{{L}}/²³]{{0,11}}|)$"
)
# Beside 12K or 45%, a bare number is on another scale.
_SCALE = re.compile(r"(?:%|(?:^|\W)[kKM]|illion|housand|lakh|crore)$|[万萬億亿千만억]", re.UNICODE)
_POINT_CURRENCY = re.compile(r"(?:US|A|C|NZ|HK|S)?\$|[£¥₹₩]|USD|GBP|JPY|CNY|INR|AUD")
_MOST_UNITS = 5
_FEW_VALUES = 12


@dataclass(frozen=True)
class Quantities:
    """Texts split into a number and a unit, which is "" if bare and null if there is no number."""

    texts: Any
    numbers: Any
    units: Any

    @classmethod
    def of(cls, texts: Any) -> "Quantities | None":
        if not matches(texts, rf"^[-+]?{CURRENCY}|^[-+]?\d.*[^\d]$").any():
            return None
        sign, before, number, after = pc.extract_regex(texts, _WITH_UNIT).flatten()
        nothing = pa.scalar("", texts.type)
        units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(before, after, nothing))
        return cls(texts, pc.binary_join_element_wise(sign, number, nothing), units)

    def usual_unit(self, counts: Array) -> str | None:
        """The unit of most rows. `counts` says how many rows hold each text."""
        rows = self._rows_by_unit(counts)
        written = [unit for unit, _ in rows.most_common() if unit]
        if not written:
            return None
        spellings = [unit for unit in written if _key(unit) == _key(written[0])]
        # "1 stop" and "2 stops" are a few labels, where "1 year" to "40 years" are a measure.
        if len({unit.casefold() for unit in spellings}) > 1 and len(self.texts) <= _FEW_VALUES:
            return None
        is_usual = 2 * sum(rows[unit] for unit in spellings) > rows.total()
        only_money = len(written) == 1 and matches(pa.array(written), f"^{CURRENCY}$")[0]
        return written[0] if is_usual or only_money else None

    def in_unit(self, unit: str | None) -> Any:
        """The texts, with that unit taken off; those in any other unit are left as they are."""
        if unit is None:
            return self.texts
        spellings = [
            u for u in self.units.drop_null().unique().to_pylist() if _key(u) == _key(unit)
        ]
        has_unit = pc.is_in(self.units, pa.array(spellings, self.units.type))
        return pc.if_else(has_unit, self.numbers, self.texts)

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


def _key(unit: str) -> str:
    """What Kg shares with kg, and year with years; but m is not M, nor is ms."""
    if len(unit) < 2:
        return unit
    return unit.casefold().removesuffix("s") if len(unit) > 2 else unit.casefold()


def takes_decimal_point(unit: str | None) -> bool:
    """Whether it is a currency whose users never write a decimal comma."""
    return unit is not None and _POINT_CURRENCY.fullmatch(unit) is not None
