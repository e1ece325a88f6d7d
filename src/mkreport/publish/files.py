"""The files of one report: where they go, when they may be replaced, and how they stay whole."""

import io
import os
import signal
import stat
import threading
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from mkreport.errors import MkreportError, cause_of
from mkreport.progress import Progress
from mkreport.publish.marks import folder_receipt, members_of, receipt_file, with_receipt
from mkreport.publish.outputs import OUTPUTS

# A large file comes in parts, which are made as they are written.
Content = bytes | Iterable[bytes]

_LOCK_SECONDS = 3_600
# Taking the lock needs write access, and another account may share the folder. The file is empty.
_LOCK_MODE = 0o666
_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")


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


@contextmanager
def _signals_held() -> Iterator[None]:
    """Put off a request to stop until the block ends.

    A signal mask would not do: any of the libraries' threads may take the signal.
    """
    held: list[int] = []
    # Only the main thread may set handlers, and only those set from Python can be put back.
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, frame: held.append(number))
        for number in signal.Signals
        if is_main and number.name in _STOPS and signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in held:
            signal.raise_signal(received)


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
        with _signals_held():
            for path, temporary in staged.items():
                with _as_write_error(path):
                    temporary.replace(path)
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


@dataclass(frozen=True)
class Destination:
    """`kinds` are keys of `OUTPUTS`. `inputs` are the files that the report is built from."""

    folder: Path
    name: str
    kinds: Collection[str]
    inputs: Sequence[Path] = ()
    # A report on a list alone is named for the list, so as not to replace that on its model.
    is_list_alone: bool = False

    @property
    def paths(self) -> dict[str, Path]:
        report = f"{self.name}-predictions" if self.is_list_alone else self.name
        return {
            kind: self.folder / f"{report if output.is_rendered else self.name}{output.suffix}"
            for kind, output in OUTPUTS.items()
            if kind in self.kinds
        }

    def check_replaceable(self) -> None:
        sources = [source for source in self.inputs if source.exists()]
        for kind, path in self.paths.items():
            if not os.path.lexists(path):
                continue
            is_right_kind = path.is_dir() if OUTPUTS[kind].is_folder else path.is_file()
            if path.exists() and any(path.samefile(source) for source in sources):
                problem = "is an input of this report"
            elif not is_right_kind or OUTPUTS[kind].stamp_of(path) is None:
                problem = "exists, and mkreport did not write it or it has been edited since"
            else:
                continue
            raise MkreportError(
                f"{str(path)!r} {problem}, so it was left alone. Move it, or choose another "
                "--name or --output."
            )

    def common_stamp(self) -> str | None:
        """The stamp that all the files carry, if they are all there, whole and of one build."""
        files = [(OUTPUTS[kind], path) for kind, path in self.paths.items()]
        stamp, *others = {output.stamp_of(path) for output, path in files}
        if stamp is None or others or not all(output.is_whole(path) for output, path in files):
            return None
        return stamp

    def write(
        self, contents: Mapping[str, Content], stamp: str, first: Mapping[Path, bytes]
    ) -> list[Path]:
        """Put every kind's content in place in one step, after the files in `first`."""
        self.check_replaceable()
        files: dict[Path, Content] = dict(first)
        outdated: list[Path] = []
        for kind, path in self.paths.items():
            output, content = OUTPUTS[kind], contents[kind]
            if output.is_folder:
                with zipfile.ZipFile(io.BytesIO(b"".join(parts_of(content)))) as archive:
                    members = {path / name: archive.read(name) for name in archive.namelist()}
                files[receipt_file(path)] = folder_receipt(path, members.values(), stamp)
                files |= members
                outdated += (old for old in members_of(path) if old not in members)
                continue
            if output.stamp_in is None:
                parts, old_stamp = parts_of(content), output.stamp_of(path)
                content, files[receipt_file(path)] = with_receipt(path, parts, stamp, old_stamp)
            files[path] = content
        tables = (path for kind, path in self.paths.items() if not OUTPUTS[kind].is_rendered)
        write_all(files, dict.fromkeys(tables, self.inputs))
        for path in outdated:
            with _as_write_error(path):
                path.unlink()
        return list(self.paths.values())
