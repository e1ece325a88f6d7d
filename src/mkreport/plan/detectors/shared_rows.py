"""Rows of the user's holdout that the models will know, or whose group they will: not scored."""

from functools import partial

import numpy as np

from mkreport.dataset.rows.duplicates import first_copies
from mkreport.errors import MkreportError
from mkreport.plan.detectors import copies, repeated_ids
from mkreport.plan.draft import FEWEST_TEST_ROWS, RANDOM, Draft
from mkreport.plan.record import Action
from mkreport.stats.resamples import Array

RANK, CODE = 110, "shared_rows_left_out"


def act(draft: Draft) -> Draft:
    summary, held = draft.dataset.summary, draft.set_apart
    if not held.any() or draft.spec.evaluation.split == "random" or not draft.spec.uses_features:
        return draft
    second = summary.holdout_table
    unscored = partial(_known, second is not None and second.shares_rows(summary.rows_used))
    shared, rows = int(unscored(draft).sum()), int(held.sum())
    if not shared:
        return draft
    if rows - shared < FEWEST_TEST_ROWS:
        raise MkreportError(
            f"{shared:,} of the {rows:,} rows of {'--test' if second else 'the holdout'} repeat "
            "training rows, which leaves too few new ones to score. Give rows that the models do "
            f"not learn from, or add {RANDOM} if they are separate observations."
        )
    ids = next((a.columns for a in draft.actions if a.code == repeated_ids.CODE), ())
    return draft.acting(Action.of(CODE, RANDOM, ids, shared=shared, rows=rows), unscored=unscored)


def _known(tables_overlap: bool, draft: Draft) -> Array:
    dataset, held, groups = draft.dataset, draft.set_apart, draft.validation.groups
    known = dataset.in_both if tables_overlap else np.full(len(held), False)
    units = [groups.values] if groups and draft.has(repeated_ids.CODE) else []
    if draft.has(copies.CODE):
        units.append(first_copies(dataset.used_values(np.arange(len(held)))))
    for unit in units:
        known = known | (held & np.isin(unit, unit[~held]))
    return known
