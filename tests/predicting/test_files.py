"""The two CSV files: what they hold, and when they are written."""

import codecs
import csv
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from mkreport.predict.wording import Wording
from tests.support import classes, cli, numbers, quick

OUT, ROWS = Path("reports/sales-predictions.csv"), Path("reports/sales-rows.csv")
NEW = numbers(30, seed=1).drop(columns="y")
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "=1,2", "-1-2", "-A1", "＝1+1"]


def build(*more, source="sales.csv", model="ols"):
    return cli(source, "-t", "y", "-m", model, "--repeats", "1", "-f", "json", *more)


def lines_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def new():
    NEW.to_csv("new.csv", index=False)
    return "new.csv"


def test_every_row_and_column_comes_back_as_typed(sales):
    typed = [
        ["ID", "Region", "c", "B", "a", "Predicted", "note"],
        ["007", "Zürich", "1.50", "-2.0", "1e-1", "old", 'one, "two"\nthree'],
        ["007", "north", "?", "-1,000.5", "", "", "NA"],
    ]
    with Path("new.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(typed)
    done = build("--predict", "new.csv")
    assert OUT.read_bytes().startswith(codecs.BOM_UTF8) and not ROWS.exists()
    assert [line[:7] for line in lines_of(OUT)] == typed
    assert lines_of(OUT)[0][7:10] == ["predicted_mkreport", "low", "high"]
    assert "cause for doubt: 2 of 2" in done.stderr
    assert "Zürich" not in Path("reports/sales.json").read_text(encoding="utf-8")


@pytest.fixture
def with_formulas():
    frame = classes(labels=("-no", "=1+1,2")).rename(columns={"a": "=2+2"})
    frame.to_csv("sales.csv", index=False)
    new = frame.head(len(FORMULAS)).assign(**{"@note": FORMULAS, "b": -1.5})
    new.to_csv("new.csv", index=False)
    assert build("--predict", "new.csv", "--rows", model="logistic").exit_code == 0


def test_text_that_would_be_run_gets_an_apostrophe(with_formulas):
    found = pd.read_csv(OUT)
    assert found["'@note"].tolist() == [f"'{text}" for text in FORMULAS]
    assert set(found.b) == {-1.5} and set(pd.read_csv(ROWS).actual) == {"'-no", "'=1+1,2"}
    assert found.reason_1.str.startswith("'=2+2 is").any()
    for cell in (cell for path in (OUT, ROWS) for line in lines_of(path) for cell in line):
        assert not cell.startswith(("=", "+", "-", "@")) or float(cell) < 0


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_runs_no_cell(with_formulas, tmp_path):
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}", "--headless"]
    files = ["new.csv", OUT, ROWS]
    subprocess.run([*office, "--convert-to", "xlsx", *files], capture_output=True, check=True)

    def has_formula(path):
        with zipfile.ZipFile(f"{Path(path).stem}.xlsx") as book:
            return b"</f>" in book.read("xl/worksheets/sheet1.xml")

    assert [has_formula(path) for path in files] == [True, False, False]


def test_the_source_itself_gives_its_rows_without_a_target():
    frame = numbers().assign(id=[f"{row:05}" for row in range(200)])
    frame.assign(y=frame.y.mask(frame.index % 10 == 3)).to_csv("sales.csv", index=False)
    build("--predict", "./sales.csv", "--rows")
    assert pd.read_csv(OUT, dtype=str).id.tolist() == frame.id[3::10].tolist()
    rows, scored = pd.read_csv(ROWS, dtype={"id": str}), frame.drop(frame.index[3::10])
    assert list(rows) == ["line", "id", "actual", "predicted", "low", "high"]
    assert rows.line.tolist() == list(scored.index + 2)
    assert rows.id.tolist() == scored.id.tolist() and rows.actual.tolist() == scored.y.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--predict", "narrow.csv"], "'narrow.csv': the table lacks the column 'b'"),
        (["--predict", "empty.csv"], "it has no rows"),
        (["--predict", "absent.csv"], "cannot read the table 'absent.csv'"),
        (["--predict", "sales.csv"], "no row lacks its 'y'"),
    ],
)
def test_a_table_that_cannot_be_predicted_is_refused_before_fitting(
    sales, monkeypatch, options, message
):
    monkeypatch.delattr("mkreport.pipeline.compare_models")
    NEW.drop(columns="b").to_csv("narrow.csv", index=False)
    NEW.head(0).to_csv("empty.csv", index=False)
    done = build(*options)
    assert done.exit_code == 1 and message in done.stderr


def test_supplied_predictions_alone_cannot_predict(sales, new):
    done = cli(sales, "-t", "y", "-p", "a", "--predict", new)
    assert done.exit_code == 1 and "--predict needs a model" in done.stderr


def test_one_column_is_enough_for_a_model_of_one_feature(sales):
    Path("new.csv").write_text("A\n1\n-0.5\n")
    build("--feature", "a", "--predict", "new.csv")
    assert pd.read_csv(OUT).predicted.tolist() == pytest.approx([22.5, 19.5], abs=0.5)


def test_without_a_header_a_missing_column_cannot_shift_the_others():
    frame = numbers()[["y", "a", "b", "c"]]
    frame.to_csv("sales.csv", header=False, index=False)
    frame.drop(columns="y").to_csv("short.csv", header=False, index=False)
    frame.assign(y=None).to_csv("whole.csv", header=False, index=False)
    flags = ["sales.csv", "--no-header", "-t", "column_1", "--exclude", "column_4", "-m", "ols"]
    assert "Keep an empty column" in cli(*flags, "--predict", "short.csv").stderr
    cli(*flags, "-f", "json", "--predict", "whole.csv")
    assert np.corrcoef(pd.read_csv(OUT).predicted, frame.y)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (numbers(noise=1_000), "The model did not clearly beat the baseline"),
        (numbers(noise=1_000).assign(c=lambda f: 2 * f.y), "The recommendation is withheld"),
    ],
)
def test_predictions_that_no_verdict_backs_are_written_with_a_warning(frame, words, new):
    frame.to_csv("sales.csv", index=False)
    assert f"about the predictions: {words}" in build("--predict", new).stderr
    assert pd.read_csv(OUT).caution.str.startswith(words).all()


def test_both_files_count_for_if_changed(sales, new):
    def is_skipped(*more):
        return "Unchanged" in build("--if-changed", *more).stdout

    both = ("--predict", new, "--rows")
    assert [is_skipped(*flags) for flags in ((), both[:2], both, both)] == [False] * 3 + [True]
    NEW.head(3).to_csv(new, index=False)
    assert not is_skipped(*both) and len(lines_of(OUT)) == 4
    OUT.unlink()
    assert not is_skipped(*both) and is_skipped(*both)


def test_a_second_database_is_read_without_the_firsts_query():
    def store(file, table, frame):
        with closing(sqlite3.connect(file)) as connection:
            frame.to_sql(table, connection, index=False, if_exists="replace")

    store("sales.db", "past", numbers())
    flags = ("--query", "SELECT * FROM past", "--predict", "new.db", "--if-changed")
    for count in (30, 5):
        store("new.db", "listings", NEW.head(count))
        assert build(*flags, source="sales.db").exit_code == 0
        assert len(lines_of(OUT)) == count + 1


def test_no_input_and_no_edited_file_is_replaced(sales, new):
    build("--predict", new)
    written = OUT.read_bytes()
    assert "is an input of this report" in build("--predict", OUT).stderr
    with pytest.raises(MkreportError, match="is an input of this report"):
        quick(numbers(), name="sales", predict=OUT).save(formats=["json"])
    OUT.write_bytes(written + b"called on Monday\r\n")
    assert "has been edited since" in build("--predict", new).stderr
    assert OUT.read_bytes() == written + b"called on Monday\r\n"


def test_a_failure_half_way_through_the_list_changes_no_file(sales, new, monkeypatch):
    build("--predict", new)
    before = {path: path.read_bytes() for path in Path("reports").iterdir()}
    cautions = Wording.cautions

    def failing(self, odd, new, rows, doubt):
        if rows[0]:
            raise OSError(28, "No space left on device")
        return cautions(self, odd, new, rows, doubt)

    monkeypatch.setattr("mkreport.predict.csv_file._CELLS_PER_SPAN", 100)
    monkeypatch.setattr(Wording, "cautions", failing)
    assert "No space left" in build("--predict", new, "--seed", "1").stderr
    assert {path: path.read_bytes() for path in Path("reports").iterdir()} == before


def test_a_flag_names_its_table_from_the_working_folder_and_the_report_names_no_folder(new):
    Path("specs").mkdir()
    numbers().to_csv("specs/sales.csv", index=False)
    Path("specs/sales.toml").write_text('[data]\npath = "sales.csv"\ntarget = "y"\n')
    for table in (new, Path(new).resolve()):
        assert build("--predict", table, source="specs/sales.toml").exit_code == 0
    assert str(Path.cwd()) not in Path("reports/sales.json").read_text(encoding="utf-8")
    assert "--rows does not apply" in cli("reports/sales.json", "--rows").stderr
