"""The fixed layouts of page one and of the brief. `document/fitting.py` picks among them."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Layout:
    # How many findings page one writes out. It points to the others.
    findings: int = 4
    # "moved" is to the comparison section.
    chart: Literal["roomy", "compact", "moved"] = "roomy"
    is_dense: bool = False
    has_small_type: bool = False
    explains_passed_gates: bool = True
    has_drivers: bool = True
    # False where what follows runs on from page one.
    turns_page: bool = True
    # The brief's second page.
    has_gains: bool = True
    explains_rule: bool = True
    effects: Literal["plots", "sentences", "none"] = "plots"
    further_findings: Literal["whole", "without_advice", "titles"] = "whole"

    def tightened(self) -> "Layout":
        """The same words, with less space around them and a smaller chart."""
        chart = "compact" if self.chart == "roomy" else self.chart
        return replace(self, is_dense=True, chart=chart)


FULL = Layout()
CROWDED = Layout(chart="moved", is_dense=True, explains_passed_gates=False)
# From the fullest to the barest. Each gives up what a reader misses least.
FIRST_PAGES = (
    FULL,
    FULL.tightened(),
    *(replace(CROWDED, findings=count) for count in reversed(range(FULL.findings + 1))),
    replace(CROWDED, findings=0, has_drivers=False),
)


def second_pages(layout: Layout) -> list[Layout]:
    """The same for the brief, after a page one in this layout. No step leaves out a warning."""
    short = replace(layout, has_gains=False, explains_rule=False)
    return [
        layout,
        replace(layout, has_gains=False),
        short,
        replace(layout, has_gains=False, effects="sentences"),
        replace(short, effects="sentences"),
        replace(short, effects="none", further_findings="without_advice"),
        replace(short, effects="none", further_findings="titles"),
    ]
