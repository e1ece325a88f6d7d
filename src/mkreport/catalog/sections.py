"""A report's sections, one entry each, in their default order."""

from dataclasses import dataclass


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


SECTIONS = {
    "summary": SectionEntry("Summary"),
    "changes": SectionEntry("What changed", needs=("changes",)),
    "decision": SectionEntry("Which rows to act on", needs=("fit.gains", "decision")),
    "drivers": SectionEntry("What the predictions rest on", needs=("drivers",)),
    "fit": SectionEntry("Where the predictions go wrong"),
    "fairness": SectionEntry("How protected groups are treated", needs=("fairness",)),
    "stability": SectionEntry("Whether the data has moved", needs=("stability",)),
    "comparison": SectionEntry("How the models compare"),
    "data": SectionEntry("The data"),
    "tree": SectionEntry("The decision tree", needs=("pruning",)),
    "metrics": SectionEntry("The metrics, step by step"),
    "method": SectionEntry("Method and checks"),
}
