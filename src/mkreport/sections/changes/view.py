"""What moved since the earlier run."""

from dataclasses import dataclass
from typing import Literal

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.changes.record import Changes, ScoreChange, Shift


@dataclass(frozen=True)
class ShiftRow:
    kind: Literal["gaps", "kind", "category", "numbers"]
    shift: Shift


@dataclass(frozen=True)
class ChangesView:
    # The name of the earlier run's recommendation, where that was another model.
    recommended_before: str | None
    rows: Literal["same_data", "same_count", "changed"]
    shifts: tuple[ShiftRow, ...]
    # 0 unless there are enough runs to draw.
    runs_in_trend: int
    # The score against the accepted run's, where that says more than against the earlier run's.
    since_accepted: ScoreChange | None


def view(results: Results, words: Vocabulary) -> ChangesView:
    changes = results.changes
    assert changes is not None
    is_same_model = changes.recommended_before == results.comparison.recommended
    since_accepted = changes.since_accepted.score if changes.since_accepted else None
    return ChangesView(
        recommended_before=None if is_same_model else words.recommended_before,
        rows=_rows(changes, results.data.rows_used),
        shifts=tuple(map(_shift_row, changes.shifts)),
        runs_in_trend=len(changes.trend) if len(changes.trend) > 1 else 0,
        since_accepted=None if since_accepted in changes.scores else since_accepted,
    )


def _rows(changes: Changes, rows_used: int) -> Literal["same_data", "same_count", "changed"]:
    if changes.same_data:
        return "same_data"
    return "same_count" if changes.rows_before == rows_used else "changed"


def _shift_row(shift: Shift) -> ShiftRow:
    if shift.aspect != "values":
        return ShiftRow(shift.aspect, shift)
    return ShiftRow("category" if shift.before is None else "numbers", shift)
