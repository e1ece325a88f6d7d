"""Decide whether a column holds numbers or categories, or is too mixed to be either."""

import re
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.cells.notation import matches
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.table import Cells

Kind = Literal["number", "category", "mixed"]

MANY_VALUES = 30
_FEW_VALUES = 12
_FEW_WORDS = 3
# Up to this share of odd cells is blamed on those cells; past it, on the column.
_ODD_SHARE = 0.1
# Among a few numbers, words that are more common than this are answers in their own right.
_ANSWER_SHARE = 0.05
_PLAIN_ID_NAME = re.compile(r"(?i:(?:^|[\W_])id\W*$)|[a-z]I[dD]$")
_WORD_START = r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))"
_CODE_NAME = re.compile(
    rf"{_WORD_START}(?i:zip|plz|cep|fips|icd|version|(?:zip|post|postal|pin|area)?[\W_]?code)"
    r"\d{0,2}\W*$|(?i:postleitzahl|code.postal|c[oó]digo.postal)|邮编|郵便番号"
)
# Lines of code and income by zip code are measures.
_MEASURE_NAME = re.compile(
    rf"{_WORD_START}(?i:(?:of|by|per)[\W_]?(?:zip|post(?:al)?)?[\W_]?(?:code)?)\W*$"
)
_FEWEST_UNTICKED = 0.05
# A number with decimals and a short unit or sign that the reader does not know: 12.3K, kr 4,50.
_DRESSED_NUMBER = r"^(?:\pL{1,3}\.? |[^\pL\d]{1,3})?\d+(?:[,.' ]\d{3})*[.,]\d\d?\D{0,5}$"
# K, M and B may be thousands, millions and billions.
_LETTERED_CODE = r"^\d+[AC-JLN-Z]$"
_RANGE = r"^(?:[<>≤≥]=? ?\d+|\d+ ?(?:\+|or more|(?:[-–]|to) ?\d+))$"


def is_numeric(cells: Cells, numbers: Numbers) -> bool:
    """Whether the column is meant to hold numbers, even if some cells do not."""
    unread = int(numbers.unread.sum())
    read = numbers.count + int(numbers.measured.sum())
    if unread == 0:
        return read > 0
    if holds_dressed_numbers(cells):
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
    """A "number" may have a few odd cells, or a word or two that stands for a gap."""
    if cells.declared in ("category", "date") or not is_numeric(cells, numbers):
        return "category"
    if not numbers.unread.any():
        return "number"
    odd = cells.text.filter(numbers.unread).unique()
    share = numbers.unread.sum() / (numbers.count + numbers.unread.sum())
    distinct = len(np.unique(numbers.values[np.isfinite(numbers.values)]))
    few = distinct <= _FEW_VALUES and len(odd) <= MANY_VALUES
    if few and (distinct < 2 or share > _ANSWER_SHARE or matches(odd, _RANGE).all()):
        return "category"
    only_words = len(odd) <= _FEW_WORDS and not (matches(odd, r"\d").any() or odd.null_count)
    return "number" if share <= _ODD_SHARE or only_words else "mixed"


def numbers_are_codes(name: str, numbers: Numbers) -> bool:
    """Postcodes and the like, and ids of a few things, going by the column's name."""
    if _CODE_NAME.search(name) and not _MEASURE_NAME.search(name):
        values = numbers.values[np.isfinite(numbers.values)]
        return numbers.unit is None and bool(np.all(np.round(values, 2) == values))
    return bool(_PLAIN_ID_NAME.search(name)) and len(np.unique(numbers.values)) <= MANY_VALUES


def is_tick(numbers: Numbers) -> bool:
    """A box that holds 1 where it was ticked, and is otherwise left blank."""
    if not 0 < numbers.count <= (1 - _FEWEST_UNTICKED) * len(numbers.values):
        return False
    return not numbers.unread.any() and np.nanmin(numbers.values) == np.nanmax(numbers.values) == 1


def holds_dressed_numbers(cells: Cells) -> bool:
    texts = cells.codes[1][:1_000]
    return (
        len(texts) > MANY_VALUES
        and bool(matches(texts, _DRESSED_NUMBER).mean() >= 0.5)
        and not holds_dates(cells)
    )
