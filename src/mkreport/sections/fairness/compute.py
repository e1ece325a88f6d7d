"""How the groups of each protected column are treated, and which differences are beyond noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import chdtrc, stdtr, stdtrit

from mkreport.dataset.levels import groups_of
from mkreport.reading.column import Column
from mkreport.record import Level, Score
from mkreport.sections.fairness.record import (
    FEWEST_ROWS_TO_COMPARE,
    FEWEST_ROWS_TO_JUDGE,
    Disparity,
    Fairness,
    ProtectedGroup,
)
from mkreport.sections.study import Study
from mkreport.stats.intervals import independent_rows, rate_of, skewed_interval
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.significance import fisher_p_value
from mkreport.stats.summaries import quantiles, standard_deviation
from mkreport.tasks.task import GroupMeasure, Predictions

# A weekly report runs these tests again and again, so chance must rarely trip them.
SIGNIFICANCE = 0.02
# The four-fifths rule of thumb.
LEAST_RATIO = 0.8
# Pearson's test needs every group to expect this many of each outcome.
_FEWEST_EXPECTED = 5


def compute(study: Study) -> dict[str, Any]:
    counted = np.flatnonzero(study.predictions.weights)
    columns = [column.take(study.rows[counted]) for column in study.dataset.protected]
    return {"fairness": fairness_of(columns, study.predictions.take(counted)) if columns else ()}


def fairness_of(columns: Sequence[Column], scored: Predictions) -> tuple[Fairness, ...]:
    """`columns` hold the scored rows alone."""
    top = _top_tenth_flagged(scored)
    scored = top or scored
    quantities = scored.task.group_measures(scored)
    studied = [_study(column, scored, quantities) for column in columns]
    tests = sum(len(found.gaps) for found in studied)
    settled = {"flags_top_tenth": top is not None, "least_ratio": LEAST_RATIO}
    return tuple(_beyond_noise(found, tests).model_copy(update=settled) for found in studied)


def _top_tenth_flagged(scored: Predictions) -> Predictions | None:
    """None where the model's own flags can be compared, or it puts the rows in no order."""
    ranking = scored.ranking
    if ranking is None or np.ptp(ranking) == 0:
        return None
    flagged = int(scored.is_flagged.sum()) if scored.has_labels else 0
    if min(flagged, len(ranking) - flagged) >= min(FEWEST_ROWS_TO_COMPARE, len(ranking) / 20):
        return None
    cut = quantiles(ranking, 0.9, scored.weights, "lower")
    flags = ranking > cut if cut < ranking.max() else ranking == cut
    positive = scored.task.positive
    assert positive is not None
    return replace(scored, predicted=np.where(flags, positive, 1 - positive), has_labels=True)


def _study(column: Column, scored: Predictions, quantities: list[GroupMeasure]) -> Fairness:
    """It has a disparity for each measure, with a p-value that is not yet adjusted."""
    parts = [
        (level, members)
        for level, members in groups_of(column)
        if level.kind != "other" and members.sum() >= FEWEST_ROWS_TO_JUDGE
    ]
    pooled = ~np.any([np.full(len(column.values), False), *(m for _, m in parts)], axis=0)
    if pooled.any():
        parts.append((Level(kind="other"), pooled))
    groups = [_group(level, members, scored, quantities) for level, members in parts]
    disparities: list[Disparity] = []
    comparisons = 0
    for quantity in quantities:
        values = quantity.values[quantity.among]
        if quantity.name not in scored.task.group_measures_shown or np.all(values == values[:1]):
            continue
        samples = {
            index: _sample(quantity, members, scored)
            for index, (_, members) in enumerate(parts)
            if groups[index].is_compared(quantity.name)
        }
        if pairs := _pairs(quantity, samples):
            comparisons += len(pairs)
            disparities.append(_as_a_whole(quantity, samples, pairs))
    return Fairness(
        column=column.name,
        groups=tuple(groups),
        pooled_values=len(np.unique(column.values[pooled])),
        comparisons=comparisons,
        gaps=tuple(disparities),
    )


def _group(
    level: Level, members: Array, scored: Predictions, quantities: list[GroupMeasure]
) -> ProtectedGroup:
    rows = int(members.sum())
    if rows < FEWEST_ROWS_TO_NAME:
        return ProtectedGroup(level=level, rows=rows)
    figures: dict[str, Any] = {"predicted_rates": []}
    rate = partial(rate_of, clusters=scored.clusters, weights=scored.weights)
    for quantity in quantities:
        if quantity.values.dtype != bool:
            figures[quantity.name] = _mean(quantity, members, scored)
        elif quantity.predicted is None:
            figures[quantity.name] = rate(quantity.values, quantity.among & members)
        else:
            figures[quantity.name].append(rate(quantity.values, members))
    counted = scored.task.group_counts(scored)
    figures |= {name: int(marked[members].sum()) for name, marked in counted.items()}
    if "positives" in counted:
        figures["base_rate"] = rate(counted["positives"], members)
    return ProtectedGroup(level=level, rows=rows, **figures)


@dataclass(frozen=True)
class _Sample:
    # Kish's effective number.
    rows: float
    # Fewer than `rows` where they are related.
    independent: float
    mean: float
    spread: float


def _sample(quantity: GroupMeasure, members: Array, scored: Predictions) -> _Sample:
    inside = quantity.among & members
    return _Sample(
        rows=max(scored.effective_rows(inside), 2),
        independent=independent_rows(quantity.values, inside, scored.clusters, scored.weights),
        mean=scored.mean(quantity.values, inside),
        spread=standard_deviation(quantity.values[inside] * 1.0, scored.weights[inside]),
    )


def _mean(quantity: GroupMeasure, members: Array, scored: Predictions) -> Score:
    sample = _sample(quantity, members, scored)
    margin = stdtrit(sample.rows - 1, 0.975) * sample.spread / np.sqrt(sample.independent)
    low, high = sample.mean - margin, sample.mean + margin
    if quantity.name == "mae":
        low, high = skewed_interval(sample.mean, margin)
        low = max(low, 0.0)
    return Score(value=sample.mean, low=low, high=high)


def _pairs(quantity: GroupMeasure, samples: dict[int, _Sample]) -> list[Disparity]:
    rising = sorted(samples, key=lambda index: samples[index].mean)
    test = _rates_p_value if quantity.values.dtype == bool else _means_p_value
    return [
        Disparity(
            measure=quantity.name,
            predicted=quantity.predicted,
            lower=lower,
            higher=higher,
            p_value=test(samples[lower], samples[higher]),
        )
        for lower, higher in combinations(rising, 2)
    ]


def _rates_p_value(lower: _Sample, higher: _Sample) -> float:
    return fisher_p_value((lower.mean, higher.mean), (lower.independent, higher.independent))


def _means_p_value(lower: _Sample, higher: _Sample) -> float:
    spreads = np.array([lower.spread, higher.spread])
    rows = np.array([lower.independent, higher.independent])
    if not (size := spreads.max()):
        return float(lower.mean == higher.mean)
    variances = (spreads / size) ** 2
    # The larger of the groups' own variances and the one they would share: with heavy tails,
    # a small group usually misses the large errors, and so looks both better and surer.
    shared = np.average(variances, weights=rows) * (1 / rows).sum()
    error = size * np.sqrt(max((variances / rows).sum(), shared))
    return float(2 * stdtr(min(lower.rows, higher.rows) - 1, (lower.mean - higher.mean) / error))


def _as_a_whole(
    quantity: GroupMeasure, samples: dict[int, _Sample], pairs: list[Disparity]
) -> Disparity:
    """Whether the groups differ at all, with the widest pair that is clear by itself.

    Rates get Pearson's chi-square test. Means, two groups and rare outcomes go by the clearest
    pair, under Bonferroni's bound.
    """
    clearest = min(pairs, key=lambda pair: pair.p_value)
    p_value = min(clearest.p_value * len(pairs), 1)
    rows, means = np.array([(each.independent, each.mean) for each in samples.values()]).T
    shared = np.average(means, weights=rows)
    is_common = rows.min() * min(shared, 1 - shared) >= _FEWEST_EXPECTED
    if quantity.values.dtype == bool and len(pairs) > 1 and is_common:
        statistic = (rows * (means - shared) ** 2).sum() / (shared * (1 - shared))
        p_value = chdtrc(len(rows) - 1, statistic)

    def width(pair: Disparity) -> float:
        low, high = (samples[index].mean for index in pair.places)
        return high - low if quantity.name == "mean_error" else 1 - low / high

    clear = (pair for pair in pairs if pair.p_value < SIGNIFICANCE / len(samples))
    return max(clear, key=width, default=clearest).model_copy(update={"p_value": p_value})


def _beyond_noise(found: Fairness, tests: int) -> Fairness:
    """Keep the disparities that pass Bonferroni's bound."""
    adjusted = (gap.model_copy(update={"p_value": gap.p_value * tests}) for gap in found.gaps)
    return found.model_copy(update={"gaps": tuple(g for g in adjusted if g.p_value < SIGNIFICANCE)})
