"""The technical tables and figures of the body's sections, each from `templates/details/`."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(85, "Further detail")
