"""Which fault a classifier's probabilities are given, from the ratios alone."""

import pytest

from mkreport.record import Score
from mkreport.sections.fit.checks import fault_of
from mkreport.sections.fit.record import Calibration, CalibrationBin


@pytest.mark.parametrize(
    ("expected", "observed", "slope", "fault"),
    [
        (0.3, 0.3, 1, None),
        (0.3, 0.3, 0.5, "too_extreme"),
        (0.3, 0.3, 2, "too_timid"),
        (0.02, 0.04, 1, "level"),
        # The same doubled risk, seen from the commoner class.
        (0.98, 0.96, 1, "level"),
    ],
)
def test_each_fault_has_its_name(expected, observed, slope, fault):
    def precise(value):
        return Score(value=value, low=value - 0.001, high=value + 0.001)

    only = CalibrationBin(rows=10_000, predicted=expected, observed=observed, low=0, high=1)
    calibration = Calibration(
        bins=(only,),
        mean_gap=abs(observed - expected),
        p_value=0.5,
        observed_expected=precise(observed / expected),
        slope=precise(slope),
    )
    assert fault_of(calibration) == fault
