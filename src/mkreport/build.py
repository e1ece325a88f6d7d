"""The steps of a build, in order. Heavy libraries are imported only when their step comes."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.publish import index
from mkreport.publish.files import Content, Destination, locked
from mkreport.publish.history import History, Past, ends_with_stamp, read_history, read_reference
from mkreport.publish.outputs import DEFAULT_FORMATS, Renderer
from mkreport.publish.stamps import build_time, same_inputs, stamp_for
from mkreport.publish.style import load_style
from mkreport.reading.sources.opening import (
    open_source,
    second_source,
    source_of,
    source_to_predict,
)
from mkreport.reading.sources.source import Source
from mkreport.results.report import Results, Style
from mkreport.saved_jobs import listed, model_output, on_test_table, with_model
from mkreport.spec.schema import Spec
from mkreport.spec.sources import Job

if TYPE_CHECKING:
    from mkreport.dataset.dataset import Dataset
    from mkreport.plan.plan import Plan
    from mkreport.predict.exports import Exports
    from mkreport.predict.new_table import NewTable
    from mkreport.reading.column import Column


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


def compute(job: Job, run: Run) -> tuple[Results, "Exports"]:
    """The analysis alone, with nothing read from the output folder or written to it."""
    job = on_test_table(job)
    style = load_style(job.spec, job.folder)
    reference = _reference(job)
    source = source_of(job)
    to_predict = _to_predict(job, source)
    sources = _sources(job, source, to_predict)
    digest, *others = _digests(job, sources, run.progress)
    runnable = _with_fitted_imported(job, run.progress)
    past = Past(reference)
    plan = _planned(runnable, source, to_predict, past, run.progress)
    new = _read_new(runnable, source, to_predict, plan, run.progress)
    digest = digest or (plan.dataset.summary.fingerprint if plan else "")
    stamp = _stamp(job, style, [digest, *others], reference)
    results, exports = _results(runnable, plan, new, style, stamp, past, run)
    return results, replace(exports, inputs=[path.absolute() for path in _inputs(job, sources)])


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
    job = on_test_table(job)
    if job.is_list_alone and run.rows:
        raise MkreportError("--rows writes the rows that were scored, so it needs --test.")
    source = source_of(job)
    to_predict = _to_predict(job, source)
    sources = _sources(job, source, to_predict)
    inputs = _inputs(job, sources)
    lists = ["predictions", *["flagged"] * job.spec.decision.is_set] if to_predict else []
    kinds = [*run.formats, *lists, *["rows"] * run.rows, *["model"] * job.spec.data.save_model]
    destination = Destination(run.output, job.name, kinds, inputs, job.is_list_alone)
    keeps_history = job.spec.history is not None
    destination.check_replaceable()
    if keeps_history:
        index.index_in(run.output, inputs).check_replaceable()
    style = load_style(job.spec, job.folder)
    digests = _digests(job, sources, run.progress)
    reference = _reference(job)
    stamp = _stamp(job, style, digests, reference)
    may_skip = run.if_changed and not run.accept and all(digests) and _may_skip(job.spec)
    if may_skip and (skipped := _unchanged(destination, stamp, keeps_history)):
        return skipped
    run.renderer.warm_up(destination.kinds)
    with ExitStack() as lock:
        history = None
        if keeps_history:  # it bears on how the table is read, so it must stand still from here
            lock.enter_context(locked(run.output, job.name, run.progress))
            if may_skip and (skipped := _unchanged(destination, stamp, keeps_history)):
                return skipped  # the run that held the lock did the work
            # A build that the system kills cannot say so afterwards.
            index.show_failure(run.output, job.name, "unfinished", run.progress)
            history = _history(run.output, job.name, run.progress)
        past = Past(reference, history, run.accept)
        job = _with_fitted_imported(job, run.progress)
        plan = _planned(job, source, to_predict, past, run.progress)
        _give_back_memory()
        new = _read_new(job, source, to_predict, plan, run.progress)
        destination, shortfall = _without_pango(destination, run)
        if not keeps_history:
            lock.enter_context(locked(run.output, job.name, run.progress))
        results, exports = _results(job, plan, new, style, stamp, past, run)
        files = _unrendered(exports, run)
        if job.spec.data.save_model and "model" not in files:
            destination = replace(destination, kinds={*destination.kinds} - {"model"})
        del plan, new, exports  # their memory is free for rendering, unless a file needs them
        _give_back_memory()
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


def _reference(job: Job) -> Results | None:
    return read_reference(job.reference_file) if job.reference_file else None


def _to_predict(job: Job, source: Source) -> Source | None:
    found = source_to_predict(job, source)
    if found is not None and not (job.spec.uses_features or job.model_file):
        raise MkreportError(
            "--predict needs a model, and columns of predictions cannot predict new rows. Name a "
            "model to fit with --model, or leave out --predict."
        )
    return found


def _sources(job: Job, source: Source, to_predict: Source | None) -> list[Source]:
    """Each table once, the report's own first."""
    model = job.model_file and not job.is_list_alone and open_source(job.model_file)
    seconds = (second_source(job, "test"), to_predict, model)
    return [source, *(second for second in seconds if second and second is not source)]


def _digests(job: Job, sources: Sequence[Source], progress: Progress) -> list[str]:
    first, *seconds = sources
    digest = first.digest(job.spec, progress)
    return [digest, *(second.digest_as_second(job.spec, progress) for second in seconds)]


def _inputs(job: Job, sources: Sequence[Source]) -> list[Path]:
    return [*job.input_files, *(path for source in sources for path in source.files)]


def _stamp(job: Job, style: Style, digests: Sequence[str], reference: Results | None) -> str:
    reference_stamp = reference.stamp if reference else ""
    return stamp_for(job.name, job.spec, job.folder, style, *digests, reference_stamp)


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


def _planned(
    job: Job, source: Source, to_predict: Source | None, past: Past, progress: Progress
) -> "Plan | None":
    """None for a saved model's list, where nothing is fitted or scored."""
    if job.is_list_alone:
        return None
    progress.stage("Reading the table")
    from mkreport.dataset.loading import assembler

    assemble = assembler(job, progress, source, past.pinned_task(job.spec))
    dataset = assemble(job.spec, {})
    _load_analysis(progress)
    from mkreport.plan.plan import plan_for
    from mkreport.predict.new_table import Layout, read_new

    def new_column(dataset: "Dataset", name: str) -> "Column | None":
        if to_predict is None:
            return None
        layout = Layout.of(dataset)
        new = read_new(to_predict, layout, job.spec, Progress(), to_predict is source, False)
        return cells.labels if (cells := new.table.get(name)) else None

    progress.stage("Planning")
    return plan_for(job.spec, dataset, assemble, past.pinned_plan(job.spec), new_column)


def _give_back_memory() -> None:
    """The allocator would keep what the cells' text took, which is most of a large build's peak."""
    import pyarrow

    for pool in (pyarrow.default_memory_pool(), pyarrow.system_memory_pool()):
        pool.release_unused()


def _with_fitted_imported(job: Job, progress: Progress) -> Job:
    if job.model_file:
        progress.stage("Reading the model")
        return with_model(job)
    if not job.spec.has_fitted_models:
        return job
    from mkreport.models.external.loading import with_fitted_imported

    return replace(job, spec=with_fitted_imported(job.spec, job.folder if job.spec_file else None))


def _read_new(
    job: Job, source: Source, to_predict: Source | None, plan: "Plan | None", progress: Progress
) -> "NewTable | None":
    """Before any fitting, so that a missing column costs no time."""
    if to_predict is None:
        return None
    progress.stage("Reading the rows to predict")
    from mkreport.predict.new_table import Layout, read_new

    saved = job.spec.saved_model
    layout = Layout.of(plan.dataset) if plan and not saved else saved.fitted.layout
    return read_new(to_predict, layout, job.spec, progress, to_predict is source)


def _load_analysis(progress: Progress) -> None:
    """Done before the renderer is first asked anything, so that the two load side by side."""
    progress.stage("Loading scikit-learn")
    import_module("mkreport.pipeline")


def _history(output: Path, name: str, progress: Progress) -> History:
    history = read_history(output, name)
    for path, reason in history.damaged.items():
        progress.notice(f"the history file {str(path)!r} was skipped: {reason}.")
    return history


def _results(
    job: Job,
    plan: "Plan | None",
    new: "NewTable | None",
    style: Style,
    stamp: str,
    past: Past,
    run: Run,
) -> tuple[Results, "Exports"]:
    from mkreport.predict.exports import Exports

    if plan is None:
        assert new is not None
        return listed(job, new, style, stamp, run.progress, run.jobs)
    from mkreport.pipeline import Identity, analyse

    results, examined, listing = analyse(
        job.spec,
        plan,
        Identity(job.name, stamp, build_time(), job.command, style),
        past,
        run.progress,
        folder=job.folder if job.spec_file else None,
        jobs=run.jobs,
        scheduler=run.scheduler,
        new=new,
    )
    return results, Exports(examined, job.spec, results, run.jobs, listing)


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
