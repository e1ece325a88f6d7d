"""What changed since the earlier run."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(10, "What changed", needs=("changes",))
