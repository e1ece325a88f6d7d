"""The findings that page one writes out, and its pointers to the rest."""

from dataclasses import dataclass

from mkreport.findings.checks import CHECKS
from mkreport.render.views.placement import Placed, Placement
from mkreport.results.findings import Severity
from mkreport.results.report import Results


@dataclass(frozen=True)
class Pointer:
    code: str
    # False for a note whose section is left out.
    has_link: bool


@dataclass(frozen=True)
class Cautions:
    written: tuple[Placed, ...]
    further_warnings: tuple[Pointer, ...]
    notes: tuple[Pointer, ...]
    has_warnings: bool
    checks_applied: int


def cautions_of(results: Results, placement: Placement) -> Cautions:
    further = _pointers(placement, "warning")
    has_warnings = any(finding.severity == "warning" for finding in results.findings)
    is_full = has_warnings and (len(placement.on_page_one) >= 3 or bool(further))
    return Cautions(
        written=placement.on_page_one,
        further_warnings=further,
        notes=() if is_full else tuple(p for p in _pointers(placement, "note") if p.has_link),
        has_warnings=has_warnings,
        checks_applied=sum(check.outcome != "not_applicable" for check in results.checks),
    )


def _pointers(placement: Placement, severity: Severity) -> tuple[Pointer, ...]:
    findings = (placed.finding for placed in placement.elsewhere)
    codes = dict.fromkeys(finding.code for finding in findings if finding.severity == severity)
    apart = {placed.finding.code for placed in placement.without_section}
    return tuple(
        Pointer(code, code in apart or CHECKS[code].section in placement.by_section)
        for code in codes
        if severity == "warning" or CHECKS[code].as_note != "section_only"
    )
