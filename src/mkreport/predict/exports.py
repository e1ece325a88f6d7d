"""The predictions and the scored rows, as two CSV files and as DataFrames."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mkreport.errors import MkreportError
from mkreport.predict.csv_file import free_names, header_line, lines, spans, typed
from mkreport.predict.estimator import as_pandas
from mkreport.predict.examined import Examined
from mkreport.predict.model import Predicted
from mkreport.predict.new_table import NewTable, read_new
from mkreport.predict.wording import DOUBTS, OTHER_DOUBT
from mkreport.progress import Progress
from mkreport.reading.sources.opening import open_source
from mkreport.reading.table import Table
from mkreport.sections.summary.record import Verdict
from mkreport.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Exports:
    examined: Examined
    spec: Spec
    verdict: Verdict
    jobs: int | None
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
        """The added columns for a path's table, or for every row of a frame, even an empty one."""
        if isinstance(new, str | os.PathLike):
            found = read_new(open_source(new), self.examined.dataset, self.spec, Progress())
            predicted, index = self._predicted(found, Progress()), None
            taken = [cells.name for cells in found.table.columns]
        else:
            frame = as_pandas(new)
            if not len(frame):
                raise MkreportError("the frame has no rows to predict.")
            model, index = self.examined.fitted, frame.index
            predicted = model.predict(model.schema.read_frame(frame), frame, Progress(), self.jobs)
            taken = list(map(str, frame.columns))
        added = _frame(predicted.parts(self._warning, self.examined.dataset.class_values), index)
        return added.set_axis(free_names(added, taken), axis=1)

    def rows(self, index: Any) -> Any:
        """`index` is that of the caller's frame, if the scored rows came from one."""
        held_out = self.examined.held_out
        columns = held_out.columns(self.examined.dataset.class_values)
        return _frame([columns], None if index is None else index[held_out.positions])

    def _predicted(self, new: NewTable, progress: Progress) -> Predicted:
        model = self.examined.fitted
        return model.predict(model.schema.read(new.table), new.frame, progress, self.jobs)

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
        parts = predicted.parts(self._warning, predicted.model.task.classes)
        for span, added in zip(predicted.spans, parts, strict=True):
            if span.start == 0:
                yield header_line([*names, *free_names(added, names)])
            yield lines([*(typed(cells, span) for cells in table.columns), *added.values()])

    def _rows_csv(self) -> Iterator[bytes]:
        held_out = self.examined.held_out
        columns = held_out.columns(self.examined.dataset.task.classes)
        yield header_line(list(columns))
        for span in spans(len(held_out.positions), len(columns)):
            yield lines([column[span] for column in columns.values()])

    @property
    def _warning(self) -> str:
        return "" if self.verdict.is_endorsed else DOUBTS.get(self.verdict.case, OTHER_DOUBT)


def _frame(parts: Iterable[dict[str, Any]], index: Any) -> Any:
    def series(column: Any) -> Any:
        return column if isinstance(column, np.ndarray) else column.to_pandas()

    frames = [pd.DataFrame({name: series(c) for name, c in part.items()}) for part in parts]
    frame = pd.concat(frames, ignore_index=True)
    return frame if index is None else frame.set_axis(index)
