"""What reading hands to analysis: typed columns, in the order in which models see them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mkreport.reading.column import Column
from mkreport.reading.schema import Schema
from mkreport.reading.table import Table
from mkreport.results.data import Data, SetAsideReason
from mkreport.results.scores import Supplied
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import with_mean_one
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Predictions, Task

# Past this, a category's rarest levels are pooled.
MOST_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Dataset:
    """The usable rows; in time order, if there is a time column."""

    summary: Data
    task: Task
    target: Array
    # The one weight for fitting and scoring. Sampling weights have a mean of 1.
    weights: Array
    features: tuple[Column, ...]
    # With a second table: whether each row is one of its own that the first has too.
    in_both: Array
    schema: Schema
    # Where each row came from, with the identifier columns alone.
    origin: Table
    supplied: Mapping[str, Output] = field(default_factory=dict)
    about_supplied: Mapping[str, Supplied] = field(default_factory=dict)
    segments: tuple[Column, ...] = ()
    protected: tuple[Column, ...] = ()
    date_columns: tuple[str, ...] = ()
    # Without a time column: each row's rank by some of those dates, or GAP.
    date_orders: Mapping[str, Array] = field(default_factory=dict)
    group: Column | None = None
    time: Column | None = None
    holdout: Column | None = None
    exposure: Array | None = None
    # With follow-up: each row's duration, whether that ended in the event, and its own weight.
    followed: tuple[Array, Array, Array] | None = None
    # For users' estimators: the classes and features as the table has them, and a caller's frame.
    class_values: tuple[Any, ...] = ()
    own_features: tuple[Column, ...] = ()
    own_frame: Any = None
    rule: DecisionRule = field(default_factory=DecisionRule)
    # Whether the results may hold single rows' values.
    shows_rows: bool = False

    @property
    def target_column(self) -> Column:
        return Column(self.summary.target, self.target, self.task.classes or None)

    @property
    def is_weighted(self) -> bool:
        return bool(np.any(self.weights != 1))

    @property
    def repeats(self) -> Array:
        """Whether each row is a further observation of the row before it, by its frequency."""
        repeats, table = np.zeros(len(self.target), dtype=bool), self.origin
        if self.summary.frequencies:
            files = table.lines if table.file_of_row is None else table.file_of_row
            repeats[1:] = (np.diff(table.lines) == 0) & (np.diff(files) == 0)
        return repeats

    def used_values(self, rows: Array) -> list[Array]:
        """Those rows of the target and of each feature."""
        columns = (self.target, *(column.values for column in self.features))
        return [values if len(rows) == len(values) else values[rows] for values in columns]

    def scored(self, rows: Array, output: Output, **known: Any) -> Predictions:
        """The rows are one list, to which a decision's capacity applies as a whole."""
        weights = with_mean_one(self.weights[rows])
        return Predictions(
            self.task,
            self.target[rows],
            self.task.labelled(output, self.rule, weights),
            output.probabilities,
            output.scores,
            output.is_reversed,
            has_labels=output.scores is None or self.rule.is_asked,
            weights=weights,
            exposure=np.ones(1) if self.exposure is None else self.exposure[rows],
            **known,
        )


def encoded_width(features: Sequence[Column]) -> int:
    """About how many columns the features make, with one for each level of a category."""
    return sum(1 if c.levels is None else min(len(c.levels) + 1, MOST_LEVELS) for c in features)


# From a spec, and the columns that the plan takes out of the features, to the dataset.
Assemble = Callable[[Spec, Mapping[str, SetAsideReason]], Dataset]
