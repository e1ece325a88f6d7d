"""What was read, and what it looks like."""

from collections.abc import Mapping
from typing import Literal

from mkreport.results.base import Histogram, Record

# Where chance would repeat fewer rows than this, any repeat is a copy.
RARE_BY_CHANCE = 0.01

Kind = Literal["number", "category"]
SetAsideReason = Literal[
    "row_counter",
    "identifier",
    "free_text",
    "constant",
    "empty",
    "date",
    "excluded",
    "not_listed",
    "not_needed",
    "group",
    "time",
    "holdout",
    "protected",
    "unreadable",
]
NoticeCode = Literal[
    "odd_cells",
    "not_numbers",
    "ambiguous_mark",
    "merged_labels",
    "duration",
    "duration_assumed",
    "time_of_day",
    "odd_dates",
    "ambiguous_dates",
    "swapped_dates",
    "qualified_numbers",
]


class Reading(Record):
    # "frame", "database", or what a format's reader calls it, such as "text" or "parquet".
    format: str
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    skipped_lines: tuple[int, ...] = ()
    # Where the encoding was a guess, a word that shows whether it was right.
    sample_word: str | None = None
    # The files read from a folder, pattern or archive, and the columns that only some have.
    files: tuple[str, ...] = ()
    partial_columns: tuple[str, ...] = ()
    # The kind of database, and either the table or the query that was read.
    database: str | None = None
    table: str | None = None
    query: str | None = None
    arbitrary_order: bool = False


class Label(Record):
    label: str | None = None
    unit: str | None = None


class Feature(Record):
    name: str
    kind: Kind
    missing: int
    distinct: int
    quartiles: tuple[float, float, float] | None = None
    commonest: str | None = None
    commonest_share: float | None = None
    # The column behind a feature such as "Date (weekday)" or "crp (bound)".
    derived_from: str | None = None


class SetAside(Record):
    name: str
    reason: SetAsideReason


class Dropped(Record):
    no_target: int = 0
    incomplete: int = 0
    no_prediction: int = 0


class QuotedCell(Record):
    place: str
    text: str
    read_as: str | None = None


class Notice(Record):
    """What reading made of a column's odd cells: `rows` of them, with `distinct` values."""

    code: NoticeCode
    column: str
    rows: int
    distinct: int = 1
    # The first cell with each of the first few values.
    cells: tuple[QuotedCell, ...]


class HoldoutTable(Record):
    """A second table that is the holdout. The counts in `Data` include its rows."""

    source: str | None
    rows_read: int
    rows_used: int
    # Its rows that repeat one of the first table's, and how many would do so by chance.
    rows_in_both: int
    expected_in_both: float


class Data(Record):
    source: str | None
    fingerprint: str
    reading: Reading
    credit: str | None
    observations: str | None
    columns: tuple[str, ...]
    labels: Mapping[str, Label]
    target: str
    task_inferred: bool
    rows_read: int
    rows_used: int
    dropped: Dropped
    features: tuple[Feature, ...]
    set_aside: tuple[SetAside, ...]
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]
    positive: str | None
    # Neither the user nor the labels themselves say which class is the positive one.
    positive_guessed: bool = False
    notices: tuple[Notice, ...] = ()
    holdout_table: HoldoutTable | None = None


class TargetShape(Record):
    mean: float
    standard_deviation: float
    quartiles: tuple[float, float, float]
    zeros: int
    histogram: Histogram


class Distribution(Record):
    """Enough of one column to tell later whether it shifted."""

    rows: int
    missing: int
    cuts: tuple[float, ...] = ()
    share_below_cut: tuple[float, ...] = ()
    share_up_to_cut: tuple[float, ...] = ()
    level_counts: Mapping[str, int] = {}
    # The count of the commonest level that is not among those.
    unnamed_at_most: int = 0


# A column with fewer distinct values is a count or a scale, and not a measurement.
CONTINUOUS_VALUES = 20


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
    other_values: int | None = None
    is_lowest: bool = False


class PredictiveColumn(Record):
    """How well one column alone, or its gaps, tells the class of held-out rows."""

    column: str
    by_gaps: bool
    balanced_accuracy: float


class Duplicates(Record):
    rows: int
    expected_by_chance: float
    # Among coarse columns: the copies of a row from which another differs in one column alone.
    of_usual_rows: int = 0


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
    giveaways: tuple[PredictiveColumn, ...]
