"""A database gives what its CSV export does, in a stable order, and is never read in part."""

import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from mkreport import MkreportError
from mkreport.progress import Progress
from mkreport.reading.sources import connection, queries
from mkreport.reading.sources.opening import source_of
from tests.reading.savers import sqlite_of, table_in
from tests.support import cli, job_of, numbers, read

on_servers = pytest.mark.parametrize("database", ["psycopg", "psycopg2", "mariadb"], indirect=True)
on_postgresql = pytest.mark.parametrize("database", ["psycopg", "psycopg2"], indirect=True)


def features_of(source, **options):
    return {c.name: (c.values.tolist(), c.levels) for c in read(source, **options).features}


@on_servers
def test_long_numbers_keep_their_digits_as_in_a_csv_export(database, monkeypatch):
    monkeypatch.setattr(queries, "_CELLS_PER_BATCH", 200)  # the first batch has no long number
    ids = [str(row if row < 10 else 12345678901234567000 + 7 * row) for row in range(60)]
    frame = numbers(60).assign(
        customer_id=ids, wei=[f"{row % 17 + 1}{'0' * 18}" for row in range(60)]
    )
    frame.loc[45:, "y"] = None  # the rows to predict
    frame.to_sql("sales", database.engine, index_label="id")
    query = """SELECT a, y, CAST(customer_id AS decimal(22, 2)) AS customer_id,
        CAST(wei AS decimal(30)) AS wei FROM sales ORDER BY id"""
    frame[["a", "y", "customer_id", "wei"]].to_csv("export.csv", index=False)
    assert features_of(database.url, query=query) == features_of("export.csv")
    flags = ("-t", "y", "-m", "ols", "-f", "json", "--name", "r", "--query", query)
    assert cli(database.url, *flags, "--predict", database.url).exit_code == 0
    (predictions,) = Path("reports").glob("*.csv")
    assert list(pd.read_csv(predictions, dtype=str).customer_id) == ids[45:]


def test_mariadbs_bits_bytes_and_zero_dates(mariadb):
    url, engine = mariadb
    with engine.connect() as writer:
        writer.exec_driver_sql(
            "CREATE TABLE t (id int PRIMARY KEY, y bit(1), wide bit(9), day date, raw varbinary(4))"
        )
        writer.exec_driver_sql(
            """INSERT INTO t VALUES (1, 0, 300, '0000-00-00', 'ab'), (2, 1, 49, '2024-01-31',
            x'00ff'), (3, NULL, NULL, NULL, NULL)"""
        )
    table = table_in(url)
    assert [cells.as_typed() for cells in table.columns[1:]] == [
        *(["0", "1", ""], ["300", "49", ""], ["", "2024-01-31", ""], ["ab", r"\x00ff", ""])
    ]
    assert table.get("day").declared == "date"


@on_postgresql
def test_postgresqls_enums_infinities_bytes_and_materialized_views(database):
    database.run(
        "CREATE TYPE size AS ENUM ('1.5', '2.5')",
        r"""CREATE MATERIALIZED VIEW "50% :off" AS SELECT id, id AS y, '1.5'::size,
        '\x00ff'::bytea AS raw, CASE id WHEN 0 THEN 'infinity' ELSE date '2024-01-31' END AS ended
        FROM generate_series(0, 1) id""",
    )
    table = table_in(database.url)
    assert (table.reading.table, table.get("size").declared) == ("50% :off", "category")
    assert table.get("ended").as_typed() == ["", "2024-01-31"]
    assert table.get("raw").as_typed() == [r"\x00ff"] * 2


@on_postgresql
@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
def test_times_with_a_zone_are_read_as_their_csv_export_is(database, zone):
    name = database.engine.url.database
    database.run(f"ALTER DATABASE {name} SET timezone = '{zone}'")
    query = """SELECT timestamptz '2024-03-01 00:00+00' + n * interval '7 hours' AS seen,
        sin(n) AS y FROM generate_series(0, 99) n ORDER BY 1"""
    with database.engine.connect() as writer:
        cursor = writer.connection.driver_connection.cursor()
        with cursor.copy(f"COPY ({query}) TO STDOUT CSV HEADER") as copy:
            Path("export.csv").write_bytes(b"".join(copy))
    database.run(f"ALTER DATABASE {name} SET datestyle = German")
    found = features_of(database.url, query=query)
    assert found == features_of("export.csv")
    moments = pd.date_range("2024-03-01", periods=100, freq="7h", tz="UTC").tz_convert(zone)
    assert np.floor(found["seen (hour)"][0]).tolist() == list(moments.hour)


@on_servers
def test_the_order_in_which_rows_are_stored_changes_nothing(database):
    frame = numbers(60).rename_axis("id").reset_index()

    def rows(query):
        job = job_of(database.url, query=query)
        source = source_of(job)
        digest = source.digest(job.spec, Progress())
        return digest, source.read(job.spec, Progress()).get("y").native.tolist()

    whole, no_id = "SELECT * FROM sales", "SELECT y, region FROM sales"
    asked = {
        "table": None,
        "no id": no_id,
        "inner": f"SELECT y FROM ({whole} ORDER BY a LIMIT 99) s",
        "ties": f"{no_id} ORDER BY region DESC LIMIT 99",
        "place": f"{no_id} ORDER BY 2 DESC;",
        "unseen": f"{no_id} ORDER BY a",
        "bracketed": f"({no_id} ORDER BY abs(a) LIMIT 99)",
    }
    seen = []
    for seed in (1, 2):
        stored = frame.sample(frac=1, random_state=seed)
        stored.to_sql("sales", database.engine, index=False, if_exists="replace")
        seen.append({name: rows(query) for name, query in asked.items()})
    assert seen[0] == seen[1]
    ys = {name: found for name, (_, found) in seen[0].items()}
    assert ys["table"] == list(frame.y)
    assert ys["unseen"] == list(frame.sort_values("a").y)
    assert ys["bracketed"] == list(frame.sort_values("a", key=abs).y)
    assert sorted(ys["no id"]) == sorted(frame.y)
    assert abs(np.corrcoef(ys["no id"], range(60))[0, 1]) < 0.4
    regions = list(frame.set_index("y").region[ys["ties"]])
    assert regions == sorted(frame.region, reverse=True)


def test_an_error_is_not_judged_by_the_names_in_it(database):
    database.run("CREATE TABLE t (y int)")
    for name in ("connection", "server_id", "read_only", "malformed", "attached"):
        with pytest.raises(
            MkreportError, match=rf"^the database could not give .*{name}.*query\.$"
        ):
            table_in(database.url, query=f"SELECT {name} FROM t")


@on_servers
def test_a_lost_connection_is_called_that(database):
    own_end = {
        "postgresql": "SELECT pg_terminate_backend(pg_backend_pid())",
        "mariadb": "KILL CONNECTION_ID()",
    }[database.engine.dialect.name]

    def cut_off(reader):
        with pytest.raises(sa.exc.DBAPIError) as raised:
            reader.exec_driver_sql(own_end)
        if raised.value.connection_invalidated:
            raise raised.value
        reader.exec_driver_sql("SELECT 1")

    with pytest.raises(MkreportError, match="connection to the database was lost"):
        connection.within_connection(database.url, cut_off)


def test_a_view_of_a_dropped_table_is_passed_over(database):
    database.run("CREATE TABLE t (y int)", "INSERT INTO t VALUES (1)", "CREATE TABLE old (z int)")
    cascade = " CASCADE" * (database.engine.dialect.name == "postgresql")
    database.run("CREATE VIEW stale AS SELECT z FROM old", f"DROP TABLE old{cascade}")
    assert table_in(database.url).reading.table == "t"


def test_a_locked_sqlite_file_is_called_that(monkeypatch):
    monkeypatch.setattr(connection, "_LOCK_SECONDS", 0)
    with closing(sqlite3.connect(sqlite_of(sales=numbers(40)))) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(MkreportError, match="locked by a program that is writing"):
            table_in("t.db")


def test_a_sqlite_file_is_never_read_in_part():
    whole = Path(sqlite_of(sales=numbers(400))).read_bytes()
    cut = [whole[:-lost] for lost in (1, 9, 700, 3000, 4096, 5000)]
    zeroed = [whole[:-lost] + bytes(lost) for lost in (700, 3000, 4096)]
    for content in (*cut, *zeroed):
        Path("t.db").write_bytes(content)
        with pytest.raises(MkreportError, match="SQLite file is damaged"):
            table_in("t.db")


def test_a_sound_sqlite_file_is_not_called_damaged():
    with closing(sqlite3.connect(sqlite_of("100% ü?.db", sales=numbers(40)))) as writer:
        writer.create_collation("local", lambda one, other: (one > other) - (one < other))
        writer.executescript(
            """CREATE INDEX towns ON sales (region COLLATE local); PRAGMA journal_mode = WAL;
            INSERT INTO sales SELECT s.* FROM sales s, sales t;"""
        )
        # The new rows are still in the write-ahead log.
        assert len(table_in("100% ü?.db")) == 40 + 40 * 40


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/data/a #1.db"), "file:///data/a%20%231.db"),
        (PureWindowsPath(r"C:\data\a.db"), "file:///C:/data/a.db"),
        (PureWindowsPath(r"\\files\team\a.db"), "file:////files/team/a.db"),
    ],
)
def test_a_sqlite_uri_names_no_host(path, uri):
    assert connection.sqlite_uri(path) == f"{uri}?mode=ro"
