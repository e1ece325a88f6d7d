"""What a check is, and how they are all found and run.

A check is a function of the results, named for its finding's code and template. It returns its
findings, or None where it does not apply.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeVar

from mkreport.record import Check, Finding
from mkreport.results.report import Results
from mkreport.sections import Section, modules_named
from mkreport.tasks import TASKS

Rule = Callable[[Results], Sequence[Finding] | None]
# Page one takes warnings first. Of a note it may give the text, always or when it has nothing more
# urgent, or only a pointer, or nothing.
AsNote = Literal["page_one", "page_one_if_calm", "pointer", "section_only"]
_Rule = TypeVar("_Rule", bound=Rule)


@dataclass(frozen=True)
class CheckEntry:
    rule: Rule
    rank: int
    as_note: AsNote
    # Where the finding is written out, unless page one takes it.
    section: Section


_ENTRIES: list[CheckEntry] = []


def check(
    rank: int, as_note: AsNote = "pointer", section: Section = ""
) -> Callable[[_Rule], _Rule]:
    """Enter a rule as a check. The lower its rank, the more serious it is.

    Its section is by default that of the folder that the rule lies in.
    """

    def enter(rule: _Rule) -> _Rule:
        _ENTRIES.append(CheckEntry(rule, rank, as_note, section or rule.__module__.split(".")[2]))
        return rule

    return enter


@cache
def all_checks() -> dict[str, CheckEntry]:
    """By code, the most serious first."""
    list(modules_named("checks"))
    return {entry.rule.__name__: entry for entry in sorted(_ENTRIES, key=lambda e: e.rank)}


def with_findings(results: Results) -> Results:
    findings: list[Finding] = []
    checks = []
    for_other_tasks = {code for task in TASKS for code in task.checks} - results.kind.checks
    for code, entry in all_checks().items():
        raised = None if code in for_other_tasks else entry.rule(results)
        findings += raised or ()
        outcome: Literal["raised", "passed", "not_applicable"] = (
            "not_applicable" if raised is None else "raised" if raised else "passed"
        )
        checks.append(Check(code=code, outcome=outcome))
    findings.sort(key=lambda finding: finding.severity != "warning")
    return results.model_copy(update={"findings": tuple(findings), "checks": tuple(checks)})
