"""How the prediction moves with one column: accumulated local effects, or a mean per level."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mkreport.models.features import FeatureRows
from mkreport.models.scores import telling_terms
from mkreport.models.table_model import Probe, TableModel
from mkreport.reading.column import Column
from mkreport.record import Level
from mkreport.sections.drivers.record import Effect, EffectPoint, Trend
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.summaries import quantiles

_CENTRAL = (0.05, 0.95)
_MOST_STEPS, _MOST_JOINT_STEPS, _ROWS_PER_STEP = 18, 6, 10
_MOST_LEVELS, _MOST_WORDS, _MOST = 10, 8, 0.9
_ROWS_PER_LEVEL = 500
# A curve still rises, or falls, if it never goes back by more than this share of its height.
_SETBACK = 0.25
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True, eq=False)
class EffectFinder:
    """`sample` is a random draw of rows, by weight. The outputs are numbers, or probabilities."""

    model: TableModel
    sample: FeatureRows
    seed: int

    def effect(self, name: str, correlated: Sequence[str] = ()) -> Effect | None:
        """A column's effect, with its correlated features moved along; None if it hardly varies."""
        names, missing = [name, *correlated], self.sample[name].gaps
        is_number = self.sample[name].levels is None
        points, shifts = self._curve(names) if is_number else self._levels(names)
        if_missing = None
        if is_number and self._are_many(missing) and self._are_many(~missing):
            present = self.sample.take(~missing).take(slice(_ROWS_PER_LEVEL))
            probe = Probe(self.model, present)
            donors = self._drawn(self.sample.rows[missing], len(present))
            if_missing = (self._outputs(probe, names, donors) - self._outputs(probe)).mean(axis=0)
        if len(points) < 2 and if_missing is None:
            return None
        output = self.model.task.shown_output(
            np.vstack([shifts, *([] if if_missing is None else [if_missing])])
        )
        return Effect(
            column=name,
            direction=_direction(shifts[:, output]) if is_number else None,
            points=tuple(
                point.model_copy(update={"effect": float(shift)})
                for point, shift in zip(points, shifts[:, output], strict=True)
            ),
            in_gap=None if if_missing is None else float(if_missing[output]),
            outcome=self.model.task.output_names[output],
            moves_with=tuple(correlated),
        )

    def _outputs(
        self, probe: Probe, names: Sequence[str] = (), donors: Array | None = None
    ) -> Array:
        borrowed = {} if donors is None else dict.fromkeys(names, donors)
        return self.model.task.outputs(probe.predictions(borrowed))

    def _are_many(self, members: Array) -> bool:
        """A row that was drawn several times counts once."""
        return len(np.unique(self.sample.rows[members])) >= FEWEST_ROWS_TO_NAME

    def _drawn(self, pool: Array, count: int) -> Array:
        """Draw that many rows from the pool, each about equally often."""
        return np.resize(np.random.default_rng(self.seed).permutation(pool), count)

    def _curve(self, names: list[str]) -> tuple[list[EffectPoint], Array]:
        """Accumulated local effects (Apley and Zhu): each row moves only across its own step."""
        present = self.sample.take(~self.sample[names[0]].gaps)
        values = present[names[0]].values
        most = _MOST_STEPS if len(names) == 1 else _MOST_JOINT_STEPS
        edges = _edges(values, int(np.clip(len(values) // _ROWS_PER_STEP, 2, most)))
        if len(edges) < 2:
            flat = np.zeros((len(edges), len(self.model.task.output_names)))
            return [EffectPoint(value=edge, effect=0, rows=len(values)) for edge in edges], flat
        pools = [_rows_near(present, values, edge, len(names) > 1) for edge in edges]
        inside = (values >= edges[0]) & (values <= edges[-1])
        steps = np.maximum(np.searchsorted(edges, values[inside]), 1)
        counts = np.bincount(steps, minlength=len(edges))
        probe, ends = Probe(self.model, present.take(inside)), []
        for side in (-1, 0):
            donors = np.empty(len(steps), dtype=int)
            for step in range(1, len(edges)):
                donors[steps == step] = self._drawn(pools[step + side], counts[step])
            ends.append(self._outputs(probe, names, donors))
        rises = np.zeros((len(edges), ends[0].shape[1]))
        np.add.at(rises, steps, (ends[1] - ends[0]) / counts[steps, None])
        curve = rises.cumsum(axis=0)
        possible = np.ptp(np.vstack(ends), axis=0) + _ROUNDING_ERROR
        if not self.model.task.predicts_in_units and np.any(np.ptp(curve, axis=0) > possible):
            # Where other columns shift a steep edge, every step crosses it, and the sum is more
            # than a probability can change. Moving the same rows all the way has no such fault.
            moved = (self._outputs(probe, names, self._drawn(pool, len(steps))) for pool in pools)
            curve = np.array([outputs.mean(axis=0) for outputs in moved])
        curve -= [np.interp(values, edges, column).mean() for column in curve.T]
        nearest = np.searchsorted((edges[1:] + edges[:-1]) / 2, values[inside])
        sizes = np.bincount(nearest, minlength=len(edges)).tolist()
        pairs = zip(edges.tolist(), sizes, strict=True)
        return [EffectPoint(value=edge, effect=0, rows=size) for edge, size in pairs], curve

    def _levels(self, names: list[str]) -> tuple[list[EffectPoint], Array]:
        column = self.sample[names[0]]
        found = self._words(column) if column.is_text else _common_levels(column)
        groups = [(level, members) for level, members in found if self._are_many(members)]
        if len(groups) < 2:
            return [], np.empty((0, 0))
        rows = self.sample.take(slice(_ROWS_PER_LEVEL))
        probe, points, means = Probe(self.model, rows), [], []
        for level, members in groups:
            donors = self._drawn(self.sample.rows[members], len(rows))
            means.append(self._outputs(probe, names, donors).mean(axis=0))
            points.append(EffectPoint(level=level, effect=0, rows=len(members)))
        # Where the points are a few of many, the average is that of all rows.
        is_whole = not column.is_text and sum(p.rows for p in points) >= _MOST * len(self.sample)
        average = np.average(means, 0, [p.rows for p in points])
        return points, np.array(means) - (average if is_whole else self._outputs(probe).mean(0))

    def _words(self, text: Column) -> list[tuple[Level, Array]]:
        """The words whose rows get the highest and the lowest predictions."""
        outputs = self._outputs(Probe(self.model, self.sample))
        shown = outputs[:, self.model.task.shown_output(outputs)]
        words = telling_terms(text, shown, _MOST_WORDS)
        return [(Level(kind="word", label=word), rows) for word, rows in words.items()]


def _common_levels(column: Column) -> list[tuple[Level, Array]]:
    codes, counts = np.unique(column.values, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return [
        (column.level(code), np.flatnonzero(column.values == code))
        for code in codes[common].tolist()
    ]


def _edges(values: Array, steps: int) -> Array:
    """The steps' edges: quantiles of the central 90%, or beyond it if that is one value."""
    if not len(values):
        return values
    edges = np.unique(quantiles(values, np.linspace(*_CENTRAL, steps + 1), method="nearest"))
    others = values[values != edges[0]]
    if len(edges) > 1 or len(others) < FEWEST_ROWS_TO_NAME:
        return edges
    return np.unique([edges[0], quantiles(others, 0.5, method="nearest")])


def _rows_near(present: FeatureRows, values: Array, edge: float, is_joint: bool) -> Array:
    """A row that holds the value or, if correlated features move too, the nearest 5% of rows."""
    if not is_joint:
        return present.rows[[int((values == edge).argmax())]]
    distances = np.abs(values - edge)
    near: Array = present.rows[distances <= quantiles(distances, 0.05, method="higher")]
    return near


def _direction(curve: Array) -> Trend | None:
    height = np.ptp(curve) if len(curve) else 0
    if not height:
        return None
    turned = curve if curve[-1] > curve[0] else -curve
    if (np.maximum.accumulate(turned) - turned).max() > _SETBACK * height:
        return "mixed"
    return "rises" if curve[-1] > curve[0] else "falls"
