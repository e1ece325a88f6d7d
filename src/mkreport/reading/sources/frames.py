"""A caller's pandas or Polars DataFrame as a source."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.reading.formats.frames import table_of
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns
from mkreport.reading.sources.source import Source
from mkreport.reading.table import Table
from mkreport.results.data import Reading
from mkreport.spec.schema import Spec
from mkreport.text import match_key


class FrameSource(Source):
    def __init__(self, frame: Any) -> None:
        if not (isinstance(frame, pd.DataFrame) or _is_other_frame(frame)):
            raise MkreportError(
                "the source must be a pandas or Polars DataFrame, a path or an example's name, "
                f"not {type(frame).__name__}."
            )
        self._frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        check_columns(self._frame.shape[1])
        check_bytes(self._frame.size * BYTES_PER_CELL)

    def read(self, spec: Spec, progress: Progress, known: Collection[str] = ()) -> Table:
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
