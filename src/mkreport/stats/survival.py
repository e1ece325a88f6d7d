"""Kaplan–Meier curves, and the weights that make up for rows whose follow-up was cut short."""

import numpy as np

from mkreport.stats.resamples import Array


def risk_by(times: Array, durations: Array, events: Array, weights: Array) -> Array:
    """The Kaplan–Meier risk of the event by each of those times."""
    distinct, at_risk, ended, _ = _life_table(durations, events, weights)
    surviving = np.append(1, np.cumprod(1 - ended / at_risk))
    risks: Array = 1 - surviving[np.searchsorted(distinct, times, side="right")]
    return risks


def censoring_weights(durations: Array, events: Array, weights: Array, horizon: float) -> Array:
    """0 for a row that is censored before the horizon, and else 1 over its chance of not being so.

    An event comes before a censoring at the same time, so the weighted rate is Kaplan–Meier's.
    """
    distinct, hazards = _censoring_hazards(durations, events, weights)
    followed = np.append(1, np.cumprod(1 - hazards))
    chances = followed[np.searchsorted(distinct, np.minimum(durations, horizon))]
    return np.where(events | (durations >= horizon), 1 / chances, 0.0)


def excess_censoring(durations: Array, events: Array, horizon: float) -> Array:
    """Whether each row was censored before the horizon, less what its time at risk leads one to
    expect. A column that is correlated with this has a bearing on who is lost."""
    distinct, hazards = _censoring_hazards(durations, events, np.ones(len(events)))
    is_lost = ~events & (durations < horizon)
    passed = np.searchsorted(distinct, np.minimum(durations, horizon)) + is_lost
    excess: Array = is_lost - np.append(0, hazards.cumsum())[passed]
    return excess


def _censoring_hazards(durations: Array, events: Array, weights: Array) -> tuple[Array, Array]:
    distinct, at_risk, ended, censored = _life_table(durations, events, weights)
    return distinct, censored / np.where(censored > 0, at_risk - ended, 1)


def _life_table(durations: Array, events: Array, weights: Array) -> tuple[Array, ...]:
    """Each distinct time, with the rows at risk then, its events and its censorings."""
    distinct, indexes = np.unique(durations, return_inverse=True)
    ended, censored = (np.bincount(indexes, weights * rows) for rows in (events, ~events))
    return distinct, (ended + censored)[::-1].cumsum()[::-1], ended, censored
