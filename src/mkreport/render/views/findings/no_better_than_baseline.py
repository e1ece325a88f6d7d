from dataclasses import dataclass

from mkreport.catalog.metrics import METRICS, Metric
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import NoBetterThanBaseline
from mkreport.results.report import Results

_METRIC_OF_MERIT = {"ordering": "roc_auc", "pattern": "explained_variance"}


@dataclass(frozen=True)
class NoGain:
    metric: Metric
    own_score: str
    baseline_score: str
    # On the metric that shows what the model does get right.
    merit_score: str | None


def view(finding: NoBetterThanBaseline, results: Results, words: Vocabulary) -> NoGain:
    comparison, key = results.comparison, _METRIC_OF_MERIT.get(finding.merit or "", "")
    merit = results.score(finding.model, key, comparison.stage)
    return NoGain(
        METRICS[comparison.metric],
        *words.apart(comparison.metric, finding.score, finding.baseline_score),
        merit_score=words.score(key, merit.value) if merit else None,
    )
