"""A job to its `Dataset`: fetch the table, and hand it on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, repeat

from mkreport.dataset.assembly import assemble_dataset
from mkreport.dataset.dataset import Assemble, Dataset
from mkreport.dataset.decision import rule_for
from mkreport.dataset.rows.exposure import as_rates
from mkreport.dataset.rows.weights import with_weighted_summary
from mkreport.dataset.saved import as_in_training, check_unseen, with_labels_of
from mkreport.dataset.second_table import SecondTable
from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.reading.cells.numbers import Conventions
from mkreport.reading.sources.opening import second_source, source_of
from mkreport.reading.sources.source import Source
from mkreport.reading.table import Table
from mkreport.reading.usage import in_one_usage
from mkreport.results.data import SetAsideReason
from mkreport.spec.schema import Spec
from mkreport.spec.sources import Job
from mkreport.tasks.task import Task


def assembler(
    job: Job, progress: Progress, source: Source | None = None, pinned: Task | None = None
) -> Assemble:
    """Fetch the tables once. `source` is the job's own, if it is open already.

    `pinned` is the task of an earlier run.
    """
    source, saved = source or source_of(job), job.spec.saved_model
    with _naming_the_table(job):
        table = source.read(job.spec, progress)
        if saved:
            table = as_in_training(saved.fitted.schema, table, job.spec.data.target)
        else:
            table = in_one_usage(table, Conventions.of(job.spec.data))
        second = _second_table(job, table, progress)
    # What there is to say of the cells is said the first time.
    listeners = chain([progress], repeat(Progress()))

    def assemble(spec: Spec, planned: Mapping[str, SetAsideReason]) -> Dataset:
        name, frame = source.name, source.frame(spec)
        with _naming_the_table(job):
            dataset = assemble_dataset(
                table, spec, next(listeners), name, frame, second, planned, pinned
            )
            rule = rule_for(spec, dataset.task, dataset.summary.target, dataset.about_supplied)
            dataset = as_rates(with_weighted_summary(replace(dataset, rule=rule)))
            if saved and spec.evaluation.split != "random":
                check_unseen(dataset, saved.results.data, saved.sketch)
            return with_labels_of(saved.results.data, dataset) if saved else dataset

    return assemble


@contextmanager
def _naming_the_table(job: Job) -> Iterator[None]:
    """A message is about the spec unless it says otherwise."""
    try:
        yield
    except MkreportError as error:
        if not (job.spec_file or job.model_file) or job.spec.data.path is None:
            raise
        raise MkreportError(f"{job.spec.data.path}: {error}") from error


def _second_table(job: Job, first: Table, progress: Progress) -> SecondTable | None:
    try:
        source = second_source(job, "test")
        if source is None:
            return None
        table = source.read(job.spec, progress, known=[cells.name for cells in first.columns])
    except MkreportError as error:
        raise MkreportError(f"--test: {error}") from error
    return SecondTable(table, source.name, source.frame(job.spec))
