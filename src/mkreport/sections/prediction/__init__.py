"""The table of `--predict`: what acting on it should bring, and how it differs from training."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(15, "The new list", needs=("prediction",))
