"""What ranking the rows achieves, and what comes of acting on those that are flagged."""

from mkreport.record import Record, Score, Weighted


class Decile(Record):
    rows: Weighted
    positives: Weighted
    # The share of its rows that are positive, over that share among all rows.
    lift: float


class DecisionSettings(Record):
    """As the user gave them. A capacity is in rows or a share, never both."""

    threshold: float | None = None
    capacity_rows: int | None = None
    capacity_share: float | None = None
    cost: float | None = None
    benefit: float | None = None
    unit: str | None = None

    @property
    def break_even(self) -> float | None:
        """The probability from which acting pays on average."""
        return None if self.cost is None or self.benefit is None else self.cost / self.benefit

    @property
    def least_score(self) -> float | None:
        """What a row must reach, whatever the capacity."""
        return self.break_even if self.threshold is None else self.threshold


class EdgeTie(Record):
    """Rows with the same score, of which the capacity takes only some, by lot."""

    rows: Weighted
    flagged: Weighted
    # Only in formats 1 and 2, where row order picked them: the hits that a lot would have given,
    # and whether that order favours one class beyond chance.
    hits_by_lot: float | None = None
    order_matters: bool = False


class Uncapped(Record):
    """The decision without its capacity, where that leaves out rows that reach the threshold."""

    flagged: Weighted
    hits: Weighted
    net: Score | None


class NetBenefit(Record):
    """A point of the decision curve: hits per row, less false alarms at the threshold's odds."""

    threshold: float
    model: float
    all: float


class Decision(Record):
    """Counted on the same held-out rows as `fit`."""

    settings: DecisionSettings
    # The score from which rows were flagged; under a full capacity, the lowest that was. None
    # where the model gives only labels, or there is room for no row.
    threshold: float | None
    rows: int
    positives: Weighted
    flagged: Weighted
    hits: Weighted
    # None when no row is flagged, and when none is positive.
    precision: Score | None
    recall: Score | None
    # Hits × benefit − flagged × cost, and the same for flagging every row. None without prices.
    net: Score | None
    net_of_all: Score | None
    # The length of the new list, where a capacity in rows was scored at its share of that.
    list_rows: int | None = None
    uncapped: Uncapped | None = None
    tie: EdgeTie | None = None
    curve: tuple[NetBenefit, ...] = ()
