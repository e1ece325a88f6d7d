"""Cells to numbers: learn how a column writes them, and read it or a later one that way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.cells.notation import (
    Marks,
    Quantities,
    as_floats,
    in_plain_signs,
    matches,
    other_mark,
    takes_decimal_point,
)
from mkreport.reading.cells.qualifiers import scaled, without_qualifiers
from mkreport.reading.cells.times import STORED_DURATION, TimeFormat, time_format_of
from mkreport.reading.column import GAP
from mkreport.reading.limits import LARGEST_NUMBER
from mkreport.reading.table import Cells, Table
from mkreport.spec.schema import DataSpec
from mkreport.stats.resamples import Array
from mkreport.text import match_key

_SAMPLE = 2_000
# This many cells that need the other decimal mark show that a later table has changed to it.
PROOF_OF_MARK = 5
_CHOICES = r"^[1-9]\d?(?:,[1-9]\d?)*$"
_MOST_CHOICES = 30
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"


@dataclass(frozen=True)
class Conventions:
    """What the user said about a table's numbers and missing values."""

    decimal: str | None = None
    thousands: str | None = None
    na: tuple[str, ...] = ()
    # For single columns, by their names' match keys.
    column_na: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: DataSpec) -> "Conventions":
        implied = {",": ".", ".": ","}.get(spec.thousands or "")
        return cls(spec.decimal or implied, spec.thousands, spec.na)

    def na_in(self, name: str) -> tuple[str, ...]:
        return (*self.na, *self.column_na.get(match_key(name), ()))


@dataclass(frozen=True)
class NumberFormat:
    """How one column writes its numbers. `decimal` is None where no cell shows it."""

    decimal: str | None = None
    unit: str | None = None
    time: TimeFormat | None = None
    qualifiers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Numbers:
    """`values` is NaN at missing and at `unread` rows, which hold something other than a number."""

    values: Array
    unread: Array
    # The unread rows that still hold a quantity: in another unit, or past the limit.
    measured: Array
    # Rows such as 1,234 that read differently under the two conventions, with nothing to go by.
    ambiguous: Array
    format: NumberFormat = NumberFormat()

    @classmethod
    def clean(cls, values: Array, format: NumberFormat) -> "Numbers":
        nowhere = np.zeros(len(values), dtype=bool)
        return cls(values, nowhere, nowhere, nowhere, format)

    @classmethod
    def none_in(cls, filled: Array) -> "Numbers":
        return replace(cls.clean(np.full(len(filled), np.nan), NumberFormat()), unread=filled)

    @property
    def unit(self) -> str | None:
        return self.format.unit

    @cached_property
    def count(self) -> int:
        return int(np.isfinite(self.values).sum())

    @property
    def parts(self) -> tuple[Array, Array, Array, Array]:
        return self.values, self.unread, self.measured, self.ambiguous

    def take(self, rows: Array) -> "Numbers":
        values, unread, measured, ambiguous = (part[rows] for part in self.parts)
        return Numbers(values, unread, measured, ambiguous, self.format)

    def followed_by(self, later: "Numbers") -> "Numbers":
        pairs = zip(self.parts, later.parts, strict=True)
        values, unread, measured, ambiguous = (np.concatenate(pair) for pair in pairs)
        return Numbers(values, unread, measured, ambiguous, self.format)


class NumberReader:
    """Reads one table's numbers. A column that could be read two ways follows the others."""

    def __init__(self, table: Table, conventions: Conventions) -> None:
        self._table = table
        self._conventions = conventions

    def read(
        self, cells: Cells, known: NumberFormat | None = None, insist: bool = False
    ) -> Numbers:
        """With a `known` format, from an earlier table, the unit and the marks are not guessed.

        With `insist`, the user has said that these are numbers.
        """
        text = _text_of(cells)
        numbers = self._plain(text, known) or self._spelt(cells, text, known, insist)
        format = numbers.format
        if cells.declared == "duration" and known is None:
            format = NumberFormat(unit=STORED_DURATION.unit, time=STORED_DURATION)
        values = numbers.values
        if cells.native is not None:
            native = cells.native
            if cells.declared == "duration":
                native = (format.time or STORED_DURATION).from_seconds(native)
            values = np.where(np.isnan(native) | numbers.unread, values, native)
        is_missing = ~np.isfinite(values) | np.isin(values, self._missing_codes(cells.name))
        too_large = ~is_missing & (np.abs(values) > LARGEST_NUMBER)
        values = np.where(is_missing | too_large, np.nan, values) + 0.0  # -0.0 becomes 0.0
        numbers = replace(numbers, values=values, format=format)
        if too_large.any():
            unread, measured = numbers.unread | too_large, numbers.measured | too_large
            return replace(numbers, unread=unread, measured=measured)
        return numbers

    def _missing_codes(self, name: str) -> Sequence[float]:
        words = [word.replace(",", ".") for word in self._conventions.na_in(name)]
        if not words:
            return []
        texts = pa.array(words, pa.large_string())
        codes = as_floats(texts.filter(Marks(".", "").fits(texts)))
        # Stored in single precision, -99.9 comes back as -99.90000153.
        with np.errstate(over="ignore"):
            return [*codes, *codes.astype(np.float32).astype(float)]

    def _marks(self, decimal: str) -> Marks:
        return Marks(decimal, self._conventions.thousands)

    def _plain(self, text: Any, known: NumberFormat | None) -> Numbers | None:
        """The usual case, at the speed of one cast: bare numbers whose points must be decimal."""
        try:
            as_floats(text[:_SAMPLE])  # a cast that fails still visits every cell
            values = as_floats(text)
        except pa.ArrowInvalid:
            return None
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return Numbers.clean(values, known or NumberFormat())
        given, sample = self._conventions.decimal, text.drop_null()[:_SAMPLE]
        if "," in (given, known and known.decimal):
            return None
        if given or not self._may_be_grouped(sample):
            return Numbers.clean(values, known or NumberFormat("."))
        return None

    def _may_be_grouped(self, sample: Any) -> bool:
        """Whether every point among these bare numbers could be a thousands mark."""
        first = sample[0].as_py() if len(sample) else ""
        if "." in first and len(first.partition(".")[2]) < 3:
            return False
        return not (self._marks(".").fits(sample) & ~self._marks(",").fits(sample)).any()

    def _spelt(self, cells: Cells, text: Any, known: NumberFormat | None, insist: bool) -> Numbers:
        """Each distinct text is read once."""
        codes, texts = (cells if text is cells.text else replace(cells, text=text)).codes
        texts = in_plain_signs(texts)
        filled = texts.is_valid().to_numpy(zero_copy_only=False)
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:] * filled
        if not matches(texts, r"\d").any() or _are_addresses(texts):
            distinct = replace(Numbers.none_in(filled), format=known or NumberFormat())
        elif not (known or insist) and self._lists_choices(cells, texts):
            return Numbers.none_in(cells.filled)
        else:
            earlier = known.qualifiers if known else None
            texts, factors, qualifiers = without_qualifiers(texts, counts, earlier, insist)
            if time := known.time if known else time_format_of(cells.name, texts, counts):
                values = time.read(texts)
                distinct = Numbers.clean(values, NumberFormat(unit=time.unit, time=time))
                distinct = replace(distinct, unread=filled & np.isnan(values))
            else:
                distinct = self._quantities(texts, counts, known)
            format = replace(distinct.format, qualifiers=qualifiers)
            distinct = replace(distinct, values=scaled(distinct.values, factors), format=format)
        missing = Numbers.clean(np.array([np.nan]), distinct.format)
        return distinct.followed_by(missing).take(np.where(codes == GAP, len(texts), codes))

    def _quantities(self, texts: Any, counts: Array, known: NumberFormat | None) -> Numbers:
        unit = known.unit if known else None
        measured = off_scale = np.zeros(len(texts), dtype=bool)
        if quantities := Quantities.of(texts, unit):
            unit = unit if known else quantities.usual_unit(counts)
            texts, off_scale = quantities.in_unit(unit), quantities.off_scale(unit)
            measured = quantities.measured | off_scale
        earlier = known.decimal if known else None
        decimal, ambiguous = self._decimal_of(texts, counts, unit, earlier)
        marks = self._marks(decimal or ".")
        fitting = marks.fits(texts) & ~off_scale
        unread = texts.is_valid().to_numpy(zero_copy_only=False) & ~fitting
        shown = decimal if (fitting & matches(texts, "[.,]")).any() else None
        format = NumberFormat(shown, unit)
        return Numbers(marks.values(texts, fitting), unread, measured & unread, ambiguous, format)

    def _decimal_of(
        self, texts: Any, counts: Array, unit: str | None, earlier: str | None
    ) -> tuple[str | None, Array]:
        """The decimal mark, and the texts that it leaves in doubt."""
        nowhere = np.zeros(len(texts), dtype=bool)
        if self._conventions.decimal:
            return self._conventions.decimal, nowhere
        point, comma = (self._marks(mark).fits(texts) for mark in ".,")
        votes = {".": counts[point & ~comma].sum(), ",": counts[comma & ~point].sum()}
        either = point & comma & matches(texts, "[.,]")
        if earlier:
            other = other_mark(earlier)
            if votes[other] > votes[earlier]:
                return other, either if votes[other] < PROOF_OF_MARK else nowhere
            contested = not votes[earlier] and either.any() and self._table_decimal == other
            return earlier, either if contested else nowhere
        if any(votes.values()):
            return max(votes, key=votes.__getitem__), nowhere
        if not either.any():
            return None, nowhere
        if self._table_decimal:
            return self._table_decimal, nowhere
        with_comma = (either & matches(texts, ",")).any()
        if with_comma and takes_decimal_point(unit) and not matches(texts, r"\.").any():
            return ".", nowhere
        # A program that writes 987 with no decimals would write 1.200 as 1.2.
        looks_grouped = (
            matches(texts, r"\.\d\d0$").any() and matches(texts, r"^[-+]?[1-9]\d\d$").any()
        )
        if with_comma or looks_grouped or self._table.reading.separator == ";":
            return None, either
        return ".", nowhere

    @cached_property
    def _marks_shown(self) -> dict[str, str]:
        """The columns whose text can only have one of the marks."""
        shown = {}
        for cells in self._table.columns:
            sample = _text_of(cells).drop_null()[:_SAMPLE]
            point, comma = (self._marks(mark).fits(sample).all() for mark in ".,")
            if point != comma and (point or not _could_list_choices(sample.unique())):
                shown[cells.name] = "." if point else ","
        return shown

    @cached_property
    def _table_decimal(self) -> str | None:
        marks = set(self._marks_shown.values())
        return marks.pop() if len(marks) == 1 else None

    def _lists_choices(self, cells: Cells, texts: Any) -> bool:
        """Whether 1,2 and 2,4 are the boxes ticked in a survey, rather than decimals."""
        if not _could_list_choices(texts):
            return False
        if cells.native is not None and np.any(cells.native % 1 > 0):
            return False
        if matches(texts, ",.*,").any():
            return True
        if "," in (self._conventions.decimal, *self._marks_shown.values()):
            return False
        pairs = np.array([t.split(",") for t in texts.filter(matches(texts, ",")).to_pylist()], int)
        in_order = len(pairs) >= 3 and bool(np.all(pairs[:, 0] < pairs[:, 1]))
        points = self._table_decimal == "." or any(
            other.native is not None and np.any(other.native % 1 > 0)
            for other in self._table.columns
        )
        return in_order or points


def _text_of(cells: Cells) -> Any:
    """The text of the cells that the source did not store as numbers."""
    if cells.native is None or cells.text.null_count == len(cells.text):
        return cells.text
    if cells.declared in ("number", "duration"):
        return pa.nulls(len(cells.text), cells.text.type)
    return pc.if_else(np.isnan(cells.native), cells.text, None)


def _are_addresses(texts: Any) -> bool:
    """192.168.100.101 is no count of billions."""
    return bool(matches(texts.drop_null(), rf"^{_OCTET}(?:\.{_OCTET}){{3}}$").all())


def _could_list_choices(texts: Any) -> bool:
    """Small whole numbers between commas, none twice in a cell, and not merely halves."""
    texts = texts.drop_null()
    if not (matches(texts, ",").any() and matches(texts, _CHOICES).all()):
        return False
    lists = [[int(part) for part in text.split(",")] for text in texts.to_pylist()]
    later = {part for parts in lists for part in parts[1:]}
    return (
        all(len(set(parts)) == len(parts) and max(parts) <= _MOST_CHOICES for parts in lists)
        and later != {5}
        and max(later) <= max(parts[0] for parts in lists) + 3
    )
