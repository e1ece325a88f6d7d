"""A row's reasons: how far its prediction would move if one column held its typical value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mkreport.models.estimators.linear import LogLinear
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableClassifier, TableModel
from mkreport.predict.cautions import Usual
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output

REASONS = 3
LOG_LINEAR = "log_linear"
# Each column that is tried costs one more prediction of every row. Within these budgets all are
# tried; beyond them, each row's likeliest few.
_MOST_PREDICTIONS, _MOST_CELLS, _FEWEST_TRIED = 1_000_000, 100_000_000, 3
_CELLS_PER_CALL = 1_000_000
_SAMPLE_ROWS, _BACKGROUND_ROWS, _MOST_GRID_LEVELS = 2_000, 24, 40
_GRID = (0, 0.005, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.995, 1)
# A smaller move, beside the spread of the predictions, is no reason.
_NEGLIGIBLE = 1e-3
_SUMS_OF_TERMS = ("ols", "ridge", "lasso", "logistic", LOG_LINEAR)


@dataclass(frozen=True, eq=False)
class Reasons:
    """One row each, largest first: a place in `names` (-1 for none), and its move."""

    names: Sequence[str]
    columns: Array
    moves: Array
    # For classes: the one whose probability each row's reasons are about.
    classes: Array | None
    in_logs: bool


class Explainer:
    """Moves are in the target's units or its logarithm; for a class, in log odds or probability."""

    def __init__(
        self, model: TableModel, kind: str, training: FeatureRows, usual: Mapping[str, Usual]
    ) -> None:
        self._model, self._kind = model, kind
        encoder = model.encoder_
        self.names = [c.name for c in encoder.codings_] if encoder else list(training.own_names)
        self._usual = [usual[name] for name in self.names]
        # Row i holds the typical value of column i. The baseline has no column, but needs a row.
        self._typical = model.prepared(training.take(np.array([u.row for u in self._usual] or [0])))
        spaced = np.linspace(0, len(training) - 1, min(len(training), _SAMPLE_ROWS)).astype(int)
        self._sample = training.take(spaced)
        self._sample_inputs = model.prepared(self._sample)
        self.width: int = self._sample_inputs.shape[1]
        found = model.predictions(self._sample_inputs)
        # Log odds still move where a probability is near 1, but a tree's 0 has none.
        self._on_log_odds = found.probabilities is not None and found.probabilities.min() > 0
        self._sample_classes = self.explained(found.values)
        scores = self._scores_of(found, self._sample_classes)
        scores = np.log(scores) if self.in_logs else scores
        self._negligible = _NEGLIGIBLE * scores.std() + 1e-12 * np.abs(scores).max()

    @property
    def in_logs(self) -> bool:
        return self._kind == LOG_LINEAR and self._weights is not None

    def columns_tried(self, rows: int) -> int:
        """How many columns are tried for each row of a table of that length."""
        if self._weights is not None:
            return len(self.names)
        affordable = min(_MOST_PREDICTIONS, _MOST_CELLS // self.width) // rows
        tried = min(max(affordable, _FEWEST_TRIED), len(self.names))
        if tried < len(self.names):
            _ = self._curves  # once, before the threads ask
        return tried

    def reasons(self, features: FeatureRows, found: Output, tried: int) -> Reasons:
        """`found` is what the model predicts for those rows."""
        inputs = self._model.prepared(features)
        if self._weights is None:
            moves = self._moves(features, inputs, found, tried)
        else:
            moves = self._terms(inputs, self._weights)
            moves[is_capped(self._model, found.values)] = 0
        moves = np.pad(np.nan_to_num(moves), ((0, 0), (0, max(REASONS - len(self.names), 0))))
        columns = np.argsort(-np.abs(moves), axis=1, kind="stable")[:, :REASONS]
        moves = np.take_along_axis(moves, columns, axis=1)
        columns = np.where(np.abs(moves) > self._negligible, columns, -1)
        return Reasons(self.names, columns, moves, self.explained(found.values), self.in_logs)

    def explained(self, predicted: Array) -> Array | None:
        """Whose probability each row's reasons are about."""
        model = self._model
        if not isinstance(model, TableClassifier):
            return None
        return model.task.claimed_classes(predicted)

    def _scores(self, inputs: Any, classes: Array | None) -> Array:
        return self._scores_of(self._model.predictions(inputs), classes)

    def _scores_of(self, found: Output, classes: Array | None) -> Array:
        if classes is None:
            return found.values
        if found.probabilities is None:
            return np.where(found.values == classes, 1.0, 0.0)
        is_own = classes[:, None] == np.arange(found.probabilities.shape[1])
        own: Array = found.probabilities[is_own]
        if not self._on_log_odds:
            return own
        others = found.probabilities.sum(axis=1, where=~is_own)
        log_odds: Array = np.log(own + 1e-300) - np.log(others + 1e-300)
        return log_odds

    @cached_property
    def _weights(self) -> Array | None:
        """The coefficients, where the score is their sum."""
        model = self._model
        weights = getattr(model.estimator_, "coef_", None)
        if self._kind not in _SUMS_OF_TERMS or weights is None or weights.size != self.width:
            return None
        return np.ravel(model.task.sign * weights)

    def _terms(self, inputs: Array, weights: Array) -> Array:
        assert self._model.encoder_ is not None
        terms = [
            (inputs[:, block] - self._typical[place, block]) @ weights[block]
            for place, block in enumerate(self._model.encoder_.blocks_)
        ]
        return np.column_stack(terms)

    def _moves(self, features: FeatureRows, inputs: Any, found: Output, tried: int) -> Array:
        columns = [features[name] for name in self.names]
        moves = np.zeros((len(features), len(columns)))
        if not columns:
            return moves
        pairs = zip(columns, self._usual, strict=True)
        wanted = np.column_stack([column.values != usual.typical for column, usual in pairs])
        if tried < len(columns):
            curves = zip(self._curves, columns, strict=True)
            expected = np.column_stack([curve.at(column) for curve, column in curves]) * wanted
            likeliest = np.argsort(-expected, axis=1, kind="stable")[:, :tried]
            wanted &= _marked(likeliest, len(columns))
        classes = self.explained(found.values)
        scores = self._scores_of(found, classes)
        # A row's variants lie together, which makes trees a fifth quicker.
        all_rows, all_places = np.nonzero(wanted)
        step = max(_CELLS_PER_CALL // self.width, 1)
        for start in range(0, len(all_rows), step):
            places, rows = all_places[start : start + step], all_rows[start : start + step]
            changed = _rows_of(inputs, rows)
            for place in np.unique(places).tolist():
                among = np.flatnonzero(places == place)
                self._put(changed, place, among, self._typical, np.full(len(among), place))
            without = self._scores(changed, None if classes is None else classes[rows])
            moves[rows, places] = scores[rows] - without
        return moves

    def _put(self, inputs: Any, place: int, rows: Array, source: Any, source_rows: Array) -> None:
        """Give one feature of those rows the values that it has in some rows of `source`."""
        if self._model.encoder_ is not None:
            block = self._model.encoder_.blocks_[place]
            inputs[rows, block] = source[source_rows, block]
            return
        order = np.arange(len(inputs))
        order[rows] = len(inputs) + source_rows
        both = pd.concat([inputs.iloc[:, place], source.iloc[:, place]])
        inputs.isetitem(place, both.array.take(order))

    @cached_property
    def _curves(self) -> list["_ExpectedMove"]:
        affordable = _MOST_CELLS // (len(self.names) * len(_GRID) * self.width)
        count = int(np.clip(affordable, 2, _BACKGROUND_ROWS))
        backgrounds = np.linspace(0, len(self._sample) - 1, count).astype(int)
        return [self._curve(place, backgrounds) for place in range(len(self.names))]

    def _curve(self, place: int, backgrounds: Array) -> "_ExpectedMove":
        """Some training rows are each given every value of a grid, and the typical one first."""
        column, count = self._sample[self.names[place]], len(backgrounds)
        grid = _grid_rows(column)
        rows = np.tile(backgrounds, len(grid) + 1)
        changed = _rows_of(self._sample_inputs, rows)
        self._put(changed, place, np.arange(count), self._typical, np.full(count, place))
        later = np.arange(count, len(rows))
        self._put(changed, place, later, self._sample_inputs, grid.repeat(count))
        classes = None if self._sample_classes is None else self._sample_classes[rows]
        scores = self._scores(changed, classes).reshape(-1, count)
        return _ExpectedMove(column.values[grid], np.abs(scores[1:] - scores[0]).mean(axis=1))


@dataclass(frozen=True, eq=False)
class _ExpectedMove:
    """How far some values of one column moved training rows. `values` rise, and may hold a gap."""

    values: Array
    sizes: Array

    def at(self, column: Column) -> Array:
        if column.levels is not None:
            by_code = np.full(len(column.levels) + 1, self.sizes.mean())
            by_code[self.values] = self.sizes
            by_row: Array = by_code[column.values]
            return by_row
        is_gap = np.isnan(self.values)
        for_gap = self.sizes[is_gap].sum()
        if is_gap.all():
            return np.full(len(column.values), for_gap)
        values, sizes = self.values[~is_gap], self.sizes[~is_gap]
        expected = np.interp(column.values, values, sizes)
        # Nothing is known of a value beyond the grid, so the farther it lies the likelier it is.
        beyond = np.abs(column.values - column.values.clip(values[0], values[-1]))
        expected *= 1 + beyond / (np.ptp(values) or 1.0)
        sizes_at: Array = np.where(column.gaps, for_gap, expected)
        return sizes_at


def _grid_rows(column: Column) -> Array:
    """Rows that hold the commonest levels, or else quantiles and a gap."""
    values, rows, counts = np.unique(column.values, return_index=True, return_counts=True)
    if column.levels is not None:
        commonest: Array = rows[np.argsort(-counts, kind="stable")[:_MOST_GRID_LEVELS]]
        return commonest
    present = column.values[~column.gaps]
    grid = np.quantile(present, _GRID, method="lower") if len(present) else present
    chosen: Array = rows[np.isin(values, grid) | np.isnan(values)]
    return chosen


def is_capped(model: TableModel, predicted: Array) -> Array:
    """The log-linear model stops at the highest target that it saw. Its terms then say nothing."""
    is_log_linear = isinstance(model.estimator_, LogLinear)
    return predicted >= (np.exp(model.estimator_.highest_) if is_log_linear else np.inf)


def _marked(places: Array, width: int) -> Array:
    marked = np.zeros((len(places), width), dtype=bool)
    np.put_along_axis(marked, places, True, axis=1)
    return marked


def _rows_of(inputs: Any, rows: Array) -> Any:
    if isinstance(inputs, pd.DataFrame):
        return inputs.iloc[rows].reset_index(drop=True)
    return inputs[rows]
