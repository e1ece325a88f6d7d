"""What every source of a table can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mkreport.progress import Progress
from mkreport.spec.schema import Spec

if TYPE_CHECKING:
    from mkreport.reading.table import Table


class Source(ABC):
    """Opening one reads no rows, and loads no heavy library."""

    @property
    def name(self) -> str | None:
        """What a report may call it: no folder, host or password."""
        return None

    @property
    def files(self) -> list[Path]:
        """The files that it reads."""
        return []

    def digest(self, spec: Spec, progress: Progress) -> str:
        """Changes when the table may have. Empty if unknown; `read` then gives any cause."""
        return ""

    def digest_as_second(self, spec: Spec, progress: Progress) -> str:
        """The same for a second table, of which the spec's query says nothing."""
        return self.digest(spec, progress)

    @abstractmethod
    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
        """For a second table, which may lack the target, `known` names the first's columns."""

    def frame(self, spec: Spec) -> Any:
        """The caller's own frame, whose rows the table's `lines` count, if there is one."""
        return None
