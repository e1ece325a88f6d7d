"""Check a spec's raw keys and values, and say what is wrong in the user's terms."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from mkreport.catalog import BASELINES, BUILT_INS
from mkreport.errors import MkreportError, suggestion
from mkreport.metrics import METRICS
from mkreport.model_file import is_model
from mkreport.spec.gates import parse_gate
from mkreport.spec.locations import is_database
from mkreport.spec.schema import Spec

_UNION_HINTS = {
    "holdout": 'must be a fraction between 0 and 1, or { column = "...", value = "..." }',
    "select": 'must be "min", "one-se", or a number of leaves from 1',
}


def validate(raw: Mapping[str, Any]) -> Spec:
    _reject_unknown_keys(raw, Spec, "")
    try:
        spec = Spec.model_validate(raw)
    except ValidationError as error:
        raise MkreportError(_describe(error.errors()[0])) from error
    if spec.data.test is not None and spec.evaluation.holdout is not None:
        raise MkreportError("the --test table is the holdout. Give either --test or --holdout.")
    if is_database(spec.data.test or "") and not is_model(spec.data.path):
        raise MkreportError("--test takes a file, a folder or a pattern, and not a database URL.")
    for key in (spec.evaluation.metric, *spec.evaluation.extra_metrics):
        if key is not None and key not in METRICS:
            raise MkreportError(f"there is no metric {key!r}. {suggestion(key, METRICS)}")
    for name, model in spec.models.items():
        kind = model.kind or name
        if model.estimator is None and kind not in BUILT_INS:
            raise MkreportError(
                f"there is no built-in model {kind!r}. {suggestion(kind, BUILT_INS)}"
            )
    if spec.evaluation.use in BASELINES:
        raise MkreportError(f"--use needs a model, and {spec.evaluation.use!r} is a yardstick.")
    if spec.history is None:
        check_gates_without_past(
            spec, "Add --history or --reference, or a [history] table to the spec."
        )
    return spec


def check_gates_without_past(spec: Spec, advice: str) -> None:
    """Refuse a gate that would have nothing to compare with, and so could never fail."""
    has_holdout = spec.evaluation.holdout is not None or spec.data.test is not None
    for gate in map(parse_gate, spec.gates.require):
        if gate.rule in ("not_worse", "same_columns", "fresh"):
            needs = "earlier runs"
        elif gate.rule in ("no_drift", "psi") and not has_holdout:
            needs = "earlier runs or a holdout"
        else:
            continue
        raise MkreportError(f"the gate {gate.expression!r} needs {needs} to compare with. {advice}")


def _tables_in(annotation: object) -> Iterator[type[BaseModel]]:
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            yield candidate


def _reject_unknown_keys(raw: Mapping[str, Any], table: type[BaseModel], prefix: str) -> None:
    for key, value in raw.items():
        if key not in table.model_fields:
            raise MkreportError(f"unknown key {prefix + str(key)!r}. {_hint(str(key), table)}")
        for inner in _tables_in(table.model_fields[key].annotation):
            if not isinstance(value, Mapping):
                continue
            named = table is Spec and key in ("columns", "models")
            entries = {f"{key}.{name}": v for name, v in value.items()} if named else {key: value}
            for place, entry in entries.items():
                if isinstance(entry, Mapping):
                    _reject_unknown_keys(entry, inner, f"{prefix}{place}.")


def _hint(key: str, table: type[BaseModel]) -> str:
    if key in Spec.model_fields:
        return "It belongs at the top level, outside this table."
    for name, field in Spec.model_fields.items():
        if any(key in inner.model_fields for inner in _tables_in(field.annotation)):
            return f"It belongs under [{name}]."
    return suggestion(key, table.model_fields)


def _describe(error: Mapping[str, Any]) -> str:
    path = [str(part) for part in error["loc"] if not isinstance(part, int)]
    if len(path) > 1 and path[1] in _UNION_HINTS and path[0] in ("evaluation", "pruning"):
        return f"{path[0]}.{path[1]} {_UNION_HINTS[path[1]]}, not {error['input']!r}."
    place = ".".join(path)
    if error["type"] == "missing":
        return "no target was given. Name the column to predict with --target, or data.target."
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if error["type"] in ("model_type", "dict_type"):
        problem = "must be a table of keys"
    elif error["type"] == "too_long":
        problem = f"must have at most {error['ctx']['max_length']:,} characters"
    elif error["type"] == "too_short":
        problem = "must not be empty"
    if isinstance(error["input"], Mapping):
        return f"{place}: {problem}."
    return f"{place} {problem}; got {error['input']!r:.80}."
