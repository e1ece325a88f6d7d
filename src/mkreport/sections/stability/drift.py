"""Each column's distribution, and the one rule that decides whether it moved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from mkreport.dataset.dataset import Dataset
from mkreport.reading.column import GAP, Column
from mkreport.results.data import Distribution
from mkreport.sections.stability.record import NOTABLE_PSI, Bin, ColumnStability
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME, rounded_among
from mkreport.stats.summaries import effective_rows
from mkreport.tasks.task import Predictions

_MOST_PARTS = 40
_MOST_LEVELS_STORED = 30
# The chance that any column at all is called moved when none has.
FALSE_ALARMS = 0.01
_BINS = 10
# An empty bin counts as this many rows, or its logarithm would be infinite.
_ROWS_IN_EMPTY_BIN = 0.5


def columns_of(dataset: Dataset) -> list[Column]:
    """The target, the features, the segments and the supplied predictions, each once."""
    target = dataset.target_column
    rows = np.arange(len(dataset.target))
    supplied = [
        score_column(name, dataset.scored(rows, found), dataset.summary.classes)
        for name, found in dataset.supplied.items()
    ]
    # Texts are all different, so it is their lengths that are compared.
    features = (_lengths(column) if column.is_text else column for column in dataset.features)
    return [*{c.name: c for c in (target, *features, *dataset.segments, *supplied)}.values()]


def _lengths(text: Column) -> Column:
    return Column(text.name, np.array([*map(len, text.levels or ()), np.nan])[text.values])


def score_column(name: str, scored: Predictions, classes: tuple[str, ...]) -> Column:
    if scored.ranking is not None:
        return Column(name, scored.own_scores)
    return Column(name, scored.predicted, classes or None)


def distribution_of(
    column: Column, exact: bool = False, weights: Array | None = None
) -> Distribution:
    """Unless `exact`, the cuts are rounded before the shares are counted.

    Under weights its counts add up to the effective number of rows, which a test can go by.
    """
    weights = _in_effective_rows(np.ones(len(column.values)) if weights is None else weights)
    rows, missing = round(weights.sum()), round(weights[column.gaps].sum())
    present, weights = column.values[~column.gaps], weights[~column.gaps]
    if not weights.any():
        return Distribution(rows=rows, missing=missing)
    missing = min(missing, rows - 1)
    if column.levels is None:
        order = np.argsort(present)
        ordered, reached = present[order], np.append(0, weights[order].cumsum())
        # Fewer on a small table, where they would be the column itself.
        parts = int(np.clip((rows - missing) // FEWEST_ROWS_TO_NAME, 2, _MOST_PARTS))
        places = np.searchsorted(reached[1:], np.arange(1, parts) * reached[-1] / parts + 1e-9)
        cuts = np.unique(ordered[places])
        cuts = cuts if exact else np.unique(rounded_among(ordered, cuts))
        below, up_to = (
            reached[np.searchsorted(ordered, cuts, side)] / reached[-1]
            for side in ("left", "right")
        )
        return Distribution(
            rows=rows,
            missing=missing,
            cuts=tuple(cuts.tolist()),
            share_below_cut=tuple(below.round(6).tolist()),
            share_up_to_cut=tuple(up_to.round(6).tolist()),
        )
    # Rounded as running totals, so that they add up.
    reached = np.bincount(present, weights).cumsum() / weights.sum() * (rows - missing)
    counts, sampled = np.diff(np.rint(reached), prepend=0).astype(int), np.bincount(present)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS_STORED]
    named = commonest[sampled[commonest] >= FEWEST_ROWS_TO_NAME]
    return Distribution(
        rows=rows,
        missing=missing,
        level_counts={column.levels[code]: int(counts[code]) for code in named},
        unnamed_at_most=int(np.delete(counts, named).max(initial=0)),
    )


def _in_effective_rows(weights: Array) -> Array:
    scaled: Array = weights * (effective_rows(weights) / weights.sum())
    return scaled


@dataclass(frozen=True, eq=False)
class _Binned:
    """`before` is in rows, and `indexes` gives the bin of each row of the column."""

    bins: list[Bin]
    before: Array
    indexes: Array


def compare_column(
    reference: Distribution,
    column: Column,
    rows: Array | None = None,
    groups: Array | None = None,
    weights: Array | None = None,
) -> ColumnStability:
    """The column's `rows` (default: all) against the reference, in the reference's bins.

    `groups` has the group of each of the column's rows, where rows are not independent.
    """
    rows = np.arange(len(column.values)) if rows is None else rows
    weights = np.ones(len(column.values)) if weights is None else weights
    counted = _in_effective_rows(weights[rows])
    both_filled = reference.missing < reference.rows and not column.gaps[rows].all()
    if both_filled and bool(reference.cuts) != (column.levels is None):
        return ColumnStability(name=column.name, psi=None, p_value=0.0)
    if column.levels is None:
        binned = _in_ranges(reference, column)
    else:
        binned = _by_level(reference, column, rows, counted)
    counts = np.array([binned.before, np.bincount(binned.indexes[rows], counted, len(binned.bins))])
    used = counts.sum(axis=0) > 0
    totals = counts.sum(axis=1, keepdims=True)
    before, after = np.maximum(counts[:, used], _ROWS_IN_EMPTY_BIN) / totals
    design_effect = _design_effect(binned.indexes, groups, _in_effective_rows(weights))
    shares = (counts / totals).round(6).T.tolist()
    return ColumnStability(
        name=column.name,
        psi=np.sum((after - before) * np.log(after / before)),
        p_value=_p_value(counts[:, used], design_effect),
        bins=tuple(
            empty.model_copy(update={"before": was, "after": now})
            for empty, (was, now), is_used in zip(binned.bins, shares, used, strict=True)
            if is_used
        ),
    )


def judged(compared: Sequence[ColumnStability]) -> list[ColumnStability]:
    """Mark those that moved, allowing for how many were looked at (Bonferroni)."""
    return [
        column.model_copy(update={"moved": True})
        if column.psi is None
        or (column.psi >= NOTABLE_PSI and column.p_value * len(compared) < FALSE_ALARMS)
        else column.model_copy(update={"bins": ()})
        for column in compared
    ]


def _in_ranges(reference: Distribution, column: Column) -> _Binned:
    edges = _edges(reference)
    indexes = np.zeros(len(column.values), dtype=np.intp)
    for end, includes_end, _ in edges:
        indexes += column.values > end if includes_end else column.values >= end
    indexes[column.gaps] = len(edges) + 1
    shares = np.diff([0, *(share for *_, share in edges), 1])
    bins = [Bin(kind="range", before=0, after=0, end=e, includes_end=i) for e, i, _ in edges]
    bins += [Bin(kind="range", before=0, after=0), Bin(kind="gap", before=0, after=0)]
    before = np.append(np.rint(shares * (reference.rows - reference.missing)), reference.missing)
    return _Binned(bins, before, indexes)


def _edges(reference: Distribution) -> list[tuple[float, bool, float]]:
    """The cuts nearest the deciles, each with whether its bin holds it and the share so far.

    An edge may lie on either side of its cut, so that a value held by many rows is never split.
    """
    sides = [
        (cut, includes_cut, share)
        for cut, *shares in zip(
            reference.cuts, reference.share_below_cut, reference.share_up_to_cut, strict=True
        )
        for includes_cut, share in zip((False, True), shares, strict=True)
    ]
    inner = [side for side in sides if 0 < side[2] < 1]
    if not inner:
        return sides
    shares_so_far = np.array([share for *_, share in inner])
    nearest = {np.abs(shares_so_far - part / _BINS).argmin() for part in range(1, _BINS)}
    return [inner[index] for index in sorted(nearest)]


def _by_level(reference: Distribution, column: Column, rows: Array, weights: Array) -> _Binned:
    """Levels are chosen by their rows on both sides: one side's commonest would seem to fall."""
    codes, levels = column.values[rows], column.levels or ()
    tally = np.bincount(codes[codes != GAP], weights[codes != GAP], len(levels)).tolist()
    old, new = reference.level_counts, dict(zip(levels, tally, strict=True))
    labels = [*{**old, **distribution_of(column.take(rows), False, weights).level_counts}]
    scale = reference.rows / weights.sum()
    if reference.unnamed_at_most:
        fewest = max(reference.unnamed_at_most + 1, FEWEST_ROWS_TO_NAME) * (1 + 1 / scale)
        labels = [label for label in labels if old.get(label, 0) + new.get(label, 0) >= fewest]
    # A level that was too rare to be stored gets the benefit of the doubt.
    steady = np.array([0 if label in old else new[label] * scale for label in labels])
    guessed = np.minimum(steady, reference.unnamed_at_most).astype(float)
    filled = reference.rows - reference.missing
    guessed *= min(1, (filled - sum(old.values())) / (guessed.sum() or 1))
    named = np.array([old.get(label, 0) for label in labels]) + guessed
    before = np.append(named, [round(filled - named.sum(), 6), reference.missing])
    index_of = {label: index for index, label in enumerate(labels)}
    # A gap's code is -1, which picks the last.
    indexes = [*(index_of.get(label, len(labels)) for label in levels), len(labels) + 1]
    bins = [Bin(kind="level", before=0, after=0, label=label) for label in labels]
    bins += [Bin(kind="other", before=0, after=0), Bin(kind="gap", before=0, after=0)]
    return _Binned(bins, before, np.array(indexes)[column.values])


def _p_value(counts: Array, design_effect: float) -> float:
    """The G test with Williams's correction. On many rows, G is PSI / (1/n + 1/m)."""
    degrees_of_freedom = counts.shape[1] - 1
    if not degrees_of_freedom:
        return 1.0
    total, sides, bins = counts.sum(), counts.sum(axis=1), counts.sum(axis=0)
    statistic = 2 * xlogy(counts, counts * total / np.outer(sides, bins)).sum()
    sparseness = (total * (1 / sides).sum() - 1) * (total * (1 / bins).sum() - 1)
    correction = 1 + sparseness / (6 * total * degrees_of_freedom)
    # Groups make bins rise and fall together, which leaves as little as one degree of freedom.
    # Dividing by the whole inflation, and not by its mean over the bins, allows for that.
    inflation = 1 + (design_effect - 1) * np.sqrt(degrees_of_freedom)
    return float(chdtrc(degrees_of_freedom, max(statistic, 0) / correction / inflation))


def _design_effect(indexes: Array, groups: Array | None, weights: Array) -> float:
    """How many times more the bins' counts vary than for independent rows (Rao and Scott)."""
    if groups is None and np.ptp(weights) == 0:
        return 1.0
    members = (
        np.arange(len(indexes)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )
    sizes, shares = np.bincount(members, weights), np.bincount(indexes, weights) / weights.sum()
    occupied = np.flatnonzero(shares)
    if len(occupied) < 2 or len(sizes) < 2:
        return 1.0
    spread = sum(
        np.square(np.bincount(members, weights * (indexes == index)) - sizes * shares[index]).sum()
        / (weights.sum() * shares[index])
        for index in occupied
    )
    return max(float(spread) / (len(occupied) - 1) * len(sizes) / (len(sizes) - 1), 1.0)
