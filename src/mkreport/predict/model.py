"""New rows that have been predicted. Their words are many, and are only made a part at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from mkreport.catalog import BASELINES
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, cause_of, listing
from mkreport.evaluation.candidates import Candidate
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.fitting import Training
from mkreport.evaluation.workers import each, local_workers
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.plan.validation import Validation
from mkreport.predict.cautions import OddRows, Usual, odd_cells
from mkreport.predict.csv_file import prediction_columns, spans
from mkreport.predict.estimator import SchemaModel, refusal_explained, with_schema
from mkreport.predict.held_out import HeldOut
from mkreport.predict.intervals import PredictionIntervals
from mkreport.predict.reasons import REASONS, Explainer, Reasons, is_capped
from mkreport.predict.wording import Wording
from mkreport.progress import Progress
from mkreport.reading.schema import NewRows
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output


@dataclass(frozen=True, eq=False)
class Predicted:
    dataset: Dataset
    new: NewRows
    features: FeatureRows
    spans: Sequence[slice]
    found: Output
    ranges: PredictionIntervals | None
    # One for each span; None if the model gives none.
    reasons: Sequence[Reasons] | None
    odd: Sequence[OddRows]
    wording: Wording

    @property
    def flags(self) -> Array | None:
        """None without a decision."""
        return (
            self.found.values == self.dataset.task.positive if self.dataset.rule.is_asked else None
        )

    @property
    def doubtful_rows(self) -> int:
        return len(np.unique(np.concatenate([odd.rows for odd in self.odd])))

    def parts(self, doubt: str) -> Iterator[dict[str, Any]]:
        """The added columns of each span, as Arrow arrays. `doubt` is a caution for every row."""
        flags = self.flags
        for place, span in enumerate(self.spans):
            rows = np.arange(span.start, span.stop)
            columns = prediction_columns(self.dataset, self.found.take(rows), self.ranges)
            if flags is not None:
                columns["flagged"] = pa.array(flags[span])
            if self.reasons is None:
                reasons = [pa.repeat("", len(rows))] * REASONS
            else:
                reasons = self.wording.reasons(self.reasons[place], self.features.take(span))
            columns |= {f"reason_{rank}": texts for rank, texts in enumerate(reasons, 1)}
            yield columns | {"caution": self.wording.cautions(self.odd, self.new, span, doubt)}


@dataclass(frozen=True, eq=False)
class Predictor:
    """Nothing is fitted or worked out until it is asked for."""

    dataset: Dataset
    candidate: Candidate
    validation: Validation
    held_out: HeldOut
    # A fit that has already seen every row, if there is one.
    final: TableModel | None
    # The keys of the models that could predict in its place.
    others: tuple[str, ...]
    jobs: int | None

    @classmethod
    def of(cls, dataset: Dataset, evaluation: Evaluation, key: str, jobs: int | None) -> Self:
        stages, plan = evaluation.assessed[key], evaluation.plan
        shown = evaluation.held_out(key)
        saw_all = len(plan.final.train) == len(dataset.target)
        able = (k for k in evaluation.assessed if evaluation.candidates[k].model is not None)
        return cls(
            dataset=dataset,
            candidate=evaluation.candidates[key],
            validation=plan.validation,
            held_out=HeldOut(dataset, shown, stages.get("cv", shown)),
            final=evaluation.fits[key].final.model if saw_all else None,
            others=tuple(k for k in able if k not in BASELINES),
            jobs=jobs,
        )

    @cached_property
    def estimator(self) -> SchemaModel:
        key, model = self.candidate.key, self.candidate.model
        if model is None:
            fix = f"Choose from {listing(self.others)} with --use" if self.others else None
            raise MkreportError(
                f"the report examines {key!r}, which is a column of predictions and no model, so "
                f"it cannot predict new rows. {fix or 'Name a model to fit with --model'}."
            )
        with local_workers(1):
            try:
                fitted = self.final or Training(
                    self._training, self.dataset.target, self.validation
                ).fitted(model)
            except Exception as error:  # a user's estimator may refuse what only a holdout has
                raise MkreportError(
                    f"the model {key!r} could not be fitted on every row ({cause_of(error)})."
                ) from error
        return with_schema(fitted, self.dataset.schema, self._training)

    def predict(self, new: NewRows, frame: Any, progress: Progress) -> Predicted:
        """`frame` is the caller's own, if the rows came from one."""
        model, features = self.estimator.model_, self.estimator.features_of(new, frame)
        width = model.encoder_.width_ if model.encoder_ else len(features.own_names)
        parts = spans(len(new), max(width, len(new.table.columns), len(self.dataset.task.classes)))
        with local_workers(self.jobs if len(parts) > 1 else 1):
            found = self._predictions(features, parts)
            reasons = self._reasons(features, found, parts, progress)
        names = [c.name for c in model.encoder_.codings_] if model.encoder_ else features.own_names
        odd = [*odd_cells(new, names, self._usual), *self._odd_predictions(found.values)]
        came_fitted = self.candidate.came_fitted == "frozen"
        wording = Wording(self.dataset.summary, self.dataset.schema, self._usual, came_fitted)
        ranges = self.held_out.ranges
        return Predicted(self.dataset, new, features, parts, found, ranges, reasons, odd, wording)

    def _predictions(self, features: FeatureRows, parts: list[slice]) -> Output:
        model, dataset = self.estimator.model_, self.dataset

        def predict(span: slice) -> Output:
            return model.predictions(model.prepared(features.take(span)))

        with refusal_explained(model):
            found = list(each(predict, [(span,) for span in parts]))
        values = np.concatenate([part.values for part in found])
        if found[0].probabilities is None:
            return Output(values)
        probabilities = np.concatenate([part.probabilities for part in found])
        if dataset.rule.is_asked:  # a capacity is for the whole list
            values = dataset.task.decide(probabilities, dataset.rule)
        return Output(values, probabilities)

    def _reasons(
        self, features: FeatureRows, found: Output, parts: list[slice], progress: Progress
    ) -> list[Reasons] | None:
        def explain(span: slice, tried: int) -> Reasons:
            rows = np.arange(span.start, span.stop)
            return self._explainer.reasons(features.take(span), found.take(rows), tried)

        try:
            tried = self._explainer.columns_tried(len(features))
            return list(each(explain, [(span, tried) for span in parts]))
        except Exception as error:
            if not self.estimator.model_.user_supplied:
                raise
            # A user's model may refuse combinations of values that never occur.
            progress.notice(f"the model gives no reasons for its predictions ({cause_of(error)}).")
            return None

    def _odd_predictions(self, predicted: Array) -> list[OddRows]:
        target = self.dataset.summary.target
        negative = (predicted < 0) & (self.dataset.target.min() >= 0)
        capped = is_capped(self.estimator.model_, predicted)
        return [
            OddRows(target, "negative", np.flatnonzero(negative)),
            OddRows(target, "capped", np.flatnonzero(capped)),
        ]

    @cached_property
    def _training(self) -> FeatureRows:
        return FeatureRows.of_dataset(self.dataset, np.arange(len(self.dataset.target)))

    @cached_property
    def _usual(self) -> Mapping[str, Usual]:
        return {column.name: Usual.of(column) for column in self.dataset.features}

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.estimator.model_, self.candidate.kind, self._training, self._usual)
