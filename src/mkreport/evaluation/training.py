"""The training part of one split, prepared once for all the models that learn from it."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

from mkreport.models.encoder import Encoder
from mkreport.models.folds import Splitter
from mkreport.models.rows import FeatureRows
from mkreport.models.table_model import TableModel


@dataclass(eq=False)
class Training:
    features: FeatureRows
    # Of these rows alone, with their targets.
    splitter: Splitter
    _prepared: dict[object, tuple[Encoder, Any]] = field(default_factory=dict)

    def prepared(self, encoder: Encoder | None) -> tuple[Encoder | None, Any]:
        """A fitted copy of the encoder and its matrix; without one, the table's own columns."""
        if encoder is None:
            return None, self.features.frame()
        settings = (encoder.view, encoder.columns)
        if settings not in self._prepared:
            # Models that share a matrix are fitted in turn, so only the latest is worth its memory.
            self._prepared.clear()
            fitted = clone(encoder).fit(self.features)
            self._prepared[settings] = fitted, fitted.transform(self.features)
        return self._prepared[settings]

    def fitted(self, model: TableModel, **params: Any) -> TableModel:
        """A fitted copy of the model, with `params` set on its estimator."""
        copy: TableModel = clone(model)
        if params:
            copy.estimator.set_params(**params)
        encoder, inputs = self.prepared(model.encoder)
        return copy.fit_prepared(encoder, inputs, self.splitter.target, self.splitter)
