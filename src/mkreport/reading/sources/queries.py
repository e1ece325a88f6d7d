"""The rows of a query, or of the one table that has the target, to a table."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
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
from mkreport.reading.limits import LARGEST_EXACT, check_columns
from mkreport.reading.sources.statements import check_only_reads, ordering_terms
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.text import tidy

_CELLS_PER_BATCH = 100_000
_STREAM = {"stream_results": True}
# The codes by which each server names its types: date, timestamp and the like, and BIT.
_POSTGRESQL_DATES = (1082, 1114, 1184)
_MYSQL_TYPES = {7: "date", 10: "date", 12: "date", 16: "bits"}
# How PostgreSQL ends an open period, and how MySQL writes an unknown date.
_NO_DATE = ("infinity", "-infinity", "0000-00-00")


def fetch_table(request: Request, connection: Any) -> Table:
    query, name, dialect = request.spec.query, None, connection.dialect
    if query is None:
        name = _table_asked_for(connection, request)
        order = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
        statement = sa.select(sa.text("*")).select_from(sa.table(name))
        key: list[Any] = [sa.column(part) for part in order]
        run = partial(connection.execute, statement.order_by(*key), execution_options=_STREAM)
    else:
        check_only_reads(query, dialect)
        order = ordering_terms(query, dialect)
        # With no parameters, the driver leaves % and :name alone.
        as_written = {**_STREAM, "no_parameters": True}
        run = partial(connection.exec_driver_sql, query, execution_options=as_written)
    types = _special_types(connection)
    with run() as result:
        try:
            columns = _columns(result, types, request.spec.target) if result.returns_rows else []
        except BaseException:
            _hang_up(connection, result.cursor)
            raise
    if not columns:
        raise MkreportError(
            f"the table {name!r} has no rows."
            if name
            else "the query gave no rows. Check its conditions."
        )
    reading = Reading(
        format="database",
        database=dialect.name,
        table=name and tidy(name),
        query=query and tidy(query),
    )
    table = table_from(columns, np.arange(1, len(columns[0].text) + 1), reading)
    # SQLite gives the same file's rows in the same order each time.
    if dialect.name == "sqlite" or (name and order):
        return table
    places = {str(place): cells.name for place, cells in enumerate(columns, 1)}
    return _in_stable_order(table, [places.get(term, term) for term in order], request.spec.target)


def _hang_up(connection: Any, cursor: Any) -> None:
    """Closing MySQL's cursor in the usual way would fetch all the rows that are left."""
    with suppress(AttributeError):
        cursor._result.unbuffered_active = False  # PyMySQL would try even with no connection
    connection.invalidate()


def _table_asked_for(connection: Any, request: Request) -> str:
    inspector = sa.inspect(connection)

    def has_target(name: str) -> bool:
        try:
            return request.is_met_by(column["name"] for column in inspector.get_columns(name))
        except (sa.exc.OperationalError, sa.exc.UnreflectableTableError):
            if connection.invalidated:
                raise
            return False  # a view of a table that is gone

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


def _special_types(connection: Any) -> dict[Any, str]:
    """The types whose values the driver gives as mere text or bytes, by their codes."""
    if connection.dialect.name in ("mysql", "mariadb"):
        return _MYSQL_TYPES
    if connection.dialect.name != "postgresql":
        return {}
    _read_dates_as_text(connection)
    enums = connection.exec_driver_sql("SELECT oid FROM pg_type WHERE typtype = 'e'").scalars()
    return dict.fromkeys(enums, "category") | dict.fromkeys(_POSTGRESQL_DATES, "date")


def _read_dates_as_text(connection: Any) -> None:
    """Have PostgreSQL's dates arrive as it exports them, with their offsets and infinities."""
    connection.exec_driver_sql("SET LOCAL DateStyle = ISO")
    own, driver = connection.connection.driver_connection, connection.dialect.loaded_dbapi
    if connection.dialect.driver == "psycopg":
        text = own.adapters.get_loader(own.adapters.types["text"].oid, 0)
        for code in _POSTGRESQL_DATES:
            own.adapters.register_loader(code, text)
    elif connection.dialect.driver == "psycopg2":
        text = driver.extensions.new_type(_POSTGRESQL_DATES, "DATES", lambda value, _: value)
        driver.extensions.register_type(text, own)


def _columns(result: Any, types: dict[Any, str], target: str) -> list[Cells]:
    """Nothing if there are no rows. One batch of them is held as Python values at a time."""
    names = [column_name(name, place) for place, name in enumerate(result.keys())]
    check_columns(len(names))
    kinds = [types.get(column[1]) if types else None for column in result.cursor.description]
    stack: Stack[int] = Stack()
    long_numbers = set()
    for batch in result.partitions(_CELLS_PER_BATCH // max(len(names), 20)):
        parts = {}
        for place, values in enumerate(zip(*batch, strict=True)):
            cells = _cells(names[place], values, kinds[place])
            if _has_long_numbers(cells, values):
                long_numbers.add(place)
                cells = cells_of(cells.name, [_digits(value) for value in values])
            parts[place] = cells
        stack.add(parts, len(batch))
    columns = with_text_codes(stack.columns(), target)
    return [
        # As in a CSV file, every digit is kept until they prove to be ids or amounts.
        replace(cells.as_text, declared=None) if place in long_numbers else cells
        for place, cells in enumerate(columns)
    ]


def _cells(name: str, values: Sequence[Any], kind: str | None) -> Cells:
    if kind == "category":
        return replace(cells_of(name, values), declared="category")
    if kind == "date":
        texts = [None if v is None or str(v).startswith(_NO_DATE) else str(v) for v in values]
        return replace(cells_of(name, texts), declared="date")
    if not {bytes, bytearray, memoryview}.isdisjoint(map(type, values)):
        read = int.from_bytes if kind == "bits" else _binary_text
        values = [read(v) if isinstance(v, bytes | bytearray | memoryview) else v for v in values]
    return cells_of(name, values)


def _binary_text(value: Any) -> str:
    """The text that the bytes spell, or else their hexadecimal digits."""
    text = bytes(value).decode(errors="surrogateescape")
    return text if text.isprintable() else f"\\x{value.hex()}"


def _has_long_numbers(cells: Cells, values: Sequence[Any]) -> bool:
    """Whether they are exact numbers, some with more digits than a float holds."""
    numbers = cells.native if cells.declared == "number" else None
    all_fit = numbers is not None and not np.any(np.abs(numbers) >= LARGEST_EXACT)
    if all_fit or not set(map(type, values)) <= {int, Decimal, type(None)}:
        return False
    return any(LARGEST_EXACT <= abs(float(value or 0)) < np.inf for value in values)


def _digits(number: int | Decimal | None) -> str | None:
    if number is None:
        return None
    text = f"{Decimal(number):f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def _in_stable_order(table: Table, ordered_by: Sequence[str], target: str) -> Table:
    """Order the rows that the query leaves unordered by their values, so that folds repeat."""
    keys = tuple(filter(None, map(table.get, ordered_by)))
    if len(keys) < len(ordered_by) or not table.columns:
        return table  # which rows tie on an expression is not known
    hashes = row_hashes(replace(table, columns=keys))
    ties = np.cumsum(hashes != np.roll(hashes, 1))
    # Sorting by a measurement would put a trend in the rows, so only an id sorts them.
    ids = (c.native for c in table.columns if _numbers_the_rows(c) and c is not table.get(target))
    within = next(ids, None)
    return table.take(np.lexsort((row_hashes(table) if within is None else within, ties)))


def _numbers_the_rows(cells: Cells) -> bool:
    values = cells.native
    if values is None or cells.declared != "number" or not np.all(np.floor(values) == values):
        return False
    return len(np.unique(values)) == len(values)


def rows_digest(table: Table) -> str:
    digest = hashlib.sha256(ascii([(c.name, c.declared) for c in table.columns]).encode())
    digest.update(row_hashes(table).tobytes())
    return digest.hexdigest()
