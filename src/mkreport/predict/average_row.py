"""Learns what reasons need from the training rows: the leading columns, and each one's average."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkreport.catalog import BUILT_INS
from mkreport.models.estimators.linear import LogLinear
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.predict.cautions import Usual
from mkreport.predict.reasons import REASONS, Driver, Explainer, StandIn, quickest
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output

# Unless the model is linear, each leading column costs one or two more predictions of every row.
_MOST_LEADING = 12
# Of a wider table, only the columns most associated with the predictions are tried.
_MOST_TRIED = 100
_SAMPLE_ROWS, _SAMPLE_CELLS, _ROWS_PER_LEVEL = (250, 1_000), 20_000, 100
_MOST_AVERAGED_CELLS = 5_000_000
# A move below this share of the predictions' mean deviation is no reason.
_TRIVIAL = 0.07
# A smaller share of a column's average is not worth a prediction of every row.
_LEAST_SHARE = 0.02
_FEW_LEVELS, _MOST_LEVELS_TRIED = 4, 40
# With no more values than this, a number may have no row near its mean, as with 0 and 1.
_FEW_VALUES = 5
# Of a column's strength: a model that moves less beyond the training range is flat there.
_FLAT = 0.05


def explainer_of(
    model: TableModel, kind: str, training: FeatureRows, usual: Mapping[str, Usual]
) -> Explainer:
    """`kind` is the model's key in the catalogue, if it is built in."""
    sample = _spaced(training, int(np.clip(_SAMPLE_CELLS // (len(usual) or 1), *_SAMPLE_ROWS)))
    inputs = model.prepared(sample)
    found, weights = model.predictions(inputs), _linear_weights(model, kind, inputs.shape[1])
    is_log_linear = isinstance(model.estimator_, LogLinear)
    explainer = Explainer(
        weights=weights,
        cap=float(np.exp(model.estimator_.highest_)) if is_log_linear else np.inf,
        in_logs=weights is not None and BUILT_INS[kind].log_link,
        # Log odds still move where a probability is near 1, but a tree's 0 has none.
        in_log_odds=found.probabilities is not None and bool(found.probabilities.min() > 0),
    )
    scores = explainer.scores(model, found, model.task.explained_outputs(found.values))
    least_move = float(
        _TRIVIAL * np.abs(scores - np.median(scores)).mean() + 1e-12 * np.abs(scores).max()
    )
    few, model = _spaced(sample, _ROWS_PER_LEVEL), quickest(model)
    trials = _Trials(model, explainer, training, few, model.predictions(model.prepared(few)))
    given = model.columns_given(sample)
    if weights is None:
        names = model.columns_used(sample)
        if len(names) > _MOST_TRIED:
            names = model.columns_by_association(sample)[:_MOST_TRIED]
        drivers = [Driver(n, given.index(n), trials.average(n, usual[n])) for n in names]
    else:
        assert model.encoder_ is not None
        means = model.prepared(_spaced(training, _MOST_AVERAGED_CELLS // len(weights))).mean(axis=0)
        drivers = [
            Driver(name, index, (StandIn(np.nan, 1.0, means[block]),))
            for index, (name, block) in enumerate(zip(given, model.encoder_.blocks_, strict=True))
        ]
    everywhere = np.ones((len(sample), len(drivers)), dtype=bool)
    moves = replace(explainer, drivers=tuple(drivers)).moves(model, sample, found, everywhere)
    strengths = np.sqrt(np.mean(moves**2, axis=0)).tolist()
    drivers = [replace(d, strength=s) for d, s in zip(drivers, strengths, strict=True)]
    if weights is None:
        leading = []
        for place in _leading(np.abs(moves), least_move):
            driver, column = drivers[place], sample[drivers[place].name]
            is_flat = trials.is_flat(column, usual[driver.name], driver.strength)
            leading.append(
                replace(driver, slope=_slope(column, moves[:, place]) if is_flat else None)
            )
        drivers = leading
    return replace(explainer, drivers=tuple(drivers), least_move=least_move)


def _leading(sizes: Array, least_move: float) -> list[int]:
    """The dozen columns that move the sample's rows most, of those that are ever a reason."""
    third = np.sort(sizes, axis=1)[:, -REASONS:][:, :1]
    is_ever_reason = ((sizes >= third) & (sizes > least_move)).sum(axis=0) > 0
    order = np.argsort(-(sizes**2).sum(axis=0), kind="stable")
    return sorted(order[is_ever_reason[order]][:_MOST_LEADING].tolist())


@dataclass(frozen=True, eq=False)
class _Trials:
    """Tries values of one column on a few training rows, whose predictions are `found`."""

    model: TableModel
    explainer: Explainer
    training: FeatureRows
    rows: FeatureRows
    found: Output

    def average(self, name: str, usual: Usual) -> tuple[StandIn, ...]:
        """The few values whose predictions, in their shares, stand for the column's average."""
        column, encoder = self.training[name], self.model.encoder_
        if column.is_text and encoder is not None:
            block = encoder.blocks_[self.model.columns_given(self.rows).index(name)]
            return (StandIn(np.nan, 1.0, self.model.prepared(self.rows)[:, block].mean(axis=0)),)
        parts = _of_numbers(column, usual) if column.levels is None else self._of_levels(column)
        parts = [(value, share) for value, share in parts if share >= _LEAST_SHARE]
        total = sum(share for _, share in parts)
        return tuple(
            StandIn(float(value), float(share / total), self._inputs(column, value))
            for value, share in parts
        )

    def is_flat(self, column: Column, usual: Usual, strength: float) -> bool:
        """Whether predictions stay as they are once a number has passed the training range."""
        if column.levels is not None or not usual.spread:
            return False
        ends = [usual.highest, usual.highest + usual.spread]
        if self.model.encoder_ is not None:
            cells = [self._inputs(column, end) for end in ends]
        elif self.rows.frame([column.name]).dtypes.iloc[0].kind in "iuf":
            cells = [pd.Series([end]) for end in ends]
        else:
            return False
        try:
            drops = self._drops(column.name, cells)
        except Exception:
            if not self.model.user_supplied:
                raise
            return False  # a user's model may take the number for a category
        return bool(np.abs(np.diff(drops)).mean() < _FLAT * strength)

    def _of_levels(self, column: Column) -> list[tuple[float, float]]:
        """A few levels in their shares or, of more, the two whose effects flank the average one."""
        codes, counts = np.unique(column.values, return_counts=True)
        if len(codes) > _MOST_LEVELS_TRIED:
            places = (np.arange(_MOST_LEVELS_TRIED) + 0.5) * counts.sum() / _MOST_LEVELS_TRIED
            codes, counts = np.unique(
                np.sort(column.values)[places.astype(int)], return_counts=True
            )
        shares = counts / counts.sum()
        if (common := shares >= _LEAST_SHARE).sum() <= _FEW_LEVELS and shares[
            common
        ].sum() > 1 - _LEAST_SHARE:
            return list(zip(codes, shares, strict=True))
        drops = self._drops(column.name, [self._inputs(column, code) for code in codes])
        # With several classes, each row is explained by its own, and the effects would cancel.
        outputs = self.model.task.explained_outputs(self.found.values)
        effects = drops[outputs == np.bincount(outputs).argmax()].mean(axis=0)
        return _either_side(codes[common], effects[common], float(effects @ shares))

    def _drops(self, name: str, cells: Sequence[Any]) -> Array:
        model, rows = self.model, self.rows
        changes = [(model.columns_given(rows).index(name), cell) for cell in cells]
        everywhere = np.ones((len(rows), len(changes)), dtype=bool)
        return self.explainer.drops(model, model.prepared(rows), self.found, changes, everywhere)

    def _inputs(self, column: Column, value: float) -> Any:
        """A model that takes a frame gets the nearest real cell, which suits any type of column."""
        if (encoder := self.model.encoder_) is None:
            distances = ~column.gaps if np.isnan(value) else np.abs(column.values - value)
            nearest = self.training.take(np.array([np.nanargmin(distances)]))
            return nearest.frame([column.name]).iloc[:, 0]
        coding = next(coding for coding in encoder.codings_ if coding.name == column.name)
        return encoder.encode(coding, replace(column, values=np.array([value])))[0]


def _of_numbers(column: Column, usual: Usual) -> list[tuple[float, float]]:
    distinct = np.unique(column.values[~column.gaps])
    parts = [(usual.mean, 1.0)]
    if 1 < len(distinct) <= _FEW_VALUES:
        parts = _either_side(distinct, distinct, usual.mean)
    filled = 1 - usual.missing_share
    return [*((value, share * filled) for value, share in parts), (np.nan, usual.missing_share)]


def _either_side(values: Array, places: Array, average: float) -> list[tuple[float, float]]:
    """The values placed next below and above `average`, in the shares that give that average."""
    order = np.argsort(places, kind="stable")
    position = float(np.interp(average, places[order], np.arange(len(order))))
    below, above = order[int(position)], order[int(np.ceil(position))]
    return [(values[below], 1 - position % 1), (values[above], position % 1)]


def _slope(column: Column, moves: Array) -> float:
    centred = column.values[~column.gaps] - np.nanmean(column.values)
    return float(centred @ moves[~column.gaps] / (centred @ centred or 1.0))


def _spaced(rows: FeatureRows, most: int) -> FeatureRows:
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int))


def _linear_weights(model: TableModel, kind: str, width: int) -> Array | None:
    """The coefficients of a built-in linear model that has one for each input."""
    weights = getattr(model.estimator_, "coef_", None)
    is_linear = kind in BUILT_INS and BUILT_INS[kind].linear
    if not is_linear or weights is None or weights.size != width:
        return None
    return np.ravel(model.task.sign * weights)
