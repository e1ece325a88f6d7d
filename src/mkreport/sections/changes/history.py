"""Compare a run with the ones before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Self

from mkreport.metrics import METRICS
from mkreport.metrics.metric import change_between
from mkreport.record import Score
from mkreport.results.data import Distribution
from mkreport.results.report import Results
from mkreport.sections.changes.record import (
    Changes,
    Obstacle,
    ScoreChange,
    Settings,
    Shift,
    SinceAccepted,
    TrendPoint,
)
from mkreport.sections.stability.record import ColumnStability
from mkreport.spec.schema import Spec
from mkreport.text import match_key

TREND_RUNS = 52
# From 95% to about 97.5%: this is asked on every run, and intervals in time order run a bit narrow.
_WIDENING = 1.15
_ALSO_COMPARED = ("mae", "r2", "accuracy", "recall", "precision")
_UNUSABLE = ("empty", "constant", "identifier", "free_text", "row_counter", "date", "unreadable")


# The other keys of [evaluation] say how to split the rows.
_NOT_OF_SPLITS = {"metric", "use", "extra_metrics", "repeats", "seed"}


def settings_of(spec: Spec) -> Settings:
    splits = spec.evaluation.model_dump(exclude=_NOT_OF_SPLITS, exclude_defaults=True)
    splits |= {"test": spec.data.test is not None, "fits_models": spec.fits_models}
    return Settings(
        positive=spec.data.positive,
        metric=spec.evaluation.metric,
        splits={key: str(value) for key, value in splits.items()},
    )


@dataclass(frozen=True)
class PastRun:
    """What comparing scores needs of a run: its set-up, and the scores of its model in use."""

    created: datetime
    set_up: Mapping[Obstacle, object]
    # The column that groups the rows or orders them, if one does.
    split_by: str
    scores: Mapping[str, Score]
    rule: tuple[float | None, ...] | None
    settings: Settings | None

    @classmethod
    def of(cls, results: Results) -> Self:
        protocol, model = results.protocol, results.comparison.in_use
        columns = (protocol.group, protocol.time, protocol.holdout_column)
        set_up: dict[Obstacle, object] = {
            "target": (match_key(results.data.target), results.task, results.plan.horizon),
            "positive": match_key(results.data.positive or ""),
            "weights": [match_key(n or "") for n in (results.data.weight, results.data.exposure)],
            # The repeats fall as a table grows, and a seed only deals the same folds differently.
            "protocol": (
                *(results.plan.split, protocol.scheme, protocol.folds, protocol.holdout_fraction),
                *(match_key(name or "") for name in columns),
                protocol.ahead,
            ),
        }
        scores = {key: score for key in METRICS if (score := results.score(model, key))}
        split_by = match_key(protocol.time or protocol.group or "")
        return cls(results.created, set_up, split_by, scores, _rule_of(results), results.settings)

    def measures_alike(self, other: Self, metric: str) -> bool:
        """A metric of the flags means something else under another rule."""
        return self.rule == other.rule or METRICS[metric].needs is not None

    def obstacles_to(self, other: Self) -> tuple[Obstacle, ...]:
        differing = [part for part in self.set_up if self.set_up[part] != other.set_up[part]]
        as_set = self.settings and other.settings and self.settings.splits == other.settings.splits
        if as_set and self.split_by in ("", other.split_by):
            # Then the plan has only become stricter, as for new copies.
            differing = [part for part in differing if part != "protocol"]
        return ("target",) if "target" in differing else tuple(differing)


def _rule_of(results: Results) -> tuple[float | None, ...] | None:
    if results.decision is None:
        return None
    settings = results.decision.settings
    return settings.least_score, settings.capacity_rows, settings.capacity_share


def _obstacles(earlier: Results, results: Results) -> tuple[Obstacle, ...]:
    before, now, ranking = PastRun.of(earlier), PastRun.of(results), results.comparison.metric
    if obstacles := before.obstacles_to(now):
        return obstacles
    if earlier.comparison.metric != ranking or ranking not in before.scores.keys() & now.scores:
        return ("metric",)
    return () if before.measures_alike(now, ranking) else ("decision",)


def since_accepted(accepted: Results, results: Results) -> SinceAccepted:
    if obstacles := _obstacles(accepted, results):
        return SinceAccepted(created=accepted.created, not_comparable=obstacles, score=None)
    before, now = PastRun.of(accepted).scores, PastRun.of(results).scores
    keys = [results.comparison.metric]
    # Under skewed errors RMSE is too noisy to show a slow decline, and MAE is not.
    if keys == ["rmse"] and not (results.settings and results.settings.metric):
        keys.append("mae")
    found = [score_change(k, before[k], now[k]) for k in keys if k in before and k in now]
    score = min(found, key=lambda change: change.direction != "worse")
    return SinceAccepted(created=accepted.created, not_comparable=(), score=score)


def changes_since(earlier: Results, results: Results, recent: Sequence[PastRun]) -> Changes:
    """`recent` are the runs that the trend may show, oldest first."""
    before, now = PastRun.of(earlier), PastRun.of(results)
    ranking = results.comparison.metric
    obstacles = _obstacles(earlier, results)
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
            score_change(key, before.scores[key], now.scores[key])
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


def score_change(metric: str, before: Score, after: Score) -> ScoreChange:
    direction = change_between(before, after, METRICS[metric], _WIDENING)
    return ScoreChange(metric=metric, before=before, after=after, direction=direction)


def shifts_since(earlier: Results, results: Results) -> tuple[Shift, ...]:
    """The score is among them only where it is a column of the table."""
    stability, after = results.stability, results.profile.distributions
    if stability is None:
        return ()
    before = {match_key(name): found for name, found in earlier.profile.distributions.items()}
    shifts = []
    for column in stability.moved:
        if column is not stability.score:
            shifts.append(_shift(column, before[match_key(column.name)], after[column.name]))
        elif results.models[column.name].kind == "supplied":
            assert earlier.score_distribution and results.score_distribution
            shifts.append(_shift(column, earlier.score_distribution, results.score_distribution))
    return tuple(sorted(shifts, key=lambda shift: -shift.distance))


def _shift(column: ColumnStability, old: Distribution, new: Distribution) -> Shift:
    """It is told by its gaps or by its values, whichever moved more rows."""
    if column.psi is None:
        return Shift(column=column.name, aspect="kind", distance=1.0)
    was, now = old.missing / old.rows, new.missing / new.rows
    gaps = Shift(column=column.name, aspect="gaps", distance=abs(now - was), before=was, after=now)
    if 1 in (was, now):
        return gaps
    filled = [part for part in column.bins if part.kind != "gap"]
    moves = [part.after / (1 - now) - part.before / (1 - was) for part in filled]
    is_number = filled[0].kind == "range"
    has_medians = is_number and bool(old.cuts and new.cuts)
    values = Shift(
        column=column.name,
        aspect="values",
        distance=max(map(abs, accumulate(moves) if is_number else moves)),
        before=_median(old) if has_medians else None,
        after=_median(new) if has_medians else None,
    )
    return max(values, gaps, key=lambda shift: shift.distance)


def _median(column: Distribution) -> float:
    """The cut that holds the middle row or, failing that, lies nearest to it."""
    cuts = zip(column.share_below_cut, column.share_up_to_cut, column.cuts, strict=True)
    return min((max(below - 0.5, 0.5 - up_to), cut) for below, up_to, cut in cuts)[1]
