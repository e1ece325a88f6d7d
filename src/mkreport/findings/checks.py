"""Run every rule. A rule's name is its finding's code, and the name of its template."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import Section
from mkreport.findings import (
    change_rules,
    data_rules,
    error_rules,
    model_rules,
    score_rules,
    validation_rules,
)
from mkreport.results.findings import Check, Finding
from mkreport.results.report import Results


@dataclass(frozen=True)
class CheckEntry:
    # It returns its findings, or None where it does not apply.
    rule: Callable[[Results], Sequence[Finding] | None]
    # Where the finding is written out, unless page one takes it.
    section: Section
    # Page one takes warnings first. Of a note it may give the text, always or when it has nothing
    # more urgent, or only a pointer, or nothing.
    as_note: Literal["page_one", "page_one_if_calm", "pointer", "section_only"] = "pointer"


# Most serious first.
_ENTRIES = (
    CheckEntry(model_rules.estimator_refitted, "comparison"),
    CheckEntry(score_rules.suspected_leakage, "comparison"),
    CheckEntry(validation_rules.probability_of_predicted_class, "comparison"),
    CheckEntry(validation_rules.score_reversed, "comparison"),
    CheckEntry(score_rules.no_better_than_baseline, "comparison"),
    CheckEntry(score_rules.no_better_than_last_value, "comparison"),
    CheckEntry(data_rules.missing_value_code, "data", as_note="page_one_if_calm"),
    CheckEntry(error_rules.related_neighbours, "fit"),
    CheckEntry(change_rules.data_changed, "changes"),
    CheckEntry(score_rules.changed_since_last, "changes"),
    CheckEntry(data_rules.rows_in_both_tables, "data"),
    CheckEntry(score_rules.holdout_disagrees, "comparison"),
    CheckEntry(data_rules.groups_ignored, "data", as_note="page_one"),
    CheckEntry(model_rules.model_failed, "comparison"),
    CheckEntry(model_rules.not_converged, "comparison"),
    CheckEntry(validation_rules.unequal_treatment, "fairness"),
    CheckEntry(validation_rules.class_never_seen, "comparison"),
    CheckEntry(error_rules.systematic_bias, "fit"),
    CheckEntry(error_rules.poor_calibration, "fit"),
    CheckEntry(error_rules.weak_segment, "fit"),
    CheckEntry(error_rules.concentrated_errors, "fit"),
    CheckEntry(data_rules.few_rows, "data"),
    CheckEntry(data_rules.imbalance, "data"),
    CheckEntry(data_rules.rare_classes, "data"),
    CheckEntry(data_rules.duplicate_rows, "data"),
    CheckEntry(model_rules.unverified_predictions, "comparison", as_note="page_one"),
    CheckEntry(change_rules.holdout_differs, "stability"),
    CheckEntry(score_rules.holdout_favours_rival, "comparison", as_note="page_one"),
    CheckEntry(data_rules.positive_class_guessed, "data", as_note="page_one"),
    CheckEntry(data_rules.time_order_ignored, "data", as_note="page_one"),
    CheckEntry(data_rules.ordered_target, "data", as_note="page_one"),
    CheckEntry(score_rules.near_perfect, "comparison", as_note="page_one_if_calm"),
    CheckEntry(score_rules.overfitting, "comparison"),
    CheckEntry(error_rules.growing_errors, "fit", as_note="page_one_if_calm"),
    CheckEntry(score_rules.metrics_disagree, "comparison"),
    CheckEntry(data_rules.collinear_features, "drivers"),
    CheckEntry(score_rules.tie, "comparison", as_note="section_only"),
)
CHECKS = {entry.rule.__name__: entry for entry in _ENTRIES}
RULES = tuple(entry.rule for entry in _ENTRIES)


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
