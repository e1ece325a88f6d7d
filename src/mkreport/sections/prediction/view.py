"""What is said of the table of `--predict`."""

from typing import Literal

from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.decision.view import Amount, advice_on

_MOST_DRAWN = 4
# From this share of rows with a caution, page one says so.
_MUCH_DOUBT = 0.1
Advice = Literal["nobody", "loses", "everyone", "act"]


class PredictionView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        assert results.prediction is not None
        record = self.record = results.prediction
        hits, net, decision = record.expected_hits, record.expected_net, results.decision
        unit = decision.settings.unit if decision else record.unit
        self.hits: numbers.Estimate | None = numbers.estimate(hits, numbers.count) if hits else None
        self.net: Amount | None = Amount(net, unit, words) if net else None
        self.advice = list_advice(results)
        self.is_much_in_doubt = record.doubtful >= _MUCH_DOUBT * record.rows
        self.moved_others = [c.name for c in record.moved if c.name not in record.moved_drivers]
        # First those that the predictions rest on.
        ordered = sorted(record.moved, key=lambda column: column.name in self.moved_others)
        self.drawn = [column for column in ordered if column.bins][:_MOST_DRAWN]


def list_advice(results: Results) -> Advice | None:
    """What page one advises of the new list. None where it keeps to what the tests showed."""
    record, decision = results.prediction, results.decision
    if record is None or decision is None or not results.verdict.is_endorsed:
        return None
    if not record.flagged:
        return "nobody"
    if record.expected_net and record.expected_net.value < 0:
        return "loses"
    if record.flagged == record.rows:
        return "everyone"
    return "act" if advice_on(decision) == "act" else None
