"""Tell the columns that are no use for predicting: counters, identifiers and dates."""

import re

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells import names
from mkreport.reading.cells.dates import holds_date_numbers, holds_dates
from mkreport.reading.cells.kinds import (
    MANY_VALUES,
    holds_digit_codes,
    holds_formatted_numbers,
    is_numeric,
    is_tick,
    numbers_are_codes,
)
from mkreport.reading.cells.numbers import Numbers
from mkreport.reading.limits import LARGEST_NUMBER
from mkreport.reading.table import Cells
from mkreport.results.data import SetAsideReason
from mkreport.stats.resamples import Array

_YEARS = (1700, 2100)
# Text with more distinct values than this share of the rows names rows rather than groups.
_IDENTIFIER_SHARE = 0.5
_WORDS_IN_FREE_TEXT = 4
_ROUNDING = 1e-14
_SAMPLE = 500
_PERSONAL_HEADING = re.compile(
    r"(?i)addr|street|adresse|anschrift|direcci[oó]n|phone|e.?mail$|url$|住所|地址|氏名"
    r"|(?<!product)(?<!item)(?<!product.)(?<!item.)name$"
    r"|^(?:nombre|nom|naam)$|^name.of.(?!(?:the.)?(?:product|item))"
)
_ADDRESS = re.compile(
    r"(?i)(?:^\W*(?:(?:flat|apt|unit|suite)\W+)?\d+\w?,? .*|, \d+\w?,? (?:\S+ ){0,3})\b(?:street"
    r"|st|road|rd|avenue|ave|lane|ln|drive|dr|way|close|court|ct|place|terrace|crescent|square"
    r"|parkway|highway|boulevard|blvd|rue|chemin|calle|via)\b"
    r"|(?:stra(?:ss|ß)e|str\.|weg|straat) \d|^(?:calle|avenida|plaza|rua|via|piazza|ul)\b.*\d"
    r"|丁目|番地|[路街]\d+[号號]|(?-i:\b[A-Z]{2} \d{5}\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b)"
)
# E-mail addresses, links and the particles of a name, which would pass for lower-case words.
_NO_WORDS = re.compile(
    r"(?<!\S)(?:\S*(?:@|://)\S*|d[aeiou]|de[lnr]|d[ao]s|l[ae]|l[ao]s|v[ao]n|te[nr]|bint?|[ae]l)(?!\S)"
)
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]+")
# Names capitalise nearly every word, and are short.
_LOWER_CASE_SHARE, _LONGEST_NAME = 0.3, 7


def is_constant(values: Array) -> bool:
    """Whether numbers are all the same, but for rounding."""
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(high - low <= max(_ROUNDING * max(abs(low), abs(high)), 1 / LARGEST_NUMBER))


def reason_to_set_aside(cells: Cells, numbers: Numbers) -> SetAsideReason | None:
    if not cells.filled.any():
        return "empty"
    if holds_digit_codes(cells) or numbers.count == 0:
        return _reason_for_text(cells, numbers)
    values = numbers.values[np.isfinite(numbers.values)]
    if numbers.unread.any():
        reason = _reason_for_text(cells, numbers)
        if reason or len(values) < 0.9 * cells.filled.sum():
            return reason
    elif is_constant(values):
        return None if is_tick(numbers) else "constant"
    if holds_date_numbers(cells.name, values):
        return "date"
    if (numbers.unit or np.any(values % 1 > 0)) and not names.is_id(cells.name):
        return None
    return _reason_for_whole_numbers(cells, numbers, values)


def _reason_for_text(cells: Cells, numbers: Numbers) -> SetAsideReason | None:
    if holds_dates(cells):
        return "date"
    _, texts = cells.codes
    if len(texts) == 1 and cells.filled.all() and len(cells.labels.levels or ()) == 1:
        return "constant"
    if numbers.unread.any() and is_numeric(cells, numbers):
        words = pc.count_distinct(cells.text.filter(numbers.unread & ~numbers.measured)).as_py()
        # Codes such as ticket numbers, some with letters; not measurements with stray words.
        fractions = np.any(numbers.values % 1 > 0) or holds_formatted_numbers(cells)
        if fractions or words <= max(MANY_VALUES, len(texts) / 10):
            return None
    is_repeated = len(texts) <= _IDENTIFIER_SHARE * len(cells.text)
    return None if is_repeated or is_free_text(cells) else "identifier"


def is_free_text(cells: Cells) -> bool:
    """Whether the cells are mostly different, and are phrases rather than names or addresses."""
    texts = cells.codes[1]
    if len(texts) <= max(_IDENTIFIER_SHARE * cells.filled.sum(), MANY_VALUES):
        return False
    sample = [text or "" for text in texts[:_SAMPLE].to_pylist()]
    addresses = sum(bool(_ADDRESS.search(text[:150])) for text in sample)
    if (
        _PERSONAL_HEADING.search(cells.name)
        or names.is_unit(cells.name)
        or 2 * addresses > len(sample)
    ):
        return False
    is_spaced = np.mean([" " in text or not text.isascii() for text in sample]) > 0.5
    words = [word for text in sample for word in _WORD.findall(_NO_WORDS.sub("", text[:500]))]
    if not is_spaced or (length := len(words) / len(sample)) < _WORDS_IN_FREE_TEXT:
        return False
    lower_case = np.mean([not word[0].isupper() for word in words])
    is_prose = bool(lower_case >= _LOWER_CASE_SHARE or length > _LONGEST_NAME)
    return is_prose and not holds_dates(cells)


def _reason_for_whole_numbers(
    cells: Cells, numbers: Numbers, values: Array
) -> SetAsideReason | None:
    distinct = len(np.unique(values))
    id_name = not cells.named or names.is_id(cells.name) or names.is_counter(cells.name)
    are_years = not id_name and _YEARS[0] <= values.min() and values.max() <= _YEARS[1]
    if distinct == len(values) >= 0.9 * len(cells.text) and not are_years:
        span = np.ptp(values) + 1
        steps = np.diff(values)
        in_order = np.all(steps > 0) or np.all(steps < 0)
        # A counter may have been shuffled, or lost some of its rows to a filter.
        if span == distinct or (in_order and span <= 1.5 * distinct):
            return "row_counter"
        if id_name:
            return "identifier"
    if id_name and cells.named and distinct > MANY_VALUES:
        return "identifier"
    many = distinct > max(_IDENTIFIER_SHARE * len(cells.text), MANY_VALUES)
    return "identifier" if many and numbers_are_codes(cells, numbers) else None
