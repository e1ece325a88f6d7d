"""How models were scored, their scores, and the verdict."""

from collections.abc import Mapping
from typing import Literal

from mkreport.catalog import Stage
from mkreport.catalog.metrics import UndefinedReason
from mkreport.results.base import Record


class Score(Record):
    """A value with its 95% interval. In-sample scores have no interval."""

    value: float
    low: float | None = None
    high: float | None = None


class Undefined(Record):
    value: None = None
    reason: UndefinedReason


class Protocol(Record):
    scheme: Literal["shuffled", "stratified", "grouped", "time"]
    # Both are 0 when nothing was fitted.
    folds: int
    repeats: int
    seed: int
    group: str | None
    time: str | None
    holdout_fraction: float | None
    holdout_column: str | None
    training_rows: int
    cv_rows: int
    test_rows: int

    @property
    def has_holdout(self) -> bool:
        return self.holdout_fraction is not None or self.holdout_column is not None


class Model(Record):
    # A built-in's key, "estimator" or "supplied".
    kind: str
    label: str | None = None
    estimator: str | None = None
    # Given and tuned parameters of the fit on all training rows.
    settings: Mapping[str, float | str] = {}
    tuned: tuple[str, ...] = ()
    failure: str | None = None


class Shortfall(Record):
    """How much worse than the best model: a 95% interval, and the adjusted p-value."""

    value: float
    low: float | None
    high: float | None
    p_value: float


class Comparison(Record):
    metric: str
    stage: Stage
    best: str
    tied: tuple[str, ...]
    recommended: str
    shortfalls: Mapping[str, Shortfall]
