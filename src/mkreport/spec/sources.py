"""A source and any options to their job: an example, a spec, a table, a database or a model."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import permutations
from pathlib import Path
from typing import Any

from mkreport.errors import MkreportError, cause_of, listing, suggestion
from mkreport.model_file import is_model
from mkreport.spec.locations import default_name, is_database, shown, split_pattern, sqlite_path
from mkreport.spec.saved import check_use_of_model, saved_settings
from mkreport.spec.schema import (
    SECOND_TABLES,
    DataSpec,
    DecisionSpec,
    EvaluationSpec,
    Spec,
    checked_name,
)
from mkreport.spec.validation import validate
from mkreport.text import match_key

# The keys of a spec that give way when another is given as a flag.
_OVERRULES = (
    *permutations((("evaluation", "group"), ("evaluation", "time"), ("evaluation", "split")), 2),
    *permutations((("data", "test"), ("evaluation", "holdout")), 2),
    (("data", "features"), ("data", "exclude")),
)
_MOST_LEVELS = 32
_TOO_DEEP = f"its lists or tables are nested more than {_MOST_LEVELS} deep. Check its brackets."


@dataclass(frozen=True)
class Job:
    """One report to build. `folder` is what the spec's paths are relative to."""

    name: str
    spec: Spec
    folder: Path
    spec_file: Path | None = None
    frame: Any = field(default=None, repr=False)
    # How to build it again, free of absolute paths; None when called from Python.
    command: str | None = None
    # Second tables that came as frames, by their keys.
    second_frames: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # Where the source is a saved model.
    model_file: Path | None = None

    @property
    def is_list_alone(self) -> bool:
        """Whether a saved model predicts new rows, and nothing is scored."""
        return is_model(self.spec.data.path) and self.spec.data.test is None

    @property
    def forecasts(self) -> bool:
        """A saved model that is being tested does not."""
        return self.spec.forecasts and (self.model_file is None or self.is_list_alone)

    def second_table(self, key: str) -> Any:
        """A frame, or the text that names the table; None if there is none."""
        return self.second_frames.get(key, getattr(self.spec.data, key))

    @property
    def reference_file(self) -> Path | None:
        history = self.spec.history
        return self.folder / history.reference if history and history.reference else None

    @property
    def input_files(self) -> list[Path]:
        """All but the table's, which its source knows."""
        notes = (note.path for note in self.spec.commentary.values() if not isinstance(note, str))
        assets = (self.spec.style.logo, self.spec.style.css, *notes)
        paths = (self.spec_file, self.reference_file, *(self.folder / a for a in assets if a))
        return [path for path in paths if path is not None]


def examples() -> dict[str, Path]:
    folder = Path(str(files("mkreport.data")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"), key=lambda p: p.stem)}


def report_name(name: str) -> str:
    try:
        return checked_name(name)
    except ValueError as error:
        raise MkreportError(f"the name {name!r} {error}. Give another with --name.") from error


def job_for_frame(frame: object, overrides: Mapping[str, Any]) -> Job:
    spec = validate({"data": {}, **overrides})
    return Job(spec.name or "report", spec, Path(), frame=frame)


def job_for(source: str, overrides: Mapping[str, Any]) -> Job:
    """The job that a source stands for, with `overrides` laid over its spec."""
    if is_database(source):
        spec = validate(_merged({"data": {"database": source}}, overrides))
        return Job(report_name(spec.name or default_name(source)), spec, Path())
    path = _locate(source)
    is_spec = path.suffix.lower() == ".toml"
    raw = _read_toml(path) if is_spec else {"data": {"path": str(path)}}
    if is_spec and (reference := overrides.get("history", {}).get("reference")):
        # A flag's path starts from the working folder, and a spec's from its own.
        overrides = {
            **overrides,
            "history": {"reference": os.path.relpath(reference, path.parent.resolve())},
        }
    if is_spec and "data" in overrides:
        data = overrides["data"]
        moved = {key: _from_anywhere(data[key]) for key in SECOND_TABLES if key in data}
        overrides = {**overrides, "data": {**data, **moved}}
    raw, folder = _merged(raw, overrides), path.parent if is_spec else Path()
    table = raw["data"].get("path") if isinstance(raw["data"], dict) else None
    name, model = default_name(str(path)), None
    if isinstance(table, str) and is_model(table):
        spec, model = _with_saved_settings(raw, folder, table, is_spec), folder / table
        if spec.data.test is not None and match_key(name) == match_key(default_name(table)):
            name += "-validation"  # the model's own name is that of the report which approved it
        elif spec.data.test is None and spec.data.predict is not None:
            # Named for the list too, so that next month's does not replace this month's.
            name += "-" + default_name(shown(spec.data.predict)).removeprefix(f"{name}-")
    else:
        spec = validate(raw)
    if spec.data.path is None and spec.data.database is None:
        raise MkreportError("data.path is missing. Name the table to read, or give data.database.")
    return Job(
        report_name(spec.name or name), spec, folder, path if is_spec else None, model_file=model
    )


def _with_saved_settings(raw: dict[str, Any], folder: Path, model: str, is_spec: bool) -> Spec:
    try:
        stored = saved_settings(folder / model)
    except MkreportError as error:
        raise MkreportError(f"{model}: {error}" if is_spec else str(error)) from error
    spec = validate(_merged(stored, raw))
    check_use_of_model(spec, stored)
    return spec


def _from_anywhere(table: str) -> str:
    """A flag names a table from the working folder, and a spec from its own."""
    if file := sqlite_path(table):
        return f"sqlite:///{Path.cwd() / file}"
    return table if is_database(table) or shown(table) != table else str(Path.cwd() / table)


def _locate(source: str) -> Path:
    path, known = Path(source), examples()
    try:
        if source in known and not path.is_file():
            return known[source]
        if shown(source) == source and (path.exists() or split_pattern(source)[1]):
            return path
    except OSError as error:
        raise MkreportError(f"cannot read it: {cause_of(error)}.") from error
    if shown(source) != source:
        raise MkreportError(
            "there is no such file, and a database URL should look like "
            "postgresql://USER:PASSWORD@HOST/NAME."
        )
    if path.suffix or len(path.parts) > 1:
        raise MkreportError("there is no such file. Check the path.")
    hint = suggestion(source, known)
    if hint.startswith("Did"):
        hint += f" The examples are {listing(known)}."
    raise MkreportError(f"there is no such file or example. {hint}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        raw = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise MkreportError(f"cannot read it: {cause_of(error)}.") from error
    except UnicodeDecodeError as error:
        raise MkreportError("it is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except ValueError as error:
        raise MkreportError(f"it is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise MkreportError(_TOO_DEEP) from error
    if _is_deeper(raw, _MOST_LEVELS):
        raise MkreportError(_TOO_DEEP)
    return {"data": {}, **raw}


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(part, levels - 1) for part in parts)


def _merged(raw: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(raw)
    for (table, key), (rival_table, rival) in _OVERRULES:
        if key in overrides.get(table, ()) and isinstance(merged.get(rival_table), dict):
            merged[rival_table] = {k: v for k, v in merged[rival_table].items() if k != rival}
    for key, value in overrides.items():
        old = merged.get(key)
        if not (isinstance(old, dict) and isinstance(value, Mapping)):
            merged[key] = value
        elif key == "models":
            # Naming a model picks the spec's definition of it, if there is one.
            merged[key] = {name: model or old.get(name, {}) for name, model in value.items()}
        else:
            merged[key] = old | dict(value)
    return merged


def nested(options: Mapping[str, Any]) -> dict[str, Any]:
    """Flat options, from flags or keyword arguments, in the shape of a spec."""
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
