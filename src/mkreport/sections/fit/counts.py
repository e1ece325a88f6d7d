"""Actual against expected counts: in all, by decile of the predicted rate, and by level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammainc, gammaincc, gammaincinv

from mkreport.dataset.levels import groups_of, rating_factors, rating_levels
from mkreport.models.features import FeatureRows, ranked_columns
from mkreport.record import Level, Score
from mkreport.sections.fit.record import CountFit, Experience, Segment
from mkreport.sections.study import Study
from mkreport.stats.glm import above_zero
from mkreport.stats.intervals import inflation
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.significance import holm
from mkreport.tasks.task import Predictions

_DECILES = 10
_MOST_COLUMNS = 20
_ROUNDING, _FURTHEST_OFF = 1e-9, 100


@dataclass(frozen=True, eq=False)
class _Counts:
    """Each scored row's part of the totals."""

    scored: Predictions
    clusters: Array | None

    @cached_property
    def exposure(self) -> Array:
        return self.scored.weighted_exposure

    @cached_property
    def sampling(self) -> Array:
        return np.asarray(self.exposure / self.scored.exposure)

    @cached_property
    def actual(self) -> Array:
        return np.asarray(self.scored.actual * self.exposure)

    @cached_property
    def expected(self) -> Array:
        return np.asarray(above_zero(self.scored.predicted, self.scored.actual) * self.exposure)

    @cached_property
    def dispersion(self) -> float:
        """A count's variance over its mean. A level that is off throughout does not add to it."""
        fitted = self.expected * (self.actual.sum() / self.expected.sum() or 1)
        return float(((self.actual - fitted) ** 2).sum() / (self.sampling @ fitted))

    def experience(self, rows: Array, column: str = "", level: Level | None = None) -> Experience:
        """The total is taken as a multiple of a Poisson count, which has an exact interval.

        The multiple is the whole table's dispersion, or the rows' own if that is larger.
        """
        actual, expected = self.actual[rows], self.expected[rows]
        total, promised = float(actual.sum()), float(expected.sum())
        errors = actual - expected * total / promised
        usual = self.dispersion * (self.sampling[rows] @ expected) / promised
        multiple = max(usual, errors @ errors / total if total else 0, _ROUNDING * promised)
        clusters = None if self.clusters is None else self.clusters[rows]
        multiple *= inflation(errors, clusters, np.ones(len(errors)))
        events, mean = float(total / multiple), float(promised / multiple)
        tails = (gammainc(events, mean) if events else 1, gammaincc(events + 1, mean))
        return Experience(
            column=column or None,
            level=level,
            rows=len(actual),
            exposure=self.exposure[rows].sum(),
            actual=total,
            expected=promised,
            ratio=Score(
                value=total / promised,
                low=min(float(gammaincinv(events, 0.025)), events) / mean if events else 0.0,
                high=gammaincinv(events + 1, 0.975) / mean,
            ),
            p_value=min(2 * min(tails), 1),
        )


def count_fit(study: Study, clusters: Array | None) -> CountFit:
    counts, dataset = _Counts(study.predictions, clusters), study.dataset
    features = FeatureRows.of_dataset(dataset, study.rows)
    rated = {column.name: column for column in rating_factors(dataset)}
    leading = ranked_columns(features, list(rated), study.predictions.predicted)[:_MOST_COLUMNS]
    by_level = []
    for name in leading:
        levels, indexes = rating_levels(dataset, rated[name])
        members = ((level, indexes[study.rows] == i) for i, level in enumerate(levels))
        by_level += [
            counts.experience(rows, name, level)
            for level, rows in members
            if rows.sum() >= FEWEST_ROWS_TO_NAME
        ]
    return CountFit(
        rows=len(study.rows),
        total=counts.experience(np.arange(len(study.rows))),
        deciles=_adjusted(list(map(counts.experience, _deciles(counts, study.plan.protocol.seed)))),
        levels=_adjusted(by_level),
        dispersion=counts.dispersion,
    )


def with_counts_tested(
    segments: Sequence[Segment], study: Study, clusters: Array | None
) -> tuple[Segment, ...]:
    """A count's errors grow with its rate, so a group is judged by how far its total is off.

    Its `loss` is the larger of its actual and expected counts over the smaller.
    """
    counts, tested = _Counts(study.predictions, clusters), []
    total = sum(len(segment.groups) for segment in segments)

    def factor(rows: Array) -> float:
        ratio = max(counts.actual[rows].sum() / counts.expected[rows].sum(), 1 / _FURTHEST_OFF)
        return float(max(ratio, 1 / ratio))

    for segment, column in zip(segments, study.dataset.segments, strict=True):
        members = dict(groups_of(column.take(study.rows), study.predictions.weights))
        groups = list(segment.groups)
        for index, group in enumerate(groups):
            rows, update = members[group.level], dict.fromkeys(("loss", "loss_elsewhere"))
            if group.p_value is not None:
                p_value = min(counts.experience(rows).p_value * total, 1)
                update = {"loss": factor(rows), "loss_elsewhere": factor(~rows), "p_value": p_value}
            groups[index] = group.model_copy(update=update)
        tested.append(Segment(column=segment.column, groups=tuple(groups)))
    return tuple(tested)


def _deciles(counts: _Counts, seed: int) -> Iterator[Array]:
    """The rows in ten parts of about equal exposure, lowest predicted rate first.

    Ties go by lot, and a part with too few rows to show takes in the next.
    """
    order = np.random.default_rng(seed).permutation(len(counts.exposure))
    order = order[np.argsort(counts.scored.predicted[order], kind="stable")]
    shares = counts.exposure[order] / counts.exposure.sum()
    start = 0
    for stop in np.searchsorted(shares.cumsum() - shares / 2, np.arange(1, _DECILES) / _DECILES):
        if min(stop - start, len(order) - stop) >= FEWEST_ROWS_TO_NAME:
            yield order[start:stop]
            start = stop
    yield order[start:]


def _adjusted(parts: Sequence[Experience]) -> tuple[Experience, ...]:
    pairs = zip(parts, holm([part.p_value for part in parts]), strict=True)
    return tuple(part.model_copy(update={"p_value": p_value}) for part, p_value in pairs)
