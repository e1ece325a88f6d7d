"""Earlier runs of one report, as plain results files under DIR/history/NAME/."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mkreport.errors import MkreportError
from mkreport.results.report import Results
from mkreport.results.storage import read_results

FOLDER = "history"


@dataclass(frozen=True)
class History:
    """`runs` is oldest first. `damaged` gives the reason why each other file would not open."""

    folder: Path
    runs: dict[Path, Results]
    damaged: dict[Path, str]

    def next_file(self, results: Results) -> Path:
        numbers = [_number(path) for path in (*self.runs, *self.damaged)]
        return self.folder / f"{max(numbers, default=0) + 1:06}-{results.created:%Y-%m-%d}.json"

    def prune(self, keep: int) -> None:
        """Called once a new run is stored, which counts as one of those kept."""
        own = [path for path in self.runs if _number(path)]
        for path in own[: max(len(own) + 1 - keep, 0)]:
            with suppress(OSError):  # a file that stays is no reason to fail a finished build
                path.unlink()


def _number(path: Path) -> int:
    """A run's place in the history; 0 for a file that was put there under another name."""
    start = path.name.partition("-")[0]
    return int(start) if len(start) == 6 and start.isdecimal() else 0


def run_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"), key=lambda path: (_number(path), path.name))


def read_history(output: Path, name: str) -> History:
    folder = output / FOLDER / name
    runs, damaged = {}, {}
    for path in run_files(folder):
        try:
            runs[path] = read_results(path)
        except MkreportError as error:
            damaged[path] = str(error).partition(". ")[0]
    return History(folder, runs, damaged)
