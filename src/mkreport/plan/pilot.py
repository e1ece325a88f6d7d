"""A small, quick model that shows whether the order of the rows matters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtr
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from mkreport.dataset.dataset import Dataset
from mkreport.plan.validation import Fold, Validation
from mkreport.reading.column import Column
from mkreport.reading.fields import AgeField
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import bin_means

_MOST_ROWS, _RUNS = 2_500, 25
_TREES, _FOLDS, _MOST_TRIED_COLUMNS = 10, 5, 6
_FEWEST_ROWS = 40
_MOST_COLUMNS, _MOST_LEVELS = 200, 10
# Neighbours' errors are alike from this correlation, if it is also this many standard errors.
_ALIKE, _STANDARD_ERRORS = 0.15, 3.0
_WORSE = 1.15
# A sorted file may be a few sorted files, stacked.
_SORTED_SHARE, _RUNS_PER_LEVEL = 0.95, 3
_SHORTEST_STRETCH = 20
# Such a date describes a row, and does not say when it was observed.
_ATTRIBUTE = re.compile(
    r"(?i)birth|born|(?:^|[\W_])dob(?:$|[\W_])|geburt|naissance|nacimiento"
    r"|(?<!s)hire|joined|joining|join.?date|built|founded|since|expir"
)


@dataclass(frozen=True, eq=False)
class Pilot:
    """Extremely randomised trees on some rows that are in order. Columns enter as their ranks."""

    # In the dataset.
    rows: Array
    matrix: Array
    outcomes: Array
    seed: int

    @classmethod
    def of(cls, dataset: Dataset, rows: Array, seed: int) -> Self | None:
        """A long table is sampled in runs, so that rows keep their neighbours."""
        if len(rows) > _MOST_ROWS:
            length = _MOST_ROWS // _RUNS
            starts = np.linspace(0, len(rows) - length, _RUNS).astype(int)
            rows = rows[(starts[:, None] + np.arange(length)).ravel()]
        if len(rows) < _FEWEST_ROWS or np.ptp(dataset.target[rows]) == 0:
            return None
        ranks = [np.unique(c.values[rows], return_inverse=True)[1] for c in _ageless(dataset)]
        ranks = ranks or [0 * rows]
        outcomes = dataset.task.bounded(dataset.target[rows]) * 1.0
        return cls(rows, np.column_stack(ranks).astype(np.float32), outcomes, seed)

    def errors(self, folds: list[Fold]) -> Array:
        """Of each row that is scored; NaN for the others."""
        errors, state = np.full_like(self.outcomes, np.nan), np.random.RandomState(self.seed)
        tried = min(self.matrix.shape[1], _MOST_TRIED_COLUMNS)
        tree = ExtraTreeRegressor(min_samples_leaf=2, max_features=tried, random_state=state)
        with config_context(skip_parameter_validation=True):
            for fitted, scored in folds:
                known, new = np.asfortranarray(self.matrix[fitted]), self.matrix[scored]
                predicted = np.mean(
                    [
                        tree.fit(known, self.outcomes[fitted], check_input=False).predict(
                            new, False
                        )
                        for _ in range(_TREES)
                    ],
                    axis=0,
                )
                errors[scored] = self.outcomes[scored] - predicted.reshape(len(new), -1)
        return errors

    def loss(self, validation: Validation) -> float:
        return float(np.nanmean(self.errors(validation.folds(_FOLDS)) ** 2))

    @cached_property
    def shuffled_errors(self) -> Array:
        return self.errors(Validation(rows=len(self.rows), seed=self.seed).folds(_FOLDS))

    def correlation(self, stretches: Array, reach: int = 1) -> float | None:
        """Between the errors of rows up to `reach` apart within a stretch, if they are alike."""
        errors = self.shuffled_errors
        indexes = np.unique(stretches, return_inverse=True)[1]
        errors = errors - np.column_stack([bin_means(e, indexes) for e in errors.T])[indexes]
        pairs = {lag: indexes[lag:] == indexes[:-lag] for lag in range(1, reach + 1)}
        one = np.concatenate([errors[:-lag][paired] for lag, paired in pairs.items()])
        following = np.concatenate([errors[lag:][paired] for lag, paired in pairs.items()])
        if not (spread := np.linalg.norm(one) * np.linalg.norm(following)):
            return None
        correlation = float((one * following).sum() / spread)
        least = max(_ALIKE / np.sqrt(reach), _STANDARD_ERRORS / np.sqrt(len(one)))
        return round(correlation, 4) if correlation > least else None

    def loss_ratio(self, ordered: Validation, significance: float) -> float | None:
        """Its loss on these folds over that on shuffled ones of their sizes, if that is high."""
        folds = ordered.folds(_FOLDS)
        if ordered.is_forward:
            order = np.random.default_rng(self.seed).permutation(len(self.rows))
            shuffled = self.errors([(order[fitted], order[scored]) for fitted, scored in folds])
        else:
            shuffled = self.shuffled_errors
        own, usual = ((errors**2).sum(axis=1) for errors in (self.errors(folds), shuffled))
        if ordered.is_forward:
            own, usual = own[~np.isnan(own)], usual[~np.isnan(usual)]
            variance = own.var(ddof=1) + usual.var(ddof=1)
        else:
            variance = (own - usual).var(ddof=1)
        if not variance or own.mean() < _WORSE * usual.mean():
            return None
        statistic = (own.mean() - usual.mean()) / np.sqrt(variance / len(own))
        if stdtr(len(own) - 1, -statistic) >= significance:
            return None
        return round(float(own.mean() / max(usual.mean(), 1e-12)), 4)


def standardised(features: Sequence[Column], rows: Array) -> Array:
    """The features as a matrix for a quick linear fit."""
    parts = []
    for column in features[:_MOST_COLUMNS]:
        values = column.values[rows]
        if column.levels is None:
            parts.append(np.nan_to_num(values, nan=np.nanmedian(column.values))[:, None])
        else:
            levels, counts = np.unique(values, return_counts=True)
            parts.append(values[:, None] == levels[np.argsort(-counts)[:_MOST_LEVELS]])
    matrix = np.hstack(parts)[:, :_MOST_COLUMNS] * 1.0
    scaled: Array = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0).clip(min=1e-300)
    return scaled.clip(-5, 5)


def _ageless(dataset: Dataset) -> list[Column]:
    """With a date's age, the pilot would learn the very drift that it is there to show."""
    ages = {field.name for field in dataset.schema.features if isinstance(field, AgeField)}
    return [column for column in dataset.features if column.name not in ages]


def time_lines(dataset: Dataset) -> dict[str, Array]:
    """Each row's rank by the dates that may say when it was observed."""
    return {n: ranks for n, ranks in dataset.date_orders.items() if not _ATTRIBUTE.search(n)}


def sorted_stretches(dataset: Dataset, rows: Array) -> Array:
    """Number the stretches of these rows that share every value by which they are sorted.

    Neighbours in a sorted file are alike for that reason alone, so only those of one stretch say
    whether rows are related. A file that is not sorted is one stretch.
    """
    within = np.full(len(rows) - 1, True)
    unused = [dataset.target_column, *_ageless(dataset)]
    while within.mean() > 1 - 1 / _SHORTEST_STRETCH:
        keys = [c for c in unused if _is_sorted(c.values[rows], c.levels is None, within)]
        if not keys:
            break
        for key in keys:
            within &= np.diff(np.nan_to_num(key.values[rows], nan=-np.pi)) == 0
        unused = [column for column in unused if all(column is not key for key in keys)]
    return np.append(0, (~within).cumsum())


def has_long_stretches(stretches: Array) -> bool:
    """Whether most rows have enough neighbours in their stretch to be tested."""
    return bool(np.median(np.bincount(stretches)[stretches]) >= _SHORTEST_STRETCH)


def _is_sorted(values: Array, is_number: bool, within: Array) -> bool:
    steps = np.diff(values)[within]
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    if not rises + falls:
        return False
    if is_number and max(rises, falls) >= _SORTED_SHARE * (rises + falls):
        return True
    if rises + falls > len(steps) / 2:
        return False
    # Labels come in any order, and so may the few values of a number.
    counts = np.unique(values, return_counts=True)[1]
    by_chance = len(steps) * (1 - ((counts / len(values)) ** 2).sum())
    runs = _RUNS_PER_LEVEL * len(counts) * (1 + (~within).sum())
    is_label = not is_number or len(counts) <= _RUNS_PER_LEVEL
    return is_label and rises + falls < min(runs, by_chance / 2)
