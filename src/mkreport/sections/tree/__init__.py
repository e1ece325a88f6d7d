"""The decision tree and its pruning."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(90, "The decision tree", needs=("pruning",))
