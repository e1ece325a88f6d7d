"""Delimited text to a table."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import charset_normalizer

from mkreport.errors import MkreportError
from mkreport.reading.formats.layout import HEAD_ROWS, Row, assemble
from mkreport.reading.formats.request import Request
from mkreport.reading.table import Table
from mkreport.results.data import Reading

# Where two fit equally well the earlier wins: values hold commas and spaces, but rarely tabs.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_STEADY_SHARE = 0.6
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# charset-normalizer's usual limit. Almost any bytes are valid cp1252, so it must also read well.
_GARBLED = 0.2


def read_delimited(content: bytes, request: Request) -> Table:
    spec = request.spec
    encoding = spec.encoding or _encoding_of(content)
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
        head = list(islice(lines, (spec.skip_rows or 0) + HEAD_ROWS)) or [""]
        head[0] = head[0].removeprefix("\ufeff")
        if "\0" in head[0]:  # no text has this, but UTF-16 without its mark seems to
            raise UnicodeError
        declared = _SEPARATOR_LINE.match(head[0])
        if declared:
            head[0] = "\n"
        separator = spec.sep or (declared[1] if declared else _separator_of(head, request))
        reading = Reading(format="text", encoding=encoding.replace("_", "-"), separator=separator)
        return assemble(_rows(chain(head, lines), separator), request, reading)
    except (UnicodeError, LookupError) as error:
        raise MkreportError(
            f"it cannot be read as {encoding!r} text. Name the right encoding with --encoding."
        ) from error


def _encoding_of(content: bytes) -> str:
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Not `best()`, which prefers letters to signs, and so "â‰¤" to the "≤" that was written.
    match = min(matches, key=lambda found: _ENCODINGS.index(found.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > _GARBLED):
        raise MkreportError(
            "it is not a spreadsheet, Parquet, or text in UTF-8, UTF-16 or cp1252. "
            "If it is text, name its encoding with --encoding."
        )
    return match.encoding


def _fields(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator_of(head: list[str], request: Request) -> str:
    """The separator that yields the target's name and a steady number of fields.

    `csv.Sniffer` is misled by title rows and by decimal commas.
    """

    spec = request.spec

    def fit(separator: str) -> tuple[bool, ...]:
        try:
            rows = [row for row in _fields(head[spec.skip_rows or 0 :], separator) if any(row)]
        except csv.Error:
            return (False,)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        steady = max(widths.values(), default=0) >= _STEADY_SHARE * max(len(rows), 1)
        named = spec.header and any(request.is_header(row) for row in rows[:50])
        # Any title splits at its spaces, so a name found that way proves nothing by itself.
        return named and steady, named and separator != " ", steady

    best = max(_SEPARATORS, key=fit)
    return best if any(fit(best)) else ","


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = _fields(lines, separator)
    line = 1
    try:
        for fields in reader:
            if reader.line_num > line and _swallowed_rows(fields, separator):
                raise csv.Error
            yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise MkreportError(
            f"line {line} opens a quote that is not closed, or holds a value of over "
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from error


def _swallowed_rows(fields: list[str], separator: str) -> bool:
    """Whether a field's line breaks are really the following rows, taken in by a stray quote."""
    for field in fields:
        inner = field.splitlines()[1:-1]
        if inner and all(line.count(separator) >= max(len(fields) - 1, 1) for line in inner):
            return True
    return False
