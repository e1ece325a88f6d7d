"""The verdict, and the outcome of each gate."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from mkreport.catalog import GateRule
from mkreport.record import Record

Unjudged = Literal[
    "first_run",
    "accepted",
    "last_run_unreadable",
    "accepted_run_unreadable",
    "not_comparable",
    "columns_lost",
    "kind_changed",
    "random_holdout",
    "withheld",
]


# Why the recommendation is withheld.
Reason = Literal[
    "leak",
    "in_sample",
    "distorted",
    "misread",
    "no_better_than_last_value",
    "related_rows",
    "unconfirmed",
]
Trust = Literal["faulty", "slightly_off", "unproven", "sound"]
Area = Literal["separation", "calibration", "stability", "groups", "challenger"]
Outcome = Literal["passed", "doubtful", "failed", "untested"]


class Verdict(Record):
    outcome: Literal["use", "poor", "no_gain", "withheld"]
    # The model that it is about: the examined one.
    model: str
    reason: Reason | None = None

    @property
    def case(self) -> str:
        """The outcome or, where the recommendation is withheld, the reason."""
        return self.reason or self.outcome

    @property
    def is_withheld(self) -> bool:
        return self.outcome == "withheld"

    @property
    def is_endorsed(self) -> bool:
        """Whether the model was shown to beat the baseline, and nothing casts doubt on that."""
        return self.outcome in ("use", "poor")


class Judgements(Record):
    """What else page one says by a threshold. It is stored, so that no later one rewrites it."""

    # The share of the variation that is explained, as the name of its words.
    explained: str | None = None
    explained_is_vague: bool = False
    # The other candidates: tied and close, and tied only because scores vary widely.
    close: tuple[str, ...] = ()
    uncertain: tuple[str, ...] = ()
    # Those whose values seem to mean something else than was said.
    misread: tuple[str, ...] = ()
    drops_many_rows: bool = False
    is_imbalanced: bool = False
    # Whether the model is judged by the order in which it puts the rows.
    by_ranking: bool = False
    calibration: Trust | None = None
    # For a validation of a model that was made elsewhere: how each area's test came out.
    review: Mapping[Area, Outcome] = {}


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
    # With a history: the first of the runs in a row that have failed it.
    failing_since: datetime | None = None
