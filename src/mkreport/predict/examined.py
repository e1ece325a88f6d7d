"""The model that a report examines: its held-out predictions and, on demand, its full fit."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pyarrow as pa
from scipy.stats import binomtest

from mkreport.catalog import BASELINES
from mkreport.dataset.dataset import Dataset
from mkreport.dataset.rows.weights import as_counted
from mkreport.errors import MkreportError, cause_of, listing
from mkreport.evaluation.candidates import Candidate
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.scoring import Assessment
from mkreport.evaluation.workers import local_workers
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.models.training import Training
from mkreport.plan.validation import Validation
from mkreport.predict.average_row import explainer_of
from mkreport.predict.cautions import Usual
from mkreport.predict.count_ranges import CountRanges
from mkreport.predict.csv_file import free_names, prediction_columns, rounded_columns, typed
from mkreport.predict.estimator import with_schema
from mkreport.predict.expected import Calibration
from mkreport.predict.intervals import COVERAGE, PredictionIntervals
from mkreport.predict.model import FittedModel
from mkreport.predict.new_table import Layout
from mkreport.predict.reasons import Explainer
from mkreport.reading.column import Column
from mkreport.results.report import Results
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import magnitude
from mkreport.stats.significance import design_effect
from mkreport.stats.summaries import drawn_by_weight
from mkreport.tasks.task import Output

# How rarely a holdout would by chance fall as far short of nine in ten.
_REFUTED = 0.01
_DECIMALS_OF_PROBABILITY = 4
# Of the target's standard deviation, for a model that makes no errors.
_FINEST = 1e-4
# Enough to learn ranges from, and quick.
_MOST_ERRORS = 100_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`shown` is the holdout if there is one, and `folds` cross-validation if there was any."""

    dataset: Dataset
    shown: Assessment
    folds: Assessment
    in_time_order: bool
    holdout_is_random: bool

    @cached_property
    def intervals(self) -> PredictionIntervals | CountRanges | None:
        """Learnt from the folds' errors, and widened by the holdout's if too few of those fit."""
        if not self.dataset.task.has_prediction_intervals:
            return None
        if self.dataset.task.counts_events:
            is_alike = self.holdout_is_random or self.shown is self.folds
            stages = (self.folds,) if is_alike else (self.folds, self.shown)
            return CountRanges.learnt(stage.scored[0] for stage in stages)
        intervals = self._intervals_from(self.folds)
        if self.shown is self.folds:
            return intervals
        scored = self.shown.scored[0]
        low, high = intervals.around(scored.predicted, self._features(self.shown.sample.rows[0]))
        covered = (low <= scored.actual) & (scored.actual <= high)
        clusters = scored.clusters
        rows = round(len(covered) / design_effect(covered * 1.0, clusters, scored.weights))
        test = binomtest(round(scored.mean(covered) * rows), rows, COVERAGE, alternative="less")
        if test.pvalue >= _REFUTED:
            return intervals
        return replace(intervals, later=self._intervals_from(self.shown))

    @property
    def calibration(self) -> Calibration | None:
        """Of the folds, unless the holdout is of other rows: then it says more about new ones."""
        task = self.dataset.task
        if not task.ranks_rows:
            return None
        scored = (self.folds if self.holdout_is_random else self.shown).scored[0]
        chances = task.outputs(Output(scored.predicted, scored.probabilities))[:, task.positive]
        return Calibration.learnt(scored, chances, self.in_time_order)

    @property
    def decimals(self) -> int:
        """Enough for three digits of a usual error, or for four of a probability."""
        if not self.dataset.task.predicts_in_units:
            return _DECIMALS_OF_PROBABILITY
        scored = self.shown.scored[0]
        size = max(np.median(np.abs(scored.errors)), _FINEST * scored.actual.std())
        return max(2 - magnitude(float(size)), 0)

    @property
    def positions(self) -> Array:
        """Each row's index in the table that was read, from 0."""
        positions: Array = self.dataset.origin.lines[self.shown.sample.rows[0][self._order]] - 1
        return positions

    def columns(self, classes: Sequence[object], decimals: int | None = None) -> dict[str, Any]:
        """The columns of the scored rows, in the source's order, from the first round of folds.

        `classes` has what to show for each class. Predictions are rounded if `decimals` is given.
        """
        dataset, scored, order = self.dataset, self.shown.scored[0], self._order
        rows = self.shown.sample.rows[0][order]
        table = dataset.origin.take(rows)
        origin = {"line": pa.array(table.lines)}
        if table.file_of_row is not None and np.ptp(table.file_of_row) > 0:
            origin = {"file": pa.array(table.files).take(table.file_of_row), **origin}
        identifiers = {cells.name: typed(cells) for cells in table.columns}
        found = Output(scored.predicted, scored.probabilities).take(order)
        outcome = {"actual": dataset.task.decoded(as_counted(dataset)[0][rows], classes)}
        if dataset.followed:  # a censored row's outcome is not known
            outcome["actual"] = pa.array(outcome["actual"], mask=dataset.weights[rows] == 0)
        if scored.has_labels:
            exposure = None if dataset.exposure is None else dataset.exposure[rows]
            limits = self._limits(found.values, scored.exposure[order], rows)
            added = prediction_columns(dataset.task, classes, found, limits, exposure)
            outcome |= added if decimals is None else rounded_columns(added, decimals)
        if scored.scores is not None:
            outcome["score" if scored.has_labels else "predicted"] = scored.own_scores[order]

        def named(columns: dict[str, Any]) -> dict[str, Any]:
            return dict(zip(free_names(columns, identifiers), columns.values(), strict=True))

        return {**named(origin), **identifiers, **named(outcome)}

    @property
    def _order(self) -> Array:
        table, rows = self.dataset.origin, self.shown.sample.rows[0]
        files = np.zeros(len(rows)) if table.file_of_row is None else table.file_of_row[rows]
        return np.lexsort((table.lines[rows], files))

    def _limits(self, predicted: Array, exposure: Array, rows: Array) -> tuple[Array, Array] | None:
        if isinstance(intervals := self.intervals, CountRanges):
            return intervals.between(predicted * exposure, predicted * exposure)
        return intervals.around(predicted, self._features(rows)) if intervals else None

    def _features(self, rows: Array) -> FeatureRows:
        return FeatureRows.of_dataset(self.dataset, rows)

    def _intervals_from(self, stage: Assessment) -> PredictionIntervals:
        """Under weights, from errors that are drawn as often as they weigh."""
        first, generator = stage.scored[0], np.random.default_rng(0)
        count = min(len(first.actual), _MOST_ERRORS)
        drawn = [drawn_by_weight(scored.weights, count, generator) for scored in stage.scored]
        rounds = list(zip(stage.scored, stage.sample.rows, drawn, strict=True))
        return PredictionIntervals.learnt(
            np.concatenate([scored.actual[taken] for scored, _, taken in rounds]),
            np.concatenate([scored.predicted[taken] for scored, _, taken in rounds]),
            min(round(first.effective_rows()), count),
            self._features(np.concatenate([rows[taken] for _, rows, taken in rounds])),
            bias_may_end=self.dataset.schema.lags is not None,
        )


@dataclass(frozen=True, eq=False)
class Examined:
    """What a build keeps in order to give its scored rows, and to make a `FittedModel`."""

    dataset: Dataset
    candidate: Candidate
    validation: Validation
    held_out: HeldOut
    # A fit that has already seen every row, if there is one.
    final: TableModel | None
    # The keys of the models that could predict instead.
    others: tuple[str, ...]
    spec: Spec

    @classmethod
    def of(cls, evaluation: Evaluation, results: Results, spec: Spec) -> Self:
        key, plan = results.examined, evaluation.plan
        shown = evaluation.held_out(key)
        learnable = plan.validation.learnable(np.arange(len(plan.dataset.target)))
        saw_all = len(plan.final.train) == len(learnable)
        able = (k for k in evaluation.assessed if evaluation.candidates[k].model is not None)
        return cls(
            dataset=plan.dataset,
            candidate=evaluation.candidates[key],
            validation=plan.validation,
            held_out=HeldOut(
                plan.dataset,
                shown,
                evaluation.assessed[key].get("cv", shown),
                in_time_order=plan.validation.is_forward,
                holdout_is_random=plan.protocol.holdout_is_random,
            ),
            final=evaluation.fits[key].final.model if saw_all else None,
            others=tuple(k for k in able if k not in BASELINES),
            spec=spec,
        )

    @cached_property
    def fitted(self) -> FittedModel:
        if saved := self.spec.saved_model:
            return cast("FittedModel", saved.fitted)
        dataset = self.dataset
        training = FeatureRows.of_dataset(
            dataset, self.validation.learnable(np.arange(len(dataset.target)))
        )
        sampling = (dataset.followed[2] if dataset.followed else as_counted(dataset)[1])[
            training.rows
        ]
        usual = {
            c.name: Usual.of(
                replace(c, values=c.values[training.rows]), _follows_time(c, dataset), sampling
            )
            for c in dataset.features
        }
        population = training
        if np.ptp(sampling):
            population = training.take(
                drawn_by_weight(sampling, len(sampling), np.random.default_rng(0))
            )
        with local_workers(1):
            model = copy(self.final) or self._refitted(training.rows)
            # Its own lists are no stand-ins for another.
            model.rule = rule = replace(dataset.rule, list_rows=None)
            try:
                explainer = explainer_of(model, self.candidate.kind, population, usual)
            except Exception as error:
                if not model.user_supplied:
                    raise
                explainer = Explainer(failure=cause_of(error))
        cost, benefit = self.spec.decision.cost, self.spec.decision.benefit
        return FittedModel(
            estimator=with_schema(model, dataset.schema, training),
            task=dataset.task,
            class_values=dataset.class_values,
            layout=Layout.of(dataset),
            rule=rule,
            prices=None if cost is None or benefit is None else (cost, benefit),
            intervals=self.held_out.intervals,
            calibration=self.held_out.calibration,
            explainer=explainer,
            usual=usual,
            target_is_never_negative=bool(dataset.target.min() >= 0),
            labels=dataset.summary.labels,
            decimals=self.held_out.decimals,
            kept=tuple(self.spec.data.keep),
        )

    def _refitted(self, rows: Array) -> TableModel:
        key, model = self.candidate.key, self.candidate.model
        if model is None:
            fix = f"Choose from {listing(self.others)} with --use" if self.others else None
            raise MkreportError(
                f"the report examines {key!r}, which is a column of predictions and no model, so "
                f"it cannot predict new rows. {fix or 'Name a model to fit with --model'}."
            )
        try:
            fitted: TableModel = Training.of(self.dataset, self.validation, rows).fitted(model)
        except Exception as error:  # a user's estimator may refuse what only a holdout has
            raise MkreportError(
                f"the model {key!r} could not be fitted on every row ({cause_of(error)})."
            ) from error
        return fitted


def _follows_time(column: Column, dataset: Dataset) -> bool:
    """Whether it is a part of a date or of a series' past, or holds one value in each period."""
    sources = {feature.name: feature.derived_from for feature in dataset.summary.features}
    if sources.get(column.name) in (*dataset.date_columns, dataset.summary.target):
        return True
    if dataset.time is None:
        return False
    if column.name == dataset.time.name:
        return True
    is_same_period = np.diff(dataset.time.values) == 0
    changes = np.diff(np.nan_to_num(column.values)) != 0
    return bool(is_same_period.mean() > 0.5 and not changes[is_same_period].any())
