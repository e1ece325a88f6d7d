from dataclasses import dataclass

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import CollinearFeatures
from mkreport.results.report import Results

# Stored inflation factors are capped here.
_EXACT_FROM = 1e6


@dataclass(frozen=True)
class Overlap:
    worst: str
    is_exact: bool


def view(finding: CollinearFeatures, results: Results, words: Vocabulary) -> Overlap:
    return Overlap(finding.columns[0], finding.highest_inflation >= _EXACT_FROM)
