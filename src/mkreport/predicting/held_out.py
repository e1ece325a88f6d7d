"""The rows behind the report's headline figures, each with its held-out prediction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.evaluation.scoring import Assessment
from mkreport.predicting.columns import free_names, prediction_columns, target_column
from mkreport.predicting.csv_file import typed
from mkreport.predicting.ranges import Ranges


def ranges_from(stages: Iterable[Assessment]) -> Ranges:
    stages = list(stages)
    rounds = [scored for stage in stages for scored in stage.scored]
    return Ranges.learnt(
        np.concatenate([scored.actual for scored in rounds]),
        np.concatenate([scored.predicted for scored in rounds]),
        sum(len(stage.sample.rows[0]) for stage in stages),
    )


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`for_ranges` is cross-validation, if there was any, so that a holdout tests the ranges."""

    dataset: Dataset
    shown: Assessment
    for_ranges: Assessment

    @property
    def positions(self) -> Array:
        """Each row's place in the table that was read, from 0."""
        positions: Array = self.dataset.origin.positions[self.shown.sample.rows[0][self._order]]
        return positions

    def columns(self) -> dict[str, Any]:
        """Arrow arrays, in the source's order. Of several rounds of folds, the first is given."""
        dataset, scored, order = self.dataset, self.shown.scored[0], self._order
        table = dataset.origin.table.take(self.shown.sample.rows[0][order])
        places = {"line": pa.array(table.lines)}
        if table.file_of_row is not None and np.ptp(table.file_of_row) > 0:
            places = {"file": pa.array(table.files).take(table.file_of_row), **places}
        identifiers = {cells.name: typed(cells) for cells in table.columns}
        found = Predictions(scored.predicted, scored.probabilities).take(order)
        ranges = None if dataset.class_count else ranges_from([self.for_ranges])
        outcome = {"actual": target_column(dataset, scored.actual[order])}
        if scored.has_labels:
            outcome |= prediction_columns(dataset, found, ranges)
        if scored.scores is not None:
            outcome["score" if scored.has_labels else "predicted"] = pa.array(
                scored.own_scores[order]
            )

        def named(columns: dict[str, Any]) -> dict[str, Any]:
            return dict(zip(free_names(columns, identifiers), columns.values(), strict=True))

        return {**named(places), **identifiers, **named(outcome)}

    @property
    def _order(self) -> Array:
        table, rows = self.dataset.origin.table, self.shown.sample.rows[0]
        files = np.zeros(len(rows)) if table.file_of_row is None else table.file_of_row[rows]
        return np.lexsort((table.lines[rows], files))
