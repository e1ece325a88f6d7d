"""A date by which the rows are related, or change: train on the past and score the future."""

from dataclasses import replace

import numpy as np

from mkreport.plan.detectors import repeated_ids
from mkreport.plan.draft import RANDOM, Draft
from mkreport.plan.pilot import Pilot, time_lines
from mkreport.plan.record import Action
from mkreport.plan.validation import TimeOrder
from mkreport.reading.column import GAP, Column
from mkreport.stats.resamples import Array

RANK, CODE = 20, "time_ordered"
# Time order costs rows, so the evidence must be strong.
_SIGNIFICANCE = 0.01
# A slow drift is faint from one row to the next, but lasts over more.
_REACHES = (1, 5, 15)
# Rows with no date are dropped. Where there are more, the date marks an event that not all have.
_DATED_SHARE = 0.95


def act(draft: Draft) -> Draft:
    is_grouped = draft.has(repeated_ids.CODE) and not draft.accepted
    # The latest rows of a cohort are censored, which is no change in the outcome.
    if not (draft.may_split or is_grouped) or draft.spec.data.duration:
        return draft
    for name, ranks in time_lines(draft.dataset).items():
        if not _can_order(draft, ranks):
            continue
        if draft.accepted:
            action = next((a for a in draft.pinned(CODE) if a.columns == (name,)), None)
        else:
            action = _tested(draft, name, ranks)
        if action and (not is_grouped or _is_harder_than_groups(draft, ranks)):
            return _ordered(draft, action)
    return draft


def _ordered(draft: Draft, action: Action) -> Draft:
    """In place of any other split. A returning id or row is then as it will be in use."""
    name, kept = action.columns[0], tuple(a for a in draft.actions if a.undo != RANDOM)
    roles = {column: role for column, role in draft.roles.items() if role != "group"}
    return replace(draft, actions=kept, refinements=(), unscored=None).acting(
        action, spec=draft.spec_with("evaluation", time=name), roles={**roles, name: "time"}
    )


def _can_order(draft: Draft, ranks: Array) -> bool:
    """A holdout that the user gives must lie after the other rows."""
    dated = ranks != GAP
    training, test = ranks[dated & ~draft.set_apart], ranks[dated & draft.set_apart]
    has_moments = len(np.unique(training)) > 2 * draft.spec.evaluation.folds
    return bool(dated.mean() >= _DATED_SHARE and has_moments and np.all(test >= training.max()))


def _is_harder_than_groups(draft: Draft, ranks: Array) -> bool:
    rows = np.flatnonzero(~draft.set_apart & (ranks != GAP))
    pilot = Pilot.of(draft.dataset, rows[np.argsort(ranks[rows])], draft.spec.evaluation.seed)
    if pilot is None:
        return False
    forward = TimeOrder(rows=len(pilot.rows), units=Column("", ranks[pilot.rows]))
    return pilot.loss(forward) > pilot.loss(draft.validation.take(pilot.rows))


def _tested(draft: Draft, name: str, ranks: Array) -> Action | None:
    seed = draft.spec.evaluation.seed
    rows = draft.one_of_each_group(~draft.set_apart & (ranks != GAP))
    # Rows of one date are shuffled, or a file that is sorted within each would seem related.
    rows = np.random.default_rng(seed).permutation(rows)
    pilot = Pilot.of(draft.dataset, rows[np.argsort(ranks[rows], kind="stable")], seed)
    if pilot is None:
        return None
    whole = np.zeros(len(pilot.rows))
    for reach in _REACHES:
        if correlation := pilot.correlation(whole, reach):
            return Action.of(CODE, RANDOM, (name,), correlation=correlation, loss_ratio=None)
    forward = TimeOrder(rows=len(pilot.rows), units=Column(name, ranks[pilot.rows]))
    if loss_ratio := pilot.loss_ratio(forward, _SIGNIFICANCE):
        return Action.of(CODE, RANDOM, (name,), correlation=None, loss_ratio=loss_ratio)
    return None
