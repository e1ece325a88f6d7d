"""What moved since the runs that this one is held to, or since its model was saved."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime

from mkreport.metrics.metric import Direction
from mkreport.record import Record, Score, WarningFinding
from mkreport.sections.summary.record import Verdict

Obstacle = Literal["target", "positive", "protocol", "weights", "metric", "decision"]
# Why a run is the one that later runs are held to.
Acceptance = Literal["first_run", "asked", "upgrade"]


class Settings(Record):
    """The set-up as the user gave it. None is a choice that was left to mkreport."""

    positive: str | None
    metric: str | None
    # The keys that say how to split the rows, where they are not the defaults.
    splits: Mapping[str, str]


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


class SinceAccepted(Record):
    """This run against the last accepted one, or the reference."""

    created: datetime
    not_comparable: tuple[Obstacle, ...]
    # On the ranking metric, or on MAE where that alone is worse. None if they are not comparable.
    score: ScoreChange | None


class Changes(Record):
    # The date of the earlier run: the reference, or else the last run that passed or was accepted.
    # None on the first run.
    previous: datetime | None = None
    # The history has runs after that one, and each failed a gate.
    later_runs_failed: bool = False
    # The earlier run is a reference that the user named, and not the last one.
    against_reference: bool = False
    not_comparable: tuple[Obstacle, ...] = ()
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
    # The data is that of the very last run, whether or not it passed.
    is_stale: bool = False
    accepted: Acceptance | None = None
    # The history's file of the last accepted run, unless that is this run.
    accepted_file: str | None = None
    # None for a run that is accepted itself, or where that file is gone or damaged.
    since_accepted: SinceAccepted | None = None

    @property
    def outcome(self) -> Literal["first_run", "unreadable", "not_comparable"] | Direction:
        """How the score compares with the earlier run's."""
        if self.previous is None:
            return "unreadable" if self.last_run_unreadable else "first_run"
        return "not_comparable" if self.not_comparable else self.scores[0].direction


class Saved(Record):
    """The model's file, and the report that saved it."""

    file: str
    sha256: str
    report: str
    created: AwareDatetime
    source: str | None
    rows: int
    # The built-in's key.
    kind: str
    verdict: Verdict
    # False for a list alone. The scores and the data in the results are then the saving report's.
    is_tested: bool = False
    # From the saving report's held-out scores to the test's, the ranking metric first.
    scores: tuple[ScoreChange, ...] = ()

    @property
    def has_fallen(self) -> bool:
        return any(change.direction == "worse" for change in self.scores)

    def fall_in(self, metric: str) -> ScoreChange | None:
        return next((c for c in self.scores if (c.metric, c.direction) == (metric, "worse")), None)


class WorseThanSaved(WarningFinding):
    code: Literal["worse_than_saved"] = "worse_than_saved"
    change: ScoreChange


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
