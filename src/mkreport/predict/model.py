"""A fitted model that holds no training row, and its predictions for new rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mkreport.errors import cause_of
from mkreport.evaluation.workers import each, local_workers
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.predict.cautions import OddRows, Usual, odd_cells, refuse_broken
from mkreport.predict.count_ranges import CountRanges
from mkreport.predict.csv_file import spans
from mkreport.predict.estimator import SchemaModel, refusal_explained
from mkreport.predict.expected import Calibration
from mkreport.predict.intervals import FEWEST_ROWS_TO_WIDEN, PredictionIntervals, widened
from mkreport.predict.new_table import Layout
from mkreport.predict.reasons import LEADING, REASONS, Explainer, Reasons, quickest
from mkreport.progress import Progress
from mkreport.reading.schema import NewRows, Schema
from mkreport.results.data import Label
from mkreport.stats.resamples import Array
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Task


@dataclass(frozen=True, eq=False)
class FittedModel:
    """All that predicting needs, and no rows. But for the estimator, it is plain data."""

    estimator: SchemaModel
    task: Task
    # Each class as the training table had it.
    class_values: tuple[Any, ...]
    layout: Layout
    rule: DecisionRule
    # The cost of acting on a row, and the benefit of a hit.
    prices: tuple[float, float] | None
    intervals: PredictionIntervals | CountRanges | None
    # None without a decision.
    calibration: Calibration | None
    explainer: Explainer
    usual: Mapping[str, Usual]
    target_is_never_negative: bool
    labels: Mapping[str, Label]
    # To which a CSV file rounds predictions.
    decimals: int
    # The columns that may hold one value throughout a list, or only new ones.
    kept: tuple[str, ...] = ()

    @property
    def schema(self) -> Schema:
        return self.estimator.schema

    @cached_property
    def _quickest(self) -> TableModel:
        return quickest(self.estimator.model_)

    @cached_property
    def sources(self) -> dict[str, str]:
        """The table's column behind each feature."""
        return {f.name: f.source for f in (*self.schema.features, *self.schema.own_features)}

    def predict(
        self, new: NewRows, frame: Any, progress: Progress, jobs: int | None = None
    ) -> "Predicted":
        """`frame` is the caller's own, if the rows came from one."""
        leading = self.explainer.stronger_than(LEADING)
        refuse_broken(new, {d.name: self.sources[d.name] for d in leading}, self.usual, self.kept)
        model, features = self.estimator.model_, self.estimator.features_of(new, frame)
        width = 0 if model.encoder_ is None else model.encoder_.width_
        parts = spans(len(new), max(width, len(new.table.columns), len(self.task.output_names)))
        unknown = self._unknown(new, features)
        with local_workers(jobs if len(parts) > 1 else 1):
            found = self._predictions(features, parts)
            reasons = self._reasons(features, found, unknown, parts, progress)
        flat = [driver.name for driver in leading if driver.slope is not None]
        # A new unit of a series has no past, even for a model that is not told the unit.
        units = self.usual.keys() & (self.schema.lags.sources[:-1] if self.schema.lags else ())
        given = dict.fromkeys([*model.columns_given(features), *units])
        odd = [*odd_cells(new, given, self.usual, flat), *self._odd_predictions(new, found.values)]
        limits = self._limits(new, features, unknown, found.values)
        return Predicted(self, new, features, found, limits, reasons, odd)

    def _unknown(self, new: NewRows, features: FeatureRows) -> Array:
        """For each row and driver: whether training had too few such cells to learn from."""
        unknown = np.zeros((len(new), len(self.explainer.drivers)), dtype=bool)
        for place, name in enumerate(driver.name for driver in self.explainer.drivers):
            is_rare = self.usual[name].distribution.missing < FEWEST_ROWS_TO_WIDEN
            unknown[:, place] = (features[name].gaps & is_rare) | new.unseen.get(name, False)
        return unknown

    def _predictions(self, features: FeatureRows, parts: list[slice]) -> Output:
        model = self.estimator.model_

        def predict(span: slice) -> Output:
            return model.predictions(model.prepared(features.take(span)))

        with refusal_explained(model):
            found = Output.joined(list(each(predict, [(span,) for span in parts])))
        # A capacity is for the whole list.
        return Output(self.task.labelled(found, self.rule), found.probabilities)

    def _limits(
        self, new: NewRows, features: FeatureRows, unknown: Array, predicted: Array
    ) -> tuple[Array, Array] | None:
        """The ranges, widened for what no held-out row could show."""
        if self.intervals is None:
            return None
        variance, trend = np.zeros((2, len(new)))
        for driver, is_unknown in zip(self.explainer.drivers, unknown.T, strict=True):
            variance += is_unknown * driver.strength**2
            if driver.slope is not None:
                trend += driver.slope * self.usual[driver.name].excess(features[driver.name].values)
        deviation = np.sqrt(variance) * (predicted if self.explainer.in_logs else 1)
        if isinstance(self.intervals, CountRanges):
            rates = widened((predicted, predicted), predicted, deviation, trend, 0.0)
            exposure = 1.0 if new.exposure is None else new.exposure
            return self.intervals.between(rates[0] * exposure, rates[1] * exposure)
        limits = self.intervals.around(predicted, features)
        return widened(limits, predicted, deviation, trend, self.intervals.floor)

    def _reasons(
        self,
        features: FeatureRows,
        found: Output,
        unknown: Array,
        parts: list[slice],
        progress: Progress,
    ) -> Reasons:
        model, only_raising = self._quickest, self._is_claimed(found)

        def explain(span: slice) -> Reasons:
            own, part = features.take(span), found.take(np.arange(span.start, span.stop))
            return self.explainer.reasons(
                model, own, part, only_raising[span], unknown[span], self.usual
            )

        failure, none = self.explainer.failure, np.full((len(features), REASONS), -1)
        try:
            columns, moves = map(np.vstack, zip(*each(explain, [(s,) for s in parts]), strict=True))
        except Exception as error:
            if not model.user_supplied:
                raise
            failure, columns, moves = cause_of(error), none, none
        if failure:
            progress.notice(f"the model gives no reasons for its predictions ({failure}).")
        return Reasons(columns, moves)

    def _is_claimed(self, found: Output) -> Array:
        """Whether each row is, or in some list could be, given the class that is explained."""
        if self.task.reasons_state == "amount":
            return np.zeros(len(found.values), dtype=bool)
        if self.rule.is_asked and found.probabilities is not None:
            return self.rule.reach(found.probabilities[:, self.task.positive])
        claimed: Array = found.values == self.task.explained_outputs(found.values)
        return claimed

    def _odd_predictions(self, new: NewRows, predicted: Array) -> Iterator[OddRows]:
        negative = (predicted < 0) & self.target_is_never_negative
        yield OddRows(self.layout.target, "negative", np.flatnonzero(negative))
        yield OddRows(self.layout.target, "capped", np.flatnonzero(predicted >= self.explainer.cap))
        if self.schema.exposure and new.exposure is not None:
            rows = np.flatnonzero(np.isnan(new.exposure))
            yield OddRows(self.schema.exposure, "no_exposure", rows)


@dataclass(frozen=True, eq=False)
class Predicted:
    """New rows with their predictions."""

    model: FittedModel
    new: NewRows
    features: FeatureRows
    found: Output
    limits: tuple[Array, Array] | None
    reasons: Reasons
    odd: Sequence[OddRows]

    @cached_property
    def flags(self) -> Array | None:
        """Whether each row is flagged; None without a decision."""
        return self.found.values == self.model.task.positive if self.model.rule.is_asked else None

    @cached_property
    def ranks(self) -> Array | None:
        """Each row's place from 1, likeliest first; None where no probability ranks the rows."""
        task, probabilities = self.model.task, self.found.probabilities
        if not task.ranks_rows or probabilities is None:
            return None
        return np.argsort(self.model.rule.ranked(probabilities[:, task.positive])) + 1

    @property
    def doubtful_rows(self) -> int:
        return len(np.unique(np.concatenate([odd.rows for odd in self.odd])))
