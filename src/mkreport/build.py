"""A build around its analysis: what may be skipped or replaced, the lock, and the writing."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.analysis import Analysis, give_back_memory
from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.publish import index
from mkreport.publish.files import Content, Destination, locked
from mkreport.publish.history import History, Past, ends_with_stamp, read_history
from mkreport.publish.outputs import DEFAULT_FORMATS, Renderer
from mkreport.publish.stamps import same_inputs
from mkreport.results.report import Results
from mkreport.saved_jobs import model_output
from mkreport.spec.schema import Spec
from mkreport.spec.sources import Job

if TYPE_CHECKING:
    from mkreport.predict.exports import Exports


@dataclass(frozen=True)
class Run:
    """How to build this once, as opposed to what: none of it belongs in a spec."""

    output: Path = Path("reports")
    formats: Sequence[str] = DEFAULT_FORMATS
    # Whether to write the scored rows too.
    rows: bool = False
    if_changed: bool = False
    accept: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = field(default_factory=Progress)
    renderer: Renderer = field(default_factory=Renderer)


@dataclass(frozen=True)
class Built:
    """`results` is None for a report that was skipped. `shortfall` says why a PDF is missing."""

    results: Results | None
    paths: list[Path]
    gates_hold: bool
    shortfall: str | None = None


def build(job: Job, run: Run) -> Built:
    if run.accept and job.spec.history is None:
        raise MkreportError("--accept needs a history. Add --history, or a [history] table.")
    if run.accept and job.reference_file:
        raise MkreportError(
            "--accept does nothing beside a reference, since every run is held to that. "
            "Replace the reference's file, or build without it."
        )
    if job.spec.history is None:
        return _build(job, run)
    if job.name.casefold() == index.NAME:
        raise MkreportError("the name 'index' is kept for the list of reports. Give --name.")
    try:
        built = _build(job, run)
    except BaseException:
        index.show_failure(run.output, job.name, "failed", run.progress)
        raise
    if built.shortfall:
        index.show_failure(run.output, job.name, "failed", run.progress)
        return built
    if built.results is None and index.failure_of(run.output, job.name) is None:
        return built
    listing = index.show_success(run.output, job.name, run.progress)
    return replace(built, paths=[*built.paths, *listing])


def _build(job: Job, run: Run) -> Built:
    if job.is_list_alone and run.rows:
        raise MkreportError("--rows writes the rows that were scored, so it needs --test.")
    analysis = Analysis(job, run.progress)
    inputs = analysis.inputs
    lists = ["predictions", *["flagged"] * job.spec.decision.is_set] if analysis.to_predict else []
    lists += ["predictions", "totals"] * job.forecasts
    kinds = [*run.formats, *lists, *["rows"] * run.rows, *["model"] * job.spec.data.save_model]
    destination = Destination(run.output, job.name, kinds, inputs, job.is_list_alone)
    keeps_history = job.spec.history is not None
    destination.check_replaceable()
    if keeps_history:
        index.index_in(run.output, inputs).check_replaceable()
    may_skip = all(analysis.digests) and run.if_changed and not run.accept and _may_skip(job.spec)
    if may_skip and (skipped := _unchanged(destination, analysis.stamp, keeps_history)):
        return skipped
    run.renderer.warm_up(destination.kinds)
    with ExitStack() as lock:
        history = None
        if keeps_history:  # it bears on how the table is read, so it must stand still from here
            lock.enter_context(locked(run.output, job.name, run.progress))
            if may_skip and (skipped := _unchanged(destination, analysis.stamp, keeps_history)):
                return skipped  # the run that held the lock did the work
            # A build that the system kills cannot say so afterwards.
            index.show_failure(run.output, job.name, "unfinished", run.progress)
            history = read_history(run.output, job.name)
            for path, reason in history.damaged.items():
                run.progress.notice(f"the history file {str(path)!r} was skipped: {reason}.")
        past = Past(analysis.reference, history, run.accept)
        analysis.read(past)
        destination, shortfall = _without_pango(destination, run)
        if not keeps_history:
            lock.enter_context(locked(run.output, job.name, run.progress))
        exports = analysis.run(past, run.jobs, run.scheduler)
        results, files = exports.results, _unrendered(exports, run)
        unmade = {*lists, "model"} - files.keys()  # the terminal has been told why
        destination = replace(destination, kinds={*destination.kinds} - unmade)
        del analysis, exports  # their memory is free for rendering, unless a file needs them
        give_back_memory()
        written = _write(results, files, destination, history, run)
        if history is not None and job.spec.history and job.spec.history.keep:
            history.prune(job.spec.history.keep, results, inputs)
    return Built(results, written, results.gates_hold, shortfall)


def save(
    results: Results,
    name: str,
    run: Run,
    inputs: Sequence[Path] = (),
    exports: "Exports | None" = None,
) -> Built:
    """Write results that exist already. The history is left as it is."""
    files = _unrendered(exports, run) if exports else {}
    inputs = [*inputs, *(exports.inputs if exports else ())]
    is_list_alone = exports is not None and exports.examined is None
    destination = Destination(run.output, name, [*run.formats, *files], inputs, is_list_alone)
    destination.check_replaceable()
    destination, shortfall = _without_pango(destination, run)
    with locked(run.output, name, run.progress):
        written = _write(results, files, destination, None, run)
    return Built(results, written, results.gates_hold, shortfall)


def _may_skip(spec: Spec) -> bool:
    """A fitted model's file is not known, and `fresh` must see an unchanged table to fail."""
    return not spec.has_fitted_models and "fresh" not in spec.gates.require


def _unchanged(destination: Destination, stamp: str, keeps_history: bool) -> Built | None:
    found = destination.common_stamp()
    if found is None or not same_inputs(found, stamp):
        return None
    # A later run may have written other formats, and failed or moved what this one is held to.
    if keeps_history and not ends_with_stamp(destination.folder, destination.name, found):
        return None
    return Built(None, list(destination.paths.values()), found.endswith("-pass"))


def _without_pango(destination: Destination, run: Run) -> tuple[Destination, str | None]:
    """Say so at once, and take the PDF off the list so that the other formats are still written."""
    obstacle = run.renderer.pdf_obstacle() if "pdf" in destination.kinds else None
    if obstacle is None:
        return destination, None
    others = [kind for kind in destination.kinds if kind != "pdf"]
    if not others:
        raise MkreportError(obstacle)
    run.progress.notice("Pango was not found, so no PDF will be written.")
    return replace(destination, kinds=others), obstacle


def _unrendered(exports: "Exports", run: Run) -> dict[str, Content]:
    model = model_output(exports, run.progress)
    return {**exports.files(run.rows, run.progress), **model}


def _write(
    results: Results,
    unrendered: Mapping[str, Content],
    destination: Destination,
    history: History | None,
    run: Run,
) -> list[Path]:
    """`unrendered` has the content of each output that is not made from the results."""
    run.progress.stage("Rendering")
    rendered = run.renderer.render(results, {*destination.kinds, "json"}, run.progress)
    run.progress.stage("Writing")
    # The history goes first: a stamp on an output then proves that its run was recorded.
    recorded = {} if history is None else {history.next_file(results.created): rendered["json"]}
    return destination.write({**rendered, **unrendered}, results.stamp, recorded)
