"""Rows of the `--test` table that repeat the source's, beyond chance: they are not scored."""

from mkreport.errors import MkreportError
from mkreport.plan.draft import FEWEST_TEST_ROWS, RANDOM, Draft
from mkreport.plan.record import Action

RANK, CODE = 110, "shared_rows_left_out"


def act(draft: Draft) -> Draft:
    summary = draft.dataset.summary
    second = summary.holdout_table
    if second is None or draft.spec.evaluation.split == "random" or not draft.spec.uses_features:
        return draft
    if not second.shares_rows(summary.rows_used):
        return draft
    shared, rows = second.rows_in_both, second.rows_used
    if rows - shared < FEWEST_TEST_ROWS:
        raise MkreportError(
            f"{shared:,} of the {rows:,} rows of --test repeat rows of the first table, which "
            "leaves too few new ones to score. Give rows that the models do not learn from, or "
            "leave out --test."
        )
    action = Action.of(CODE, RANDOM, shared=shared, rows=rows)
    return draft.acting(action, unscored=lambda dataset: dataset.in_both)
