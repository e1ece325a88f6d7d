"""Every model on every metric at one stage, split into as few tables as fit the page."""

import math
from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import BASELINE, BUILT_INS, Stage
from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.record import Undefined, UndefinedReason
from mkreport.render.cells import Estimate, estimate_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Place, Ranking
from mkreport.sections.comparison.record import MetricsDisagree, NoBetterThanBaseline

# The characters that fit beside the model's name on paper, and their share of the width.
_LINE_CHARACTERS = 92
_LINE_PERCENT = 78
_MOST_METRICS_PER_TABLE = 5
_NARROWEST_COLUMN = 17
_MOST_MODELS_ON_ONE_PAGE = 10
_CLEARLY_NEGATIVE_R2 = -0.05
_Column = dict[str, Estimate | None]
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
_METRIC_OF_MERIT = {"ordering": "roc_auc", "pattern": "explained_variance"}


@dataclass(frozen=True)
class Heading:
    text: str
    width: float


@dataclass(frozen=True)
class ScoreLine:
    model: str
    is_chosen: bool
    scores: tuple[Estimate | None, ...]


@dataclass(frozen=True)
class Part:
    headings: tuple[Heading, ...]
    lines: tuple[ScoreLine, ...]


@dataclass(frozen=True)
class UndefinedNote:
    reason: UndefinedReason
    metrics: tuple[str, ...]
    # Whether they have a column, with a dash for some model.
    are_shown: bool


@dataclass(frozen=True)
class ScoreTable:
    key: str
    parts: tuple[Part, ...]
    parts_are_short: bool
    line_count: int
    undefined: tuple[UndefinedNote, ...]
    baseline_auc_is_pooled: bool
    baseline_r2_is_negative: bool


def score_table(stage: Stage, results: Results, words: Vocabulary) -> ScoreTable | None:
    if stage not in results.scores[BASELINE]:
        return None
    models = [model for model, stages in results.scores.items() if stage in stages]
    columns = {
        metric: _column(metric, stage, results, words)
        for metric in METRICS
        if any(results.score(model, metric, stage) for model in models if model != BASELINE)
    }

    def part(widths: dict[str, int]) -> Part:
        tenths = {m: _LINE_PERCENT * 10 * w // sum(widths.values()) for m, w in widths.items()}
        return Part(
            tuple(Heading(words.metric_heading(m), tenths[m] / 10) for m in widths),
            tuple(
                ScoreLine(
                    words.model(model),
                    model == results.comparison.recommended,
                    tuple(columns[metric][model] for metric in widths),
                )
                for model in models
            ),
        )

    parts = tuple(map(part, _fitted_to_page({m: _width(c) for m, c in columns.items()})))
    auc, r2 = (results.score(BASELINE, metric, stage) for metric in ("roc_auc", "r2"))
    auc_is_off = auc and words.score("roc_auc", auc.value) != words.score("roc_auc", 0.5)
    r2_is_negative = r2 is not None and r2.value < _CLEARLY_NEGATIVE_R2
    return ScoreTable(
        key=f"scores-{stage}",
        parts=parts,
        parts_are_short=len(models) <= _MOST_MODELS_ON_ONE_PAGE,
        line_count=len(models) * len(parts) * (1 if stage == "train" else 2),
        undefined=_undefined(stage, results, set(columns)),
        baseline_auc_is_pooled=stage == "cv" and bool(auc_is_off),
        baseline_r2_is_negative=stage == results.comparison.stage and r2_is_negative,
    )


def _column(metric: str, stage: Stage, results: Results, words: Vocabulary) -> _Column:
    """The best is judged by the digits shown, so that equal-looking scores are marked alike."""
    scores = {model: results.score(model, metric, stage) for model in results.scores}
    values = {model: score.value for model, score in scores.items() if score}
    best = words.score(metric, min(values.values(), key=METRICS[metric].loss))
    leaders = [model for model, value in values.items() if words.score(metric, value) == best]
    return {
        model: estimate_of(metric, score, words, stage != "train" and model in leaders)
        for model, score in scores.items()
    }


def _width(column: _Column) -> int:
    texts = [t for e in column.values() if e for t in (e.value, " to ".join(e.interval or ()))]
    return max(_NARROWEST_COLUMN, max(map(len, texts)) + 3)


def _fitted_to_page(widths: dict[str, int]) -> list[dict[str, int]]:
    keys = list(widths)
    for size in range(_MOST_METRICS_PER_TABLE, 0, -1):
        even = math.ceil(len(keys) / math.ceil(len(keys) / size))
        groups = [{k: widths[k] for k in keys[i : i + even]} for i in range(0, len(keys), even)]
        if all(sum(group.values()) <= _LINE_CHARACTERS for group in groups):
            break
    return groups


def _undefined(stage: Stage, results: Results, shown: set[str]) -> tuple[UndefinedNote, ...]:
    by_reason: dict[UndefinedReason, dict[str, None]] = {}
    for model, stages in results.scores.items():
        for metric, score in stages.get(stage, {}).items():
            if isinstance(score, Undefined) and (model != BASELINE or metric in shown):
                by_reason.setdefault(score.reason, {})[metric] = None
    notes = (
        UndefinedNote(reason, tuple(METRICS[m].label for m in found), next(iter(found)) in shown)
        for reason, found in by_reason.items()
    )
    # Nobody misses an in-sample metric from a table that could never have it.
    return tuple(n for n in notes if n.are_shown or n.reason != "in_sample_linear_only")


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


def _rank_table(key: str, standing: Ranking, results: Results, words: Vocabulary) -> RankTable:
    in_doubt = results.verdict.is_withheld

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
            standing=standing.place_of(model),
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


@dataclass(frozen=True)
class Disagreement:
    ranking_metric: str
    # Each model that this metric prefers, with its score; best first.
    preferred: tuple[tuple[str, str], ...]
    own_score: str


def metrics_disagree(finding: MetricsDisagree, results: Results, words: Vocabulary) -> Disagreement:
    def stated(model: str) -> str:
        score = results.score(model, finding.metric, results.comparison.stage)
        assert score is not None
        return words.stated(finding.metric, score.value)

    return Disagreement(
        ranking_metric=METRICS[results.comparison.metric].label,
        preferred=tuple((model, stated(model)) for model in finding.preferred),
        own_score=stated(finding.model),
    )


@dataclass(frozen=True)
class NoGain:
    metric: Metric
    own_score: str
    baseline_score: str
    # On the metric that shows what the model does get right.
    merit_score: str | None


def no_better_than_baseline(
    finding: NoBetterThanBaseline, results: Results, words: Vocabulary
) -> NoGain:
    comparison, key = results.comparison, _METRIC_OF_MERIT.get(finding.merit or "", "")
    merit = results.score(finding.model, key, comparison.stage)
    return NoGain(
        METRICS[comparison.metric],
        *words.apart(comparison.metric, finding.score, finding.baseline_score),
        merit_score=words.score(key, merit.value) if merit else None,
    )
