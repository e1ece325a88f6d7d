"""What every source of a table can do, and three of them: a frame, a file and a database."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mkreport.errors import MkreportError, cause_of
from mkreport.progress import Progress
from mkreport.reading import limits
from mkreport.reading.formats.registry import SQLITE_SIGNATURE, Request
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns
from mkreport.results.data import Reading
from mkreport.spec.locations import database_name, expanded, sqlite_path
from mkreport.spec.schema import Spec
from mkreport.text import tidy

if TYPE_CHECKING:
    from mkreport.reading.table import Table


class Source:
    """Opening one reads no rows, and loads no heavy library."""

    @property
    def name(self) -> str | None:
        """What a report may call it: no folder, host or password."""
        return None

    @property
    def files(self) -> list[Path]:
        """The files that it reads."""
        return []

    def digest(self, spec: Spec, progress: Progress) -> str:
        """Changes when the table may have. Empty if unknown; `read` then gives any cause."""
        return ""

    def digest_as_second(self, spec: Spec, progress: Progress) -> str:
        """The same for a second table, of which the spec's query says nothing."""
        return self.digest(spec, progress)

    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
        """For a second table, which may lack the target, `known` names the first's columns."""
        request = Request.of(spec.data, progress, known)
        table = self._fetch(request)
        reading, skips = table.reading, request.spec.skip_rows or request.spec.skip_lines
        if reading.sample_word:
            progress.notice(
                f"the text is not Unicode, and was read as Western European (cp1252). If "
                f"{reading.sample_word!r} looks wrong, name the right encoding with --encoding."
            )
        if skips and not (table.from_text or reading.format == "mixed"):
            progress.notice(
                "no row was skipped: --skip-rows and --skip-line apply only to text and sheets."
            )
        return table

    def _fetch(self, request: Request) -> Table:
        """The table of a source that the spec's options for reading apply to."""
        raise NotImplementedError

    def frame(self, spec: Spec) -> Any:
        """The caller's own frame, whose rows the table's `lines` count, if there is one."""
        return None


class FrameSource(Source):
    def __init__(self, frame: Any) -> None:
        import pandas as pd

        is_other_frame = hasattr(frame, "to_pandas") and hasattr(frame, "columns")
        if not (isinstance(frame, pd.DataFrame) or is_other_frame):
            raise MkreportError(
                "the source must be a pandas or Polars DataFrame, a path or an example's name, "
                f"not {type(frame).__name__}."
            )
        self._frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        check_columns(self._frame.shape[1])
        check_bytes(self._frame.size * BYTES_PER_CELL)

    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
        from mkreport.reading.formats.values import table_of

        return table_of(self.frame(spec, known), Reading(format="frame")).without_empty_rows()

    def frame(self, spec: Spec, known: Collection[str] = ()) -> Any:
        """A new frame with a plain index, and any index level that is asked for as a column."""
        from mkreport.reading.formats.values import with_index_levels

        data, evaluation = spec.data, spec.evaluation
        roles = (data.target, evaluation.time, evaluation.group, *data.segments, *data.protected)
        wanted = filter(None, (*roles, *(data.features or ()), *known))
        return with_index_levels(self._frame, wanted).reset_index(drop=True)


@dataclass(frozen=True)
class FileSource(Source):
    path: Path

    @property
    def name(self) -> str:
        return tidy(self.path.name)

    @property
    def files(self) -> list[Path]:
        return [self.path]

    def digest(self, spec: Spec, progress: Progress) -> str:
        return file_digest(self.path)

    def _fetch(self, request: Request) -> Table:
        from mkreport.reading.sources.archives import read_content

        return read_content(read_bytes(self.path), request)


def file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= limits.MOST_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def read_bytes(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise MkreportError(
            f"cannot read the table {str(path)!r}: {cause_of(error)}. Check the path; in a spec "
            "it is relative to the spec."
        ) from error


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
        self._digested = None  # or it would stand in for the query
        self._digested = self._fetch(Request(spec.data, progress))
        return rows_digest(self._digested)

    def digest_as_second(self, spec: Spec, progress: Progress) -> str:
        """Its table is only known once the first is read, so a file counts as a whole."""
        if not isinstance(self._where, Path) or not (digest := file_digest(self._where)):
            return ""
        return digest + file_digest(Path(f"{self._where}-wal"))

    def _fetch(self, request: Request) -> Table:
        from mkreport.reading.sources.connection import within_connection
        from mkreport.reading.sources.queries import fetch_table

        table, self._digested = self._digested, None
        if table is not None and not request.known:
            return table
        return within_connection(self._where, partial(fetch_table, request))
