"""Where each finding is written out: on page one if it is among the most serious, or else in
its own section."""

from collections.abc import Mapping
from dataclasses import dataclass

from mkreport.catalog import Section
from mkreport.findings.checks import CHECKS
from mkreport.render.views.outline import sections_of
from mkreport.render.views.room import Room
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import Finding, RelatedNeighbours
from mkreport.results.report import Results


@dataclass(frozen=True)
class Placed:
    finding: Finding
    # The first of its code beyond page one, to which page one links.
    is_link_target: bool = False


@dataclass(frozen=True)
class Placement:
    on_page_one: tuple[Placed, ...]
    elsewhere: tuple[Placed, ...]
    by_section: Mapping[Section, tuple[Placed, ...]]
    # A warning stays in the report even when the style leaves its section out.
    without_section: tuple[Placed, ...]


def view(results: Results, words: Vocabulary, room: Room) -> Placement:
    sections, pressing = sections_of(results), urgent(results)
    first = pressing[: room.findings] if "summary" in sections else []
    # A brief's sections hold no findings: they are together, after page one.
    homes = [] if results.style.brief else sections
    rest = [finding for finding in results.findings if finding not in first]
    targets = {finding.code: finding for finding in reversed(rest)}
    elsewhere = tuple(Placed(finding, targets[finding.code] is finding) for finding in rest)
    kept = [f for f in pressing if results.style.brief or f.severity == "warning"]
    return Placement(
        on_page_one=tuple(map(Placed, first)),
        elsewhere=elsewhere,
        by_section={
            key: tuple(p for p in elsewhere if CHECKS[p.finding.code].section == key)
            for key in homes
        },
        without_section=tuple(
            placed
            for placed in elsewhere
            if placed.finding in kept and CHECKS[placed.finding.code].section not in homes
        ),
    )


def urgent(results: Results) -> list[Finding]:
    """What page one writes out if it has the room."""
    warnings = [finding for finding in results.findings if finding.severity == "warning"]
    notes = [finding for finding in results.findings if finding.severity == "note"]
    if any(isinstance(f, RelatedNeighbours) and f.column for f in warnings):
        notes = [note for note in notes if note.code != "time_order_ignored"]  # the same advice
    first = warnings + [note for note in notes if CHECKS[note.code].as_note == "page_one"]
    return first or [note for note in notes if CHECKS[note.code].as_note == "page_one_if_calm"]
