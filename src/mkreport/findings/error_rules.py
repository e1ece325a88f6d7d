"""Checks on one model's errors. A rule returns its findings, or None where it does not apply."""

from mkreport.results import findings as found
from mkreport.results.fit import ClassificationFit, RegressionFit
from mkreport.results.report import Results

# These checks run on every report, so chance alone must rarely trip them.
STRICT_P_VALUE = 0.001
CONCENTRATED_SHARE = 1 / 3
FEWEST_ROWS_FOR_CONCENTRATION = 30
BIAS_SHARE = 0.05
GROWTH_RATIO = 1.5
CALIBRATION_GAP = 0.05
SEGMENT_P_VALUE = 0.05
SEGMENT_RATIO = 1.2
_EXACT_R2 = 1 - 1e-9


def _inexact_regression(results: Results) -> RegressionFit | None:
    """An exact fit leaves only rounding errors, whose patterns mean nothing."""
    fit = results.fit
    if isinstance(fit, RegressionFit) and (fit.worst.scores_with["r2"] or 0) < _EXACT_R2:
        return fit
    return None


def concentrated_errors(results: Results) -> list[found.ConcentratedErrors] | None:
    fit = _inexact_regression(results)
    if fit is None or fit.rows < FEWEST_ROWS_FOR_CONCENTRATION:
        return None
    rows, share = fit.worst.rows, fit.worst.share_of_squared_error
    if share < CONCENTRATED_SHARE:
        return []
    return [found.ConcentratedErrors(model=results.examined, rows=rows, share=share)]


def systematic_bias(results: Results) -> list[found.SystematicBias] | None:
    fit = _inexact_regression(results)
    if fit is None:
        return None
    if fit.bias_share < BIAS_SHARE or fit.mean_residual_p_value >= STRICT_P_VALUE:
        return []
    return [
        found.SystematicBias(
            model=results.examined, mean_residual=fit.mean_residual, share=fit.bias_share
        )
    ]


def growing_errors(results: Results) -> list[found.GrowingErrors] | None:
    fit = _inexact_regression(results)
    if fit is None or fit.growth is None:
        return None
    growth = fit.growth
    thirds = (growth.mae_lowest_third, growth.mae_highest_third)
    smaller, larger = thirds if growth.correlation > 0 else reversed(thirds)
    if growth.p_value >= STRICT_P_VALUE or larger < GROWTH_RATIO * smaller:
        return []
    return [
        found.GrowingErrors(
            model=results.examined,
            mae_lowest_third=growth.mae_lowest_third,
            mae_highest_third=growth.mae_highest_third,
        )
    ]


def poor_calibration(results: Results) -> list[found.PoorCalibration] | None:
    if not isinstance(results.fit, ClassificationFit) or results.fit.calibration is None:
        return None
    calibration = results.fit.calibration
    if calibration.mean_gap < CALIBRATION_GAP or calibration.p_value >= STRICT_P_VALUE:
        return []
    worst = max(calibration.bins, key=lambda b: b.rows * abs(b.predicted - b.observed))
    return [
        found.PoorCalibration(
            model=results.examined,
            mean_gap=calibration.mean_gap,
            predicted=worst.predicted,
            observed=worst.observed,
        )
    ]


def weak_segment(results: Results) -> list[found.WeakSegment] | None:
    groups = [(s.column, g) for s in results.segments for g in s.groups if g.p_value is not None]
    if not groups or (results.task == "regression" and _inexact_regression(results) is None):
        return None
    weak = [
        found.WeakSegment(
            column=column,
            level=group.level,
            rows=group.rows,
            loss=group.loss,
            loss_elsewhere=group.loss_elsewhere,
            p_value=group.p_value,
        )
        for column, group in groups
        if group.p_value is not None and group.loss_elsewhere is not None
        if group.p_value < SEGMENT_P_VALUE and group.loss >= SEGMENT_RATIO * group.loss_elsewhere
    ]
    return sorted(weak, key=lambda finding: finding.p_value)
