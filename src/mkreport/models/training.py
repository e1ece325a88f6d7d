"""Some training rows, prepared once for all the models that learn from them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from mkreport.catalog import Budget
from mkreport.dataset.dataset import Dataset, encoded_width
from mkreport.models.encoder import Encoder, needs_scores
from mkreport.models.features import FeatureRows, ranked_columns
from mkreport.models.forms import PlainEstimator
from mkreport.models.scores import Scores, learn_scores
from mkreport.plan.validation import Validation
from mkreport.stats.resamples import Array, part_of

# The share of the rows that screening does not see.
_VALIDATION_SHARE = 0.2
# Of a larger table, only the latest matrix is worth its memory.
_CELLS_WORTH_KEEPING = 50_000
# Scores allow for this many other columns at most, and are learnt for this many classes.
_MOST_ADJUSTED, _MOST_SCORED_CLASSES = 200, 30


@dataclass(eq=False)
class Training:
    """A target of integers holds classes. `weights` is None where the rows count alike."""

    features: FeatureRows
    target: Array
    # Of these rows alone.
    validation: Validation
    weights: Array | None = None
    _scores: dict[str, Scores] | None = None
    _prepared: dict[object, tuple[Encoder, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.weights is not None:
            is_even = np.ptp(self.weights) == 0
            self.weights = None if is_even else self.weights / self.weights[self.weights > 0].mean()

    @classmethod
    def of(cls, dataset: Dataset, validation: Validation, rows: Array) -> Self:
        features = FeatureRows.of_dataset(dataset, rows)
        return cls(features, dataset.target[rows], validation.take(rows), dataset.weights[rows])

    def take(self, rows: Array) -> "Training":
        """They keep the scores that all rows gave."""
        return Training(
            self.features.take(rows),
            self.target[rows],
            self.validation.take(rows),
            part_of(self.weights, rows),
            {n: replace(s, cross_fitted=s.cross_fitted[rows]) for n, s in self.scores.items()},
        )

    def fitted(self, model: Any, **params: Any) -> Any:
        """A fitted copy of a `TableModel`, within its budget, with `params` on its estimator."""
        if isinstance(model.estimator, PlainEstimator):
            return model  # it was saved
        copy, budget = self._screened(model), model.budget or Budget()
        if params:
            copy.estimator.set_params(**params)
        training = self._weighty
        if len(training.features) > (budget.sampled_rows or np.inf):
            # Sorted, to keep the order in time.
            training = training.take(np.sort(training._shuffled[: budget.sampled_rows]))
        return copy.fit_on(training)

    def encoder_for(self, model: Any) -> Encoder | None:
        """The fitted encoder that a model gets, if it is fitted on every row."""
        return self._weighty.prepare(self._screened(model).encoder)[0]

    def _screened(self, model: Any) -> Any:
        copy = clone(model)
        if copy.encoder is not None and model.budget and model.budget.screened_width:
            copy.encoder.set_params(columns=self._leading(model.budget.screened_width))
        return copy

    def inputs(self, encoder: Encoder | None) -> Any:
        """All these rows, as that fitted encoder gives any row."""
        shared = (matrix for known, matrix in self._prepared.values() if known is encoder)
        if (matrix := next(shared, None)) is not None and not self.scores:
            return matrix
        return self.features.frame() if encoder is None else encoder.transform(self.features)

    def prepare(self, encoder: Encoder | None) -> tuple[Encoder | None, Any]:
        """A fitted copy of the encoder and its matrix; without one, the table's own columns."""
        if encoder is None:
            return None, self.features.frame()
        settings = encoder.get_params()
        if not self.scores and encoder.view == "ensemble":
            settings["view"] = "tree"  # they are then the same
        if (key := tuple(settings.values())) not in self._prepared:
            if len(self.features) * len(self.features.columns) > _CELLS_WORTH_KEEPING:
                self._prepared.clear()
            fitted = clone(encoder).fit(self.features, scores=self.scores)
            self._prepared[key] = fitted, fitted.training_matrix(self.features, self.scores)
        return self._prepared[key]

    @property
    def scores(self) -> dict[str, Scores]:
        if self._scores is None:
            self._scores = self._learnt_scores()
        return self._scores

    def _learnt_scores(self) -> dict[str, Scores]:
        features, target = self.features, self.target
        categories = (features[n] for n, column in features.columns.items() if column.levels)
        scored = {column.name: column for column in categories if needs_scores(column)}
        if not scored:
            return {}
        plain = [n for n in self._leading(_MOST_ADJUSTED) or features.columns if n not in scored]
        others = Encoder(columns=plain).fit_transform(features)
        outcomes = target[:, None] * 1.0
        if target.dtype.kind == "i" and target.max() > 1:
            common = np.argsort(-np.bincount(target), kind="stable")[:_MOST_SCORED_CLASSES]
            outcomes = (outcomes == np.sort(common)) * 1.0
        weights = np.ones(len(target)) if self.weights is None else self.weights
        return learn_scores([*scored.values()], others, outcomes, weights, self.validation)

    @property
    def _weighty(self) -> "Training":
        """Without the rows that count for nothing."""
        # Cached, this would refer to itself, and its matrix would outlive the split.
        return self if self.weights is None or self.weights.all() else self._without_zeros

    @cached_property
    def _without_zeros(self) -> "Training":
        assert self.weights is not None
        return self.take(np.flatnonzero(self.weights))

    @cached_property
    def _shuffled(self) -> Array:
        return np.random.default_rng(self.validation.seed).permutation(len(self.features))

    @cached_property
    def _ranked(self) -> list[str]:
        # Columns picked on the rows that then stop the boosting would flatter it there.
        seen = self.validation.validation_fold(_VALIDATION_SHARE)[0]
        return ranked_columns(self.features.take(seen), [*self.features.columns], self.target[seen])

    def _leading(self, width: int) -> tuple[str, ...] | None:
        """None if all columns fit in that width, or else half as many, most tied to the target."""
        columns = self.features.columns
        if encoded_width(list(columns.values())) <= width:
            return None
        widths = np.cumsum([encoded_width([columns[name]]) for name in self._ranked])
        kept = set(self._ranked[: int((widths <= width / 2).sum())])
        return tuple(name for name in columns if name in kept)
