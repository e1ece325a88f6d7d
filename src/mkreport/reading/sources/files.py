"""One file as a source."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.errors import MkreportError, cause_of
from mkreport.progress import Progress
from mkreport.reading import limits
from mkreport.reading.formats.registry import Request
from mkreport.reading.sources.source import Source, with_remarks
from mkreport.spec.schema import Spec
from mkreport.text import tidy

if TYPE_CHECKING:
    from mkreport.reading.table import Table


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

    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
        from mkreport.reading.sources.archives import read_content

        request = Request.of(spec.data, progress, known)
        return with_remarks(read_content(read_bytes(self.path), request), request)


def file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= limits.MOST_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def read_bytes(path: Path) -> bytes:
    try:
        limits.check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise MkreportError(
            f"cannot read the table {str(path)!r}: {cause_of(error)}. Check the path; in a spec "
            "it is relative to the spec."
        ) from error
