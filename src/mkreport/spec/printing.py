"""A job written out as a commented spec that rebuilds the same report."""

from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel

from mkreport.spec.locations import URL_VARIABLE, is_database, sqlite_path, without_secrets
from mkreport.spec.schema import SECOND_TABLES, HistorySpec
from mkreport.spec.sources import Job

_PATH_KEYS = ("path", "logo", "css", "templates", "reference", *SECOND_TABLES)


def spec_text(job: Job) -> str:
    """Paths are given as seen from the working folder, where the spec is to be saved."""
    spec = job.spec
    lines = ["# A mkreport spec. A line that starts with # shows a default or an optional key."]
    lines += _keys(spec, job.folder, only=("name", "title", "description"))
    tables: list[tuple[str, BaseModel]] = [("data", spec.data)]
    tables += [(f"columns.{_key(name)}", column) for name, column in spec.columns.items()]
    tables += [("evaluation", spec.evaluation)]
    tables += [(f"models.{_key(name)}", model) for name, model in spec.models.items()]
    tables += [("pruning", spec.pruning), ("decision", spec.decision)]
    tables += [("gates", spec.gates), ("style", spec.style)]
    for heading, table in tables:
        only = tuple(table.model_fields_set) if "." in heading else None
        lines += ["", f"[{heading}]", *_keys(table, job.folder, only)]
    lines += ["", "[commentary]", *_commentary(job)]
    lines += ["", "[history]" if spec.history else "# [history]"]
    lines += _keys(spec.history or HistorySpec(), job.folder)
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _keys(table: BaseModel, folder: Path, only: tuple[str, ...] | None = None) -> list[str]:
    lines = []
    for key, value in table.model_dump(mode="json").items():
        field = type(table).model_fields[key]
        if only is not None and key not in only:
            continue
        if value is None:
            lines.append(f"# {key}: {field.description}")
            continue
        if key == "database" or (key in SECOND_TABLES and is_database(value)):
            lines += _database(key, value, folder)
            continue
        text = _value((folder / value).as_posix() if key in _PATH_KEYS else value)
        prefix = "" if key in table.model_fields_set else "# "
        lines.append(f"{prefix}{key} = {text}  # {field.description}")
    return lines


def _commentary(job: Job) -> list[str]:
    notes = {
        section: note if isinstance(note, str) else {"path": (job.folder / note.path).as_posix()}
        for section, note in job.spec.commentary.items()
    }
    lines = [f"{section} = {_value(note)}" for section, note in notes.items()]
    return lines or ['# summary: Markdown for the head of that section, or { path = "notes.md" }']


def _database(key: str, url: str, folder: Path) -> list[str]:
    file = sqlite_path(url)
    safe = without_secrets(url) if file is None else f"sqlite:///{(folder / file).as_posix()}"
    note = ["# Set DATABASE_URL to the URL, whose host and password are not printed."]
    return [*note * (safe == URL_VARIABLE), f"{key} = {_value(safe)}"]


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {_value(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(_value(entry) for entry in value) + "]"
    return str(tomlkit.item(value).as_string())
