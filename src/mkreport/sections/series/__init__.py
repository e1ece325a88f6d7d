"""How a series was predicted through time, and how that compares with its yardstick."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(15, "How the series was tested", needs=("series",))
