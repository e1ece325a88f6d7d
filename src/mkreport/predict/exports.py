"""What a build hands over beside its report: the predicted list, and the scored rows."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mkreport.predict.csv_file import frame_of, header_line, lines, spans
from mkreport.predict.examined import Examined
from mkreport.predict.listing import Listing, added_frame
from mkreport.predict.new_table import read_new
from mkreport.progress import Progress
from mkreport.reading.sources.opening import open_source
from mkreport.sections.summary.record import Verdict
from mkreport.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Exports:
    examined: Examined
    spec: Spec
    verdict: Verdict
    jobs: int | None
    # The table that the spec asks to have predicted.
    listing: Listing | None = None
    # The files that were read, which nothing may be written over.
    inputs: Sequence[Path] = ()

    def files(self, with_rows: bool, progress: Progress) -> dict[str, Iterator[bytes]]:
        """The parts of each file that was asked for, by its kind of output."""
        files = self.listing.files(self.verdict, progress) if self.listing else {}
        return files | {"rows": self._rows_csv()} if with_rows else files

    def predictions(self, new: Any) -> Any:
        """The added columns for a path's table, or for a frame."""
        model = self.examined.fitted
        if isinstance(new, str | os.PathLike):
            new = read_new(open_source(new), model.layout, self.spec, Progress())
        return added_frame(model, new, self.verdict, self.jobs)

    def rows(self, index: Any) -> Any:
        """`index` is that of the caller's frame, if the scored rows came from one."""
        held_out = self.examined.held_out
        columns = held_out.columns(self.examined.dataset.class_values)
        return frame_of([columns], None if index is None else index[held_out.positions])

    def _rows_csv(self) -> Iterator[bytes]:
        held_out = self.examined.held_out
        columns = held_out.columns(self.examined.dataset.task.classes, held_out.decimals)
        yield header_line(list(columns))
        for span in spans(len(held_out.positions), len(columns)):
            yield lines([column[span] for column in columns.values()])
