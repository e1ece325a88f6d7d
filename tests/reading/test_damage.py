"""A damaged or swollen file gives a table or one message, within bounds on memory and time."""

import io
import random
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mkreport import MkreportError
from mkreport.reading import limits
from mkreport.reading.formats.isolation import UnreadableError, isolated
from tests.reading.savers import SAVERS, csv_of, folder_of, zipped
from tests.support import numbers, read

pytestmark = pytest.mark.slow

# Fewer for the readers that start a process each time.
ROUNDS = {"gzip": 20, "zip": 40, "parquet": 60, "sqlite": 30, "xlsx": 8}
ROUNDS |= {"spss": 4, "stata": 4, "sas": 4}


def damaged(content, draw):
    place = draw.randrange(len(content))
    kind = draw.choice(["cut", "hole", "flips", "flips", "largest"])
    if kind == "cut":
        return content[:place]
    if kind == "hole":
        return content[:place] + content[place + draw.randint(1, 50) :]
    if kind == "largest":
        return content[:place] + b"\xff\xff\xff\x7f" + content[place + 4 :]
    changed = bytearray(content)
    for _ in range(draw.randint(1, 8)):
        changed[draw.randrange(len(content))] = draw.randrange(256)
    return bytes(changed)


def damaged_inside(content, draw):
    """Past the checksums of a workbook's zip."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = draw.choice([name for name in parts if "sheet" in name or "workbook" in name])
    return Path(zipped({**parts, name: damaged(parts[name], draw)})).read_bytes()


@pytest.mark.parametrize("kind", ROUNDS)
def test_seeded_damage(kind, capfd):
    content, refusals = Path(SAVERS[kind](numbers(40))).read_bytes(), 0
    for seed in range(ROUNDS[kind]):
        damage = damaged_inside if kind == "xlsx" and seed % 2 else damaged
        Path("damaged").write_bytes(damage(content, random.Random(seed)))
        try:
            assert read("damaged").summary.rows_used >= limits.FEWEST_ROWS
        except MkreportError as error:
            refusals += 1
            assert str(error).isprintable()
    assert refusals
    assert capfd.readouterr() == ("", "")


def test_a_parquet_schema_that_contradicts_its_chunks():
    """Asked for the description of such a chunk, pyarrow aborts the process."""
    content = numbers(40).to_parquet()
    optional, required = b"\x25\x02\x18\x01a", b"\x25\x00\x18\x01a"
    assert content.count(optional) == 1
    Path("t.parquet").write_bytes(content.replace(optional, required))
    with pytest.raises(MkreportError, match="cannot be read as Parquet"):
        read("t.parquet")


@pytest.mark.parametrize("separator", [",", ", ", " "])
def test_short_cells_count_as_cells(separator, monkeypatch):
    text = numbers(2_000).map(lambda cell: 1).to_csv(index=False).replace(",", separator)
    Path("t.csv").write_text(text)
    monkeypatch.setattr(limits, "MOST_BYTES", 2 * len(text))
    with pytest.raises(MkreportError, match="limit of 2 GB"):
        read("t.csv")


def test_a_crash_in_a_reader_is_only_a_failure():
    with pytest.raises(UnreadableError, match="crashed"):
        isolated("os:_exit", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the bound")
def test_a_sheet_that_swells_is_stopped_by_the_readers_bound():
    cell = '<table:table-cell office:value-type="float" office:value="1" {}/>'
    wide = cell.format('table:number-columns-repeated="1000"')
    rows = f'<table:table-row table:number-rows-repeated="40000">{wide}</table:table-row>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="S">{rows}</table:table>'
        "</office:spreadsheet>",
    }
    with pytest.raises(MkreportError, match="too much memory"):
        read(zipped(parts, "t.ods"))


@pytest.mark.parametrize("nested", [False, True])
def test_repeated_text_in_parquet_is_measured_before_it_is_unpacked(nested):
    rows = 30_000
    text = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["x" * 100_000])
    column = pa.ListArray.from_arrays(np.arange(rows + 1), text) if nested else text
    pq.write_table(pa.table({"t": column, "y": np.arange(rows)}), "t.parquet", store_schema=False)
    before = pa.default_memory_pool().total_bytes_allocated()
    with pytest.raises(MkreportError, match="limit of 2 GB"):
        read("t.parquet")
    assert pa.default_memory_pool().total_bytes_allocated() - before < 50_000_000


def test_the_limit_holds_for_files_together(monkeypatch):
    files = dict.fromkeys(["a.csv", "b.csv", "c.csv"], csv_of(numbers(100)))
    monkeypatch.setattr(limits, "MOST_BYTES", 2 * len(files["a.csv"]))
    for source in (zipped(files), folder_of(files)):
        with pytest.raises(MkreportError, match=r"^the table is larger than the limit"):
            read(source)
