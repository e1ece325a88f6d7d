"""Whether the columns and the score are distributed as they were."""

from typing import Literal

from mkreport.record import NoteFinding, Record

# The population stability index from which a move matters, and from which it is large.
NOTABLE_PSI, LARGE_PSI = 0.1, 0.25
# Under this, a column has hardly changed at all.
_LEAST_PSI = 0.01


class Bin(Record):
    """The share of rows before and after. Ranges are in rising order, and the last has no end."""

    kind: Literal["range", "level", "other", "gap"]
    before: float
    after: float
    label: str | None = None
    end: float | None = None
    includes_end: bool = False


class ColumnStability(Record):
    name: str
    # None where it changed between numbers and categories.
    psi: float | None
    # Of so large a difference, were nothing to have changed; before allowing for other columns.
    p_value: float
    moved: bool = False
    # Kept for those that moved.
    bins: tuple[Bin, ...] = ()


class Stability(Record):
    """The holdout against the training rows, or this run's rows against an earlier run's."""

    between: Literal["runs", "holdout"]
    rows_before: int
    rows_after: int
    score_psi: float | None
    # The largest PSI comes first.
    columns: tuple[ColumnStability, ...]
    target: ColumnStability | None
    # The examined model's predictions, named for that model.
    score: ColumnStability | None
    # False where fitting, too, makes the two sets of predictions differ.
    score_is_fixed: bool
    # The PSI from which a move was notable, and large. The defaults are those of formats 1 and 2.
    limits: tuple[float, float] = (0.1, 0.25)
    # The second comparison, for a run that has an earlier one and a holdout not drawn at random.
    holdout: "Stability | None" = None

    @property
    def comparisons(self) -> tuple["Stability", ...]:
        return (self, self.holdout) if self.holdout else (self,)

    @property
    def compared(self) -> tuple[ColumnStability, ...]:
        return tuple(part for part in (self.score, self.target, *self.columns) if part)

    @property
    def moved(self) -> tuple[ColumnStability, ...]:
        return tuple(part for part in self.compared if part.moved)

    @property
    def most_changed(self) -> ColumnStability | None:
        """Where to look first. A fault in only the newest rows is too small to count as a move."""
        suspects = (c for c in (self.target, *self.columns) if c and (c.psi or 0) >= _LEAST_PSI)
        return max(suspects, key=lambda column: column.psi or 0, default=None)


class HoldoutDiffers(NoteFinding):
    code: Literal["holdout_differs"] = "holdout_differs"
    columns: tuple[str, ...]
    # Those of them that have no value at all in the holdout.
    emptied: tuple[str, ...]
    # None unless the score has moved.
    score_psi: float | None
