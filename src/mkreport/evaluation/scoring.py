"""Predictions to scores with intervals. Every kind of model is scored here, in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mkreport.catalog import Stage
from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.fitting import Fits
from mkreport.metrics.metric import Metric
from mkreport.plan.splits import Design
from mkreport.plan.validation import clusters_of, resampling
from mkreport.record import Score, Undefined, UndefinedReason
from mkreport.stats.intervals import Units, Variation, corrected_variation, skewed_interval, wilson
from mkreport.stats.resamples import Array, Resamples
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


@dataclass(frozen=True, eq=False)
class Assessment:
    """One model at one stage."""

    sample: Sample
    scored: Sequence[Predictions]
    estimates: dict[str, Estimate]


def _lacking(metric: Metric, rounds: Sequence[Predictions]) -> UndefinedReason | None:
    if metric.needs is None:
        return None if rounds[0].has_labels else "no_cut_off"
    if metric.needs == "predictors":
        return "in_sample_linear_only" if rounds[0].predictors is None else None
    if not all(scored.has_ranking for scored in rounds):
        return "no_probabilities"
    is_score = rounds[0].scores is not None
    return "only_a_score" if is_score and metric.needs == "probabilities" else None


def estimate(metric: Metric, rounds: Sequence[Predictions], sample: Sample) -> Estimate:
    first, nothing = rounds[0], np.empty(0)
    if reason := _lacking(metric, rounds):
        return Estimate(Undefined(reason=reason), nothing)
    measured = [metric.measure(s, over) for s, over in zip(rounds, sample.resamples, strict=True)]
    value = float(np.mean([values[0] for values in measured]))
    if metric.uses_order and sample.resamples[0].may_merge_levels:
        value = float(metric.measure(first, Resamples.whole(len(first.actual)))[0])
    if not np.isfinite(value):
        return Estimate(Undefined(reason=metric.undefined), nothing)
    power = 2 if metric.root else 1
    replicates = np.concatenate([values[1:] for values in measured]) ** power
    spread = sample.variation.margin_and_error(replicates) if sample.variation else None
    if spread is None:
        return Estimate(Score(value=value), replicates)
    low, high = value**power - spread[0], value**power + spread[0]
    if metric.averages_errors:
        low, high = _error_interval(metric, value**power, spread[0], rounds, sample.units)
    floor, ceiling = metric.bounds
    if metric.key == "brier" and first.class_count == 2:
        ceiling /= 2
    if metric.key == "r2" and np.ptp(first.predicted) == 0:
        ceiling = 0.0  # no constant beats the mean
    low, high = max(low, floor) ** (1 / power), min(high, ceiling) ** (1 / power)
    if metric.trials:
        width = ceiling - floor
        shares = wilson((value - floor) / width, metric.trials(first))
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
        means = [metric.measure(s, over)[1:] for s, over in zip(rounds, units.rounds, strict=True)]
        mean = np.mean(np.power(means, 2 if metric.root else 1), axis=0)
        bootstrap = units.margins(-mean if metric.higher_is_better else mean)
    if not metric.higher_is_better:
        return skewed_interval(value, margin, bootstrap)
    low, high = skewed_interval(1 - value, margin, bootstrap)
    return 1 - high, 1 - low


def scored_once(dataset: Dataset, rows: Array, seed: int) -> Sample:
    resamples, variation = resampling(dataset, rows, seed)
    units = Units.of([rows], clusters_of(dataset, rows), seed)
    return Sample([rows], [resamples], variation, units)


def _cross_validated(dataset: Dataset, design: Design) -> Sample:
    rows = [np.concatenate([split.test for split in splits]) for splits in design.rounds]
    if dataset.time is not None:
        return scored_once(dataset, rows[0], design.protocol.seed)
    resamples = [
        Resamples.each_unit(np.repeat(np.arange(len(splits)), [len(s.test) for s in splits]))
        for splits in design.rounds
    ]
    splits = [split for splits in design.rounds for split in splits]
    ratio = sum(len(s.test) for s in splits) / sum(len(s.train) for s in splits)
    groups = clusters_of(dataset, rows[0])
    count = len(rows[0]) if groups is None else int(groups.max()) + 1
    units = Units.of(rows, groups, design.protocol.seed)
    return Sample(rows, resamples, corrected_variation(len(splits), ratio, count), units)


def _joined(parts: Sequence[Output | None]) -> Output:
    known = [part for part in parts if part is not None]
    probabilities = [part.probabilities for part in known if part.probabilities is not None]
    values = np.concatenate([part.values for part in known])
    scores = [part.scores for part in known if part.scores is not None]
    return Output(
        values,
        np.concatenate(probabilities) if len(probabilities) == len(known) else None,
        np.concatenate(scores) if scores else None,
        known[0].is_reversed,
    )


class Scorer:
    """Holds each stage's rows and resamples, so that all models are scored on the same ones."""

    def __init__(self, dataset: Dataset, design: Design, metrics: Sequence[Metric]) -> None:
        self._dataset, self._design, self._metrics = dataset, design, metrics
        final, seed = design.final, design.protocol.seed
        self._train = Sample([final.train], [Resamples.whole(len(final.train))], None)
        self._cv = _cross_validated(dataset, design) if design.rounds else None
        self._test = scored_once(dataset, final.test, seed) if len(final.test) else None
        self._final_mean = float(dataset.target[final.train].mean())
        self._split_means = [
            np.concatenate([np.full(len(s.test), dataset.target[s.train].mean()) for s in splits])
            for splits in design.rounds
        ]

    def assess(self, fits: Fits, supplied: Output | None = None) -> dict[Stage, Assessment]:
        dataset, final, mean = self._dataset, fits.final, self._final_mean
        stages: dict[Stage, tuple[Sample, list[Predictions]]] = {}
        if self._design.scores_training_rows and final.in_sample is not None and not supplied:
            scored = dataset.scored(self._train.rows[0], final.in_sample, mean, final.predictors)
            stages["train"] = self._train, [scored]
        if self._cv is not None:
            rounds = zip(self._cv.rows, fits.rounds, self._split_means, strict=True)
            stages["cv"] = (
                self._cv,
                [
                    dataset.scored(rows, _joined([outcome.held_out for outcome in outcomes]), means)
                    for rows, outcomes, means in rounds
                ],
            )
        if self._test is not None and final.held_out is not None:
            stages["test"] = self._test, [dataset.scored(self._test.rows[0], final.held_out, mean)]
        elif supplied is not None and self._cv is not None:
            rows = np.sort(self._cv.rows[0])
            sample = scored_once(dataset, rows, self._design.protocol.seed)
            stages["test"] = sample, [dataset.scored(rows, supplied.take(rows), mean)]
        return {
            stage: Assessment(
                sample, rounds, {m.key: estimate(m, rounds, sample) for m in self._metrics}
            )
            for stage, (sample, rounds) in stages.items()
        }
