"""Ask a model what it would predict if some columns held other rows' values.

Borrowing real values works whatever a column's type, and for a model that reads its own columns.
"""

from collections.abc import Mapping
from dataclasses import replace

from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output


def columns_used(model: TableModel, features: FeatureRows) -> list[str]:
    if model.encoder_ is not None:
        return [coding.name for coding in model.encoder_.codings_]
    return [name for name in model.own_names(features) if name in features.columns]


class Probe:
    def __init__(self, model: TableModel, features: FeatureRows) -> None:
        self._model, self._features = model, features
        self._inputs = model.prepared(features)

    def predictions(self, donors: Mapping[str, Array]) -> Output:
        """`donors` gives, for some columns, the row of the table that each row borrows from."""
        encoder, inputs = self._model.encoder_, self._inputs.copy()
        sources = {name: replace(self._features, rows=rows) for name, rows in donors.items()}
        if encoder is None:
            labels = dict(zip(self._features.own_names, inputs.columns, strict=True))
            for name, source in sources.items():
                inputs[labels[name]] = source.frame([name]).iloc[:, 0].array
        else:
            for coding, block in zip(encoder.codings_, encoder.blocks_, strict=True):
                if coding.name in sources:
                    inputs[:, block] = encoder.encode(coding, sources[coding.name][coding.name])
        return self._model.predictions(inputs)
