"""Each simulation's table in docs/simulation.md."""

import sys

from scripts.manual import PAGES, with_rows


def write(heading, rows):
    """Only a run with no options writes, since the page describes the default trials."""
    if not sys.argv[1:]:
        page = PAGES["simulation.md"]
        page.write_text(with_rows(page.read_text("utf-8"), heading, rows), "utf-8")


def span(rates):
    """The lowest rate and the highest."""
    low, high = (f"{end(rates):.1%}" for end in (min, max))
    return low if low == high else f"{low} to {high}"
