"""Measurements of the table itself, and the findings about it."""

from collections.abc import Mapping
from typing import Literal

from mkreport.record import Histogram, NoteFinding, Record, WarningFinding
from mkreport.results.data import Distribution, Duplicates

# A column with fewer distinct values is a count or a scale, and not a measurement.
CONTINUOUS_VALUES = 20


class TargetShape(Record):
    mean: float
    standard_deviation: float
    quartiles: tuple[float, float, float]
    zeros: int
    histogram: Histogram


class FrequentExtreme(Record):
    """A column's lowest or highest value, where many rows hold it."""

    column: str
    value: float
    rows: int
    # The distance to the nearest other value, over the width of the middle 90% of the others.
    # From zero, the nearest 1% are passed over.
    distance: float
    only_negative: bool
    # How many other values the column has, and whether they are all higher.
    other_values: int
    is_lowest: bool = False


class PredictiveColumn(Record):
    """How well one column alone, or its gaps, tells the class of held-out rows."""

    column: str
    by_gaps: bool
    balanced_accuracy: float


class RepeatedId(Record):
    """A column that names things, some of which have several rows."""

    column: str
    distinct: int
    # 1 where rows that share a value share their target, and 0 where they are no more alike.
    likeness: float


class Profile(Record):
    """Measurements of the table itself, which the checks and the history read."""

    target: TargetShape | None
    distributions: Mapping[str, Distribution]
    duplicates: Duplicates
    repeated_ids: tuple[RepeatedId, ...]
    date_columns: tuple[str, ...]
    frequent_extremes: tuple[FrequentExtreme, ...]
    doubtful_counters: tuple[str, ...] = ()
    # Only in results of formats 1 and 2: the plan now looks for leaks.
    giveaways: tuple[PredictiveColumn, ...] = ()


class MissingValueCode(WarningFinding):
    code: Literal["missing_value_code"] = "missing_value_code"
    value: float
    columns: tuple[str, ...]
    most_rows: int


class FewRows(WarningFinding):
    code: Literal["few_rows"] = "few_rows"
    rows: int
    features: int
    relative_to_features: bool


class Imbalance(WarningFinding):
    code: Literal["imbalance"] = "imbalance"
    majority: str
    share: float


class RareClasses(WarningFinding):
    code: Literal["rare_classes"] = "rare_classes"
    classes: tuple[str, ...]
    counts: tuple[int, ...]


class DuplicateRows(WarningFinding):
    code: Literal["duplicate_rows"] = "duplicate_rows"
    rows: int
    share: float


class RowsInBothTables(WarningFinding):
    code: Literal["rows_in_both_tables"] = "rows_in_both_tables"
    rows: int
    share: float


class PositiveClassGuessed(NoteFinding):
    code: Literal["positive_class_guessed"] = "positive_class_guessed"
    positive: str
    other: str
    share: float


class GroupsIgnored(WarningFinding):
    code: Literal["groups_ignored"] = "groups_ignored"
    column: str
    groups: int
    likeness: float


class OrderedTarget(NoteFinding):
    code: Literal["ordered_target"] = "ordered_target"
    lowest: str
    highest: str


class TimeOrderIgnored(NoteFinding):
    code: Literal["time_order_ignored"] = "time_order_ignored"
    columns: tuple[str, ...]
