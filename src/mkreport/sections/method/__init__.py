"""What ran, the checks, the versions and the credit."""

from mkreport.sections import SectionEntry

SECTION = SectionEntry(110, "Method and checks")
