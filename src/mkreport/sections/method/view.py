"""How the models were scored, what each is, the checks, and the record of the run."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import BUILT_INS
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Model, Protocol, Supplied

_SYMBOLS = {"alpha": "α", "ccp_alpha": "α", "gamma": "γ"}
_OUTCOMES = ("raised", "passed", "not_applicable")
_MOST_ROWS_DRAWN_SINGLY = 1000
_FINGERPRINT_SHOWN = 16

HoldoutKind = Literal["second_table", "marked", "latest", "groups", "random"]


@dataclass(frozen=True)
class Setting:
    name: str
    value: str
    is_tuned: bool


@dataclass(frozen=True)
class ModelLine:
    name: str
    kind: str
    estimator: str | None
    settings: tuple[Setting, ...]
    scale: str
    failed: bool
    is_frozen: bool
    sampled_rows: int | None
    screened_columns: int | None
    supplied: Supplied | None


@dataclass(frozen=True)
class MethodView:
    was_fitted: bool
    was_cross_validated: bool
    has_frozen: bool
    checks_applied: int
    checks_passed: int
    holdout: HoldoutKind | None
    # The labels of the columns that shaped the splits.
    holdout_column: str | None
    time: str | None
    group: str | None
    is_stratified: bool
    draws_buckets: bool
    has_classes: bool
    models: tuple[ModelLine, ...]
    # Each default model that did not run: its name, its key, and what there was too much of.
    left_out: tuple[tuple[str, str, str], ...]
    # The checks' codes, for each outcome that some check had.
    checks: tuple[tuple[str, tuple[str, ...]], ...]
    fingerprint: str


def view(results: Results, words: Vocabulary) -> MethodView:
    protocol = results.protocol
    codes = {
        outcome: tuple(check.code for check in results.checks if check.outcome == outcome)
        for outcome in _OUTCOMES
    }
    return MethodView(
        was_fitted=bool(results.fitted_here),
        was_cross_validated=protocol.folds > 0,
        has_frozen=any(model.came_fitted == "frozen" for model in results.models.values()),
        checks_applied=len(codes["raised"]) + len(codes["passed"]),
        checks_passed=len(codes["passed"]),
        holdout="second_table" if results.data.holdout_table else _holdout(protocol),
        holdout_column=protocol.holdout_column and words.column(protocol.holdout_column),
        time=protocol.time and words.column(protocol.time),
        group=protocol.group and words.column(protocol.group),
        is_stratified=protocol.scheme == "stratified",
        draws_buckets=protocol.test_rows > _MOST_ROWS_DRAWN_SINGLY,
        has_classes=bool(results.data.classes),
        models=tuple(_line(words.model(key), model) for key, model in results.models.items()),
        left_out=tuple((BUILT_INS[k].label, k, excess) for k, excess in protocol.left_out.items()),
        checks=tuple((outcome, found) for outcome, found in codes.items() if found),
        fingerprint=results.data.fingerprint[:_FINGERPRINT_SHOWN],
    )


def _holdout(protocol: Protocol) -> HoldoutKind | None:
    if not protocol.has_holdout:
        return None
    if protocol.holdout_column:
        return "marked"
    return "latest" if protocol.time else "groups" if protocol.group else "random"


def _line(name: str, model: Model) -> ModelLine:
    def setting(key: str, value: float | str) -> Setting:
        is_tuned = key in model.tuned
        text = value if isinstance(value, str) else numbers.exact(value, 3 if is_tuned else 12)
        return Setting(_SYMBOLS.get(key, key), text, is_tuned)

    settings = tuple(setting(key, value) for key, value in model.settings.items())
    return ModelLine(
        name,
        model.kind,
        model.estimator,
        settings,
        model.scale,
        bool(model.failure),
        model.came_fitted == "frozen",
        model.sampled_rows,
        model.screened_columns,
        model.supplied,
    )
