"""JSON Lines, or a JSON array of records, to a table."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from mkreport.errors import MkreportError
from mkreport.reading.formats.columns import Stack, column_name, table_from
from mkreport.reading.formats.decoding import text_lines
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import cells_of
from mkreport.reading.limits import EMPTY_TABLE, check_columns
from mkreport.reading.table import Table

_BATCH_ROWS = 2_000
_SPACE = re.compile(r"\s*")
_ADVICE = "Save it as an array of records, or with one record on each line."


def read_json(content: bytes, request: Request) -> Table:
    stack: Stack[str] = Stack()
    with text_lines(content, request, "json") as (lines, reading):
        records = _records("".join(lines), request)
        while batch := [_flat(record) for record in islice(records, _BATCH_ROWS)]:
            names = dict.fromkeys(chain.from_iterable(batch))
            check_columns(len(names))
            columns = {
                name: cells_of(column_name(name, place), [record.get(name) for record in batch])
                for place, name in enumerate(names)
            }
            stack.add(columns, len(batch))
    if not stack.rows:
        raise MkreportError(EMPTY_TABLE)
    return table_from(stack.columns(), np.arange(1, stack.rows + 1), reading)


def _records(text: str, request: Request) -> Iterator[dict[str, Any]]:
    values = _values(text)
    first = list(islice(values, 2))
    alone = len(first) == 1 and text.lstrip()[0] == "{"
    for row, record in enumerate(
        _inner_records(first[0], request) if alone else chain(first, values), 1
    ):
        if not isinstance(record, dict):
            raise MkreportError(f"row {row} is {record!r:.60}, and not a record. {_ADVICE}")
        yield record


def _values(text: str) -> Iterator[Any]:
    """The members of an array, or values one after another, with one in memory at a time."""

    def after_space(place: int) -> int:
        return _SPACE.match(text, place).end()  # type: ignore[union-attr]

    decoder, place = json.JSONDecoder(object_pairs_hook=_with_every_value), after_space(0)
    in_array = text.startswith("[", place)
    place = after_space(place + in_array)
    try:
        while place < len(text) and not (in_array and text[place] == "]"):
            value, place = decoder.raw_decode(text, place)
            yield value
            place = after_space(place)
            if in_array and text.startswith(",", place):
                place = after_space(place + 1)
        if in_array and text[place:].strip() != "]":
            raise json.JSONDecodeError("Expecting the array's end, and nothing more", text, place)
    except json.JSONDecodeError as error:
        raise MkreportError(
            f"line {error.lineno} is not valid JSON ({error.msg}, at character {error.colno}). "
            "Correct it, or export the file again."
        ) from error
    except (RecursionError, ValueError) as error:
        raise MkreportError(f"it holds a value too deep or too long to read. {_ADVICE}") from error


def _inner_records(whole: dict[str, Any], request: Request) -> Iterable[Any]:
    """pandas writes {column: {row: value}}, and an API wraps its records, as in {"data": [...]}."""
    columns = [dict(enumerate(v)) if isinstance(v, list) else v for v in whole.values()]
    if request.is_met_by(whole) and all(
        isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns
    ):
        return ({n: c[row] for n, c in zip(whole, columns, strict=True)} for row in columns[0])
    lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) != 1:
        raise MkreportError(
            f"it is one JSON object, and neither a table nor a mkreport results file. {_ADVICE}"
        )
    return lists[0]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"customer": {"age": 40}} has the column customer.age."""
    if dict not in set(map(type, record.values())):
        return record
    flat, waiting = [], list(record.items())[::-1]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(f"{name}.{key}", inner) for key, inner in value.items()][::-1]
        else:
            flat.append((name, value))
    return _with_every_value(flat)


def _with_every_value(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name that recurs is padded, so that it gives a second column of that name."""
    record = dict(pairs)
    if len(record) < len(pairs):
        record, uses = {}, Counter[str]()
        for name, value in pairs:
            check_columns(uses[name])
            record[name + " " * uses[name]] = value
            uses[name] += 1
    return record
