"""Permutation importance of each original column, on rows that the model did not train on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.resamples import Array, Resamples
from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.splits import Split
from mkreport.evaluation.workers import each
from mkreport.models import effort
from mkreport.models.rows import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.results.drivers import ColumnImportance, Importance

# A small fold is shuffled several times over, in one call to the model.
_ROWS_PER_PREDICTION = 1_000
_MOST_SHUFFLES = 10


def importance_of(
    dataset: Dataset,
    models: Sequence[TableModel],
    splits: Sequence[Split],
    ranking: Metric,
    seed: int,
) -> Importance:
    # On one fold, only a mean of per-row losses is sure to be defined.
    metric = ranking if ranking.key in ("rmse", "mse", "mae", "brier", "log_loss") else None
    metric = metric or METRICS["balanced_accuracy" if dataset.class_count else "rmse"]
    tasks = [
        (dataset, fitted, split.test, metric, (seed, number))
        for number, (fitted, split) in enumerate(zip(models, splits, strict=True))
    ]
    losses = np.array(list(each(_losses_when_shuffled, tasks)))
    if not np.isfinite(losses).all():
        raise ValueError("some of its predictions are not finite numbers")
    columns = [
        ColumnImportance(column=column.name, mean=loss.mean(), low=loss.min(), high=loss.max())
        for column, loss in zip(dataset.features, losses.T, strict=True)
    ]
    sizes = [len(task[2]) for task in tasks]
    return Importance(
        metric=metric.key,
        splits=len(tasks),
        rows=sum(min(size, effort.IMPORTANCE_ROWS_PER_SPLIT) for size in sizes),
        sampled=max(sizes) > effort.IMPORTANCE_ROWS_PER_SPLIT,
        columns=tuple(sorted(columns, key=lambda column: -column.mean)),
    )


def _losses_when_shuffled(
    dataset: Dataset, fitted: TableModel, rows: Array, metric: Metric, seed: tuple[int, int]
) -> list[float]:
    generator = np.random.default_rng(seed)
    rows = generator.choice(rows, min(len(rows), effort.IMPORTANCE_ROWS_PER_SPLIT), replace=False)
    shuffles = int(np.clip(_ROWS_PER_PREDICTION // len(rows), 1, _MOST_SHUFFLES))
    order = np.concatenate([generator.permutation(len(rows)) for _ in range(shuffles)])
    rows = np.tile(rows, shuffles)
    inputs, whole = (
        fitted.prepared(FeatureRows.of_dataset(dataset, rows)),
        Resamples.whole(len(rows)),
    )

    def loss(given: Any) -> float:
        return metric.loss(
            metric.measure(dataset.scored(rows, fitted.predictions(given)), whole)[0]
        )

    intact, losses = loss(inputs), []
    if fitted.encoder_ is None:
        names = dict(zip((c.name for c in dataset.own_features), inputs.columns, strict=True))
        for name in (names[column.name] for column in dataset.features):
            shuffled = inputs.copy()
            shuffled[name] = inputs[name].array.take(order)
            losses.append(loss(shuffled) - intact)
        return losses
    for block in fitted.encoder_.blocks_:
        original = inputs[:, block].copy()
        inputs[:, block] = original[order]
        losses.append(loss(inputs) - intact)
        inputs[:, block] = original
    return losses
