"""Which saved model was used, and how it scored when it was saved."""

from typing import Literal

from pydantic import AwareDatetime

from mkreport.record import Record, WarningFinding
from mkreport.sections.changes.record import ScoreChange
from mkreport.sections.summary.record import Verdict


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
