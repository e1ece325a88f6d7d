"""Rows that are equal in every column in use, beyond chance: they stay on one side of a split."""

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.rows.duplicates import count_duplicates, first_copies
from mkreport.plan.draft import RANDOM, Draft
from mkreport.plan.record import Action
from mkreport.plan.validation import Validation

RANK, CODE = 30, "copies_kept_together"


def act(draft: Draft) -> Draft:
    if draft.spec.evaluation.split == "random" or not draft.spec.fits_models or draft.has(CODE):
        return draft
    dataset, rows = draft.dataset, np.arange(len(draft.dataset.target))
    if dataset.summary.frequencies:
        return draft  # equal rows are separate observations
    if dataset.summary.holdout_table:
        rows = rows[~draft.set_apart]  # what two tables share has a test of its own
    found = count_duplicates(dataset.used_values(rows))
    if not found.are_copies(len(rows)):
        return draft
    if _together(dataset, draft.validation) is draft.validation:
        return draft  # they are together already
    return draft.refining(Action.of(CODE, RANDOM, copies=found.rows, rows=len(rows)), _together)


def _together(dataset: Dataset, validation: Validation) -> Validation:
    rows = np.arange(len(dataset.target))
    return validation.keeping_together(first_copies(dataset.used_values(rows)))
