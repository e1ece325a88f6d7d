"""What was read, and what it looks like."""

from collections.abc import Mapping
from math import ceil
from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from mkreport.record import Record

# Where chance would repeat fewer rows than this, any repeat is a copy.
RARE_BY_CHANCE = 0.01

Kind = Literal["number", "category", "text"]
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
    "leak",
    "unknown_future",
    "weight",
    "frequency",
    "exposure",
    "duration",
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
    # It stands in for that word without `show_rows`.
    encoding_guessed: bool = False
    # The files read from a folder, pattern or archive, and the columns that only some have.
    files: tuple[str, ...] = ()
    partial_columns: tuple[str, ...] = ()
    # The kind of database, and either the table or the query that was read.
    database: str | None = None
    table: str | None = None
    query: str | None = None
    # Only in formats 1 and 2, which left a database's rows in the order that they came.
    arbitrary_order: bool = False


class Label(Record):
    label: str | None = None
    unit: str | None = None
    # Its levels, in the order to show them. Any others follow.
    order: tuple[str, ...] = ()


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
    no_date: int = 0
    zero_weight: int = 0
    zero_exposure: int = 0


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
    # Without `show_rows`, the results hold only where those cells are, and a time's unit.
    places: tuple[str, ...] = ()
    unit: str | None = None


class Frequencies(Record):
    """With these, every other count of rows in the results is one of observations."""

    column: str
    # The table's own rows that are used, and those that stand for no observation.
    rows: int
    zero_rows: int


class FollowUp(Record):
    """The positive class is the event by the `horizon`, in the unit of the `column`."""

    column: str
    horizon: float
    horizon_given: bool
    # "day", "month" and so on, where the column says so.
    unit: str | None
    # Up to the horizon. The rows that were censored before it weigh 0, and are in no class's count.
    events: int
    censored: int

    @property
    def years(self) -> int | None:
        """The horizon, if it is whole years. Such a time as 1,825 is in days, whatever its name."""
        length = {None: 365.25, "day": 365.25, "week": 52, "month": 12, "year": 1}.get(self.unit)
        if length is None or not (self.unit or self.horizon_given):
            return None
        years = round(self.horizon / length)
        is_whole = years * int(length) <= self.horizon <= ceil(years * length)
        return years if is_whole else None


class HoldoutTable(Record):
    """A second table that is the holdout. The counts in `Data` include its rows."""

    source: str | None
    rows_read: int
    rows_used: int
    # Its rows that repeat one of the first table's, and how many would do so by chance.
    rows_in_both: int
    expected_in_both: float

    def shares_rows(self, rows_in_all: int) -> bool:
        """Whether more of its rows are in the first table than chance would put there."""
        rows, expected, allowed = self.rows_used, self.expected_in_both, 0.0
        if expected >= RARE_BY_CHANCE:
            # The expected count is itself an estimate, from the first table's equal pairs.
            doubt = 1 + 2 * rows / (rows_in_all - rows)
            allowed = expected + 3 * (doubt * (expected * (1 - expected / rows) + 1)) ** 0.5
        return self.rows_in_both > allowed


class Data(Record):
    source: str | None
    fingerprint: str
    reading: Reading
    credit: str | None
    observations: str | None
    # What the rows of the positive class are called.
    cases: str | None = None
    columns: tuple[str, ...]
    labels: Mapping[str, Label]
    target: str
    task_inferred: bool
    rows_read: PositiveInt
    rows_used: PositiveInt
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
    # The columns of sampling weights and of exposure.
    weight: str | None = None
    exposure: str | None = None
    frequencies: Frequencies | None = None
    follow_up: FollowUp | None = None
    # Kish's effective size. This and the mean are None in formats 1 and 2.
    effective_rows: float | None = None
    # Under the weights. For two classes it is the positive share, and for more, None.
    target_mean: float | None = None
    # Under the weights; empty where every row weighs the same.
    class_shares: tuple[float, ...] = ()

    @property
    def shares(self) -> tuple[float, ...]:
        """Each class's share, under the weights if there are any."""
        return self.class_shares or tuple(rows / self.rows_used for rows in self.class_counts)

    @property
    def is_weighted(self) -> bool:
        return (self.effective_rows or self.rows_used) < self.rows_used * (1 - 1e-12)


class Distribution(Record):
    """Enough of one column to tell later whether it shifted."""

    rows: PositiveInt
    missing: NonNegativeInt
    cuts: tuple[float, ...] = ()
    share_below_cut: tuple[float, ...] = ()
    share_up_to_cut: tuple[float, ...] = ()
    level_counts: Mapping[str, NonNegativeInt] = {}
    # The count of the commonest level that is not among those.
    unnamed_at_most: NonNegativeInt = 0

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if not len(self.cuts) == len(self.share_below_cut) == len(self.share_up_to_cut):
            raise ValueError("its cuts and their shares differ in number")
        pairs = zip(self.share_below_cut, self.share_up_to_cut, strict=True)
        shares = [0, *(share for pair in pairs for share in pair), 1]
        if shares != sorted(shares) or list(self.cuts) != sorted(self.cuts):
            raise ValueError("its cuts or their shares are out of order")
        counted = len(self.cuts) + sum(self.level_counts.values()) + self.unnamed_at_most
        if self.missing + counted > self.rows:
            raise ValueError("it counts more values than it has rows")
        return self


class Duplicates(Record):
    rows: int
    expected_by_chance: float
    # Among coarse columns: the copies of a row from which another differs in one column alone.
    of_usual_rows: int = 0

    def are_copies(self, among: int) -> bool:
        """Whether they are many, and more than chance or coarse columns would give."""
        beyond_chance = self.rows > 3 * self.expected_by_chance + 1
        return self.rows >= 0.01 * among and beyond_chance and self.of_usual_rows <= self.rows / 2
