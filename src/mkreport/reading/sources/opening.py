"""Whatever names a table, to its `Source`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from mkreport.errors import MkreportError
from mkreport.reading.sources.folders import FolderSource
from mkreport.reading.sources.source import (
    DatabaseSource,
    FileSource,
    FrameSource,
    Source,
    is_sqlite,
)
from mkreport.spec.locations import is_database, shown, split_pattern
from mkreport.spec.schema import SECOND_TABLES
from mkreport.spec.sources import Job


def open_source(where: Any, folder: Path = Path()) -> Source:
    """`where` is a DataFrame, a database URL, or a file, folder or pattern within `folder`."""
    if not isinstance(where, str | os.PathLike):
        return FrameSource(where)
    if isinstance(where, str) and is_database(where):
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
    queried = second_source(job, "predict") if job.is_list_alone else source
    if data.query is not None and not isinstance(queried, DatabaseSource):
        if not all(path.exists() for path in source.files):
            return source  # reading it says so
        raise MkreportError("a query needs a database or a SQLite file. Leave out --query.")
    if isinstance(source, FolderSource):
        seconds = (second_source(job, key) for key in SECOND_TABLES)
        others = [path for s in seconds if s and not _same_place(s, source) for path in s.files]
        return replace(source, report=job.name, others=others)
    return source


def second_source(job: Job, key: str) -> Source | None:
    """The table that `test` or `predict` names, if the job has one."""
    where = job.second_table(key)
    if where is None:
        return None
    if isinstance(where, str) and shown(where) != where and not is_database(where):
        raise MkreportError(
            f"--{key} names no file, and a database URL should look like "
            "postgresql://USER:PASSWORD@HOST/NAME."
        )
    second = open_source(where, job.folder)
    return replace(second, report=job.name) if isinstance(second, FolderSource) else second


def source_to_predict(job: Job, first: Source) -> Source | None:
    """That is `first` itself, if the job names the same table twice."""
    second, where = second_source(job, "predict"), job.second_table("predict")
    if second is None:
        return None
    is_named_twice = where == job.spec.data.database if isinstance(where, str) else False
    return first if is_named_twice or where is job.frame or _same_place(first, second) else second


def _same_place(first: Source, second: Source) -> bool:
    def places(source: Source) -> set[object]:
        if isinstance(source, FolderSource):
            return {(source.folder.resolve(), source.pattern)}
        return {path.resolve() for path in source.files}

    return places(first) == places(second) != set()
