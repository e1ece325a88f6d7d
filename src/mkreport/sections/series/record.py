"""What the results say of a series. Its units' column and its reach are in the protocol."""

from mkreport.record import Record


class TimePoint(Record):
    """The means over the scored rows of one period, or of a few from that one on."""

    period: int
    label: str
    actual: float
    predicted: float


class Series(Record):
    units: int
    # What one step is called, such as "week".
    period: str
    # How many periods back `last_season` looks, and how many make a season.
    season_lag: int | None
    season: int | None
    # The better yardstick, and the examined model or, where that is a yardstick, the best other.
    yardstick: str
    model: str
    beats_yardstick: bool
    # The periods behind the headline figures.
    first: str
    last: str
    periods: int
    periods_per_point: int
    points: tuple[TimePoint, ...]
