"""What a user gets of a predictor: two CSV files, and the same columns as DataFrames."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.errors import MkreportError
from mkreport.predicting import sentences
from mkreport.predicting.columns import free_names
from mkreport.predicting.csv_file import csv_bytes
from mkreport.predicting.estimator import as_pandas
from mkreport.predicting.new_table import NewTable, read_new
from mkreport.predicting.predictor import Predictor
from mkreport.progress import Progress
from mkreport.reading.sources.opening import open_source
from mkreport.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Exports:
    predictor: Predictor
    spec: Spec
    # The verdict's outcome, where that recommends no model.
    doubt: str | None
    # The table that the spec asks to have predicted.
    asked: NewTable | None = None

    def files(self, with_rows: bool, progress: Progress) -> dict[str, bytes]:
        """The content of each file that was asked for, by its kind of output."""
        files = {}
        if self.asked is not None:
            progress.stage("Predicting")
            files["predictions"] = self._predictions_csv(self.asked, progress)
        if with_rows:
            columns = self.predictor.held_out.columns()
            files["rows"] = csv_bytes(list(columns), list(columns.values()))
        return files

    def predictions(self, new: Any) -> Any:
        """For a frame, or for what names a table."""
        if not isinstance(new, str | os.PathLike):
            return self._predictions_for_frame(as_pandas(new))
        found = read_new(open_source(new), self.predictor.dataset, self.spec, Progress())
        added = self.predictor.columns(found.rows, None, self._warning, Progress())
        names = free_names(added, (cells.name for cells in found.table.columns))
        return self._frame(dict(zip(names, added.values(), strict=True)), None)

    def rows(self, index: Any) -> Any:
        """`index` is that of the caller's frame, if the scored rows came from one."""
        held_out = self.predictor.held_out
        return self._frame(held_out.columns(), None if index is None else index[held_out.positions])

    def _predictions_csv(self, new: NewTable, progress: Progress) -> bytes:
        added = self.predictor.columns(new.rows, new.frame, self._warning, progress)
        if self._warning:
            progress.notice(f"warning: about the predictions: {self._warning}")
        if odd := pc.sum(pc.not_equal(added["caution"], self._warning)).as_py():
            progress.notice(
                f"there is cause to doubt {odd:,} of the {len(new.rows):,} predicted rows. The "
                "file's last column says why."
            )
        own = new.table.columns
        names = [cells.name if cells.named else "" for cells in own]
        return csv_bytes([*names, *free_names(added, names)], [*own, *added.values()])

    def _predictions_for_frame(self, frame: Any) -> Any:
        """Row for row, even where a row is empty, and whatever its other columns hold."""
        if not len(frame):
            raise MkreportError("the frame has no rows to predict.")
        rows = self.predictor.estimator.schema.read_frame(frame)
        added = self.predictor.columns(rows, frame, self._warning, Progress())
        names = free_names(added, map(str, frame.columns))
        return self._frame(dict(zip(names, added.values(), strict=True)), frame.index)

    @property
    def _warning(self) -> str:
        return "" if self.doubt is None else sentences.DOUBTS.get(self.doubt, sentences.OTHER_DOUBT)

    def _frame(self, columns: dict[str, Any], index: Any) -> Any:
        """Classes come in the type that the table had them in."""
        classes = np.array(self.predictor.dataset.class_values)
        frame = pd.DataFrame(
            {
                name: classes[column.indices.to_numpy()]
                if isinstance(column, pa.DictionaryArray)
                else column.to_pandas()
                for name, column in columns.items()
            }
        )
        return frame if index is None else frame.set_axis(index)
