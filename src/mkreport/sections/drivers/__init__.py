"""What the predictions rest on: importance, effects and coefficients."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(30, "What the predictions rest on", needs=("drivers",))
