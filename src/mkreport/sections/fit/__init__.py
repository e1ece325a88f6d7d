"""Where the examined model's predictions go wrong."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(40, "Where the predictions go wrong")
