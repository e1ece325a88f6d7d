"""Diagnostics of a classifier's held-out predictions."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from mkreport.evaluation.scoring import Assessment, estimate
from mkreport.metrics import METRICS
from mkreport.metrics.measures import area_under_precision, area_under_roc, ranked_classes, ranking
from mkreport.record import Score
from mkreport.sections.decision.compute import with_gains
from mkreport.sections.fit.record import (
    Calibration,
    CalibrationBin,
    ClassificationFit,
    ClassScores,
    Curves,
    Threshold,
)
from mkreport.sections.study import Study
from mkreport.stats.intervals import wilson
from mkreport.stats.resamples import Array
from mkreport.stats.significance import design_effect_among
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


def classification_fit(study: Study, clusters: Array | None) -> ClassificationFit:
    held_out, scored, labels = study.held_out, study.predictions, study.dataset.task.classes
    size = len(scored.task.classes)
    confusion = np.bincount(scored.actual * size + scored.predicted, scored.weights, size**2)
    confusion = confusion.reshape(size, size)
    has_probabilities = scored.probabilities is not None
    ranked = ranked_classes(scored) if scored.has_ranking else []
    points = int(np.clip(_POINTS_FOR_ALL_CURVES // max(len(ranked), 1), 20, _MOST_POINTS_PER_CURVE))
    fit = ClassificationFit(
        rows=len(scored.actual),
        confusion=tuple(tuple(line) for line in confusion.tolist()),
        classes=tuple(_class_scores(scored, confusion, i, clusters) for i in range(size)),
        curves=tuple(_curves(scored, index, labels[index], points) for index in ranked),
        calibration=calibration_of(held_out, clusters) if has_probabilities else None,
        thresholds=_thresholds(scored) if ranked and has_probabilities else (),
    )
    fit = with_gains(fit, scored, study.dataset.rule)
    return fit if scored.has_labels else fit.model_copy(update={"confusion": (), "classes": ()})


def _class_scores(
    scored: Predictions, confusion: Array, index: int, clusters: Array | None
) -> ClassScores:
    right, rows = float(confusion[index, index]), float(confusion[index].sum())
    predicted, members = float(confusion[:, index].sum()), scored.actual == index
    recall = None
    if rows:
        effect = design_effect_among(scored.predicted == index, members, clusters, scored.weights)
        low, high = wilson(right / rows, members.sum() / effect)
        recall = Score(value=right / rows, low=low, high=high)
    return ClassScores(
        label=scored.task.classes[index],
        rows=rows,
        predicted=predicted,
        right=right,
        precision=right / predicted if predicted else None,
        recall=recall,
        f1=2 * right / (rows + predicted) if rows + predicted else None,
    )


def _curves(scored: Predictions, index: int, label: str, points: int) -> Curves:
    inside, outside = ranking(scored, scored.whole, index)
    occupied = (inside + outside)[0] > 0
    found, alarms = inside[0, occupied].cumsum(), outside[0, occupied].cumsum()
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
    share = scored.mean(members)
    for_rare = [t for t in _RARE_CLASS_THRESHOLDS if share < 0.1 and 2 * t >= share]
    return tuple(
        Threshold(
            threshold=threshold,
            found=scored.total(members & (probabilities >= threshold)),
            missed=scored.total(members & (probabilities < threshold)),
            false_alarms=scored.total(~members & (probabilities >= threshold)),
        )
        for threshold in (*for_rare, *_THRESHOLDS)
    )


def claims(scored: Predictions) -> tuple[Array, Array]:
    """The probability of the positive class, or else the predicted one, and whether it came."""
    rows = len(scored.actual)
    claimed = scored.task.claimed_classes(scored.predicted)
    return scored.class_probabilities[np.arange(rows), claimed], scored.actual == claimed


def counted(scored: Predictions, clusters: Array | None) -> tuple[Array, Predictions, Array | None]:
    """The indexes of the rows that have any weight, with their predictions and clusters."""
    rows = np.flatnonzero(scored.weights)
    return rows, scored.take(rows), None if clusters is None else clusters[rows]


def sampled_rows(scored: Predictions, members: Array) -> int | None:
    return int(members.sum()) if np.any(scored.weights != 1) else None


def calibration_of(held_out: Assessment, clusters: Array | None) -> Calibration:
    _, scored, clusters = counted(held_out.scored[0], clusters)
    probabilities, happened = claims(scored)
    indexes, bins, statistic = _bins(scored, probabilities, happened), [], 0.0
    for members in (indexes == index for index in np.unique(indexes)):
        rows, weights = members.sum(), scored.weights
        effect = design_effect_among(happened - probabilities, members, clusters, weights)
        expected, observed = scored.mean(probabilities, members), scored.mean(happened, members)
        # One more unit of variance keeps a bin of near-certain rows from deciding the test alone.
        variance = rows * scored.mean(probabilities * (1 - probabilities), members) + 1
        statistic += (rows * (observed - expected)) ** 2 / (variance * effect)
        low, high = wilson(observed, rows / effect)
        bins.append(
            CalibrationBin(
                rows=scored.total(members),
                sampled=sampled_rows(scored, members),
                predicted=expected,
                observed=observed,
                low=low,
                high=high,
            )
        )
    return Calibration(
        bins=tuple(bins),
        mean_gap=sum(b.rows * abs(b.observed - b.predicted) for b in bins) / scored.weights.sum(),
        p_value=chdtrc(len(bins), statistic)
        if clusters is None
        else fdtrc(len(bins), max(clusters.max(), 1), statistic / len(bins)),
        observed_expected=_score("observed_expected", held_out),
        slope=_score("calibration_slope", held_out),
    )


def _score(key: str, held_out: Assessment) -> Score | None:
    if key not in held_out.scored[0].task.metrics:
        return None
    found = held_out.estimates.get(key) or estimate(METRICS[key], held_out.scored, held_out.sample)
    return found.score if isinstance(found.score, Score) else None


def _bins(scored: Predictions, probabilities: Array, happened: Array) -> Array:
    """Equal steps of probability or, for a rare outcome, equal shares of its expected cases."""
    count = int(np.clip(scored.effective_rows() // _ROWS_PER_BIN, 2, _MOST_BINS))
    rare = happened if scored.mean(happened) < 0.5 else ~happened
    if scored.ranking is None or scored.mean(rare) > _RARE:
        steps: Array = np.minimum((probabilities * count).astype(int), count - 1)
        return steps
    risks = probabilities if rare is happened else 1 - probabilities
    count = int(np.clip(scored.effective_rows(rare) // _EVENTS_PER_BIN, 2, count))
    order = np.argsort(risks)
    reached = (risks * scored.weights)[order].cumsum()
    edges = risks[order][np.searchsorted(reached, reached[-1] * np.arange(1, count) / count)]
    bins = np.searchsorted(edges, risks)
    return bins if rare is happened else count - bins
