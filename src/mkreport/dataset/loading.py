"""A job to its `Dataset`: fetch the table, and hand it on."""

from dataclasses import replace

from mkreport.dataset.assembly import assemble_dataset
from mkreport.dataset.dataset import Dataset
from mkreport.dataset.decision import rule_for
from mkreport.dataset.second_table import SecondTable
from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.reading.cells.numbers import Conventions
from mkreport.reading.sources.opening import second_source, source_of
from mkreport.reading.sources.source import Source
from mkreport.reading.table import Table
from mkreport.reading.usage import in_one_usage
from mkreport.spec.sources import Job
from mkreport.tasks.task import Task


def load_dataset(
    job: Job, progress: Progress, source: Source | None = None, pinned: Task | None = None
) -> Dataset:
    """`source` is the job's own, if it is open already. `pinned` is the task of an earlier run."""
    spec, source = job.spec, source or source_of(job)
    try:
        table = in_one_usage(source.read(spec, progress), Conventions.of(spec.data))
        second = _second_table(job, table, progress)
        dataset = assemble_dataset(
            table, spec, progress, source.name, source.frame(spec), second, pinned
        )
        return replace(dataset, rule=rule_for(spec, dataset))
    except MkreportError as error:
        if job.spec_file is None or spec.data.path is None:
            raise
        raise MkreportError(f"{spec.data.path}: {error}") from error


def _second_table(job: Job, first: Table, progress: Progress) -> SecondTable | None:
    try:
        source = second_source(job, "test")
        if source is None:
            return None
        table = source.read(job.spec, progress, known=[cells.name for cells in first.columns])
    except MkreportError as error:
        raise MkreportError(f"--test: {error}") from error
    return SecondTable(table, source.name, source.frame(job.spec))
