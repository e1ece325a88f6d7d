"""Whatever names a table, to its `Source`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from mkreport.errors import MkreportError
from mkreport.reading.sources.databases import DatabaseSource, is_sqlite
from mkreport.reading.sources.files import FileSource
from mkreport.reading.sources.folders import FolderSource
from mkreport.reading.sources.source import Source
from mkreport.spec.locations import is_url, split_pattern
from mkreport.spec.sources import Job


def open_source(where: Any, folder: Path = Path()) -> Source:
    """`where` is a DataFrame, a database URL, or a file, folder or pattern within `folder`."""
    if not isinstance(where, str | os.PathLike):
        from mkreport.reading.sources.frames import FrameSource

        return FrameSource(where)
    if isinstance(where, str) and is_url(where):
        return DatabaseSource.at(where, folder)
    path = folder / where
    if os.path.isdir(path):  # noqa: PTH112 (this one never raises)
        return FolderSource(path)
    base, pattern = split_pattern(os.fspath(where), folder)
    if pattern:
        return FolderSource(base, pattern)
    return DatabaseSource(path) if is_sqlite(path) else FileSource(path)


def source_of(job: Job) -> Source:
    """The job's own table."""
    data = job.spec.data
    if data.database is not None and job.frame is None:
        return DatabaseSource.at(data.database, job.folder)
    source = open_source(data.path if job.frame is None else job.frame, job.folder)
    if data.query is not None and not isinstance(source, DatabaseSource):
        if not all(path.exists() for path in source.files):
            return source  # reading it says so
        raise MkreportError("a query needs a database or a SQLite file. Leave out --query.")
    if isinstance(source, FolderSource):
        test = holdout_source_of(job)
        return replace(source, report=job.name, others=test.files if test else ())
    return source


def holdout_source_of(job: Job) -> Source | None:
    """The second table that is the job's holdout, if it has one."""
    if job.spec.data.test is None:
        return None
    source = open_source(
        job.spec.data.test if job.test_frame is None else job.test_frame, job.folder
    )
    return replace(source, report=job.name) if isinstance(source, FolderSource) else source
