"""A database, or a SQLite file, as a source."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.progress import Progress
from mkreport.reading.formats.registry import Request
from mkreport.reading.sources.files import file_digest
from mkreport.reading.sources.source import SQLITE_SIGNATURE, Source, with_remarks
from mkreport.spec.locations import database_name, expanded, sqlite_path
from mkreport.spec.schema import Spec
from mkreport.text import tidy

if TYPE_CHECKING:
    from mkreport.reading.table import Table


def is_sqlite(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                return file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    return False


class DatabaseSource(Source):
    """Its digest is of the rows, which are then kept for `read`: both see the same ones."""

    def __init__(self, where: str | Path) -> None:
        self._where = where
        self._digested: Table | None = None

    @classmethod
    def at(cls, url: str, folder: Path) -> DatabaseSource:
        url = expanded(url)
        file = sqlite_path(url)
        return cls(url if file is None else folder / file)

    @property
    def name(self) -> str:
        where = self._where
        return tidy(where.name) if isinstance(where, Path) else database_name(where)

    @property
    def files(self) -> list[Path]:
        return [self._where] if isinstance(self._where, Path) else []

    def digest(self, spec: Spec, progress: Progress) -> str:
        from mkreport.reading.sources.queries import rows_digest

        progress.stage("Querying the database")
        self._digested = self._fetch(Request(spec.data, progress))
        return rows_digest(self._digested)

    def digest_as_second(self, spec: Spec, progress: Progress) -> str:
        """Its table is only known once the first is read, so a file counts as a whole."""
        if not isinstance(self._where, Path) or not (digest := file_digest(self._where)):
            return ""
        return digest + file_digest(Path(f"{self._where}-wal"))

    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
        table, self._digested = self._digested, None
        request = Request.of(spec.data, progress, known)
        return with_remarks(self._fetch(request) if table is None or known else table, request)

    def _fetch(self, request: Request) -> Table:
        from mkreport.reading.sources.connection import within_connection
        from mkreport.reading.sources.queries import fetch_table

        return within_connection(self._where, partial(fetch_table, request))
