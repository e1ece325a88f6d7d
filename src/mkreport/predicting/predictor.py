"""The examined model at work: refitted on every row, and asked about new ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from mkreport.catalog.models import YARDSTICKS
from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.errors import MkreportError, cause_of, listing
from mkreport.evaluation.contenders import Contender
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.scoring import Assessment
from mkreport.evaluation.training import Training
from mkreport.evaluation.workers import each, local_workers
from mkreport.models.folds import Splitter
from mkreport.models.rows import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.predicting.cautions import odd_cells
from mkreport.predicting.columns import prediction_columns
from mkreport.predicting.estimator import SchemaModel, refusal_explained, with_schema
from mkreport.predicting.held_out import HeldOut, ranges_from
from mkreport.predicting.reasons import REASONS, Explainer
from mkreport.predicting.typical import Usual
from mkreport.predicting.wording import Wording
from mkreport.progress import Progress
from mkreport.reading.schema import NewRows

_CELLS_PER_CHUNK = 500_000


@dataclass(frozen=True, eq=False)
class Predictor:
    """Nothing is fitted or worked out until it is asked for."""

    dataset: Dataset
    contender: Contender
    splitter: Splitter
    held_out: HeldOut
    # The stages at which the model predicted rows that it was not fitted on.
    unseen: tuple[Assessment, ...]
    # A fit that has already seen every row, if there is one.
    final: TableModel | None
    # The keys of the models that could predict in its place.
    others: tuple[str, ...]
    jobs: int | None

    @classmethod
    def of(cls, dataset: Dataset, evaluation: Evaluation, key: str, jobs: int | None) -> Self:
        stages, design = evaluation.assessed[key], evaluation.design
        unseen = tuple(stages[stage] for stage in ("cv", "test") if stage in stages)
        saw_all = len(design.final.train) == len(dataset.target)
        able = (k for k in evaluation.assessed if evaluation.contenders[k].model is not None)
        return cls(
            dataset=dataset,
            contender=evaluation.contenders[key],
            splitter=design.splitter,
            held_out=HeldOut(dataset, evaluation.held_out(key), unseen[0]),
            unseen=unseen,
            final=evaluation.fits[key].final.model if saw_all else None,
            others=tuple(k for k in able if k not in YARDSTICKS),
            jobs=jobs,
        )

    @cached_property
    def estimator(self) -> SchemaModel:
        key, model = self.contender.key, self.contender.model
        if model is None:
            fix = f"Choose from {listing(self.others)} with --use" if self.others else None
            raise MkreportError(
                f"the report examines {key!r}, which is a column of predictions and no model, so "
                f"it cannot predict new rows. {fix or 'Name a model to fit with --model'}."
            )
        with local_workers(1):
            try:
                fitted = self.final or Training(self._training, self.splitter).fitted(model)
            except Exception as error:  # a user's estimator may refuse what only a holdout has
                raise MkreportError(
                    f"the model {key!r} could not be fitted on every row ({cause_of(error)})."
                ) from error
        return with_schema(fitted, self.dataset.schema, self._training)

    def columns(self, new: NewRows, frame: Any, doubt: str, progress: Progress) -> dict[str, Any]:
        """The columns to add to new rows, as Arrow arrays. `doubt` is a caution for all of them."""
        model, features = self.estimator.model_, self.estimator.features_of(new, frame)
        width = model.encoder_.width_ if model.encoder_ else len(features.own_names)
        step = max(_CELLS_PER_CHUNK // max(width, 10), 1)
        spans = [range(at, min(at + step, len(new))) for at in range(0, len(new), step)]
        with local_workers(self.jobs if len(spans) > 1 else 1):
            found = self._predictions(features, spans)
            ranges = None if self.dataset.class_count else ranges_from(self.unseen)
            columns = prediction_columns(self.dataset, found, ranges)
            if self.dataset.rule.is_asked:
                columns["flagged"] = pa.array(found.values == self.dataset.positive)
            columns |= self._reasons(features, found.values, spans, progress)
        names = [c.name for c in model.encoder_.codings_] if model.encoder_ else features.own_names
        odd = list(odd_cells(new, names, self._usual))
        negative = found.values < (ranges.floor if ranges else 0)
        cautions = [self._wording.cautions(odd, new, s, negative[_part(s)], doubt) for s in spans]
        return columns | {"caution": pa.chunked_array(cautions)}

    def _predictions(self, features: FeatureRows, spans: list[range]) -> Predictions:
        model, dataset = self.estimator.model_, self.dataset

        def predict(span: range) -> Predictions:
            return model.predictions(model.prepared(features.take(_part(span))))

        with refusal_explained(model):
            parts = list(each(predict, [(span,) for span in spans]))
        values = np.concatenate([part.values for part in parts])
        if parts[0].probabilities is None:
            return Predictions(values)
        probabilities = np.concatenate([part.probabilities for part in parts])
        if dataset.rule.is_asked:  # a capacity is for the whole list
            values = dataset.rule.classes(probabilities, dataset.positive)
        return Predictions(values, probabilities)

    def _reasons(
        self, features: FeatureRows, predicted: Array, spans: list[range], progress: Progress
    ) -> dict[str, Any]:
        def explain(span: range, tried: int) -> list[Any]:
            rows, classes = features.take(_part(span)), explainer.explained(predicted[_part(span)])
            found = explainer.reasons(rows, classes, tried)
            return wording.reasons(found, explainer.names, rows, classes)

        try:
            explainer, wording = self._explainer, self._wording
            tried = explainer.columns_tried(len(features))
            parts = list(each(explain, [(span, tried) for span in spans]))
        except Exception as error:
            if not self.estimator.model_.foreign:
                raise
            # A user's model may refuse combinations of values that never occur.
            progress.notice(f"the model gives no reasons for its predictions ({cause_of(error)}).")
            parts = [[pa.repeat("", len(features))] * REASONS]
        ranks = enumerate(zip(*parts, strict=True), 1)
        return {f"reason_{rank}": pa.chunked_array(texts) for rank, texts in ranks}

    @cached_property
    def _training(self) -> FeatureRows:
        return FeatureRows.of_dataset(self.dataset, np.arange(len(self.dataset.target)))

    @cached_property
    def _usual(self) -> Mapping[str, Usual]:
        return {column.name: Usual.of(column) for column in self.dataset.features}

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.estimator.model_, self.contender.kind, self._training, self._usual)

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.dataset.summary, self.dataset.schema, self._usual)


def _part(span: range) -> slice:
    return slice(span.start, span.stop)
