"""Delimited text to a table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, tee
from typing import Any

from mkreport.errors import MkreportError
from mkreport.reading import limits
from mkreport.reading.formats.decoding import text_lines
from mkreport.reading.formats.layout import HEAD_ROWS, Row, assemble
from mkreport.reading.formats.registry import Request
from mkreport.reading.table import Table

# Where two fit equally well the earlier wins: values hold commas and spaces, but rarely tabs.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_STEADY_SHARE = 0.6
_LONGEST_VALUE = 10_000_000
_LONGEST_LINE = 2 * _LONGEST_VALUE
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")
_MISSING = re.compile(r"|[-?.]|N/?A|NaN|NULL", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_QUOTE_IN_A_VALUE = re.compile(r'""\w[\w ]*""')
# Among values that do span lines, this share may look like two rows by chance.
_BY_CHANCE = 0.2
# With no more values than this that span lines, nothing shows that the table has such values.
_FEW = 3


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
    reader, watch = _fields(to_parse, separator), _QuoteWatch(separator)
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


class _QuoteWatch:
    """Is shown each record that spans lines, and refuses the file if rows may have been lost."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._doubtful: list[int] = []
        self._row_sized: list[int] = []
        self._seen = 0
        self._is_padded = False

    def see_plain(self, text: str) -> None:
        """A record on one line shows whether this table puts a space after its separators."""
        self._is_padded |= self._separator + " " in _QUOTED.sub("", text)

    def see(self, line: int, lines: Sequence[str], fields: Sequence[str], width: int) -> None:
        """`width` is the number of fields in the record before."""
        self._seen += 1
        numbers = sum(bool(_NUMBER.fullmatch(field.strip())) for field in fields)
        rows = sum(self._is_row(text, width or len(fields), numbers) for text in lines)
        misshapen = width not in (0, len(fields))
        if not self._is_closed_rightly(lines) or (rows and misshapen) or (numbers and rows > 2):
            raise _stray_quote(line)
        if rows > 1:
            self._doubtful.append(line)
        if self._seen <= _FEW and any(self._could_hold_a_row(f, len(fields)) for f in fields):
            self._row_sized.append(line)

    def finish(self) -> None:
        doubtful = {*self._doubtful, *(self._row_sized if self._seen <= _FEW else ())}
        if len(doubtful) > _BY_CHANCE * self._seen:
            raise MkreportError(
                f"{_stray_quote(min(doubtful))} If the value does span lines, save the table "
                "as xlsx or Parquet."
            )

    def _is_row(self, text: str, width: int, numbers: int) -> bool:
        """Whether the line would be a row of this table but for its quotes."""
        if _QUOTE_IN_A_VALUE.search(text):
            return False
        text = text.replace('"', "")
        cells = [part.strip() for part in self._split(text)]
        found = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        missing = sum(bool(_MISSING.fullmatch(cell)) for cell in cells)
        return any(cells) and len(cells) >= max(width, 2) and found + missing >= numbers

    def _could_hold_a_row(self, field: str, width: int) -> bool:
        if len(field.splitlines()) < 2 or '"' in field or self._separator == " ":
            return False
        return len(self._split(field)) >= max(width, 2)

    def _split(self, text: str) -> list[str]:
        """Prose has a space after its commas, and most tables have none."""
        if self._separator == " ":
            return text.split()
        return re.split(re.escape(self._separator) + ("" if self._is_padded else "(?! )"), text)

    def _is_closed_rightly(self, lines: Sequence[str]) -> bool:
        padding = re.compile(rf'" +(?={re.escape(self._separator)}|\s*$)')
        unpadded = (padding.sub('"', text) for text in lines)
        try:
            list(
                csv.reader(unpadded, delimiter=self._separator, skipinitialspace=True, strict=True)
            )
        except csv.Error:
            return False
        return True


def _stray_quote(line: int) -> MkreportError:
    return MkreportError(
        f"line {line} opens a quote that is not closed on that line, and so takes in the rows "
        "below. Close or remove that quote; if it is a ditto mark, write the value out."
    )
