"""What page one and the section say of a series."""

from mkreport.catalog import YARDSTICKS
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results


class SeriesView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        series, examined = results.series, results.examined
        assert series is not None
        self.examines_yardstick = examined in YARDSTICKS
        self.rival = series.model if self.examines_yardstick else series.yardstick
        own, other = (results.score(key, "mae") for key in (examined, self.rival))
        assert own is not None
        assert other is not None
        self.error, self.rival_error = (
            words.amount(score.value, words.digits(own)) for score in (own, other)
        )
        self.rival_leads = other.value < own.value
        self.covers_season = series.periods >= (series.season or 0)
        features = results.data.features
        # The table's own columns, but for the unit.
        self.has_other_columns = not self.examines_yardstick and any(
            f.derived_from is None and f.name != results.protocol.series for f in features
        )
