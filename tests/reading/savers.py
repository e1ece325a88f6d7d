"""One frame, saved in each way that mkreport reads. Each function returns the source."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pyreadstat

from mkreport.progress import Progress
from mkreport.reading.sources.opening import source_of
from tests.support import job_of


def table_in(source, progress=None, **options):
    """The cells, before any kind is settled."""
    job = job_of(source, **options)
    return source_of(job).read(job.spec, progress or Progress())


def zipped(members, name="t.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def folder_of(files, name="exports"):
    for file, content in files.items():
        path = Path(name, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def sqlite_of(name="t.db", **frames):
    with closing(sqlite3.connect(name)) as connection:
        for table, frame in frames.items():
            frame.to_sql(table, connection, index=False, if_exists="replace")
    return name


def csv_of(frame):
    return frame.to_csv(index=False)


def _arff(frame):
    kinds = (
        "numeric" if column.dtype.kind in "if" else "{" + ",".join(column.dropna().unique()) + "}"
        for _, column in frame.items()
    )
    head = "".join(f"@attribute {n} {kind}\n" for n, kind in zip(frame, kinds, strict=True))
    rows = frame.to_csv(index=False, header=False, na_rep="?")
    Path("t.arff").write_text(f"@relation t\n{head}@data\n{rows}", encoding="utf-8")
    return "t.arff"


def _written(name, write):
    def save(frame):
        write(frame, name)
        return name

    return save


SAVERS = {
    "csv": _written("t.csv", lambda f, name: f.to_csv(name, index=False)),
    "gzip": _written("t.csv.gz", lambda f, name: f.to_csv(name, index=False)),
    "xlsx": _written("t.xlsx", lambda f, name: f.to_excel(name, index=False)),
    "parquet": _written("t.parquet", lambda f, name: f.to_parquet(name)),
    "zip": lambda f: zipped({"export/t.csv": csv_of(f), "__MACOSX/._t.csv": b"\0"}),
    "jsonl": _written("t.jsonl", lambda f, name: f.to_json(name, orient="records", lines=True)),
    "json": _written("t.json", lambda f, name: f.to_json(name, orient="records", indent=1)),
    "folder": lambda f: folder_of(
        {"1.csv": csv_of(f[:25]), "2.parquet": f[25:][f.columns[::-1]].to_parquet()}
    ),
    "sqlite": lambda f: sqlite_of(sales=f, notes=f[["a"]]),
    "spss": _written("t.sav", lambda f, name: pyreadstat.write_sav(f, name, row_compress=True)),
    "stata": _written("t.dta", pyreadstat.write_dta),
    "sas": _written("t.xpt", pyreadstat.write_xport),
    "arff": _arff,
}
