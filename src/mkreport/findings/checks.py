"""Run every rule. A rule's name is its finding's code, and the name of its template."""

from collections.abc import Callable, Sequence
from typing import Literal

from mkreport.findings import data_rules, error_rules, score_rules
from mkreport.results.findings import Check, Finding
from mkreport.results.report import Results

# Most serious first.
RULES: tuple[Callable[[Results], Sequence[Finding] | None], ...] = (
    score_rules.suspected_leakage,
    score_rules.no_better_than_baseline,
    score_rules.changed_since_last,
    score_rules.holdout_disagrees,
    data_rules.missing_value_code,
    data_rules.groups_ignored,
    score_rules.model_failed,
    error_rules.systematic_bias,
    error_rules.weak_segment,
    error_rules.concentrated_errors,
    data_rules.few_rows,
    data_rules.imbalance,
    data_rules.rare_classes,
    data_rules.duplicate_rows,
    error_rules.poor_calibration,
    score_rules.unverified_predictions,
    score_rules.holdout_favours_rival,
    data_rules.time_order_ignored,
    score_rules.near_perfect,
    score_rules.overfitting,
    error_rules.growing_errors,
    score_rules.metrics_disagree,
    data_rules.collinear_features,
    score_rules.tie,
)


def with_findings(results: Results) -> Results:
    findings: list[Finding] = []
    checks = []
    for rule in RULES:
        raised = rule(results)
        findings += raised or ()
        outcome: Literal["raised", "passed", "not_applicable"] = (
            "not_applicable" if raised is None else "raised" if raised else "passed"
        )
        checks.append(Check(code=rule.__name__, outcome=outcome))
    findings.sort(key=lambda finding: finding.severity != "warning")
    return results.model_copy(update={"findings": tuple(findings), "checks": tuple(checks)})
