"""A source is read, digested and named, and a format is one entry."""

import gzip
import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyarrow.feather

import mkreport
from mkreport.progress import Progress
from mkreport.reading.formats import registry
from mkreport.reading.formats.values import table_of
from mkreport.reading.sources.opening import open_source
from mkreport.results.data import Reading
from tests.support import job_of, numbers, read


def test_the_recipe_for_a_source_format(monkeypatch):
    def read_feather(content, request):
        frame = pyarrow.feather.read_feather(io.BytesIO(content))
        return table_of(frame, Reading(format="feather"))

    monkeypatch.setitem(sys.modules, "feathers", SimpleNamespace(read_feather=read_feather))
    entry = registry.Format("feathers:read_feather", rb"ARROW1", (".feather",))
    monkeypatch.setattr(registry, "FORMATS", [entry, *registry.FORMATS])
    numbers(40).to_feather("t.feather")
    Path("t.gz").write_bytes(gzip.compress(Path("t.feather").read_bytes()))
    expected = read(numbers(40)).summary.fingerprint
    for source in ("t.feather", "t.gz"):
        assert read(source).summary.fingerprint == expected
    report = mkreport.analyze("t.feather", target="y", models=["ols"])
    assert report.results.data.reading.format == "feather"
    assert "t.feather" in report.to_html()


def test_a_file_is_named_without_its_folder_and_digested_by_its_content(sales, tmp_path):
    spec, source = job_of(sales).spec, open_source(sales, tmp_path)
    assert (source.name, source.files) == ("sales.csv", [tmp_path / sales])
    first = source.digest(spec, Progress())
    Path(sales).touch()
    assert source.digest(spec, Progress()) == first != ""
    numbers(seed=1).to_csv(sales, index=False)
    assert source.digest(spec, Progress()) != first


def test_a_second_table_is_found_by_the_columns_of_the_first(sales):
    spec = job_of(sales, skip_lines=[2], sheet="Old").spec
    new = numbers(30).drop(columns="y")
    with pd.ExcelWriter("new.xlsx") as book:
        pd.DataFrame({"notes": range(50), "more": 1}).to_excel(book, sheet_name="Notes")
        new.to_excel(book, sheet_name="New", index=False)
    Path("new.csv").write_text("Exported;by;cron;today\n" + new.to_csv(sep=";", index=False))
    for where in ("new.xlsx", "new.csv", new, new.set_index("region")):
        table = open_source(where).read(spec, Progress(), known=list(numbers().columns))
        assert (len(table), {cells.name for cells in table.columns}) == (30, set(new.columns))
