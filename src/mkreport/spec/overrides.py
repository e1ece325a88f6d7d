"""Flat options, from flags or keyword arguments, in the shape of a spec."""

from collections.abc import Mapping
from typing import Any

from mkreport.errors import MkreportError
from mkreport.spec.schema import DataSpec, DecisionSpec, EvaluationSpec


def nested(options: Mapping[str, Any]) -> dict[str, Any]:
    raw: dict[str, Any] = {}
    for key, given in options.items():
        value = _plain(given)
        if key in DataSpec.model_fields:
            raw.setdefault("data", {})[key] = value
        elif key in EvaluationSpec.model_fields:
            raw.setdefault("evaluation", {})[key] = value
        elif key in DecisionSpec.model_fields:
            raw.setdefault("decision", {})[key] = value
        elif key == "decision" and isinstance(value, Mapping):
            raw[key] = {name: _plain(setting) for name, setting in value.items()}
        elif key in ("brief", "sign_off", "show_rows"):
            if isinstance(raw.setdefault("style", {}), dict):  # any other is refused later
                raw["style"][key] = value
        elif key == "style" and isinstance(value, Mapping):
            raw[key] = {**value, **raw.get(key, {})}
        elif key == "models":
            raw[key] = _models(value)
        elif key == "gates" and not isinstance(value, Mapping):
            raw[key] = {"require": value}
        elif key == "history":
            raw.setdefault(key, {})
        elif key == "reference":
            raw["history"] = {key: value}
        else:
            raw[key] = value
    return raw


def _plain(value: Any) -> Any:
    """A NumPy or pandas value as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _models(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        return {name: _model(name, model) for name, model in models.items()}
    names = models if isinstance(models, list | tuple) else [models]
    if not all(isinstance(name, str) for name in names):
        raise MkreportError(
            "models must list built-in keys, or map names to keys and estimators, "
            'as in {"mine": estimator}.'
        )
    return {name: {} for name in names}


def _model(name: str, model: Any) -> Any:
    if isinstance(model, str):
        return {} if model == name else {"estimator" if ":" in model else "kind": model}
    return model if isinstance(model, Mapping) else {"estimator": model}
