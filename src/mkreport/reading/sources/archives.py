"""A file's content to a table, through any gzip or zip around it."""

import fnmatch
import gzip
import io
import lzma
import zipfile
import zlib
from dataclasses import replace
from pathlib import PurePosixPath

from mkreport.errors import MkreportError, cause_of, listing, suggestion
from mkreport.reading.formats.registry import (
    SQLITE_SIGNATURE,
    WORKBOOK_SUFFIXES,
    Request,
    is_hidden,
    looks_like_table,
    read_format,
    refuse_logged_table,
)
from mkreport.reading.limits import check_bytes
from mkreport.reading.sources.stacking import is_asked_for, read_each, stacked
from mkreport.reading.table import Table
from mkreport.text import match_key, tidy

_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_IN_A_WORKBOOK = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml", "mimetype"}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError),
)


def read_content(content: bytes, request: Request) -> Table:
    archive = _archive(content)
    return _read_one(content, request) if archive is None else _read_archive(archive, request)


def _read_one(content: bytes, request: Request) -> Table:
    content = _unpacked(content) if content.startswith(_GZIP) else content
    if content.startswith(SQLITE_SIGNATURE):
        raise MkreportError("a SQLite file is read only on its own. Unpack it, and name it alone.")
    if _archive(content) is not None:
        raise MkreportError("it holds an archive within an archive. Unpack the outer one.")
    return read_format(content, request)


def _unpacked(content: bytes) -> bytes:
    try:
        # Measure first, keeping nothing: the size that the file states wraps around at 4 GB.
        with gzip.open(io.BytesIO(content)) as stream:
            while stream.read(1 << 22):
                check_bytes(stream.tell())
            size = stream.tell()
            stream.seek(0)
            return stream.read(size)
    except _DAMAGE as error:
        raise _damaged("gzip file", error) from error


def _damaged(what: str, error: Exception) -> MkreportError:
    return MkreportError(f"the {what} is damaged ({cause_of(error)}). Export or download it again.")


def _archive(content: bytes) -> zipfile.ZipFile | None:
    """The zip archive that the content is, unless it is a workbook."""
    if not content.startswith(_ZIP):
        return None
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _DAMAGE as error:
        raise _damaged("workbook or zip archive", error) from error
    return None if _IN_A_WORKBOOK & set(archive.namelist()) else archive


def _read_archive(archive: zipfile.ZipFile, request: Request) -> Table:
    """The one table that has the target or, where several do, all of them stacked."""
    names, request = _members(archive, request)
    check_bytes(sum(archive.getinfo(name).file_size for name in names))

    def read(name: str, request: Request) -> Table:
        return _read_one(_member(archive, name), request)

    if len(names) == 1:
        return _alone(tidy(names[0]), read(names[0], request))
    tables = dict(read_each(names, read, request))
    asked_for = {
        name: table
        for name, table in tables.items()
        if isinstance(table, Table) and is_asked_for(table, request)
    }
    unread = any(
        isinstance(table, MkreportError) and not name.endswith(".txt")
        for name, table in tables.items()
    )
    if len(asked_for) != 1 or unread:
        return stacked(tables.items(), request, "To read one file alone, name it with --sheet.")
    name, table = asked_for.popitem()
    request.progress.notice(
        f"only {name!r} has a column {request.spec.target!r}, so the archive's other files were "
        f"left out: {listing(other for other in tables if other != name)}."
    )
    return _alone(name, table)


def _members(archive: zipfile.ZipFile, request: Request) -> tuple[list[str], Request]:
    files = sorted(n for n in archive.namelist() if not n.endswith("/") and not is_hidden(n))
    asked = match_key(request.spec.sheet or "")
    if named := [n for n in files if asked in map(match_key, (n, PurePosixPath(n).name))]:
        return named[:1], replace(request, spec=request.spec.model_copy(update={"sheet": None}))
    everything = archive.namelist()
    refuse_logged_table(
        map(PurePosixPath, files),
        lambda folder, pattern: bool(fnmatch.filter(everything, str(folder / pattern))),
    )
    tables = files if len(files) == 1 else list(filter(looks_like_table, files))
    if asked and tables and not any(name.lower().endswith(WORKBOOK_SUFFIXES) for name in tables):
        sheet = request.spec.sheet or ""
        raise MkreportError(f"the zip archive has no file {sheet!r}. {suggestion(sheet, files)}")
    if not tables:
        held = f"only {listing(files)}. Name one with --sheet" if files else "nothing. Zip it again"
        raise MkreportError(f"no table was found in the zip archive, which holds {held}.")
    return tables, request


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    info = archive.getinfo(name)
    if info.flag_bits & 1:
        raise MkreportError("the zip archive has a password. Unpack it first.")
    try:
        with archive.open(info) as stream:
            return stream.read(info.file_size + 1)  # whatever it holds beyond what it states
    except NotImplementedError as error:
        raise MkreportError(
            f"the zip archive cannot be opened here ({cause_of(error)}). Unpack it first."
        ) from error
    except _DAMAGE as error:
        raise _damaged("zip archive", error) from error


def _alone(name: str, table: Table) -> Table:
    return replace(table, reading=table.reading.model_copy(update={"files": (name,)}))
