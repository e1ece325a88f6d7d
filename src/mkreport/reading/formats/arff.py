"""A Weka ARFF file to a table. SciPy's reader takes no strings, accents or sparse rows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

import numpy as np

from mkreport.errors import MkreportError, listing
from mkreport.reading.formats.columns import Stack, column_name, table_from
from mkreport.reading.formats.decoding import text_lines
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import category_cells, cells_of
from mkreport.reading.limits import EMPTY_TABLE, check_columns
from mkreport.reading.table import Cells, Table

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:{_QUOTED}|[^,\t])+")
_WORD = re.compile(rf"(?:{_QUOTED}|[^,\s])+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s'\"}}])%)*")
_NUMERIC = ("numeric", "real", "integer")
_BATCH_ROWS = 2_000
# Java's letters for the parts of a date, in Python's. One letter stands for a run of any length.
_DATE_PARTS = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"},
    **{"Z": "%z", "X": "%z", "z": "%Z"},
}

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    # In their declared order, and quick to look up.
    levels: dict[str, None]
    date_format: str | None

    def value(self, field: str | None, line: int) -> str | float | None:
        """`field` is None where a sparse row leaves it out."""
        if field is None:
            return 0.0 if self.kind in _NUMERIC else next(iter(self.levels), None)
        if field == "?":
            return None
        text = _unquoted(field)
        if self.date_format:
            with suppress(ValueError, re.error):  # left as it is, it is reported as no date
                text = str(datetime.strptime(text, self.date_format))
        try:
            if self.levels and text not in self.levels:
                raise ValueError
            return float(text) if self.kind in _NUMERIC else text
        except ValueError:
            declared = f"one of {listing(self.levels)}" if self.levels else "a number"
            raise MkreportError(
                f"column {self.name!r}, line {line}, holds {text[:60]!r}, and the file declares "
                f"it {declared}. Correct it, or write ? for a gap."
            ) from None

    def cells(self, values: tuple[str | float | None, ...]) -> Cells:
        cells = (category_cells if self.levels else cells_of)(self.name, values)
        return replace(cells, declared="date") if self.date_format else cells


def read_arff(content: bytes, request: Request) -> Table:
    stack: Stack[int] = Stack()
    numbers: list[int] = []
    with text_lines(content, request, "arff") as (written, reading):
        lines = _without_comments(written)
        attributes = list(_attributes(lines))
        check_columns(len(attributes))
        while batch := list(islice(lines, _BATCH_ROWS)):
            numbers += [line for line, _ in batch]
            columns = zip(*(_row(line, text, attributes) for line, text in batch), strict=True)
            stack.add(dict(enumerate(map(_Attribute.cells, attributes, columns))), len(batch))
    if not stack.rows:
        raise MkreportError(EMPTY_TABLE)
    return table_from(stack.columns(), np.array(numbers), reading)


def _without_comments(lines: Iterator[str]) -> Lines:
    for line, text in enumerate(lines, 1):
        code = _BEFORE_COMMENT.match(text) if "%" in text else None
        if kept := (code[0] if code else text).strip():
            yield line, kept


def _attributes(lines: Lines) -> Iterator[_Attribute]:
    next(lines, None)  # the relation's name
    for place, (line, text) in enumerate(lines):
        if text.lower() == "@data":
            return
        found = _ATTRIBUTE.fullmatch(text)
        kind = found[2].split()[0].lower() if found else ""
        if not found or not (kind in (*_NUMERIC, "string", "date") or found[2][0] == "{"):
            raise MkreportError(
                f"line {line} is not a numeric, nominal, string or date attribute: "
                f"{text[:60]!r}. Correct it, or save the table as CSV."
            )
        levels = _fields(found[2].strip("{}"), fewest=2) if kind[0] == "{" else ()
        pattern = _unquoted(found[2][len(kind) :].strip()) if kind == "date" else ""
        name = column_name(_unquoted(found[1]), place)
        yield _Attribute(name, kind, dict.fromkeys(map(_unquoted, levels)), _date_format(pattern))


def _date_format(pattern: str) -> str | None:
    """Python's format for Java's pattern, if that gives a year. A time of day stays as it is."""

    def part(found: re.Match[str]) -> str:
        return _DATE_PARTS.get(found[0]) or _DATE_PARTS.get(found[1]) or found[0].strip("'")

    format = re.sub(r"([A-Za-z])\1*|'[^']*'", part, pattern)
    return format if "%y" in format.lower() else None


def _fields(text: str, fewest: int = 0) -> list[str]:
    """Spaces separate values too, where commas and tabs give too few."""
    fields = [field.strip() for field in _FIELD.findall(text) if not field.isspace()]
    return fields if len(fields) >= fewest else _WORD.findall(text)


def _unquoted(field: str) -> str:
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: " " if found[1] in "nrt" else found[1], field[1:-1])
    return field


def _row(line: int, text: str, attributes: list[_Attribute]) -> list[str | float | None]:
    fields: list[str | None]
    if text.startswith("{"):
        entries = [entry.partition(" ") for entry in _fields(text.strip("{}"))]
        given = {place: value.strip() for place, _, value in entries}
        fields = [given.pop(str(place), None) for place in range(len(attributes))]
        fields += given.values()
    else:
        fields = [*_fields(text, len(attributes))]
    if len(fields) != len(attributes):
        raise MkreportError(
            f"line {line} has {len(fields)} values where the file declares {len(attributes)}: "
            f"{text[:60]!r}. Correct it."
        )
    return [a.value(field, line) for a, field in zip(attributes, fields, strict=True)]
