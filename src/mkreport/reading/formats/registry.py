"""The formats of tables, and which files may hold one. The content says which, not the suffix."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath, PurePosixPath
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeVar

from mkreport.errors import MkreportError
from mkreport.model_file import is_model
from mkreport.progress import Progress
from mkreport.spec.schema import DataSpec
from mkreport.text import match_key

if TYPE_CHECKING:
    from mkreport.reading.table import Table

P = TypeVar("P", bound=PurePath)

# These keys describe one file, and say nothing of another.
_FIRST_TABLE_ONLY = {"skip_rows": None, "skip_lines": (), "sheet": None, "query": None}
SQLITE_SIGNATURE = b"SQLite format 3\0"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HERE = "mkreport.reading.formats."
_MARK = rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?"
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


@dataclass(frozen=True)
class Request:
    """What a reader is told. `known` is empty, or the first table's columns for a second one."""

    spec: DataSpec
    progress: Progress
    known: Collection[str] = ()
    # False for a second table and in a folder, where a flag is meant for other files too.
    is_alone: bool = True

    @classmethod
    def of(cls, spec: DataSpec, progress: Progress, known: Collection[str]) -> Request:
        if not known or is_model(spec.path):  # a saved model has no table of its own
            return cls(spec, progress, known)
        return cls(spec.model_copy(update=_FIRST_TABLE_ONLY), progress, known, is_alone=False)

    @cached_property
    def wanted(self) -> set[str]:
        """The match keys of the names, any of which marks the table."""
        return {match_key(name) for name in (self.spec.target, *self.known)}

    def is_met_by(self, names: Iterable[str]) -> bool:
        """Whether a table with these columns is the one asked for."""
        return any(match_key(name) in self.wanted for name in names)

    def is_lone_header(self, line: str) -> bool:
        """Rows to predict need no target, so they may be a single column."""
        return bool(self.known) and self.is_met_by([line.strip().strip('"')])

    def is_header(self, fields: Sequence[str]) -> bool:
        return sum(1 for field in fields if field.strip()) > 1 and self.is_met_by(fields)


@dataclass(frozen=True)
class Format:
    # A function from the content and a `Request` to a `Table`, imported when first needed.
    reader: str
    # A pattern that the start of the content matches.
    signature: bytes
    # The files of a folder or an archive that are taken for tables.
    suffixes: tuple[str, ...]


# The first that matches is used, and anything may be delimited text.
FORMATS = [
    Format(_HERE + "parquet:read_parquet", rb"PAR1[\x00-\x08\x0e-\x1f]", (".parquet", ".pq")),
    Format(
        _HERE + "spreadsheet:read_spreadsheet",
        rb"PK\x03\x04|\xd0\xcf\x11\xe0",
        WORKBOOK_SUFFIXES,
    ),
    Format(_HERE + "labelled:read_spss", rb"\$FL[23]@", (".sav", ".zsav")),
    Format(_HERE + "labelled:read_spss_portable", rb".{0,200}SPSS PORT FILE", (".por",)),
    Format(_HERE + "labelled:read_stata", rb"<stata_dta>|[h-s][\x01\x02]\x01", (".dta",)),
    Format(_HERE + "labelled:read_sas", rb"\0{12}\xc2\xea\x81\x60", (".sas7bdat",)),
    Format(_HERE + "labelled:read_sas_transport", rb"HEADER RECORD\*{7}LIB", (".xpt",)),
    Format(_HERE + "arff:read_arff", _MARK + rb"(?:\s|%[^\r\n]*+)*+(?i:@relation)", (".arff",)),
    Format(
        _HERE + "records:read_json",
        _MARK + rb'[\s\0]*+(?:\[[\s\0]*+[\]\[{]|\{[\s\0]*+["}])',
        (".json", ".jsonl", ".ndjson"),
    ),
    Format(
        _HERE + "delimited:read_delimited",
        rb"",
        (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"),
    ),
]


def read_format(content: bytes, request: Request) -> Table:
    found = next(entry for entry in FORMATS if re.match(entry.signature, content, re.DOTALL))
    table: Table = resolve_name(found.reader)(content, request)
    return table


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
    suffixes = {*_ARCHIVES, *(suffix for entry in FORMATS for suffix in entry.suffixes)}
    return path.suffix.lower() in suffixes and not _NOTES.match(path.name)
