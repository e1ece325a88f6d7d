"""Runs of related rows in the file's order, as in batches: whole blocks of them are tested."""

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.plan.draft import RANDOM, Draft
from mkreport.plan.pilot import Pilot, has_long_stretches, sorted_stretches
from mkreport.plan.record import Action
from mkreport.plan.validation import Blocks, Validation
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array

RANK, CODE = 40, "blocked"
_SIGNIFICANCE = 0.01


def act(draft: Draft) -> Draft:
    # A table of frequencies is in the order of its patterns, and not of its observations.
    if not draft.may_split or draft.dataset.summary.frequencies:
        return draft
    action = next(iter(draft.pinned(CODE)), None) if draft.accepted else _tested(draft)
    return draft if action is None else draft.refining(action, _blocked)


def _tested(draft: Draft) -> Action | None:
    dataset, seed = draft.dataset, draft.spec.evaluation.seed
    pilot = Pilot.of(dataset, draft.one_of_each_group(~draft.set_apart), seed)
    if pilot is None:
        return None
    stretches = sorted_stretches(dataset, pilot.rows)
    if not has_long_stretches(stretches):
        return None
    if correlation := pilot.correlation(stretches):
        return Action.of(CODE, RANDOM, correlation=correlation, loss_ratio=None)
    blocks = Blocks(rows=len(pilot.rows), seed=seed, units=_positions(stretches))
    if loss_ratio := pilot.loss_ratio(blocks, _SIGNIFICANCE):
        return Action.of(CODE, RANDOM, correlation=None, loss_ratio=loss_ratio)
    return None


def _blocked(dataset: Dataset, validation: Validation) -> Validation:
    stretches = sorted_stretches(dataset, np.arange(validation.rows))
    stretches = stretches if has_long_stretches(stretches) else 0 * stretches
    blocks = Blocks(units=_positions(stretches), **validation.settings)
    copies = validation.groups
    return blocks if copies is None else blocks.keeping_together(copies.values)


def _positions(stretches: Array) -> Column:
    """From 0 to 1 along each stretch, so that every block has a part of every one."""
    starts, sizes = np.searchsorted(stretches, stretches), np.bincount(stretches)[stretches]
    return Column("", (np.arange(len(stretches)) - starts + 0.5) / sizes)
