"""The rows and columns, and what was left out."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(80, "The data")
