"""Which files of a folder or an archive are its tables."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePath, PurePosixPath
from typing import TypeVar

from mkreport.errors import MkreportError
from mkreport.reading.formats import registry

P = TypeVar("P", bound=PurePath)

_ARCHIVES = (".gz", ".zip")
_NOTES = re.compile(r"(?:read_?me|licen[cs]e)\b", re.IGNORECASE)
# Such a table keeps its old and unfinished files, and only its log says which files count.
_LOGS = {
    "_delta_log/*": "a Delta Lake table",
    "metadata/*.metadata.json*": "an Iceberg table",
    ".hoodie/*": "a Hudi table",
    "snapshot/snapshot-*": "a Paimon table",
    "_spark_metadata/*": "a Spark stream",
    "delta_*_*/_orc_acid_version": "a transactional Hive table",
}
_LOGGED_FILES = (".parquet", ".orc", ".avro")


def refuse_logged_table(files: Iterable[P], holds: Callable[[P, str], bool]) -> None:
    """`holds` says whether a folder has something that matches a pattern."""
    folders = {folder for file in files if file.suffix in _LOGGED_FILES for folder in file.parents}
    for folder in sorted(folders):
        for pattern, table in _LOGS.items():
            if holds(folder, pattern):
                raise MkreportError(
                    f"its files belong to {table}, and can hold rows that have since been changed "
                    "or deleted. mkreport does not read the log that says which. Export the "
                    "current rows to one Parquet or CSV file, or pass them as a DataFrame."
                )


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
