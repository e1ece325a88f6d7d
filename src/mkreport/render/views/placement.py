"""Where each finding is written out: on page one if it is among the most serious, or else in
its own section."""

from collections.abc import Mapping
from dataclasses import dataclass

from mkreport.catalog import Section
from mkreport.findings.checks import CHECKS
from mkreport.render.views.outline import sections_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import Finding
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
    page_one_has_room: bool


def view(results: Results, words: Vocabulary) -> Placement:
    sections, crowding = sections_of(results), _crowding(results)
    room = max((3 if results.style.paper == "Letter" else 4) - crowding, 1)
    first = _urgent(results)[:room] if "summary" in sections else []
    rest = [finding for finding in results.findings if finding not in first]
    targets = {finding.code: finding for finding in reversed(rest)}
    elsewhere = tuple(Placed(finding, targets[finding.code] is finding) for finding in rest)
    return Placement(
        on_page_one=tuple(map(Placed, first)),
        elsewhere=elsewhere,
        by_section={
            key: tuple(p for p in elsewhere if CHECKS[p.finding.code].section == key)
            for key in sections
        },
        without_section=tuple(
            placed
            for placed in elsewhere
            if placed.finding.severity == "warning"
            and CHECKS[placed.finding.code].section not in sections
        ),
        page_one_has_room=crowding + len(first) < 2,
    )


def _crowding(results: Results) -> int:
    """How many findings' worth of page one is taken by what only some reports have."""
    extras = (
        results.changes is not None,
        len(results.description or "") > 300,
    )
    return (len(results.gates) + 2) // 4 + sum(extras)


def _urgent(results: Results) -> list[Finding]:
    warnings = [finding for finding in results.findings if finding.severity == "warning"]
    notes = [finding for finding in results.findings if finding.severity == "note"]
    urgent = warnings + [note for note in notes if CHECKS[note.code].as_note == "page_one"]
    return urgent or [note for note in notes if CHECKS[note.code].as_note == "page_one_if_calm"]
