"""What is said of the table of `--predict`."""

from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.decision.view import Amount
from mkreport.sections.stability.record import ColumnStability

_MOST_DRAWN = 4


class PredictionView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        assert results.prediction is not None
        record = self.record = results.prediction
        hits, net, decision = record.expected_hits, record.expected_net, results.decision
        self.hits = hits and numbers.estimate(hits, lambda value: numbers.count(round(value)))
        self.precision = hits and record.flagged and numbers.rate(hits.value / record.flagged)
        self.net = Amount(net, decision.settings.unit, words) if net and decision else None
        self.moved_others = [c.name for c in record.moved if c.name not in record.moved_drivers]
        self.drawn = len(drawn_columns(results))


view = PredictionView


def drawn_columns(results: Results) -> list[ColumnStability]:
    """Of the columns that moved, first those that the predictions rest on."""
    assert results.prediction is not None
    moved, drivers = results.prediction.moved, results.prediction.moved_drivers
    return sorted((c for c in moved if c.bins), key=lambda c: c.name not in drivers)[:_MOST_DRAWN]
