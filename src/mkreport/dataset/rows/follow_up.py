"""Follow-up that is cut short: the target becomes the event by a horizon, with weights."""

from dataclasses import replace

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError
from mkreport.reading.cells.names import is_censoring, time_unit_in
from mkreport.reading.typed import TypedTable
from mkreport.results.data import FollowUp
from mkreport.spec.schema import DataSpec, Spec
from mkreport.stats.resamples import Array
from mkreport.stats.survival import censoring_weights

_ROUND = (1, 1.5, 2, 3, 4, 5, 6, 8)
# In these units: the round times under a year, and the length of a year.
_ROUND_IN = {
    "day": ((1, 2, 3, 5, 7, 14, 30, 60, 90, 180), 365),
    "week": ((1, 2, 4, 6, 8, 13, 26, 39), 52),
    "month": ((1, 2, 3, 6, 9, 18), 12),
}
# Fewer rows than this cannot stand for all those that were lost before the horizon.
_FEWEST_FOLLOWED, _FEWEST_EVENTS = 5, 2


def with_horizon(dataset: Dataset, typed: TypedTable, whole: Spec) -> Dataset:
    """`typed` has the dataset's rows, whose target says whether they ended in the event."""
    spec, saved = whole.data, whole.saved_model
    if spec.duration is None:
        return dataset
    _check_event(dataset, spec)
    cells = typed.table.find(spec.duration, "--duration")
    task, summary = dataset.task, dataset.summary
    assert task.positive is not None
    durations, events = typed.numbers[cells.name].values, dataset.target == task.positive
    given = summary.labels.get(cells.name)
    unit = time_unit_in((given and given.unit) or typed.unit(cells) or cells.name)
    # A second table was followed for a time of its own.
    is_second = np.full(len(events), False)
    if summary.holdout_table and dataset.holdout:
        is_second = dataset.holdout.values
    horizon = saved.results.plan.horizon if saved else spec.horizon
    horizon = horizon or _round_below(float(np.median(durations[~is_second])), unit)
    weights, happened = dataset.weights.copy(), events & (durations <= horizon)
    for rows, called in ((~is_second, "table"), (is_second, "test table")):
        if rows.any():
            _check_horizon(durations[rows], happened[rows], horizon, cells.name, called)
            weights[rows] *= censoring_weights(
                durations[rows], events[rows], weights[rows], horizon
            )
    target = np.where(happened, task.positive, 1 - task.positive)
    follow_up = FollowUp(
        column=cells.name,
        horizon=horizon,
        horizon_given=spec.horizon is not None,
        unit=unit,
        events=int(happened.sum()),
        censored=int(np.sum(weights == 0)),
    )
    counts = tuple(np.bincount(target[weights > 0], minlength=2).tolist())
    return replace(
        dataset,
        summary=summary.model_copy(update={"follow_up": follow_up, "class_counts": counts}),
        target=target,
        weights=weights / weights.mean(),
        followed=(durations, events, dataset.weights),
    )


def _check_event(dataset: Dataset, spec: DataSpec) -> None:
    task, name = dataset.task, dataset.summary.target
    if not task.ranks_rows:
        raise MkreportError(
            f"with --duration, the target says whether the event happened, so it needs two "
            f"classes, and {name!r} {task.description}."
        )
    if task.positive_guessed or (spec.positive is None and is_censoring(name)):
        first, second = task.classes
        raise MkreportError(
            f"either {first!r} or {second!r} of {name!r} could mean that the event happened. Name "
            "the one that does with --positive."
        )


def _round_below(median: float, unit: str | None) -> float:
    """The largest round time that half of the rows reach."""
    if median <= 0:
        raise MkreportError("half of the rows have a --duration of 0. Give a --horizon.")
    short, year = _ROUND_IN.get(unit or "", ((), np.inf))
    times = [time for time in (*short, year * (median // year or 1)) if time <= median]
    power = 10.0 ** np.floor(np.log10(median))
    plain = (float(f"{digits * power:.2g}") for digits in _ROUND)
    return float(max(times or (time for time in plain if time <= median)))


def _check_horizon(
    durations: Array, happened: Array, horizon: float, name: str, called: str
) -> None:
    followed, events = int(np.sum(~happened & (durations >= horizon))), int(happened.sum())
    if followed < _FEWEST_FOLLOWED:
        raise MkreportError(
            f"{followed} of the {called}'s rows reach a {name!r} of {horizon:,g} without the "
            f"event, and at least {_FEWEST_FOLLOWED} must. Give an earlier --horizon, in that "
            f"column's unit: its median is {np.median(durations):,g}."
        )
    if events < _FEWEST_EVENTS:
        raise MkreportError(
            f"{events} of the {called}'s rows have the event by a {name!r} of {horizon:,g}, too "
            "few to learn from or to score. Give a later --horizon, in that column's unit: its "
            f"median is {np.median(durations):,g}."
        )
