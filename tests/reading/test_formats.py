"""What each format declares, or hides, is honoured."""

import datetime
import json
import lzma
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import mkreport
from mkreport import MkreportError
from tests.reading.savers import csv_of, table_in, zipped
from tests.support import ROOT, cli, numbers, process, read


def feature(dataset, name):
    return next(column for column in dataset.features if column.name == name)


def shown(table, name):
    return [table.get(name).shown(row) for row in range(len(table))]


def test_western_text_keeps_its_accents_and_signs():
    frame = numbers(30).rename(columns={"a": "coût (€)"}).replace({"west": "créé"})
    frame.to_csv("t.csv", index=False, encoding="cp1252", sep=";", decimal=",")
    dataset = read("t.csv")
    assert list(feature(dataset, "coût (€)").values) == list(numbers(30).a)
    assert "créé" in feature(dataset, "region").levels


def test_a_guessed_encoding_is_shown_by_a_word_and_can_be_corrected(heard):
    numbers(30).replace({"west": "запад"}).to_csv("t.csv", index=False, encoding="cp1251")
    table_in("t.csv", heard)
    assert re.search("If 'çàïàä' looks wrong.*--encoding", heard.notices.pop())
    assert "запад" in table_in("t.csv", heard, encoding="cp1251").get("region").labels.levels
    assert not heard.notices


@pytest.mark.slow
def test_bytes_that_are_no_text_get_one_message_and_no_log(sales):
    Path("t.xz").write_bytes(lzma.compress(Path(sales).read_bytes()))
    said = process("t.xz", "-t", "y", "-f", "json", "--quiet").stderr
    assert re.fullmatch("mkreport: .*no format that mkreport reads.*\n", said)


def test_rows_that_cannot_be_skipped_are_mentioned(heard):
    numbers(30).to_parquet("t.parquet")
    assert len(table_in("t.parquet", heard, skip_lines=[3])) == 30
    assert "no row was skipped" in heard.notices.pop()


def test_json_by_columns_as_pandas_writes_it():
    numbers(30).to_json("t.json")
    Path("lists.json").write_text(json.dumps(numbers(30).to_dict("list")))
    fingerprints = {read(source).summary.fingerprint for source in ("t.json", "lists.json")}
    assert fingerprints == {read(numbers(30)).summary.fingerprint}


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_surveys_extra_header_rows_are_labels(with_ids):
    frame = numbers(30).assign(ResponseId=[f"R_{n}" for n in range(30)])
    rows = [["How easy?", "Scale", "Scale", "Where?", "How much?", "Response ID"]]
    rows += [[json.dumps({"ImportId": name}) for name in frame]] * with_ids
    Path("t.csv").write_text(csv_of(pd.concat([pd.DataFrame(rows, columns=frame.columns), frame])))
    summary = read("t.csv").summary
    assert (summary.rows_read, summary.reading.skipped_lines) == (30, (2, 3)[: 1 + with_ids])
    assert summary.labels["y"].label == "How much?"
    assert "b" not in summary.labels  # its label would not tell it from c


def test_a_value_that_equals_the_targets_name_is_no_header():
    numbers(30).assign(region=["n", "n", "y"] * 10).to_csv("t.csv")
    assert read("t.csv").summary.rows_read == 30


def test_twin_columns_are_one_unless_they_differ():
    frame = numbers(30)
    pd.concat([frame, frame.a], axis=1).to_csv("t.csv", index=False)
    assert read("t.csv").summary.columns == tuple(frame.columns)
    with pytest.raises(MkreportError, match="columns 1 and 6 are both named 'a'"):
        read(pd.concat([frame, frame.a + 1], axis=1))


def test_parquet_keeps_decimals_singles_categoricals_and_its_index():
    frame = numbers(30).assign(
        a=lambda f: f.a.astype(str).str.replace(".", ","),
        b=lambda f: f.b.mask(f.index < 3, -99.9).astype("float32"),
        rate=[Decimal("4.125") + n for n in range(30)],
        branch=pd.Categorical([10, 20, 30] * 10),
    )
    frame.set_index("region").to_parquet("t.parquet")
    for source in ("t.parquet", frame):
        dataset = read(source, na=["-99.9"])
        assert feature(dataset, "rate").values[0] == 4.125
        singles = feature(dataset, "b").values
        assert np.isnan(singles[:3]).all() and list(singles[3:]) == list(numbers(30).b[3:])
        assert feature(dataset, "branch").levels == ("10", "20", "30")
        assert feature(dataset, "region").levels == ("north", "south", "west")


def test_parquet_row_labels_are_a_column_only_with_a_name():
    numbers(30).sample(frac=1, random_state=0).to_parquet("shuffled.parquet")
    assert read("shuffled.parquet").summary.columns == tuple(numbers(30).columns)
    numbers(30).set_axis(pd.RangeIndex(1990, 2020, name="year")).to_parquet("years.parquet")
    assert shown(table_in("years.parquet"), "year")[::29] == ["1990", "2019"]


def test_parquet_from_other_writers():
    columns = {
        "y": [1.5, 2.5],
        "who": [{"age": 40, "home": {"town": "Bath"}}, None],
        "tags": [["a"], []],
        "raw": ["é".encode(), None],
        "long": [2**53 + 1, None],
        "day": [datetime.date(2024, 2, 1), None],
    }
    pq.write_table(pa.table(columns), "t.parquet")
    first = {cells.name: cells.shown(0) for cells in table_in("t.parquet").columns}
    assert first == {
        **{"y": "1.5", "who.age": "40", "who.home.town": "Bath", "tags": "['a']", "raw": "é"},
        **{"long": "9007199254740993", "day": "2024-02-01"},
    }


def workbook(frame):
    book = openpyxl.Workbook()
    for row in (list(frame.columns), *frame.itertuples(index=False)):
        book.active.append(row)
    return book


def test_a_hidden_sheet_is_read_only_by_name():
    book = workbook(numbers(25))
    book.active.sheet_state = "hidden"
    book.create_sheet("Notes")["A1"] = "read me"
    book.save("hidden.xlsx")
    with pytest.raises(MkreportError, match=r"only on the hidden sheet 'Sheet'.*--sheet 'Sheet'"):
        read("hidden.xlsx")
    assert read("hidden.xlsx", sheet="Sheet").summary.rows_read == 25
    book.copy_worksheet(book["Sheet"]).append([1, 2, 3, "west", 4])
    book.save("both.xlsx")
    assert read("both.xlsx").summary.rows_read == 26


def test_a_merged_value_fills_its_range_but_a_title_does_not():
    book = workbook(numbers(30).assign(region=np.repeat(["north", "south"], 15)))
    sheet = book.active
    sheet.insert_rows(1, 2)
    sheet["A1"], sheet["A2"], sheet["E2"] = "Sales", "Drivers", "y"
    for cells in ("A1:E1", "A2:C2", "E2:E3", "D4:D18", "D19:D33"):
        sheet.merge_cells(cells)
    book.save("t.xlsx")
    table = table_in("t.xlsx")
    assert [cells.name for cells in table.columns] == list(numbers(30).columns)
    assert shown(table, "region") == ["north"] * 15 + ["south"] * 15


def test_a_sheets_durations_are_spelt_as_it_shows_them():
    waits = [datetime.timedelta(minutes=97 * n, seconds=7) for n in range(30)]
    workbook(numbers(30).assign(wait=pd.Series(waits, dtype=object))).save("t.xlsx")
    assert shown(table_in("t.xlsx"), "wait")[1::27] == ["1:37:07", "45:16:07"]


def test_a_sheet_is_judged_by_its_cells_and_not_by_its_claims(heard):
    book = workbook(numbers(30))
    book.active["AF1048576"] = "x"
    book.active["AMJ900000"].number_format = "0.00"
    book.save("stray.xlsx")
    assert len(table_in("stray.xlsx", heard)) == 30
    assert "'AF1048576' lies far" in heard.notices.pop()
    workbook(numbers(30)).save("t.xlsx")
    with zipfile.ZipFile("t.xlsx") as old:
        parts = {n: old.read(n).replace(b'"A1:E31"', b'"A1:AMJ1048576"') for n in old.namelist()}
    assert (len(table_in(zipped(parts, "wide.xlsx"), heard)), heard.notices) == (30, [])


def survey():
    rows = np.arange(36)
    return pd.DataFrame(
        {
            "school": 1.0 + rows % 3,
            "scale": 1.0 + rows % 5,
            "age": np.where(rows == 0, 99, 20.0 + rows * 7 % 31),
            "y": rows % 2.0,
        }
    )


LABELS = {
    "column_labels": {"school": "Level of education", "y": "Defaulted"},
    "variable_value_labels": {
        "school": {1: "Primary", 2: "Other", 3: "Other"},
        "scale": {1: "Not at all", 5: "Very"},
        "age": {99: "Refused"},
        "y": {0: "No", 1: "Yes"},
    },
}


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_become_levels_and_names(write, heard):
    write(survey(), "t.bin", **LABELS)
    dataset = read("t.bin")
    assert (dataset.summary.classes, dataset.summary.positive) == (("No", "Yes"), "Yes")
    assert feature(dataset, "school").levels == ("Other (2)", "Other (3)", "Primary")
    assert feature(dataset, "scale").levels is None
    assert dataset.summary.labels["school"].label == "Level of education"
    table_in("t.bin", heard)
    assert [notice[-8:] for notice in heard.notices] == ["--na=99."]


def test_declared_missing_values_are_gaps():
    pyreadstat.write_sav(survey(), "t.sav", missing_ranges={"age": [99], "school": [3]}, **LABELS)
    gaps = {f.name: f.missing for f in read("t.sav").summary.features}
    assert gaps == {"age": 1, "school": 12, "scale": 0}
    frame = survey().astype({"age": object}).replace({"age": {99: "a"}})
    pyreadstat.write_dta(frame, "t.dta", missing_user_values={"age": ["a"]})
    assert shown(table_in("t.dta"), "age")[:2] == ["", "27"]


def test_stata_singles_and_dates():
    days = pd.date_range("2024-01-01", periods=30)
    frame = numbers(30).astype({"a": "float32"}).assign(day=days.where(days.day != 2))
    frame.to_stata("t.dta", write_index=False, convert_dates={"day": "td"})
    table = table_in("t.dta")
    assert list(table.get("a").native) == list(numbers(30).a)
    assert (table.get("day").declared, shown(table, "day")[:2]) == ("date", ["2024-01-01", ""])


ARFF = """% A comment
@RELATION 'a test'
@attribute 'the grade' {1, 2,'très, bon'}
@ATTRIBUTE note string % why
@attribute y REAL

@data
1,'it\\'s 5% off', 1.5 % aside
'très, bon',?,?
{0 2, 1 "x"}
"""


def test_arff_with_quotes_comments_and_sparse_rows():
    Path("t.arff").write_text(ARFF, encoding="utf-8")
    table = table_in("t.arff")
    assert shown(table, "the grade") == ["1", "très, bon", "2"]
    assert shown(table, "note") == ["it's 5% off", "", "x"]
    assert shown(table, "y") == ["1.5", "", "0"]
    assert (table.get("the grade").declared, list(table.lines)) == ("category", [8, 9, 10])


@pytest.mark.parametrize(
    ("row", "message"),
    [("3,x,1", "line 11, holds '3'"), ("1,x,one", "holds 'one'"), ("1,x", "line 11 has 2 values")],
)
def test_arff_is_held_to_what_it_declares(row, message):
    Path("t.arff").write_text(ARFF + row, encoding="utf-8")
    with pytest.raises(MkreportError, match=message):
        read("t.arff")


RECORDS = [{"y": 1.5, "who": {"age": 40}, "ok": True}, {"who": None, "y": "2", "late": 7}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (json.dumps(RECORDS), "utf-8-sig"),
        ("\n\n".join(map(json.dumps, RECORDS)), "utf-16"),
        (json.dumps({"count": 2, "data": RECORDS}, indent=1), "utf-8"),
    ],
    ids=["array", "lines", "wrapped"],
)
def test_json_records_need_not_share_their_keys(text, encoding):
    Path("t.json").write_text(text, encoding=encoding)
    table = table_in("t.json")
    found = [shown(table, name) for name in ("y", "who.age", "ok", "late")]
    assert found == [["1.5", "2"], ["40", ""], ["True", ""], ["", "7"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"y": 1}\n{"y": 2\n', "line 3 is not valid JSON"),
        ('[{"y": 1}, {"y": 2}', "line 1 is not valid JSON"),
        ('[{"y": 1}, 5]', "row 2 is 5, and not a record"),
        ('{"y": 1, "rows": {"0": 1}}', "neither a table nor a mkreport results file"),
        ("[[1, 2]]", "row 1 is .1, 2., and not a record"),
        ("[]", "the table is empty"),
        ('{"y": ' + "[" * 100_000, "too deep"),
    ],
    ids=range(7),
)
def test_faulty_json_is_refused_with_its_cause(text, message):
    Path("t.json").write_text(text)
    with pytest.raises(MkreportError, match=message):
        mkreport.analyze("t.json", target="y")


@pytest.mark.parametrize("kept", [0, 5, 14, 3_000])
def test_damaged_results_are_not_taken_for_a_table(kept):
    stored = (ROOT / "tests/fixtures/format-1/reports/classes.json").read_bytes()
    Path("cut.json").write_bytes(stored[:kept])
    assert re.search("not whole JSON.*Build the report again", cli("cut.json").stderr)


def test_records_with_a_column_named_format_are_a_table():
    frame = numbers(30).assign(format=1)[["format", "a", "y"]]
    frame.to_json("t.json", orient="records", lines=True)
    assert cli("t.json", "-t", "y", "-m", "ols", "-f", "json").exit_code == 0
    done = cli("t.json", "-t", "y", "-m", "ols", "-f", "json", "-o", ".")
    assert "is an input of this report" in done.stderr
