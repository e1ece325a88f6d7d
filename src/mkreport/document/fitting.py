"""Choose the fullest page one that is one page, and the fullest brief that is two."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mkreport.document.heights import height_of
from mkreport.render.layout import Layout, first_pages, second_pages
from mkreport.render.markup import Element, parsed
from mkreport.results.report import Results
from mkreport.sections.outline import sections_of, urgent

# Points between the top and bottom margins, less a line for what the estimate misses.
_HEIGHT = {"A4": 725 - 14, "Letter": 687 - 14}
# Kept free where text runs on from page one, since a block that cannot break moves whole.
_LOST_AT_A_BREAK = 90


@dataclass(frozen=True)
class Fit:
    room: Layout
    # False where even the barest brief is over two pages.
    is_within_limit: bool = True


def fitted(results: Results, opening_in: Callable[[Layout], str]) -> Fit:
    """`opening_in` gives the printed HTML of page one, or of a whole brief."""
    page = _HEIGHT[results.style.paper]

    def heights(room: Layout) -> tuple[float, float]:
        first, rest = split(parsed(opening_in(room)))
        return height_of(first, room.is_dense), height_of(rest)

    room = Layout(turns_page=False)
    if sections_of(results)[:1] == ["summary"]:
        findings = urgent(results)
        rooms = list(first_pages(len(findings), sum(f.severity == "warning" for f in findings)))
        # Where nothing fits, as under a long commentary, a full report need give nothing up.
        spilling = replace(rooms[-2 if results.style.brief else 0], turns_page=False)
        room = next((room for room in rooms if heights(room)[0] <= page), spilling)
    if not results.style.brief:
        return Fit(room)
    for room in second_pages(room):  # noqa: B020
        first, rest = heights(room)
        if first + rest + 30 <= page:
            return Fit(replace(room, turns_page=False))
        if rest <= (page if room.turns_page else 2 * page - first - _LOST_AT_A_BREAK):
            return Fit(room)
    return Fit(replace(room, turns_page=False), first + rest <= 2 * page - _LOST_AT_A_BREAK)


def split(page: Element) -> tuple[list[Element], list[Element]]:
    """The blocks up to the end of the summary, and those after it."""
    blocks = list(next(page.iter("main"), page.body))
    end = next((n for n, block in enumerate(blocks, 1) if block.get("id") == "summary"), 0)
    return blocks[:end], blocks[end:]
