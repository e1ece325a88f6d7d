"""What every source of a table can do, and the plainest source: a caller's DataFrame."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.reading.formats.registry import Request
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns
from mkreport.results.data import Reading
from mkreport.spec.schema import Spec
from mkreport.text import match_key

if TYPE_CHECKING:
    from mkreport.reading.table import Table

SQLITE_SIGNATURE = b"SQLite format 3\0"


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


class FrameSource(Source):
    def __init__(self, frame: Any) -> None:
        import pandas as pd

        if not (isinstance(frame, pd.DataFrame) or _is_other_frame(frame)):
            raise MkreportError(
                "the source must be a pandas or Polars DataFrame, a path or an example's name, "
                f"not {type(frame).__name__}."
            )
        self._frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        check_columns(self._frame.shape[1])
        check_bytes(self._frame.size * BYTES_PER_CELL)

    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
        from mkreport.reading.formats.values import table_of

        return table_of(self._with_levels(spec, known), Reading(format="frame"))

    def frame(self, spec: Spec) -> Any:
        return self._with_levels(spec, ())

    def _with_levels(self, spec: Spec, known: Collection[str]) -> Any:
        """A new frame with a plain index, and any index level that is asked for as a column."""
        frame, data, evaluation = self._frame, spec.data, spec.evaluation
        roles = (data.target, evaluation.time, evaluation.group, *data.segments, *data.protected)
        wanted = {match_key(name) for name in (*roles, *(data.features or ()), *known) if name}
        wanted -= {match_key(str(name)) for name in frame}
        levels = [name for name in frame.index.names if name and match_key(str(name)) in wanted]
        return (frame.reset_index(level=levels) if levels else frame).reset_index(drop=True)


def _is_other_frame(frame: Any) -> bool:
    return hasattr(frame, "to_pandas") and hasattr(frame, "columns")


def with_remarks(table: Table, request: Request) -> Table:
    """The table, once the user has heard what matters about how it was fetched."""
    reading, spec, notice = table.reading, request.spec, request.progress.notice
    if reading.sample_word:
        notice(
            f"the text is not Unicode, and was read as Western European (cp1252). If "
            f"{reading.sample_word!r} looks wrong, name the right encoding with --encoding."
        )
    if reading.arbitrary_order and not request.known:
        notice(
            "a database gives its rows in any order, so the folds and the scores can differ "
            "between runs on the same rows. To fix the order, give a --query that ends in "
            "ORDER BY and a unique column."
        )
    if (spec.skip_rows or spec.skip_lines) and not (table.from_text or reading.format == "mixed"):
        notice("no row was skipped: --skip-rows and --skip-line apply only to text and sheets.")
    return table
