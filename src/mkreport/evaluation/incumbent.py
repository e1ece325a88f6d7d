"""Keep the last run's model while it is a sound choice, so that a tie does not flip each week."""

from collections.abc import Mapping

from mkreport.catalog.metrics import METRICS
from mkreport.catalog.models import BASELINE
from mkreport.evaluation.comparison import compare
from mkreport.evaluation.scoring import Assessment
from mkreport.results.data import Data
from mkreport.results.report import Results
from mkreport.results.scores import Comparison
from mkreport.text import match_key


def incumbent_of(earlier: Results | None, data: Data) -> str | None:
    if earlier is None or match_key(earlier.data.target) != match_key(data.target):
        return None
    return earlier.comparison.recommended


def keeping(
    incumbent: str | None, comparison: Comparison, assessed: Mapping[str, Assessment], tries: int
) -> Comparison:
    """The usual rule takes the first sound model, so it is asked again with the incumbent first."""
    if incumbent is None or incumbent not in assessed:
        return comparison
    if incumbent in (BASELINE, comparison.recommended):
        return comparison
    reordered = {incumbent: assessed[incumbent], **assessed}
    again = compare(reordered, METRICS[comparison.metric], comparison.stage, tries)
    if again.recommended != incumbent:
        return comparison
    kept = {"recommended": incumbent}
    by_ranking = comparison.by_ranking.model_copy(update=kept) if comparison.by_ranking else None
    return comparison.model_copy(
        update={**kept, "by_ranking": by_ranking, "kept_instead_of": comparison.recommended}
    )
