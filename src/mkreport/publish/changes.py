"""Compare a run with the ones before it."""

from typing import Literal

from mkreport.catalog.metrics import METRICS
from mkreport.publish.history import History
from mkreport.publish.shifts import shifts_between
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.changes import Changes, ScoreChange, TrendPoint
from mkreport.results.report import Results
from mkreport.results.scores import Score, change_between
from mkreport.text import match_key, tidy

_TREND_RUNS = 52
_ALSO_COMPARED = ("mae", "r2", "accuracy", "recall", "precision")
_Obstacle = Literal["target", "positive", "protocol", "metric"]


def changes_since(history: History, results: Results) -> Changes:
    damaged = tuple(tidy(path.name) for path in history.damaged)
    if not history.runs:
        return Changes(damaged_files=damaged)
    runs = list(history.runs.values())
    last, ranking = runs[-1], results.comparison.metric
    obstacles = _obstacles(last, results)
    old_names = {match_key(name): name for name in last.data.columns}
    new_names = {match_key(name): name for name in results.data.columns}
    old_distributions = {
        new_names.get(match_key(name), name): distribution
        for name, distribution in last.profile.distributions.items()
    }
    scores = []
    for key in () if obstacles else dict.fromkeys((ranking, *_ALSO_COMPARED)):
        before, after = _headline(last, key), _headline(results, key)
        if before is not None and after is not None:
            direction = change_between(before, after, METRICS[key])
            scores.append(ScoreChange(metric=key, before=before, after=after, direction=direction))
        elif key == ranking:
            obstacles = ("metric",)
            break
    comparable = [run for run in (*runs, results) if not _obstacles(run, results)]
    return Changes(
        previous=last.created,
        not_comparable=obstacles,
        scores=tuple(scores),
        recommended_before=last.comparison.recommended,
        recommended_before_label=Vocabulary(last).in_sentence(last.comparison.recommended),
        rows_before=last.data.rows_used,
        same_data=last.data.fingerprint == results.data.fingerprint,
        columns_added=tuple(name for key, name in new_names.items() if key not in old_names),
        columns_lost=tuple(name for key, name in old_names.items() if key not in new_names),
        shifts=shifts_between(old_distributions, results.profile.distributions),
        trend=tuple(
            TrendPoint(created=run.created, score=score)
            for run in comparable[-_TREND_RUNS:]
            if (score := _headline(run, ranking))
        ),
        damaged_files=damaged,
    )


def _headline(results: Results, metric: str) -> Score | None:
    return results.score(results.comparison.recommended, metric)


def _obstacles(old: Results, new: Results) -> tuple[_Obstacle, ...]:
    def protocol(results: Results) -> tuple[object, ...]:
        # The repeats fall as a table grows, and a seed only deals the same folds differently.
        found = results.protocol
        columns = (
            match_key(name or "") for name in (found.group, found.time, found.holdout_column)
        )
        return found.scheme, found.folds, found.holdout_fraction, *columns

    if (match_key(old.data.target), old.task) != (match_key(new.data.target), new.task):
        return ("target",)
    differences: dict[_Obstacle, bool] = {
        "positive": match_key(old.data.positive or "") != match_key(new.data.positive or ""),
        "protocol": protocol(old) != protocol(new),
    }
    return tuple(obstacle for obstacle, differs in differences.items() if differs)
