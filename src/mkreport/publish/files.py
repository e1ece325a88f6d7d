"""Put files in place so that a failure at any moment leaves each one whole."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mkreport.errors import MkreportError, cause_of
from mkreport.progress import Progress

# Where each format carries its stamp: a JSON field, an HTML meta tag, a PDF's identifier.
_STAMP = re.compile(rb'(?:"stamp": ?"|name="generator" content="|/ID ?\[\()(mkreport-[\w-]+)')
_STAMPED_BYTES = 65_536
_LOCK_SECONDS = 3_600


def stamp_of(path: Path) -> str | None:
    """The stamp that mkreport left in a file, or None if it has none or does not exist."""
    try:
        with path.open("rb") as file:
            start = file.read(1_024)
            file.seek(max(path.stat().st_size - _STAMPED_BYTES, 0))
            found = _STAMP.search(start + file.read(_STAMPED_BYTES))
    except OSError:
        return None
    return found[1].decode() if found else None


def check_replaceable(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = [source for source in inputs if source.exists()]
    for path in paths:
        if not os.path.lexists(path):
            continue
        if path.exists() and any(path.samefile(source) for source in sources):
            problem = "is an input of this report"
        elif not path.is_file() or stamp_of(path) is None:
            problem = "exists, and mkreport did not write it"
        else:
            continue
        raise MkreportError(
            f"{str(path)!r} {problem}, so it was left alone. Move it, or choose another --name "
            "or --output."
        )


@contextmanager
def _as_write_error(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MkreportError(
            f"cannot write to {str(place)!r}: {cause_of(error)}. Check its permissions and free "
            "space, or choose another folder with --output."
        ) from error


@contextmanager
def locked(folder: Path, name: str, progress: Progress) -> Iterator[None]:
    """Keep other runs of this report waiting. The system frees the lock if this one dies."""
    lock = FileLock(folder / f".{name}.lock")
    with _as_write_error(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress.stage("Waiting for another run of this report")
            try:
                lock.acquire(timeout=_LOCK_SECONDS)
            except Timeout as error:
                raise MkreportError(
                    f"another run has been writing {name!r} in {str(folder)!r} for over an hour. "
                    "Stop it, then try again."
                ) from error
    try:
        yield
    finally:
        lock.release()


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write every file in full beside its place, and only then move them in. Hold the lock."""
    staged = {path: path.with_name(f".{path.name}.tmp") for path in contents}
    try:
        for path, temporary in staged.items():
            with _as_write_error(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary.unlink(missing_ok=True)
                with temporary.open("xb") as file:
                    file.write(contents[path])
                    file.flush()
                    os.fsync(file.fileno())
                    if path.exists():  # a report that was made private stays private
                        temporary.chmod(path.stat().st_mode & 0o777)
        for path, temporary in staged.items():
            with _as_write_error(path):
                temporary.replace(path)
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
