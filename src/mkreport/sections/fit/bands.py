"""What a reviewer asks of a ranking: its bands, each tested, and development against recent."""

from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from mkreport.metrics import METRICS
from mkreport.record import Score
from mkreport.sections.fit.classes import counted, sampled_rows
from mkreport.sections.fit.record import Band, Period
from mkreport.sections.study import Study
from mkreport.stats.intervals import independent_rows, rate_of
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.significance import fisher_p_value, holm
from mkreport.stats.summaries import effective_rows, quantile_cuts
from mkreport.tasks.task import Predictions

BAND_P_VALUE = 0.05
_MOST_BANDS = 10
_ROWS_PER_BAND = 20
_MOST_UNBANDED_GRADES = 15
_MOST_DECIMALS = 12


def reviewed(study: Study, clusters: Array | None) -> dict[str, Any]:
    """Fields of the fit's record, where a ranking has Gini or KS."""
    scored, estimates = study.predictions, study.held_out.estimates.items()
    asked = any(METRICS[m].for_review and isinstance(e.score, Score) for m, e in estimates)
    if not (asked and scored.task.ranks_rows):
        return {}
    before = _development(study)
    periods = {"development": _period(before), "recent": _period(scored)} if before else {}
    return {"bands": bands_of(scored, clusters, before), **periods}


def _development(study: Study) -> Predictions | None:
    """The predictions of a model that was made elsewhere, for the rows before the holdout."""
    protocol, candidate = study.plan.protocol, study.evaluation.candidates[study.examined]
    rows = study.plan.final.train
    if not protocol.has_holdout or protocol.holdout_is_random:
        return None
    if supplied := study.dataset.supplied.get(candidate.column):
        return study.dataset.scored(rows, supplied.take(rows))
    own = study.evaluation.fits[study.examined].final.in_sample
    return study.dataset.scored(rows, own) if own and candidate.came_fitted else None


def _period(scored: Predictions) -> Period:
    metrics = (METRICS[key] for key in ("gini", "ks", "observed_expected"))
    with np.errstate(all="ignore"):
        scores = {
            m.key: float(m.of(scored, scored.whole)[0]) for m in metrics if not m.lacking(scored)
        }
    return Period(
        rows=len(scored.actual),
        rate=scored.mean(scored.is_positive),
        scores={key: value if np.isfinite(value) else None for key, value in scores.items()},
    )


def bands_of(
    scored: Predictions, clusters: Array | None, before: Predictions | None = None
) -> tuple[Band, ...]:
    """The likeliest band first. Equal scores stay together, so sizes may differ."""
    _, scored, clusters = counted(scored, clusters)
    members, values = scored.is_positive, scored.own_scores
    cuts = _cuts(values, scored.weights)
    indexes, ends = np.searchsorted(cuts, values, "right"), [None, *cuts.tolist(), None]
    bands: list[Band] = []
    p_values = {}
    for index in np.unique(indexes):
        inside = indexes == index
        rate = rate_of(members, inside, clusters, scored.weights)
        assert rate is not None
        is_one_score = scored.scores is not None and np.ptp(values[inside]) == 0
        promised = scored.mean(values, inside) if scored.scores is None else None
        rows = independent_rows(members, inside, clusters, scored.weights)
        share_before, rate_before, rows_before = _earlier(before, cuts, index)
        if promised is not None:
            p_values[len(bands)] = _binomial_p_value(rate.value, rows, promised)
        elif rate_before is not None:
            p_values[len(bands)] = fisher_p_value((rate.value, rate_before), (rows, rows_before))
        bands.append(
            Band(
                start=ends[index],
                stop=ends[index + 1],
                only=values[inside][0] if is_one_score else None,
                rows=scored.total(inside),
                sampled=sampled_rows(scored, inside),
                positives=scored.total(members & inside),
                rate=rate,
                predicted=promised,
                share_before=share_before,
                rate_before=rate_before,
            )
        )
    for place, p_value in zip(p_values, holm(list(p_values.values())), strict=True):
        tested = {"p_value": p_value, "is_off": p_value < BAND_P_VALUE}
        bands[place] = bands[place].model_copy(update=tested)
    return tuple(bands if scored.is_reversed else reversed(bands))


def _earlier(
    before: Predictions | None, cuts: Array, index: int
) -> tuple[float | None, float | None, float]:
    """One band among the development rows: its share of them, its rate and its independent rows."""
    if before is None:
        return None, None, 0
    inside = np.searchsorted(cuts, before.own_scores, "right") == index
    if np.count_nonzero(before.weights[inside]) < FEWEST_ROWS_TO_NAME:
        return before.mean(inside), None, 0
    rows = independent_rows(before.is_positive, inside, before.clusters, before.weights)
    return before.mean(inside), before.mean(before.is_positive, inside), rows


def _binomial_p_value(rate: float, rows: float, promised: float) -> float:
    """Exact, with its tail doubled."""
    count = max(round(rows), 1)
    hits = round(rate * count)
    tail = min(bdtr(hits, count, promised), bdtrc(hits - 1, count, promised))
    return min(2 * float(tail), 1.0)


def _cuts(values: Array, weights: Array) -> Array:
    """Each grade or else near the tenths, rounded before they are applied so labels are exact."""
    distinct = np.unique(values)
    if len(distinct) <= _MOST_UNBANDED_GRADES:
        wanted = distinct[1:]
        return next((c for c in _roundings(wanted) if np.all(c > distinct[:-1])), wanted)
    count = int(np.clip(effective_rows(weights) // _ROWS_PER_BAND, 2, _MOST_BANDS))
    wanted = np.unique(quantile_cuts(values, count, weights, "higher"))
    # A value that fills the lowest bands by itself still needs a cut above it.
    wanted = np.unique(np.maximum(wanted, distinct[1]))
    ordered = np.sort(values)
    below = np.searchsorted(ordered, wanted)
    # Rounding may move a tenth of a band's rows.
    allowed = len(values) / count / 10
    near = (c for c in _roundings(wanted) if np.all(below - np.searchsorted(ordered, c) <= allowed))
    return np.unique(next(near, wanted))


def _roundings(cuts: Array) -> list[Array]:
    """Each rounded down to two significant digits, then to three and so on."""
    sizes = np.floor(np.log10(np.abs(np.where(cuts == 0, 1, cuts))))
    steps = [10.0 ** (sizes - decimals) for decimals in range(1, _MOST_DECIMALS)]
    floors = [np.floor(cuts / step + 1e-9) * step for step in steps]
    return [np.minimum([float(f"{cut:.14g}") for cut in floor], cuts) for floor in floors]
