"""How the models compare: the ranking, and every model on every metric."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog.metrics import METRICS
from mkreport.catalog.models import BASELINE, BUILT_INS
from mkreport.findings.verdict import Place, place_of, verdict_of
from mkreport.render.cells import Estimate, estimate_of
from mkreport.render.views.score_tables import ScoreTable, score_table
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Standing

# Why the recommended model is not the best one or, for "none_simpler", why it still is.
Preference = Literal[
    "baseline_stands",
    "not_significant",
    "kept",
    "listed_earlier",
    "built_in",
    "simpler",
    "none_simpler",
]


@dataclass(frozen=True)
class RankLine:
    model: str
    score: str
    behind: Estimate | None
    p_value: float | None
    standing: Place
    is_chosen: bool
    is_recommended: bool


@dataclass(frozen=True)
class RankTable:
    key: str
    metric: str
    metric_heading: str
    lines: tuple[RankLine, ...]
    has_unstable: bool


@dataclass(frozen=True)
class ComparisonView:
    metric: str
    best: str
    chosen: str
    best_score: str
    # None when the baseline is itself the best.
    baseline_score: str | None
    preference: Preference | None
    ranking: RankTable
    # Where the recommendation rests on ROC AUC: that table, and the chosen model's score.
    by_area: RankTable | None
    chosen_area: Estimate | None
    has_last_value: bool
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
    by_area, area = (
        comparison.by_ranking,
        results.score(comparison.recommended, "roc_auc", comparison.stage),
    )
    return ComparisonView(
        metric=METRICS[comparison.metric].label,
        best=comparison.best,
        chosen=comparison.recommended,
        best_score=best,
        baseline_score=None if comparison.best == BASELINE else baseline,
        preference=_preference(results),
        ranking=_rank_table("ranking", comparison, results, words),
        by_area=_rank_table("ranking-by-area", by_area, results, words) if by_area else None,
        chosen_area=estimate_of("roc_auc", area, words) if by_area else None,
        has_last_value=comparison.last_value is not None,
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
    if results.comparison.by_ranking:
        return "not_significant"
    if chosen == BASELINE:
        return "baseline_stands"
    if results.comparison.kept_instead_of:
        return "kept"
    if chosen == best:
        simplest = next(key for key in results.scores if key in (best, *results.comparison.tied))
        return None if simplest == best else "none_simpler"
    if results.models[chosen].kind not in BUILT_INS:
        return "listed_earlier"
    return "simpler" if results.models[best].kind in BUILT_INS else "built_in"


def _rank_table(key: str, standing: Standing, results: Results, words: Vocabulary) -> RankTable:
    in_doubt = verdict_of(results).in_doubt

    def line(model: str, score: float) -> RankLine:
        gap, behind = standing.shortfalls.get(model), None
        if gap:
            value, *ends = words.shortfall(standing.metric, gap)
            behind = Estimate(value, (ends[0], ends[1]) if ends else None)
        is_chosen = model == results.comparison.recommended
        return RankLine(
            model=words.model(model),
            score=words.score(standing.metric, score),
            behind=behind,
            p_value=gap.p_value if gap else None,
            standing=place_of(model, standing),
            is_chosen=is_chosen,
            is_recommended=is_chosen and not in_doubt and standing is results.comparison.deciding,
        )

    scores = {m: results.score(m, standing.metric, standing.stage) for m in results.scores}
    return RankTable(
        key=key,
        metric=METRICS[standing.metric].label,
        metric_heading=words.metric_heading(standing.metric),
        lines=tuple(line(model, score.value) for model, score in scores.items() if score),
        has_unstable=bool(standing.unstable),
    )
