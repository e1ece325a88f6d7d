"""One folder for each section of the report, which is found here by its name.

A folder has `view.py` and, as it needs them, `record.py`, `compute.py`, `checks.py` and
`figures.py`. Its `__init__.py` holds its `SECTION`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from types import ModuleType
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class SectionEntry:
    # By default, sections are shown in the order of these.
    position: int
    heading: str
    # Paths in the results, such as "fit.gains". The section is left out when all are empty.
    needs: tuple[str, ...] = ()

    def applies_to(self, results: object) -> bool:
        return not self.needs or any(_found_at(path, results) for path in self.needs)


def _found_at(path: str, found: object) -> object:
    for field in path.split("."):
        found = getattr(found, field, None)
    return found


_FOUND: dict[str, SectionEntry] = {
    folder.name: import_module(f"{__name__}.{folder.name}").SECTION
    for folder in iter_modules(__path__)
    if folder.ispkg
}
SECTIONS = dict(sorted(_FOUND.items(), key=lambda item: item[1].position))
if TYPE_CHECKING:
    Section = str
else:
    Section = Literal[tuple(SECTIONS)]


def modules_named(part: str) -> Iterator[tuple[str, ModuleType]]:
    """Each section that has a module of that name, such as "checks", with the module."""
    for key in SECTIONS:
        if find_spec(name := f"{__name__}.{key}.{part}"):
            yield key, import_module(name)
