"""The training part of one split, prepared once for all the models that learn from it."""

from dataclasses import dataclass, field
from functools import cached_property

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.splits import Fold, make_folds
from mkreport.models import effort
from mkreport.models.encoding import Coding, Encoding, View, encoding_for, learn_codings
from mkreport.spec.schema import EvaluationSpec, PruningSpec


@dataclass(eq=False)
class Training:
    dataset: Dataset
    rows: Array
    evaluation: EvaluationSpec
    pruning: PruningSpec
    # True for the fit on all training rows, whose tree and coefficients the report shows.
    is_final: bool = False
    _encoded: dict[View, tuple[Encoding, Array]] = field(default_factory=dict)

    @property
    def seed(self) -> int:
        return self.evaluation.seed

    @cached_property
    def target(self) -> Array:
        return self.dataset.target[self.rows]

    @cached_property
    def _codings(self) -> tuple[Coding, ...]:
        return learn_codings(self.dataset.features, self.rows)

    def encoded(self, view: View) -> tuple[Encoding, Array]:
        if view not in self._encoded:
            encoding = encoding_for(self._codings, self.rows, view)
            # Models that share a view are fitted in turn, so only the latest is worth its memory.
            self._encoded = {view: (encoding, encoding.matrix(self.rows))}
        return self._encoded[view]

    def folds(self, count: int) -> list[Fold]:
        return make_folds(self.dataset, self.evaluation, self.rows, count)[0]

    @cached_property
    def tuning_folds(self) -> list[Fold]:
        folds = self.folds(effort.TUNING_FOLDS)
        # In time order, the last fold is the one that trains on the most rows.
        return folds[-1:] if effort.one_tuning_split_is_enough(len(self.rows)) else folds
