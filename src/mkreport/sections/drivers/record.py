"""What a model's predictions rest on: importance, effects and coefficients."""

from collections.abc import Mapping, Sequence
from typing import Literal

from mkreport.record import Level, NoteFinding, Record, Score

Trend = Literal["rises", "falls", "mixed"]
# The cap on a variance inflation factor, which an exact dependence reaches.
HIGHEST_INFLATION = 1e6
# Of the most important column's importance: from here, a column is a leading one.
_LEADING_SHARE = 0.25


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

    def ranked(self, joins_unsteady: bool = False) -> list[JointImportance]:
        """Most important first, with correlated features that matter together as one entry.

        An entry lists first the column that matters most alone. `joins_unsteady` also joins an
        unsteady group, where it matters more than any of its members and none of them is steady.
        """
        alone = {
            c.column: JointImportance(columns=(c.column,), **c.model_dump(exclude={"column"}))
            for c in self.columns
        }
        entries = []
        for group in self.twins:
            names = tuple(name for name in alone if name in group.columns)
            says_more = all(not alone[n].steady and alone[n].mean < group.mean for n in names)
            if group.steady or (joins_unsteady and says_more):
                entries.append(group.model_copy(update={"columns": names}))
        joined = {name for entry in entries for name in entry.columns}
        entries += [entry for name, entry in alone.items() if name not in joined]
        return sorted(entries, key=lambda entry: -entry.mean)


class EffectPoint(Record):
    """The prediction at a number's `value` or a category's `level`, less the average one."""

    value: float | None = None
    level: Level | None = None
    effect: float
    # Of the sample that the effect was measured on.
    rows: int


class ObservedGroup(Record):
    """Among the scored rows of one group: the target's mean or rate, and the model's."""

    level: Level
    rows: int
    observed: float
    predicted: float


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
    # With nothing else held equal. Empty for a text.
    groups: tuple[ObservedGroup, ...] = ()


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
    # How many more there are, which rest on under five rows or belong to an identifier.
    unlisted: int = 0
    # Each column's variance inflation factor, capped at a million. For a category it is the
    # generalised factor, to the power of one over its degrees of freedom.
    inflation: Mapping[str, float]
    # Whether they are of the target's logarithm, and whether a penalty shrinks them.
    logs_target: bool = False
    penalised: bool
    # The model has a penalty, but these are from a fit of the same terms without one.
    refitted: bool = False


class Relativity(Record):
    """A level's rate as a multiple of its column's reference level's, other columns being equal."""

    column: str
    level: Level
    # For a level with no event, the nearest to 1 that its interval allows.
    value: float
    low: float
    high: float
    # Of the training rows. Without an exposure column, each row has 1.
    exposure: float
    rows: int
    actual: float
    is_reference: bool


class Tariff(Record):
    """The rest of the fit behind the relativities."""

    # Per unit of exposure, with every column at its reference level.
    base_rate: Score
    # A count's variance over its mean: 1 for Poisson counts.
    dispersion: float
    # The features that have no relativities.
    left_out: tuple[str, ...]
    # How many more levels there are, which rest on under five rows.
    unlisted: int = 0
    # On the holdout, or else in cross-validation. None where a level has no event.
    d2: float | None


class Drivers(Record):
    importance: Importance | None
    coefficients: Coefficients | None
    dropped_by_lasso: Mapping[str, tuple[str, ...]]
    # Why importance could not be measured, where it was tried.
    importance_failure: str | None = None
    # For the leading columns, most important first.
    effects: tuple[Effect, ...] = ()
    # For a count.
    relativities: tuple[Relativity, ...] = ()
    tariff: Tariff | None = None

    @property
    def shown(self) -> list[JointImportance]:
        """The ranking of importance, with each entry led by the column that has an effect."""
        described = {effect.column for effect in self.effects}

        def led(entry: JointImportance) -> JointImportance:
            columns = sorted(entry.columns, key=lambda name: name not in described)
            return entry.model_copy(update={"columns": tuple(columns)})

        return list(
            map(led, self.importance.ranked(joins_unsteady=True) if self.importance else [])
        )


def leading(entries: Sequence[JointImportance]) -> list[JointImportance]:
    """Those of the first three that are not far less important than the first."""
    return [entry for entry in entries[:3] if entry.mean >= _LEADING_SHARE * entries[0].mean]


class CollinearFeatures(NoteFinding):
    code: Literal["collinear_features"] = "collinear_features"
    columns: tuple[str, ...]
    highest_inflation: float

    @property
    def is_exact(self) -> bool:
        return self.highest_inflation >= HIGHEST_INFLATION
