"""A folder, or a pattern, as a source: its tables in name order, one under another."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.errors import MkreportError, cause_of, listing
from mkreport.progress import Progress
from mkreport.reading.formats.registry import (
    Request,
    is_hidden,
    looks_like_table,
    refuse_logged_table,
)
from mkreport.reading.limits import check_bytes
from mkreport.reading.sources.source import Source, file_digest, read_bytes
from mkreport.spec.locations import is_results
from mkreport.spec.schema import Spec
from mkreport.text import tidy

if TYPE_CHECKING:
    from mkreport.reading.table import Table

_REPORTS = (".html", ".pdf", ".docx")
# Files that lie beside tables as a matter of course, and are passed over without a word.
_NO_DATA = re.compile(r"(?i)_.*|read_?me\b.*|licen[cs]e\b.*|thumbs\.db|.*\.(toml|md|py|sh|ini|log)")
_EXPORT = re.compile(r"(.+)-(?:predictions|flagged|totals|rows)\.csv")


@dataclass(frozen=True)
class FolderSource(Source):
    """Without a pattern, subfolders count if they are partitions, or if there is nothing else."""

    folder: Path
    pattern: str | None = None
    # The report's name, by which its exports are known, and its second tables.
    report: str | None = None
    others: Collection[Path] = ()

    @property
    def name(self) -> str:
        return tidy(Path(self.pattern).name if self.pattern else self.folder.resolve().name)

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in self._tables]

    def digest(self, spec: Spec, progress: Progress) -> str:
        self._check_size()
        digests = {name: file_digest(self.folder / name) for name in self._tables}
        whole = hashlib.sha256(ascii(digests).encode()).hexdigest()
        return whole if digests and all(digests.values()) else ""

    def _fetch(self, request: Request) -> Table:
        from mkreport.reading.sources.archives import read_content
        from mkreport.reading.sources.stacking import read_each, stacked

        def read_file(name: str, request: Request) -> Table:
            return read_content(read_bytes(self.folder / name), request)

        paths = map(self.folder.resolve().joinpath, self._found)
        refuse_logged_table(paths, lambda folder, pattern: any(folder.glob(pattern)))
        passed_over = sorted(
            name
            for name in {*self._found} - {*self._tables}
            if not _NO_DATA.fullmatch(Path(name).name)
        )
        if not self._tables:
            raise MkreportError(
                "no file matches this pattern. Check it."
                if self.pattern
                else "the folder holds no table. To read files with an unusual suffix, give a "
                "quoted pattern such as 'exports/*.out'."
            )
        if passed_over:
            request.progress.notice(
                f"these files were not taken for tables of this folder: {listing(passed_over)}. "
                "To choose the files yourself, give a quoted pattern such as 'exports/**/*.csv'."
            )
        self._check_size()
        advice = "To leave files out, move them, or give a quoted pattern such as 'exports/*.csv'."
        return stacked(read_each(self._tables, read_file, request), request, advice)

    def _check_size(self) -> None:
        check_bytes(sum(path.stat().st_size for path in self.files if path.exists()))

    @cached_property
    def _found(self) -> list[str]:
        """The files that are neither hidden nor written by mkreport, by their relative names."""
        others = {path.resolve() for path in self.others}
        try:
            matches = list(self.folder.glob(self.pattern or "**/*"))
            if self.pattern and "**" not in self.pattern:  # a pattern may match partitions
                matches += [p for match in matches if "=" in match.name for p in match.rglob("*")]
            # A broken link stays, to be refused: its rows would otherwise vanish unseen.
            files = [p for p in matches if p.is_file() or (p.is_symlink() and not p.exists())]
        except (OSError, ValueError) as error:
            raise MkreportError(f"cannot list its files: {cause_of(error)}.") from error
        names = {path.relative_to(self.folder).as_posix(): path for path in files}
        return sorted(
            name
            for name, path in names.items()
            if not (is_hidden(name) or self._is_output(path) or path.resolve() in others)
        )

    @cached_property
    def _tables(self) -> list[str]:
        if self.pattern:
            names_a_suffix = Path(self.pattern).suffix not in ("", ".*")
            return [
                n
                for n in self._found
                if names_a_suffix or looks_like_table(n) or not _NO_DATA.fullmatch(Path(n).name)
            ]
        tables = list(filter(looks_like_table, self._found))
        near = [name for name in tables if all("=" in part for part in name.split("/")[:-1])]
        return near or tables

    def _is_output(self, path: Path) -> bool:
        if export := _EXPORT.fullmatch(path.name):
            results = path.with_name(f"{export[1]}.json")
            return export[1] == self.report or (results.is_file() and is_results(str(results)))
        return path.suffix.lower() in _REPORTS or is_results(str(path))
