"""A plan in the making, which each detector in turn may change."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mkreport.dataset.dataset import Assemble, Dataset
from mkreport.plan.record import Action, PlanRecord
from mkreport.plan.series import Series
from mkreport.plan.validation import Blocks, Copies, Groups, TimeOrder, Validation
from mkreport.reading.column import Column
from mkreport.results.data import SetAsideReason
from mkreport.spec.schema import ColumnSpec, Spec
from mkreport.stats.resamples import Array
from mkreport.text import match_key

RANDOM = "--split random"
FEWEST_TEST_ROWS = 5
NewColumn = Callable[[Dataset, str], Column | None]
# It is applied anew whenever the dataset is, since the rows may then be in another order.
Refinement = Callable[[Dataset, Validation], Validation]


@dataclass(frozen=True, eq=False)
class Draft:
    spec: Spec
    dataset: Dataset
    assemble: Assemble
    # The plan of a history's accepted run, whose split and columns are kept.
    accepted: PlanRecord | None = None
    # One column of the rows to predict, if there are any and they have it.
    new_column: NewColumn = lambda dataset, name: None
    # Whether a series is to be forecast with no such rows given.
    forecasts: bool = False
    roles: Mapping[str, SetAsideReason] = field(default_factory=dict)
    refinements: tuple[Refinement, ...] = ()
    # Rows of the holdout that are not to be scored.
    unscored: Callable[["Draft"], Array] | None = None
    actions: tuple[Action, ...] = ()
    suspected: tuple[Action, ...] = ()
    # Columns of whole numbers that are read as categories.
    categories: tuple[str, ...] = ()
    # What to fall back on if, without the leaks, no model beats the baseline.
    with_leaks: "Draft | None" = None

    def acting(self, action: Action, **changes: Any) -> Self:
        """With a new `spec` or new `roles`, the table is assembled again."""
        changed = replace(self, actions=(*self.actions, action), **changes)
        return changed.assembled() if changes.keys() & {"spec", "roles"} else changed

    def assembled(self) -> Self:
        return replace(self, dataset=self.assemble(self.spec, self.roles))

    def refining(self, action: Action, refinement: Refinement, **changes: Any) -> Self:
        return self.acting(action, refinements=(*self.refinements, refinement), **changes)

    def spec_with(self, table: str, **keys: Any) -> Spec:
        changed = getattr(self.spec, table).model_copy(update=keys)
        return self.spec.model_copy(update={table: changed})

    def spec_with_column(self, name: str, **keys: Any) -> Spec:
        columns = dict(self.spec.columns)
        key = next((key for key in columns if match_key(key) == match_key(name)), name)
        columns[key] = columns.get(key, ColumnSpec()).model_copy(update=keys)
        return self.spec.model_copy(update={"columns": columns})

    def has(self, code: str) -> bool:
        return any(action.code == code for action in self.actions)

    def pinned(self, code: str) -> list[Action]:
        """The accepted run's actions of that code, where the table still has their columns."""
        columns = set(self.dataset.summary.columns)
        actions = self.accepted.actions if self.accepted else ()
        return [a for a in actions if a.code == code and columns.issuperset(a.columns)]

    @property
    def may_split(self) -> bool:
        """Whether the user leaves it to the plan, and the rows are still shuffled."""
        is_open = self.validation.is_independent or isinstance(self.validation, Copies)
        return self.spec.evaluation.split == "auto" and self.spec.fits_models and is_open

    def is_kept(self, name: str) -> bool:
        return match_key(name) in map(match_key, self.spec.data.keep)

    def may_change(self, name: str) -> bool:
        """A user's estimator may need the column as it is."""
        has_own = any(model.estimator is not None for model in self.spec.models.values())
        return not (has_own or self.is_kept(name))

    def may_leave_out(self, name: str) -> bool:
        listed = map(match_key, self.spec.data.features or ())
        return self.may_change(name) and match_key(name) not in listed

    @cached_property
    def validation(self) -> Validation:
        dataset, evaluation = self.dataset, self.spec.evaluation
        strata = dataset.task.strata(dataset.target) if evaluation.stratify else None
        found = Validation(rows=len(dataset.target), seed=evaluation.seed, strata=strata)
        if dataset.time is not None and (lags := dataset.schema.lags) and self.spec.fits_models:
            season = lags.calendar.season if lags.season else None
            found = Series(units=dataset.time, ahead=lags.ahead, season=season, **found.settings)
        elif dataset.time is not None:
            found = TimeOrder(units=dataset.time, **found.settings)
        elif dataset.group is not None:
            found = Groups(units=dataset.group, **found.settings)
        elif evaluation.split == "blocks":
            found = Blocks(units=Column("", np.arange(found.rows)), **found.settings)
        for refine in self.refinements:
            found = refine(dataset, found)
        return found

    @cached_property
    def held_out(self) -> Array:
        """Whether each row is in the holdout."""
        share = self.spec.evaluation.holdout
        return self.validation.holdout(share) if isinstance(share, float) else self.set_apart

    @property
    def set_apart(self) -> Array:
        """The holdout that the user has marked, or given as a second table."""
        holdout = self.dataset.holdout
        return np.full(len(self.dataset.target), False) if holdout is None else holdout.values

    def one_of_each_group(self, among: Array) -> Array:
        """The indexes of the marked rows, with a group's first standing for all of it."""
        rows, groups = np.flatnonzero(among), self.validation.groups
        if groups is None:
            return rows
        return rows[np.sort(np.unique(groups.values[rows], return_index=True)[1])]


def keep_flags(columns: Iterable[str]) -> str:
    return " ".join(f"--keep {shlex.quote(name)}" for name in columns)
