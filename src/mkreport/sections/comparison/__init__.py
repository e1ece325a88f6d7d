"""How the models compare."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(82, "How the models compare")
