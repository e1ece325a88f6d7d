"""Whether the columns and the score are distributed as they were."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.stability.record import LARGE_PSI, NOTABLE_PSI, ColumnStability, Stability

_MOST_LISTED = 25
# Where nothing has moved since the last run, nobody needs the whole list each week.
_MOST_LISTED_IF_STEADY = 5
_MOST_DRAWN = 4

Reading = Literal["stable", "noise", "fitting", "moved", "large", "kind"]


@dataclass(frozen=True)
class Row:
    role: Literal["score", "target", "column"]
    name: str
    psi: float | None
    reading: Reading


@dataclass(frozen=True)
class Compared:
    between: Literal["runs", "holdout"]
    rows_before: int
    rows_after: int
    # Without the score.
    columns_compared: int
    columns_moved: tuple[str, ...]
    score: Row | None
    rows: tuple[Row, ...]
    unlisted: int
    drawn: int


@dataclass(frozen=True)
class StabilityView:
    comparisons: tuple[Compared, ...]
    previous: datetime | None
    columns_lost: tuple[str, ...]
    notable: float = NOTABLE_PSI
    large: float = LARGE_PSI


def view(results: Results, words: Vocabulary) -> StabilityView:
    assert results.stability is not None
    changes = results.changes
    return StabilityView(
        comparisons=tuple(map(_compared, results.stability.comparisons)),
        previous=changes.previous if changes else None,
        columns_lost=changes.used_columns_lost if changes else (),
    )


def may_have_moved(results: Results) -> bool:
    """A holdout drawn at random differs by chance alone, so only a gate calls for showing it."""
    return results.stability is not None and (
        results.stability.between == "runs"
        or not results.protocol.holdout_is_random
        or any(gate.rule in ("no_drift", "psi") for gate in results.gates)
    )


def drawn_columns(stability: Stability) -> list[ColumnStability]:
    return [column for column in stability.moved if column.bins][:_MOST_DRAWN]


def _compared(stability: Stability) -> Compared:
    is_steady = stability.between == "runs" and not stability.moved
    most = _MOST_LISTED_IF_STEADY if is_steady else _MOST_LISTED
    listed = sorted(stability.columns, key=lambda column: not column.moved)[:most]
    score = _row("score", stability.score, stability.score_is_fixed) if stability.score else None
    target = _row("target", stability.target) if stability.target else None
    return Compared(
        between=stability.between,
        rows_before=stability.rows_before,
        rows_after=stability.rows_after,
        columns_compared=len(stability.columns) + bool(target),
        columns_moved=tuple(c.name for c in stability.moved if c is not stability.score),
        score=score,
        rows=(*filter(None, (score, target)), *(_row("column", column) for column in listed)),
        unlisted=len(stability.columns) - len(listed),
        drawn=len(drawn_columns(stability)),
    )


def _row(
    role: Literal["score", "target", "column"], column: ColumnStability, is_fixed: bool = True
) -> Row:
    return Row(role, column.name, column.psi, _reading(column, is_fixed))


def _reading(column: ColumnStability, is_fixed: bool) -> Reading:
    if column.psi is None:
        return "kind"
    if column.moved:
        return "large" if column.psi >= LARGE_PSI else "moved"
    if column.psi < NOTABLE_PSI:
        return "stable"
    return "noise" if is_fixed else "fitting"
