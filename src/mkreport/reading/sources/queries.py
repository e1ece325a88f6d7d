"""The rows of a query, or of the one table that has the target, to a table."""

import hashlib
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from mkreport.errors import MkreportError, listing
from mkreport.reading.formats.columns import (
    Stack,
    column_name,
    row_hashes,
    table_from,
    with_text_codes,
)
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import cells_of
from mkreport.reading.limits import check_columns
from mkreport.reading.sources.postgres import enum_places, read_infinity_as_gap
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.text import tidy

_CELLS_PER_BATCH = 100_000
_STREAM = {"stream_results": True}
_ORDER_BY = re.compile(r"\border\s+by\b", re.IGNORECASE)
# Comments, quoted text and innermost brackets: an ORDER BY within them does not order the rows.
_ASIDE = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'|\"[^\"]*\"|\([^()'\"]*\)", re.DOTALL)


def fetch_table(request: Request, connection: Any) -> Table:
    query, name = request.spec.query, None
    if query is None:
        name = _table_asked_for(connection, request)
        key = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
        ordered = bool(key)
        statement = sa.select(sa.text("*")).select_from(sa.table(name))
        ordering: list[Any] = [sa.column(part) for part in key]
        run = partial(connection.execute, statement.order_by(*ordering), execution_options=_STREAM)
    else:
        ordered = _is_ordered(query)
        # With no parameters, the driver leaves % and :name alone.
        as_written = {**_STREAM, "no_parameters": True}
        run = partial(connection.exec_driver_sql, query, execution_options=as_written)
    read_infinity_as_gap(connection)
    with run() as result:
        columns = _columns(connection, result) if result.returns_rows else []
    if not columns:
        raise MkreportError(
            f"the table {name!r} has no rows."
            if name
            else "the query gave no rows. Check its conditions."
        )
    reading = Reading(
        format="database",
        database=connection.dialect.name,
        table=name and tidy(name),
        query=query and tidy(query),
        # SQLite gives the same file's rows in the same order each time.
        arbitrary_order=not ordered and connection.dialect.name != "sqlite",
    )
    lines = np.arange(1, len(columns[0].text) + 1)
    return table_from(with_text_codes(columns, request.spec.target), lines, reading)


def _table_asked_for(connection: Any, request: Request) -> str:
    inspector = sa.inspect(connection)

    def has_target(name: str) -> bool:
        with suppress(sa.exc.OperationalError):  # a view of a table that is gone
            return request.is_met_by(column["name"] for column in inspector.get_columns(name))
        return False

    tables, views = sorted(inspector.get_table_names()), sorted(inspector.get_view_names())
    with suppress(NotImplementedError):
        views += sorted(inspector.get_materialized_view_names())
    found: list[str] = [name for name in (*tables, *views) if has_target(name)]
    if len(found) == 1:
        return found[0]
    target = request.spec.target
    if found:
        quoted = connection.dialect.identifier_preparer.quote(found[0])
        raise MkreportError(
            f"the tables {listing(found)} each have a column {target!r}. Choose one, as in "
            f"--query 'SELECT * FROM {quoted}'."
        )
    held = f"Its tables are {listing([*tables, *views])}" if tables or views else "None was found"
    raise MkreportError(
        f"no table in the database has a column {target!r}. {held}. Check --target, or give the "
        "rows with --query."
    )


def _columns(connection: Any, result: Any) -> list[Cells]:
    """Nothing if there are no rows. One batch of them is held as Python values at a time."""
    names = [column_name(name, place) for place, name in enumerate(result.keys())]
    check_columns(len(names))
    type_codes = [column[1] for column in result.cursor.description]
    stack: Stack[int] = Stack()
    for batch in result.partitions(_CELLS_PER_BATCH // max(len(names), 20)):
        stack.add(dict(enumerate(map(cells_of, names, zip(*batch, strict=True)))), len(batch))
    enums = enum_places(connection, type_codes)
    return [
        replace(cells, declared="category") if place in enums else cells
        for place, cells in enumerate(stack.columns())
    ]


def _is_ordered(query: str) -> bool:
    count = 1
    while count:
        query, count = _ASIDE.subn(" ", query)
    return _ORDER_BY.search(query) is not None


def rows_digest(table: Table) -> str:
    """Where the order of the rows is arbitrary, a change of order alone is no change."""
    rows = row_hashes(table)
    digest = hashlib.sha256(ascii([(c.name, c.declared) for c in table.columns]).encode())
    digest.update((np.sort(rows) if table.reading.arbitrary_order else rows).tobytes())
    return digest.hexdigest()
