"""The training part of one split, prepared once for all the models that learn from it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from mkreport.models.encoder import Encoder, encoded_width
from mkreport.models.folds import Splitter
from mkreport.models.rows import FeatureRows
from mkreport.models.screening import ranked_columns
from mkreport.models.table_model import TableModel

# The share of the rows that screening does not see.
_VALIDATION_SHARE = 0.2
# Of a larger table, only the latest matrix is worth its memory.
_CELLS_WORTH_KEEPING = 50_000


@dataclass(eq=False)
class Training:
    features: FeatureRows
    # Of these rows alone, with their targets.
    splitter: Splitter
    _prepared: dict[object, tuple[Encoder, Any]] = field(default_factory=dict)
    _ranked: list[str] | None = None

    def fitted(self, model: TableModel, **params: Any) -> TableModel:
        """A fitted copy of the model, within its budget, with `params` set on its estimator."""
        copy: TableModel = clone(model)
        if params:
            copy.estimator.set_params(**params)
        budget = model.budget
        if copy.encoder is not None and budget and budget.screened_width:
            copy.encoder.set_params(columns=self._leading(budget.screened_width, model))
        training = self
        if budget and len(self.features) > (budget.sampled_rows or np.inf):
            sample = self._shuffled[: budget.sampled_rows].copy()
            sample.sort()  # keeps the order in time
            training = Training(self.features.take(sample), self.splitter.take(sample))
        encoder, inputs = training._prepare(copy.encoder)
        return copy.fit_prepared(encoder, inputs, training.splitter.target, training.splitter)

    def inputs(self, fitted: TableModel) -> Any:
        """All these rows as the fitted model takes them."""
        shared = (
            matrix for encoder, matrix in self._prepared.values() if encoder is fitted.encoder_
        )
        matrix = next(shared, None)
        return fitted.prepared(self.features) if matrix is None else matrix

    @cached_property
    def _shuffled(self) -> Any:
        return np.random.default_rng(self.splitter.seed).permutation(len(self.features))

    def _prepare(self, encoder: Encoder | None) -> tuple[Encoder | None, Any]:
        """A fitted copy of the encoder and its matrix; without one, the table's own columns."""
        if encoder is None:
            return None, self.features.frame()
        settings = tuple(encoder.get_params().values())
        if settings not in self._prepared:
            if len(self.features) * len(self.features.columns) > _CELLS_WORTH_KEEPING:
                self._prepared.clear()
            fitted = clone(encoder).fit(self.features)
            self._prepared[settings] = fitted, fitted.transform(self.features)
        return self._prepared[settings]

    def _leading(self, width: int, model: TableModel) -> tuple[str, ...] | None:
        """None if all columns fit in that width, or else half as many, most tied to the target."""
        columns = self.features.columns
        if encoded_width(list(columns.values())) <= width:
            return None
        if self._ranked is None:
            # Columns picked on the rows that then stop the boosting would flatter it there.
            seen = self.splitter.validation_fold(_VALIDATION_SHARE)[0]
            self._ranked = ranked_columns(
                self.features.take(seen),
                list(columns),
                self.splitter.target[seen],
                is_classifier(model),
            )
        widths = np.cumsum([encoded_width([columns[name]]) for name in self._ranked])
        kept = set(self._ranked[: int((widths <= width / 2).sum())])
        return tuple(name for name in columns if name in kept)
