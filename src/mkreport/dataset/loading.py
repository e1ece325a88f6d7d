"""A job to its `Dataset`: fetch the table, and hand it on."""

from mkreport.dataset.assembly import assemble_dataset
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.reading.formats.frames import as_pandas, table_of
from mkreport.reading.sources.files import read_bytes, read_table
from mkreport.results.data import Reading
from mkreport.spec.sources import Job
from mkreport.text import tidy


def load_dataset(job: Job, progress: Progress) -> Dataset:
    spec, path = job.spec, job.table_file
    if path is None or job.frame is not None:
        frame = as_pandas(job.frame, spec)
        return assemble_dataset(
            table_of(frame, Reading(format="frame")), spec, progress, frame=frame
        )
    content = read_bytes(path)
    try:
        table = read_table(content, spec, progress)
        del content
        return assemble_dataset(table, spec, progress, tidy(path.name))
    except MkreportError as error:
        if job.spec_file is None:
            raise
        raise MkreportError(f"{spec.data.path}: {error}") from error
