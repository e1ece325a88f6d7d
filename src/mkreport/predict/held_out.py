"""The rows behind the report's headline figures, each with its held-out prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.stats import binomtest

from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.scoring import Assessment
from mkreport.predict.csv_file import free_names, prediction_columns, typed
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
    def intervals(self) -> PredictionIntervals | None:
        """Learnt from the folds' errors, or from the holdout's if it refutes their coverage."""
        if not self.dataset.task.has_prediction_intervals:
            return None
        intervals = _intervals_from(self.folds)
        if self.shown is self.folds:
            return intervals
        scored = self.shown.scored[0]
        low, high = intervals.around(scored.predicted)
        covered = (low <= scored.actual) & (scored.actual <= high)
        clusters = scored.clusters
        rows = round(len(covered) / design_effect(covered * 1.0, clusters))
        test = binomtest(round(covered.mean() * rows), rows, COVERAGE)
        return _intervals_from(self.shown) if test.pvalue < _REFUTED else intervals

    @property
    def positions(self) -> Array:
        """Each row's index in the table that was read, from 0."""
        positions: Array = self.dataset.origin.positions[self.shown.sample.rows[0][self._order]]
        return positions

    def columns(self, classes: Sequence[object]) -> dict[str, Any]:
        """The columns of the scored rows, in the source's order, from the first round of folds.

        `classes` has what to show for each class.
        """
        dataset, scored, order = self.dataset, self.shown.scored[0], self._order
        table = dataset.origin.table.take(self.shown.sample.rows[0][order])
        origin = {"line": pa.array(table.lines)}
        if table.file_of_row is not None and np.ptp(table.file_of_row) > 0:
            origin = {"file": pa.array(table.files).take(table.file_of_row), **origin}
        identifiers = {cells.name: typed(cells) for cells in table.columns}
        found = Output(scored.predicted, scored.probabilities).take(order)
        outcome = {"actual": dataset.task.decoded(scored.actual[order], classes)}
        if scored.has_labels:
            outcome |= prediction_columns(dataset.task, classes, found, self.intervals)
        if scored.scores is not None:
            outcome["score" if scored.has_labels else "predicted"] = scored.own_scores[order]

        def named(columns: dict[str, Any]) -> dict[str, Any]:
            return dict(zip(free_names(columns, identifiers), columns.values(), strict=True))

        return {**named(origin), **identifiers, **named(outcome)}

    @property
    def _order(self) -> Array:
        table, rows = self.dataset.origin.table, self.shown.sample.rows[0]
        files = np.zeros(len(rows)) if table.file_of_row is None else table.file_of_row[rows]
        return np.lexsort((table.lines[rows], files))


def _intervals_from(stage: Assessment) -> PredictionIntervals:
    return PredictionIntervals.learnt(
        np.concatenate([scored.actual for scored in stage.scored]),
        np.concatenate([scored.predicted for scored in stage.scored]),
        len(stage.sample.rows[0]),
    )
