"""Decide what each column is: numbers, categories, or something to set aside."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from mkreport.catalog.resamples import Array
from mkreport.errors import MkreportError
from mkreport.reading.cells.dates import holds_date_numbers, holds_dates
from mkreport.reading.cells.numbers import Numbers, refuse_ambiguous
from mkreport.reading.column import GAP, Column
from mkreport.reading.limits import LARGEST_EXACT, LARGEST_NUMBER
from mkreport.reading.table import Cells, Table
from mkreport.results.data import SetAsideReason
from mkreport.text import label_of

_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid)\W*$|\w[\W_]+(?:key|no|nr)\W*$|^id[\W_]"
    r"|^(?:key|index|idx|row|rownames|unnamed.*|no\.|nr\.?)$)|[a-z]I[dD]$"
)
_PLAIN_ID_NAME = re.compile(r"(?i:(?:^|[\W_])id\W*$)|[a-z]I[dD]$")
# A number with decimals and a short unit or sign that the reader does not know: 12.3K, kr 4,50.
_DRESSED_NUMBER = r"^(?:\pL{1,3}\.? |[^\pL\d]{1,3})?\d+(?:[,.' ]\d{3})*[.,]\d\d?\D{0,5}$"
# Text with more distinct values than this share of the rows names rows rather than groups.
_IDENTIFIER_SHARE = 0.5
_MANY_VALUES = 30
_WORDS_IN_FREE_TEXT = 4
_ROUNDING = 1e-14


def is_constant(values: Array) -> bool:
    """Whether numbers are all the same, but for rounding."""
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(high - low <= max(_ROUNDING * max(abs(low), abs(high)), 1 / LARGEST_NUMBER))


@dataclass(frozen=True)
class ColumnReader:
    table: Table
    numbers: Mapping[str, Numbers]
    # The kinds that the spec gives, by the table's own column names.
    kinds: Mapping[str, str]
    merge_labels: bool

    def take(self, rows: Array) -> "ColumnReader":
        table = self.table.take(rows)
        if table is self.table:
            return self
        numbers = {name: parsed.take(rows) for name, parsed in self.numbers.items()}
        return ColumnReader(table, numbers, self.kinds, self.merge_labels)

    def gaps(self, cells: Cells) -> Array:
        numbers = self.numbers[cells.name]
        if self.is_numeric(cells):
            missing: Array = np.isnan(numbers.values) & ~numbers.unread
            return missing
        return ~cells.filled

    def is_numeric(self, cells: Cells) -> bool:
        """Whether the column is meant to hold numbers, even if some cells do not."""
        numbers = self.numbers[cells.name]
        unread = int(numbers.unread.sum())
        read = numbers.count + int(numbers.with_unit.sum())
        if unread == 0:
            return read > 0
        if _holds_dressed_numbers(cells):
            return True
        if read == 0:
            return False
        if 2 * read >= numbers.count + unread:
            return True
        words = pc.count_distinct(cells.text.filter(numbers.unread)).as_py()
        # Many different numbers beside a few words, or with fractions, are measurements.
        varied = len(np.unique(numbers.values)) > 10
        return bool(varied and (words <= 3 or np.any(numbers.values % 1 > 0)))

    def column(self, cells: Cells, codes_are_labels: bool = True) -> Column:
        """The column as numbers or categories; a dirty one is refused."""
        kind = self.kinds.get(cells.name)
        if kind == "number":
            return self.number_column(cells)
        labelled = cells.declared in ("category", "date")
        if kind == "category" or labelled or not self.is_numeric(cells):
            return self.category_column(cells)
        if codes_are_labels and _holds_digit_codes(cells):
            return cells.labels
        column = self.number_column(cells)
        is_id = codes_are_labels and _PLAIN_ID_NAME.search(cells.name)
        if is_id and len(np.unique(column.values)) <= _MANY_VALUES:
            return numbers_as_labels(column)
        return column

    def number_column(self, cells: Cells) -> Column:
        numbers = self.numbers[cells.name]
        if numbers.unread.any():
            row = int(numbers.unread.argmax())
            others = int(numbers.unread.sum()) - 1
            raise MkreportError(
                f"{self.table.cell(cells, row)}, which is not a number"
                + (f" (nor are {others:,} more of its values)" if others > 1 else "")
                + f". Correct it, read it as a gap with --na {cells.shown(row)[:60]!r}, or leave "
                'the column out with --exclude. To read it as labels, give it kind = "category" '
                "under [columns] in a spec."
            )
        refuse_ambiguous(self.table, cells, numbers)
        too_large = np.abs(numbers.values) > LARGEST_NUMBER
        if too_large.any():
            raise MkreportError(
                f"{self.table.cell(cells, int(too_large.argmax()))}, which is past the limit of "
                f"{LARGEST_NUMBER:g}. Rescale the column, or read the value as a gap with --na."
            )
        return Column(cells.name, numbers.values)

    def category_column(self, cells: Cells) -> Column:
        numbers = self.numbers[cells.name]
        if numbers.count and not numbers.unread.any() and not _holds_digit_codes(cells):
            if numbers.unit is None and _numbers_keep_labels_apart(cells, numbers):
                return numbers_as_labels(Column(cells.name, numbers.values))
            return cells.labels
        if self.kinds.get(cells.name) == "category" and not self.merge_labels:
            return cells.labels
        return self._one_spelling(cells)

    def _one_spelling(self, cells: Cells) -> Column:
        column = cells.labels
        levels = column.levels or ()
        counts = np.bincount(column.values[~column.gaps], minlength=len(levels))
        usual: dict[str, int] = {}
        merged = np.full(len(levels) + 1, GAP)
        for index in np.argsort(-counts, kind="stable"):
            merged[index] = usual.setdefault(spelling_key(levels[index]), index)
            if merged[index] != index and not self.merge_labels:
                row = int((column.values == index).argmax())
                raise MkreportError(
                    f"{self.table.cell(cells, row)}, and other rows hold "
                    f"{levels[merged[index]]!r}. If these are one label, add --merge-labels; if "
                    'not, give the column kind = "category" under [columns] in a spec.'
                )
        return Column(column.name, merged[column.values], levels).take(np.arange(len(self.table)))

    def reason_to_set_aside(self, cells: Cells) -> SetAsideReason | None:
        """Why the column is no use for predicting, if so."""
        numbers = self.numbers[cells.name]
        if not cells.filled.any():
            return "empty"
        if numbers.unread.any() or numbers.count == 0 or _holds_digit_codes(cells):
            return self._reason_for_text(cells, numbers)
        values = numbers.values[np.isfinite(numbers.values)]
        if is_constant(values):
            return "constant"
        if holds_date_numbers(cells.name, values):
            return "date"
        return _reason_for_whole_numbers(cells, values) if np.all(values % 1 == 0) else None

    def _reason_for_text(self, cells: Cells, numbers: Numbers) -> SetAsideReason | None:
        if holds_dates(cells):
            return "date"
        _, texts = cells.codes
        if len(texts) == 1 and cells.filled.all() and cells.native is None:
            return "constant"
        if self.is_numeric(cells) and numbers.unread.any():
            words = pc.count_distinct(cells.text.filter(numbers.unread)).as_py()
            # Codes such as ticket numbers, some with letters; not measurements with stray words.
            fractions = np.any(numbers.values % 1 > 0) or _holds_dressed_numbers(cells)
            if fractions or words - numbers.with_unit.sum() <= max(_MANY_VALUES, len(texts) / 10):
                return None
        if len(texts) <= _IDENTIFIER_SHARE * len(self.table):
            return None
        spaces = pc.mean(pc.count_substring(texts[:1_000], " ")).as_py()
        return "free_text" if spaces + 1 >= _WORDS_IN_FREE_TEXT else "identifier"


def _reason_for_whole_numbers(cells: Cells, values: Array) -> SetAsideReason | None:
    distinct = len(np.unique(values))
    id_name = not cells.named or _ID_NAME.search(cells.name) is not None
    if distinct == len(values) >= 0.9 * len(cells.text):
        span = np.ptp(values) + 1
        steps = np.diff(values)
        in_order = np.all(steps > 0) or np.all(steps < 0)
        # A counter may have been shuffled, or lost some of its rows to a filter.
        if span == distinct or (in_order and span <= 1.5 * distinct):
            return "row_counter"
        if id_name:
            return "identifier"
    return "identifier" if id_name and cells.named and distinct > _MANY_VALUES else None


def _holds_dressed_numbers(cells: Cells) -> bool:
    texts = cells.codes[1][:1_000]
    return (
        len(texts) > _MANY_VALUES
        and not holds_dates(cells)
        and bool(pc.mean(pc.match_substring_regex(texts, _DRESSED_NUMBER)).as_py() >= 0.5)
    )


def _holds_digit_codes(cells: Cells) -> bool:
    """Postcodes, of one width and with leading zeros; or ids with more digits than a float."""
    if not pc.all(pc.ascii_is_decimal(cells.text)).as_py():
        return False
    widths = pc.min_max(pc.binary_length(cells.text)).as_py()
    padded = widths["min"] == widths["max"] > 3 and pc.any(pc.starts_with(cells.text, "0")).as_py()
    return bool(padded or widths["min"] >= len(str(LARGEST_EXACT)))


def _numbers_keep_labels_apart(cells: Cells, numbers: Numbers) -> bool:
    """1 and 1.0 are one label, but 1.1 and 1.10 are two, as are ids that round to one float."""
    inexact = (numbers.values % 1 > 0) | (np.abs(numbers.values) >= LARGEST_EXACT)
    spellings = np.unique(cells.codes[0][inexact])
    return len(spellings) <= len(np.unique(numbers.values[inexact])) and not numbers.ambiguous.any()


def spelling_key(label: str) -> str:
    """What labels share that differ only by case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def numbers_as_labels(column: Column) -> Column:
    gaps = column.gaps
    distinct = np.unique(column.values[~gaps])
    codes = np.where(gaps, GAP, np.searchsorted(distinct, column.values))
    return Column(column.name, codes, tuple(label_of(float(value)) for value in distinct))
