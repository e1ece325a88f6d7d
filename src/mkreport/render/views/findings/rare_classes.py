from dataclasses import dataclass

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import RareClasses
from mkreport.results.report import Results

_MOST_NAMED = 5


@dataclass(frozen=True)
class Rarest:
    # Each class with its rows.
    named: tuple[tuple[str, int], ...]
    unnamed: int
    most_rows: int


def view(finding: RareClasses, results: Results, words: Vocabulary) -> Rarest:
    sizes = tuple(zip(finding.classes, finding.counts, strict=True))
    return Rarest(sizes[:_MOST_NAMED], len(sizes[_MOST_NAMED:]), finding.counts[-1])
