"""What moved since the last report."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mkreport.metrics import METRICS
from mkreport.metrics.metric import Direction
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.changes.record import Changes, ScoreChange, Shift

Outcome = Literal["first_run", "unreadable", "not_comparable"] | Direction


@dataclass(frozen=True)
class ShiftRow:
    kind: Literal["gaps", "kind", "category", "numbers"]
    shift: Shift


@dataclass(frozen=True)
class ChangesView:
    outcome: Outcome
    previous: datetime | None
    against_reference: bool
    differences: tuple[str, ...]
    metric: str
    recommended: str
    # The name of the last run's recommendation, where that was another model.
    recommended_before: str | None
    rows: Literal["same_data", "same_count", "changed"]
    rows_before: int | None
    columns_added: tuple[str, ...]
    columns_lost: tuple[str, ...]
    scores: tuple[ScoreChange, ...]
    shifts: tuple[ShiftRow, ...]
    # 0 unless there are enough runs to draw.
    runs_in_trend: int
    damaged_files: tuple[str, ...]


def view(results: Results, words: Vocabulary) -> ChangesView:
    changes, recommended = results.changes, results.comparison.recommended
    assert changes is not None
    is_same_model = changes.recommended_before == recommended
    return ChangesView(
        outcome=_outcome(changes),
        previous=changes.previous,
        against_reference=changes.against_reference,
        differences=changes.not_comparable,
        metric=METRICS[results.comparison.metric].label,
        recommended=recommended,
        recommended_before=None if is_same_model else words.recommended_before,
        rows=_rows(changes, results.data.rows_used),
        rows_before=changes.rows_before,
        columns_added=changes.columns_added,
        columns_lost=changes.columns_lost,
        scores=changes.scores,
        shifts=tuple(map(_shift_row, changes.shifts)),
        runs_in_trend=len(changes.trend) if len(changes.trend) > 1 else 0,
        damaged_files=changes.damaged_files,
    )


def _outcome(changes: Changes) -> Outcome:
    if changes.previous is None:
        return "unreadable" if changes.last_run_unreadable else "first_run"
    return "not_comparable" if changes.not_comparable else changes.scores[0].direction


def _rows(changes: Changes, rows_used: int) -> Literal["same_data", "same_count", "changed"]:
    if changes.same_data:
        return "same_data"
    return "same_count" if changes.rows_before == rows_used else "changed"


def _shift_row(shift: Shift) -> ShiftRow:
    if shift.aspect != "values":
        return ShiftRow(shift.aspect, shift)
    return ShiftRow("category" if shift.before is None else "numbers", shift)
