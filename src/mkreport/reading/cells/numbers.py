"""Cells to numbers: decimal and thousands marks, a unit on every value, and what is left over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.catalog.resamples import Array
from mkreport.errors import MkreportError
from mkreport.reading.table import Cells, Table
from mkreport.spec.schema import DataSpec

# In a column of text these are ordinary labels.
_GAPS_AMONG_NUMBERS = (
    *("-", "--", "−", "–", "—", ".", "..", "none", "na", "n/a", "nan", "null", "missing"),
    *("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"),
)
_SPACES = " \u00a0\u202f\u2009"
_APOSTROPHES = "'’"
_CURRENCY = (
    r"(?:[A-Z]{0,2}\p{Sc}|(?:kr|Rs)\.?|zł|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL)"
)
# Any word after a space is a unit, but with no space most letters make a code, such as 12A.
_UNIT = r"%|°[CF]?|[kmµ]?g|[kcmµ]?m[²³]?|m?[lL]|lbs?|oz|ft|mi|mph|ms|min|h|[kKMGT]B|kWh?|hp|[kKM]"
_WITH_UNIT = (
    rf"^(?P<sign>[-+]?)(?P<before>{_CURRENCY}?)[{_SPACES}]?(?P<number>[-+]?[\d.,{_SPACES}']*\d)"
    rf"(?P<after>[{_SPACES}]?(?:{_CURRENCY}|{_UNIT})"
    rf"|[{_SPACES}]\p{{L}}[\p{{L}}/²³]{{0,11}}|)$"
)
_SAMPLE = 2_000


@dataclass(frozen=True)
class Numbers:
    """`values` is NaN at gaps and at `unread` rows, which hold something other than a number."""

    values: Array
    unread: Array
    # The unread rows that hold a number with a unit, where the units are not all the same.
    with_unit: Array
    # Rows such as 1,234 that read differently under the two conventions, with nothing to go by.
    ambiguous: Array
    unit: str | None = None

    @property
    def count(self) -> int:
        return int(np.isfinite(self.values).sum())

    def take(self, rows: Array) -> "Numbers":
        parts = (self.values, self.unread, self.with_unit, self.ambiguous)
        values, unread, with_unit, ambiguous = (part[rows] for part in parts)
        return Numbers(values, unread, with_unit, ambiguous, self.unit)


def _matches(text: Any, pattern: str) -> Array:
    found: Array = (
        pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    )
    return found


def _as_floats(text: Any) -> Array:
    floats: Array = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return floats


class NumberReader:
    """Reads one table's numbers. A column that could be read two ways follows the others."""

    def __init__(self, table: Table, spec: DataSpec) -> None:
        self._table = table
        self._spec = spec
        implied = {",": ".", ".": ","}.get(spec.thousands or "")
        self._given = spec.decimal or implied
        self.decimal_used: str | None = None

    def read(self, cells: Cells) -> Numbers:
        text = cells.text
        if cells.declared in ("number", "duration"):
            text = pa.nulls(len(text), text.type)
        elif cells.native is not None:
            text = pc.if_else(np.isnan(cells.native), text, None)
        numbers = self._plain(text) or self._spelt(text)
        values = numbers.values
        if cells.native is not None:
            values = np.where(np.isnan(cells.native), values, cells.native)
        is_gap = ~np.isfinite(values) | np.isin(values, self._gap_numbers)
        values = np.where(is_gap, np.nan, values) + 0.0  # adding zero turns -0.0 into 0.0
        return replace(numbers, values=values, unit=cells.unit or numbers.unit)

    def _pattern(self, decimal: str) -> str:
        marks = self._thousands_marks(decimal)
        whole = r"\d+"
        if marks:
            # The second form is the Indian grouping, 12,34,567.
            whole += rf"|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
            whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}" if "," in marks else ""
        point = re.escape(decimal)
        return rf"^[-+]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?$"

    def _thousands_marks(self, decimal: str) -> str:
        given = self._spec.thousands
        if given is None:
            return ("," if decimal == "." else ".") + _SPACES + _APOSTROPHES
        return {" ": _SPACES, "'": _APOSTROPHES}.get(given, given)

    def _converted(self, text: Any, valid: Array, decimal: str) -> Array:
        text = pc.if_else(valid, text, None)
        if marks := self._thousands_marks(decimal):
            text = pc.replace_substring_regex(text, f"[{marks}]", "")
        return _as_floats(pc.replace_substring(text, ",", "."))

    @cached_property
    def _gap_numbers(self) -> Sequence[float]:
        texts = pa.array([word.replace(",", ".") for word in self._spec.na], pa.large_string())
        valid = _matches(texts, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
        codes = _as_floats(texts.filter(valid))
        # Stored in single precision, -99.9 comes back as -99.90000153.
        with np.errstate(over="ignore"):
            return [*codes, *codes.astype(np.float32).astype(float)]

    def _plain(self, text: Any) -> Numbers | None:
        """The usual case, at the speed of one cast: bare numbers whose points must be decimal."""
        try:
            values = _as_floats(text)
        except pa.ArrowInvalid:
            return None
        if pc.any(pc.match_substring(text, ".")).as_py():
            sample = text.drop_null()[:_SAMPLE]
            if self._given == "," or not (self._given or self._votes(sample)[0]):
                return None
        nowhere = np.zeros(len(values), dtype=bool)
        return Numbers(values, nowhere, nowhere, nowhere)

    def _votes(self, text: Any) -> tuple[int, int]:
        """How many values can only have a decimal point, and how many only a decimal comma."""
        point, comma = (_matches(text, self._pattern(mark)) for mark in ".,")
        return int((point & ~comma).sum()), int((comma & ~point).sum())

    @cached_property
    def _table_decimal(self) -> str | None:
        marks = set()
        for cells in self._table.columns:
            text = cells.text if cells.native is None else cells.text.filter(np.isnan(cells.native))
            sample = text.drop_null()[:_SAMPLE]
            point, comma = (_matches(sample, self._pattern(mark)) for mark in ".,")
            if point.all() != comma.all():
                marks.add("." if point.all() else ",")
        return marks.pop() if len(marks) == 1 else None

    def _spelt(self, text: Any) -> Numbers:
        text = _with_leading_minus(text)
        is_gap = pc.is_in(pc.utf8_lower(text), pa.array(_GAPS_AMONG_NUMBERS, text.type))
        text, unit, with_unit = _without_unit(pc.if_else(is_gap, None, text))
        decimal, ambiguous = self._decimal_of(text)
        valid = _matches(text, self._pattern(decimal))
        unread = text.is_valid().to_numpy(zero_copy_only=False) & ~valid
        if decimal == "," and not unread.any() and _matches(text, ",").any():
            self.decimal_used = ","
        values = self._converted(text, valid, decimal)
        return Numbers(values, unread, with_unit, ambiguous, unit)

    def _decimal_of(self, text: Any) -> tuple[str, Array]:
        nowhere = np.zeros(len(text), dtype=bool)
        if self._given:
            return self._given, nowhere
        points, commas = self._votes(text)
        if points or commas:
            return ("." if points >= commas else ","), nowhere
        with_point, with_comma = (_matches(text, rf"^[-+]?\d+{m}\d{{3}}$") for m in (r"\.", ","))
        if not (with_point.any() or with_comma.any()):
            return ".", nowhere
        if self._table_decimal:
            return self._table_decimal, nowhere
        # A program that writes 987 with no decimals would write 1.200 as 1.2.
        looks_grouped = (
            _matches(text, r"\.\d\d0$").any() and _matches(text, r"^[-+]?[1-9]\d\d$").any()
        )
        if with_comma.any() or looks_grouped or self._table.reading.separator == ";":
            return ".", with_point | with_comma
        return ".", nowhere


def _with_leading_minus(text: Any) -> Any:
    """Accounts write a negative as (12.50) or as 12.50-."""
    text = pc.replace_substring_regex(text, "(^|[eE])[−–](.)", r"\1-\2")
    text = pc.replace_substring_regex(text, rf"^({_CURRENCY}?) ?\(([^()]*\d[^()]*)\)$", r"-\1\2")
    return pc.replace_substring_regex(text, rf"^({_CURRENCY}?\d[\d.,' ]*)[-−]$", r"-\1")


def _without_unit(text: Any) -> tuple[Any, str | None, Array]:
    """Take off a currency sign or unit, if every number in the column has the same one."""
    nowhere = np.zeros(len(text), dtype=bool)
    if not _matches(text, rf"^[-+]?{_CURRENCY}|^[-+]?\d.*[^\d]$").any():
        return text, None, nowhere
    parts = pc.extract_regex(text, _WITH_UNIT)
    sign, before, number, after = parts.flatten()
    nothing = pa.scalar("", text.type)
    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(before, after, nothing))
    distinct = units.drop_null().unique().to_pylist()
    if len(distinct) == 1 and distinct[0]:
        bare = pc.binary_join_element_wise(sign, number, nothing)
        return pc.coalesce(bare, text), distinct[0], nowhere
    return text, None, _matches(units, ".")


def refuse_ambiguous(table: Table, cells: Cells, numbers: Numbers) -> None:
    if numbers.ambiguous.any():
        row = int(numbers.ambiguous.argmax())
        raise MkreportError(
            f"{table.cell(cells, row)}, whose mark could be a decimal or a "
            "thousands mark. Say which is the decimal mark with --decimal . or --decimal ,"
        )
