"""Which files of a folder or an archive are tables."""

import re
from pathlib import PurePosixPath

from mkreport.reading.formats import registry

_ARCHIVES = (".gz", ".zip")
_NOTES = re.compile(r"(?:read_?me|licen[cs]e)\b", re.IGNORECASE)


def is_hidden(name: str) -> bool:
    """Dot files, Excel's lock files, and the working folders of Spark and of macOS's archiver."""
    *folders, file = PurePosixPath(name).parts or ("",)
    return file.startswith((".", "~$")) or any(
        folder.startswith((".", "_")) and "=" not in folder for folder in folders
    )


def looks_like_table(name: str) -> bool:
    path = PurePosixPath(name)
    suffixes = {*_ARCHIVES, *(suffix for entry in registry.FORMATS for suffix in entry.suffixes)}
    return path.suffix.lower() in suffixes and not _NOTES.match(path.name)
