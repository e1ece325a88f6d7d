"""Predictions to scores with intervals. Every kind of model is scored here, in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mkreport.catalog import Stage
from mkreport.evaluation.fitting import Fits
from mkreport.metrics.metric import Metric
from mkreport.plan.plan import Plan, fold_numbers
from mkreport.plan.validation import Validation
from mkreport.record import Score, Undefined
from mkreport.stats.intervals import (
    Units,
    Variation,
    corrected_variation,
    skewed_interval,
    widening_for,
    wilson,
)
from mkreport.stats.resamples import Array, Resamples
from mkreport.stats.summaries import mean
from mkreport.tasks.task import Output, Predictions


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, and the replicates from which its spread and paired tests are taken."""

    score: Score | Undefined
    replicates: Array


@dataclass(frozen=True, eq=False)
class Sample:
    """Scored rows, with one entry per round of cross-validation. In-sample has no variation."""

    rows: Sequence[Array]
    resamples: Sequence[Resamples]
    variation: Variation | None
    units: Units | None = None
    periods: Array | None = None
    # In folds whose training rows overlap: the rows scored for each row trained on.
    test_to_train: float | None = None


@dataclass(frozen=True, eq=False)
class Assessment:
    """One model at one stage."""

    sample: Sample
    scored: Sequence[Predictions]
    estimates: dict[str, Estimate]


def estimate(metric: Metric, rounds: Sequence[Predictions], sample: Sample) -> Estimate:
    first, nothing = rounds[0], np.empty(0)
    if reason := next(filter(None, map(metric.lacking, rounds)), None):
        return Estimate(Undefined(reason=reason), nothing)
    measured = [metric.of(s, over) for s, over in zip(rounds, sample.resamples, strict=True)]
    value = float(np.mean([values[0] for values in measured]))
    if metric.uses_order and sample.resamples[0].may_merge_levels:
        value = metric.value(first)
    if not np.isfinite(value):
        return Estimate(Undefined(reason=metric.undefined), nothing)
    power = 2 if metric.root else 1
    replicates = np.concatenate([values[1:] for values in measured]) ** power
    spread = sample.variation.margin_and_error(replicates) if sample.variation else None
    if spread is None:
        return Estimate(Score(value=value), replicates)
    widening = widening_for(first.weights)
    margin = spread[0] * widening
    low, high = value**power - margin, value**power + margin
    if metric.averages_errors:
        low, high = _error_interval(metric, value**power, margin, rounds, sample.units)
    floor, ceiling = metric.bounds
    ceiling = metric.ceiling(first) if metric.ceiling else ceiling
    low, high = max(low, floor) ** (1 / power), min(high, ceiling) ** (1 / power)
    if metric.trials:
        width = ceiling - floor
        shares = wilson((value - floor) / width, metric.trials(first) / widening**2)
        least_low, least_high = (floor + width * share for share in shares)
        low, high = min(low, least_low), max(high, least_high)
    if metric.least_interval:
        least_low, least_high = metric.least_interval(first)
        low, high = min(low, least_low), max(high, least_high)
    return Estimate(Score(value=value, low=min(low, value), high=max(high, value)), replicates)


def _error_interval(
    metric: Metric, value: float, margin: float, rounds: Sequence[Predictions], units: Units | None
) -> tuple[float, float]:
    """A share such as R² is taken as the share that is left, which is an average error too."""
    bootstrap = 0.0, 0.0
    if units is not None:
        means = [metric.of(s, over)[1:] for s, over in zip(rounds, units.rounds, strict=True)]
        pooled = np.mean(np.power(means, 2 if metric.root else 1), axis=0)
        bootstrap = units.margins(-pooled if metric.higher_is_better else pooled, rounds[0].weights)
    if not metric.higher_is_better:
        return skewed_interval(value, margin, bootstrap)
    low, high = skewed_interval(1 - value, margin, bootstrap)
    return 1 - high, 1 - low


def scored_once(validation: Validation, rows: Array) -> Sample:
    resamples, variation = validation.resampling(rows)
    units = Units.of([rows], validation.clusters(rows), validation.seed)
    return Sample([rows], [resamples], variation, units)


def _cross_validated(plan: Plan) -> Sample:
    rows = [np.concatenate([split.test for split in splits]) for splits in plan.rounds]
    if plan.validation.is_forward:
        return replace(scored_once(plan.validation, rows[0]), periods=plan.periods(plan.rounds[0]))
    resamples = [Resamples.each_unit(fold_numbers(splits)) for splits in plan.rounds]
    splits = [split for splits in plan.rounds for split in splits]
    ratio = sum(len(s.test) for s in splits) / sum(len(s.train) for s in splits)
    groups = plan.validation.clusters(rows[0])
    count = len(rows[0]) if groups is None else int(groups.max()) + 1
    units = Units.of(rows, groups, plan.protocol.seed)
    variation = corrected_variation(len(splits), ratio, count)
    return Sample(rows, resamples, variation, units, test_to_train=ratio)


class Scorer:
    """Holds each stage's rows and resamples, so that all models are scored on the same ones."""

    def __init__(self, plan: Plan, metrics: Sequence[Metric]) -> None:
        self._plan, self._metrics = plan, metrics
        final, target = plan.final, plan.dataset.target
        self._train = Sample([final.train], [Resamples.whole(len(final.train))], None)
        self._cv = _cross_validated(plan) if plan.rounds else None
        self._test = scored_once(plan.validation, final.test) if len(final.test) else None
        weights = plan.dataset.weights
        self._final_mean = mean(target[final.train], weights[final.train])
        self._split_means = [
            np.concatenate(
                [np.full(len(s.test), mean(target[s.train], weights[s.train])) for s in splits]
            )
            for splits in plan.rounds
        ]

    def assess(self, fits: Fits, supplied: Output | None = None) -> dict[Stage, Assessment]:
        final, means = fits.final, [self._final_mean]
        stages: dict[Stage, Assessment] = {}
        if self._plan.scores_training_rows and final.in_sample is not None and not supplied:
            stages["train"] = self._assessed(
                self._train, [final.in_sample], means, final.predictors
            )
        if self._cv is not None:
            rounds = [Output.joined([o.held_out for o in r if o.held_out]) for r in fits.rounds]
            stages["cv"] = self._assessed(self._cv, rounds, self._split_means)
        if self._test is not None and final.held_out is not None:
            stages["test"] = self._assessed(self._test, [final.held_out], means)
        elif supplied is not None and self._cv is not None:
            rows = np.sort(self._cv.rows[0])
            sample = scored_once(self._plan.validation, rows)
            stages["test"] = self._assessed(sample, [supplied.take(rows)], means)
        return stages

    def _assessed(
        self,
        sample: Sample,
        outputs: Sequence[Output],
        training_means: Sequence[Array | float],
        predictors: int | None = None,
    ) -> Assessment:
        dataset, validation = self._plan.dataset, self._plan.validation
        rounds = [
            dataset.scored(
                rows,
                output,
                clusters=validation.clusters(rows),
                periods=sample.periods,
                training_mean=centre,
                predictors=predictors,
            )
            for rows, output, centre in zip(sample.rows, outputs, training_means, strict=True)
        ]
        return Assessment(
            sample, rounds, {m.key: estimate(m, rounds, sample) for m in self._metrics}
        )
