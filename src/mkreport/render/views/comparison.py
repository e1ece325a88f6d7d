"""How the models compare: the ranking, and every model on every metric."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog.metrics import METRICS
from mkreport.catalog.models import BASELINE, BUILT_INS
from mkreport.findings.verdict import verdict_of
from mkreport.render.cells import Estimate
from mkreport.render.views.score_tables import ScoreTable, score_table
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results

# Why the recommended model is not the best one or, for "none_simpler", why it still is.
Preference = Literal["baseline_stands", "listed_earlier", "built_in", "simpler", "none_simpler"]


@dataclass(frozen=True)
class RankLine:
    model: str
    score: str
    behind: Estimate | None
    p_value: float | None
    standing: Literal["best", "tied", "worse"]
    is_chosen: bool
    is_recommended: bool


@dataclass(frozen=True)
class ComparisonView:
    metric: str
    metric_heading: str
    best: str
    chosen: str
    best_score: str
    # None when the baseline is itself the best.
    baseline_score: str | None
    preference: Preference | None
    ranking: tuple[RankLine, ...]
    cross_validated: ScoreTable | None
    test: ScoreTable | None
    in_sample: ScoreTable | None
    test_rows: int
    has_holdout: bool


def view(results: Results, words: Vocabulary) -> ComparisonView:
    comparison = results.comparison
    best, baseline = words.apart(
        comparison.metric, _value(comparison.best, results), _value(BASELINE, results)
    )
    in_doubt = verdict_of(results).in_doubt
    return ComparisonView(
        metric=METRICS[comparison.metric].label,
        metric_heading=words.metric_heading(comparison.metric),
        best=comparison.best,
        chosen=comparison.recommended,
        best_score=best,
        baseline_score=None if comparison.best == BASELINE else baseline,
        preference=_preference(results),
        ranking=tuple(_rank_line(model, in_doubt, results, words) for model in results.scores),
        cross_validated=score_table("cv", results, words),
        test=score_table("test", results, words),
        in_sample=score_table("train", results, words),
        test_rows=results.protocol.test_rows,
        has_holdout=results.protocol.has_holdout,
    )


def _value(model: str, results: Results) -> float:
    score = results.score(model, results.comparison.metric, results.comparison.stage)
    assert score is not None
    return score.value


def _preference(results: Results) -> Preference | None:
    best, chosen = results.comparison.best, results.comparison.recommended
    if best == BASELINE:
        return None
    if chosen == BASELINE:
        return "baseline_stands"
    if chosen == best:
        simplest = next(key for key in results.scores if key in (best, *results.comparison.tied))
        return None if simplest == best else "none_simpler"
    if results.models[chosen].kind not in BUILT_INS:
        return "listed_earlier"
    return "simpler" if results.models[best].kind in BUILT_INS else "built_in"


def _rank_line(model: str, in_doubt: bool, results: Results, words: Vocabulary) -> RankLine:
    comparison = results.comparison
    gap, behind = comparison.shortfalls.get(model), None
    if gap:
        value, *ends = words.shortfall(comparison.metric, gap)
        behind = Estimate(value, (ends[0], ends[1]) if ends else None)
    is_tied = model in comparison.tied
    return RankLine(
        model=words.model(model),
        score=words.score(comparison.metric, _value(model, results)),
        behind=behind,
        p_value=gap.p_value if gap else None,
        standing="best" if model == comparison.best else "tied" if is_tied else "worse",
        is_chosen=model == comparison.recommended,
        is_recommended=model == comparison.recommended and not in_doubt,
    )
