"""The metrics of a classification, in the order of the report's tables."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from mkreport.metrics import measures, validation
from mkreport.metrics.measures import class_counts, ranked_classes, ranking
from mkreport.metrics.metric import Metric, Totals, by_scikit_learn
from mkreport.stats.resamples import Array, ratio
from mkreport.tasks.task import Predictions


def _by_class(scored: Predictions, key: str) -> Array:
    right, actual, predicted = (counts[0] for counts in class_counts(scored, scored.whole))
    return ratio(
        right, {"recall": actual, "precision": predicted, "f1": (actual + predicted) / 2}[key]
    )


def _areas(scored: Predictions, area: Callable[[Array, Array], Array]) -> Array:
    classes = ranked_classes(scored)
    return np.array([area(*ranking(scored, scored.whole, index))[0] for index in classes])


def _pairs(scored: Predictions) -> Totals:
    inside, outside = ranking(scored, scored.whole, *scored.task.reported_classes)
    in_order = (outside * (inside.cumsum() - inside / 2)).sum()
    return {"in_order": in_order, "pairs": inside.sum() * outside.sum()}


def _summed_precisions(scored: Predictions) -> Totals:
    inside, outside = ranking(scored, scored.whole, *scored.task.reported_classes)
    precisions = np.nan_to_num(ratio(inside.cumsum(), (inside + outside).cumsum()))
    return {"precision_at_positives": (inside * precisions).sum()}


def _macro(function: Any, scored: Predictions, occurring: Array | None = None) -> float:
    """Over the reported classes that occur: by default, as actual or as predicted."""
    sides = (scored.actual, scored.predicted) if occurring is None else (occurring,)
    labels = np.intersect1d(scored.task.reported_classes, [s[scored.weights > 0] for s in sides])
    settings = {"labels": labels, "average": "macro", "zero_division": 0}
    return float(
        function(scored.actual, scored.predicted, sample_weight=scored.weights, **settings)
    )


def _each_against_the_rest(function: Any, scored: Predictions) -> float:
    pairs = ((scored.actual == i, scored.ranks_for(i)) for i in ranked_classes(scored))
    return float(np.mean([function(*pair, sample_weight=scored.weights) for pair in pairs]))


def _ks_on_roc_curve(sk: Any, scored: Predictions) -> float:
    curve = sk.roc_curve(scored.actual == 1, scored.ranks_for(1), sample_weight=scored.weights)
    return float(np.abs(curve[1] - curve[0]).max())


def _on_probabilities(function: Any, scored: Predictions) -> float:
    settings = {"labels": np.arange(len(scored.task.classes)), "sample_weight": scored.weights}
    return float(function(scored.actual, scored.class_probabilities, **settings))


CLASSIFICATION_METRICS = (
    Metric(
        key="accuracy",
        label="Accuracy",
        higher_is_better=True,
        formula=r"\mathrm{Accuracy} = \frac{1}{N}\sum_k \mathrm{TP}_k",
        measure=measures.accuracy,
        from_totals=lambda t: t["right"] / t["rows"],
        scikit_learn=by_scikit_learn("accuracy_score"),
        unit="percent",
        bounds=(0, 1),
        trials=Predictions.effective_rows,
    ),
    Metric(
        key="balanced_accuracy",
        label="Balanced accuracy",
        higher_is_better=True,
        formula=(
            r"\mathrm{BA} = \frac{1}{K}\sum_k \frac{\mathrm{TP}_k}{\mathrm{TP}_k + \mathrm{FN}_k}"
        ),
        measure=measures.balanced_accuracy,
        per_class=lambda s: _by_class(s, "recall"),
        scikit_learn=by_scikit_learn("balanced_accuracy_score"),
        unit="percent",
        bounds=(0, 1),
        trials=measures.balanced_rows,
    ),
    Metric(
        key="precision",
        label="Precision",
        higher_is_better=True,
        formula=r"\mathrm{Precision} = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FP}}",
        measure=measures.precision,
        from_totals=lambda t: t["tp"] / (t["tp"] + t["fp"]),
        per_class=lambda s: _by_class(s, "precision"),
        scikit_learn=lambda sk, s: _macro(sk.precision_score, s),
        unit="percent",
        bounds=(0, 1),
        undefined="class_never_predicted",
        trials=measures.predicted_rows,
    ),
    Metric(
        key="recall",
        label="Recall",
        higher_is_better=True,
        formula=r"\mathrm{Recall} = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FN}}",
        measure=measures.recall,
        from_totals=lambda t: t["tp"] / (t["tp"] + t["fn"]),
        per_class=lambda s: _by_class(s, "recall"),
        scikit_learn=lambda sk, s: _macro(sk.recall_score, s, s.actual),
        unit="percent",
        bounds=(0, 1),
        undefined="class_absent",
        trials=measures.actual_rows,
    ),
    Metric(
        key="f1",
        label="F1",
        higher_is_better=True,
        formula=r"F_1 = \frac{2\,\mathrm{TP}}{2\,\mathrm{TP} + \mathrm{FP} + \mathrm{FN}}",
        measure=measures.f1,
        from_totals=lambda t: 2 * t["tp"] / (2 * t["tp"] + t["fp"] + t["fn"]),
        per_class=lambda s: _by_class(s, "f1"),
        scikit_learn=lambda sk, s: _macro(sk.f1_score, s),
        bounds=(0, 1),
        undefined="class_absent",
        trials=measures.actual_and_predicted_rows,
    ),
    Metric(
        key="roc_auc",
        label="ROC AUC",
        higher_is_better=True,
        formula=r"\mathrm{AUC} = \frac{\text{pairs in the right order}}{\text{all pairs}}",
        measure=measures.roc_auc,
        from_totals=lambda t: t["in_order"] / t["pairs"],
        totals=_pairs,
        per_class=lambda s: _areas(s, measures.area_under_roc),
        scikit_learn=lambda sk, s: _each_against_the_rest(sk.roc_auc_score, s),
        bounds=(0, 1),
        undefined="class_absent",
        needs="ranking",
        uses_order=True,
        trials=lambda s: s.task.ranking_trials(s),
    ),
    Metric(
        key="gini",
        label="Gini",
        higher_is_better=True,
        formula=r"\mathrm{Gini} = 2\,\mathrm{AUC} - 1",
        measure=validation.gini,
        from_totals=lambda t: 2 * t["in_order"] / t["pairs"] - 1,
        totals=_pairs,
        scikit_learn=lambda sk, s: 2 * _each_against_the_rest(sk.roc_auc_score, s) - 1,
        bounds=(-1, 1),
        undefined="class_absent",
        needs="ranking",
        on_request=True,
        for_review=True,
        uses_order=True,
        trials=lambda s: s.task.ranking_trials(s),
    ),
    Metric(
        key="ks",
        label="KS",
        higher_is_better=True,
        formula=r"\mathrm{KS} = \max_t\,|A(t) - B(t)|",
        measure=validation.ks,
        from_totals=lambda t: abs(t["cases_above"] / t["cases"] - t["others_above"] / t["others"]),
        totals=validation.widest_distance,
        scikit_learn=_ks_on_roc_curve,
        bounds=(0, 1),
        undefined="class_absent",
        needs="ranking",
        on_request=True,
        for_review=True,
        uses_order=True,
        least_interval=validation.ks_interval,
    ),
    Metric(
        key="average_precision",
        label="Average precision",
        higher_is_better=True,
        formula=r"\mathrm{AP} = \sum_t (R_t - R_{t-1})\,P_t",
        measure=measures.average_precision,
        from_totals=lambda t: t["precision_at_positives"] / t["cases"],
        totals=_summed_precisions,
        per_class=lambda s: _areas(s, measures.area_under_precision),
        scikit_learn=lambda sk, s: _each_against_the_rest(sk.average_precision_score, s),
        bounds=(0, 1),
        undefined="class_absent",
        needs="ranking",
        uses_order=True,
        trials=Predictions.effective_rows,
    ),
    Metric(
        key="log_loss",
        label="Log loss",
        higher_is_better=False,
        formula=r"\text{Log loss} = -\frac{1}{N}\sum_i \ln q_{i,\,y_i}",
        measure=measures.log_loss,
        from_totals=lambda t: t["log"] / t["rows"],
        scikit_learn=lambda sk, s: _on_probabilities(sk.log_loss, s),
        needs="probabilities",
        averages_errors=True,
    ),
    Metric(
        key="brier",
        label="Brier score",
        higher_is_better=False,
        formula=r"\mathrm{Brier} = \frac{c}{N}\sum_i \sum_k (o_{ik} - q_{ik})^2",
        measure=measures.brier,
        from_totals=lambda t: t["brier"] / t["rows"],
        scikit_learn=lambda sk, s: _on_probabilities(sk.brier_score_loss, s),
        bounds=(0, 2),
        ceiling=lambda s: 2 * s.task.loss_scale,
        needs="probabilities",
        averages_errors=True,
    ),
    Metric(
        key="observed_expected",
        label="Observed / expected",
        higher_is_better=False,
        ideal=1,
        formula=r"\mathrm{O/E} = \frac{\sum_i o_i}{\sum_i q_i}",
        measure=validation.observed_expected,
        from_totals=lambda t: t["observed"] / t["expected"],
        totals=validation.observed_and_expected,
        needs="probabilities",
        on_request=True,
        least_interval=validation.observed_expected_interval,
    ),
    Metric(
        key="calibration_slope",
        label="Calibration slope",
        higher_is_better=False,
        ideal=1,
        formula=r"\mathrm{logit}\,P(o_i = 1) = a + b\;\mathrm{logit}\,q_i",
        measure=validation.calibration_slope,
        from_totals=lambda t: t["slope"],
        totals=lambda s: {"slope": validation.calibration_slope(s, s.whole)[0]},
        bounds=(-inf, inf),
        undefined="no_slope",
        needs="probabilities",
        on_request=True,
        least_interval=validation.calibration_slope_interval,
    ),
)
