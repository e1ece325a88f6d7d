"""Whether the columns and the score are distributed as they were."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(60, "Whether the data has moved", needs=("stability",))
