"""New rows that have been predicted. Their words are many, and are only made a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mkreport.catalog.resamples import Array
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.models.rows import FeatureRows
from mkreport.predicting.cautions import OddRows
from mkreport.predicting.columns import prediction_columns
from mkreport.predicting.ranges import Ranges
from mkreport.predicting.reasons import REASONS, Reasons
from mkreport.predicting.wording import Wording
from mkreport.reading.schema import NewRows


@dataclass(frozen=True, eq=False)
class Predicted:
    dataset: Dataset
    new: NewRows
    features: FeatureRows
    spans: Sequence[slice]
    found: Predictions
    ranges: Ranges | None
    # One for each span; None if the model gives none.
    reasons: Sequence[Reasons] | None
    odd: Sequence[OddRows]
    wording: Wording

    @property
    def flags(self) -> Array | None:
        """None without a decision."""
        return self.found.values == self.dataset.positive if self.dataset.rule.is_asked else None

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
