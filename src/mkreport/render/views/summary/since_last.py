"""Page one's line on what moved since the last report."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mkreport.catalog.metrics import METRICS
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Direction


@dataclass(frozen=True)
class SinceLast:
    outcome: Literal["first_run", "unreadable", "not_comparable"] | Direction
    previous: datetime | None
    metric: str = ""
    before: str = ""
    after: str = ""
    has_new_recommendation: bool = False
    columns_shifted: int = 0


def since_last_of(results: Results, words: Vocabulary) -> SinceLast | None:
    changes = results.changes
    if changes is None:
        return None
    if changes.previous is None:
        return SinceLast("unreadable" if changes.last_run_unreadable else "first_run", None)
    if changes.not_comparable:
        return SinceLast("not_comparable", changes.previous)
    change = changes.scores[0]
    return SinceLast(
        outcome=change.direction,
        previous=changes.previous,
        metric=METRICS[change.metric].label,
        before=words.stated(change.metric, change.before.value),
        after=words.stated(change.metric, change.after.value),
        has_new_recommendation=changes.recommended_before != results.comparison.recommended,
        columns_shifted=len({shift.column for shift in changes.shifts}),
    )
