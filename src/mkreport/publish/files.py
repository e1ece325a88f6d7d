"""Put files in place so that a failure at any moment leaves each one whole."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from mkreport.errors import MkreportError, cause_of
from mkreport.progress import Progress

# A large file comes in parts, which are made as they are written.
Content = bytes | Iterable[bytes]

_LOCK_SECONDS = 3_600
# Taking the lock needs write access, and another account may share the folder. The file is empty.
_LOCK_MODE = 0o666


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
    path = folder / f".{name}.lock"
    lock = FileLock(path, mode=_LOCK_MODE)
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


def _make_folder(folder: Path) -> None:
    """As open as the folder above it, so that whoever may write reports may add to the history."""
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        with suppress(OSError):
            folder.chmod(folder.parent.stat().st_mode & 0o2777)


def _mode_within(sources: Sequence[Path], folder: Path) -> int:
    """What all the sources allow to their group and to others, for a new file in the folder."""
    mode, place = 0o666, folder.stat()
    for found in (source.stat() for source in sources if source.is_file()):
        mode &= found.st_mode | 0o600
        # Windows has no groups. Elsewhere, members of another group count as anyone.
        own = getattr(os, "getegid", int)()
        if found.st_gid != (place.st_gid if place.st_mode & stat.S_ISGID else own):
            mode &= 0o607 | (found.st_mode & 0o007) << 3
    return mode


def parts_of(content: Content) -> Iterable[bytes]:
    return [content] if isinstance(content, bytes) else content


def write_all(
    contents: Mapping[Path, Content], sources: Mapping[Path, Sequence[Path]] = {}
) -> None:
    """Write every file in full beside its place, and only then move them in. Hold the lock.

    They are moved in order but written last first, so that a file can vouch for a later one.
    A new file is no more open than its `sources`.
    """
    staged = {path: path.with_name(f".{path.name}.tmp") for path in contents}
    try:
        for path, temporary in reversed(staged.items()):
            with _as_write_error(path):
                _make_folder(path.parent)
                temporary.unlink(missing_ok=True)
                mode = _mode_within(sources.get(path, ()), path.parent)
                with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
                    file.writelines(parts_of(contents[path]))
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
