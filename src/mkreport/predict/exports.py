"""What a build hands over beside its report: the list, the scored rows and the model."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mkreport.catalog import BUILT_INS
from mkreport.errors import MkreportError
from mkreport.predict.csv_file import csv_parts, frame_of, free_names, spans
from mkreport.predict.estimator import as_pandas
from mkreport.predict.examined import Examined
from mkreport.predict.listing import Listing, added_columns, doubt_of
from mkreport.predict.model import FittedModel
from mkreport.predict.new_table import read_new
from mkreport.predict.saving import to_bytes
from mkreport.progress import Progress
from mkreport.reading.sources.opening import open_source
from mkreport.results.report import Results
from mkreport.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Exports:
    # None for a saved model's list, which has no scored rows.
    examined: Examined | None
    spec: Spec
    results: Results
    jobs: int | None
    # The table that the spec asks to have predicted.
    listing: Listing | None = None
    # The files that were read, which nothing may be written over.
    inputs: Sequence[Path] = ()

    def files(self, with_rows: bool, progress: Progress) -> dict[str, Iterator[bytes]]:
        """The parts of each file that was asked for, by its kind of output."""
        files = self.listing.files(self.results.verdict, progress) if self.listing else {}
        return files | {"rows": self._rows_csv()} if with_rows else files

    @property
    def fitted(self) -> FittedModel:
        saved = self.spec.saved_model
        fitted: FittedModel = saved.fitted if saved else self._scored.fitted
        return fitted

    @property
    def _scored(self) -> Examined:
        if self.examined is None:
            raise MkreportError("a list has no scored rows. Test the model on rows with a target.")
        return self.examined

    def model_file(self) -> bytes:
        """The examined model, fitted on every row, as the content of a file."""
        if self.spec.saved_model:
            raise MkreportError("this model is saved already. Copy its file.")
        key, kind = self._scored.candidate.key, self._scored.candidate.kind
        if kind not in BUILT_INS:
            raise MkreportError(
                f"only a built-in model can be saved, and the report examines {key!r}. Choose a "
                "built-in with --use. Keep an estimator of your own with its own library, and "
                "name it in a spec with fitted = true."
            )
        return to_bytes(self.fitted, self.results, self._scored.spec, self._scored.dataset)

    def predictions(self, new: Any) -> Any:
        """The added columns for a path's table, or for every row of a frame, even an empty one."""
        model, frame = self.fitted, None
        if isinstance(new, str | os.PathLike):
            table = read_new(open_source(new), model.layout, self.spec, Progress()).table
            rows, taken = model.schema.read(table), table.names
        elif len(frame := as_pandas(new)):
            rows, taken = model.schema.read_frame(frame), [*map(str, frame.columns)]
        else:
            raise MkreportError("the frame has no rows to predict.")
        predicted = model.predict(rows, frame, Progress(), self.jobs)
        every, doubt = np.arange(len(rows)), doubt_of(self.results.verdict)
        parts = (every[span] for span in spans(len(rows), len(model.task.output_names)))
        columns = (added_columns(predicted, part, doubt, model.class_values) for part in parts)
        added = frame_of(columns, None if frame is None else frame.index)
        return added.set_axis(free_names(added, taken), axis=1)

    def rows(self, index: Any) -> Any:
        """`index` is that of the caller's frame, if the scored rows came from one."""
        held_out = self._scored.held_out
        columns = held_out.columns(self._scored.dataset.class_values)
        return frame_of([columns], None if index is None else index[held_out.positions])

    def _rows_csv(self) -> Iterator[bytes]:
        held_out = self._scored.held_out
        columns = held_out.columns(self._scored.dataset.task.classes, held_out.decimals)
        parts = spans(len(held_out.positions), len(columns))
        yield from csv_parts([*columns], ([c[span] for c in columns.values()] for span in parts))
