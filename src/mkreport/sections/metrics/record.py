"""The worked example."""

from collections.abc import Mapping

from mkreport.catalog import Stage
from mkreport.record import Record


class WorkedRow(Record):
    actual: float | str
    predicted: float | str
    figures: Mapping[str, float | None]


class WorkedResult(Record):
    from_totals: float
    # None for a metric that scikit-learn lacks.
    scikit_learn: float | None


class Denominators(Record):
    """The rows that weigh most in a percentage error: their share, and their divisors."""

    rows: int
    share: float
    smallest: float
    largest: float
    # The median divisor of all rows.
    usual: float


class Worked(Record):
    stage: Stage
    rows: tuple[WorkedRow, ...]
    totals: Mapping[str, float]
    # The terms that are averaged, for a metric that is a mean over classes.
    per_class: Mapping[str, tuple[float, ...]]
    results: Mapping[str, WorkedResult]
    denominators: Mapping[str, Denominators]
