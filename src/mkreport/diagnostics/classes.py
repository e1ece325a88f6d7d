"""Diagnostics of a classifier's held-out predictions."""

import numpy as np

from mkreport.catalog import measures
from mkreport.catalog.measures import Scored
from mkreport.catalog.resamples import Array, Resamples
from mkreport.diagnostics.calibration import calibration_of
from mkreport.evaluation.scoring import Assessment
from mkreport.evaluation.uncertainty import design_effect_among, wilson
from mkreport.results.fit import ClassificationFit, ClassScores, Curves, Threshold
from mkreport.results.scores import Score

_THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_RARE_CLASS_THRESHOLDS = (0.01, 0.02, 0.05)
_POINTS_FOR_ALL_CURVES = 1_200
_MOST_POINTS_PER_CURVE = 200


def classification_fit(
    held_out: Assessment, labels: tuple[str, ...], clusters: Array | None
) -> ClassificationFit:
    scored = held_out.scored[0]
    size = scored.class_count
    confusion = np.bincount(scored.actual * size + scored.predicted, minlength=size**2)
    confusion = confusion.reshape(size, size)
    right = scored.actual == scored.predicted
    has_probabilities = scored.probabilities is not None
    ranked = measures.ranked_classes(scored) if scored.has_ranking else []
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
