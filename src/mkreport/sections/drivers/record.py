"""What a model's predictions rest on: importance, effects and coefficients."""

from collections.abc import Mapping
from typing import Literal

from mkreport.record import Level, NoteFinding, Record

Trend = Literal["rises", "falls", "mixed"]


# Of the most important column's importance: from here, a column is a leading one.
LEADING_IMPORTANCE = 0.25


class ColumnImportance(Record):
    """The loss of score when the column is shuffled: mean, lowest and highest over the splits."""

    column: str
    mean: float
    low: float
    high: float
    # Whether the loss is beyond the noise between splits.
    steady: bool


class JointImportance(Record):
    """The same for columns that nearly determine each other, shuffled together."""

    columns: tuple[str, ...]
    mean: float
    low: float
    high: float
    steady: bool


class Importance(Record):
    metric: str
    # "conditional" shuffles only the part of a column that the others do not predict.
    method: Literal["whole", "conditional"] = "whole"
    splits: int
    rows: int
    sampled: bool
    columns: tuple[ColumnImportance, ...]
    twins: tuple[JointImportance, ...] = ()
    # The model's columns that were not shuffled, as the least related to its predictions.
    untested: int = 0

    @property
    def ranked(self) -> list[JointImportance]:
        """Most important first, with twins that matter together as one entry.

        An entry lists first the column that matters most alone.
        """
        order = [found.column for found in self.columns]
        entries = [
            twins.model_copy(update={"columns": tuple(sorted(twins.columns, key=order.index))})
            for twins in self.twins
            if twins.steady
        ]
        together = {name for twins in entries for name in twins.columns}
        for c in (found for found in self.columns if found.column not in together):
            figures = {"mean": c.mean, "low": c.low, "high": c.high}
            entries.append(JointImportance(columns=(c.column,), steady=c.steady, **figures))
        return sorted(entries, key=lambda entry: -entry.mean)


class EffectPoint(Record):
    """The prediction at a number's `value` or a category's `level`, less the average one."""

    value: float | None = None
    level: Level | None = None
    effect: float
    # Of the sample that the effect was measured on.
    rows: int


class Effect(Record):
    """In the target's units or, for classes, as a probability of `outcome`."""

    column: str
    # None for a category.
    direction: Trend | None
    points: tuple[EffectPoint, ...]
    # For a number column: the change in the prediction when its value is missing.
    in_gap: float | None = None
    outcome: str | None = None
    # Its twins, which were moved along with it.
    moves_with: tuple[str, ...] = ()


class Term(Record):
    column: str
    level: Level | None
    reference: Level | None
    # In the data's units: one value, or one per class when there are more than two.
    values: tuple[float, ...]
    low: float | None
    high: float | None
    standard_deviation: float


class Coefficients(Record):
    model: str
    intercepts: tuple[float, ...]
    terms: tuple[Term, ...]
    # Each column's variance inflation factor, capped at a million. For a category it is the
    # generalised factor, to the power of one over its degrees of freedom.
    inflation: Mapping[str, float]
    # Whether they are of the target's logarithm, and whether a penalty shrinks them.
    logs_target: bool = False
    penalised: bool


class Drivers(Record):
    importance: Importance | None
    coefficients: Coefficients | None
    dropped_by_lasso: Mapping[str, tuple[str, ...]]
    # Why importance could not be measured, where it was tried.
    importance_failure: str | None = None
    # For the leading columns, most important first.
    effects: tuple[Effect, ...] = ()


def ranked_entries(drivers: Drivers) -> list[JointImportance]:
    """Most important first. Twins are one entry, led by the column whose effect is described."""
    if drivers.importance is None:
        return []
    entries = drivers.importance.ranked
    for twins in drivers.importance.twins:
        # Alone, each twin adds almost nothing, so even an unsteady family says more than they do.
        members = [entry for entry in entries if entry.columns[0] in twins.columns]
        if all(not member.steady and member.mean < twins.mean for member in members):
            family = twins.model_copy(update={"columns": tuple(m.columns[0] for m in members)})
            entries = [*(entry for entry in entries if entry not in members), family]
    described = {effect.column for effect in drivers.effects}

    def led(entry: JointImportance) -> JointImportance:
        columns = sorted(entry.columns, key=lambda name: name not in described)
        return entry.model_copy(update={"columns": tuple(columns)})

    return sorted(map(led, entries), key=lambda entry: -entry.mean)


class CollinearFeatures(NoteFinding):
    code: Literal["collinear_features"] = "collinear_features"
    columns: tuple[str, ...]
    highest_inflation: float
