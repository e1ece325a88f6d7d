"""What a model's reviewer checks. A rule returns its findings, or None where it does not apply."""

from math import sqrt

from mkreport.results import findings as found
from mkreport.results.fairness import Fairness, Gap
from mkreport.results.report import Results
from mkreport.results.scores import Supplied

# The four-fifths rule of thumb.
LEAST_RATIO = 0.8
STANDARD_ERRORS = 3
# A 95% interval this many times as wide has a tail of about one in two hundred.
_SURELY = 1.3


def is_large(gap: Gap, fairness: Fairness) -> bool:
    low, high = fairness.values_of(gap)
    if gap.measure != "mean_error":
        return low < LEAST_RATIO * high
    # Signed errors have no ratio, so their gap is set against the size of an error.
    sizes = [group.mae.value for i in gap.places if (group := fairness.groups[i]).mae]
    return high - low > (1 - LEAST_RATIO) * sum(sizes) / len(sizes)


def unequal_treatment(results: Results) -> list[found.UnequalTreatment] | None:
    if not any(fairness.comparisons for fairness in results.fairness):
        return None
    return [
        found.UnequalTreatment(model=results.examined, column=fairness.column, gaps=large)
        for fairness in results.fairness
        if (large := tuple(gap for gap in fairness.gaps if is_large(gap, fairness)))
    ]


def _supplied(results: Results, *holds: str) -> dict[str, Supplied]:
    given = {key: model.supplied for key, model in results.models.items() if model.supplied}
    return {key: supplied for key, supplied in given.items() if supplied.holds in holds}


def score_reversed(results: Results) -> list[found.ScoreReversed] | None:
    elsewhere = (key for key, model in results.models.items() if model.was_made_elsewhere)
    areas = {key: area for key in elsewhere if (area := results.score(key, "roc_auc"))}
    if not areas or results.data.positive is None:
        return None
    explained = {finding.model for finding in probability_of_predicted_class(results) or ()}
    return [
        found.ScoreReversed(model=key, roc_auc=area.value)
        for key, area in areas.items()
        if area.high is not None and area.value + _SURELY * (area.high - area.value) < 0.5
        if key not in explained
    ]


def probability_of_predicted_class(
    results: Results,
) -> list[found.ProbabilityOfPredictedClass] | None:
    data = results.data
    columns = {k: s for k, s in _supplied(results, "probabilities").items() if s.mean is not None}
    if not columns or data.positive is None:
        return None
    share = data.class_counts[data.classes.index(data.positive)] / data.rows_used
    raised = []
    for key, column in columns.items():
        assert column.lowest is not None and column.mean is not None
        # The true risks of a very common class are all over one half too, but they come true.
        promised = 1 - column.mean if column.is_reversed else column.mean
        noise = STANDARD_ERRORS * sqrt(promised * (1 - promised) / data.rows_used)
        if 0.5 <= column.lowest != column.highest and abs(promised - share) > noise:
            raised.append(found.ProbabilityOfPredictedClass(model=key, positive_share=share))
    return raised


def misread_models(results: Results) -> list[str]:
    """Those whose scores say nothing of them, because their values seem to mean something else."""
    raised = (*(score_reversed(results) or ()), *(probability_of_predicted_class(results) or ()))
    return [finding.model for finding in raised]


def class_never_seen(results: Results) -> list[found.ClassNeverSeen] | None:
    # One column of probabilities can name no third class.
    columns = {
        k: s for k, s in _supplied(results, "labels", "probabilities").items() if s.mean is None
    }
    if not columns:
        return None
    return [
        found.ClassNeverSeen(model=key, predictions=column.absent_classes)
        for key, column in columns.items()
        if column.absent_classes
    ]
