"""A saved model's scores on the test table, beside those that it was saved with."""

from typing import Any

from mkreport.record import Score
from mkreport.sections.changes.history import score_change
from mkreport.sections.study import Study

# Beside the ranking metric. None of them depends on a decision, which may have changed.
_ALSO_COMPARED = ("mae", "roc_auc")


def compute(study: Study) -> dict[str, Any]:
    approved = study.approved
    if approved is None or approved.saved is None:
        return {}
    now = {key: estimate.score for key, estimate in study.held_out.estimates.items()}
    changes = [
        score_change(key, before, after)
        for key in dict.fromkeys((study.evaluation.comparison.metric, *_ALSO_COMPARED))
        if (before := approved.score(approved.examined, key))
        and isinstance(after := now.get(key), Score)
    ]
    return {"saved": approved.saved.model_copy(update={"is_tested": True, "scores": (*changes,)})}
