"""A date by which the rows are related, or change: train on the past and score the future."""

import numpy as np

from mkreport.plan.draft import RANDOM, Draft
from mkreport.plan.pilot import Pilot, time_lines
from mkreport.plan.record import Action
from mkreport.plan.validation import TimeOrder
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array

RANK, CODE = 20, "time_ordered"
# Time order costs rows, so the evidence must be strong.
_SIGNIFICANCE = 0.01


def act(draft: Draft) -> Draft:
    if not draft.may_split:
        return draft
    for name, ranks in time_lines(draft.dataset).items():
        if not _can_order(draft, ranks):
            continue
        if draft.accepted:
            action = next((a for a in draft.pinned(CODE) if a.columns == (name,)), None)
        else:
            action = _tested(draft, name, ranks)
        if action:
            return draft.acting(action, spec=draft.spec_with("evaluation", time=name))
    return draft


def _can_order(draft: Draft, ranks: Array) -> bool:
    """A holdout that the user gives must lie after the other rows."""
    training, test = ranks[~draft.set_apart], ranks[draft.set_apart]
    has_moments = len(np.unique(training)) > 2 * draft.spec.evaluation.folds
    return bool(ranks.min() >= 0 and has_moments and np.all(test >= training.max()))


def _tested(draft: Draft, name: str, ranks: Array) -> Action | None:
    seed, rows = draft.spec.evaluation.seed, draft.one_of_each_group(~draft.set_apart)
    # Rows of one date are shuffled, or a file that is sorted within each would seem related.
    rows = np.random.default_rng(seed).permutation(rows)
    pilot = Pilot.of(draft.dataset, rows[np.argsort(ranks[rows], kind="stable")], seed)
    if pilot is None:
        return None
    if correlation := pilot.correlation(np.zeros(len(pilot.rows))):
        return Action.of(CODE, RANDOM, (name,), correlation=correlation, loss_ratio=None)
    forward = TimeOrder(rows=len(pilot.rows), units=Column(name, ranks[pilot.rows]))
    if loss_ratio := pilot.loss_ratio(forward, _SIGNIFICANCE):
        return Action.of(CODE, RANDOM, (name,), correlation=None, loss_ratio=loss_ratio)
    return None
