"""A validation: how a two-class model that was made elsewhere fares in each area of a review."""

from mkreport.results.report import Results
from mkreport.sections.stability.record import LARGE_PSI, ColumnStability
from mkreport.sections.summary.record import Area, Outcome, Trust

# Under this ROC AUC, a Gini of 0.4, separation is weak.
WEAK_ROC_AUC = 0.7
_OF_TRUST: dict[Trust | None, Outcome] = {None: "untested", "faulty": "failed", "sound": "passed"}


def review_of(results: Results, trust: Trust | None) -> dict[Area, Outcome]:
    """Empty for any other job: a choice among the user's own models, or a priced decision."""
    # A saved model brings its prices to a test, but nobody can act on rows whose outcome is known.
    if results.decision and results.decision.net and (results.prediction or not results.saved):
        return {}
    theirs = [key for key, model in results.models.items() if model.was_made_elsewhere]
    is_singled_out = len(theirs) == 1 or results.comparison.used is not None
    if not (results.examined in theirs and is_singled_out and results.fit.bands):
        return {}
    return {
        "separation": _separation(results),
        "calibration": _OF_TRUST.get(trust, "doubtful"),
        "stability": _stability(results),
        "groups": _groups(results),
        "challenger": _challenger(results),
    }


def _separation(results: Results) -> Outcome:
    area = results.score(results.examined, "roc_auc")
    if area is None or area.low is None:
        return "untested"
    if area.low <= 0.5:
        return "failed"
    if results.saved and results.saved.fall_in("roc_auc"):
        return "doubtful"
    return "doubtful" if area.value < WEAK_ROC_AUC else "passed"


def compared_for_stability(results: Results) -> list[ColumnStability]:
    """A holdout that is drawn at random could not differ, so it is no test."""
    return [
        column
        for part in (results.stability.comparisons if results.stability else ())
        if part.between == "runs" or not results.protocol.holdout_is_random
        for column in part.compared
    ]


def _stability(results: Results) -> Outcome:
    if not (compared := compared_for_stability(results)):
        return "untested"
    moved = [column for column in compared if column.moved]
    if any(column.psi is None or column.psi >= LARGE_PSI for column in moved):
        return "failed"
    return "doubtful" if moved else "passed"


def _groups(results: Results) -> Outcome:
    if not any(fairness.comparisons for fairness in results.fairness):
        return "untested"
    if any(finding.code == "unequal_treatment" for finding in results.findings):
        return "failed"
    return "doubtful" if any(fairness.gaps for fairness in results.fairness) else "passed"


def _challenger(results: Results) -> Outcome:
    if not results.rivals:
        return "untested"
    ranking = results.comparison.deciding
    place = ranking.place_of(results.examined)
    if place == "worse" and ranking.best in results.rivals:
        return "failed"
    return "passed" if place in ("best", "tied") else "doubtful"
