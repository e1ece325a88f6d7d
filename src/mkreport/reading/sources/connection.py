"""A read-only connection to a database, and messages that give neither host nor password away."""

import logging
import os
import re
import signal
import sqlite3
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any, TypeVar
from urllib.parse import quote

import sqlalchemy as sa

from mkreport.errors import MkreportError
from mkreport.text import tidy

Outcome = TypeVar("Outcome")

_CONNECT_SECONDS = 20
_LOCK_SECONDS = 20
_STEPS_BETWEEN_SIGNALS = 1_000_000
# DROP and TRUNCATE end MySQL's transaction before they run, so its session is read-only too.
_MYSQL = ("SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY")
_READ_ONLY = {
    "postgresql": ("SET TRANSACTION READ ONLY",),
    "oracle": ("SET TRANSACTION READ ONLY",),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlite": ("PRAGMA query_only = ON",),
}
# A driver's own words name the host, so they are sorted into kinds and never shown.
_REFUSALS = {
    r"database .* does not exist|unknown database": (
        "the server has no database of that name. Check the end of the URL."
    ),
    r"password|authenticat|access denied|log[io]n|role .* does not exist|pg_hba|permission": (
        "the database refused the login. Check the user and the password; in a URL, write @ in "
        "a password as %40."
    ),
    r"ssl|tls|certificate": (
        "no secure connection to the database could be made. Check the URL's SSL options."
    ),
    r"invalid connection option|unexpected keyword": (
        "the driver does not know an option in the database URL. Check what follows the ?."
    ),
    r"": "the database could not be reached. Check its host and port, and that it is running.",
}
_DAMAGED = "the SQLite file is damaged ({}). Export or copy it again."


def within_connection(where: str | Path, work: Callable[[Any], Outcome]) -> Outcome:
    """`where` is a URL or a SQLite file. Nothing is committed.

    A failure is raised afresh, outside its handler, so that no traceback holds the driver's.
    """
    url, connected = None, False
    try:
        with _silence():
            url = _url(where)
            with _engine(url, where).connect() as connection:
                connected = True
                for statement in _READ_ONLY.get(connection.dialect.name, ()):
                    connection.exec_driver_sql(statement)
                return work(connection)
    except MkreportError as error:
        message = str(error)
    except MemoryError:
        raise MemoryError from None
    except Exception as error:
        cause = getattr(error, "orig", None) or error
        if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            signal.raise_signal(signal.SIGINT)  # SQLite swallowed what the handler raised
        if url is None:
            message = (
                "the database URL cannot be read. It should look like "
                "postgresql://USER:PASSWORD@HOST/NAME."
            )
        elif getattr(error, "connection_invalidated", False):
            message = "the connection to the database was lost while reading. Try again."
        elif connected or isinstance(where, Path):
            message = _failed_query(cause, url, connected)
        else:
            message = _failed_connection(cause, url)
    raise MkreportError(message)


@contextmanager
def _silence() -> Iterator[None]:
    """Drivers name the host in their logs and warnings."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


def _url(where: str | Path) -> sa.URL:
    if isinstance(where, Path):
        return sa.make_url("sqlite://")
    url = sa.make_url(where)
    if "@" in (url.host or ""):
        raise MkreportError("the database URL has more than one @. In a password, write it as %40.")
    if url.drivername in ("postgres", "postgresql"):
        driver = "psycopg2" if find_spec("psycopg2") and not find_spec("psycopg") else "psycopg"
        url = url.set(drivername=f"postgresql+{driver}")
    if url.drivername.startswith("postgresql+psycopg") and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": str(_CONNECT_SECONDS)})
    return url


def _engine(url: sa.URL, where: str | Path) -> sa.Engine:
    creator = {"creator": lambda: _open_sqlite(where)} if isinstance(where, Path) else {}
    return sa.create_engine(url, poolclass=sa.NullPool, **creator)


def _open_sqlite(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise MkreportError("there is no such SQLite file. Check the path.")
    connection = sqlite3.connect(sqlite_uri(path.resolve()), uri=True, timeout=_LOCK_SECONDS)
    connection.text_factory = lambda text: text.decode(errors="replace")
    # Python hears a signal only while Python code runs. The query is then "interrupted".
    connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
    # Read-only or not, a connection can write another file by attaching it.
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    try:
        _check_whole(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def sqlite_uri(path: PurePath) -> str:
    """`Path.as_uri` would make a Windows share's server the URI's host, which SQLite refuses."""
    return f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')), safe='/:')}?mode=ro"


def _check_whole(connection: sqlite3.Connection, path: Path) -> None:
    """SQLite reads a page that is cut short, or ends in zeros, without an error."""
    (pages,) = connection.execute("PRAGMA page_count").fetchone()
    (page_size,) = connection.execute("PRAGMA page_size").fetchone()
    if (pages - 1) * page_size < path.stat().st_size < pages * page_size:
        raise MkreportError(_DAMAGED.format("its end is missing"))
    try:
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_ERROR:
            raise
        return  # its schema needs a function or a collation of the program that wrote it
    if verdict != "ok":
        raise MkreportError(_DAMAGED.format("it fails PRAGMA quick_check"))


def _failed_connection(error: BaseException, url: sa.URL) -> str:
    if isinstance(error, sa.exc.NoSuchModuleError):
        return (
            f"SQLAlchemy has no driver for {url.drivername!r}. Check the start of the URL, or "
            "install that database's dialect. A file on the web must be downloaded first."
        )
    if isinstance(error, ImportError):
        if url.drivername == "postgresql+psycopg":
            return (
                "the PostgreSQL driver is missing. Install mkreport's extra 'postgres', or run: "
                "pip install 'psycopg[binary]'"
            )
        return (
            f"the driver for {url.drivername!r} is missing. Install the package that provides "
            f"{error.name or 'it'!r}."
        )
    said = _without_secrets(str(error), url, hiding="")
    return next(message for kind, message in _REFUSALS.items() if re.search(kind, said, re.I))


def _failed_query(error: BaseException, url: sa.URL, connected: bool) -> str:
    # MySQL's drivers give a number, and then the words.
    words = str(error.args[1] if len(error.args) == 2 else error).strip().partition("\n")[0]
    said = tidy(_without_secrets(words, url, hiding="***"))[:300]
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return "the SQLite file is locked by a program that is writing to it. Try again after that."
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return _DAMAGED.format(said)
    if not connected:
        return (
            f"the SQLite file cannot be opened read-only ({said}). Check its permissions and its "
            "folder's; if a write to it was interrupted, open it once in its own program."
        )
    return f"the database could not give the rows: {said}. Check the query."


def _without_secrets(text: str, url: sa.URL, hiding: str) -> str:
    options = (value for values in url.normalized_query.values() for value in values)
    for secret in filter(None, (url.password, url.host, *(v for v in options if not v.isdigit()))):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", hiding, text)
    return text
