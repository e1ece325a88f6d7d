"""A database as a source, whose host and password go nowhere."""

import json
import os
import signal
import socket
import sys
import threading
import tomllib
import traceback
from pathlib import Path

import pytest
import sqlalchemy as sa

import mkreport
from mkreport import MkreportError
from mkreport.reading import limits
from mkreport.reading.sources.connection import within_connection
from mkreport.spec.locations import database_name, expanded, in_command, shown
from tests.reading.savers import sqlite_of, table_in
from tests.support import cli, numbers, read

pytestmark = pytest.mark.slow

QUICK = ("-t", "y", "-m", "ols", "--repeats", "1", "-f", "json")


@pytest.fixture
def sales_database(postgres):
    url, engine = postgres
    numbers(40).to_sql("sales", engine, index_label="id")
    return url, engine


@pytest.fixture
def either(database):
    numbers(40).to_sql("sales", database.engine, index=False)
    return database.url


def secrets_in(url):
    parts = sa.make_url(url)
    return parts.password, parts.host, str(parts.port)


def test_the_query_is_passed_as_written(either):
    query = "SELECT a, y, ':name ${HOME} %s' AS note FROM sales WHERE region LIKE '%th' -- ?\n;"
    table = table_in(either, query=query)
    assert len(table) == (numbers(40).region != "west").sum()
    assert table.get("note").shown(0) == ":name ${HOME} %s"


def test_sqlite_leaves_no_file_behind():
    source = sqlite_of(sales=numbers(40))
    for query in ("VACUUM INTO 'copy.db'", "ATTACH 'other.db' AS other"):
        with pytest.raises(MkreportError, match="only reads"):
            read(source, query=query)
    with pytest.raises(MkreportError, match="no such SQLite file"):
        read("sqlite:///typo.db")
    assert [path.name for path in Path().iterdir()] == [source]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": "SELECT * FROM sails"}, r"sails.*Check the query\.$"),
        ({"query": "SELECT * FROM sales WHERE y < 0"}, "the query gave no rows"),
        ({"target": "z"}, "no table in the database has a column 'z'. Its tables are 'sales'"),
    ],
)
def test_a_bad_request_gets_one_message(either, options, message):
    with pytest.raises(MkreportError, match=message):
        read(either, **options)


def test_two_tables_with_the_target_need_a_query():
    source = sqlite_of(**{"old sales": numbers(30), "sales": numbers(40)})
    with pytest.raises(MkreportError, match="'old sales', 'sales' each have") as raised:
        read(source)
    assert read(source, query=str(raised.value).split("'")[-2]).summary.rows_read == 30


def test_a_query_needs_a_database(sales):
    with pytest.raises(MkreportError, match="a query needs a database"):
        read(sales, query="SELECT 1")


def test_rows_past_the_limit_are_not_fetched(either, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 1_000_000)
    many = "SELECT s.y, t.a FROM sales s, sales t, sales u, sales v, sales w, sales x"
    with pytest.raises(MkreportError, match="limit of 2 GB"):
        read(either, query=many)


def test_typed_columns_keep_their_types(sales_database):
    query = """SELECT y, replace(a::text, '.', ',') AS comma, (1.125 + id)::numeric(6, 3) AS rate,
        b > 0 AS flag, timestamptz '2024-01-01 00:00+02' + id * interval '1 day' AS stamp,
        id * interval '90 seconds' AS wait, 9007199254740993 + id % 2 AS code, s.id, t.id
        FROM sales s JOIN (SELECT id AS key FROM sales) k ON key = id
        JOIN LATERAL (SELECT key AS id) t USING (id) ORDER BY s.id"""
    table = table_in(sales_database[0], query=query)
    assert [cells.shown(1) for cells in table.columns[2:]] == [
        *("2.125", "True", "2024-01-01 22:00:00+00", "90", "9007199254740994", "1")
    ]
    kinds = [table.get(name).declared for name in ("rate", "stamp", "wait")]
    assert kinds == ["number", "date", "duration"]
    rate = read(sales_database[0], query=query, features=["rate", "comma"]).summary.features
    assert {feature.name: feature.quartiles[1] for feature in rate}["rate"] == 20.625


def test_digits_stored_as_text_are_codes_unless_everything_is_text():
    frame = numbers(40).assign(branch=["10", "20", "30", "40"] * 10)
    for stored, kind in ((frame, "category"), (frame.astype(str), "number")):
        kinds = {f.name: f.kind for f in read(sqlite_of(sales=stored)).summary.features}
        assert (kinds["a"], kinds["branch"]) == ("number", kind)


def test_sqlite_text_need_not_be_unicode():
    query = "SELECT a, y, CAST(x'5afc72' AS TEXT) AS town FROM sales"
    assert table_in(sqlite_of(sales=numbers(40)), query=query).get("town").shown(0) == "Z\ufffdr"


def test_an_endless_query_can_be_stopped(request):
    # A shell starts a job in the background with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    source = sqlite_of(sales=numbers(40))
    endless = "WITH RECURSIVE n(y) AS (VALUES (1) UNION ALL SELECT y FROM n) SELECT sum(y) FROM n"

    def interrupt_soon(connection):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        connection.exec_driver_sql(endless).all()

    with pytest.raises(KeyboardInterrupt):
        within_connection(Path(source), interrupt_soon)


def test_if_changed_goes_by_the_rows_read():
    def builds():
        return "Unchanged" not in cli("t.db", *QUICK, "--if-changed").stdout

    sqlite_of(sales=numbers(40))
    assert builds()
    sqlite_of(other=numbers(40)[["a"]])
    assert not builds()
    sqlite_of(sales=numbers(40).replace({"west": "east"}))
    assert builds()


def test_a_build_gives_no_secret_away(sales_database, monkeypatch):
    url = sales_database[0]
    done = cli(url, *QUICK, "-f", "html", "--history", "--verbose")
    printed = cli(url, *QUICK, "--print-spec").stdout
    files = [path for path in Path("reports").rglob("*") if path.is_file()]
    texts = [done.output, printed, *map(str, files), *(path.read_text("utf-8") for path in files)]
    assert done.exit_code == 0
    assert any(path.suffix == ".html" for path in files)
    assert not [s for s in secrets_in(url)[:2] for text in texts if s in text]
    first = json.loads(Path(f"reports/{url.rpartition('/')[2]}.json").read_bytes())
    assert first["command"].startswith("mkreport '${DATABASE_URL}'")
    monkeypatch.setenv("DATABASE_URL", url)
    Path("again.toml").write_text(printed, encoding="utf-8")
    for source in ("again.toml", "${DATABASE_URL}"):
        assert read(source).summary.fingerprint == first["data"]["fingerprint"]


def assert_refused_discreetly(url, message, secrets, *flags):
    done = cli(url, *(flags or QUICK), "--verbose")
    assert message in done.stderr.splitlines()[-1]
    assert done.exit_code != 0
    assert not [secret for secret in secrets if secret in done.output]


def test_a_refusal_gives_no_secret_away(sales_database):
    url = sales_database[0]
    password, host, _ = secrets_in(url)
    wrong = url.replace(password, "hunter2")
    assert_refused_discreetly(wrong, "refused the login", ["hunter2", host])
    assert_refused_discreetly(url + "x", "no database of that name", [password, host])
    query = f"SELECT '{host}'::int"
    assert_refused_discreetly(url, "Check the query", [password, host], *QUICK, "--query", query)
    with pytest.raises(MkreportError) as raised:
        mkreport.analyze(database=wrong, target="y")
    assert raised.value.__context__ is None
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ann:hunter2@{}/sales", "could not be reached"),
        ("postgres://ann@{}/sales?password=hunter2", "could not be reached"),
        ("postgresql://ann:p@hunter2@{}/sales", "%40"),
        ("postgresql://ann:hunter2@{}x/sales", "URL cannot be read"),
        ("postgresql:/ann:hunter2@{}/sales", "should look like"),
        ("ann:hunter2@{}/sales", "should look like"),
        ("nosuch://ann:hunter2@{}/sales", "no driver for 'nosuch'"),
        ("mysql+pymysql://ann:hunter2@{}/sales", "provides 'pymysql'"),
    ],
)
def test_a_faulty_url_gives_no_secret_away(url, message, closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    url = url.format(f"127.0.0.1:{closed_port}")
    assert_refused_discreetly(url, message, ["hunter2", "127.0.0.1"])


def test_nor_does_a_faulty_spec_or_command(closed_port, monkeypatch):
    url, secrets = f"postgresql://ann:hunter2@127.0.0.1:{closed_port}/s", ["hunter2", "127.0.0.1"]
    assert_refused_discreetly(url, "no target", secrets, "-f", "json")
    assert_refused_discreetly(url, "both be named 's'", secrets, url, *QUICK)
    for line, message in ((f'path = "{url}"', "key database"), (f'database = ["{url}"]', "text")):
        Path("s.toml").write_text(f"[data]\n{line}\n")
        assert_refused_discreetly("s.toml", message, secrets)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    missing = url.replace("postgresql", "postgresql+psycopg")
    assert_refused_discreetly(missing, "extra 'postgres'", secrets)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("postgresql://ann:pw@db.internal:5432/sales?sslmode=require", "sales"),
        ("postgresql://db.internal", "database"),
        ("postgresql://ann:a/b@db.internal", "database"),
        ("postgresql://ann:a/b?c@db.internal/sales", "database"),
        ("mssql+pyodbc:///?odbc_connect=SERVER%3Ddb.internal%3BPWD%3Dpw", "database"),
    ],
)
def test_a_url_is_named_by_its_database_alone(url, name):
    assert (database_name(url), shown(url), in_command(url)) == (name, name, "${DATABASE_URL}")


def test_variables_are_read_in_the_database_key_alone(monkeypatch):
    url = "postgresql://ann:${PW}@${DB_HOST}/sales"
    monkeypatch.setenv("PW", "p@ss/word")
    monkeypatch.delenv("DB_HOST", raising=False)
    with pytest.raises(MkreportError, match="DB_HOST is not set"):
        expanded(url)
    monkeypatch.setenv("DB_HOST", "db:5433")
    assert secrets_in(expanded(url)) == ("p@ss/word", "db", "5433")
    printed = tomllib.loads(cli(url, "-t", "${PW}", "--print-spec").stdout)["data"]
    assert printed == {"database": url, "target": "${PW}"}


def test_a_sqlite_url_in_a_spec_is_relative_to_it():
    Path("specs").mkdir()
    sqlite_of("specs/shop #1.db", sales=numbers(40))
    Path("specs/s.toml").write_text('[data]\ndatabase = "sqlite:///shop #1.db"\ntarget = "y"\n')
    summary = read("specs/s.toml").summary
    assert (summary.source, summary.reading.table) == ("shop #1.db", "sales")
    Path("again.toml").write_text(cli("specs/s.toml", "--print-spec").stdout, encoding="utf-8")
    assert read("again.toml").summary.fingerprint == summary.fingerprint
