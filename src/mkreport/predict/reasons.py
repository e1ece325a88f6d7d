"""A row's reasons: how far its prediction would move if one column held its typical value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mkreport.catalog import BUILT_INS
from mkreport.models.estimators.linear import LogLinear
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.predict.cautions import Usual
from mkreport.sections.drivers.record import JointImportance
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output

REASONS = 3
# Unless the model is linear, each leading column costs one more prediction of every row.
_MOST_LEADING = 12
_LEAST_SHARE_OF_IMPORTANCE = 0.01
_CELLS_PER_CALL = 1_000_000
_SAMPLE_ROWS = 2_000
# A move below this share of the predictions' standard deviation is no reason.
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True, eq=False)
class Reasons:
    """Each row's reasons, largest first: an index into `names` (-1 for none), and its move."""

    names: Sequence[str]
    columns: Array
    moves: Array
    # The column of the task's outputs that each row's reasons are about.
    outputs: Array
    in_logs: bool
    # Whether every column that the model uses was tried.
    is_complete: bool


@dataclass(frozen=True, eq=False)
class Explainer:
    """Computes reasons, in the target's units or their logarithm, or in log odds or probability."""

    model: TableModel
    # The columns that can be reasons, each with its index among those that the model is given.
    leading: Mapping[str, int]
    is_complete: bool
    # One row of the model's inputs, with every column at its typical value.
    typical: Any
    # The coefficients, if the score is linear in the inputs.
    weights: Array | None
    in_logs: bool
    in_log_odds: bool
    least_move: float

    @classmethod
    def of(
        cls,
        model: TableModel,
        kind: str,
        training: FeatureRows,
        usual: Mapping[str, Usual],
        importance: Sequence[JointImportance],
    ) -> Self:
        """`kind` is the model's key in the catalogue, if it is built in."""
        spaced = np.linspace(0, len(training) - 1, min(len(training), _SAMPLE_ROWS)).astype(int)
        sample = training.take(spaced)
        typical = _typical_inputs(model, training, usual)
        weights = _linear_weights(model, kind, typical.shape[1])
        used = model.columns_used(sample)
        leading = set(used if weights is not None else leading_columns(model, sample, importance))
        found = model.predictions(model.prepared(sample))
        in_logs = weights is not None and BUILT_INS[kind].logs_target
        # Log odds still move where a probability is near 1, but a tree's 0 has none.
        in_log_odds = found.probabilities is not None and bool(found.probabilities.min() > 0)
        scores = _scores(model, found, model.task.explained_outputs(found.values), in_log_odds)
        scores = np.log(scores) if in_logs else scores
        return cls(
            model=model,
            leading={n: i for i, n in enumerate(model.columns_given(sample)) if n in leading},
            is_complete=len(leading) == len(used),
            typical=typical,
            weights=weights,
            in_logs=in_logs,
            in_log_odds=in_log_odds,
            least_move=_NEGLIGIBLE * scores.std() + 1e-12 * np.abs(scores).max(),
        )

    def reasons(self, features: FeatureRows, found: Output, usual: Mapping[str, Usual]) -> Reasons:
        """`found` is what the model predicts for those rows."""
        inputs = self.model.prepared(features)
        outputs = self.model.task.explained_outputs(found.values)
        moves = np.zeros((len(features), max(len(self.leading), REASONS)))
        if self.weights is not None:
            self._fill_terms(moves, inputs, self.weights)
            moves[is_capped(self.model, found.values)] = 0
        elif self.leading:
            differs = [features[name].values != usual[name].typical for name in self.leading]
            self._fill_moves(moves, inputs, np.column_stack(differs), found, outputs)
        moves = np.nan_to_num(moves)
        columns = np.argsort(-np.abs(moves), axis=1, kind="stable")[:, :REASONS]
        moves = np.take_along_axis(moves, columns, axis=1)
        columns = np.where(np.abs(moves) > self.least_move, columns, -1)
        return Reasons(list(self.leading), columns, moves, outputs, self.in_logs, self.is_complete)

    def _fill_terms(self, moves: Array, inputs: Array, weights: Array) -> None:
        assert self.model.encoder_ is not None
        for column, block in enumerate(self.model.encoder_.blocks_):
            moves[:, column] = (inputs[:, block] - self.typical[0, block]) @ weights[block]

    def _fill_moves(
        self, moves: Array, inputs: Any, differs: Array, found: Output, outputs: Array
    ) -> None:
        """Predict a row again for each of its leading columns that `differs` from the typical."""
        model, indexes = self.model, list(self.leading.values())
        scores = _scores(model, found, outputs, self.in_log_odds)
        # A row's variants lie together, which makes trees a fifth quicker.
        all_rows, all_columns = np.nonzero(differs)
        step = max(_CELLS_PER_CALL // inputs.shape[1], 1)
        for start in range(0, len(all_rows), step):
            rows, columns = all_rows[start : start + step], all_columns[start : start + step]
            changed = _rows_of(inputs, rows)
            for column in np.unique(columns).tolist():
                among = np.flatnonzero(columns == column)
                _copy_column(model, indexes[column], self.typical, changed, among)
            without = _scores(model, model.predictions(changed), outputs[rows], self.in_log_odds)
            moves[rows, columns] = scores[rows] - without


def leading_columns(
    model: TableModel, sample: FeatureRows, importance: Sequence[JointImportance]
) -> list[str]:
    """All of the model's columns if there are a dozen at most, or else the most important ones."""
    used = model.columns_used(sample)
    if len(used) <= _MOST_LEADING:
        return used
    least = _LEAST_SHARE_OF_IMPORTANCE * sum(max(entry.mean, 0) for entry in importance)
    # Correlated features share their joint importance, or a large set would crowd out all others.
    shares = {
        name: entry.mean / len(entry.columns)
        for entry in importance
        for name in entry.columns
        if entry.mean > least and name in used
    }
    ranked = sorted(shares, key=lambda name: -shares[name])
    return (ranked or model.columns_by_association(sample))[:_MOST_LEADING]


def is_capped(model: TableModel, predicted: Array) -> Array:
    """Whether each prediction is held at the log-linear model's cap, the highest target it saw."""
    is_log_linear = isinstance(model.estimator_, LogLinear)
    return predicted >= (np.exp(model.estimator_.highest_) if is_log_linear else np.inf)


def _scores(model: TableModel, found: Output, outputs: Array, in_log_odds: bool) -> Array:
    """For each row, the one of its outputs that is explained."""
    every = model.task.outputs(found)
    is_own = outputs[:, None] == np.arange(every.shape[1])
    own: Array = every[is_own]
    if not in_log_odds:
        return own
    log_odds: Array = np.log(own + 1e-300) - np.log(every.sum(axis=1, where=~is_own) + 1e-300)
    return log_odds


def _linear_weights(model: TableModel, kind: str, width: int) -> Array | None:
    """The coefficients of a built-in linear model that has one for each input."""
    weights = getattr(model.estimator_, "coef_", None)
    is_linear = kind in BUILT_INS and BUILT_INS[kind].linear
    if not is_linear or weights is None or weights.size != width:
        return None
    return np.ravel(model.task.sign * weights)


def _typical_inputs(model: TableModel, training: FeatureRows, usual: Mapping[str, Usual]) -> Any:
    """One row of inputs, put together from a different training row for each column."""
    rows = [usual[name].typical_row(training[name]) for name in model.columns_given(training)]
    # The baseline has no column, but needs a row.
    sources, first = model.prepared(training.take(np.array(rows or [0]))), np.array([0])
    typical = _rows_of(sources, first)
    for index in range(len(rows)):
        _copy_column(model, index, _rows_of(sources, np.array([index])), typical, first)
    return typical


def _copy_column(model: TableModel, index: int, source: Any, inputs: Any, rows: Array) -> None:
    """Give one feature, in those rows of `inputs`, the value that it has in the row `source`."""
    if model.encoder_ is not None:
        block = model.encoder_.blocks_[index]
        inputs[rows, block] = source[0, block]
        return
    order = np.arange(len(inputs))
    order[rows] = len(inputs)
    both = pd.concat([inputs.iloc[:, index], source.iloc[:, index]])
    inputs.isetitem(index, both.array.take(order))


def _rows_of(inputs: Any, rows: Array) -> Any:
    if isinstance(inputs, pd.DataFrame):
        return inputs.iloc[rows].reset_index(drop=True)
    return inputs[rows]
