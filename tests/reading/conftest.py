import os
import uuid

import pytest
import sqlalchemy as sa

from mkreport.progress import Progress


@pytest.fixture
def postgres():
    """The URL of an empty database of this test's own, and an engine that writes to it."""
    server = os.environ.get("MKREPORT_TEST_DATABASE")
    if not server:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs scripts/with-postgres.sh")
    name = f"sales_{uuid.uuid4().hex[:8]}"
    url = sa.make_url(server).set(drivername="postgresql+psycopg")
    settings = {"isolation_level": "AUTOCOMMIT", "poolclass": sa.NullPool}
    with sa.create_engine(url, **settings).connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        engine = sa.create_engine(url.set(database=name), **settings)
        yield f"{server.rpartition('/')[0]}/{name}", engine
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


class Listener(Progress):
    def __init__(self):
        self.notices = []

    def notice(self, message):
        self.notices.append(message)


@pytest.fixture
def heard():
    """A `Progress` that keeps its notices."""
    return Listener()
