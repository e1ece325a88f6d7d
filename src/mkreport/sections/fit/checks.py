"""Checks on the examined model's errors, its calibration, and how it serves groups."""

from collections.abc import Sequence
from math import sqrt

from mkreport.record import Score
from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.fairness.record import UnequalTreatment
from mkreport.sections.fit.record import (
    Band,
    Calibration,
    CalibrationBin,
    CalibrationFault,
    Claim,
    ConcentratedErrors,
    CountFit,
    Experience,
    GrowingErrors,
    Neighbours,
    PoorCalibration,
    RatesOff,
    RegressionFit,
    RelatedNeighbours,
    SegmentGroup,
    SystematicBias,
    WeakSegment,
)
from mkreport.sections.summary.record import Trust

# These checks run on every report, so chance alone must rarely trip them.
STRICT_P_VALUE = 0.001
CONCENTRATED_SHARE = 1 / 3
FEWEST_ROWS_FOR_CONCENTRATION = 30
BIAS_SHARE = 0.05
# Ten blocks of related rows can seldom give the strict p-value, even for a bias this large.
LARGE_BIAS_SHARE, LARGE_BIAS_P_VALUE = 0.25, 0.01
GROWTH_RATIO = 1.5
SEGMENT_P_VALUE = 0.01
SEGMENT_RATIO = 1.2
# A second test of the same groups, so it is the stricter.
SEGMENT_AREA_GAP, SEGMENT_AREA_P_VALUE = 0.1, 0.005
NEIGHBOUR_CORRELATION = 0.3
# On few rows, chance alone gives such a correlation: it must also be this many standard errors.
NEIGHBOUR_STANDARD_ERRORS = 3
# Among independent rows the ratio is 1.5 or more.
NEIGHBOUR_ERROR_RATIO, FEWEST_PAIRS_FOR_RATIO = 0.9, 50
_NEVER = 1e-9
MEAN_GAP, GAP_P_VALUE = 0.05, 0.001
# A ratio is at fault when it is off by the first factor, and its whole interval by the second.
FAULTY_FACTOR, SURE_FACTOR = 1.25, 1.1
# Intervals must lie within this factor of 1 before the probabilities are vouched for.
VOUCHED_FACTOR = 1.5


def _inexact_regression(results: Results) -> RegressionFit | None:
    assert isinstance(results.fit, RegressionFit)
    return None if results.fit.is_exact else results.fit


@check(210)
def concentrated_errors(results: Results) -> list[ConcentratedErrors] | None:
    fit = _inexact_regression(results)
    if fit is None or fit.rows < FEWEST_ROWS_FOR_CONCENTRATION:
        return None
    rows, share = fit.worst.rows, fit.worst.share_of_squared_error
    if share < CONCENTRATED_SHARE:
        return []
    return [ConcentratedErrors(model=results.examined, rows=rows, share=share)]


@check(180)
def systematic_bias(results: Results) -> list[SystematicBias] | None:
    fit = _inexact_regression(results)
    if fit is None:
        return None
    needed = LARGE_BIAS_P_VALUE if fit.bias_share >= LARGE_BIAS_SHARE else STRICT_P_VALUE
    if fit.bias_share < BIAS_SHARE or fit.mean_residual_p_value >= needed:
        return []
    return [
        SystematicBias(
            model=results.examined, mean_residual=fit.mean_residual, share=fit.bias_share
        )
    ]


@check(340, as_note="page_one_if_calm")
def growing_errors(results: Results) -> list[GrowingErrors] | None:
    fit = _inexact_regression(results)
    if fit is None or fit.growth is None:
        return None
    growth = fit.growth
    thirds = (growth.mae_lowest_third, growth.mae_highest_third)
    smaller, larger = thirds if growth.correlation > 0 else reversed(thirds)
    if growth.p_value >= STRICT_P_VALUE or larger < GROWTH_RATIO * smaller:
        return []
    return [
        GrowingErrors(
            model=results.examined,
            mae_lowest_third=growth.mae_lowest_third,
            mae_highest_third=growth.mae_highest_third,
        )
    ]


@check(80)
def related_neighbours(results: Results) -> list[RelatedNeighbours] | None:
    if results.fit.is_exact or not results.fit.neighbours:
        return None
    for order in results.fit.neighbours:
        least = max(NEIGHBOUR_CORRELATION, NEIGHBOUR_STANDARD_ERRORS / sqrt(order.pairs))
        if order.correlation > least or (results.protocol.folds and _neighbours_beat_model(order)):
            return [
                RelatedNeighbours(
                    model=results.examined,
                    column=order.column,
                    evidence="errors" if order.correlation > least else "targets",
                    correlation=order.correlation,
                )
            ]
    return []


def _neighbours_beat_model(order: Neighbours) -> bool:
    """Whether a row's neighbours predict its target better than the model does."""
    ratio, has_pairs = order.error_ratio, order.pairs >= FEWEST_PAIRS_FOR_RATIO
    return has_pairs and ratio is not None and ratio < NEIGHBOUR_ERROR_RATIO


@check(190)
def poor_calibration(results: Results) -> list[PoorCalibration] | None:
    calibration = results.fit.calibration
    if calibration is None:
        return None
    fault = fault_of(calibration)
    if fault is None:
        return []
    worst = max(calibration.bins, key=_margins_off)
    predicted, observed = worst.predicted, worst.observed
    if fault == "level" and calibration.observed_expected:
        predicted = mean_probability(calibration)
        observed = predicted * calibration.observed_expected.value
    return [
        PoorCalibration(
            model=results.examined,
            mean_gap=calibration.mean_gap,
            predicted=predicted,
            observed=observed,
            fault=fault,
        )
    ]


@check(185)
def rates_off(results: Results) -> list[RatesOff]:
    """The broadest part of the rows whose count is clearly not the expected one."""
    fit, model = results.fit, results.examined
    assert isinstance(fit, CountFit)

    def worst(parts: Sequence[Experience], factor: float) -> Experience | None:
        off = (p for p in parts if not 1 / factor < p.ratio.value < factor)
        return min(
            (p for p in off if p.p_value < STRICT_P_VALUE), key=lambda p: p.p_value, default=None
        )

    if part := worst([fit.total], SURE_FACTOR):
        return [RatesOff(model=model, where="total", part=part)]
    if part := worst(fit.deciles, FAULTY_FACTOR):
        return [
            RatesOff(model=model, where="decile", decile=fit.deciles.index(part) + 1, part=part)
        ]
    part = worst(fit.levels, FAULTY_FACTOR)
    return [RatesOff(model=model, where="level", part=part)] if part else []


def _margins_off(part: CalibrationBin) -> float:
    """How far the probability lies from the rate, in margins of error."""
    end = part.high if part.predicted > part.observed else part.low
    return abs(part.predicted - part.observed) / (abs(end - part.observed) + _NEVER)


@check(200)
def weak_segment(results: Results) -> list[WeakSegment] | None:
    groups = [(s.column, g) for s in results.segments for g in s.groups]
    groups = [(column, g) for column, g in groups if g.p_value is not None or g.ranking]
    if not groups or results.fit.is_exact:
        return None
    weak = filter(None, (_weakness(column, group) for column, group in groups))
    return sorted(weak, key=lambda finding: finding.p_value)


def _weakness(column: str, group: SegmentGroup) -> WeakSegment | None:
    weak = WeakSegment(
        column=column,
        level=group.level,
        rows=group.rows,
        loss=group.loss,
        loss_elsewhere=group.loss_elsewhere,
        p_value=1.0 if group.p_value is None else group.p_value,
    )
    claim, ranking = group.claim, group.ranking
    if claim is None and group.loss is not None and group.loss_elsewhere is not None:
        is_worse = group.loss >= SEGMENT_RATIO * group.loss_elsewhere
        return weak if is_worse and weak.p_value < SEGMENT_P_VALUE else None
    if claim and claim.p_value < SEGMENT_P_VALUE and _is_off_by_itself(claim):
        return weak.model_copy(update={"claim": claim, "p_value": claim.p_value})
    if (
        ranking
        and ranking.p_value < SEGMENT_AREA_P_VALUE
        and ranking.roc_auc <= ranking.roc_auc_elsewhere - SEGMENT_AREA_GAP
    ):
        update = {"severity": "note", "ranking": ranking, "p_value": ranking.p_value}
        return weak.model_copy(update=update)
    return None


def _is_off_by_itself(claim: Claim) -> bool:
    """Probabilities that are as far off everywhere are the model's fault, not this group's."""

    def odds(share: float) -> float:
        return (share + _NEVER) / (1 - share + _NEVER)

    own = odds(claim.observed) / odds(claim.expected)
    beyond_rest = own * odds(claim.expected_elsewhere) / odds(claim.observed_elsewhere)
    if own > 1:
        return min(own, beyond_rest) >= SEGMENT_RATIO
    return max(own, beyond_rest) <= 1 / SEGMENT_RATIO


def fault_of(calibration: Calibration) -> CalibrationFault | None:
    level, slope = _rarer_outcome_ratio(calibration), calibration.slope
    if level and _is_off(level, FAULTY_FACTOR, SURE_FACTOR):
        return "level"
    if slope and _is_off(slope, FAULTY_FACTOR, SURE_FACTOR):
        return "too_extreme" if slope.value < 1 else "too_timid"
    if calibration.mean_gap >= MEAN_GAP and calibration.p_value < GAP_P_VALUE:
        return "gap"
    return None


def trust_in(calibration: Calibration, bands: Sequence[Band]) -> Trust:
    """One band that is off is a sign of a fault."""
    if fault_of(calibration):
        return "faulty"
    ratios = [ratio for ratio in (_rarer_outcome_ratio(calibration), calibration.slope) if ratio]
    is_off = any(band.is_off for band in bands) or any(_is_off(ratio, 1, 1) for ratio in ratios)
    if is_off or calibration.p_value < GAP_P_VALUE:
        return "slightly_off"
    narrow = all(
        (ratio.low or 0) >= 1 / VOUCHED_FACTOR and (ratio.high or 0) <= VOUCHED_FACTOR
        for ratio in ratios
    )
    return "sound" if narrow and calibration.mean_gap < MEAN_GAP else "unproven"


def mean_probability(calibration: Calibration) -> float:
    bins = calibration.bins
    return sum(b.rows * b.predicted for b in bins) / sum(b.rows for b in bins)


def _rarer_outcome_ratio(calibration: Calibration) -> Score | None:
    """Observed over expected: 96% against 98% is a risk of the other outcome that has doubled."""
    ratio, expected = calibration.observed_expected, mean_probability(calibration)
    if ratio is None or ratio.low is None or ratio.high is None or not 0.5 < expected < 1:
        return ratio
    value, low, high = (
        (1 - end * expected) / (1 - expected) for end in (ratio.value, ratio.high, ratio.low)
    )
    return Score(value=value, low=low, high=high)


def _is_off(ratio: Score, factor: float, sure_factor: float) -> bool:
    if ratio.low is None or ratio.high is None:
        return False
    if ratio.value > 1:
        return ratio.value >= factor and ratio.low > sure_factor
    return ratio.value <= 1 / factor and ratio.high < 1 / sure_factor


@check(160, section="fairness")
def unequal_treatment(results: Results) -> list[UnequalTreatment] | None:
    if not any(fairness.comparisons for fairness in results.fairness):
        return None
    return [
        UnequalTreatment(model=results.examined, column=fairness.column, gaps=large)
        for fairness in results.fairness
        if (large := tuple(filter(fairness.is_large, fairness.gaps)))
    ]
