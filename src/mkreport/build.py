"""The steps of a build, in order. Heavy libraries are imported only when their step comes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.errors import MkreportError
from mkreport.findings.checks import with_findings
from mkreport.progress import Progress
from mkreport.publish import index
from mkreport.publish.changes import changes_since
from mkreport.publish.files import check_replaceable, locked, stamp_of, write_all
from mkreport.publish.gates import with_gates
from mkreport.publish.history import History, read_history
from mkreport.publish.stamps import build_time, file_digest, stamp_for
from mkreport.publish.style import load_style
from mkreport.reading.limits import MOST_BYTES
from mkreport.render.press import Press
from mkreport.results.report import Results, Style
from mkreport.spec.sources import Job

if TYPE_CHECKING:
    from mkreport.dataset.dataset import Dataset

FORMATS = ("html", "pdf", "json")


@dataclass(frozen=True)
class Run:
    """How to build, as opposed to what: nothing here changes the results."""

    output: Path = Path("reports")
    formats: Sequence[str] = FORMATS
    if_changed: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = field(default_factory=Progress)
    press: Press = field(default_factory=Press)

    def paths(self, name: str) -> dict[str, Path]:
        return {kind: self.output / f"{name}.{kind}" for kind in FORMATS if kind in self.formats}


@dataclass(frozen=True)
class Built:
    """`results` is None for a report that was skipped. `shortfall` says why a PDF is missing."""

    results: Results | None
    paths: list[Path]
    gates_hold: bool
    shortfall: str | None = None


def compute(job: Job, run: Run) -> Results:
    """The results alone, with nothing read from the output folder or written to it."""
    style = load_style(job.spec.style, job.folder)
    dataset = _read(job, run)
    digest = _table_digest(job) or dataset.summary.fingerprint
    return _results(job, dataset, style, stamp_for(job, style, digest), None, run)


def build(job: Job, run: Run) -> Built:
    paths, keeps_history = run.paths(job.name), job.spec.history is not None
    if keeps_history and job.name.casefold() == index.NAME:
        raise MkreportError("the name 'index' is kept for the list of reports. Give --name.")
    listing = [index.index_file(run.output)] if keeps_history else []
    check_replaceable([*paths.values(), *listing], job.input_files)
    style = load_style(job.spec.style, job.folder)
    digest = _table_digest(job)
    stamp = stamp_for(job, style, digest)
    may_skip = run.if_changed and bool(digest)
    if may_skip and (skipped := _unchanged(paths, stamp)):
        return skipped
    run.press.warm_up(paths)
    dataset = _read(job, run)
    run.press.expect(dataset.task)
    _load_analysis(run)
    shortfall = _without_pango(paths, run)
    with locked(run.output, job.name, run.progress):
        if may_skip and (skipped := _unchanged(paths, stamp)):
            return skipped  # the run that held the lock did the work
        history = _history(job, run) if keeps_history else None
        results = _results(job, dataset, style, stamp, history, run)
        del dataset
        written = _write(results, paths, job.input_files, run, history)
        if history is not None and job.spec.history and job.spec.history.keep:
            history.prune(job.spec.history.keep)
    if keeps_history:
        written.append(index.write_index(run.output, run.progress))
    return Built(results, written, results.gates_hold, shortfall)


def save(results: Results, name: str, run: Run, inputs: Sequence[Path] = ()) -> Built:
    """Write results that exist already. The history is left as it is."""
    paths = run.paths(name)
    check_replaceable(paths.values(), inputs)
    shortfall = _without_pango(paths, run)
    with locked(run.output, name, run.progress):
        written = _write(results, paths, inputs, run, None)
    return Built(results, written, results.gates_hold, shortfall)


def _table_digest(job: Job) -> str:
    return file_digest(job.table_file, MOST_BYTES) if job.table_file else ""


def _unchanged(paths: Mapping[str, Path], stamp: str) -> Built | None:
    inputs = stamp.rpartition("-")[0]
    stamps = {stamp_of(path) for path in paths.values()}
    for outcome in ("pass", "fail"):
        if stamps == {f"{inputs}-{outcome}"}:
            return Built(None, list(paths.values()), outcome == "pass")
    return None


def _without_pango(paths: dict[str, Path], run: Run) -> str | None:
    """Say so at once, and take the PDF off the list so that the other formats are still written."""
    obstacle = run.press.pdf_obstacle() if "pdf" in paths else None
    if obstacle is not None:
        del paths["pdf"]
        if not paths:
            raise MkreportError(obstacle)
        run.progress.notice("Pango was not found, so no PDF will be written.")
    return obstacle


def _read(job: Job, run: Run) -> "Dataset":
    run.progress.stage("Reading the table")
    from mkreport.dataset.loading import load_dataset

    return load_dataset(job, run.progress)


def _load_analysis(run: Run) -> None:
    """Done before the press is first asked anything, so that the two load side by side."""
    run.progress.stage("Loading scikit-learn")
    import_module("mkreport.analysis")


def _history(job: Job, run: Run) -> History:
    history = read_history(run.output, job.name)
    for path, reason in history.damaged.items():
        run.progress.notice(f"the history file {str(path)!r} was skipped: {reason}.")
    return history


def _results(
    job: Job, dataset: "Dataset", style: Style, stamp: str, history: History | None, run: Run
) -> Results:
    from mkreport.analysis import study

    results = study(
        job,
        dataset,
        stamp=stamp,
        created=build_time(),
        progress=run.progress,
        jobs=run.jobs,
        scheduler=run.scheduler,
    )
    changes = None if history is None else changes_since(history, results)
    results = results.model_copy(update={"style": style, "changes": changes})
    return with_gates(with_findings(results), job.spec.gates.require)


def _write(
    results: Results,
    paths: Mapping[str, Path],
    inputs: Sequence[Path],
    run: Run,
    history: History | None,
) -> list[Path]:
    run.progress.stage("Rendering")
    rendered = run.press.render(results, {*paths, "json"}, run.progress)
    run.progress.stage("Writing")
    contents = {path: rendered[kind] for kind, path in paths.items()}
    check_replaceable(contents, inputs)
    # The history goes first: a stamp on an output then proves that its run was recorded.
    recorded = {} if history is None else {history.next_file(results): rendered["json"]}
    write_all({**recorded, **contents})
    return list(contents)
