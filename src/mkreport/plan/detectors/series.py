"""A date, and a column whose values each appear once per date: units followed through time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing
from mkreport.plan.draft import RANDOM, Draft, keep_flags
from mkreport.plan.pilot import time_lines
from mkreport.plan.record import Action
from mkreport.reading.cells.names import is_measure, is_part_of_time, is_year
from mkreport.reading.cells.numbers import NumberReader
from mkreport.reading.column import GAP, Column
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.stats.resamples import Array
from mkreport.tasks.regression import Regression

RANK, CODE = 5, "series"
# Customers' orders are one to a date too, but few of the dates between their first and last.
_FILLED_SHARE = 0.6
_FEWEST_PERIODS = 10


def act(draft: Draft) -> Draft:
    draft = _found(draft) or draft
    return _stated(draft) if draft.spec.evaluation.is_series else draft


def _found(draft: Draft) -> Draft | None:
    spec, dataset = draft.spec, draft.dataset
    is_open = draft.may_split or (dataset.time is not None and spec.fits_models)
    if spec.evaluation.series or not (
        is_open and dataset.task.is_ordered and spec.data.may_be_series
    ):
        return None
    for time, ranks in _times(dataset).items():
        for unit in _units(draft, time, ranks):
            undo = keep_flags([unit]) if spec.evaluation.is_ordered else RANDOM
            named = draft.spec_with("evaluation", series=unit, time=time)
            try:
                found = draft.acting(
                    Action.of(CODE, undo, (unit, time)),
                    spec=named,
                    roles={**draft.roles, time: "time"},
                )
            except MkreportError:  # its steps are uneven
                break
            if _is_filled(found.dataset) and _has_known_units(found):
                return found
    return None


def _times(dataset: Dataset) -> dict[str, Array]:
    if dataset.time is not None:
        return {dataset.time.name: dataset.time.values}
    years = (c for c in dataset.own_features if c.levels is None and is_year(c.name))
    return time_lines(dataset) or {c.name: np.where(c.gaps, GAP, _ranks(c.values)) for c in years}


def _units(draft: Draft, time: str, ranks: Array) -> Iterator[str]:
    """A history keeps its own. Otherwise labels come before numbers, such as a store's size."""
    if draft.accepted:
        yield from (a.columns[0] for a in draft.pinned(CODE) if a.columns[1] == time)
        return
    dataset, dated = draft.dataset, ranks != GAP
    training, test = ranks[dated & ~draft.set_apart], ranks[dated & draft.set_apart]
    moments = len(np.unique(training))
    if moments < max(_FEWEST_PERIODS, 2 * draft.spec.evaluation.folds):
        return
    if dated.mean() < _FILLED_SHARE or np.any(test <= training.max()):
        return
    labels = [cells.labels for cells in dataset.origin.columns]
    most = np.bincount(ranks[dated]).max()
    columns = sorted((*labels, *dataset.own_features), key=lambda column: column.levels is None)
    for column in columns if most > 1 else ():
        if column.name != time and not draft.is_kept(column.name) and _names_units(column):
            units = _ranks(column.values[dated])
            is_long = units.max() < 2 * len(units) / _FEWEST_PERIODS
            if is_long and len(np.unique(units * (ranks.max() + 1) + ranks[dated])) == len(units):
                yield column.name


def _names_units(column: Column) -> bool:
    """The hours of each date are one series, and not 24."""
    if column.gaps.any() or is_part_of_time(column.name):
        return False
    return column.levels is not None or not (is_measure(column.name) or np.any(column.values % 1))


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _is_filled(dataset: Dataset) -> bool:
    lags = dataset.schema.lags
    assert lags is not None
    starts = np.unique(lags.units, return_index=True)[1]
    spans = np.maximum.reduceat(lags.periods, starts) - lags.periods[starts] + 1
    return bool(len(lags.units) >= _FILLED_SHARE * spans.sum())


def _has_known_units(draft: Draft) -> bool:
    """A unit's past is of no use where most rows to predict are of new ones."""
    lags = draft.dataset.schema.lags
    assert lags is not None
    assert lags.unit is not None
    if draft.accepted or (new := _new_cells(draft, lags.unit.name)) is None:
        return True
    return bool(lags.unit.read(new.columns[0], _reader(draft, new)).unseen.mean() <= 0.5)


def _stated(draft: Draft) -> Draft:
    """Fill in what the user left open: the kind of target, the time, and how far ahead."""
    spec, dataset = draft.spec, draft.dataset
    if not spec.fits_models or not spec.data.may_be_series:
        raise MkreportError(
            "--series and --ahead need models to fit, and rows that are one period each, with no "
            "frequency, exposure or duration. Use --time alone."
        )
    if classes := dataset.class_values:
        if spec.data.task or not all(type(value) is int for value in classes) or len(classes) == 2:
            raise MkreportError(
                f"--series and --ahead need a target that is a number, and "
                f"{dataset.summary.target!r} {dataset.task.description}. Use --time alone."
            )
        draft = replace(draft, spec=draft.spec_with("data", task=Regression.name))
    if dataset.time is None:
        if len(times := [*_times(dataset)]) != 1:
            choice = f", such as {listing(times)}" if times else ""
            raise MkreportError(f"a series needs its time column. Name it with --time{choice}.")
        timed = draft.spec_with("evaluation", time=times[0])
        draft = replace(draft, spec=timed, roles={**draft.roles, times[0]: "time"})
    draft = draft if draft.spec is spec else draft.assembled()
    ahead = max(_reach(draft), (draft.accepted and draft.accepted.ahead) or 1)
    if spec.evaluation.ahead is None and ahead > 1:
        draft = replace(draft, spec=draft.spec_with("evaluation", ahead=ahead)).assembled()
    return _without_unknown_future(draft) if draft.forecasts else draft


def _without_unknown_future(draft: Draft) -> Draft:
    """The models are tested with no more than the forecast will have."""
    unknown = [*filter(draft.may_leave_out, draft.dataset.schema.unknown_in_future)]
    if not unknown:
        return draft
    return replace(
        draft, roles={**draft.roles, **dict.fromkeys(unknown, "unknown_future")}
    ).assembled()


def _reach(draft: Draft) -> int:
    """How many periods the rows to predict go beyond the table's."""
    lags = draft.dataset.schema.lags
    assert lags is not None
    if (new := _new_cells(draft, lags.time)) is None:
        return 1
    try:
        time = new.columns[0]
        periods = lags.calendar.periods(new, time, _reader(draft, new).read(time))
    except MkreportError:  # it is said again, with the line, when the rows themselves are read
        return 1
    return int(periods.max() - lags.periods.max())


def _new_cells(draft: Draft, name: str) -> Table | None:
    """That column of the rows to predict."""
    if (column := draft.new_column(draft.dataset, name)) is None:
        return None
    levels = pa.array([*(column.levels or ()), None], pa.large_string())
    cells = Cells(name, levels.take(column.values % len(levels)))
    return Table((cells,), np.arange(len(column.values)), Reading(format="frame"))


def _reader(draft: Draft, table: Table) -> NumberReader:
    return NumberReader(table, draft.dataset.schema.usage.conventions)
