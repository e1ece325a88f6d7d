"""Text, and a category of many levels, as a few scores that are learnt from the target.

A training row gets the scores that the other folds give it. With its own target in them, a model
would trust them far more than they deserve.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from mkreport.models.terms import Terms
from mkreport.plan.validation import INNER_FOLDS, Fold, Validation
from mkreport.reading.column import GAP, Column
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME

_PASSES = 3
_TEXT_PENALTIES = (0.3, 1.5, 8.0)
# Scores that predict the other folds by fewer standard errors than this are noise, and are dropped.
_LEAST_SIGNAL = 2.5
_COMPONENTS = 20
_WORDS_PER_WORDY_LEVEL = 1.5
_WORDS_TOLD = 3
# Of the strongest word's push. A weaker word only stands beside it.
_LEAST_PUSH = 1 / 3


@dataclass(frozen=True, eq=False)
class ScoreCoding:
    """A row's columns are its level's line of `table`, plus its terms times their `loadings`.

    The last line is for any other level. The first `outputs` columns follow the target itself.
    """

    name: str
    labels: tuple[str | None, ...]
    table: Array
    outputs: int
    terms: Terms | None = None
    loadings: Array | None = None

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    @cached_property
    def _indexes(self) -> dict[str | None, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def encode(self, column: Column) -> Array:
        codes, rows = np.unique(column.values, return_inverse=True)
        labels = _labels(column, codes) if self.labels else [None] * len(codes)
        encoded = self.table[[self._indexes.get(label, -1) for label in labels]]
        if self.terms and self.width:
            encoded += self.terms.matrix(replace(column, values=codes)) @ self.loadings
        each: Array = encoded[rows]
        return each

    def first(self, count: int, factor: float = 1.0) -> "ScoreCoding":
        """Only that many of its columns, each multiplied by the factor."""
        loadings = None if self.loadings is None else self.loadings[:, :count] * factor
        return replace(self, table=self.table[:, :count] * factor, loadings=loadings)

    def described(self, column: Column) -> "ScoreCoding":
        """With what trees can use besides: a level's count, a code's number, and its wording."""
        table, terms, loadings = self.table, self.terms, self.loadings
        if not column.is_text:
            # These may be only some of the rows that gave the scores.
            table = np.column_stack([table, np.zeros(len(table))])
            codes, counts = np.unique(column.values, return_counts=True)
            table[[self._indexes[label] for label in _labels(column, codes)], -1] = counts
            if all(label is None or label.isdecimal() for label in self.labels):
                # Codes that are issued together are often alike.
                table = np.column_stack([table, np.arange(len(table))])
            if self.outputs and _is_wordy(self.labels):
                terms = Terms.of(column, by_letters=True)
        if terms and self.outputs:
            components = terms.components(column, _COMPONENTS)
            loadings = np.zeros((len(components), table.shape[1])) if loadings is None else loadings
            loadings = np.hstack([loadings, components])
            table = np.hstack([table, np.zeros((len(table), components.shape[1]))])
        return replace(self, table=table, terms=terms, loadings=loadings)

    def telling_words(self, column: Column, output: Array | int, signs: Array) -> list[list[str]]:
        """For each row of a text, the few words that move an output most in the sign's direction.

        A single score stands for every output, and rises with the last of them.
        """
        if self.terms is None or self.loadings is None or not self.outputs:
            return [[] for _ in signs]
        matrix, outputs = self.terms.matrix(column).tocsr(), np.minimum(output, self.outputs - 1)
        rows = np.repeat(np.arange(len(signs)), np.diff(matrix.indptr))
        outputs = np.broadcast_to(outputs, signs.shape)[rows]
        pushes = matrix.data * self.loadings[matrix.indices, outputs] * signs[rows]
        order = np.lexsort((-pushes, rows))
        pushes, first = pushes[order], matrix.indptr[rows]
        is_strong = (pushes > 0) & (pushes >= _LEAST_PUSH * pushes[first])
        is_told = (np.arange(len(rows)) - first < _WORDS_TOLD) & is_strong
        words: list[list[str]] = [[] for _ in signs]
        for row, term in zip(rows[is_told], matrix.indices[order][is_told], strict=True):
            words[row].append(self.terms.vocabulary[term])
        return words


def _labels(column: Column, codes: Array) -> tuple[str | None, ...]:
    levels = column.levels or ()
    return tuple(None if code == GAP else levels[code] for code in codes.tolist())


def _is_wordy(labels: Sequence[str | None]) -> bool:
    words = [sum(word.isalpha() for word in (label or "").split()) for label in labels[:1_000]]
    return bool(np.mean(words) >= _WORDS_PER_WORDY_LEVEL)


def telling_terms(column: Column, values: Array, count: int) -> dict[str, Array]:
    """The words whose rows have the most unusual values, highest first, each with those rows."""
    terms = Terms.of(column, by_letters=False)
    holds = (terms.matrix(column) > 0).tocsc()
    holders = np.diff(holds.indptr)
    excess = holds.T @ (values - values.mean())
    strength = excess / np.sqrt(holders * (1 - holders / len(values)) + 1)
    is_word = np.array([term.isalpha() for term in terms.vocabulary], dtype=bool)
    order = np.flatnonzero(is_word & (holders >= FEWEST_ROWS_TO_NAME))
    order = order[np.argsort(-strength[order], kind="stable")]
    chosen = dict.fromkeys([*order[: count // 2], *order[len(order) - count // 2 :]])
    return {terms.vocabulary[term]: holds[:, [term]].indices for term in chosen}


@dataclass(frozen=True, eq=False)
class Scores:
    """A column's coding, and what stands in for its first columns on the training rows."""

    coding: ScoreCoding
    cross_fitted: Array


def learn_scores(
    columns: Sequence[Column],
    others: Array,
    outcomes: Array,
    weights: Array,
    validation: Validation,
) -> dict[str, Scores]:
    """`others` is the matrix of the remaining features, and `outcomes` the target as a matrix.

    A category gets its levels' means, and their effects once every other column is allowed for.
    """
    weights = weights / weights.mean()
    outcomes = outcomes - np.average(outcomes, axis=0, weights=weights)
    outcomes /= np.sqrt(np.average(outcomes**2, axis=0, weights=weights).mean()) or 1.0
    linear = Ridge(float(others.shape[1]), solver="cholesky").fit(others, outcomes, weights)
    residuals = outcomes - linear.predict(others).reshape(outcomes.shape)
    folds, categories = _folds(validation), [c for c in columns if not c.is_text]
    distinct = {c.name: np.unique(c.values, return_inverse=True) for c in categories}
    levels = {name: indexes for name, (_, indexes) in distinct.items()}

    def tables(rows: Array) -> dict[str, Array]:
        effects = _backfitted(levels, residuals, weights, rows)
        means = {n: _shrunken_means(found, outcomes, weights, rows) for n, found in levels.items()}
        return {name: np.hstack([means[name], effects[name]]) for name in levels}

    count = outcomes.shape[1]
    crossed = {name: np.empty((len(outcomes), 2 * count)) for name in levels}
    for fitted, scored in folds:
        for name, table in tables(fitted).items():
            crossed[name][scored] = table[levels[name][scored]]
    whole, found = tables(np.arange(len(outcomes))), {}
    for column in categories:
        name = column.name
        coding = ScoreCoding(name, _labels(column, distinct[name][0]), whole[name], count)
        found[name] = _checked(coding, crossed[name], np.hstack([outcomes, residuals]), weights)
    for column in (c for c in columns if c.is_text):
        found[column.name] = _checked(*_text(column, residuals, weights, folds), residuals, weights)
    return found


def _folds(validation: Validation) -> list[Fold]:
    """In time order, no fold scores the earliest rows. They get theirs from the later ones."""
    folds = validation.folds(INNER_FOLDS)
    scored = np.concatenate([fold[1] for fold in folds])
    rest = np.setdiff1d(np.arange(validation.rows), scored)
    return [(scored, rest), *folds] if len(rest) else folds


def _shrunken_means(levels: Array, values: Array, weights: Array, rows: Array) -> Array:
    """Each level's mean in those rows, and a last line of zeros, by empirical Bayes.

    The less the levels differ beyond chance, the nearer to zero a mean of few rows is drawn.
    """
    count, levels, values, weights = levels.max() + 2, levels[rows], values[rows], weights[rows]
    sizes, weighted = np.bincount(levels, weights, count), values * weights[:, None]
    sums = np.column_stack([np.bincount(levels, each, count) for each in weighted.T])
    # The mean product of two rows of one level estimates the variance between levels.
    products = (sums**2).sum(axis=1) - np.bincount(levels, (weighted**2).sum(axis=1), count)
    pairs, inverse = sizes**2 - np.bincount(levels, weights**2, count), 1 / (sizes + 1)
    between = max(float(products @ inverse), 0.0) / max(float(pairs @ inverse), 1e-12)
    total = float((weighted * values).sum() / (weights.sum() or 1.0))
    within = max(total - between, total / 20, 1e-12)
    means: Array = sums * (between / (sizes * between + within))[:, None]
    return means


def _backfitted(
    levels: Mapping[str, Array], residuals: Array, weights: Array, rows: Array
) -> dict[str, Array]:
    """Each column's effects, fitted in turn to what the others leave."""
    left, effects = residuals.copy(), dict[str, Array]()
    for name in [*levels] * (_PASSES if len(levels) > 1 else 1):
        if name in effects:
            left += effects[name][levels[name]]
        effects[name] = _shrunken_means(levels[name], left, weights, rows)
        left -= effects[name][levels[name]]
    return effects


def _text(
    column: Column, residuals: Array, weights: Array, folds: list[Fold]
) -> tuple[ScoreCoding, Array]:
    """Ridge regression on the words, with the penalty that does best on the last fold."""
    terms, count = Terms.of(column, by_letters=False), residuals.shape[1]
    matrix, crossed = terms.matrix(column), np.zeros(residuals.shape)
    if not terms.vocabulary:
        return ScoreCoding(column.name, (), np.zeros((1, count)), count), crossed

    def fit(penalty: float, rows: Array | slice) -> Any:
        ridge = Ridge(penalty, solver="sparse_cg", tol=1e-2, copy_X=False)
        return ridge.fit(matrix[rows], residuals[rows], weights[rows] + 1e-9)

    def predicted(penalty: float, fold: Fold) -> Array:
        return np.reshape(fit(penalty, fold[0]).predict(matrix[fold[1]]), (-1, count))

    last = folds[-1][1]
    tried = {penalty: predicted(penalty, folds[-1]) for penalty in _TEXT_PENALTIES}
    penalty = min(tried, key=lambda p: (weights[last] @ (residuals[last] - tried[p]) ** 2).sum())
    for fold in folds:
        crossed[fold[1]] = tried[penalty] if fold[1] is last else predicted(penalty, fold)
    whole = fit(penalty, slice(None))
    intercepts, loadings = np.reshape(whole.intercept_, (1, -1)), np.atleast_2d(whole.coef_).T
    return ScoreCoding(column.name, (), intercepts, count, terms, loadings), crossed


def _checked(coding: ScoreCoding, crossed: Array, truth: Array, weights: Array) -> Scores:
    """The scores at unit variance or, if they predict nothing, none."""
    products = (crossed * truth).reshape(len(truth), -1, coding.outputs).sum(axis=2)
    products *= weights[:, None]
    if np.all(products.sum(axis=0) <= _LEAST_SIGNAL * np.linalg.norm(products, axis=0)):
        return Scores(
            ScoreCoding(coding.name, coding.labels, coding.table[:, :0], 0), crossed[:, :0]
        )
    factor = 1 / crossed.std(axis=0).max()
    return Scores(coding.first(coding.width, factor), crossed * factor)
