"""Whether rows that follow each other, by date or in the file, have related errors."""

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.plan.validation import consecutive_blocks
from mkreport.sections.fit.record import Neighbours
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Predictions, Task

_FEWEST_PAIRS = 20
# Independent rows all but never rise, or fall, this many times running.
_STEPS_IN_SORTED_RUN = 7
# A few sorted files may have been stacked.
_RUNS_PER_SORTED_CLASS = 3


def neighbours_of(dataset: Dataset, rows: Array, scored: Predictions) -> tuple[Neighbours, ...]:
    """One for each order of the rows. Splits in time order already allow for this."""
    if dataset.time is not None:
        return ()
    errors = scored.task.residuals(scored)
    found = []
    for column in (*dataset.date_orders, None):
        places = _places(dataset, column)[rows]
        order = np.argsort(places)[(places < 0).sum() :]
        target = scored.actual[order]
        # Whether each row and the next make a pair that counts.
        paired = np.ones(max(len(order) - 1, 0), dtype=bool)
        if column is None:
            paired = ~_sorted_steps(target, dataset.task)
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
    # Rows of one date keep the file's order, unless that would sort them by their target.
    if _sorted_steps(dataset.target, dataset.task).mean() > 0.5:
        in_file = np.random.default_rng(0).permutation(in_file)
    return np.where(dates < 0, -1, np.argsort(np.lexsort((in_file, dates))))


def _sorted_steps(target: Array, task: Task) -> Array:
    """Whether each step from a row to the next lies in a stretch that is sorted by the target."""
    steps = np.sign(np.diff(target))
    moves = np.flatnonzero(steps)
    if not task.is_ordered or len(moves) <= _STEPS_IN_SORTED_RUN:
        values = len(task.classes) or len(np.unique(target))
        return np.full(len(steps), len(moves) < _RUNS_PER_SORTED_CLASS * values)
    runs = np.append(0, np.diff(steps[moves]) != 0).cumsum()
    is_long = np.bincount(runs)[runs] >= _STEPS_IN_SORTED_RUN
    # A step between equal targets belongs to the run of the move after it, or the one before.
    after = np.searchsorted(moves, np.arange(len(steps)))
    before = np.where(steps == 0, after - 1, after)
    in_run: Array = is_long.take(after, mode="clip") | is_long.take(before, mode="clip")
    return in_run


def _error_ratio(target: Array, errors: Array, paired: Array) -> float | None:
    """A flexible model can copy a row's neighbours so well that its own errors look unrelated."""
    flanked = paired[:-1] & paired[1:]
    own = float(np.sum(errors[1:-1][flanked] ** 2))
    ratio = float(np.sum((np.diff(target, 2)[flanked] / 2) ** 2)) / own if own else np.inf
    return ratio if np.isfinite(ratio) else None
