"""Features to a matrix. Everything is learnt from training rows alone, and without the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mkreport.catalog.resamples import Array
from mkreport.errors import MkreportError
from mkreport.reading.column import GAP, Column
from mkreport.results.fit import Level

View = Literal["standard", "unit-norm", "none", "tree"]

MOST_LEVELS = 30
_FEWEST_ROWS_PER_KEPT_LEVEL = 5
_MOST_ENCODED_COLUMNS = 5_000
_MOST_ENCODED_CELLS = 500_000_000
# Trees work in float32 and take values within 1e-7 of each other for equal.
_TREE_SPREAD = 1024.0
_TREE_LARGEST = 1e30
_FAR_FROM_ZERO = 1_000


@dataclass(frozen=True, eq=False)
class NumberCoding:
    column: Column
    fill: float
    shift: float = 0.0
    scale: float = 1.0
    width: int = 1

    def filled(self, rows: Array) -> Array:
        values = self.column.values[rows]
        return np.where(np.isnan(values), self.fill, values)

    def encode(self, rows: Array) -> Array:
        return ((self.filled(rows) - self.shift) / self.scale)[:, None]


@dataclass(frozen=True, eq=False)
class CategoryCoding:
    """One indicator per level, commonest first; linear models skip that one as the reference."""

    column: Column
    levels: tuple[Level, ...]
    # Each code's place in `levels`, or -1 for a level that training never saw. Gaps come last.
    places: Array
    first: int = 0
    shift: Array | float = 0.0
    scale: Array | float = 1.0

    @property
    def width(self) -> int:
        return len(self.levels) - self.first

    def encode(self, rows: Array) -> Array:
        places = self.places[self.column.values[rows]]
        indicators = places[:, None] == np.arange(self.first, len(self.levels))
        encoded: Array = (indicators - np.asarray(self.shift)) / self.scale
        return encoded


Coding = NumberCoding | CategoryCoding


@dataclass(frozen=True, eq=False)
class Encoding:
    codings: tuple[Coding, ...]
    for_trees: bool

    @property
    def blocks(self) -> list[slice]:
        """Each feature's columns in the matrix."""
        ends = np.cumsum([coding.width for coding in self.codings]).tolist()
        return [slice(end - c.width, end) for c, end in zip(self.codings, ends, strict=True)]

    def matrix(self, rows: Array) -> Array:
        blocks = self.blocks
        # Estimators refuse a matrix with no columns.
        shape = (len(rows), max(sum(coding.width for coding in self.codings), 1))
        matrix = np.zeros(shape, np.float32 if self.for_trees else np.float64, order="F")
        for coding, block in zip(self.codings, blocks, strict=True):
            encoded = coding.encode(rows)
            matrix[:, block] = (
                encoded.clip(-_TREE_LARGEST, _TREE_LARGEST) if self.for_trees else encoded
            )
        return matrix


def learn_codings(features: Sequence[Column], rows: Array) -> tuple[Coding, ...]:
    return tuple(
        _number_coding(column, rows) if column.levels is None else _category_coding(column, rows)
        for column in features
    )


def _number_coding(column: Column, rows: Array) -> NumberCoding:
    values = column.values[rows]
    present = values[~np.isnan(values)]
    return NumberCoding(column, float(np.median(present)) if len(present) else 0.0)


def _category_coding(column: Column, rows: Array) -> CategoryCoding:
    names = column.levels or ()
    codes = column.values[rows]
    counts = np.bincount(np.where(codes == GAP, len(names), codes), minlength=len(names) + 1)
    seen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    kept = seen
    if len(seen) > MOST_LEVELS:
        kept = seen[: MOST_LEVELS - 1]
        kept = kept[counts[kept] >= _FEWEST_ROWS_PER_KEPT_LEVEL]
    levels = [
        Level(kind="value", label=names[code]) if code < len(names) else Level(kind="gap")
        for code in kept
    ]
    pooled = len(kept) < len(seen)
    places = np.full(len(counts), len(kept) if pooled else -1)
    places[kept] = np.arange(len(kept))
    return CategoryCoding(column, (*levels, *([Level(kind="other")] if pooled else [])), places)


def encoding_for(codings: Sequence[Coding], rows: Array, view: View) -> Encoding:
    return Encoding(tuple(_scaled(coding, rows, view) for coding in codings), view == "tree")


def _scaled(coding: Coding, rows: Array, view: View) -> Coding:
    if isinstance(coding, CategoryCoding):
        if view == "tree":
            return replace(coding, first=int(len(coding.levels) == 2))
        coding = replace(coding, first=1)
        if view != "unit-norm":
            return coding
        indicators = coding.encode(rows)
        norms = indicators.std(axis=0) * np.sqrt(len(rows))
        return replace(coding, shift=indicators.mean(axis=0), scale=np.where(norms > 0, norms, 1))
    if view == "none":
        return coding
    values = coding.filled(rows)
    if view == "tree":
        shift, scale = exact_rescaling(values)
        return replace(coding, shift=shift, scale=scale / _TREE_SPREAD)
    if np.ptp(values) == 0:
        return replace(coding, shift=coding.fill)
    scale = values.std() * (np.sqrt(len(rows)) if view == "unit-norm" else 1)
    return replace(coding, shift=float(values.mean()), scale=float(scale))


def exact_rescaling(values: Array) -> tuple[float, float]:
    """A shift and a scale that bring values near 1 and leave a tree's choices as they were.

    scikit-learn's trees are not scale-free. A power of two changes no digit of a float, and the
    shift is only made where the values lie far from zero.
    """
    sample = values[:: len(values) // 10_000 + 1]
    low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9], method="nearest").tolist()
    spread = (high - low) or float(np.ptp(values)) or 1.0
    shift = middle if abs(middle) > _FAR_FROM_ZERO * spread else 0.0
    return shift, float(2.0 ** np.round(np.log2(spread)))


def check_encoded_size(features: Sequence[Column], rows: int) -> None:
    width = sum(1 if c.levels is None else min(len(c.levels) + 1, MOST_LEVELS) for c in features)
    if width > _MOST_ENCODED_COLUMNS or width * rows > _MOST_ENCODED_CELLS:
        raise MkreportError(
            f"with one column per category, the features would be {width:,} columns by {rows:,} "
            f"rows; the limits are {_MOST_ENCODED_COLUMNS:,} columns and {_MOST_ENCODED_CELLS:,} "
            "cells. Leave some out with --exclude."
        )
