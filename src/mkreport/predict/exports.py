"""What a user gets of a predictor: two CSV files, and the same columns as DataFrames."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkreport.errors import MkreportError
from mkreport.predict.csv_file import free_names, header_line, lines, spans, typed
from mkreport.predict.estimator import as_pandas
from mkreport.predict.model import Predicted, Predictor
from mkreport.predict.new_table import NewTable, read_new
from mkreport.predict.wording import DOUBTS, OTHER_DOUBT
from mkreport.progress import Progress
from mkreport.reading.sources.opening import open_source
from mkreport.reading.table import Table
from mkreport.sections.summary.record import Verdict
from mkreport.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Exports:
    predictor: Predictor
    spec: Spec
    verdict: Verdict
    # The table that the spec asks to have predicted.
    asked: NewTable | None = None
    # The files that were read, which nothing may be written over.
    inputs: Sequence[Path] = ()

    def files(self, with_rows: bool, progress: Progress) -> dict[str, Iterator[bytes]]:
        """The parts of each file that was asked for, by its kind of output."""
        files = {}
        if self.asked is not None:
            progress.stage("Predicting")
            predicted = self._predicted(self.asked, progress)
            self._announce(predicted, progress)
            files["predictions"] = self._predictions_csv(self.asked.table, predicted)
        if with_rows:
            files["rows"] = self._rows_csv()
        return files

    def predictions(self, new: Any) -> Any:
        """For a frame, row for row even where a row is empty, or for what names a table."""
        if isinstance(new, str | os.PathLike):
            found = read_new(open_source(new), self.predictor.dataset, self.spec, Progress())
            predicted, index = self._predicted(found, Progress()), None
            taken = [cells.name for cells in found.table.columns]
        else:
            frame = as_pandas(new)
            if not len(frame):
                raise MkreportError("the frame has no rows to predict.")
            rows = self.predictor.estimator.schema.read_frame(frame)
            predicted, index = self.predictor.predict(rows, frame, Progress()), frame.index
            taken = list(map(str, frame.columns))
        added = self._frame(predicted.parts(self._warning), index)
        return added.set_axis(free_names(added, taken), axis=1)

    def rows(self, index: Any) -> Any:
        """`index` is that of the caller's frame, if the scored rows came from one."""
        held_out = self.predictor.held_out
        return self._frame(
            [held_out.columns()], None if index is None else index[held_out.positions]
        )

    def _predicted(self, new: NewTable, progress: Progress) -> Predicted:
        rows = self.predictor.dataset.schema.read(new.table)
        return self.predictor.predict(rows, new.frame, progress)

    def _announce(self, predicted: Predicted, progress: Progress) -> None:
        rows = len(predicted.new)
        if self._warning:
            progress.notice(f"warning: about the predictions: {self._warning}")
        if predicted.flags is not None:
            progress.notice(
                f"predicted rows that are flagged: {predicted.flags.sum():,} of {rows:,}."
            )
        if doubtful := predicted.doubtful_rows:
            progress.notice(
                f"predicted rows with cause for doubt: {doubtful:,} of {rows:,}. The file's last "
                "column says why."
            )

    def _predictions_csv(self, table: Table, predicted: Predicted) -> Iterator[bytes]:
        names = [cells.name if cells.named else "" for cells in table.columns]
        for span, added in zip(predicted.spans, predicted.parts(self._warning), strict=True):
            if span.start == 0:
                yield header_line([*names, *free_names(added, names)])
            yield lines([*(typed(cells, span) for cells in table.columns), *added.values()])

    def _rows_csv(self) -> Iterator[bytes]:
        held_out = self.predictor.held_out
        columns = held_out.columns()
        yield header_line(list(columns))
        for span in spans(len(held_out.positions), len(columns)):
            yield lines([column[span] for column in columns.values()])

    @property
    def _warning(self) -> str:
        return "" if self.verdict.is_endorsed else DOUBTS.get(self.verdict.case, OTHER_DOUBT)

    def _frame(self, parts: Iterable[dict[str, Any]], index: Any) -> Any:
        """Classes come in the type that the table had them in."""
        classes = np.array(self.predictor.dataset.class_values)

        def series(column: Any) -> Any:
            is_class = isinstance(column, pa.DictionaryArray)
            return classes[column.indices.to_numpy()] if is_class else column.to_pandas()

        frames = [pd.DataFrame({name: series(c) for name, c in part.items()}) for part in parts]
        frame = pd.concat(frames, ignore_index=True)
        return frame if index is None else frame.set_axis(index)
