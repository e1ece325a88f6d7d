"""One table, however it was saved, gives one dataset."""

import csv
import gzip
import io
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mkreport
from tests.support import numbers, quick, read


def table():
    frame = numbers(40).replace({"region": {"north": "Zürich Nord", "west": "None"}})
    return frame.assign(big=(frame.c * 5000).round(2), a=frame.a.mask(frame.index % 9 == 4))


def assert_same(dataset):
    clean = read(table())
    assert (dataset.summary.rows_read, dataset.summary.set_aside) == (40, ())
    assert np.array_equal(dataset.target, table().y)
    assert [c.name.lower() for c in dataset.features] == ["a", "b", "big", "c", "region"]
    assert dataset.features[-1].levels == ("None", "Zürich Nord", "south")
    assert np.array_equal(dataset.features[2].values, table().big)
    assert dataset.summary.fingerprint == clean.summary.fingerprint


DIALECTS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t| "),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "marks": st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u00a0")]),
        "gap": st.sampled_from(["", "?", "n/a", "NA", "#DIV/0!", "-", "inf"]),
        "above": st.sampled_from(
            [[], [["Sales report"], []], [["Exported", "2024-01-31"], ["By", "cron"]]]
        ),
        "columns": st.permutations(list(table().columns)),
        "quirks": st.sets(
            st.sampled_from(
                ["quoted", "padded", "trailing", "empty rows", "sep line", "upper", "nfd", "gzip"]
            )
        ),
    }
)


def saved(separator, encoding, line_end, marks, gap, above, columns, quirks):
    def spelt(value):
        if isinstance(value, str):
            return value
        if np.isnan(value):
            return gap or ("NA" if separator == " " else "")
        return f"{value:,.4f}".translate({ord("."): marks[0], ord(","): marks[1]})

    rows = [[name.upper() if "upper" in quirks else name for name in columns]]
    rows += [[spelt(value) for value in row] for row in table()[columns].itertuples(index=False)]
    if separator != " ":
        rows = [[f" {field} " for field in row] for row in rows] if "padded" in quirks else rows
        rows = [[*row, ""] for row in rows] if "trailing" in quirks else rows
    if "empty rows" in quirks:
        rows[7:7] = [[], [""] * len(columns)]
    text = io.StringIO(f"sep={separator}{line_end}" if "sep line" in quirks else "", newline="")
    text.seek(0, io.SEEK_END)
    quoting = csv.QUOTE_ALL if "quoted" in quirks else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(
        above + rows
    )
    form = "NFD" if "nfd" in quirks and encoding != "cp1252" else "NFC"
    content = unicodedata.normalize(form, text.getvalue()).encode(encoding)
    return gzip.compress(content) if "gzip" in quirks else content


@pytest.mark.slow
@settings(max_examples=120)
@given(DIALECTS)
def test_every_dialect_reads_alike(dialect):
    Path("table.txt").write_bytes(saved(**dialect))
    assert_same(read("table.txt"))


def test_a_messy_file_gives_the_same_scores_as_the_frame():
    quirks = {"padded", "trailing", "empty rows", "gzip"}
    order = list(table().columns)[::-1]
    Path("t.gz").write_bytes(
        saved(";", "cp1252", "\r\n", (",", "."), "?", [["Title"]], order, quirks)
    )
    messy = mkreport.analyze("t.gz", target=" Y ", models=["ols", "tree"], repeats=1).results
    assert messy.scores == quick(table(), models=["ols", "tree"], repeats=1).results.scores
    assert (messy.data.reading.encoding, messy.data.reading.skipped_lines) == ("cp1252", (1,))


def test_xlsx_with_a_notes_sheet_and_an_offset_table():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"notes": ["read me"]}).to_excel(book, sheet_name="Notes")
        table().to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for options in ({}, {"sheet": "data"}, {"sheet": 2}):
        assert_same(read("book.xlsx", **options))


def test_ods():
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        typed = "" if np.isnan(value) else f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell{typed}/>"

    rows = [table().columns, *table().itertuples(index=False)]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile("book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet>",
        )
    assert_same(read("book.ods"))


def test_parquet():
    table().to_parquet("table.parquet")
    assert_same(read("table.parquet"))


def test_runs_of_spaces():
    frame = table().assign(region=lambda f: '"' + f.region + '"')
    Path("table.dat").write_text(frame.to_string(index=False), encoding="utf-8")
    assert_same(read("table.dat"))


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.set_axis(list("xy") * 20),
        lambda f: f.set_index("y"),
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.astype({"region": "category"}),
        lambda f: f.astype(object),
    ],
)
def test_any_kind_of_pandas_frame(convert):
    assert_same(read(convert(table())))


def test_a_polars_frame():
    found = mkreport.analyze(pl.from_pandas(table()), target="y", models=["ols"])
    assert found.results.scores == quick(table()).results.scores
