"""A series: the dataset gains the lagged columns, and its time is counted in periods."""

from dataclasses import replace

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.summary import describe
from mkreport.errors import MkreportError
from mkreport.reading.cells.numbers import NumberFormat
from mkreport.reading.column import Column
from mkreport.reading.fields import CategoryField, NumberField
from mkreport.reading.lags import Calendar, Lags
from mkreport.reading.table import Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Label
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array

# A season is of use only if it lies within this share of the table's periods.
_SEASON_SHARE = 0.75


def with_lags(dataset: Dataset, typed: TypedTable, spec: Spec) -> Dataset:
    """`typed` has the dataset's rows. The plan finds a time that is not named, or refuses."""
    if saved := dataset.schema.lags:  # a saved model has read its own lagged columns
        time = typed.table.find(saved.time, "the time column")
        periods = saved.calendar.periods(typed.table, time, typed.numbers[time.name])
        return _in_periods(dataset, saved, periods)
    if not (
        dataset.task.is_ordered and spec.evaluation.is_series and dataset.time and spec.fits_models
    ):
        return dataset
    table, summary, ahead = typed.table, dataset.summary, spec.evaluation.ahead or 1
    time, target = (table.find(name, "a column") for name in (dataset.time.name, summary.target))
    calendar = Calendar.of(table, time, typed.numbers[time.name], spec.data.date_format)
    periods = calendar.periods(table, time, typed.numbers[time.name])
    unit, units = None, np.zeros(len(table), dtype=np.int64)
    if spec.evaluation.series is not None:
        found = typed.id_column(spec.evaluation.series, "series")
        assert isinstance(found.field, CategoryField)
        unit, units = found.field, found.column.values.astype(np.int64)
    order = np.lexsort((periods, units))
    _check_one_row_each(table, time.name, unit, order, units, periods)
    # The latest season whose value is known that far ahead.
    season = calendar.season and -(-ahead // calendar.season) * calendar.season
    lags = Lags(
        typed.number_field(target),
        unit,
        time.name,
        calendar,
        ahead,
        season if season and season <= _SEASON_SHARE * periods.max() else None,
        units=units[order],
        periods=periods[order],
        values=dataset.target[order],
        counts=np.ones(len(order), dtype=np.int64),
        constants=_constants(dataset, table, unit, units),
    )
    if taken := next(filter(table.get, lags.names), None):
        raise MkreportError(f"the name {taken!r} is kept for a lagged column. Rename that column.")
    added = [
        TypedColumn(Column(name, values), NumberField(name, name, frozenset(), NumberFormat()))
        for name, values in lags.columns(units, periods).items()
    ]
    if added[0].column.gaps.all():
        raise MkreportError(
            f"no row has a value from {ahead:,} or more {calendar.period}s before it, so nothing "
            "can be learnt about predicting that far. Lower --ahead, or use more data."
        )
    labels = dict(summary.labels)
    if own := labels.get(target.name):
        for name in lags.names:
            label = own.label and own.label + name.removeprefix(target.name)
            labels[name] = Label(label=label, unit=own.unit)
    named = {*lags.sources, *dataset.origin.names}
    origin = replace(table, columns=tuple(c for c in table.columns if c.name in named))
    fields = (*dataset.schema.features, *(found.field for found in added))
    dataset = replace(
        dataset,
        summary=summary.model_copy(
            update={"features": (*summary.features, *map(describe, added)), "labels": labels}
        ),
        features=(*dataset.features, *(found.column for found in added)),
        schema=replace(dataset.schema, features=fields, lags=lags),
        origin=origin,
    )
    return _in_periods(dataset, lags, periods)


def _in_periods(dataset: Dataset, lags: Lags, periods: Array) -> Dataset:
    features = tuple(
        f.model_copy(update={"derived_from": lags.target.name}) if f.name in lags.names else f
        for f in dataset.summary.features
    )
    summary = dataset.summary.model_copy(update={"features": features})
    return replace(dataset, summary=summary, time=Column(lags.time, periods))


def _constants(
    dataset: Dataset, table: Table, unit: CategoryField | None, units: Array
) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """The other columns whose features never change within a unit, with each unit's cell."""
    if unit is None:
        return ()
    firsts, fields = np.unique(units, return_index=True)[1], dataset.schema.features
    changing = {
        field.source
        for field, column in zip(fields, dataset.features, strict=True)
        if not np.array_equal(column.values, column.values[firsts][units], equal_nan=True)
    }
    names = (name for name in dataset.schema.columns if name not in {*changing, unit.name})
    return tuple((n, tuple(table.find(n, "a feature").take(firsts).as_typed())) for n in names)


def _check_one_row_each(
    table: Table, time: str, unit: CategoryField | None, order: Array, units: Array, periods: Array
) -> None:
    repeats = np.flatnonzero((np.diff(units[order]) == 0) & (np.diff(periods[order]) == 0))
    if not len(repeats):
        return
    places = table.places(order[repeats[0] : repeats[0] + 2].tolist())
    if unit is None:
        raise MkreportError(
            f"a series has one row for each {time!r}, and two rows share one ({places}). Name the "
            "column that tells them apart with --series."
        )
    raise MkreportError(
        f"a series has one row for each {unit.name!r} and {time!r}, and two rows share both "
        f"({places}). Add them up, or give --series a column that tells them apart."
    )
