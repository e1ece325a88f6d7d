"""Whether a classifier's held-out probabilities come true as often as they say."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from mkreport.catalog.measures import Scored
from mkreport.catalog.metrics import METRICS
from mkreport.catalog.resamples import Array
from mkreport.evaluation.scoring import Assessment, estimate
from mkreport.evaluation.uncertainty import design_effect_among, wilson
from mkreport.results.fit import Calibration, CalibrationBin
from mkreport.results.scores import Score

_MOST_BINS = 10
_ROWS_PER_BIN = 25
# Under this share, steps of equal width would put nearly every row in one bin.
_RARE = 0.15
_EVENTS_PER_BIN = 10


def claims(scored: Scored) -> tuple[Array, Array]:
    """The probability of the positive class, or else the predicted one, and whether it came."""
    rows = len(scored.actual)
    claimed = scored.predicted if scored.positive is None else np.full(rows, scored.positive)
    return scored.class_probabilities[np.arange(rows), claimed], scored.actual == claimed


def calibration_of(held_out: Assessment, clusters: Array | None) -> Calibration:
    scored = held_out.scored[0]
    probabilities, happened = claims(scored)
    bins = np.unique(_bins(probabilities, happened, scored.positive), return_inverse=True)[1]
    sizes, expected, observed = (np.bincount(bins, w) for w in (None, probabilities, happened))
    effects = [
        design_effect_among(happened - probabilities, bins == b, clusters)
        for b in range(len(sizes))
    ]
    # One more unit of variance keeps a bin of near-certain rows from deciding the test alone.
    variances = (np.bincount(bins, probabilities * (1 - probabilities)) + 1) * effects
    statistic = ((observed - expected) ** 2 / variances).sum()
    return Calibration(
        bins=tuple(
            CalibrationBin(
                rows=int(size),
                predicted=expected_hits / size,
                observed=hits / size,
                low=wilson(hits / size, size / effect)[0],
                high=wilson(hits / size, size / effect)[1],
            )
            for size, expected_hits, hits, effect in zip(
                sizes, expected, observed, effects, strict=True
            )
        ),
        mean_gap=np.abs(observed - expected).sum() / len(bins),
        p_value=chdtrc(len(sizes), statistic)
        if clusters is None
        else fdtrc(len(sizes), max(clusters.max(), 1), statistic / len(sizes)),
        observed_expected=_score("observed_expected", held_out),
        slope=_score("calibration_slope", held_out),
    )


def _score(key: str, held_out: Assessment) -> Score | None:
    if held_out.scored[0].positive is None:
        return None
    found = held_out.estimates.get(key) or estimate(METRICS[key], held_out.scored, held_out.sample)
    return found.score if isinstance(found.score, Score) else None


def _bins(probabilities: Array, happened: Array, positive: int | None) -> Array:
    """Equal steps of probability or, for a rare outcome, equal shares of its expected cases."""
    count = int(np.clip(len(happened) // _ROWS_PER_BIN, 2, _MOST_BINS))
    rare = happened if happened.mean() < 0.5 else ~happened
    if positive is None or rare.mean() > _RARE:
        steps: Array = np.minimum((probabilities * count).astype(int), count - 1)
        return steps
    risks = probabilities if rare is happened else 1 - probabilities
    count = int(np.clip(rare.sum() // _EVENTS_PER_BIN, 2, count))
    ordered = np.sort(risks)
    reached = ordered.cumsum()
    edges = ordered[np.searchsorted(reached, reached[-1] * np.arange(1, count) / count)]
    bins = np.searchsorted(edges, risks)
    return bins if rare is happened else count - bins
