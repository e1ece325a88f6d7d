"""The rows behind the report's headline figures, each with its held-out prediction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.stats import binomtest

from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.scoring import Assessment
from mkreport.predict.csv_file import free_names, prediction_columns, target_column, typed
from mkreport.predict.intervals import COVERAGE, PredictionIntervals
from mkreport.stats.resamples import Array
from mkreport.stats.significance import design_effect
from mkreport.tasks.task import Output

# How rarely a holdout would by chance stray as far from nine in ten.
_REFUTED = 0.01


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`shown` is the holdout if there is one, and `folds` cross-validation if there was any."""

    dataset: Dataset
    shown: Assessment
    folds: Assessment

    @cached_property
    def ranges(self) -> PredictionIntervals | None:
        """From the folds, which have more rows, unless the holdout that page one quotes differs."""
        if not self.dataset.task.is_ordered:
            return None
        ranges = _ranges_from(self.folds)
        if self.shown is self.folds:
            return ranges
        scored = self.shown.scored[0]
        low, high = ranges.around(scored.predicted)
        covered = (low <= scored.actual) & (scored.actual <= high)
        clusters = scored.clusters
        rows = round(len(covered) / design_effect(covered * 1.0, clusters))
        test = binomtest(round(covered.mean() * rows), rows, COVERAGE)
        return _ranges_from(self.shown) if test.pvalue < _REFUTED else ranges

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
        found = Output(scored.predicted, scored.probabilities).take(order)
        outcome = {"actual": target_column(dataset, scored.actual[order])}
        if scored.has_labels:
            outcome |= prediction_columns(dataset, found, self.ranges)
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


def _ranges_from(stage: Assessment) -> PredictionIntervals:
    return PredictionIntervals.learnt(
        np.concatenate([scored.actual for scored in stage.scored]),
        np.concatenate([scored.predicted for scored in stage.scored]),
        len(stage.sample.rows[0]),
    )
