from mkreport.render.views.fairness import Difference, difference_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import UnequalTreatment
from mkreport.results.report import Results


def view(finding: UnequalTreatment, results: Results, words: Vocabulary) -> Difference:
    fairness = next(each for each in results.fairness if each.column == finding.column)
    return difference_of(finding.gaps[0], fairness, results, words)
