"""The part of a spec that travels with a saved model, and what a later job may change of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mkreport import model_file
from mkreport.errors import MkreportError
from mkreport.spec.schema import PruningSpec, Spec
from mkreport.text import label_of, match_key

# Stored, unless they name a file, choose the features or say how to fit.
_OF_ONE_BUILD = {
    "data": {
        *("path", "database", "query", "test", "predict", "save_model", "credit"),
        *("sheet", "skip_rows", "skip_lines"),
        *("features", "exclude", "predictions", "reverse"),
    },
    "evaluation": {"use", "folds", "repeats", "stratify", "holdout"},
}
_STORED_STYLE = {"paper", "accent", "footer", "show_rows"}
_SETTLED = {
    "data": (
        *("target", "task", "positive", "features", "exclude", "save_model"),
        *("exposure", "duration", "horizon"),
    ),
    "evaluation": ("use", "folds", "repeats", "holdout", "series", "ahead"),
}


def settings_to_save(spec: Spec) -> dict[str, Any]:
    return _storable(spec.model_dump(mode="json", exclude={"models"}, exclude_defaults=True))


def _storable(raw: Mapping[str, Any]) -> dict[str, Any]:
    stored = {key: raw[key] for key in ("title", "columns", "decision") if key in raw}
    for table, keys in _OF_ONE_BUILD.items():
        stored[table] = {k: v for k, v in raw.get(table, {}).items() if k not in keys}
    return stored | {"style": {k: v for k, v in raw.get("style", {}).items() if k in _STORED_STYLE}}


def saved_settings(path: Path) -> dict[str, Any]:
    """They are filtered again, so that no file can name a path, a database or an estimator."""
    with model_file.opened(path) as file:
        stored = _storable(file.spec)
        Spec.model_validate(stored)
        return stored


def check_use_of_model(spec: Spec, stored: Mapping[str, Any]) -> None:
    """Refuse what only fitting could change, and what the tables that were named cannot give."""
    refused = ["models"] * bool(spec.models) + ["pruning"] * (spec.pruning != PruningSpec())
    for table, keys in _SETTLED.items():
        given = getattr(spec, table).model_dump(exclude_defaults=True)
        refused += [
            f"{table}.{key}"
            for key in keys
            if key in given and _plain(given[key]) != _plain(stored[table].get(key))
        ]
    if refused:
        raise MkreportError(
            f"a saved model is used as it was fitted, so {refused[0]} cannot be set, in a spec or "
            "by its flag. Leave it out, or fit again on the table."
        )
    if spec.data.test is None and spec.data.predict is None and not spec.forecasts:
        raise MkreportError(
            "it is a saved model. Name new rows to predict with --predict, or rows whose "
            f"{spec.data.target!r} is known with --test."
        )
    if spec.data.test is None and (spec.gates.require or spec.history or spec.data.predictions):
        raise MkreportError(
            "gates, a history and columns of predictions need scores. Add --test, with rows whose "
            f"{spec.data.target!r} is known, or leave them out."
        )


def _plain(value: object) -> str:
    return match_key(label_of(value))
