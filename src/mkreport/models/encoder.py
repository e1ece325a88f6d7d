"""Features to a matrix. Everything is learnt from training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from mkreport.catalog import View
from mkreport.dataset.dataset import MOST_LEVELS, encoded_width
from mkreport.errors import MkreportError, listing
from mkreport.models.features import FeatureRows
from mkreport.models.scores import ScoreCoding, Scores
from mkreport.reading.column import GAP, Column
from mkreport.record import Level
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import quantiles

_FEWEST_MARKED_ROWS = 5
# A linear model gets indicators for more levels than others do, if they are well filled.
_MOST_LINEAR_LEVELS, _ROWS_PER_LINEAR_LEVEL, _MOST_INDICATOR_CELLS = 100, 20, 20_000_000
_MOST_ENCODED_COLUMNS = 5_000
_MOST_ENCODED_CELLS = 500_000_000
# Trees work in float32 and take values within 1e-7 of each other for equal.
_TREE_SPREAD = 1024.0
_TREE_LARGEST = 1e30
_FAR_FROM_ZERO = 1_000


@dataclass(frozen=True, eq=False)
class NumberCoding:
    name: str
    fill: float
    shift: float = 0.0
    scale: float = 1.0
    # A second column, which is 1 where the value is missing: that often says something.
    marks_missing: bool = False

    @property
    def width(self) -> int:
        return 1 + self.marks_missing

    def filled(self, column: Column) -> Array:
        return np.where(np.isnan(column.values), self.fill, column.values)

    def encode(self, column: Column) -> Array:
        scaled: Array = ((self.filled(column) - self.shift) / self.scale)[:, None]
        return np.column_stack([scaled, column.gaps]) if self.marks_missing else scaled


@dataclass(frozen=True, eq=False)
class CategoryCoding:
    """One indicator per level, commonest first; linear models skip that one as the reference."""

    name: str
    levels: tuple[Level, ...]
    first: int = 0
    shift: Array | float = 0.0
    scale: Array | float = 1.0

    @property
    def width(self) -> int:
        return len(self.levels) - self.first

    @cached_property
    def _indexes(self) -> dict[str | None, int]:
        return {level.label: i for i, level in enumerate(self.levels)}

    def indexes(self, column: Column) -> Array:
        """Each row's index in `levels`, or -1 for one that training never saw."""
        by_code = [self._indexes.get(label, -1) for label in (*(column.levels or ()), None)]
        indexes: Array = np.array(by_code)[column.values]
        return indexes

    def encode(self, column: Column) -> Array:
        indicators = self.indexes(column)[:, None] == np.arange(self.first, len(self.levels))
        encoded: Array = (indicators - np.asarray(self.shift)) / self.scale
        return encoded


Coding = NumberCoding | CategoryCoding | ScoreCoding


# A matrix comes out, whatever `transform_output` the caller has set.
class Encoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Fills and marks missing values, scales numbers as `view` says, and one-hot encodes.

    `columns` names the features to use; by default, all. Text, and a category of many levels,
    need the `scores` that were learnt from the same rows.
    """

    def __init__(
        self,
        view: View = "standard",
        columns: Sequence[str] | None = None,
        marks_missing: bool = True,
    ) -> None:
        self.view = view
        self.columns = columns
        self.marks_missing = marks_missing

    def fit(self, X: Any, y: Any = None, scores: Mapping[str, Scores] | None = None) -> Self:
        rows = X if isinstance(X, FeatureRows) else FeatureRows.of_frame(X)
        names = rows.columns if self.columns is None else self.columns
        return self.with_codings([self._coding(rows[n], (scores or {}).get(n)) for n in names])

    def with_codings(self, codings: Sequence[Coding]) -> Self:
        self.codings_ = tuple(codings)
        ends = np.cumsum([coding.width for coding in self.codings_]).tolist()
        # Each feature's columns in the matrix.
        self.blocks_ = [slice(e - c.width, e) for c, e in zip(self.codings_, ends, strict=True)]
        self.width_: int = ends[-1] if ends else 0
        return self

    def transform(self, X: Any) -> Array:
        rows = X if isinstance(X, FeatureRows) else self._typed(X)
        # Estimators refuse a matrix with no columns.
        shape = (len(rows), max(self.width_, 1))
        matrix = np.zeros(shape, np.float32 if self._is_for_trees else np.float64, order="F")
        for coding, block in zip(self.codings_, self.blocks_, strict=True):
            matrix[:, block] = self.encode(coding, rows[coding.name])
        return matrix

    def training_matrix(self, rows: FeatureRows, scores: Mapping[str, Scores]) -> Array:
        """For the rows that it was fitted on, which get their cross-fitted scores."""
        matrix = self.transform(rows)
        for coding, block in zip(self.codings_, self.blocks_, strict=True):
            if isinstance(coding, ScoreCoding):
                crossed = scores[coding.name].cross_fitted[:, : coding.width]
                matrix[:, block][:, : crossed.shape[1]] = crossed * self._factor(len(rows))
        return matrix

    def _factor(self, rows: int) -> float:
        return float(rows**-0.5) if self.view == "unit-norm" else 1.0

    @property
    def _is_for_trees(self) -> bool:
        return self.view in ("tree", "ensemble")

    def _coding(self, column: Column, scores: Scores | None) -> Coding:
        view: View = "tree" if self._is_for_trees else self.view
        if scores is None or (view != "tree" and _suits_indicators(column, scores.coding)):
            return _plain_coding(column, view, self.marks_missing)
        coding = scores.coding
        if self.view == "ensemble":
            return coding.described(column)
        # A single tree's rules must be read, so it gets a level's plain mean alone.
        width = coding.outputs if view == "tree" else coding.width
        return coding.first(width, self._factor(len(column.values)))

    def encode(self, coding: Coding, column: Column) -> Array:
        encoded = coding.encode(column)
        return encoded.clip(-_TREE_LARGEST, _TREE_LARGEST) if self._is_for_trees else encoded

    def _typed(self, frame: Any) -> FeatureRows:
        categories = {c.name for c in self.codings_ if not isinstance(c, NumberCoding)}
        rows = FeatureRows.of_frame(frame, categories)
        if lacking := [c.name for c in self.codings_ if c.name not in rows.columns]:
            raise MkreportError(f"the model needs the columns {listing(lacking)}.")
        numbers = (rows.columns[c.name] for c in self.codings_ if c.name not in categories)
        if text := [column.name for column in numbers if column.levels is not None]:
            raise MkreportError(f"the model needs numbers in the columns {listing(text)}.")
        return rows


def needs_scores(column: Column) -> bool:
    if column.is_text or len(column.levels or ()) < MOST_LEVELS:
        return column.is_text
    return len(np.unique(column.values)) > MOST_LEVELS


def _suits_indicators(column: Column, coding: ScoreCoding) -> bool:
    rows, levels = len(column.values), len(coding.labels)
    most = min(_MOST_LINEAR_LEVELS, rows / _ROWS_PER_LINEAR_LEVEL, _MOST_INDICATOR_CELLS / rows)
    return not column.is_text and levels <= most


def _plain_coding(column: Column, view: View, marks_missing: bool) -> Coding:
    if column.levels is None:
        missing = int(column.gaps.sum())
        rarer = min(missing, len(column.values) - missing)
        marked = marks_missing and rarer >= _FEWEST_MARKED_ROWS
        return replace(_number_coding(column, view), marks_missing=marked)
    coding = CategoryCoding(column.name, _seen_levels(column))
    if view == "tree":
        return replace(coding, first=int(len(coding.levels) == 2))
    coding = replace(coding, first=1)
    if view != "unit-norm":
        return coding
    indicators = coding.encode(column)
    norms = indicators.std(axis=0) * np.sqrt(len(indicators))
    return replace(coding, shift=indicators.mean(axis=0), scale=np.where(norms > 0, norms, 1))


def _number_coding(column: Column, view: View) -> NumberCoding:
    present = column.values[~column.gaps]
    coding = NumberCoding(column.name, float(np.median(present)) if len(present) else 0.0)
    if view == "none":
        return coding
    values = coding.filled(column)
    if view == "tree":
        shift, scale = exact_rescaling(values)
        return replace(coding, shift=shift, scale=scale / _TREE_SPREAD)
    if np.ptp(values) == 0:
        return replace(coding, shift=coding.fill)
    scale = values.std() * (np.sqrt(len(values)) if view == "unit-norm" else 1)
    return replace(coding, shift=float(values.mean()), scale=float(scale))


def _seen_levels(column: Column) -> tuple[Level, ...]:
    counts = np.bincount(column.values + 1)
    # A missing value is the last among equals.
    codes = np.roll(np.arange(len(counts)) + GAP, -1)
    order = np.argsort(-counts[codes + 1], kind="stable")[: np.count_nonzero(counts)]
    return tuple(map(column.level, codes[order].tolist()))


def check_encoded_size(features: Sequence[Column], rows: int) -> None:
    width = encoded_width(features)
    if width > _MOST_ENCODED_COLUMNS or width * rows > _MOST_ENCODED_CELLS:
        raise MkreportError(
            f"with one column per category, the features would be {width:,} columns by {rows:,} "
            f"rows; the limits are {_MOST_ENCODED_COLUMNS:,} columns and {_MOST_ENCODED_CELLS:,} "
            "cells. Leave some out with --exclude."
        )


def exact_rescaling(values: Array) -> tuple[float, float]:
    """A shift and a scale that bring values near 1 and leave a tree's choices as they were.

    A power of two changes no digit of a float, and the shift is only made where the values lie
    far from zero.
    """
    sample = values[:: len(values) // 10_000 + 1]
    low, middle, high = quantiles(sample, [0.1, 0.5, 0.9], method="nearest").tolist()
    spread = (high - low) or float(np.ptp(values)) or 1.0
    shift = middle if abs(middle) > _FAR_FROM_ZERO * spread else 0.0
    return shift, float(2.0 ** np.round(np.log2(spread)))
