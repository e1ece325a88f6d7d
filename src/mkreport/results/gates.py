"""The outcome of a gate."""

from typing import Literal

from mkreport.catalog.gates import GateRule
from mkreport.results.base import Record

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
