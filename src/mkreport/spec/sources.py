"""What a source names: an example, a spec, saved results or a table."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from mkreport.errors import MkreportError, cause_of, listing, suggestion
from mkreport.spec.schema import Spec, checked_name
from mkreport.spec.validation import validate

# The keys of a spec that give way when another is given as a flag.
_OVERRULES = {
    ("evaluation", "group"): ("time",),
    ("evaluation", "time"): ("group",),
    ("data", "features"): ("exclude",),
}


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

    @property
    def table_file(self) -> Path | None:
        path = self.spec.data.path
        return None if path is None else self.folder / path

    @property
    def input_files(self) -> list[Path]:
        assets = (self.spec.style.logo, self.spec.style.css)
        paths = (self.spec_file, self.table_file, *(self.folder / a for a in assets if a))
        return [path for path in paths if path is not None]


def examples() -> dict[str, Path]:
    folder = Path(str(files("mkreport.data")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"), key=lambda p: p.stem)}


def is_results(source: str) -> bool:
    return source.lower().endswith(".json")


def default_name(source: str) -> str:
    path = Path(source)
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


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
    path = _locate(source)
    is_spec = path.suffix.lower() == ".toml"
    raw = _read_toml(path) if is_spec else {"data": {"path": str(path)}}
    spec = validate(_merged(raw, overrides))
    if spec.data.path is None:
        raise MkreportError("data.path is missing. Name the table to read.")
    name = report_name(spec.name or default_name(source))
    return Job(name, spec, path.parent, path) if is_spec else Job(name, spec, Path())


def _locate(source: str) -> Path:
    path, known = Path(source), examples()
    try:
        if source in known and not path.is_file():
            return known[source]
        if path.is_dir():
            raise MkreportError("this is a folder. Name a table or a spec inside it.")
        if path.exists():
            return path
    except OSError as error:
        raise MkreportError(f"cannot read it: {cause_of(error)}.") from error
    if path.suffix or len(path.parts) > 1:
        raise MkreportError("there is no such file. Check the path.")
    hint = suggestion(source, known)
    if hint.startswith("Did"):
        hint += f" The examples are {listing(known)}."
    raise MkreportError(f"there is no such file or example. {hint}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return {"data": {}, **tomllib.loads(path.read_text(encoding="utf-8-sig"))}
    except OSError as error:
        raise MkreportError(f"cannot read it: {cause_of(error)}.") from error
    except UnicodeDecodeError as error:
        raise MkreportError("it is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise MkreportError(f"it is not valid TOML: {error}.") from error


def _merged(raw: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(raw)
    for key, value in overrides.items():
        old = raw.get(key)
        if not (isinstance(old, dict) and isinstance(value, Mapping)):
            merged[key] = value
        elif key == "models":
            # Naming a model picks the spec's definition of it, if there is one.
            merged[key] = {name: model or old.get(name, {}) for name, model in value.items()}
        else:
            overruled = {rival for name in value for rival in _OVERRULES.get((key, name), ())}
            merged[key] = {k: v for k, v in old.items() if k not in overruled} | dict(value)
    return merged
