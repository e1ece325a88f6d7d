"""How to tell that a file is mkreport's own, which inputs it came from, and that it is whole."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable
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


def in_zip_comment(path: Path) -> str | None:
    """A program that edits the archive drops its comment, and the file is then the user's."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = re.fullmatch(_STAMP, archive.comment)
    except zipfile.BadZipFile:
        return None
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


def receipt_for(path: Path, content: bytes, stamp: str, old_stamp: str | None) -> bytes:
    """It also vouches for the file being replaced, in case the build dies between the two."""
    receipt = f"{hashlib.sha256(content).hexdigest()} {stamp}\n"
    return (receipt + (f"{_digest(path)} {old_stamp}\n" if old_stamp else "")).encode()


def ends_with(ending: bytes) -> Callable[[Path], bool]:
    return lambda path: _end_of(path).rstrip().endswith(ending)


def is_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except ValueError:
        return False
    return True
