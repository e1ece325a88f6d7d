"""Delimited text to a table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from typing import Any

from mkreport.errors import MkreportError
from mkreport.reading import limits
from mkreport.reading.formats.decoding import text_lines
from mkreport.reading.formats.layout import HEAD_ROWS, Row, assemble
from mkreport.reading.formats.quotes import QuoteWatch
from mkreport.reading.formats.registry import Request
from mkreport.reading.table import Table

# Where two fit equally well the earlier wins: values hold commas and spaces, but rarely tabs.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_STEADY_SHARE = 0.6
_LONGEST_VALUE = 10_000_000
_LONGEST_LINE = 2 * _LONGEST_VALUE


def read_delimited(content: bytes, request: Request) -> Table:
    spec = request.spec
    with text_lines(content, request, "text") as (lines, decoded), _long_values():
        head = list(islice(lines, (spec.skip_rows or 0) + HEAD_ROWS))
        if max(map(len, head)) > _LONGEST_LINE:
            raise MkreportError(
                f"it has a line of over {_LONGEST_LINE:,} characters. Check that it is a table."
            )
        declared = _SEPARATOR_LINE.match(head[0])
        if declared:
            head[0] = "\n"
        separator = spec.sep if request.is_alone else None
        separator = separator or (declared[1] if declared else _separator_of(head, request))
        _check_cells(content, separator)
        reading = decoded.model_copy(update={"separator": separator})
        rows = _rows(chain(head, lines), separator)
        # R quotes its names, and separates by spaces or tabs unless it is told otherwise.
        like_r = separator in " \t" or all(line.startswith('"') for line in head[:2])
        return assemble(rows, request, reading, may_have_row_names=like_r)


def _check_cells(content: bytes, separator: str) -> None:
    """Short cells take far more room in memory than in the file."""
    if separator != " " and len(content) * limits.BYTES_PER_CELL > limits.MOST_BYTES:
        # Spaces come in runs, and text in quotes has a space after its commas.
        mark = separator.encode()
        limits.check_bytes(
            (content.count(mark) - content.count(mark + b" ")) * limits.BYTES_PER_CELL
        )


@contextmanager
def _long_values() -> Iterator[None]:
    usual = csv.field_size_limit(_LONGEST_VALUE)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _fields(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator_of(head: list[str], request: Request) -> str:
    """The separator that yields the target's name and a steady number of fields.

    `csv.Sniffer` is misled by title rows and by decimal commas.
    """
    spec = request.spec
    if request.is_lone_header(head[0]):
        return spec.sep or "\t"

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

    # Among several tables, --sep may be meant for another.
    best = max(filter(None, (spec.sep, *_SEPARATORS)), key=fit)
    return best if any(fit(best)) else spec.sep or ","


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    to_parse, as_written = tee(lines)
    reader, watch = _fields(to_parse, separator), QuoteWatch(separator)
    line, width = 1, 0
    try:
        for fields in reader:
            if reader.line_num > line:
                watch.see(line, list(islice(as_written, reader.line_num - line + 1)), fields, width)
            elif line <= HEAD_ROWS:
                watch.see_plain(next(as_written))
            else:
                next(as_written)
            yield line, fields
            line, width = reader.line_num + 1, len(fields) or width
    except csv.Error as error:
        raise MkreportError(
            f"line {line} opens a quote that is not closed, or holds a value of over "
            f"{_LONGEST_VALUE:,} characters. Correct that line."
        ) from error
    watch.finish()
