"""Each metric's formula, worked through on this data."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(100, "The metrics, step by step")
