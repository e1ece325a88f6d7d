"""The contest with the yardstick, and the actual and predicted values through time."""

import numpy as np

from mkreport.catalog import BASELINES, YARDSTICKS
from mkreport.evaluation.yardsticks import beats, best_of
from mkreport.reading.lags import Calendar
from mkreport.sections.series.record import Series, TimePoint
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME

_MOST_POINTS = 200


def compute(study: Study) -> dict[str, Series]:
    dataset, comparison = study.dataset, study.evaluation.comparison
    lags = dataset.schema.lags
    if lags is None or dataset.time is None:
        return {}
    ranked = {key: stages[comparison.stage] for key, stages in study.evaluation.assessed.items()}
    model, yardstick = study.examined, best_of(YARDSTICKS, comparison)
    if model in BASELINES:
        others = [key for key in ranked if key not in BASELINES]
        yardstick, model = model, best_of(others, comparison)
    periods = dataset.time.values[study.rows]
    first, span = int(periods.min()), int(np.ptp(periods)) + 1
    fewest = 1 if dataset.shows_rows else FEWEST_ROWS_TO_NAME
    width = max(-(-span // _MOST_POINTS), -(-fewest * span // len(periods)))
    starts = periods - (periods - first) % width
    series = Series(
        units=len(np.unique(lags.units)),
        period=lags.calendar.period,
        season_lag=lags.season,
        season=lags.calendar.season,
        yardstick=yardstick,
        model=model,
        beats_yardstick=beats(model, yardstick, ranked, comparison),
        first=lags.calendar.label(first),
        last=lags.calendar.label(first + span - 1),
        periods=span,
        periods_per_point=width,
        points=_points(study, starts, lags.calendar, fewest),
    )
    return {"series": series}


def _points(study: Study, starts: Array, calendar: Calendar, fewest: int) -> tuple[TimePoint, ...]:
    periods, indexes, rows = np.unique(starts, return_inverse=True, return_counts=True)
    scored, weights = study.predictions, study.dataset.weights[study.rows]
    actual, predicted = (
        np.bincount(indexes, values * weights) / np.bincount(indexes, weights)
        for values in (scored.actual, scored.predicted)
    )
    return tuple(
        TimePoint(
            period=period, label=calendar.label(period), actual=actual[n], predicted=predicted[n]
        )
        for n, period in enumerate(periods.tolist())
        if rows[n] >= fewest
    )
