"""How much page one shows, and the brief's second page. `render/fitting.py` picks what fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

_MOST_FINDINGS = 4
# The chart stays on page one only beside at least this many warnings in full.
_WARNINGS_BEFORE_CHART = 2


@dataclass(frozen=True)
class Layout:
    # How many findings page one writes out. It points to the others.
    findings: int = _MOST_FINDINGS
    # "moved" is to the comparison section.
    chart: Literal["roomy", "compact", "moved"] = "roomy"
    is_dense: bool = False
    explains_passed_gates: bool = True
    has_drivers: bool = True
    # False where what follows runs on from page one.
    turns_page: bool = True
    # The brief's second page.
    has_gains: bool = True
    explains_rule: bool = True
    effects: Literal["plots", "sentences", "none"] = "plots"
    further_findings: Literal["whole", "without_advice", "titles"] = "whole"


FULL = Layout()


def first_pages(findings: int, warnings: int) -> Iterator[Layout]:
    """From the fullest to the barest. Each gives up what a reader misses least."""
    most = min(findings, _MOST_FINDINGS)
    room = Layout(findings=most)
    yield room
    yield (room := replace(room, chart="compact"))
    yield (room := replace(room, is_dense=True))
    yield (room := replace(room, explains_passed_gates=False))
    for count in reversed(range(min(warnings, _WARNINGS_BEFORE_CHART), most)):
        yield replace(room, findings=count)
    yield Layout(findings=most, chart="moved")
    room = replace(room, chart="moved")
    yield replace(room, explains_passed_gates=True)
    for count in reversed(range(most + 1)):
        yield replace(room, findings=count)
    yield replace(room, findings=0, has_drivers=False)


def second_pages(room: Layout) -> Iterator[Layout]:
    """The same for the brief. No step leaves out a warning."""
    yield room
    yield replace(room, has_gains=False)
    yield replace(room, has_gains=False, explains_rule=False)
    yield replace(room, effects="sentences")
    yield (room := replace(room, has_gains=False, effects="sentences"))
    yield (room := replace(room, explains_rule=False))
    yield (room := replace(room, effects="none"))
    yield replace(room, further_findings="without_advice")
    yield replace(room, further_findings="titles")
