"""Every model on every metric at one stage, split into as few tables as fit the page."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import BASELINE, BUILT_INS, Stage
from mkreport.metrics import METRICS
from mkreport.record import Undefined, UndefinedReason
from mkreport.render.numbers import Estimate
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Ranking

# The characters that fit beside the model's name on paper, and their share of the width.
_LINE_CHARACTERS = 108
_LINE_PERCENT = 83
_NARROWEST_COLUMN = 11
_CLEARLY_NEGATIVE_R2 = -0.05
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
class UndefinedNote:
    reason: UndefinedReason
    metrics: tuple[str, ...]
    # Whether they have a column, with a dash for some model.
    are_shown: bool


class ScoreTable:
    def __init__(self, stage: Stage, results: Results, words: Vocabulary) -> None:
        self.key = f"scores-{stage}"
        self.models = [model for model, stages in results.scores.items() if stage in stages]
        self.columns = {
            metric: {
                m: words.estimate(metric, results.score(m, metric, stage)) for m in self.models
            }
            for metric in METRICS
            if any(results.score(m, metric, stage) for m in self.models if m != BASELINE)
        }
        # Each column's best as it is written, so that equal-looking scores are marked alike.
        self.best = {
            metric: None if stage == "train" else words.score(metric, _best(metric, stage, results))
            for metric in self.columns
        }
        # For each table, its metrics with their widths in per cent.
        self.parts = [
            {m: _LINE_PERCENT * 10 * w // sum(part.values()) / 10 for m, w in part.items()}
            for part in _fitted_to_page({m: _width(c.values()) for m, c in self.columns.items()})
        ]
        self.line_count = len(self.models) * len(self.parts) * (1 if stage == "train" else 2)
        self.undefined = _undefined(stage, results, set(self.columns))
        auc, r2 = (results.score(BASELINE, metric, stage) for metric in ("roc_auc", "r2"))
        auc_is_off = auc and words.score("roc_auc", auc.value) != words.score("roc_auc", 0.5)
        r2_is_negative = r2 is not None and r2.value < _CLEARLY_NEGATIVE_R2
        self.baseline_auc_is_pooled = stage == "cv" and bool(auc_is_off)
        self.baseline_r2_is_negative = stage == results.comparison.stage and r2_is_negative


def _best(metric: str, stage: Stage, results: Results) -> float:
    scores = (results.score(model, metric, stage) for model in results.scores)
    return min((score.value for score in scores if score), key=METRICS[metric].loss)


def _width(column: Iterable[Estimate | None]) -> int:
    texts = [text for e in column if e for text in (e.value, " to ".join(e.interval or ()))]
    return max(_NARROWEST_COLUMN, max(map(len, texts)) + 3)


def _fitted_to_page(widths: dict[str, int]) -> list[dict[str, int]]:
    keys = list(widths)
    for size in range(len(keys), 0, -1):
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


class ComparisonView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._results, comparison = results, results.comparison
        self.recommended = None if results.verdict.is_withheld else comparison.recommended
        values = map(results.compared_value, (comparison.best, BASELINE))
        self.best_score, self.baseline_score = words.apart(comparison.metric, *values)
        self.made_elsewhere = [k for k in results.scores if results.models[k].was_made_elsewhere]
        self.preference = _preference(results)
        stages: tuple[Stage, ...] = ("cv", "test", "train")
        self.cross_validated, self.test, self.in_sample = (
            ScoreTable(stage, results, words) if stage in results.scores[BASELINE] else None
            for stage in stages
        )

    def scores_in(self, ranking: Ranking) -> dict[str, float]:
        results = self._results
        scores = {key: results.score(key, ranking.metric, ranking.stage) for key in results.scores}
        return {key: score.value for key, score in scores.items() if score}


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
