"""Earlier runs of one report, as plain results files under DIR/history/NAME/."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mkreport.errors import MkreportError
from mkreport.findings.changes import TREND_RUNS, PastRun
from mkreport.results.report import Results
from mkreport.results.storage import read_results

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

    def next_file(self, created: datetime) -> Path:
        number = max(map(_number, run_files(self.folder)), default=0) + 1
        return self.folder / f"{number:06}-{created:%Y-%m-%d}.json"

    def prune(self, keep: int) -> None:
        """Delete all but the latest runs. A file that does not open is never deleted."""
        own = [path for path in run_files(self.folder) if _number(path)]
        for path in [path for path in own if path not in self.damaged][:-keep]:
            # A file that stays is no reason to fail a finished build.
            with suppress(OSError, MkreportError):
                read_results(path)
                path.unlink()


def _number(path: Path) -> int:
    """A run's place in the history; 0 for a file that was put there under another name."""
    start = path.name.partition("-")[0]
    return int(start) if len(start) == 6 and start.isdecimal() else 0


def run_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"), key=lambda path: (_number(path), path.name))


def read_history(output: Path, name: str) -> History:
    folder = output / FOLDER / name
    last: Results | None = None
    recent: list[PastRun] = []
    damaged: dict[Path, str] = {}
    for path in reversed(run_files(folder)):
        try:
            run = read_results(path)
        except MkreportError as error:
            damaged[path] = str(error).partition(". ")[0]
            continue
        last = last or run
        recent.append(PastRun.of(run))
        if len(recent) == TREND_RUNS - 1:
            break
    return History(folder, last, tuple(reversed(recent)), dict(reversed(damaged.items())))
