"""What a format's reader is told, beside the bytes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mkreport.progress import Progress
from mkreport.spec.schema import DataSpec
from mkreport.text import match_key

# These keys describe one file, and say nothing of another.
_FIRST_TABLE_ONLY = {"skip_rows": None, "skip_lines": (), "sheet": None, "query": None}


@dataclass(frozen=True)
class Request:
    """`known` is empty, or the first table's columns when this is a second one."""

    spec: DataSpec
    progress: Progress
    known: Collection[str] = ()
    # False where --skip-line would miss this file, or would take a line from others too.
    may_skip_lines: bool = True

    @classmethod
    def of(cls, spec: DataSpec, progress: Progress, known: Collection[str]) -> "Request":
        if not known:
            return cls(spec, progress)
        return cls(spec.model_copy(update=_FIRST_TABLE_ONLY), progress, known, may_skip_lines=False)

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
