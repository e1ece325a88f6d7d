"""Kaplan–Meier curves by predicted risk, the events for each parameter, and who is censored."""

import numpy as np
from scipy.special import chdtrc

from mkreport.dataset.dataset import Dataset
from mkreport.reading.column import Column
from mkreport.sections.follow_up.record import RiskCurves, RiskGroup
from mkreport.sections.study import Study
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.survival import excess_censoring, risk_by

_TIMES, _GROUPS, _PARTS = 20, 3, 5
# A column bears on censoring if it explains this share of it, and hardly by chance.
_EXPLAINED, _SIGNIFICANCE = 0.1, 0.001


def compute(study: Study) -> dict[str, RiskCurves]:
    dataset, follow_up = study.dataset, study.dataset.summary.follow_up
    if follow_up is None:
        return {}
    times = np.linspace(0, follow_up.horizon, _TIMES + 1)
    scored = study.predictions
    order = (
        scored.ranking if scored.ranking is not None else scored.predicted == scored.task.positive
    )
    groups = _parts(order, _GROUPS)
    parameters = sum(_parameters(column) for column in dataset.features)
    events = np.sum(dataset.target[study.plan.final.train] == dataset.task.positive)
    curves = RiskCurves(
        times=tuple(times.tolist()),
        groups=tuple(_group(study, groups == group, times) for group in np.unique(groups)),
        parameters=parameters,
        events_per_parameter=events / parameters if parameters and study.spec.fits_models else None,
        censored_by=_censored_by(dataset, follow_up.horizon),
    )
    return {"follow_up": curves}


def _parts(values: Array, count: int) -> Array:
    """About equal in size, with ties kept together."""
    parts: Array = np.searchsorted(np.sort(values), values) * count // len(values)
    return parts


def _parameters(column: Column) -> int:
    return 1 if column.levels is None or column.is_text else max(len(column.levels) - 1, 1)


def _group(study: Study, members: Array, times: Array) -> RiskGroup:
    assert study.dataset.followed is not None
    durations, events, weights = (each[study.rows[members]] for each in study.dataset.followed)
    risks = risk_by(times, durations, events, weights)
    # A curve may run on with few rows left only because nearly all have had the event.
    left = len(durations) - np.searchsorted(np.sort(durations), times)
    known = (left >= FEWEST_ROWS_TO_NAME) | ((1 - risks) * len(durations) < FEWEST_ROWS_TO_NAME)
    known &= len(durations) >= FEWEST_ROWS_TO_NAME
    predicted, scored = None, study.predictions
    if scored.probabilities is not None and known[0]:
        chances = scored.probabilities[members, scored.task.positive]
        predicted = float(np.average(chances, weights=weights))
    shown = risks[np.logical_and.accumulate(known)]
    return RiskGroup(rows=len(durations), predicted=predicted, risks=tuple(shown.tolist()))


def _censored_by(dataset: Dataset, horizon: float) -> str | None:
    """The weights are right only if the rows that are lost are like those that stay."""
    assert dataset.followed is not None
    durations, events, _ = dataset.followed
    excess = excess_censoring(durations, events, horizon)
    if not (total := float(excess @ excess)):
        return None
    columns = [c for c in (*dataset.features, dataset.time) if c is not None and not c.is_text]
    shares = {}
    for column in columns:
        parts = column.values + 1 if column.levels else _parts(column.values, _PARTS)
        sizes = np.bincount(parts)
        explained = np.sum(np.bincount(parts, excess)[sizes > 0] ** 2 / sizes[sizes > 0]) / total
        degrees = np.count_nonzero(sizes) - 1
        if degrees and chdtrc(degrees, explained * len(excess)) < _SIGNIFICANCE / len(columns):
            shares[column.name] = explained - degrees / len(excess)
    name = max(shares, key=shares.__getitem__, default=None)
    return name if name and shares[name] >= _EXPLAINED else None
