"""Whether a classifier's probabilities can be trusted: the one rule behind every such sentence."""

from typing import Literal

from mkreport.results.findings import CalibrationFault
from mkreport.results.fit import Calibration, ClassificationFit
from mkreport.results.report import Results
from mkreport.results.scores import Score

MEAN_GAP, GAP_P_VALUE = 0.05, 0.001
# A ratio is at fault when it is off by the first factor, and its whole interval by the second.
FAULTY_FACTOR, SURE_FACTOR = 1.25, 1.1
# Intervals must lie within this factor of 1 before the probabilities are vouched for.
VOUCHED_FACTOR = 1.5

Trust = Literal["faulty", "slightly_off", "unproven", "sound"]


def calibration_in(results: Results) -> Calibration | None:
    return results.fit.calibration if isinstance(results.fit, ClassificationFit) else None


def fault_of(calibration: Calibration) -> CalibrationFault | None:
    level, slope = _rarer_outcome_ratio(calibration), calibration.slope
    if level and _is_off(level, FAULTY_FACTOR, SURE_FACTOR):
        return "level"
    if slope and _is_off(slope, FAULTY_FACTOR, SURE_FACTOR):
        return "too_extreme" if slope.value < 1 else "too_timid"
    if calibration.mean_gap >= MEAN_GAP and calibration.p_value < GAP_P_VALUE:
        return "gap"
    return None


def trust_in(calibration: Calibration) -> Trust:
    if fault_of(calibration):
        return "faulty"
    ratios = [ratio for ratio in (_rarer_outcome_ratio(calibration), calibration.slope) if ratio]
    if calibration.p_value < GAP_P_VALUE or any(_is_off(ratio, 1, 1) for ratio in ratios):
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
