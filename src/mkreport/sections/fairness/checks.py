"""Whether a disparity between protected groups is large."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.fairness.record import Disparity, Fairness, UnequalTreatment

# The four-fifths rule of thumb.
LEAST_RATIO = 0.8


def is_large(gap: Disparity, fairness: Fairness) -> bool:
    low, high = fairness.values_of(gap)
    if gap.measure != "mean_error":
        return low < fairness.least_ratio * high
    # Signed errors have no ratio, so their gap is set against the size of an error.
    sizes = [group.mae.value for i in gap.places if (group := fairness.groups[i]).mae]
    return high - low > (1 - fairness.least_ratio) * sum(sizes) / len(sizes)


@check(160)
def unequal_treatment(results: Results) -> list[UnequalTreatment] | None:
    if not any(fairness.comparisons for fairness in results.fairness):
        return None
    return [
        UnequalTreatment(model=results.examined, column=fairness.column, gaps=large)
        for fairness in results.fairness
        if (large := tuple(gap for gap in fairness.gaps if is_large(gap, fairness)))
    ]
