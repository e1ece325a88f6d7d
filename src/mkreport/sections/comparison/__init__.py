"""How the models compare."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(70, "How the models compare")
