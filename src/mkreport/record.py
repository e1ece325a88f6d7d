"""What every part of the stored results is made of."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

UndefinedReason = Literal[
    "zero_target",
    "target_at_mean",
    "constant_target",
    "in_sample_linear_only",
    "too_many_predictors",
    "no_probabilities",
    "only_a_score",
    "no_cut_off",
    "class_never_predicted",
    "class_absent",
    "no_slope",
    "not_finite",
    "too_few_rows",
]
Severity = Literal["warning", "note"]


def _whole_if_it_is(count: object) -> object:
    if not isinstance(count, float):
        return count
    count = round(float(count), 8)
    return int(count) if count.is_integer() else count


# A number of rows, each counted by its weight. The weights have a mean of 1 over the rows at hand.
Weighted = Annotated[int | float, BeforeValidator(_whole_if_it_is)]


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        # Every field is written, whether or not it has a default.
        json_schema_serialization_defaults_required=True,
    )


class Histogram(Record):
    """Counts between edges. Far outliers are counted apart, so that the shape stays visible."""

    edges: tuple[float, ...]
    counts: tuple[Weighted, ...]
    outside: int = 0


class Grid(Record):
    """How many rows lie nearest to each point of a grid. Points with none are left out."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    rows: tuple[int, ...]


class Score(Record):
    """A value with its 95% interval. In-sample scores have no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _has_both_ends(self) -> Self:
        if (self.low is None) != (self.high is None):
            raise ValueError("its interval has only one end")
        return self


class Undefined(Record):
    value: None = None
    reason: UndefinedReason


class Level(Record):
    """A part of a column: one value, a range, its gaps, its rare values, or a word of a text."""

    kind: Literal["value", "range", "gap", "other", "word"]
    label: str | None = None
    above: float | None = None
    up_to: float | None = None


class Finding(Record):
    severity: Severity
    code: str


class WarningFinding(Finding):
    severity: Severity = "warning"


class NoteFinding(Finding):
    severity: Severity = "note"


class Check(Record):
    code: str
    outcome: Literal["raised", "passed", "not_applicable"]
