"""Whether rows that follow each other, by date or in the file, have related errors."""

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.plan.pilot import sorted_stretches, time_lines
from mkreport.plan.plan import Plan
from mkreport.plan.validation import BLOCKS, consecutive_blocks
from mkreport.sections.fit.record import Neighbours
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Predictions

_FEWEST_PAIRS = 20
_STILL_ALIKE = 0.3


def neighbours_of(plan: Plan, rows: Array, scored: Predictions) -> tuple[Neighbours, ...]:
    """One for each order of the rows. Time order allows for this, as blocks do for short runs."""
    dataset, kind = plan.dataset, plan.validation.kind
    if kind == "time" or (kind == "blocks" and not _wanders(dataset)):
        return ()
    errors = scored.task.residuals(scored)
    found = []
    for column in (*time_lines(dataset), None):
        places = _places(dataset, column)[rows]
        order = np.argsort(places)[(places < 0).sum() :]
        target = scored.actual[order]
        # Whether each row and the next make a pair that counts.
        paired = np.ones(max(len(order) - 1, 0), dtype=bool)
        if column is None and (
            dataset.summary.frequencies or sorted_stretches(dataset, rows[order]).any()
        ):
            continue  # neighbours in a sorted file are alike for that reason alone
        if dataset.group is not None:
            paired &= np.diff(dataset.group.values[rows[order]]) != 0
        if paired.sum() < max(_FEWEST_PAIRS, len(order) / 2):
            continue
        one, following = errors[order[:-1][paired]], errors[order[1:][paired]]
        one, following = one - one.mean(axis=0), following - following.mean(axis=0)
        if spread := np.linalg.norm(one) * np.linalg.norm(following):
            found.append(
                Neighbours(
                    column=column,
                    pairs=int(paired.sum()),
                    correlation=(one * following).sum() / spread,
                    error_ratio=None
                    if not dataset.task.is_ordered
                    else _error_ratio(target, scored.errors[order], paired),
                )
            )
    return tuple(found)


def _wanders(dataset: Dataset) -> bool:
    """Whether targets are still alike half a block apart, so that blocks are not independent."""
    outcomes = dataset.task.bounded(dataset.target)
    outcomes, lag = outcomes - outcomes.mean(axis=0), max(len(outcomes) // (2 * BLOCKS), 1)
    return bool((outcomes[lag:] * outcomes[:-lag]).sum() > _STILL_ALIKE * (outcomes**2).sum())


def blocks_of(dataset: Dataset, rows: Array, neighbours: tuple[Neighbours, ...]) -> Array | None:
    """Blocks of consecutive rows, where their errors are more alike than chance would make them."""
    related = [n for n in neighbours if n.correlation * np.sqrt(n.pairs) > 2]
    if not related:
        return None
    return consecutive_blocks(
        _places(dataset, max(related, key=lambda n: n.correlation).column)[rows]
    )


def _places(dataset: Dataset, column: str | None) -> Array:
    """Each row's place in the order of a date column, or of the file; -1 without a date."""
    in_file = np.arange(len(dataset.target))
    if column is None:
        return in_file
    dates = dataset.date_orders[column]
    # Rows of one date are shuffled, as the file may be sorted within each.
    in_file = np.random.default_rng(0).permutation(in_file)
    return np.where(dates < 0, -1, np.argsort(np.lexsort((in_file, dates))))


def _error_ratio(target: Array, errors: Array, paired: Array) -> float | None:
    """A flexible model can copy a row's neighbours so well that its own errors look unrelated."""
    flanked = paired[:-1] & paired[1:]
    own = float(np.sum(errors[1:-1][flanked] ** 2))
    ratio = float(np.sum((np.diff(target, 2)[flanked] / 2) ** 2)) / own if own else np.inf
    return ratio if np.isfinite(ratio) else None
