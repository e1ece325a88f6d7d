"""A tariff: the Poisson GLM in which every level of every column has a factor of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from mkreport.dataset.levels import rating_factors, rating_levels
from mkreport.metrics import METRICS
from mkreport.plan.plan import Plan
from mkreport.record import Level, Score
from mkreport.sections.drivers.record import Relativity, Tariff
from mkreport.stats.glm import POISSON, Glm, fit_glm, gram_of, is_identified
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output

_MOST_TERMS = 300
# Of rows with an event, for each term.
_FEWEST_ROWS_PER_TERM = 3
# No event is seen 2.5% of the time where this many are expected.
_NONE_SEEN = -np.log(0.025)
_LARGEST_LOG = 50.0


@dataclass(frozen=True, eq=False)
class _Factor:
    name: str
    levels: list[Level]
    # For every row of the dataset, its index among the levels.
    indexes: Array


@dataclass(frozen=True, eq=False)
class _Fit:
    """A level with no event has a rate of zero, so its rows and its term are left out of `glm`."""

    glm: Glm
    rows: Array
    # For each factor, the levels that have a term, and the one that they are compared with.
    terms: list[Array]
    references: list[int]

    def by_level(self, factors: Sequence[_Factor], per_term: Array) -> list[Array]:
        """Each factor's values for its levels; 0 for one with no term."""
        found, start = [np.zeros(len(factor.levels)) for factor in factors], 1
        for values, terms in zip(found, self.terms, strict=True):
            values[terms] = per_term[start : (start := start + len(terms))]
        return found

    def rates(self, factors: Sequence[_Factor], rows: Array) -> Array:
        """A level that had no event is rated as its reference."""
        pairs = zip(factors, self.by_level(factors, self.glm.coefficients), strict=True)
        logs = self.glm.coefficients[0] + sum(own[f.indexes[rows]] for f, own in pairs)
        return np.asarray(np.exp(logs))


def _design(factors: Sequence[_Factor], terms: Sequence[Array], rows: Array) -> Any:
    ones, places = np.ones(len(rows)), np.arange(len(rows))
    blocks = (
        csr_array((ones, (places, f.indexes[rows])), (len(rows), len(f.levels)))[:, own]
        for f, own in zip(factors, terms, strict=True)
    )
    return hstack(list(blocks), format="csr")


def _terms(plan: Plan, factor: _Factor, rows: Array) -> tuple[Array, int]:
    """The levels that have events, but for the reference, which has the most exposure of them."""
    indexes, weights = factor.indexes[rows], plan.dataset.weights[rows]
    has_events = np.bincount(indexes, plan.dataset.target[rows] * weights) > 0
    reference = int((np.bincount(indexes, weights) * has_events).argmax())
    return np.setdiff1d(np.flatnonzero(has_events), reference), reference


def _fitted(plan: Plan, factors: Sequence[_Factor], rows: Array) -> _Fit | None:
    terms, references = map(list, zip(*(_terms(plan, f, rows) for f in factors), strict=True))
    for factor, own, reference in zip(factors, terms, references, strict=True):
        rows = rows[np.isin(factor.indexes[rows], [*own, reference])]
    target, weights = plan.dataset.target[rows], plan.dataset.weights[rows]
    glm = fit_glm(POISSON, _design(factors, terms, rows), target, weights) if target.any() else None
    return _Fit(glm, rows, terms, references) if glm else None


def _supported(plan: Plan, factors: Sequence[_Factor]) -> list[_Factor]:
    """Those that the events can tell apart from the ones before them, so that the fit is finite."""
    train, kept, terms = plan.final.train, list[_Factor](), list[Array]()
    events = train[plan.dataset.target[train] * plan.dataset.weights[train] > 0]
    most = min(_MOST_TERMS, len(events) / _FEWEST_ROWS_PER_TERM)
    for factor in factors:
        own = _terms(plan, factor, train)[0]
        if 0 < len(own) <= most - sum(map(len, terms)):
            design = _design([*kept, factor], [*terms, own], events)
            if is_identified(gram_of(design, np.ones(len(events)))):
                kept, terms = [*kept, factor], [*terms, own]
    return kept


def tariff_of(plan: Plan, order: Sequence[str]) -> dict[str, Any]:
    """`order` has the columns that matter most first, in case there is no room for all."""
    dataset, train = plan.dataset, plan.final.train
    columns = {column.name: column for column in rating_factors(dataset)}
    names = [name for name in dict.fromkeys([*order, *columns]) if name in columns][:_MOST_TERMS]
    factors = _supported(plan, [_Factor(n, *rating_levels(dataset, columns[n])) for n in names])
    fit = _fitted(plan, factors, train) if factors else None
    if fit is None:
        return {}
    exposure = np.ones(len(dataset.target)) if dataset.exposure is None else dataset.exposure
    margins = fit.glm.margins(exposure[fit.rows], plan.validation.clusters(fit.rows))
    dispersion = fit.glm.dispersion(exposure[fit.rows])
    counted = dataset.weights[train] / np.mean(dataset.weights[train] / exposure[train])
    expected = fit.rates(factors, train) * counted
    relativities = []
    logs, widths = (fit.by_level(factors, values) for values in (fit.glm.coefficients, margins))
    for f, factor in enumerate(factors):
        for index, level in enumerate(factor.levels):
            if not (members := factor.indexes[train] == index).any():
                continue
            actual = float(dataset.target[train][members] @ counted[members])
            ends = logs[f][index] + np.array([0, -1, 1]) * min(widths[f][index], _LARGEST_LOG)
            value, low, high = np.exp(ends)
            if not actual:
                sampling = np.average(counted / exposure[train], weights=expected * members)
                high = _NONE_SEEN * dispersion * sampling / expected[members].sum()
                value, low = min(1.0, high), 0.0  # the estimate is 0, which is no price
            relativities.append(
                Relativity(
                    column=factor.name,
                    level=level,
                    value=value,
                    low=low,
                    high=high,
                    exposure=counted[members].sum(),
                    rows=int(members.sum()),
                    actual=actual,
                    is_reference=index == fit.references[f],
                )
            )
    base, rated = fit.glm.coefficients[0], {factor.name for factor in factors}
    value, low, high = np.exp(base + np.array([0, -1, 1]) * min(margins[0], _LARGEST_LOG))
    tariff = Tariff(
        base_rate=Score(value=value, low=low, high=high),
        dispersion=dispersion,
        left_out=tuple(c.name for c in dataset.features if c.name not in rated),
        d2=_held_out_d2(plan, factors, fit) if len(fit.rows) == len(train) else None,
    )
    return {"relativities": tuple(relativities), "tariff": tariff}


def _held_out_d2(plan: Plan, factors: Sequence[_Factor], final: _Fit) -> float | None:
    """On the holdout or else on the folds, averaged over the rounds as the models' scores are."""
    scores = []
    for splits in [(plan.final,)] if len(plan.final.test) else plan.rounds:
        fits = [final if s is plan.final else _fitted(plan, factors, s.train) for s in splits]
        if not all(fits):
            return None
        rates = [fit.rates(factors, s.test) for fit, s in zip(fits, splits, strict=True) if fit]
        rows = np.concatenate([split.test for split in splits])
        scores.append(METRICS["d2"].value(plan.dataset.scored(rows, Output(np.concatenate(rates)))))
    return float(np.mean(scores)) if np.all(np.isfinite(scores)) else None
