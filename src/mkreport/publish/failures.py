"""A note beside a report that its latest build has not finished, or has failed."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from mkreport.publish.files import write_all

Outcome = Literal["unfinished", "failed"]


@dataclass(frozen=True)
class Failure:
    """It holds no message, which could give away a path or a cell to the index's readers."""

    outcome: Outcome
    time: datetime | None


def _file(output: Path, name: str) -> Path:
    return output / f".{name}.failed"


def record_failure(output: Path, name: str, outcome: Outcome, time: datetime) -> None:
    write_all({_file(output, name): f"{outcome} {time.isoformat()}\n".encode()})


def clear_failure(output: Path, name: str) -> None:
    _file(output, name).unlink(missing_ok=True)


def failure_of(output: Path, name: str) -> Failure | None:
    try:
        outcome, time = _file(output, name).read_text("ascii").split()
        finished = outcome != "unfinished"
        return Failure("failed" if finished else "unfinished", datetime.fromisoformat(time))
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return Failure("failed", None)
