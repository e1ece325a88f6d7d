from dataclasses import dataclass

from mkreport.catalog.metrics import METRICS
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import MetricsDisagree
from mkreport.results.report import Results


@dataclass(frozen=True)
class Disagreement:
    ranking_metric: str
    # Each model that this metric prefers, with its score; best first.
    preferred: tuple[tuple[str, str], ...]
    own_score: str


def view(finding: MetricsDisagree, results: Results, words: Vocabulary) -> Disagreement:
    def stated(model: str) -> str:
        score = results.score(model, finding.metric, results.comparison.stage)
        assert score is not None
        return words.stated(finding.metric, score.value)

    return Disagreement(
        ranking_metric=METRICS[results.comparison.metric].label,
        preferred=tuple((model, stated(model)) for model in finding.preferred),
        own_score=stated(finding.model),
    )
