"""The verdict, and the outcome of each gate."""

from typing import Literal

from mkreport.catalog import GateRule
from mkreport.record import Record

Unjudged = Literal[
    "first_run", "last_run_unreadable", "not_comparable", "columns_lost", "kind_changed"
]


class GateResult(Record):
    expression: str
    passed: bool
    rule: GateRule
    model: str | None = None
    metric: str | None = None
    value: float | None = None
    # The columns behind the outcome.
    columns: tuple[str, ...] = ()
    # Why there was nothing to judge it by, if so.
    unjudged: Unjudged | None = None
