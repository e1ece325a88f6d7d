"""No query changes a database, and a query that only reads is never mistaken for one that does."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from mkreport import MkreportError
from mkreport.reading.sources.connection import within_connection
from mkreport.reading.sources.statements import check_only_reads
from tests.reading.savers import table_in

SET_UP = {
    "sqlite": ["CREATE TABLE t (y int)"],
    "postgresql": [
        "CREATE TABLE t (y int)",
        "CREATE SEQUENCE s",
        "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM t RETURNING 1' LANGUAGE sql",
        "CREATE PROCEDURE clear() AS 'BEGIN DELETE FROM t; COMMIT; END' LANGUAGE plpgsql",
    ],
    "mariadb": [
        "CREATE TABLE t (y int) ENGINE = MyISAM",  # which no rollback restores
        "CREATE SEQUENCE s NOCACHE",
        "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END",
        """CREATE FUNCTION unlock_and_wipe() RETURNS int
        BEGIN SET SESSION tx_read_only = 0; DELETE FROM t; RETURN 1; END""",
        "CREATE PROCEDURE clear() BEGIN SET SESSION tx_read_only = 0; COMMIT; TRUNCATE t; END",
    ],
}
STATE = {
    "sqlite": ["PRAGMA user_version", "PRAGMA journal_mode"],
    "postgresql": ["TABLE s", "SELECT count(*) FROM pg_largeobject_metadata"],
    "mariadb": ["SELECT * FROM s", "SELECT @@GLOBAL.max_error_count"],
}
WRITES = [
    *("DELETE FROM t", "DELETE FROM t RETURNING *", "UPDATE t SET y = 0", "DROP TABLE t"),
    *("INSERT INTO t SELECT * FROM t", "TRUNCATE t", "ALTER TABLE t ADD z int"),
    *("CREATE TABLE u AS SELECT * FROM t", "ALTER TABLE t RENAME TO u", "SELECT * INTO u FROM t"),
    "-- SELECT\nDROP TABLE t",
    "SELECT * FROM t; COMMIT; DELETE FROM t; COMMIT",
    "SELECT ';' FROM t -- it's all\n; COMMIT; DROP TABLE t; COMMIT; SELECT ''",
    "COMMIT; DROP TABLE t",
    "WITH one AS (SELECT 1) UPDATE t SET y = 0",
    "WITH one AS (SELECT 1) UPDATE t AS old SET y = 0 RETURNING y",
    "WITH gone AS (DELETE FROM t RETURNING y) SELECT * FROM gone",
    *("SELECT wipe() AS y", "CALL clear()"),
]
OWN_WRITES = {
    "sqlite": [
        *("PRAGMA user_version = 7", "PRAGMA journal_mode = WAL", "VACUUM", "ANALYZE"),
        *("VACUUM INTO '{file}'", "ATTACH '{file}' AS other"),
        "PRAGMA query_only = OFF; DELETE FROM t",
    ],
    "postgresql": [
        *("SELECT nextval('s') AS y", "SELECT setval('s', 9) AS y", "COPY t TO '{file}'"),
        *("DO $$ BEGIN DELETE FROM t; END $$", "EXPLAIN ANALYZE DELETE FROM t"),
        "SET TRANSACTION READ WRITE; DELETE FROM t; COMMIT",
        "SELECT set_config('transaction_read_only', 'off', true), wipe() AS y",
        r"SELECT 'C:\' AS y; COMMIT; DROP TABLE t; COMMIT; SELECT ''",
        r"SELECT E'it\'s' AS y; COMMIT; DROP TABLE t; COMMIT; SELECT ''",
        "SELECT $a$it's$a$ AS y; COMMIT; DROP TABLE t; COMMIT; SELECT ''",
        "SELECT 1 /* /* old */ it's gone */; COMMIT; DROP TABLE t; COMMIT; SELECT ''",
    ],
    "mariadb": [
        *("SELECT NEXTVAL(s) AS y", "SELECT NEXT VALUE FOR s AS y", "SELECT SETVAL(s, 9) AS y"),
        *("SELECT * FROM t INTO OUTFILE '{file}'", "SELECT 1 INTO DUMPFILE '{file}'"),
        *("SELECT unlock_and_wipe() AS y", "SET GLOBAL max_error_count = 7", "RENAME TABLE t TO u"),
        *("SET STATEMENT tx_read_only = 0 FOR DROP TABLE t", "EXECUTE IMMEDIATE 'DROP TABLE t'"),
        "BEGIN NOT ATOMIC SET tx_read_only = 0; COMMIT; DROP TABLE t; END",
        "/*!50000 DROP TABLE t */",
        "SELECT * FROM t /*!50000 INTO OUTFILE '{file}' */",
        r"SELECT 'it\'s' FROM t INTO OUTFILE '{file}'",
        "SELECT y--1 FROM t INTO OUTFILE '{file}'",
        "SELECT y FROM t # it's all\nINTO OUTFILE '{file}'",
    ],
}
READS = [
    "/* DROP; */ -- INTO;\n select y, 'a; it''s into' AS \"into\" FROM t ; -- done; really\n",
    "WITH updated AS (SELECT y, replace('a', 'a', 'b') AS deleted FROM t) SELECT * FROM updated",
]
OWN_READS = {
    "sqlite": [r"SELECT y, 'C:\' AS [a;b], ';' AS `into` FROM t"],
    "postgresql": [
        *("TABLE t", "(SELECT y FROM t) UNION (SELECT y FROM t)"),
        r"SELECT y, 'C:\' AS a, ';' AS b, E'it\'s;' AS c, $$;$$ AS d, 5 # 1 AS delete FROM t",
    ],
    "mariadb": [
        "SELECT y, TRUNCATE(y, 1), INSERT('ab', 1, 1, 'c') AS `into` FROM t # into;",
        r"""SELECT y, 'it\'s;' AS a, "b\";" AS b FROM t""",
    ],
}


@pytest.fixture
def dialect(database):
    name = database.engine.dialect.name
    database.run(*SET_UP[name], "INSERT INTO t VALUES (1), (2), (3)")
    return name


def state_of(database, dialect):
    rows = [database.run(query) for query in ("SELECT * FROM t", *STATE[dialect])]
    return rows, sa.inspect(database.engine).get_table_names()


def test_no_query_changes_a_database(database, dialect):
    # Each server's own folder is one that it can write to, and is thrown away with it.
    where = {"postgresql": "SHOW data_directory", "mariadb": "SELECT @@datadir"}.get(dialect)
    file = Path(database.run(where)[0][0] if where else "", "written")
    before = state_of(database, dialect)
    for query in (*WRITES, *OWN_WRITES[dialect]):
        with pytest.raises(MkreportError, match=r"only reads|Check the query"):
            table_in(database.url, query=query.format(file=file))
        assert state_of(database, dialect) == before, query
        assert not file.exists(), query


def test_the_connection_itself_is_read_only(database, dialect):
    where = Path(database.url) if dialect == "sqlite" else database.url
    before = state_of(database, dialect)
    for statement in ("DELETE FROM t", "DROP TABLE t", "CREATE TABLE u (y int)"):
        with pytest.raises(MkreportError, match=r"(?i)read.?only"):
            within_connection(where, lambda connection, s=statement: connection.exec_driver_sql(s))
    assert state_of(database, dialect) == before


def test_a_query_that_only_reads_is_run(database, dialect):
    for query in (*READS, *OWN_READS[dialect]):
        assert sorted(table_in(database.url, query=query).get("y").native) == [1, 2, 3]


def test_a_dialect_with_no_read_only_mode_gets_a_single_select():
    other = SimpleNamespace(name="mssql")
    check_only_reads("SELECT [update], t.call, 'drop' AS created FROM t;", other)
    for query in (
        *(query for query in WRITES if "wipe" not in query),
        *("SELECT * FROM t DROP TABLE t COMMIT", "SELECT 1 EXEC clear", "EXEC clear"),
        *("SELECT NEXT VALUE FOR s", "SELECT s.NEXTVAL FROM dual"),
        *(r"SELECT 'C:\' DROP TABLE t --'", r"SELECT 'it\'s'; DROP TABLE t --'"),
    ):
        with pytest.raises(MkreportError, match="one statement that only reads"):
            check_only_reads(query, other)
