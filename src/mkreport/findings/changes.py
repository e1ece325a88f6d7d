"""Compare a run with the ones before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from mkreport.catalog.metrics import METRICS
from mkreport.findings.shifts import shifts_since
from mkreport.results.changes import Changes, ScoreChange, TrendPoint
from mkreport.results.report import Results
from mkreport.results.scores import Score, change_between
from mkreport.text import match_key

TREND_RUNS = 52
# From 95% to about 97.5%: this is asked on every run, and intervals in time order run a bit narrow.
_WIDENING = 1.15
_ALSO_COMPARED = ("mae", "r2", "accuracy", "recall", "precision")
_UNUSABLE = ("empty", "constant", "identifier", "free_text", "row_counter", "date", "unreadable")
_Obstacle = Literal["target", "positive", "protocol", "metric", "decision"]


@dataclass(frozen=True)
class PastRun:
    """What comparing scores needs of a run: its set-up, and the scores of its model in use."""

    created: datetime
    set_up: Mapping[_Obstacle, object]
    scores: Mapping[str, Score]
    rule: tuple[float | None, ...] | None = None

    @classmethod
    def of(cls, results: Results) -> Self:
        protocol, model = results.protocol, results.comparison.in_use
        columns = (protocol.group, protocol.time, protocol.holdout_column)
        set_up: dict[_Obstacle, object] = {
            "target": (match_key(results.data.target), results.task),
            "positive": match_key(results.data.positive or ""),
            # The repeats fall as a table grows, and a seed only deals the same folds differently.
            "protocol": (
                *(protocol.scheme, protocol.folds, protocol.holdout_fraction),
                *(match_key(name or "") for name in columns),
            ),
        }
        scores = {key: score for key in METRICS if (score := results.score(model, key))}
        return cls(results.created, set_up, scores, _rule_of(results))

    def measures_alike(self, other: Self, metric: str) -> bool:
        """A metric of the flags means something else under another rule."""
        return self.rule == other.rule or METRICS[metric].needs is not None

    def obstacles_to(self, other: Self) -> tuple[_Obstacle, ...]:
        differing = tuple(part for part in self.set_up if self.set_up[part] != other.set_up[part])
        return ("target",) if "target" in differing else differing


def _rule_of(results: Results) -> tuple[float | None, ...] | None:
    if results.decision is None:
        return None
    settings = results.decision.settings
    return settings.least_score, settings.capacity_rows, settings.capacity_share


def changes_since(earlier: Results, results: Results, recent: Sequence[PastRun]) -> Changes:
    """`recent` are the runs that the trend may show, oldest first."""
    before, now = PastRun.of(earlier), PastRun.of(results)
    ranking = results.comparison.metric
    obstacles = before.obstacles_to(now)
    if not obstacles and not (ranking in before.scores and ranking in now.scores):
        obstacles = ("metric",)
    if not obstacles and not before.measures_alike(now, ranking):
        obstacles = ("decision",)
    compared = () if obstacles else dict.fromkeys((ranking, *_ALSO_COMPARED))
    old_names = {match_key(name): name for name in earlier.data.columns}
    new_names = {match_key(name): name for name in results.data.columns}
    used = _used(earlier)
    # A date is set aside even while its cycles are used, so only another reason spoils it.
    reasons_before = {match_key(c.name): c.reason for c in earlier.data.set_aside}
    spoiled = (used - _used(results)) & {
        match_key(c.name)
        for c in results.data.set_aside
        if c.reason in _UNUSABLE and c.reason != reasons_before.get(match_key(c.name))
    }
    lost = {key: name for key, name in old_names.items() if key not in new_names or key in spoiled}
    recommended = earlier.comparison.recommended
    return Changes(
        previous=earlier.created,
        not_comparable=obstacles,
        scores=tuple(
            _score_change(key, before.scores[key], now.scores[key])
            for key in compared
            if key in before.scores and key in now.scores and before.measures_alike(now, key)
        ),
        recommended_before=recommended,
        recommended_before_label=earlier.models[recommended].label or recommended,
        recommended_before_kind=earlier.models[recommended].kind,
        rows_before=earlier.data.rows_used,
        same_data=earlier.data.fingerprint == results.data.fingerprint,
        columns_added=tuple(name for key, name in new_names.items() if key not in old_names),
        columns_lost=tuple(lost.values()),
        used_columns_lost=tuple(name for key, name in lost.items() if key in used),
        shifts=shifts_since(earlier, results),
        trend=tuple(
            TrendPoint(created=run.created, score=run.scores[ranking])
            for run in (*recent, now)
            if ranking in run.scores
            and not run.obstacles_to(now)
            and run.measures_alike(now, ranking)
        ),
    )


def _used(results: Results) -> set[str]:
    features = (feature.derived_from or feature.name for feature in results.data.features)
    return {match_key(name) for name in (*features, *results.profile.distributions)}


def _score_change(metric: str, before: Score, after: Score) -> ScoreChange:
    direction = change_between(before, after, METRICS[metric], _WIDENING)
    return ScoreChange(metric=metric, before=before, after=after, direction=direction)
