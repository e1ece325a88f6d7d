"""DIR/index.html: the latest run of each report with a history, and any build that failed."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from mkreport.document.context import plain_summary
from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.publish import history
from mkreport.publish.files import Destination, locked, write_all
from mkreport.publish.outputs import OUTPUTS, formats
from mkreport.publish.stamps import build_time
from mkreport.render.environment import environment, with_preamble
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.text import tidy

NAME = "index"
_STAMP = "mkreport-index"


Outcome = Literal["unfinished", "failed"]


@dataclass(frozen=True)
class Failure:
    """It holds no message, which could give away a path or a cell to the index's readers."""

    outcome: Outcome
    time: datetime | None


def _failure_file(output: Path, name: str) -> Path:
    return output / f".{name}.failed"


def failure_of(output: Path, name: str) -> Failure | None:
    try:
        outcome, time = _failure_file(output, name).read_text("ascii").split()
        finished = outcome != "unfinished"
        return Failure("failed" if finished else "unfinished", datetime.fromisoformat(time))
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return Failure("failed", None)


def index_in(output: Path, inputs: Sequence[Path] = ()) -> Destination:
    return Destination(output, NAME, ["html"], inputs)


def show_success(output: Path, name: str, progress: Progress) -> list[Path]:
    with locked(output, NAME, progress):
        _failure_file(output, name).unlink(missing_ok=True)
        return _write(output)


def show_failure(output: Path, name: str, outcome: Outcome, progress: Progress) -> None:
    """For a report that the index lists. A fault here must not hide the build's own."""
    with suppress(MkreportError, OSError):
        if history.run_files(output / history.FOLDER / name):
            with locked(output, NAME, progress):
                note = f"{outcome} {build_time().isoformat()}\n"
                write_all({_failure_file(output, name): note.encode()})
                _write(output)


def built_from(output: Path, spec_name: str) -> list[str]:
    """The listed reports that a spec of this file name built, under the name that it gives."""
    names = []
    for folder in _folders(output):
        results = _latest(folder)[0]
        with suppress(ValueError):
            words = shlex.split((results and results.command) or "")
            if words[1:2] == [spec_name] and "--name" not in words:
                names.append(folder.name)
    return names


def _folders(output: Path) -> list[Path]:
    return [f for f in sorted((output / history.FOLDER).glob("[!.]*")) if history.run_files(f)]


def _write(output: Path) -> list[Path]:
    entries = [_entry(output, folder) for folder in _folders(output)]
    page = environment().get_template("index.html").render(entries=entries)
    return index_in(output).write({"html": with_preamble(page, _STAMP).encode()}, _STAMP, {})


def _latest(folder: Path) -> tuple[Results | None, bool]:
    """The last run that opens, and whether it is the last of all."""
    for later_files, path in enumerate(reversed(history.run_files(folder))):
        with suppress(MkreportError):
            return history.read_run(path), not later_files
    return None, False


def _entry(output: Path, folder: Path) -> dict[str, Any]:
    results, is_last = _latest(folder)
    entry: dict[str, Any] = {
        "name": tidy(folder.name),
        "title": tidy(folder.name),
        "failure": failure_of(output, folder.name),
        "last_run_unreadable": not is_last,
        "results": results,
        "links": {},
    }
    if results is None:
        return entry
    return entry | {
        "title": Vocabulary(results).title,
        "summary": plain_summary(results),
        "links": {
            kind: quote(file.name, errors="surrogateescape")
            for kind, file in Destination(output, folder.name, formats()).paths.items()
            if OUTPUTS[kind].stamp_of(file) == results.stamp
        },
    }
