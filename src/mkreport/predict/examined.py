"""The model that a report examines, which is refitted on every row only when it must predict."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from mkreport.catalog import BASELINES
from mkreport.dataset.dataset import Dataset
from mkreport.dataset.exposure import as_counted
from mkreport.errors import MkreportError, cause_of, listing
from mkreport.evaluation.candidates import Candidate
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.workers import local_workers
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.models.training import Training
from mkreport.plan.validation import Validation
from mkreport.predict.average_row import explainer_of
from mkreport.predict.cautions import Usual
from mkreport.predict.estimator import with_schema
from mkreport.predict.held_out import HeldOut
from mkreport.predict.model import FittedModel
from mkreport.predict.new_table import Layout
from mkreport.predict.reasons import Explainer
from mkreport.reading.column import Column
from mkreport.results.report import Results
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import drawn_by_weight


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
