"""A row's reasons: how far each column moves its prediction, against that column's average.

A number's average is its mean. A category's is the mix of its levels, so a level that nearly every
row has is never a reason, and the commonest of several can be.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mkreport.errors import MkreportError
from mkreport.models.features import FeatureRows
from mkreport.models.flattening import plain_estimator
from mkreport.models.forms import PlainEstimator
from mkreport.models.table_model import TableModel
from mkreport.predict.cautions import Usual
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output

REASONS = 3
_CELLS_PER_CALL = 1_000_000
# Of a column's spread: a number so near the average would be a puzzling reason, and is none.
_NEAR_AVERAGE = 0.03
# Of the strongest driver's strength: from here, a list cannot do without the column, and from
# here the predictions rest on it.
LEADING, NOTABLE = 0.25, 0.1


@dataclass(frozen=True, eq=False)
class StandIn:
    """A part of a column's average: a number or a level's code, and its share of that average."""

    value: float
    share: float
    # The column's block of the encoded matrix or, for a model that takes a frame, its one cell.
    inputs: Any


@dataclass(frozen=True, eq=False)
class Driver:
    """A column that can be a reason. `index` is its place among those that the model is given."""

    name: str
    index: int
    average: tuple[StandIn, ...]
    # The root mean square of its moves in the training rows.
    strength: float = 0.0
    # For a number in which the model is flat beyond the training range: its trend within it.
    slope: float | None = None


class Reasons(NamedTuple):
    """Each row's reasons, largest first: an index into the drivers (-1 for none), and its move."""

    columns: Array
    moves: Array


@dataclass(frozen=True, eq=False)
class Explainer:
    """Computes reasons, in the target's units or their logarithm, or in log odds or probability."""

    drivers: tuple[Driver, ...] = ()
    # The coefficients, if the score is linear in the inputs.
    weights: Array | None = None
    in_logs: bool = False
    in_log_odds: bool = False
    # A smaller move is too trivial to give.
    least_move: float = 0.0
    # The log-linear model predicts no more than this, and a prediction held there has no reasons.
    cap: float = np.inf
    # Why it has no drivers: a user's model may refuse combinations of values that never occur.
    failure: str | None = None

    def stronger_than(self, share: float) -> list[Driver]:
        """The drivers with over that share of the strongest one's strength."""
        strongest = max((driver.strength for driver in self.drivers), default=0)
        least = max(share * strongest, self.least_move)
        return [driver for driver in self.drivers if driver.strength > least]

    def reasons(
        self,
        model: TableModel,
        features: FeatureRows,
        found: Output,
        only_raising: Array,
        unknown: Array,
        usual: Mapping[str, Usual],
    ) -> Reasons:
        """`found` is the model's output. Rows marked `only_raising` get no reason against it.

        A cell that is `unknown` is no reason, since the model has learnt nothing of its kind.
        """
        wanted = ~unknown
        for place, driver in enumerate(self.drivers):
            column, known = features[driver.name], usual[driver.name]
            if column.levels is None:
                is_near = np.abs(column.values - known.mean) < _NEAR_AVERAGE * known.spread
                wanted[:, place] &= ~is_near
        moves = self.moves(model, features, found, wanted)
        moves = np.pad(moves, [(0, 0), (0, max(REASONS - moves.shape[1], 0))])
        sizes = np.where(only_raising[:, None], moves, np.abs(moves))
        columns = np.argsort(-sizes, axis=1, kind="stable")[:, :REASONS]
        is_reason = np.take_along_axis(sizes, columns, axis=1) > self.least_move
        return Reasons(np.where(is_reason, columns, -1), np.take_along_axis(moves, columns, axis=1))

    def moves(
        self, model: TableModel, features: FeatureRows, found: Output, wanted: Array
    ) -> Array:
        """Each row's move by each driver, where that is `wanted`, and else 0."""
        inputs, moves = model.prepared(features), np.zeros(wanted.shape)
        if self.weights is not None:
            assert model.encoder_ is not None
            for place, driver in enumerate(self.drivers):
                block = model.encoder_.blocks_[driver.index]
                average = driver.average[0].inputs @ self.weights[block]
                moves[:, place] = inputs[:, block] @ self.weights[block] - average
            moves[found.values >= self.cap] = 0
        elif self.drivers:
            parts = [(d, p, s) for p, d in enumerate(self.drivers) for s in d.average]
            differs = [wanted[:, p] & (features[d.name].values != s.value) for d, p, s in parts]
            changes = [(driver.index, stand_in.inputs) for driver, _, stand_in in parts]
            drops = self.drops(model, inputs, found, changes, np.column_stack(differs))
            for (_, place, stand_in), drop in zip(parts, drops.T, strict=True):
                moves[:, place] += stand_in.share * drop
        return np.where(wanted, np.nan_to_num(moves), 0)

    def drops(
        self,
        model: TableModel,
        inputs: Any,
        found: Output,
        changes: Sequence[tuple[int, Any]],
        wanted: Array,
    ) -> Array:
        """How far each row's score falls under each change: a column's index, and its inputs."""
        outputs = model.task.explained_outputs(found.values)
        scores, drops = self.scores(model, found, outputs), np.zeros(wanted.shape)
        # A row's variants lie together, which makes trees a fifth quicker.
        all_rows, all_changes = np.nonzero(wanted)
        step = max(_CELLS_PER_CALL // inputs.shape[1], 1)
        for start in range(0, len(all_rows), step):
            rows, made = all_rows[start : start + step], all_changes[start : start + step]
            changed = _rows_of(inputs, rows)
            for change in np.unique(made).tolist():
                _set_column(model, changed, np.flatnonzero(made == change), *changes[change])
            changed_scores = self.scores(model, model.predictions(changed), outputs[rows])
            drops[rows, made] = scores[rows] - changed_scores
        return drops

    def scores(self, model: TableModel, found: Output, outputs: Array) -> Array:
        """For each row, the one of its outputs that is explained."""
        every = model.task.outputs(found)
        is_own = outputs[:, None] == np.arange(every.shape[1])
        scores: Array = every[is_own]
        if self.in_log_odds:
            scores = (scores + 1e-150) / (every.sum(axis=1, where=~is_own) + 1e-150)
        return np.log(scores) if self.in_logs or self.in_log_odds else scores


def quickest(model: TableModel) -> TableModel:
    """The model to try changed rows on. A built-in's plain form walks trees three times as fast."""
    model = copy(model)
    if model.encoder_ and not (model.user_supplied or isinstance(model.estimator_, PlainEstimator)):
        with suppress(MkreportError):  # it has settings that no form can hold
            model.estimator_ = plain_estimator(model.estimator_, max(model.encoder_.width_, 1))
    return model


def _set_column(model: TableModel, inputs: Any, rows: Array, index: int, value: Any) -> None:
    if model.encoder_ is not None:
        inputs[rows, model.encoder_.blocks_[index]] = value
        return
    order = np.arange(len(inputs))
    order[rows] = len(inputs)
    inputs.isetitem(index, pd.concat([inputs.iloc[:, index], value]).array.take(order))


def _rows_of(inputs: Any, rows: Array) -> Any:
    if isinstance(inputs, pd.DataFrame):
        return inputs.iloc[rows].reset_index(drop=True)
    return inputs[rows]
