"""From a job's sources to its results. Heavy libraries are imported only when their step comes."""

from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from mkreport.errors import MkreportError, listing
from mkreport.progress import Progress
from mkreport.publish.history import Past, read_reference
from mkreport.publish.stamps import build_time, stamp_for
from mkreport.publish.style import load_style
from mkreport.reading.sources.opening import (
    open_source,
    second_source,
    source_of,
    source_to_predict,
)
from mkreport.saved_jobs import listed, on_test_table, with_model
from mkreport.spec.sources import Job
from mkreport.text import tidy

if TYPE_CHECKING:
    from mkreport.dataset.dataset import Dataset
    from mkreport.plan.plan import Plan
    from mkreport.predict.exports import Exports
    from mkreport.predict.new_table import NewTable
    from mkreport.reading.column import Column


class Analysis:
    """Call `read`, and then `run`. Neither touches the output folder."""

    def __init__(self, job: Job, progress: Progress) -> None:
        self._given = self._job = job = on_test_table(job)
        self._progress = progress
        self._source = source_of(job)
        self.to_predict = source_to_predict(job, self._source)
        if self.to_predict and not (job.spec.uses_features or job.model_file):
            raise MkreportError(
                "--predict needs a model, and columns of predictions cannot predict new rows. Name "
                "a model to fit with --model, or leave out --predict."
            )
        model = job.model_file and not job.is_list_alone and open_source(job.model_file)
        named = (second_source(job, "test"), self.to_predict, model)
        self._seconds = [second for second in named if second and second is not self._source]
        tables = (path for source in (self._source, *self._seconds) for path in source.files)
        self.inputs = [*job.input_files, *tables]
        self._style = load_style(job.spec, job.folder)
        self.reference = read_reference(job.reference_file) if job.reference_file else None
        # It stays None for a saved model's list, where nothing is fitted or scored.
        self._plan: Plan | None = None
        self._new: NewTable | None = None

    @cached_property
    def digests(self) -> list[str]:
        """Of each table, the report's own first. Empty for one that cannot be known unread."""
        spec, progress = self._given.spec, self._progress
        first = self._source.digest(spec, progress)
        return [first, *(second.digest_as_second(spec, progress) for second in self._seconds)]

    @cached_property
    def stamp(self) -> str:
        job, reference = self._given, self.reference.stamp if self.reference else ""
        return stamp_for(job.name, job.spec, job.folder, self._style, *self.digests, reference)

    def read(self, past: Past) -> None:
        """Read every table and plan, before any fitting, so that a fault costs no time."""
        digests = self.digests  # taken first, so that a database is queried once
        self._job = job = _with_fitted_imported(self._job, self._progress)
        self._plan = plan = None if job.is_list_alone else self._planned(past)
        if plan and not digests[0]:
            digests[0] = plan.dataset.summary.fingerprint
        give_back_memory()
        if self.to_predict is not None:
            self._progress.stage("Reading the rows to predict")
            from mkreport.predict.new_table import Layout, read_new

            saved, is_same = job.spec.saved_model, self.to_predict is self._source
            layout = Layout.of(plan.dataset) if plan and not saved else saved.fitted.layout
            self._new = read_new(self.to_predict, layout, job.spec, self._progress, is_same)
        elif job.forecasts:
            self._new = self._future()

    def _future(self) -> "NewTable | None":
        """None if a model must have a column whose future is unknown. It is then only tested."""
        from mkreport.predict.forecast import future_rows

        schema = (self._plan.dataset if self._plan else self._job.spec.saved_model.fitted).schema
        if not (unknown := schema.unknown_in_future):
            return future_rows(schema)
        obstacle = (
            f"there is no forecast, as the future values of {listing(unknown)} are needed. List "
            "the coming rows with them, for --predict."
        )
        if self._plan is None:
            raise MkreportError(obstacle)
        self._progress.notice(obstacle)
        return None

    def _planned(self, past: Past) -> "Plan":
        spec, progress = self._job.spec, self._progress
        progress.stage("Reading the table")
        from mkreport.dataset.loading import assembler

        assemble = assembler(self._job, progress, self._source, past.pinned_task(spec))
        dataset = assemble(spec, {})
        # Before the renderer is first asked anything, so that the two load side by side.
        progress.stage("Loading scikit-learn")
        import_module("mkreport.pipeline")
        from mkreport.plan.plan import plan_for

        progress.stage("Planning")
        return plan_for(spec, dataset, assemble, past.pinned_plan(spec), self._new_column)

    def _new_column(self, dataset: "Dataset", name: str) -> "Column | None":
        if self.to_predict is None:
            return None
        from mkreport.predict.new_table import Layout, read_new

        layout, is_same = replace(Layout.of(dataset), needed=()), self.to_predict is self._source
        new = read_new(self.to_predict, layout, self._job.spec, Progress(), is_same)
        return cells.labels if (cells := new.table.get(name)) else None

    def run(self, past: Past, jobs: int | None, scheduler: str | None = None) -> "Exports":
        job, progress = self._job, self._progress
        identity = {
            "stamp": self.stamp,
            "name": tidy(job.name),
            "title": job.spec.title,
            "description": job.spec.description,
            "created": build_time(),
            "command": job.command,
            "style": self._style,
        }
        if self._plan is None:
            assert self._new is not None
            return listed(job.spec, self._new, identity, progress, jobs)
        from mkreport.pipeline import analyse

        return analyse(job, self._plan, self._new, identity, past, progress, jobs, scheduler)


def _with_fitted_imported(job: Job, progress: Progress) -> Job:
    if job.model_file:
        progress.stage("Reading the model")
        return with_model(job)
    if not job.spec.has_fitted_models:
        return job
    from mkreport.models.external.loading import with_fitted_imported

    return replace(job, spec=with_fitted_imported(job.spec, job.folder if job.spec_file else None))


def give_back_memory() -> None:
    """The allocator would keep what the cells' text took, which is most of a large build's peak."""
    import pyarrow

    for pool in (pyarrow.default_memory_pool(), pyarrow.system_memory_pool()):
        pool.release_unused()


def compute(job: Job, jobs: int | None = None) -> "Exports":
    """The whole analysis, with no history."""
    analysis = Analysis(job, Progress())
    past = Past(analysis.reference)
    analysis.read(past)
    return replace(analysis.run(past, jobs), inputs=[path.absolute() for path in analysis.inputs])
