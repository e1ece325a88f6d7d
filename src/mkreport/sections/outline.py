"""Which sections a report has, in what order, and where each finding is written out."""

from dataclasses import dataclass
from itertools import takewhile

from markupsafe import Markup

from mkreport.record import Finding
from mkreport.render.layout import Layout
from mkreport.render.markup import commentary_html
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections import SECTIONS, Section
from mkreport.sections.checks import all_checks
from mkreport.sections.fit.record import RelatedNeighbours
from mkreport.sections.stability.view import may_have_moved

_IN_BRIEF = ("summary", "decision", "drivers")
_TECHNICAL = ("comparison", "details", "tree", "metrics", "method")
# The sections that have a template in `details/`.
_DETAILED = ("decision", "drivers", "fit")


@dataclass(frozen=True)
class Part:
    key: Section
    heading: str
    # The summary has none, nor has any part of a brief.
    number: int | None
    is_technical: bool
    opens_appendix: bool
    commentary: Markup | None
    # None where a brief keeps only the commentary.
    template: str | None


def sections_of(results: Results) -> list[Section]:
    if results.is_list_alone:
        return ["prediction", "saved"]
    wanted = list(dict.fromkeys(results.style.sections or _default_order(results)))
    if results.style.brief:
        wanted = [key for key in _IN_BRIEF if key in wanted or key == "summary"]
    if results.decision is None and results.judgements.review and not results.style.sections:
        # Its bands already say what the top of the ranking holds.
        wanted = [key for key in wanted if key != "decision" or key in results.style.commentary]
    return [key for key in wanted if SECTIONS[key].applies_to(results)]


def _default_order(results: Results) -> list[Section]:
    keys, pruning = list(SECTIONS), results.pruning
    if pruning and pruning.model == results.comparison.in_use:
        keys.remove("tree")
        keys.insert(keys.index("comparison"), "tree")
    if not may_have_moved(results) and "stability" not in results.style.commentary:
        keys.remove("stability")
    return keys


def _template(key: Section, results: Results, layout: Layout) -> str | None:
    if not results.style.brief or key == "summary" or results.is_list_alone:
        return f"sections/{key}.html"
    if key == "decision":
        has_content = results.decision is not None or (
            layout.has_gains and results.verdict.is_endorsed
        )
    else:
        # Without the full report beside them, a doubtful model's effects would mislead.
        has_effects = bool(results.drivers and results.drivers.effects)
        has_content = has_effects and layout.effects != "none" and results.verdict.is_endorsed
    return f"brief/{key}.html" if has_content else None


class Outline:
    def __init__(self, results: Results, words: Vocabulary, layout: Layout) -> None:
        keys, style = sections_of(results), results.style
        is_short = style.brief or results.is_list_alone
        numbered = [key for key in keys if key != "summary" and not is_short]
        numbers = {key: n for n, key in enumerate(numbered, 1)}
        appendix = list(takewhile(_TECHNICAL.__contains__, reversed(numbered)))
        first_technical = appendix[-1] if 0 < len(appendix) < len(numbered) else None
        parts = (
            Part(
                key,
                SECTIONS[key].heading,
                numbers.get(key),
                is_technical=first_technical is not None and key in appendix,
                opens_appendix=key == first_technical,
                commentary=commentary_html(text) if (text := style.commentary.get(key)) else None,
                template=_template(key, results, layout),
            )
            for key in keys
        )
        self.parts = [part for part in parts if part.template or part.commentary]
        # The lines of the contents, where None is the appendix's own.
        self.contents = [
            line for p in self.parts for line in ((None, p) if p.opens_appendix else (p,))
        ]
        # The sections whose details are shown: in the appendix or, without one, at their ends.
        self.detailed = [key for key in numbered if key in _DETAILED]
        self.has_contents, self.opens_with_summary = bool(numbers), keys[:1] == ["summary"]
        # A failed gate stays in the report even when the style leaves the summary out.
        self.shows_gates_apart = "summary" not in keys and not results.gates_hold
        self.has_long_title = len(words.title) > (36 if layout.is_dense else 52)


@dataclass(frozen=True)
class Placed:
    finding: Finding
    # The first of its code beyond page one, to which page one links.
    is_link_target: bool = False


class Placement:
    def __init__(self, results: Results, words: Vocabulary, layout: Layout) -> None:
        sections, pressing, checks = sections_of(results), _urgent(results), all_checks()
        first = pressing[: layout.findings] if "summary" in sections else []
        # A brief's sections hold no findings: they are together, after page one.
        homes = [] if results.style.brief else sections
        rest = [finding for finding in results.findings if finding not in first]
        targets = {finding.code: finding for finding in reversed(rest)}
        kept = [f for f in pressing if results.style.brief or f.severity == "warning"]
        self.on_page_one = list(map(Placed, first))
        self.elsewhere = [Placed(finding, targets[finding.code] is finding) for finding in rest]
        self.by_section = {
            key: [p for p in self.elsewhere if checks[p.finding.code].section == key]
            for key in homes
        }
        # A warning stays in the report even when the style leaves its section out.
        self.without_section = [
            placed
            for placed in self.elsewhere
            if placed.finding in kept and checks[placed.finding.code].section not in homes
        ]


def _urgent(results: Results) -> list[Finding]:
    """What page one writes out if it has the space."""
    warnings = [finding for finding in results.findings if finding.severity == "warning"]
    notes = [finding for finding in results.findings if finding.severity == "note"]
    if any(isinstance(f, RelatedNeighbours) and f.column for f in warnings):
        notes = [note for note in notes if note.code != "time_order_ignored"]  # the same advice
    first = warnings + [note for note in notes if all_checks()[note.code].as_note == "page_one"]
    return first or [
        note for note in notes if all_checks()[note.code].as_note == "page_one_if_calm"
    ]
