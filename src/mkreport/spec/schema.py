"""Every key of a spec. A field's description is its comment in `--print-spec`."""

import re
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    field_validator,
    model_validator,
)

from mkreport.catalog import SAVED
from mkreport.sections import Section
from mkreport.spec.fitted import input_names, is_frozen, unfrozen
from mkreport.spec.locations import is_url
from mkreport.tasks import TASK_NAMES
from mkreport.text import label_of, tidy

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[TASK_NAMES]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_LONGEST_NAME_BYTES = 200
# The keys of [data] that name another table: a path, a pattern or a database URL.
SECOND_TABLES = ("test", "predict")


def _as_label(value: object) -> object:
    return label_of(value) if isinstance(value, bool | int | float) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def _as_path(value: object) -> object:
    return str(value) if isinstance(value, PathLike) else value


def checked_name(name: str) -> str:
    """A report's name becomes a file name, so it must not lead anywhere else."""
    if (
        not name.strip()
        or name.startswith(".")
        or any(character in "/\\:" or character < " " for character in name)
        or len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES
    ):
        raise ValueError(
            "must be a plain file name of at most 200 bytes, with no slash, colon or leading dot"
        )
    return name


Text = Annotated[str, BeforeValidator(_as_label), AfterValidator(tidy)]
Number = Annotated[float, Field(strict=True)]
FilePath = Annotated[str, BeforeValidator(_as_path)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]


def _key(description: str, default: Any = None, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class _Table(BaseModel):
    # An input may hold a database's password.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class DataSpec(_Table):
    path: str | None = _key("A table, a folder or pattern, or a saved model, from this file")
    database: str | None = _key("A database URL; ${NAME} reads the environment", repr=False)
    query: str | None = _key("The rows to read from a database", min_length=1)
    test: str | None = _key("A second table, used as the holdout")
    target: Text = Field(description="The column to predict")
    features: Texts | None = _key("The columns to predict from; default: every usable one")
    exclude: Texts = _key("Columns to leave out", ())
    keep: Texts = _key("Columns that the plan must use as they stand", ())
    task: TaskName | None = _key('"regression", "classification" or "count"; default: inferred')
    positive: Text | None = _key("The positive class of a two-class target")
    weight: Text | None = _key("Sampling weights: a row is one observation that stands for more")
    frequency: Text | None = _key("A row is this many observations")
    exposure: Text | None = _key("The time or size at risk, for a count or an amount")
    duration: Text | None = _key("Follow-up time; the target says whether it ended in the event")
    horizon: Number | None = _key("Predict the event by this time; default: near the median", gt=0)
    drop_incomplete: StrictBool = _key("Drop rows with a gap in any column", False)
    predictions: Texts = _key("Columns that hold predictions made elsewhere", ())
    reverse: Texts = _key("Supplied scores where lower means the positive class", ())
    protected: Texts = _key("Columns between whose groups treatment is compared", ())
    segments: Texts = _key("Columns whose groups are scored separately", ())
    predict: str | None = _key("A table of new rows to predict", min_length=1, repr=False)
    save_model: StrictBool = _key("Write the examined model as NAME.model", False)
    sep: str | None = _key("The field separator; default: detected")
    decimal: Literal[".", ","] | None = _key("The decimal mark; default: detected")
    thousands: Literal[",", ".", " ", "'", ""] | None = _key("The thousands mark")
    encoding: str | None = _key("Needed unless UTF-8, UTF-16 or cp1252")
    skip_rows: StrictInt | None = _key("Lines above the header; default: detected", ge=0)
    skip_lines: Annotated[tuple[StrictInt, ...], BeforeValidator(_as_list)] = _key(
        "Lines to ignore, by number; -1 is the last", ()
    )
    header: StrictBool = _key("Whether the table has a row of column names", True)
    sheet: Text | None = _key("The sheet's name or its number from 1, or a zip's file")
    na: Texts = _key("More values that mean a gap", ())
    date_format: str | None = _key('The format of dates, such as "%d/%m/%Y"')
    merge_labels: StrictBool = _key('Join spellings even where kind = "category"', False)
    observations: Text | None = _key('What the rows are, in the plural, such as "patients"')
    cases: Text | None = _key('What the positive rows are, in the plural, such as "leavers"')
    credit: Text | None = _key("Where the data comes from")

    @field_validator("sep")
    @classmethod
    def _one_character(cls, sep: str | None) -> str | None:
        if sep is None:
            return None
        sep = _SEPARATOR_NAMES.get(sep, sep)
        if len(sep) != 1 or sep in '"\r\n':
            raise ValueError("must be one character other than a quote, or 'tab' or 'space'")
        return sep

    @model_validator(mode="before")
    @classmethod
    def _one_place(cls, keys: Any) -> Any:
        """Checked here, where the message does not repeat the value."""
        path, database = map((keys if isinstance(keys, dict) else {}).get, ("path", "database"))
        if path is not None and database is not None:
            raise ValueError("give either path or database, not both")
        if isinstance(path, str) and is_url(path):
            raise ValueError("a URL belongs in the key database, and not in path")
        if not isinstance(database, str | None):
            raise ValueError("database must be a URL, as text")
        return keys

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal is not None and self.decimal == self.thousands:
            raise ValueError("the decimal and thousands marks must differ")
        return self

    @model_validator(mode="after")
    def _one_kind_of_time(self) -> Self:
        if self.horizon is not None and self.duration is None:
            raise ValueError("a horizon needs a duration, the column of follow-up times")
        if self.duration is not None and self.exposure is not None:
            raise ValueError("give either duration or exposure, not both")
        return self

    @property
    def may_be_series(self) -> bool:
        return (self.frequency, self.exposure, self.duration) == (None, None, None)


class ColumnSpec(_Table):
    label: Text | None = _key("The column's name in the report")
    unit: Text | None = _key("The unit of its values")
    kind: Literal["number", "category", "text"] | None = _key("How to read it; default: inferred")
    na: Texts = _key("Values that mean missing in this column alone", ())
    order: Texts = _key("Its levels, in the order to show them", ())


class HoldoutColumn(_Table):
    column: Text
    value: Text


class EvaluationSpec(_Table):
    metric: str | None = _key("The metric that ranks the models; default: rmse or brier")
    use: Text | None = _key("The model to examine, gate and predict with; default: recommended")
    extra_metrics: Texts = _key("Metrics that are shown only on request", ())
    folds: StrictInt = _key("Cross-validation folds", 5, ge=2, le=100)
    repeats: StrictInt | None = _key("Rounds of folds; default: fewer as rows grow", ge=1, le=100)
    seed: StrictInt = _key("Fixes every random choice", 0, ge=0, lt=2**31)
    stratify: StrictBool = _key("Keep the class shares in every split", True)
    holdout: Annotated[float, Field(gt=0, lt=1)] | HoldoutColumn | None = _key(
        'A fraction of rows to score once, or { column = "split", value = "test" }'
    )
    split: Literal["auto", "random", "blocks"] = _key(
        '"random", "blocks" of neighbouring rows, or "auto" for the plan to choose', "auto"
    )
    group: Text | None = _key("Rows that share this column stay on one side of each split")
    time: Text | None = _key("Train on the past and score the future, by this column")
    series: Text | None = _key("Rows follow these units through time")
    ahead: StrictInt | None = _key(
        "Periods to forecast; default: test 1, or as far as predict reaches", ge=1, le=10**6
    )

    @model_validator(mode="after")
    def _one_structure(self) -> Self:
        if self.group is not None and self.is_ordered:
            raise ValueError(
                "give either group or time, not both. To follow units through time, give series "
                "in place of group"
            )
        if self.split != "auto" and (self.group or self.is_ordered):
            raise ValueError("group and time choose the split themselves, so leave out split")
        if self.is_ordered and self.repeats not in (None, 1):
            raise ValueError("splits in time order cannot be repeated; leave out repeats")
        return self

    @property
    def is_series(self) -> bool:
        return self.series is not None or self.ahead is not None

    @property
    def is_ordered(self) -> bool:
        return self.time is not None or self.is_series


class ModelSpec(_Table):
    kind: str | None = _key("A built-in model; default: this table's name")
    estimator: Any = _key('A scikit-learn estimator, as "module:Name"')
    fitted: StrictBool = _key("Score this fitted estimator as it is", False)
    label: Text | None = _key("The model's name in the report")
    scale: Literal["standard", "unit-norm", "none"] | None = _key("How features are scaled")
    params: dict[str, Any] = _key("Parameters of the estimator; a given one is not tuned", {})

    @model_validator(mode="before")
    @classmethod
    def _frozen_is_fitted(cls, keys: Any) -> Any:
        frozen = isinstance(keys, dict) and is_frozen(keys.get("estimator"))
        return {**keys, "fitted": True} if frozen else keys

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.fitted and self.estimator is None:
            raise ValueError('fitted needs an estimator, named as "module:name"')
        if self.fitted and (self.params or self.scale):
            raise ValueError("a fitted model is scored as it is, so leave out params and scale")
        if self.kind is not None and self.estimator is not None:
            raise ValueError("give either kind or estimator, not both")
        return self


class PruningSpec(_Table):
    folds: StrictInt | None = _key(
        "Folds for pruning; default: 10, fewer as rows grow", ge=2, le=100
    )
    min_samples_split: StrictInt = _key("The fewest rows in a node that is split", 10, ge=2)
    min_samples_leaf: StrictInt | None = _key(
        "The fewest rows in a leaf; default: 5, more as rows grow", ge=1
    )
    min_deviance: float = _key("A split must remove this share of the root's impurity", 0.0, ge=0)
    select: Literal["min", "one-se"] | Annotated[StrictInt, Field(ge=1)] = _key(
        '"min", "one-se", or the most leaves to keep', "min"
    )


class DecisionSpec(_Table):
    threshold: Number | None = _key("Flag a row whose probability is this or more")
    capacity: int | str | None = _key('Flag at most this many rows, or a share such as "10%"')
    cost: Number | None = _key("The cost of acting on one row", ge=0, le=1e15)
    benefit: Number | None = _key("The gain when that row is truly positive", gt=0, le=1e15)
    unit: Text | None = _key("The unit of the cost and the benefit", max_length=20)

    @field_validator("capacity", mode="before")
    @classmethod
    def _rows_or_share(cls, capacity: object) -> int | str | None:
        if capacity is None:
            return None
        text = label_of(capacity).replace(" ", "")
        if re.fullmatch(r"[1-9](\d{0,17}|\d{0,2}(,\d{3}){1,5})", text):
            return int(text.replace(",", ""))
        if re.fullmatch(r"\d*\.?\d+%", text) and 0 < float(text[:-1]) <= 100:
            return text
        raise ValueError('must be a whole number of rows from 1, or a share such as "10%"')

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.cost is None and self.benefit is not None:
            raise ValueError("a benefit needs a cost, that of acting on one row")
        if self.benefit is None and self.cost is not None:
            raise ValueError("a cost needs a benefit, the gain when a row acted on is positive")
        if self.cost is None or self.benefit is None:
            if self.unit:
                raise ValueError("the unit is that of the cost and the benefit, so give those too")
        elif self.cost >= self.benefit:
            raise ValueError(
                f"the cost ({self.cost:.15g}) must be below the benefit ({self.benefit:.15g}), or "
                "acting could never pay. Give the benefit before the cost is taken off"
            )
        elif not self.cost and self.threshold is None and self.capacity is None:
            raise ValueError("at no cost every row is worth acting on. Give a cost or a capacity")
        return self

    @property
    def is_set(self) -> bool:
        return (self.threshold, self.capacity, self.cost) != (None, None, None)

    @property
    def capacity_rows(self) -> int | None:
        return self.capacity if isinstance(self.capacity, int) else None

    @property
    def capacity_share(self) -> float | None:
        return float(self.capacity[:-1]) / 100 if isinstance(self.capacity, str) else None


class GatesSpec(_Table):
    require: Texts = _key('Conditions such as "r2 >= 0.4"; exit code 3 if one fails', ())


class HistorySpec(_Table):
    keep: StrictInt | None = _key("How many runs to keep; default: all", ge=1)
    reference: FilePath | None = _key("Saved results to hold every run to")


class StyleSpec(_Table):
    paper: Literal["A4", "Letter"] = _key('"A4" or "Letter"', "A4")
    logo: FilePath | None = _key("An SVG, PNG or JPEG file")
    accent: str = _key("The accent colour", "#1f5c8b")
    footer: Text | None = _key("Text at the foot of each page")
    css: FilePath | None = _key("A stylesheet applied after the built-in one")
    templates: FilePath | None = _key("A folder of templates that replace or extend the built-ins")
    sections: tuple[Section, ...] | None = _key("The sections to show, in order", min_length=1)
    brief: StrictBool = _key("At most two pages, for stakeholders", False)
    show_rows: StrictBool = _key("Let the report show single rows' values and rare levels", False)
    sign_off: Annotated[
        tuple[Annotated[Text, Field(min_length=1, max_length=80)], ...], BeforeValidator(_as_list)
    ] = _key('Roles that sign the report, such as "Approved by"', (), max_length=6)

    @field_validator("accent")
    @classmethod
    def _hex_colour(cls, accent: str) -> str:
        digits = accent.lower().removeprefix("#")
        if len(digits) not in (3, 6) or digits.strip("0123456789abcdef"):
            raise ValueError('must be a colour such as "#1f5c8b"')
        return "#" + (digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))


class CommentaryFile(_Table):
    path: str


def _text_or_file(note: object) -> object:
    if isinstance(note, str | CommentaryFile):
        return note
    path = note.get("path") if isinstance(note, dict) and len(note) == 1 else note
    if isinstance(path, str | PathLike):
        return CommentaryFile(path=str(path))
    raise ValueError('must be Markdown text, or a file of it, as { path = "notes.md" }')


class Spec(_Table):
    name: Annotated[str, AfterValidator(checked_name)] | None = _key(
        "The name of the output files; default: this file's"
    )
    title: Text | None = _key("The report's title", max_length=200)
    description: Text | None = _key("Plain text, shown under the title", max_length=1000)
    data: DataSpec
    columns: dict[Text, ColumnSpec] = Field(default_factory=dict)
    evaluation: EvaluationSpec = EvaluationSpec()
    models: dict[Text, ModelSpec] = Field(default_factory=dict)
    pruning: PruningSpec = PruningSpec()
    decision: DecisionSpec = DecisionSpec()
    gates: GatesSpec = GatesSpec()
    history: HistorySpec | None = None
    style: StyleSpec = StyleSpec()
    commentary: dict[Section, Annotated[str | CommentaryFile, BeforeValidator(_text_or_file)]] = (
        Field(default_factory=dict)
    )

    @property
    def forecasts(self) -> bool:
        """Whether a series is to be predicted ahead, with no list of its coming rows."""
        return self.evaluation.ahead is not None and self.data.predict is None

    @property
    def fits_models(self) -> bool:
        """False when the report only scores what was made elsewhere."""
        named = [model for key, model in self.models.items() if key != "baseline"]
        return not all(m.fitted for m in named) if named else not self.data.predictions

    @property
    def has_fitted_models(self) -> bool:
        return any(model.fitted for model in self.models.values())

    @property
    def saved_model(self) -> Any:
        """The `SavedModel` that the source holds, once the build has read it; else None."""
        return next((m.estimator for m in self.models.values() if m.kind == SAVED), None)

    @property
    def uses_features(self) -> bool:
        return self.fits_models or self.has_fitted_models

    @property
    def fitted_inputs(self) -> list[list[str] | None]:
        """The columns that each fitted model needs, where it knows their names."""
        return [input_names(unfrozen(m.estimator)) for m in self.models.values() if m.fitted]
