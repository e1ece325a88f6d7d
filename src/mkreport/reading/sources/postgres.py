"""What PostgreSQL's own types need."""

from collections.abc import Iterable
from typing import Any


def read_infinity_as_gap(connection: Any) -> None:
    """History tables end their open periods at 'infinity', which no Python date can hold."""
    if connection.dialect.driver != "psycopg":
        return
    adapters = connection.connection.driver_connection.adapters
    for name in ("date", "timestamp", "timestamptz"):
        adapters.register_loader(name, _finite(adapters.get_loader(adapters.types[name].oid, 0)))


def _finite(usual: Any) -> Any:
    from psycopg.adapt import Loader

    class Finite(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._load = usual(oid, context).load

        def load(self, data: Any) -> Any:
            return None if data[-8:] == b"infinity" else self._load(data)

    return Finite


def enum_places(connection: Any, type_codes: Iterable[Any]) -> set[int]:
    """Which columns of a result are enums. The driver gives their values as plain text."""
    if connection.dialect.name != "postgresql":
        return set()
    enums = set(connection.exec_driver_sql("SELECT oid FROM pg_type WHERE typtype = 'e'").scalars())
    return {place for place, code in enumerate(type_codes) if code in enums}
