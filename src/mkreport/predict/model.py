"""A fitted model that holds no training row, and its predictions for new rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mkreport.errors import cause_of
from mkreport.evaluation.workers import each, local_workers
from mkreport.models.features import FeatureRows
from mkreport.predict.cautions import OddRows, Usual, odd_cells
from mkreport.predict.csv_file import prediction_columns, spans
from mkreport.predict.estimator import SchemaModel, refusal_explained
from mkreport.predict.intervals import PredictionIntervals
from mkreport.predict.reasons import REASONS, Explainer, Reasons, is_capped
from mkreport.predict.wording import Wording
from mkreport.progress import Progress
from mkreport.reading.schema import NewRows, Schema
from mkreport.results.data import Label
from mkreport.stats.resamples import Array
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Task


@dataclass(frozen=True, eq=False)
class FittedModel:
    """All that predicting needs, and no rows."""

    estimator: SchemaModel
    task: Task
    rule: DecisionRule
    intervals: PredictionIntervals | None
    explainer: Explainer
    usual: Mapping[str, Usual]
    target: str
    target_is_never_negative: bool
    labels: Mapping[str, Label]

    @property
    def schema(self) -> Schema:
        return self.estimator.schema

    @property
    def wording(self) -> Wording:
        came_fitted = self.estimator.model_.is_frozen
        return Wording(self.task, self.target, self.labels, self.schema, self.usual, came_fitted)

    def predict(
        self, new: NewRows, frame: Any, progress: Progress, jobs: int | None = None
    ) -> "Predicted":
        """`frame` is the caller's own, if the rows came from one."""
        model, features = self.estimator.model_, self.estimator.features_of(new, frame)
        width = self.explainer.typical.shape[1]
        parts = spans(len(new), max(width, len(new.table.columns), len(self.task.output_names)))
        with local_workers(jobs if len(parts) > 1 else 1):
            found = self._predictions(features, parts)
            reasons = self._reasons(features, found, parts, progress)
        odd = [
            *odd_cells(new, model.columns_given(features), self.usual),
            *self._odd_predictions(found.values),
        ]
        return Predicted(self, new, features, parts, found, reasons, odd)

    def _predictions(self, features: FeatureRows, parts: list[slice]) -> Output:
        model = self.estimator.model_

        def predict(span: slice) -> Output:
            return model.predictions(model.prepared(features.take(span)))

        with refusal_explained(model):
            found = Output.joined(list(each(predict, [(span,) for span in parts])))
        # A capacity is for the whole list.
        return Output(self.task.labelled(found, self.rule), found.probabilities)

    def _reasons(
        self, features: FeatureRows, found: Output, parts: list[slice], progress: Progress
    ) -> list[Reasons] | None:
        def explain(span: slice) -> Reasons:
            rows = np.arange(span.start, span.stop)
            return self.explainer.reasons(features.take(span), found.take(rows), self.usual)

        try:
            return list(each(explain, [(span,) for span in parts]))
        except Exception as error:
            if not self.estimator.model_.user_supplied:
                raise
            # A user's model may refuse combinations of values that never occur.
            progress.notice(f"the model gives no reasons for its predictions ({cause_of(error)}).")
            return None

    def _odd_predictions(self, predicted: Array) -> list[OddRows]:
        negative = (predicted < 0) & self.target_is_never_negative
        capped = is_capped(self.estimator.model_, predicted)
        return [
            OddRows(self.target, "negative", np.flatnonzero(negative)),
            OddRows(self.target, "capped", np.flatnonzero(capped)),
        ]


@dataclass(frozen=True, eq=False)
class Predicted:
    """New rows with their predictions. Their text is made a span at a time, to save memory."""

    model: FittedModel
    new: NewRows
    features: FeatureRows
    spans: Sequence[slice]
    found: Output
    # One for each span; None if the model gives none.
    reasons: Sequence[Reasons] | None
    odd: Sequence[OddRows]

    @property
    def flags(self) -> Array | None:
        """Whether each row is flagged; None without a decision."""
        return self.found.values == self.model.task.positive if self.model.rule.is_asked else None

    @property
    def doubtful_rows(self) -> int:
        return len(np.unique(np.concatenate([odd.rows for odd in self.odd])))

    def parts(self, doubt: str, classes: Sequence[object]) -> Iterator[dict[str, Any]]:
        """The added columns of each span, as NumPy or Arrow arrays.

        `doubt` is a caution for every row, and `classes` has what to show for each class.
        """
        flags, model, wording = self.flags, self.model, self.model.wording
        for index, span in enumerate(self.spans):
            rows = np.arange(span.start, span.stop)
            columns = prediction_columns(
                model.task, classes, self.found.take(rows), model.intervals
            )
            if flags is not None:
                columns["flagged"] = flags[span]
            if self.reasons is None:
                reasons = [pa.repeat("", len(rows))] * REASONS
            else:
                reasons = wording.reasons(self.reasons[index], self.features.take(span))
            columns |= {f"reason_{rank}": texts for rank, texts in enumerate(reasons, 1)}
            yield columns | {"caution": wording.cautions(self.odd, self.new, span, doubt)}
