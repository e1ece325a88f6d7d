"""Checks on the scores. A rule returns its findings, or None where it does not apply."""

from typing import Literal

from mkreport.catalog import BASELINE, BUILT_INS, LAST_VALUE, SAVED, YARDSTICKS, Stage
from mkreport.metrics import METRICS
from mkreport.metrics.metric import change_between
from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.comparison.model_checks import misread_models
from mkreport.sections.comparison.record import (
    DisagreementCause,
    HoldoutDisagrees,
    HoldoutFavoursRival,
    MetricsDisagree,
    NearPerfect,
    NoBetterThanBaseline,
    NoBetterThanLastValue,
    Overfitting,
    SuspectedLeakage,
    Tie,
)
from mkreport.sections.summary.ranking import is_judged_by_ranking

NEAR_PERFECT_R2, SURELY_NEAR_PERFECT_R2 = 0.99, 0.98
NEAR_PERFECT_ACCURACY = 0.99
# Of the most important column's importance.
LEAK_IMPORTANCE = 0.1
# In R², or in the share of the baseline's error that the model removes.
OVERFITTING_GAP = 0.2
# The lower end of the interval must pass these.
USEFUL_AUC, USEFUL_VARIANCE = 0.55, 0.05
RIVAL_P_VALUE = 0.05
# Two-sided, for a question that has one side.
LAST_VALUE_P_VALUE = 0.1
# Of its cross-validated lead in ROC AUC over one half.
HOLDOUT_RANKING_KEPT = 1 / 3
DISAGREEMENT_MARGIN = 0.02
SMALL_DIVISOR = 0.25
SMALL_DIVISORS_SHARE = 0.25
_MOST_LEAKING_COLUMNS, _MOST_LEAKS_NAMED = 3, 5

_CAUSES: dict[str, DisagreementCause] = {
    "mape": "relative_errors",
    "mape_centered": "relative_errors",
    "mae": "large_errors",
    "medae": "large_errors",
    "explained_variance": "offset",
    "roc_auc": "ordering",
    "average_precision": "ordering",
    "log_loss": "confidence",
    **dict.fromkeys(("accuracy", "balanced_accuracy", "precision", "recall", "f1"), "threshold"),
}


def _value(results: Results, model: str, metric: str, stage: Stage | None = None) -> float | None:
    score = results.score(model, metric, stage or results.comparison.stage)
    return None if score is None else score.value


@check(20, as_note="page_one")
def suspected_leakage(results: Results) -> list[SuspectedLeakage] | None:
    if columns := [name for leak in results.plan.suspected for name in leak.columns]:
        return [SuspectedLeakage(evidence="plan", model=None, columns=tuple(columns), score=None)]
    was_searched = results.data.features and not results.saved
    if not (was_searched or "r2" in results.kind.metrics):
        return None
    scores = {m: r2 for m in results.ranked_models if (r2 := _near_perfect_r2(results, m))}
    # Where repeating the past does as well, the series is merely smooth.
    if not scores or not scores.keys().isdisjoint(YARDSTICKS):
        return []
    model = results.examined if results.examined in scores else next(iter(scores))
    importance = results.drivers.importance if results.drivers else None
    ranked = importance.ranked() if importance and model == results.examined else []
    leading = [entry for entry in ranked if entry.mean >= LEAK_IMPORTANCE * ranked[0].mean]
    columns = [column for entry in leading for column in entry.columns]
    if columns and set(columns) <= set(results.plan.kept):
        return []
    return [
        SuspectedLeakage(
            # Many columns can truly explain nearly everything.
            severity="note" if len(columns) > _MOST_LEAKING_COLUMNS else "warning",
            evidence="near_perfect",
            model=model,
            columns=tuple(columns[:_MOST_LEAKS_NAMED]),
            score=scores[model],
        )
    ]


def _near_perfect_r2(results: Results, model: str) -> float | None:
    """On a smooth problem, one of several flexible models can reach the mark by luck."""
    r2 = results.score(model, "r2", results.comparison.stage)
    if r2 is None or r2.value < NEAR_PERFECT_R2:
        return None
    kind = results.saved.kind if results.saved and model == SAVED else results.models[model].kind
    built_in = BUILT_INS.get(kind)
    is_unsure = r2.low is not None and r2.low < SURELY_NEAR_PERFECT_R2
    return None if built_in and not built_in.linear and is_unsure else r2.value


@check(320, as_note="page_one_if_calm")
def near_perfect(results: Results) -> list[NearPerfect] | None:
    if results.plan.suspected:
        return None
    model = results.examined
    if results.models[model].is_score:
        area = _value(results, model, "roc_auc") or 0
        near = NearPerfect(model=model, accuracy=None, roc_auc=area)
        return [near] if area >= NEAR_PERFECT_ACCURACY else []
    accuracy, balanced = (_value(results, model, m) or 0 for m in ("accuracy", "balanced_accuracy"))
    if min(accuracy, balanced) < NEAR_PERFECT_ACCURACY:
        return []
    return [NearPerfect(model=model, accuracy=accuracy)]


@check(50)
def no_better_than_baseline(results: Results) -> list[NoBetterThanBaseline] | None:
    if results.examined in misread_models(results):
        return None
    if results.comparison.beats_baseline:
        return []

    def surely_above(metric: str, floor: float) -> bool:
        score = results.score(results.examined, metric, results.comparison.stage)
        return score is not None and score.low is not None and score.low > floor

    merit: Literal["ordering", "pattern"] | None = None
    if surely_above("roc_auc", USEFUL_AUC):
        merit = "ordering"
    elif surely_above("explained_variance", USEFUL_VARIANCE):
        merit = "pattern"
    return [
        NoBetterThanBaseline(
            model=results.examined,
            score=results.compared_value(results.examined),
            baseline_score=results.compared_value(BASELINE),
            merit=merit,
        )
    ]


@check(60)
def no_better_than_last_value(results: Results) -> list[NoBetterThanLastValue] | None:
    lead, model = results.comparison.last_value, results.examined
    if lead is None:
        return None
    metric, score = METRICS[results.comparison.metric], results.compared_value(LAST_VALUE)
    # Where the target does not drift, the last value is only a noisier guess than the mean.
    drifts = metric.loss(score) < metric.loss(results.compared_value(BASELINE))
    if not drifts or (lead.value > 0 and lead.p_value < LAST_VALUE_P_VALUE):
        return []
    return [
        NoBetterThanLastValue(
            model=model,
            score=results.compared_value(model),
            last_value_score=score,
            is_behind=lead.value <= 0,
        )
    ]


@check(370, as_note="section_only")
def tie(results: Results) -> list[Tie] | None:
    comparison = results.comparison.deciding
    if comparison.recommended == BASELINE or len(results.ranked_models) < 3:
        return None
    return [Tie(best=comparison.best, models=comparison.tied)] if comparison.tied else []


@check(120)
def holdout_disagrees(results: Results) -> list[HoldoutDisagrees] | None:
    model, metric = results.comparison.in_use, METRICS[results.comparison.metric]
    cv, test = (results.score(model, metric.key, stage) for stage in ("cv", "test"))
    baseline = results.score(BASELINE, metric.key, "test")
    if model == BASELINE or cv is None or test is None or baseline is None:
        return None
    beats_baseline = metric.loss(test.value) < metric.loss(baseline.value)
    if is_judged_by_ranking(results):
        area, promised = (_value(results, model, "roc_auc", stage) for stage in ("test", "cv"))
        beats_baseline |= (area or 0.5) - 0.5 > HOLDOUT_RANKING_KEPT * abs((promised or 0.5) - 0.5)
    if beats_baseline and change_between(cv, test, metric) != "worse":
        return []
    return [
        HoldoutDisagrees(
            cv_score=cv.value,
            test_score=test.value,
            baseline_test_score=baseline.value,
            beats_baseline=beats_baseline,
        )
    ]


@check(280, as_note="page_one")
def holdout_favours_rival(results: Results) -> list[HoldoutFavoursRival] | None:
    comparison = results.comparison
    # It sets the recommended model against its rivals, where the holdout has not ranked them.
    is_unranked = comparison.stage == "cv" and results.protocol.has_holdout
    if not (is_unranked and results.rivals and comparison.in_use == comparison.recommended):
        return None
    ahead = {k: s for k, s in comparison.holdout_shortfalls.items() if s.p_value < RIVAL_P_VALUE}
    if not ahead:
        return []
    model = max(ahead, key=lambda key: ahead[key].value)
    own, other = (_value(results, m, comparison.metric, "test") for m in (model, comparison.in_use))
    assert own is not None and other is not None
    p_value = ahead[model].p_value
    return [HoldoutFavoursRival(model=model, score=own, recommended_score=other, p_value=p_value)]


@check(330)
def overfitting(results: Results) -> list[Overfitting] | None:
    model = results.examined
    for metric in ("r2", "brier", "balanced_accuracy"):
        train, cv = (_value(results, model, metric, stage) for stage in ("train", "cv"))
        baseline = _value(results, BASELINE, metric, "train")
        if train is None or cv is None or baseline is None:
            continue
        perfect = 1.0 if METRICS[metric].higher_is_better else 0.0
        if (train - cv) / (perfect - baseline) < OVERFITTING_GAP:
            return []
        return [Overfitting(model=model, metric=metric, train_score=train, cv_score=cv)]
    return None


@check(350)
def metrics_disagree(results: Results) -> list[MetricsDisagree] | None:
    comparison, model = results.comparison, results.comparison.recommended
    if model == BASELINE or model != results.examined or comparison.by_ranking:
        return None
    contending = {comparison.best, *comparison.tied, *comparison.unstable}
    findings = []
    for key in results.scores[model][comparison.stage]:
        if METRICS[key].ideal is not None or METRICS[key].for_review:
            continue
        values = {other: _value(results, other, key) for other in results.ranked_models}
        losses = {m: METRICS[key].loss(value) for m, value in values.items() if value is not None}
        if key == "recall":
            losses.pop(BASELINE, None)  # always naming one class finds all of it
        if model not in losses or min(losses, key=losses.__getitem__) in contending:
            continue
        ahead = losses[model] - max(DISAGREEMENT_MARGIN * abs(losses[model]), _noise(results, key))
        score = results.score(model, key, comparison.stage)
        if _CAUSES.get(key) == "threshold" and score and score.high is not None:
            # A few rows either side of the threshold move these by more than the margin.
            ahead = min(ahead, METRICS[key].loss(score.high))
        preferred = [m for m in losses if m not in contending and losses[m] < ahead]
        if preferred:
            findings.append(_disagreement(results, key, sorted(preferred, key=losses.__getitem__)))
    return findings


def _noise(results: Results, metric: str) -> float:
    """Scores that are all but zero differ by rounding error alone."""
    return 1e-9 * abs(_value(results, BASELINE, metric) or 0.0)


def _disagreement(results: Results, metric: str, preferred: list[str]) -> MetricsDisagree:
    cause, usual_ranking = _CAUSES.get(metric, "emphasis"), results.comparison.metric
    if usual_ranking not in ("rmse", "mse", "r2", "brier"):
        cause = "emphasis"
    heavy = results.worked.denominators.get(metric)
    if (
        heavy
        and heavy.share >= SMALL_DIVISORS_SHARE
        and heavy.largest <= SMALL_DIVISOR * heavy.usual
    ):
        cause = "small_denominators"
    return MetricsDisagree(
        metric=metric,
        model=results.examined,
        preferred=tuple(preferred),
        cause=cause,
        denominators=heavy if cause == "small_denominators" else None,
    )
