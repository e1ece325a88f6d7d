"""Diagnostics of a classifier's held-out predictions."""

import numpy as np
from scipy.special import chdtrc

from mkreport.catalog import measures
from mkreport.catalog.measures import Scored
from mkreport.catalog.resamples import Array, Resamples
from mkreport.evaluation.uncertainty import design_effect, wilson
from mkreport.results.fit import (
    Calibration,
    CalibrationBin,
    ClassificationFit,
    ClassScores,
    Curves,
    Threshold,
)
from mkreport.results.scores import Score

_THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_RARE_CLASS_THRESHOLDS = (0.01, 0.02, 0.05)
_POINTS_FOR_ALL_CURVES = 1_200
_MOST_POINTS_PER_CURVE = 200
_MOST_BINS = 10
_ROWS_PER_BIN = 25


def classification_fit(
    scored: Scored, labels: tuple[str, ...], clusters: Array | None
) -> ClassificationFit:
    size = scored.class_count
    confusion = np.bincount(scored.actual * size + scored.predicted, minlength=size**2)
    confusion = confusion.reshape(size, size)
    right = scored.actual == scored.predicted
    has_probabilities = scored.probabilities is not None
    ranked = measures.ranked_classes(scored) if has_probabilities else []
    points = int(np.clip(_POINTS_FOR_ALL_CURVES // max(len(ranked), 1), 20, _MOST_POINTS_PER_CURVE))
    return ClassificationFit(
        rows=len(scored.actual),
        confusion=tuple(tuple(line) for line in confusion.tolist()),
        classes=tuple(
            _class_scores(confusion, i, label, _effect_among(right, scored.actual == i, clusters))
            for i, label in enumerate(labels)
        ),
        curves=tuple(_curves(scored, index, labels[index], points) for index in ranked),
        calibration=_calibration(scored, clusters) if has_probabilities else None,
        thresholds=_thresholds(scored) if ranked else (),
    )


def _effect_among(values: Array, rows: Array, clusters: Array | None) -> float:
    return (
        1.0 if clusters is None or not rows.any() else design_effect(values[rows], clusters[rows])
    )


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


def _curves(scored: Scored, index: int, label: str, points: int) -> Curves:
    inside, outside = measures.ranking(scored, Resamples.whole(len(scored.actual)), index)
    found, alarms = inside[0].cumsum(), outside[0].cumsum()
    recall, alarm_rate = found / found[-1], alarms / alarms[-1]
    # Points at even steps along the ROC curve.
    travelled = recall + alarm_rate
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], points)))
    return Curves(
        label=label,
        roc_auc=measures.area_under_roc(inside, outside)[0],
        average_precision=measures.area_under_precision(inside, outside)[0],
        false_positive_rate=tuple(alarm_rate[kept].round(5).tolist()),
        recall=tuple(recall[kept].round(5).tolist()),
        precision=tuple((found / (found + alarms))[kept].round(5).tolist()),
    )


def _calibration(scored: Scored, clusters: Array | None) -> Calibration:
    rows = len(scored.actual)
    claimed = scored.predicted if scored.positive is None else np.full(rows, scored.positive)
    probabilities, happened = (
        scored.class_probabilities[np.arange(rows), claimed],
        scored.actual == claimed,
    )
    count = int(np.clip(rows // _ROWS_PER_BIN, 2, _MOST_BINS))
    # Equal steps of probability: equal shares of rows would hide a rare class in one bin.
    bins = np.unique(
        np.minimum((probabilities * count).astype(int), count - 1), return_inverse=True
    )[1]
    sizes, expected, observed = (np.bincount(bins, w) for w in (None, probabilities, happened))
    effects = [
        _effect_among(happened - probabilities, bins == b, clusters) for b in range(len(sizes))
    ]
    # One more unit of variance keeps a bin of near-certain rows from deciding the test alone.
    variances = (np.bincount(bins, probabilities * (1 - probabilities)) + 1) * effects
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
        mean_gap=np.abs(observed - expected).sum() / rows,
        p_value=chdtrc(len(sizes), ((observed - expected) ** 2 / variances).sum()),
    )


def _thresholds(scored: Scored) -> tuple[Threshold, ...]:
    if scored.positive is None:
        return ()
    probabilities, members = (
        scored.class_probabilities[:, scored.positive],
        scored.actual == scored.positive,
    )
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
