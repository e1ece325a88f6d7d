"""Diagnostics of a classifier's held-out predictions."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from mkreport.evaluation.scoring import Assessment, estimate
from mkreport.metrics import METRICS
from mkreport.metrics.measures import area_under_precision, area_under_roc, ranked_classes, ranking
from mkreport.record import Score
from mkreport.sections.decision.compute import with_gains
from mkreport.sections.fit.record import (
    Band,
    Calibration,
    CalibrationBin,
    ClassificationFit,
    ClassScores,
    Curves,
    Threshold,
)
from mkreport.sections.study import Study
from mkreport.stats.intervals import rate_of, wilson
from mkreport.stats.resamples import Array, Resamples
from mkreport.stats.significance import design_effect_among
from mkreport.stats.summaries import quantile_cuts
from mkreport.tasks.task import Predictions

_THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_RARE_CLASS_THRESHOLDS = (0.01, 0.02, 0.05)
_POINTS_FOR_ALL_CURVES = 1_200
_MOST_POINTS_PER_CURVE = 200
_MOST_BINS = 10
_ROWS_PER_BIN = 25
# Under this share, steps of equal width would put nearly every row in one bin.
_RARE = 0.15
_EVENTS_PER_BIN = 10
_MOST_BANDS = 10
_ROWS_PER_BAND = 20
_MOST_UNBANDED_GRADES = 15
_MOST_DECIMALS = 12


def classification_fit(study: Study, clusters: Array | None) -> ClassificationFit:
    held_out, scored, labels = study.held_out, study.predictions, study.dataset.task.classes
    size = len(scored.task.classes)
    confusion = np.bincount(scored.actual * size + scored.predicted, minlength=size**2)
    confusion = confusion.reshape(size, size)
    right = scored.actual == scored.predicted
    has_probabilities = scored.probabilities is not None
    ranked = ranked_classes(scored) if scored.has_ranking else []
    points = int(np.clip(_POINTS_FOR_ALL_CURVES // max(len(ranked), 1), 20, _MOST_POINTS_PER_CURVE))
    fit = ClassificationFit(
        rows=len(scored.actual),
        confusion=tuple(tuple(line) for line in confusion.tolist()),
        classes=tuple(
            _class_scores(
                confusion, i, label, design_effect_among(right, scored.actual == i, clusters)
            )
            for i, label in enumerate(labels)
        ),
        curves=tuple(_curves(scored, index, labels[index], points) for index in ranked),
        calibration=calibration_of(held_out, clusters) if has_probabilities else None,
        thresholds=_thresholds(scored) if ranked and has_probabilities else (),
    )
    estimates = held_out.estimates.items()
    if any(METRICS[m].for_review and isinstance(e.score, Score) for m, e in estimates):
        fit = fit.model_copy(update={"bands": bands_of(scored, clusters)})
    fit = with_gains(fit, scored, study.rows)
    return fit if scored.has_labels else fit.model_copy(update={"confusion": (), "classes": ()})


def _class_scores(confusion: Array, index: int, label: str, effect: float) -> ClassScores:
    right, rows = int(confusion[index, index]), int(confusion[index].sum())
    predicted = int(confusion[:, index].sum())
    recall = None
    if rows:
        low, high = wilson(right / rows, rows / effect)
        recall = Score(value=right / rows, low=low, high=high)
    return ClassScores(
        label=label,
        rows=rows,
        predicted=predicted,
        right=right,
        precision=right / predicted if predicted else None,
        recall=recall,
        f1=2 * right / (rows + predicted) if rows + predicted else None,
    )


def _curves(scored: Predictions, index: int, label: str, points: int) -> Curves:
    inside, outside = ranking(scored, Resamples.whole(len(scored.actual)), index)
    found, alarms = inside[0].cumsum(), outside[0].cumsum()
    recall, alarm_rate = found / found[-1], alarms / alarms[-1]
    # Points at even steps along the ROC curve.
    travelled = recall + alarm_rate
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], points)))
    return Curves(
        label=label,
        roc_auc=area_under_roc(inside, outside)[0],
        average_precision=area_under_precision(inside, outside)[0],
        false_positive_rate=tuple(alarm_rate[kept].round(5).tolist()),
        recall=tuple(recall[kept].round(5).tolist()),
        precision=tuple((found / (found + alarms))[kept].round(5).tolist()),
    )


def _thresholds(scored: Predictions) -> tuple[Threshold, ...]:
    probabilities, members = scored.ranking, scored.is_positive
    if probabilities is None:
        return ()
    for_rare = [
        t for t in _RARE_CLASS_THRESHOLDS if members.mean() < 0.1 and 2 * t >= members.mean()
    ]
    return tuple(
        Threshold(
            threshold=threshold,
            found=int((probabilities[members] >= threshold).sum()),
            missed=int((probabilities[members] < threshold).sum()),
            false_alarms=int((probabilities[~members] >= threshold).sum()),
        )
        for threshold in (*for_rare, *_THRESHOLDS)
    )


def claims(scored: Predictions) -> tuple[Array, Array]:
    """The probability of the positive class, or else the predicted one, and whether it came."""
    rows = len(scored.actual)
    claimed = scored.task.claimed_classes(scored.predicted)
    return scored.class_probabilities[np.arange(rows), claimed], scored.actual == claimed


def calibration_of(held_out: Assessment, clusters: Array | None) -> Calibration:
    scored = held_out.scored[0]
    probabilities, happened = claims(scored)
    bins = np.unique(
        _bins(probabilities, happened, scored.ranking is not None), return_inverse=True
    )[1]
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
    if key not in held_out.scored[0].task.metrics:
        return None
    found = held_out.estimates.get(key) or estimate(METRICS[key], held_out.scored, held_out.sample)
    return found.score if isinstance(found.score, Score) else None


def _bins(probabilities: Array, happened: Array, are_risks: bool) -> Array:
    """Equal steps of probability or, for a rare outcome, equal shares of its expected cases."""
    count = int(np.clip(len(happened) // _ROWS_PER_BIN, 2, _MOST_BINS))
    rare = happened if happened.mean() < 0.5 else ~happened
    if not are_risks or rare.mean() > _RARE:
        steps: Array = np.minimum((probabilities * count).astype(int), count - 1)
        return steps
    risks = probabilities if rare is happened else 1 - probabilities
    count = int(np.clip(rare.sum() // _EVENTS_PER_BIN, 2, count))
    ordered = np.sort(risks)
    reached = ordered.cumsum()
    edges = ordered[np.searchsorted(reached, reached[-1] * np.arange(1, count) / count)]
    bins = np.searchsorted(edges, risks)
    return bins if rare is happened else count - bins


def bands_of(scored: Predictions, clusters: Array | None) -> tuple[Band, ...]:
    """The likeliest band first. Equal scores stay together, so sizes may differ."""
    members, values = scored.is_positive, scored.own_scores
    cuts = _cuts(values, scored.weights)
    indexes, ends = np.searchsorted(cuts, values, "right"), [None, *cuts.tolist(), None]
    bands = []
    for index in np.unique(indexes):
        inside = indexes == index
        rate = rate_of(members, inside, clusters)
        assert rate is not None
        is_one_score = scored.scores is not None and np.ptp(values[inside]) == 0
        bands.append(
            Band(
                start=ends[index],
                stop=ends[index + 1],
                only=values[inside][0] if is_one_score else None,
                rows=int(inside.sum()),
                positives=int(members[inside].sum()),
                rate=rate,
                predicted=values[inside].mean() if scored.scores is None else None,
            )
        )
    return tuple(bands if scored.is_reversed else reversed(bands))


def _cuts(values: Array, weights: Array) -> Array:
    """Each grade or else near the tenths, rounded before they are applied so labels are exact."""
    distinct = np.unique(values)
    if len(distinct) <= _MOST_UNBANDED_GRADES:
        wanted = distinct[1:]
        return next((c for c in _roundings(wanted) if np.all(c > distinct[:-1])), wanted)
    count = int(np.clip(len(values) // _ROWS_PER_BAND, 2, _MOST_BANDS))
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
