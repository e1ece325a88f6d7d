"""The report's sections. The modules of each are found in the folder of its key's name.

A section has those that it needs of `record.py`, `compute.py`, `checks.py`, `view.py` and
`figures.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class SectionEntry:
    heading: str
    # Paths in the results, such as "fit.gains". The section is left out when all are empty.
    needs: tuple[str, ...] = ()

    def applies_to(self, results: object) -> bool:
        return not self.needs or any(_found_at(path, results) for path in self.needs)


def _found_at(path: str, found: object) -> object:
    for field in path.split("."):
        found = getattr(found, field, None)
    return found


# In the default order.
SECTIONS = {
    "summary": SectionEntry("Summary"),
    "saved": SectionEntry("The saved model", needs=("saved",)),
    "changes": SectionEntry("What changed", needs=("changes",)),
    "prediction": SectionEntry("The new list", needs=("prediction",)),
    "series": SectionEntry("How the series was tested", needs=("series",)),
    "decision": SectionEntry("Which rows to act on", needs=("fit.gains", "decision")),
    "follow_up": SectionEntry("How the risk builds up", needs=("follow_up",)),
    "drivers": SectionEntry("What the predictions rest on", needs=("drivers",)),
    "fit": SectionEntry("Where the predictions go wrong"),
    "fairness": SectionEntry("How protected groups are treated", needs=("fairness",)),
    "stability": SectionEntry("Whether the data has moved", needs=("stability",)),
    "data": SectionEntry("The data"),
    "comparison": SectionEntry("How the models compare"),
    "details": SectionEntry("Further detail"),
    "tree": SectionEntry("The decision tree", needs=("pruning",)),
    "metrics": SectionEntry("The metrics, step by step"),
    "method": SectionEntry("Method and checks"),
}
if TYPE_CHECKING:
    Section = str
else:
    Section = Literal[tuple(SECTIONS)]


def modules_named(part: str) -> Iterator[tuple[str, ModuleType]]:
    """Each section that has a module of that name, such as "checks", with the module."""
    for key in SECTIONS:
        if find_spec(folder := f"{__name__}.{key}") and find_spec(f"{folder}.{part}"):
            yield key, import_module(f"{folder}.{part}")
