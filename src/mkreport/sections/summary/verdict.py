"""Which of the possible verdicts the results support. The words are in `templates/summary/`."""

from mkreport.catalog import BASELINE
from mkreport.metrics import METRICS
from mkreport.results.report import Results
from mkreport.sections.comparison.model_checks import misread_models
from mkreport.sections.comparison.record import HoldoutDisagrees, OutscoresItsClone
from mkreport.sections.data.record import MissingValueCode
from mkreport.sections.fit.checks import trust_in
from mkreport.sections.fit.record import CountFit
from mkreport.sections.summary.ranking import is_imbalanced, is_judged_by_ranking, top_decile
from mkreport.sections.summary.record import Judgements, Reason, Verdict
from mkreport.sections.summary.review import review_of

# The share of the baseline's error that a model must remove not to be called poor.
POOR_BELOW = {"r2": 0.25, "brier": 0.15, "balanced_accuracy": 0.25}
# A model that is judged by its ranking must reach one of these: ROC AUC, or lift in the top tenth.
POOR_ROC_AUC, POOR_LIFT = 0.7, 2
# For a count: the actual rate of the highest-rated tenth, over that of the lowest.
POOR_RATE_RATIO = 1.3
# A tied model "does about as well" only if it trails by no more than this share, both of the best
# model's gain over the baseline and of its error.
CLOSE_SHARE = 0.1
# An interval for R² that is wider than this supports no share in words.
VAGUE_R2 = 0.5
# R² is put in words by one of these shares, if it lies this near; otherwise it stays a figure.
NEAR_SHARE = 0.03
SHARES = {
    "fifth": 0.2,
    "quarter": 0.25,
    "third": 1 / 3,
    "two_fifths": 0.4,
    "half": 0.5,
    "three_fifths": 0.6,
    "two_thirds": 2 / 3,
    "three_quarters": 0.75,
    "four_fifths": 0.8,
    "nine_tenths": 0.9,
}
# Page one says so when more of the rows than this could not be used.
MANY_DROPPED = 0.05
NONE_BELOW, LITTLE_BELOW, NEARLY_ALL_FROM = 0.005, 0.17, 0.97


def with_verdict(results: Results) -> Results:
    """The checks must have run."""
    judged = {"verdict": _verdict(results), "judgements": _judgements(results)}
    return results.model_copy(update=judged)


def _verdict(results: Results) -> Verdict:
    model, reason = results.examined, _reason_to_distrust_scores(results)
    if reason is None and not results.comparison.beats_baseline:
        return Verdict(outcome="no_gain", model=model)
    if reason := reason or _reason_to_distrust_gain(results):
        return Verdict(outcome="withheld", model=model, reason=reason)
    return Verdict(outcome="poor" if _is_poor(results) else "use", model=model)


def _judgements(results: Results) -> Judgements:
    ranking, r2 = results.comparison.deciding, results.score(results.examined, "r2")
    contending = [key for key in results.rivals if key in (ranking.best, *ranking.tied)]
    close = _close(results, contending)
    calibration = results.fit.calibration
    trust = trust_in(calibration, results.fit.bands) if calibration else None
    return Judgements(
        explained=_explained(results),
        explained_is_vague=r2 is not None and (r2.high or 0) - (r2.low or 0) > VAGUE_R2,
        close=tuple(close),
        uncertain=tuple(key for key in contending if key not in close),
        drops_many_rows=results.data.rows_used < (1 - MANY_DROPPED) * results.data.rows_read,
        misread=tuple(misread_models(results)),
        is_imbalanced=is_imbalanced(results),
        by_ranking=is_judged_by_ranking(results),
        calibration=trust,
        review=review_of(results, trust),
    )


def _close(results: Results, contending: list[str]) -> list[str]:
    comparison = results.comparison.deciding
    behind = {key: difference.value for key, difference in comparison.shortfalls.items()}
    best = results.score(comparison.best, comparison.metric, comparison.stage)
    assert best is not None
    error = 1 - best.value if METRICS[comparison.metric].higher_is_better else best.value
    allowed = max(
        CLOSE_SHARE * min(behind.get(BASELINE, 0), error), behind.get(results.examined, 0)
    )
    return [key for key in contending if behind.get(key, 0) <= allowed]


def _reason_to_distrust_scores(results: Results) -> Reason | None:
    if any(f.code == "suspected_leakage" and f.severity == "warning" for f in results.findings):
        return "leak"
    if results.saved and results.saved.verdict.reason == "leak":
        return "leak"  # the test table has the same columns
    clones = (f for f in results.findings if isinstance(f, OutscoresItsClone))
    if any(finding.model == results.examined for finding in clones):
        return "in_sample"
    codes = (f for f in results.findings if isinstance(f, MissingValueCode) and f.value)
    if any(results.data.target in code.columns for code in codes):
        return "distorted"
    return "misread" if results.examined in misread_models(results) else None


def _reason_to_distrust_gain(results: Results) -> Reason | None:
    raised = {finding.code for finding in results.findings}
    # Whoever asks for shuffled folds has said that new rows will lie among these.
    mixes_rows = results.protocol.shuffles_rows or results.plan.split == "blocks"
    # A model that the user asks for is held to a series' yardstick too.
    is_asked = results.examined != results.comparison.recommended
    trails = is_asked and results.series and not results.series.beats_yardstick
    if "no_better_than_last_value" in raised or trails:
        return "no_better_than_last_value"
    if "related_neighbours" in raised and mixes_rows and not results.plan.split_given:
        return "related_rows"
    if any(isinstance(f, HoldoutDisagrees) and not f.beats_baseline for f in results.findings):
        return "unconfirmed"
    return None


def _is_poor(results: Results) -> bool:
    if results.kind.counts_events:
        fit = results.fit
        assert isinstance(fit, CountFit)
        # Even the true rates explain little of a rare event, so it is enough to set rates apart.
        d2 = results.score(results.examined, "d2")
        sets_apart = fit.deciles[-1].rate > POOR_RATE_RATIO * fit.deciles[0].rate
        return not (sets_apart or (d2 and d2.value >= POOR_BELOW["r2"]))
    area = results.score(results.examined, "roc_auc")
    if area and is_judged_by_ranking(results):
        top = top_decile(results, is_imbalanced(results))
        return area.value < POOR_ROC_AUC and (top is None or top.lift < POOR_LIFT)
    for key, least in POOR_BELOW.items():
        score, baseline = (results.score(model, key) for model in (results.examined, BASELINE))
        if score is not None and baseline is not None:
            start = 0.0 if key == "r2" else baseline.value
            room = float(METRICS[key].higher_is_better) - start
            return bool(room) and (score.value - start) / room < least
    return False


def _explained(results: Results) -> str | None:
    r2 = results.score(results.examined, "r2")
    if r2 is None:
        return None
    if r2.value < LITTLE_BELOW:
        return "none" if r2.value < NONE_BELOW else "little"
    if r2.value >= NEARLY_ALL_FROM:
        return "nearly_all"
    nearest = min(SHARES, key=lambda name: abs(SHARES[name] - r2.value))
    return nearest if abs(SHARES[nearest] - r2.value) <= NEAR_SHARE else "figure"
