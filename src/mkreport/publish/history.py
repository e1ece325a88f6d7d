"""Earlier runs of one report, as plain results files under DIR/history/NAME/."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from mkreport.document.context import plain_summary
from mkreport.errors import MkreportError
from mkreport.plan.record import PlanRecord
from mkreport.publish.outputs import OUTPUTS
from mkreport.results.report import Results
from mkreport.results.storage import read_results
from mkreport.sections.changes.history import TREND_RUNS, PastRun, changes_since, since_accepted
from mkreport.sections.changes.record import Acceptance, Changes
from mkreport.spec.schema import Spec
from mkreport.tasks.task import Task
from mkreport.text import match_key, tidy

FOLDER = "history"


@dataclass(frozen=True)
class History:
    """Only three runs are held whole, so memory does not grow with the runs."""

    folder: Path
    # The last run that opens, and the last that passed its gates or was accepted.
    last: Results | None = None
    passed: Results | None = None
    passed_file: str | None = None
    # The last accepted run. Its file is named even where it is gone or damaged.
    accepted: Results | None = None
    accepted_file: str | None = None
    # Oldest first, and ending with `last`.
    recent: tuple[PastRun, ...] = ()
    # Why each of the recent files that would not open did not.
    damaged: Mapping[Path, str] = field(default_factory=dict)
    last_is_damaged: bool = False

    def next_file(self, created: datetime) -> Path:
        number = max(map(_number, run_files(self.folder)), default=0) + 1
        return self.folder / f"{number:06}-{created:%Y-%m-%d}.json"

    def prune(self, keep: int, latest: Results, inputs: Collection[Path]) -> None:
        """Delete the oldest runs, but no input, no damaged file and none that the gates need."""
        needed = {_accepted_file(latest), None if _stands(latest) else self.passed_file}
        spared = {path.resolve() for path in inputs}
        own = [path for path in run_files(self.folder) if _number(path)]
        for path in [path for path in own if path not in self.damaged][:-keep]:
            if path.name in needed or path.resolve() in spared:
                continue
            # A file that stays is no reason to fail a finished build.
            with suppress(OSError, MkreportError):
                read_run(path)
                path.unlink()


@dataclass(frozen=True)
class Past:
    """The runs that a run is held to: a reference if one is named, and else the history's."""

    reference: Results | None = None
    history: History | None = None
    # Whether --accept was given.
    accept: bool = False

    @property
    def acceptance(self) -> Acceptance | None:
        """Why this run will be the one that later runs are held to, if it will."""
        if self.history is None or self.reference:
            return None
        if self.accept:
            return "asked"
        if self.history.last_is_damaged:
            return None
        if self.history.last is None:
            return "first_run"
        return None if self.history.last.settings else "upgrade"

    @property
    def accepted(self) -> Results | None:
        """The run whose set-up and plan hold for this one. None where it is planned afresh."""
        if self.history is None or self.reference or self.acceptance:
            return self.reference
        return self.history.accepted

    @property
    def earlier(self) -> Results | None:
        """The run that the changes are told from."""
        history = self.history
        return self.reference or (history.passed or history.last if history else None)

    @property
    def failing_since(self) -> dict[str, datetime] | None:
        """When each gate that the last run failed began to fail. None without a history."""
        if self.history is None:
            return None
        if (last := self.history.last) is None:
            return {}
        return {g.expression: g.failing_since or last.created for g in last.gates if not g.passed}

    def pinned_task(self, spec: Spec) -> Task | None:
        """The task and the positive class, where the user left them open then and does now."""
        kinds = {match_key(name): column.kind for name, column in spec.columns.items()}
        kind, task = kinds.get(match_key(spec.data.target)), spec.data.task
        for run in self._pinning(spec):
            is_named = spec.data.positive or (run.settings and run.settings.positive)
            is_same = task == run.task or (task is None and run.data.task_inferred)
            suits = kind in (None, "number" if run.kind.is_ordered else "category")
            if is_same and suits and not is_named:
                return run.kind
        return None

    def pinned_metric(self, spec: Spec) -> str | None:
        """The ranking metric, where the user left it open then."""
        open_then = (r for r in self._pinning(spec) if not (r.settings and r.settings.metric))
        return next((run.comparison.metric for run in open_then), None)

    def pinned_plan(self, spec: Spec) -> PlanRecord | None:
        """The plan, where one was made then and the user left the split to it."""
        plans = (run.plan for run in self._pinning(spec) if run.settings)
        return next((plan for plan in plans if not plan.split_given), None)

    def _pinning(self, spec: Spec) -> list[Results]:
        """The earlier run stands in for an accepted one that is lost or was set up otherwise."""
        runs = () if self.acceptance else (self.accepted, self.earlier)
        return [r for r in runs if r and match_key(r.data.target) == match_key(spec.data.target)]

    def changes_to(self, results: Results) -> Changes | None:
        if self.history is None and self.reference is None:
            return None
        history, earlier, accepted = self.history or History(Path()), self.earlier, self.accepted
        last = history.last or self.reference
        changes = changes_since(earlier, results, history.recent) if earlier else Changes()
        known = {
            "against_reference": self.reference is not None,
            "later_runs_failed": not self.reference and earlier is not last,
            "damaged_files": tuple(tidy(path.name) for path in history.damaged),
            "last_run_unreadable": history.last_is_damaged and not self.reference,
            "is_stale": last is not None and last.data.fingerprint == results.data.fingerprint,
            "accepted": self.acceptance,
            "accepted_file": None if self.acceptance else history.accepted_file,
            "since_accepted": since_accepted(accepted, results) if accepted else None,
        }
        return changes.model_copy(update=known)


def _accepted_file(run: Results) -> str | None:
    return run.changes.accepted_file if run.changes else None


def _stands(run: Results) -> bool:
    """Whether it passed, or was held to no accepted run and so counts as accepted itself."""
    return run.gates_hold or _accepted_file(run) is None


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
    files = {tidy(path.name): path for path in run_files(folder)}
    if not files:
        return History(folder)
    damaged: dict[Path, str] = {}

    def opened(file: str, for_trend: bool = False) -> Results | None:
        try:
            return read_results(files[file]) if for_trend else read_run(files[file])
        except MkreportError as error:
            damaged[files[file]] = str(error).partition(". ")[0]
            return None

    last = passed = passed_file = None
    accepted_file = newest = next(reversed(files))
    recent: list[PastRun] = []
    for file in reversed(files):
        if passed and len(recent) >= TREND_RUNS - 1:
            break
        if (run := opened(file, for_trend=passed is not None)) is None:
            continue
        if last is None:
            last, accepted_file = run, _accepted_file(run) or file
        if passed is None and _stands(run):
            passed, passed_file = run, file
        recent += [PastRun.of(run)] if len(recent) < TREND_RUNS - 1 else []
    return History(
        folder,
        last=last,
        passed=passed,
        passed_file=passed_file,
        accepted=opened(accepted_file) if accepted_file in files else None,
        accepted_file=accepted_file,
        recent=tuple(reversed(recent)),
        damaged=dict(sorted(damaged.items())),
        last_is_damaged=files[newest] in damaged and _number(files[newest]) > 0,
    )


def ends_with_stamp(output: Path, name: str, stamp: str) -> bool:
    """Whether the history's last run is whole and has this stamp."""
    kind, files = OUTPUTS["json"], run_files(output / FOLDER / name)
    return any(kind.stamp_of(path) == stamp and kind.is_whole(path) for path in files[-1:])


def read_reference(path: Path) -> Results:
    try:
        return read_results(path)
    except MkreportError as error:
        raise MkreportError(f"the reference {str(path)!r}: {error}") from error
