"""A summary of each column, small enough to store and enough to compare later rows with."""

import numpy as np

from mkreport.catalog.measures import Scored
from mkreport.dataset.dataset import FEWEST_ROWS_TO_NAME, Dataset
from mkreport.reading.column import Column
from mkreport.results.data import Distribution

_MOST_PARTS = 40
_MOST_LEVELS_STORED = 30


def columns_of(dataset: Dataset, as_labels: bool = False) -> list[Column]:
    """The target, the features, the segments and the supplied predictions, each once.

    `as_labels` gives supplied probabilities as the classes that they predict, as format 1 did.
    """
    classes = dataset.summary.classes or None
    target = Column(dataset.summary.target, dataset.target, classes)
    rows = np.arange(len(dataset.target))
    supplied = [
        Column(name, found.values, classes)
        if as_labels
        else score_column(name, dataset.scored(rows, found), dataset.summary.classes)
        for name, found in dataset.supplied.items()
    ]
    return [
        *{c.name: c for c in (target, *dataset.features, *dataset.segments, *supplied)}.values()
    ]


def score_column(name: str, scored: Scored, classes: tuple[str, ...]) -> Column:
    if scored.positive is not None and scored.has_ranking:
        return Column(name, scored.own_scores)
    return Column(name, scored.predicted, classes or None)


def distribution_of(column: Column) -> Distribution:
    present = column.values[~column.gaps]
    rows, missing = len(column.values), len(column.values) - len(present)
    if len(present) == 0:
        return Distribution(rows=rows, missing=missing)
    if column.levels is None:
        ordered = np.sort(present)
        # Fewer on a small table, where they would be the column itself.
        parts = int(np.clip(len(ordered) // FEWEST_ROWS_TO_NAME, 2, _MOST_PARTS))
        cuts = np.unique(ordered[np.arange(1, parts) * len(ordered) // parts])
        below, up_to = (np.searchsorted(ordered, cuts, s) / len(ordered) for s in ("left", "right"))
        return Distribution(
            rows=rows,
            missing=missing,
            cuts=tuple(cuts.tolist()),
            share_below_cut=tuple(below.round(6).tolist()),
            share_up_to_cut=tuple(up_to.round(6).tolist()),
        )
    counts = np.bincount(present)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS_STORED]
    named = {
        column.levels[c]: int(counts[c]) for c in commonest if counts[c] >= FEWEST_ROWS_TO_NAME
    }
    rest = np.delete(counts, commonest[: len(named)])
    return Distribution(
        rows=rows, missing=missing, level_counts=named, unnamed_at_most=int(rest.max(initial=0))
    )
