"""Whether the columns and the score are distributed as they were."""

from typing import Literal

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.stability.record import ColumnStability, Stability

_MOST_LISTED = 25
# Where nothing has moved since the last run, nobody needs the whole list each week.
_MOST_LISTED_IF_STEADY = 5
_MOST_DRAWN = 4

Reading = Literal["stable", "noise", "fitting", "moved", "large", "kind"]


class Compared:
    def __init__(self, stability: Stability) -> None:
        self.record = stability
        is_steady = stability.between == "runs" and not stability.moved
        most = _MOST_LISTED_IF_STEADY if is_steady else _MOST_LISTED
        listed = sorted(stability.columns, key=lambda column: not column.moved)[:most]
        self.rows = [*filter(None, (stability.score, stability.target)), *listed]
        self.unlisted = len(stability.columns) - len(listed)
        self.columns_moved = [c.name for c in stability.moved if c is not stability.score]
        self.score_reading = self.reading(stability.score) if stability.score else None
        self.drawn = [column for column in stability.moved if column.bins][:_MOST_DRAWN]

    def reading(self, column: ColumnStability) -> Reading:
        notable, large = self.record.limits
        if column.psi is None:
            return "kind"
        if column.moved:
            return "large" if column.psi >= large else "moved"
        if column.psi < notable:
            return "stable"
        is_refitted = column is self.record.score and not self.record.score_is_fixed
        return "fitting" if is_refitted else "noise"


class StabilityView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        assert results.stability is not None
        self.notable, self.large = results.stability.limits
        self.comparisons = list(map(Compared, results.stability.comparisons))


def may_have_moved(results: Results) -> bool:
    """A holdout drawn at random differs by chance alone, so only a gate calls for showing it."""
    return results.stability is not None and (
        results.stability.between == "runs"
        or not results.protocol.holdout_is_random
        or any(gate.rule in ("no_drift", "psi") for gate in results.gates)
    )
