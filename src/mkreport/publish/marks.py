"""How to tell that a file is mkreport's own, which inputs it came from, and that it is whole."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

_STAMP = rb"(mkreport-[\w-]+)"
_START_BYTES, _END_BYTES = 1_024, 65_536


def _end_of(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return file.read()


def following(pattern: bytes) -> Callable[[Path], str | None]:
    """Finds a stamp that follows the pattern, near either end of a file."""

    def stamp_in(path: Path) -> str | None:
        with path.open("rb") as file:
            found = re.search(pattern + _STAMP, file.read(_START_BYTES) + _end_of(path))
        return found[1].decode() if found else None

    return stamp_in


def with_zip_comment(archive: bytes, stamp: str) -> bytes:
    """An archive that has no comment, given one that vouches for exactly this content."""
    content = archive[:-2]  # those two bytes are the comment's length
    comment = f"{hashlib.sha256(content).hexdigest()} {stamp}".encode()
    return content + len(comment).to_bytes(2, "little") + comment


def in_zip_comment(path: Path) -> str | None:
    """An archive that has been edited is the user's, whether or not its comment survived."""
    try:
        with zipfile.ZipFile(path) as archive:
            comment = archive.comment
    except zipfile.BadZipFile:
        return None
    digest = hashlib.sha256(path.read_bytes()[: -len(comment) - 2]).hexdigest()
    found = re.fullmatch(digest.encode() + b" " + _STAMP, comment)
    return found[1].decode() if found else None


def receipt_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.stamp")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def on_receipt(path: Path) -> str | None:
    """The stamp that the receipt gives for exactly this content."""
    receipt = receipt_file(path).read_bytes()
    found = re.search(_digest(path).encode() + b" " + _STAMP, receipt)
    return found[1].decode() if found else None


def with_receipt(
    path: Path, parts: Iterable[bytes], stamp: str, old_stamp: str | None
) -> tuple[Iterator[bytes], Iterator[bytes]]:
    """The parts, and a receipt that is to be read after them.

    It also vouches for the file being replaced, in case the build dies between the two.
    """
    digest = hashlib.sha256()

    def digested() -> Iterator[bytes]:
        for part in parts:
            digest.update(part)
            yield part

    def receipt() -> Iterator[bytes]:
        yield f"{digest.hexdigest()} {stamp}\n".encode()
        if old_stamp:
            yield f"{_digest(path)} {old_stamp}\n".encode()

    return digested(), receipt()


def members_of(folder: Path) -> list[Path]:
    """The files in a folder of figures that a build may replace or remove."""
    found = folder.glob("[!.]*")
    return sorted(path for path in found if path.suffix in (".svg", ".png", ".csv"))


def on_folder_receipt(folder: Path) -> str | None:
    """The latest stamp, if the receipt vouches for every member."""
    receipt = receipt_file(folder).read_text("ascii", "replace").split()
    is_ours = all(_digest(path) in receipt for path in members_of(folder))
    return receipt[0] if is_ours and receipt else None


def has_every_member(folder: Path) -> bool:
    latest = receipt_file(folder).read_text("ascii", "replace").splitlines()[0].split()[1:]
    return sorted(latest) == sorted(map(_digest, members_of(folder)))


def folder_receipt(folder: Path, contents: Iterable[bytes], stamp: str) -> bytes:
    """Its second line vouches for the files being replaced, in case the build dies among them."""
    new = " ".join(hashlib.sha256(content).hexdigest() for content in contents)
    return f"{stamp} {new}\n{' '.join(map(_digest, members_of(folder)))}\n".encode()


def ends_with(ending: bytes) -> Callable[[Path], bool]:
    return lambda path: _end_of(path).rstrip().endswith(ending)


def is_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except ValueError:
        return False
    return True
