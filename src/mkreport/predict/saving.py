"""A fitted model to its file and back, with what the report that saved it had found.

A type is stored under its class's name, with its fields' names. So a rename, or a new field that
has no default, needs a higher model format, and a step that brings older files up to it.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from mkreport import model_file
from mkreport.dataset.dataset import Dataset
from mkreport.dataset.derived import BoundField
from mkreport.dataset.saved import RowSketch
from mkreport.models import forms
from mkreport.models.encoder import CategoryCoding, Coding, Encoder, NumberCoding
from mkreport.models.scores import ScoreCoding
from mkreport.models.table_model import TABLE_MODELS
from mkreport.models.terms import Terms
from mkreport.predict import intervals
from mkreport.predict.cautions import Usual
from mkreport.predict.count_ranges import AmountOrZero, CountRanges, NegativeBinomial
from mkreport.predict.estimator import with_schema
from mkreport.predict.expected import Calibration
from mkreport.predict.model import FittedModel
from mkreport.predict.new_table import Layout
from mkreport.predict.reasons import Driver, Explainer, StandIn
from mkreport.reading import fields as readers
from mkreport.reading.cells.cycles import AgeScale
from mkreport.reading.cells.numbers import Conventions, NumberFormat
from mkreport.reading.cells.times import TimeFormat
from mkreport.reading.lags import Calendar, Lags
from mkreport.reading.schema import Schema
from mkreport.reading.usage import NumberUsage, Usage
from mkreport.record import Level, Record
from mkreport.results.data import Distribution, FollowUp, Label
from mkreport.results.report import Results, Style
from mkreport.results.storage import results_of
from mkreport.sections.changes.record import Saved
from mkreport.spec.saved import settings_to_save
from mkreport.spec.schema import Spec
from mkreport.tasks import TASKS
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.text import match_key, tidy

_MODEL, _RESULTS = "model.json", "results.json"
# Booleans, whole numbers and floats. NumPy would unpickle an array of objects.
_DTYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8"}


@dataclass(frozen=True, eq=False)
class _Predictor:
    """What stands for the scikit-learn estimator of a `FittedModel`."""

    schema: Schema
    view: Any
    codings: tuple[Coding, ...]
    estimator: forms.PlainEstimator


# All that a file can hold. Nothing here reads a file, imports a module or runs text.
_KINDS = (
    *(FittedModel, _Predictor, RowSketch, Layout, DecisionRule, Label, Level, *TASKS),
    *(Schema, Usage, NumberUsage, Conventions, NumberFormat, TimeFormat, AgeScale, Lags, Calendar),
    *(readers.NumberField, readers.CategoryField, readers.TextField, readers.CycleField),
    *(readers.AgeField, BoundField, NumberCoding, CategoryCoding, ScoreCoding, Terms),
    *(forms.PlainEstimator, forms.Linked, forms.Linear, forms.Trees, forms.Mean, forms.Expanded),
    *(forms.Splines, forms.Spline, forms.Centres),
    *(intervals.PredictionIntervals, intervals._Curve, intervals._Side, intervals.Widening),
    *(CountRanges, NegativeBinomial, AmountOrZero),
    *(Calibration, Usual, Distribution, FollowUp, Explainer, Driver, StandIn),
)


@dataclass(frozen=True, eq=False)
class SavedModel:
    fitted: FittedModel
    # Those of the report that saved it, without its rows. Their `saved` describes the file.
    results: Results
    sketch: RowSketch


def to_bytes(fitted: FittedModel, results: Results, spec: Spec, dataset: Dataset) -> bytes:
    """`spec` is as the plan left it. The estimator must be a built-in."""
    from mkreport.models.flattening import plain_estimator

    model, encoder = fitted.estimator.model_, fitted.estimator.model_.encoder_
    assert encoder is not None
    estimator = plain_estimator(model.estimator_, max(encoder.width_, 1))
    predictor: Any = _Predictor(
        _without_rows(fitted.schema), encoder.view, encoder.codings_, estimator
    )
    plain, arrays = _pack((replace(fitted, estimator=predictor), RowSketch.of(dataset)))
    members = {
        _MODEL: json.dumps(plain, allow_nan=False).encode(),
        _RESULTS: _approval(results).model_dump_json().encode(),
    }
    return model_file.packed(_settings(spec, results, fitted.schema), members | arrays)


def _without_rows(schema: Schema) -> Schema:
    """A text's levels are the training texts. A series needs only its latest values."""

    def bare(found: tuple[readers.Field, ...]) -> tuple[readers.Field, ...]:
        return tuple(
            replace(f, levels=()) if isinstance(f, readers.TextField) else f for f in found
        )

    lags = schema.lags and schema.lags.recent()
    return replace(
        schema, features=bare(schema.features), own_features=bare(schema.own_features), lags=lags
    )


def _approval(results: Results) -> Results:
    """The verdict, the scores and the profile. What `show_rows` lets quote a row is left out."""
    kept = {name for name, field in Results.model_fields.items() if field.is_required()}
    kept |= {"settings", "judgements", "score_distribution"}
    points = {name: () for name in ("actual", "predicted") if hasattr(results.fit, name)}
    reading = results.data.reading.model_copy(update={"query": None, "sample_word": None})
    emptied: dict[str, Any] = {
        "command": None,
        "data": results.data.model_copy(update={"notices": (), "reading": reading}),
        "fit": results.fit.model_copy(update=points),
        "worked": results.worked.model_copy(update={"rows": (), "denominators": {}}),
        "segments": (),
        "drivers": None,
        "pruning": None,
    }
    return Results(**{name: getattr(results, name) for name in kept} | emptied)


def _settings(spec: Spec, results: Results, schema: Schema) -> dict[str, Any]:
    """With all that was inferred written out, and no column that a later table may lack."""
    stored, data = settings_to_save(spec), results.data
    needed = set(map(match_key, (*schema.columns, data.target, *spec.data.protected)))
    stored["columns"] = {
        name: column
        for name, column in stored.get("columns", {}).items()
        if match_key(name) in needed
    }
    stored["data"] |= {"task": results.task}
    stored["data"]["keep"] = [name for name in spec.data.keep if match_key(name) in needed]
    if data.follow_up:
        stored["data"]["horizon"] = data.follow_up.horizon
    stored["evaluation"]["metric"] = results.comparison.metric
    stored["evaluation"]["split"] = "blocks" if results.plan.split == "blocks" else "auto"
    return stored


def read_model(path: Path) -> SavedModel:
    with model_file.opened(path) as file:
        results = results_of(file.json(_RESULTS))
        fitted, sketch = _unpack(file.json(_MODEL), file.read)
        with path.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        saved = Saved(
            file=tidy(path.name),
            sha256=digest,
            report=results.name,
            created=results.created,
            source=results.data.source,
            rows=results.data.rows_used,
            kind=results.models[results.examined].kind,
            verdict=results.verdict,
        )
        # A style can hold templates, and the file's own are never used.
        results = results.model_copy(update={"saved": saved, "style": Style()})
        return SavedModel(_assembled(fitted), results, sketch)


def _assembled(stored: Any) -> FittedModel:
    """It predicts one row of zeros here, so that arrays which do not fit are found at once."""
    parts: _Predictor = stored.estimator
    encoder = Encoder(parts.view).with_codings(parts.codings)
    kind = TABLE_MODELS[stored.task.estimator_type]
    model = kind(parts.estimator, encoder, stored.task, stored.class_values, stored.rule)
    model.encoder_, model.estimator_ = encoder, parts.estimator
    model.predictions(np.zeros((1, max(encoder.width_, 1))))
    fitted: FittedModel = replace(stored, estimator=with_schema(model, parts.schema))
    return fitted


def _name(kind: type) -> str:
    return kind.__name__.lstrip("_")


def _pack(root: object) -> tuple[Any, dict[str, bytes]]:
    """What JSON can hold, and the bytes of each array that it names."""
    arrays: dict[str, bytes] = {}

    def array(values: Any) -> Any:
        dtype = "<f4" if values.dtype == np.float32 else _DTYPES[values.dtype.kind]
        arrays[name := f"arrays/{len(arrays)}"] = values.astype(dtype).tobytes()
        return {"array": name, "dtype": dtype, "shape": values.shape}

    def packed(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        match value:
            case float() if not isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case Record() if type(value) in _KINDS:
                return {"type": _name(type(value)), "fields": value.model_dump(mode="json")}
            case _ if type(value) in _KINDS:
                parts = {f.name: packed(getattr(value, f.name)) for f in fields(value)}
                return {"type": _name(type(value)), "fields": parts}
            case np.ndarray():
                return array(value)
            case frozenset():
                return {"set": sorted(value)}
            case Mapping():
                return {"pairs": [packed(pair) for pair in value.items()]}
            case _ if type(value) in (tuple, list):
                return [packed(entry) for entry in value]
        raise TypeError(f"a saved model cannot hold a {type(value).__name__}")

    return packed(root), arrays


def _unpack(root: Any, read: Callable[[str], bytes]) -> Any:
    """`read` gives an array's bytes. A name is only ever looked up among `_KINDS`."""
    known: dict[str, Any] = {_name(kind): kind for kind in _KINDS}
    content = cache(lambda name: bytearray(read(name)))

    def unpacked(value: Any) -> Any:
        match value:
            case list():
                return tuple(map(unpacked, value))
            case {"float": text}:
                return float(text)
            case {"type": name, "fields": parts} if issubclass(known[name], Record):
                return known[name].model_validate(parts)
            case {"type": name, "fields": parts}:
                return known[name](**{key: unpacked(part) for key, part in parts.items()})
            case {"array": name, "dtype": "|b1" | "<i8" | "<f4" | "<f8" as dtype, "shape": shape}:
                return np.frombuffer(content(name), dtype).reshape(shape)
            case {"set": members}:
                return frozenset(members)
            case {"pairs": pairs}:
                return dict(unpacked(pairs))
            case dict():
                raise ValueError("it holds a value of an unknown kind")
        return value

    return unpacked(root)
