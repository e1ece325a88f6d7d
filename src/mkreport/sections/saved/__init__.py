"""The saved model that a report tests, or that made its list."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(8, "The saved model", needs=("saved",))
