"""Which of the possible verdicts the results support. The words are in `templates/summary/`."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import BASELINE
from mkreport.metrics import METRICS
from mkreport.results.report import Results
from mkreport.results.scores import Ranking
from mkreport.sections.comparison.model_checks import misread_models
from mkreport.sections.comparison.record import HoldoutDisagrees
from mkreport.sections.data.record import MissingValueCode
from mkreport.sections.drivers.record import ColumnImportance
from mkreport.sections.summary.ranking import is_judged_by_ranking, top_decile

# The share of the baseline's error that a model must remove not to be called poor.
POOR_BELOW = {"r2": 0.25, "brier": 0.15, "balanced_accuracy": 0.25}
# A model that is judged by its ranking must reach one of these: ROC AUC, or lift in the top tenth.
POOR_ROC_AUC, POOR_LIFT = 0.7, 2
# A tied model "does about as well" only if it trails by no more than this share, both of the best
# model's gain over the baseline and of its error.
CLOSE_SHARE = 0.1
# An interval for R² that is wider than this supports no share in words.
VAGUE_R2 = 0.5
# Of the most important column's importance.
LEADING_IMPORTANCE = 0.25
_MOST_LEADING = 3
# R² is put in words by one of these shares, if it lies this near; otherwise it stays a figure.
NEAR_SHARE = 0.03
SHARES = {
    "fifth": 0.2,
    "quarter": 0.25,
    "third": 1 / 3,
    "two_fifths": 0.4,
    "half": 0.5,
    "three_fifths": 0.6,
    "two_thirds": 2 / 3,
    "three_quarters": 0.75,
    "four_fifths": 0.8,
    "nine_tenths": 0.9,
}
NONE_BELOW, LITTLE_BELOW, NEARLY_ALL_FROM = 0.005, 0.17, 0.97

Outcome = Literal[
    "leak",
    "distorted",
    "misread",
    "no_signal",
    "no_better_than_last_value",
    "related_rows",
    "unconfirmed",
    "poor",
    "use",
]
Place = Literal["best", "tied", "unstable", "worse", "yardstick"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    model: str
    # How much of the variation is explained, for regression.
    explained: str | None
    explained_is_vague: bool
    # The other contenders: tied and close, tied only because scores vary widely, and beaten.
    close: tuple[str, ...]
    uncertain: tuple[str, ...]
    beaten: tuple[str, ...]
    unstable: tuple[str, ...]
    is_simplest: bool
    # The columns that the model relies on most, of those that matter in every split.
    leading_columns: tuple[str, ...]
    # Whether a column that matters more on average was passed over for failing in some split.
    passes_over_a_column: bool

    @property
    def in_doubt(self) -> bool:
        """Whether a finding overrides the comparison's recommendation."""
        return self.outcome not in ("no_signal", "poor", "use")


def place_of(model: str, standing: Ranking) -> Place:
    if model not in standing.shortfalls:
        return "best" if model == standing.best else "yardstick"
    if model in standing.unstable:
        return "unstable"
    return "tied" if model in standing.tied else "worse"


def verdict_of(results: Results) -> Verdict:
    comparison, model = results.comparison.deciding, results.examined
    others = [key for key in results.ranked_models if key not in (BASELINE, model)]
    contending = [key for key in others if key in (comparison.best, *comparison.tied)]
    close = _close(results, contending)
    order = list(results.scores)
    r2 = results.score(model, "r2")
    importance = results.drivers.importance if results.drivers else None
    ranked = importance.columns if importance else ()
    leading = _leading_columns(ranked)
    return Verdict(
        outcome=_outcome(results),
        model=model,
        explained=_explained(results),
        explained_is_vague=r2 is not None and (r2.high or 0) - (r2.low or 0) > VAGUE_R2,
        close=tuple(close),
        uncertain=tuple(key for key in contending if key not in close),
        beaten=tuple(key for key in others if place_of(key, comparison) == "worse"),
        unstable=tuple(key for key in others if key in comparison.unstable),
        is_simplest=all(order.index(model) < order.index(key) for key in close),
        leading_columns=leading,
        passes_over_a_column=leading != tuple(c.column for c in ranked[: len(leading)]),
    )


def _close(results: Results, contending: list[str]) -> list[str]:
    comparison = results.comparison.deciding
    gaps = {key: shortfall.value for key, shortfall in comparison.shortfalls.items()}
    best = results.score(comparison.best, comparison.metric, comparison.stage)
    assert best is not None
    error = 1 - best.value if METRICS[comparison.metric].higher_is_better else best.value
    allowed = max(CLOSE_SHARE * min(gaps.get(BASELINE, 0), error), gaps.get(results.examined, 0))
    return [key for key in contending if gaps.get(key, 0) <= allowed]


def _outcome(results: Results) -> Outcome:
    raised = {finding.code for finding in results.findings}
    if "suspected_leakage" in raised:
        return "leak"
    codes = (f for f in results.findings if isinstance(f, MissingValueCode) and f.value)
    if any(results.data.target in code.columns for code in codes):
        return "distorted"
    if results.examined in misread_models(results):
        return "misread"
    if not results.comparison.beats_baseline:
        return "no_signal"
    if "no_better_than_last_value" in raised:
        return "no_better_than_last_value"
    if "related_neighbours" in raised and results.protocol.shuffles_rows:
        return "related_rows"
    if any(isinstance(f, HoldoutDisagrees) and not f.beats_baseline for f in results.findings):
        return "unconfirmed"
    return "poor" if _is_poor(results) else "use"


def _is_poor(results: Results) -> bool:
    area = results.score(results.examined, "roc_auc")
    if area and is_judged_by_ranking(results):
        top = top_decile(results)
        return area.value < POOR_ROC_AUC and (top is None or top.lift < POOR_LIFT)
    for key, least in POOR_BELOW.items():
        score, baseline = (results.score(model, key) for model in (results.examined, BASELINE))
        if score is not None and baseline is not None:
            start = 0.0 if key == "r2" else baseline.value
            room = float(METRICS[key].higher_is_better) - start
            return bool(room) and (score.value - start) / room < least
    return False


def _leading_columns(ranked: tuple[ColumnImportance, ...]) -> tuple[str, ...]:
    steady = [column for column in ranked if column.low > 0]
    leading = [c.column for c in steady if c.mean >= LEADING_IMPORTANCE * steady[0].mean]
    return tuple(leading[:_MOST_LEADING])


def _explained(results: Results) -> str | None:
    r2 = results.score(results.examined, "r2")
    if r2 is None:
        return None
    if r2.value < LITTLE_BELOW:
        return "none" if r2.value < NONE_BELOW else "little"
    if r2.value >= NEARLY_ALL_FROM:
        return "nearly_all"
    nearest = min(SHARES, key=lambda name: abs(SHARES[name] - r2.value))
    return nearest if abs(SHARES[nearest] - r2.value) <= NEAR_SHARE else "figure"
