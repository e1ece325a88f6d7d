"""Earlier runs of one report, as plain results files under DIR/history/NAME/."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mkreport.document.context import plain_summary
from mkreport.errors import MkreportError
from mkreport.results.report import Results
from mkreport.results.storage import read_results
from mkreport.sections.changes.history import TREND_RUNS, PastRun, changes_since
from mkreport.sections.changes.record import Changes
from mkreport.text import tidy

FOLDER = "history"


@dataclass(frozen=True)
class History:
    """Only the last run that opens is held whole, so memory does not grow with the runs."""

    folder: Path
    last: Results | None
    # Oldest first, and ending with `last`.
    recent: tuple[PastRun, ...]
    # Why each of the recent files that would not open did not.
    damaged: dict[Path, str]
    last_is_damaged: bool

    def next_file(self, created: datetime) -> Path:
        number = max(map(_number, run_files(self.folder)), default=0) + 1
        return self.folder / f"{number:06}-{created:%Y-%m-%d}.json"

    def prune(self, keep: int, inputs: Collection[Path]) -> None:
        """Delete all but the latest runs; never an input, or a file that does not open."""
        spared = {path.resolve() for path in inputs}
        own = [path for path in run_files(self.folder) if _number(path)]
        for path in [path for path in own if path not in self.damaged][:-keep]:
            if path.resolve() in spared:
                continue
            # A file that stays is no reason to fail a finished build.
            with suppress(OSError, MkreportError):
                read_run(path)
                path.unlink()


@dataclass(frozen=True)
class Past:
    """What a run is compared with: a reference if one is named, and else the history's last run."""

    reference: Results | None = None
    history: History | None = None

    @property
    def earlier(self) -> Results | None:
        return self.reference or (self.history.last if self.history else None)

    def changes_to(self, results: Results) -> Changes | None:
        history, earlier = self.history, self.earlier
        if history is None and earlier is None:
            return None
        recent = history.recent if history else ()
        changes = changes_since(earlier, results, recent) if earlier else Changes()
        known = {
            "against_reference": self.reference is not None,
            "damaged_files": tuple(tidy(path.name) for path in history.damaged) if history else (),
            "last_run_unreadable": bool(history and history.last_is_damaged and not self.reference),
        }
        return changes.model_copy(update=known)


def _number(path: Path) -> int:
    """A run's place in the history; 0 for a file that was put there under another name."""
    start = path.name.partition("-")[0]
    return int(start) if len(start) == 6 and start.isdecimal() else 0


def run_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"), key=lambda path: (_number(path), path.name))


def read_run(path: Path) -> Results:
    """A run of the history. The index sums it up, so one whose summary fails is damaged too."""
    results = read_results(path)
    try:
        plain_summary(results)
    except MemoryError:
        raise
    except Exception as error:
        raise MkreportError("the results are damaged: their parts do not agree") from error
    return results


def read_history(output: Path, name: str) -> History:
    folder = output / FOLDER / name
    last: Results | None = None
    recent: list[PastRun] = []
    damaged: dict[Path, str] = {}
    files = run_files(folder)
    for path in reversed(files):
        try:
            run = read_run(path)
        except MkreportError as error:
            damaged[path] = str(error).partition(". ")[0]
            continue
        last = last or run
        recent.append(PastRun.of(run))
        if len(recent) == TREND_RUNS - 1:
            break
    last_is_damaged = any(path in damaged and _number(path) for path in files[-1:])
    oldest_first = dict(reversed(damaged.items()))
    return History(folder, last, tuple(reversed(recent)), oldest_first, last_is_damaged)


def read_reference(path: Path) -> Results:
    try:
        return read_results(path)
    except MkreportError as error:
        raise MkreportError(f"the reference {str(path)!r}: {error}") from error
