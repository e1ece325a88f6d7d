"""A series' own forecast: the rows of its coming periods, and each unit's total over them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from mkreport.predict.csv_file import csv_parts, free_names, rounded_columns
from mkreport.predict.new_table import NewTable
from mkreport.reading.lags import Lags
from mkreport.reading.schema import Schema
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.sections.prediction.record import Forecast
from mkreport.stats.resamples import Array

# A unit with no value in this many of the latest periods is taken to have ended.
_CURRENT_PERIODS = 4


def future_rows(schema: Schema) -> NewTable:
    """A row for each current unit and coming period, with the columns whose future is known."""
    lags = schema.lags
    assert lags is not None
    units, periods = _current_units(lags), _coming_periods(lags)
    of_unit, of_period = np.repeat(units, lags.ahead), np.tile(np.arange(lags.ahead), len(units))
    is_zoned = bool(schema.usage.clocks.get(lags.time))
    columns = {lags.unit.name: (lags.unit.levels, of_unit)} if lags.unit else {}
    columns[lags.time] = tuple(lags.calendar.cell(p, is_zoned) for p in periods), of_period
    columns |= {name: (texts, of_unit) for name, texts in lags.constants if name in schema.columns}
    cells = (
        Cells(name, pa.array([text or None for text in texts], pa.large_string()).take(rows))
        for name, (texts, rows) in columns.items()
    )
    table = Table(tuple(cells), np.arange(len(of_unit)) + 1, Reading(format="frame"))
    return NewTable(table, is_forecast=True)


def forecast_of(lags: Lags) -> Forecast:
    current, periods = len(_current_units(lags)), _coming_periods(lags)
    return Forecast(
        first=lags.calendar.label(periods[0]),
        last=lags.calendar.label(periods[-1]),
        units=current,
        ended=len(np.unique(lags.units)) - current,
    )


def totals_csv(lags: Lags, predicted: Array, decimals: int) -> Iterator[bytes]:
    """`predicted` is for the future rows. The totals add up the figures as the list rounds them.

    They have no range: a unit's errors go together from one period to the next, and the folds hold
    too few whole spans to learn how closely.
    """
    units, span = _current_units(lags), forecast_of(lags)
    rounded = rounded_columns({"predicted": predicted}, decimals)["predicted"]
    own = {lags.unit.name: pa.array(lags.unit.levels).take(units)} if lags.unit else {}
    added = {
        "first": pa.array([span.first] * len(units)),
        "last": pa.array([span.last] * len(units)),
        **rounded_columns({"total": rounded.reshape(len(units), -1).sum(axis=1)}, decimals),
    }
    return csv_parts([*own, *free_names(added, own)], [[*own.values(), *added.values()]])


def _current_units(lags: Lags) -> Array:
    return np.unique(lags.units[lags.periods > lags.periods.max() - _CURRENT_PERIODS])


def _coming_periods(lags: Lags) -> range:
    last = int(lags.periods.max())
    return range(last + 1, last + 1 + lags.ahead)
