"""How the groups of each protected column are treated."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(50, "How protected groups are treated", needs=("fairness",))
