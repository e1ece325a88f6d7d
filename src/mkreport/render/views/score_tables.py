"""Every model on every metric at one stage, split into as few tables as fit the page."""

import math
from dataclasses import dataclass

from mkreport.catalog import Stage
from mkreport.catalog.metrics import METRICS, UndefinedReason
from mkreport.catalog.models import BASELINE
from mkreport.render.cells import Estimate, estimate_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Undefined

# The characters that fit beside the model's name on paper, and their share of the width.
_LINE_CHARACTERS = 92
_LINE_PERCENT = 78
_MOST_METRICS_PER_TABLE = 5
_NARROWEST_COLUMN = 17
_MOST_MODELS_ON_ONE_PAGE = 10
_CLEARLY_NEGATIVE_R2 = -0.05

_Column = dict[str, Estimate | None]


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
