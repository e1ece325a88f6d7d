"""What moved since the last report."""

from datetime import datetime
from typing import Literal

from mkreport.metrics.metric import Direction
from mkreport.record import Record, Score, WarningFinding


class ScoreChange(Record):
    metric: str
    before: Score
    after: Score
    direction: Direction


class Shift(Record):
    column: str
    aspect: Literal["values", "gaps", "kind"]
    # The largest difference in the share of rows; medians or shares of gaps before and after.
    distance: float
    before: float | None = None
    after: float | None = None


class TrendPoint(Record):
    created: datetime
    score: Score


class Changes(Record):
    # None on the first run.
    previous: datetime | None = None
    # The earlier run is a reference that the user named, and not the last one.
    against_reference: bool = False
    not_comparable: tuple[Literal["target", "positive", "protocol", "metric", "decision"], ...] = ()
    # The ranking metric comes first.
    scores: tuple[ScoreChange, ...] = ()
    recommended_before: str | None = None
    # The user's label for that model, or else its key.
    recommended_before_label: str | None = None
    recommended_before_kind: str | None = None
    rows_before: int | None = None
    same_data: bool = False
    columns_added: tuple[str, ...] = ()
    columns_lost: tuple[str, ...] = ()
    # Those of the lost columns that the earlier run used: gone, or left with nothing to use.
    used_columns_lost: tuple[str, ...] = ()
    shifts: tuple[Shift, ...] = ()
    trend: tuple[TrendPoint, ...] = ()
    damaged_files: tuple[str, ...] = ()
    # The newest file of the history is among those, so the earlier run is not the last one.
    last_run_unreadable: bool = False


class ChangedSinceLast(WarningFinding):
    code: Literal["changed_since_last"] = "changed_since_last"
    metric: str
    before: float
    after: float
    direction: Literal["better", "worse"]
    shifted: tuple[str, ...]


class DataChanged(WarningFinding):
    code: Literal["data_changed"] = "data_changed"
    # Those that the earlier run used, and that are now gone, empty or unusable.
    columns: tuple[str, ...]
    rows_fell: bool
    rows_before: int
    rows: int
