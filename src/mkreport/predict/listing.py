"""A predicted list as it is handed over: its CSV files, and its record in the results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mkreport.predict.csv_file import (
    csv_parts,
    free_names,
    prediction_columns,
    rounded_columns,
    spans,
    typed,
)
from mkreport.predict.forecast import forecast_of, totals_csv
from mkreport.predict.model import FittedModel, Predicted
from mkreport.predict.new_table import NewTable
from mkreport.predict.reasons import NOTABLE, Reasons
from mkreport.predict.wording import DOUBTS, OTHER_DOUBT, Wording
from mkreport.progress import Progress
from mkreport.reading.lags import Lags
from mkreport.reading.table import Table
from mkreport.record import Score
from mkreport.sections.prediction.record import Prediction
from mkreport.sections.stability.drift import compare_column, judged
from mkreport.sections.summary.record import Verdict
from mkreport.stats.resamples import Array

_CURVE_STEPS = 40


@dataclass(frozen=True, eq=False)
class Listing:
    """A new table as it was typed, with its predictions. It needs no training row."""

    table: Table
    predicted: Predicted
    # The series whose coming periods the rows are, if they are its own forecast.
    series: Lags | None = None

    @classmethod
    def of(cls, model: FittedModel, new: NewTable, progress: Progress, jobs: int | None) -> Self:
        if new.is_forecast:  # the units that are left may well all be alike
            model = replace(model, kept=model.schema.columns)
        predicted = model.predict(model.schema.read(new.table), new.frame, progress, jobs)
        return cls(new.table, predicted, model.schema.lags if new.is_forecast else None)

    def record(self) -> Prediction:
        drift, doubtful = self._drift(), self.predicted.doubtful_rows
        gain = self._gain(is_steady=not drift["moved_drivers"])
        forecast = forecast_of(self.series) if self.series else None
        return Prediction(
            rows=len(self.table), forecast=forecast, doubtful=doubtful, **gain, **drift
        )

    def files(self, verdict: Verdict, progress: Progress) -> dict[str, Iterator[bytes]]:
        """The parts of each file, by its kind of output. The terminal is told what they hold."""
        predicted, doubt, rows = self.predicted, doubt_of(verdict), len(self.table)
        files = {"predictions": self._csv(np.arange(rows), doubt)}
        if self.series:
            values, decimals = predicted.found.values, predicted.model.decimals
            files["totals"] = totals_csv(self.series, values, decimals)
        if doubt:
            progress.notice(f"warning: about the predictions: {doubt}")
        if predicted.flags is not None:
            flagged = np.flatnonzero(predicted.flags)
            if predicted.ranks is not None:
                flagged = flagged[np.argsort(predicted.ranks[flagged])]
            files["flagged"] = self._csv(flagged, doubt)
            progress.notice(f"predicted rows that are flagged: {len(flagged):,} of {rows:,}.")
        if doubtful := predicted.doubtful_rows:
            progress.notice(
                f"predicted rows with cause for doubt: {doubtful:,} of {rows:,}. The file's last "
                "column says why."
            )
        return files

    def _csv(self, rows: Array, doubt: str) -> Iterator[bytes]:
        """Those rows, in that order."""
        model, table = self.predicted.model, self.table.take(rows)
        names = [cells.name if cells.named else "" for cells in table.columns]
        added = added_columns(self.predicted, np.arange(1), doubt, model.task.classes)

        def part(span: slice) -> list[Any]:
            added = added_columns(self.predicted, rows[span], doubt, model.task.classes)
            own = [typed(cells, span) for cells in table.columns]
            return [*own, *rounded_columns(added, model.decimals).values()]

        header = [*names, *free_names(added, names)]
        yield from csv_parts(header, map(part, spans(len(rows), len(header))))

    def _gain(self, is_steady: bool) -> dict[str, Any]:
        model, flags = self.predicted.model, self.predicted.flags
        if flags is None or model.calibration is None:
            return {}
        chances = model.task.outputs(self.predicted.found)[:, model.task.positive]
        flagged = int(flags.sum())
        hits = model.calibration.hits(chances[flags], len(flags) if is_steady else None)
        claimed, tied = float(chances[flags].sum()), chances == chances[flags].min(initial=np.inf)
        is_corrected = self.predicted.ranks is not None and hits.value != claimed
        best_first, net = np.sort(chances)[::-1], None
        sizes = np.arange(_CURVE_STEPS + 1) * len(chances) // _CURVE_STEPS
        if model.prices:
            cost, benefit = model.prices
            net = Score(**{end: count * benefit - flagged * cost for end, count in hits})
        return {
            "flagged": flagged,
            "expected_hits": hits,
            "expected_net": net,
            "hits_curve": [round(model.calibration.hits(best_first[:n]).value, 2) for n in sizes],
            "claimed_hits": claimed if is_corrected else None,
            "tied": 0 if flags[tied].all() else int(tied.sum()),
        }

    def _drift(self) -> dict[str, Any]:
        model, features = self.predicted.model, self.predicted.features
        cells = self.table.get(model.layout.group) if model.layout.group else None
        groups = None if cells is None else cells.labels.values
        weights = model.layout.weights_in(self.table)
        compared = [
            compare_column(model.usual[name].distribution, features[name], None, groups, weights)
            for name in model.estimator.model_.columns_used(features)
            if not (model.usual[name].follows_time or self.series)
        ]
        moved = sorted((c for c in judged(compared) if c.moved), key=lambda c: -(c.psi or np.inf))
        drivers = {driver.name for driver in model.explainer.stronger_than(NOTABLE)}
        return {
            "compared": len(compared),
            "moved": tuple(moved),
            "moved_drivers": tuple(column.name for column in moved if column.name in drivers),
        }


def doubt_of(verdict: Verdict) -> str:
    """The caution that stands on every row, if any."""
    return "" if verdict.is_endorsed else DOUBTS.get(verdict.case, OTHER_DOUBT)


def added_columns(
    predicted: Predicted, rows: Array, doubt: str, classes: Sequence[object]
) -> dict[str, Any]:
    """The added columns of those rows, as arrays. Ask for a span at a time, to save memory.

    `doubt` is a caution for every row, and `classes` has what to show for each class.
    """
    model, wording, found = predicted.model, Wording(predicted.model), predicted.found.take(rows)
    limits = predicted.limits and (predicted.limits[0][rows], predicted.limits[1][rows])
    exposure = None if predicted.new.exposure is None else predicted.new.exposure[rows]
    columns = prediction_columns(model.task, classes, found, limits, exposure)
    for name, values in (("rank", predicted.ranks), ("flagged", predicted.flags)):
        if values is not None:
            columns[name] = values[rows]
    reasons = Reasons(predicted.reasons.columns[rows], predicted.reasons.moves[rows])
    texts = wording.reasons(reasons, predicted.features.take(rows), found)
    columns |= {f"reason_{rank}": text for rank, text in enumerate(texts, 1)}
    return columns | {"caution": wording.cautions(predicted.odd, predicted.new, rows, doubt)}
