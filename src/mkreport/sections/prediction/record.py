"""The table of `--predict`: what acting on it should bring, and how it differs from training."""

from typing import Literal

from mkreport.record import Record, Score, WarningFinding
from mkreport.sections.stability.record import ColumnStability


class Forecast(Record):
    """The coming periods of a series, whose rows mkreport made."""

    first: str
    last: str
    # The units that are forecast, and those left out because they have no recent value.
    units: int
    ended: int


class Prediction(Record):
    rows: int
    # None for a table that the user gave.
    forecast: Forecast | None = None
    # None without a decision.
    flagged: int | None = None
    # With the range that holds what this list brings, 95 times in 100. The gain needs prices.
    expected_hits: Score | None = None
    expected_net: Score | None = None
    # The gain's unit, for a saved model's list, whose results have no `decision`.
    unit: str | None = None
    # The hits expected among the top rows, in equal steps from none of the list to all of it.
    hits_curve: tuple[float, ...] = ()
    # The flagged rows' probabilities added up, where `expected_hits` had to correct that sum.
    claimed_hits: float | None = None
    # The rows whose probability equals the last flagged one's, if a lot left some of them out.
    tied: int = 0
    # Rows with a caution of their own.
    doubtful: int = 0
    # How many of the model's columns were compared with training, and those that moved most first.
    compared: int = 0
    moved: tuple[ColumnStability, ...] = ()
    # Those of them that the predictions rest on.
    moved_drivers: tuple[str, ...] = ()


class NewRowsDiffer(WarningFinding):
    code: Literal["new_rows_differ"] = "new_rows_differ"
    columns: tuple[str, ...]
