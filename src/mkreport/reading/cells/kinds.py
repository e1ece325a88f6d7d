"""Decide whether a column holds numbers or categories, or is too mixed to be either."""

from typing import Literal

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells import names
from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.cells.notation import FEW_VALUES, matches
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.limits import LARGEST_EXACT
from mkreport.reading.table import Cells

Kind = Literal["number", "category", "mixed"]

MANY_VALUES = 30
_FEW_WORDS = 3
_SHORT_CODE = 3
# Up to this share of odd cells is blamed on those cells; past it, on the column.
_ODD_SHARE = 0.1
# Among a few numbers, words that are more common than this are answers in their own right.
_ANSWER_SHARE = 0.05
_FEWEST_UNTICKED = 0.05
# A number with decimals and a short unit or sign that the reader does not know: 12.3K, kr 4,50.
_FORMATTED_NUMBER = r"^(?:\pL{1,3}\.? |[^\pL\d]{1,3})?\d+(?:[,.' ]\d{3})*[.,]\d\d?\D{0,5}$"
# K, M and B may be thousands, millions and billions.
_LETTERED_CODE = r"^\d+[AC-JLN-Z]$"
_RANGE = r"^(?:[<>≤≥]=? ?\d+|\d+ ?(?:\+|or more|(?:[-–]|to) ?\d+))$"


def is_numeric(cells: Cells, numbers: Numbers) -> bool:
    """Whether the column is meant to hold numbers, even if some cells do not."""
    unread = int(numbers.unread.sum())
    read = numbers.count + int(numbers.measured.sum())
    if unread == 0:
        return read > 0
    if holds_formatted_numbers(cells):
        return True
    if read == 0:
        return False
    odd = cells.text.filter(numbers.unread)
    if matches(odd, _LETTERED_CODE).sum() > _ODD_SHARE * (numbers.count + unread):
        return False
    if 2 * read >= numbers.count + unread:
        return True
    # Many different numbers beside a few words, or with fractions, are measurements.
    varied = len(np.unique(numbers.values)) > 10
    few_words = pc.count_distinct(odd).as_py() <= _FEW_WORDS
    return bool(varied and (few_words or np.any(numbers.values % 1 > 0)))


def kind_of(cells: Cells, numbers: Numbers) -> Kind:
    """A "number" may have a few odd cells, or a word or two that means missing."""
    if cells.declared in ("category", "date") or not is_numeric(cells, numbers):
        return "category"
    if not numbers.unread.any():
        return "number"
    odd = cells.text.filter(numbers.unread).unique()
    share = numbers.unread.sum() / (numbers.count + numbers.unread.sum())
    distinct = len(np.unique(numbers.values[np.isfinite(numbers.values)]))
    few = distinct <= FEW_VALUES and len(odd) <= MANY_VALUES
    if few and (distinct < 2 or share > _ANSWER_SHARE or matches(odd, _RANGE).all()):
        return "category"
    only_words = len(odd) <= _FEW_WORDS and not (matches(odd, r"\d").any() or odd.null_count)
    return "number" if share <= _ODD_SHARE or only_words else "mixed"


def numbers_are_codes(cells: Cells, numbers: Numbers) -> bool:
    """Whether the numbers name things, going by the column's name or by their leading zeros."""
    if names.is_id(cells.name) or holds_digit_codes(cells):
        return True
    if names.is_code(cells.name) and numbers.unit is None:
        values = numbers.values[np.isfinite(numbers.values)]
        if np.all(np.round(values, 2) == values):
            return True
    return holds_short_codes(cells)


def holds_digit_codes(cells: Cells) -> bool:
    """Postcodes, of one width and with leading zeros; or ids with more digits than a float."""
    width, is_padded = _digits(cells)
    return (is_padded and width > _SHORT_CODE) or width >= len(str(LARGEST_EXACT))


def holds_short_codes(cells: Cells) -> bool:
    """Codes such as 01 to 16. They repeat, and are no age or hour that was padded to a width."""
    return (
        _digits(cells)[1]
        and 2 * len(cells.codes[1]) <= len(cells.text)
        and not names.is_measure(cells.name)
    )


def _digits(cells: Cells) -> tuple[int, bool]:
    """The least width of a column of digits, and whether zeros pad them all to it.

    A few cells may hold something other than a number, as 2A does among French departments.
    """
    is_digits = pc.ascii_is_decimal(cells.text)
    if (pc.mean(is_digits).as_py() or 0) < 1 - _ODD_SHARE:
        return 0, False
    if matches(cells.text.filter(pc.invert(is_digits)), r"^[-+]?[\d.,]*\d$").any():
        return 0, False
    digits = cells.text.filter(is_digits)
    least, most = pc.min_max(pc.binary_length(digits)).as_py().values()
    return least, least == most > 1 and pc.any(pc.starts_with(digits, "0")).as_py()


def is_tick(numbers: Numbers) -> bool:
    """A box that holds 1 where it was ticked, and is otherwise left blank."""
    if not 0 < numbers.count <= (1 - _FEWEST_UNTICKED) * len(numbers.values):
        return False
    return not numbers.unread.any() and np.nanmin(numbers.values) == np.nanmax(numbers.values) == 1


def holds_formatted_numbers(cells: Cells) -> bool:
    """Whether most cells are decimal numbers with a sign or unit, known to the reader or not."""
    texts = cells.codes[1][:1_000]
    return (
        len(texts) > MANY_VALUES
        and bool(matches(texts, _FORMATTED_NUMBER).mean() >= 0.5)
        and not holds_dates(cells)
    )
