"""Keep page one to one page, and a brief to two.

What the pages say is the same in every format, and HTML and Word are made without Pango, so a
rough count of lines chooses it. In a PDF, the real page count then chooses how tightly it is set.
"""

import base64
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from mkreport.render import fonts
from mkreport.render.layout import FIRST_PAGES, Layout, second_pages
from mkreport.render.markup import Element, blocks_in, classes_of, collapsed, parsed
from mkreport.render.pdf import Sheets
from mkreport.results.report import Results
from mkreport.sections.outline import sections_of

_LINES_PER_PAGE = {"A4": 50, "Letter": 47}
_EMS_PER_LINE, _POINTS_PER_LINE = 50, 14
# In lines: the space after a paragraph, and what is lost where text runs on to the next page.
_AFTER_A_PARAGRAPH, _LOST_AT_A_BREAK = 0.4, 6


@dataclass(frozen=True)
class Fit:
    layout: Layout
    # False where even the barest brief is over two pages.
    is_within_limit: bool = True


def fitted(results: Results, opening_in: Callable[[Layout], str]) -> Fit:
    """The fullest layout that fits. `opening_in` gives the printed page one, or the whole brief."""
    page = _LINES_PER_PAGE[results.style.paper]

    def lines(layout: Layout) -> tuple[float, float]:
        return _lines_of_summary_and_rest(opening_in(layout))

    first_page = Layout(turns_page=False)
    if sections_of(results)[:1] == ["summary"]:
        # Where nothing fits, as under a long commentary, a full report need give nothing up.
        spilling = replace(FIRST_PAGES[-2 if results.style.brief else 0], turns_page=False)
        first_page = next((each for each in FIRST_PAGES if lines(each)[0] <= page), spilling)
    if not results.style.brief:
        return Fit(first_page)
    for layout in second_pages(first_page):
        first, rest = lines(layout)
        fits_running_on = first + rest <= 2 * page - _LOST_AT_A_BREAK
        if first + rest < page - 2:
            return Fit(replace(layout, turns_page=False))
        if rest <= page if layout.turns_page else fits_running_on:
            return Fit(layout)
    return Fit(replace(layout, turns_page=False), fits_running_on)


def fitted_sheets(results: Results, layout: Layout, lay_out: Callable[[Layout], Sheets]) -> Sheets:
    """The PDF's pages, laid out again more tightly only if they overrun and that cures it."""

    def overruns(sheets: Sheets) -> bool:
        spills = layout.turns_page and sheets.last_page_of("summary") > 1
        return spills or (results.style.brief and len(sheets) > 2)

    loosest = lay_out(layout)
    if not overruns(loosest):
        return loosest
    tight = layout.tightened()
    tighter = (each for each in (tight, replace(tight, has_small_type=True)) if each != layout)
    return next((sheets for sheets in map(lay_out, tighter) if not overruns(sheets)), loosest)


def _lines_of_summary_and_rest(html: str) -> tuple[float, float]:
    page = parsed(html)
    blocks = list(next(page.iter("main"), page.body))
    end = next((n for n, block in enumerate(blocks, 1) if block.get("id") == "summary"), 0)
    lines = [_lines_in(block, _EMS_PER_LINE) for block in blocks]
    return sum(lines[:end]), sum(lines[end:])


def _lines_in(element: Element, ems: float) -> float:
    """About how many lines of body text the element takes, in a column this wide."""
    if element.tag == "tr":
        return _lines_of_text([element], ems)
    if "key-figures" in classes_of(element):  # side by side
        return max((_lines_in(figure, ems / len(element)) for figure in element), default=0)
    is_heading = element.tag in ("h1", "h2", "h3")
    return is_heading + sum(
        _lines_of_text(part, ems) if isinstance(part, list) else _lines_in(part, ems)
        for part in blocks_in(element)
    )


def _lines_of_text(nodes: Iterable[str | Element], ems: float) -> float:
    text, chart = "", 0.0
    for node in nodes:
        text += node if isinstance(node, str) else node.text_content()
        if not isinstance(node, str) and "chart" in classes_of(node):
            chart = max(chart, _points_tall(node) / _POINTS_PER_LINE)
    return math.ceil(fonts.width_of(collapsed(text).strip()) / ems) + chart + _AFTER_A_PARAGRAPH


def _points_tall(chart: Element) -> float:
    opening = base64.b64decode(chart.get("src", "").partition(",")[2][:600])
    found = re.search(rb' height="([\d.]+)pt"', opening)
    return float(found[1]) if found else 0
