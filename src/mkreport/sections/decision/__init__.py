"""Which rows to act on, and what that gains."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(20, "Which rows to act on", needs=("fit.gains", "decision"))
