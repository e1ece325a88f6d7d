"""Conditional permutation importance of each original column, on rows that the model never saw."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.evaluate import default_metric
from mkreport.evaluation.workers import each
from mkreport.metrics.metric import Metric
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import Probe, TableModel
from mkreport.sections.drivers.dependence import Dependence, Shuffler
from mkreport.sections.drivers.record import ColumnImportance, Importance, JointImportance
from mkreport.stats.resamples import Array

_ROWS_PER_SPLIT = 2_000
# A small fold is shuffled several times over, in one call to the model.
_ROWS_PER_PREDICTION, _PREDICTIONS_PER_SPLIT = 1_000, 30_000
_MOST_SHUFFLES = 10
_STEADY_CONFIDENCE = 0.95
# Of the importance of the column that it goes with.
_IDLE_SHARE = 0.1
_MOST_MEASURED_AGAIN = 12
Figures = dict[str, Any]


class Unseen(NamedTuple):
    """One split's model, and its held-out rows."""

    model: TableModel
    rows: Array
    # The rows whose values are permuted in, if not the held-out ones themselves.
    permuted_from: Array | None = None


def importance_of(
    dataset: Dataset,
    unseen: Sequence[Unseen],
    dependence: Dependence,
    names: Sequence[str],
    ranking: Metric,
    seed: int,
) -> Importance:
    # On one fold, only a mean of per-row losses is sure to be defined.
    metric = ranking if ranking.key in ("rmse", "mse", "mae", "brier", "log_loss") else None
    metric = metric or _plain_metric(dataset, unseen[0].model, unseen[0].rows)
    sets = [*((name,) for name in names), *dependence.correlated]

    def measured(shufflers: list[Shuffler]) -> list[Figures]:
        tasks = [(dataset, split, shufflers, metric, (seed, n)) for n, split in enumerate(unseen)]
        losses = np.array(list(each(_losses_when_shuffled, tasks)))
        if not np.isfinite(losses).all():
            raise ValueError("some of its predictions are not finite numbers")
        return [_figures(loss) for loss in losses.T]

    figures = measured([dependence.shuffler(columns) for columns in sets])
    if idle := _idle_neighbours(dict(zip(names, figures, strict=False)), dependence, measured):
        again = measured([dependence.shuffler([name], idle[name]) for name in idle])
        for name, found in zip(idle, again, strict=True):
            figures[names.index(name)] = found
    columns = [ColumnImportance(column=n, **f) for n, f in zip(names, figures, strict=False)]
    joint = [
        JointImportance(columns=family, **found)
        for family, found in zip(dependence.correlated, figures[len(names) :], strict=True)
    ]
    sizes = [len(split.rows) for split in unseen]
    return Importance(
        metric=metric.key,
        method="conditional",
        splits=len(unseen),
        rows=sum(min(size, _ROWS_PER_SPLIT) for size in sizes),
        sampled=max(sizes) > _ROWS_PER_SPLIT,
        columns=tuple(sorted(columns, key=lambda column: -column.mean)),
        twins=tuple(sorted(joint, key=lambda family: -family.mean)),
    )


def _idle_neighbours(
    figures: dict[str, Figures],
    dependence: Dependence,
    measured: Callable[[list[Shuffler]], list[Figures]],
) -> dict[str, list[str]]:
    """For each leading column, those that go with it and that the model all but ignores.

    They must not take from its credit, so it is shuffled again without regard to them.
    """
    together = {name for family in dependence.correlated for name in family}
    steady = (name for name in figures if figures[name]["steady"] and name not in together)
    leading = sorted(steady, key=lambda name: -figures[name]["mean"])[:_MOST_MEASURED_AGAIN]

    def slight(found: dict[str, Figures], name: str) -> list[str]:
        least = _IDLE_SHARE * figures[name]["mean"]
        return [o for o in dependence.related(name) if o in found and found[o]["mean"] < least]

    # One may add little of its own and still be used, so it is shuffled whole to see.
    others = [*dict.fromkeys(other for name in leading for other in slight(figures, name))]
    shufflers = [dependence.shuffler([other], figures) for other in others]
    whole = dict(zip(others, measured(shufflers) if others else [], strict=True))
    return {name: idle for name in leading if (idle := slight(whole, name))}


def _plain_metric(dataset: Dataset, model: TableModel, rows: Array) -> Metric:
    some = model.predictions(model.prepared(FeatureRows.of_dataset(dataset, rows[:1])))
    return default_metric([dataset.scored(rows[:1], some)])


def _figures(losses: Array) -> dict[str, Any]:
    count = len(losses)
    error = losses.std(ddof=1) / np.sqrt(count) if count > 1 else 0.0
    margin = stdtrit(max(count - 1, 1), _STEADY_CONFIDENCE) * error
    return {
        "mean": losses.mean(),
        "low": losses.min(),
        "high": losses.max(),
        "steady": bool(losses.mean() > margin or (count > 4 and losses.min() > 0)),
    }


def _losses_when_shuffled(
    dataset: Dataset,
    unseen: Unseen,
    shufflers: Sequence[Shuffler],
    metric: Metric,
    seed: tuple[int, int],
) -> list[float]:
    model, rows, permuted_from = unseen
    generator = np.random.default_rng(seed)
    rows = rows[dataset.weights[rows] > 0]
    rows = generator.choice(rows, min(len(rows), _ROWS_PER_SPLIT), replace=False)
    room = min(_ROWS_PER_PREDICTION, _PREDICTIONS_PER_SPLIT // len(shufflers))
    shuffles = int(np.clip(room // len(rows), 1, _MOST_SHUFFLES))
    pool = rows if permuted_from is None else permuted_from
    if np.ptp(weights := dataset.weights[pool]):
        shuffled = generator.choice(pool, shuffles * len(rows), p=weights / weights.sum())
    elif permuted_from is None:
        shuffled = np.concatenate([generator.permutation(rows) for _ in range(shuffles)])
    else:
        shuffled = generator.choice(permuted_from, shuffles * len(rows))
    features = FeatureRows.of_dataset(dataset, np.tile(rows, shuffles))
    probe = Probe(model, features)
    used = set(model.columns_used(features))

    def loss(donors: dict[str, Array]) -> float:
        scored = dataset.scored(features.rows, probe.predictions(donors))
        return metric.loss(metric.value(scored))

    intact = loss({})
    every = (shuffler.donors(features, shuffled) for shuffler in shufflers)
    return [0.0 if used.isdisjoint(donors) else loss(donors) - intact for donors in every]
