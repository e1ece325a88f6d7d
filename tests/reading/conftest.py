import os
import uuid
from dataclasses import dataclass

import pytest
import sqlalchemy as sa

from mkreport.progress import Progress


def _empty_database(server, driver):
    """The URL of an empty database of this test's own, and an engine that writes to it."""
    found = os.environ.get(f"MKREPORT_TEST_{server.upper()}")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs scripts/with-databases.sh")
    name = f"sales_{uuid.uuid4().hex[:8]}"
    url = sa.make_url(found).set(drivername=f"{server}+{driver}")
    settings = {"isolation_level": "AUTOCOMMIT", "poolclass": sa.NullPool}
    with sa.create_engine(url, **settings).connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        engine = sa.create_engine(url.set(database=name), **settings)
        yield f"{found.rpartition('/')[0]}/{name}", engine
        admin.exec_driver_sql(f"DROP DATABASE {name}" + " WITH (FORCE)" * (server == "postgresql"))


@pytest.fixture
def postgres():
    yield from _empty_database("postgresql", "psycopg")


@pytest.fixture
def mariadb():
    yield from _empty_database("mariadb", "pymysql")


@dataclass
class Database:
    """`url` is for mkreport, and `engine` can write."""

    url: str
    engine: sa.Engine

    def run(self, *statements):
        """The last statement's rows."""
        with self.engine.connect().execution_options(no_parameters=True) as connection:
            for statement in statements:
                result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None


@pytest.fixture(params=["sqlite", "psycopg", "psycopg2", "mariadb"])
def database(request):
    """An empty database, reached through each tested driver in turn."""
    if request.param == "sqlite":
        settings = {"isolation_level": "AUTOCOMMIT", "poolclass": sa.NullPool}
        return Database("t.db", sa.create_engine("sqlite:///t.db", **settings))
    url, engine = request.getfixturevalue("mariadb" if request.param == "mariadb" else "postgres")
    return Database(url.replace("postgresql:", f"postgresql+{request.param}:"), engine)


class Listener(Progress):
    def __init__(self):
        self.notices = []

    def notice(self, message):
        self.notices.append(message)


@pytest.fixture
def heard():
    """A `Progress` that keeps its notices."""
    return Listener()
