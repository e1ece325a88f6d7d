"""Whatever names a table, to its `Source`."""

import os
from pathlib import Path
from typing import Any

from mkreport.reading.sources.files import FileSource
from mkreport.reading.sources.source import Source
from mkreport.spec.sources import Job


def open_source(where: Any, folder: Path = Path()) -> Source:
    """`where` is a DataFrame, or a path relative to `folder`."""
    if not isinstance(where, str | os.PathLike):
        from mkreport.reading.sources.frames import FrameSource

        return FrameSource(where)
    return FileSource(folder / where)


def source_of(job: Job) -> Source:
    """The job's own table."""
    return open_source(job.spec.data.path if job.frame is None else job.frame, job.folder)
