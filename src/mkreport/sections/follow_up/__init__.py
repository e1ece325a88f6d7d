"""The risk over the time of follow-up, in groups of predicted risk."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(25, "How the risk builds up", needs=("follow_up",))
