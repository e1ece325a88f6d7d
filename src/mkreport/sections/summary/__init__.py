"""Page one: the verdict, the key figures, the cautions and the gates."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(0, "Summary")
