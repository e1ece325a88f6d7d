"""A folder, a pattern or an archive gives its tables as one."""

from pathlib import Path

import pytest

from mkreport import MkreportError
from mkreport.spec.locations import default_name
from tests.reading.savers import csv_of, folder_of, table_in, zipped
from tests.support import cli, numbers, read

FRAME = numbers(60)
MONTHS = {"02.csv": csv_of(FRAME[30:].rename(columns=str.upper)), "01.csv": csv_of(FRAME[:30])}
QUICK = ("-t", "y", "-m", "ols", "--repeats", "1", "-f", "json")


def test_tables_are_stacked_in_name_order_and_clutter_is_not(heard):
    clutter = {".01.csv": "x", "~$01.xlsx": "x", "_SUCCESS": "", "README.txt": "x", "s.toml": ""}
    folder_of(
        {**MONTHS, **clutter, "old/00.csv": numbers(30, 9).to_csv(index=False), "03.out": "x"}
    )
    for source in ("exports", "exports/0*.csv", "exp*/0[12].csv", zipped(MONTHS)):
        assert list(read(source).target) == list(FRAME.y)
    table = table_in("exports", heard)
    assert (table.reading.files, table.place(31)) == (("01.csv", "02.csv"), "line 3 of '02.csv'")
    assert "folder: '03.out', 'old/00.csv'." in heard.notices.pop()
    assert len(table_in("exports/**/*.csv")) == 90


def test_the_reports_own_outputs_are_no_input_and_a_new_file_is_a_change():
    def build():
        return cli("exports", *QUICK, "-o", "exports", "--history", "--if-changed")

    folder_of(MONTHS)
    assert build().exit_code == 0
    folder_of({"exports-predictions.csv": MONTHS["01.csv"], "exports-rows.csv": "line,actual"})
    folder_of({"exports-flagged.csv": MONTHS["01.csv"], "exports-totals.csv": "first,last,total"})
    assert "Unchanged" in build().stdout
    folder_of({"03-rows.csv": csv_of(numbers(20, seed=1))})
    assert "Wrote" in build().stdout
    assert read("exports/*").summary.rows_read == 80


def test_partitions_are_columns():
    frame = FRAME.assign(region=FRAME.region.replace({"north": "N/E", "west": None}), year=2024)
    frame.to_parquet("sales.parquet", partition_cols=["year", "region"])
    dataset = read("sales.parquet")
    by_y = dict(zip(dataset.target, dataset.features[-1].values, strict=True))
    assert dataset.features[-1].levels == ("N/E", "south")
    assert [by_y[y] for y in FRAME.y] == list(
        FRAME.region.map({"north": 0, "south": 1, "west": -1})
    )
    assert len(table_in("sales.parquet/year=2024/region=s*")) == (FRAME.region == "south").sum()


def test_a_column_that_some_files_lack_has_gaps_there_and_they_are_named(heard):
    table = table_in(folder_of({**MONTHS, "03.csv": csv_of(FRAME[:5].drop(columns="b"))}), heard)
    assert (table.reading.partial_columns, table.get("b").filled.sum()) == (("b",), 60)
    assert "'b' can be found in '01.csv', '02.csv' but not in '03.csv'" in heard.notices.pop()


def test_one_message_names_every_file_that_does_not_fit():
    misfits = {
        "a.csv": csv_of(FRAME.rename(columns={"y": "yy"})),
        "b.csv": "p,q,y\n1,2,3\n",
        "c.csv": "",
        "d.csv": MONTHS["01.csv"] + "1,2\n",
    }
    with pytest.raises(MkreportError) as raised:
        read(folder_of({**MONTHS, **misfits}))
    for part in (
        "In 'a.csv', there is no column 'y'",
        "In 'b.csv', the columns are not those of '01.csv'",
        "In 'c.csv', the table is empty",
        "In 'd.csv', line 32 has 2 fields",
    ):
        assert part in str(raised.value)
    assert "--skip-line 32" not in str(raised.value)  # that would take a row from every file


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"), [("exports", "holds no table"), ("exports/*.tsv", "no file matches")]
)
def test_nothing_to_read(source, message):
    folder_of({"notes.pdf": "x"})
    with pytest.raises(MkreportError, match=message):
        read(source)


def test_an_archive_gives_the_one_table_that_has_the_target(heard):
    members = {"data/train.csv": csv_of(FRAME), "data/test.csv": csv_of(FRAME.drop(columns="y"))}
    assert table_in(zipped(members), heard).reading.files == ("data/train.csv",)
    assert "left out: 'data/test.csv'" in heard.notices.pop()
    source = zipped({**members, "sample.csv": "id,y\n1,0\n"})
    with pytest.raises(MkreportError, match=r"'sample\.csv'.*--sheet"):
        read(source)
    assert read(source, sheet="train.csv").summary.rows_read == 60


def test_an_archive_names_the_odd_file_and_not_the_table():
    source = zipped({"sample.csv": "id,y\n1,0\n", "train.csv": csv_of(FRAME)})
    with pytest.raises(MkreportError, match=r"In 'sample\.csv', the columns are not"):
        read(source)
    with pytest.raises(MkreportError, match=r"no file 'trian\.csv'. Did you mean 'train"):
        read(source, sheet="trian.csv")
    with pytest.raises(MkreportError, match="archive within an archive"):
        read(zipped({"inner.zip": Path(source).read_bytes()}, "outer.zip"))


def test_each_file_may_have_its_own_decimal_mark():
    frame = FRAME.assign(b=(FRAME.b.abs() + 1).round(3), c=range(1_000, 61_000, 1_000))
    german = frame[30:].assign(c=[f"{n:,}".replace(",", ".") for n in frame.c[30:]])
    folder_of(
        {"1.csv": csv_of(frame[:30]), "2.csv": german.to_csv(index=False, sep=";", decimal=",")}
    )
    assert read("exports").summary.fingerprint == read(frame).summary.fingerprint


def test_a_note_is_left_out_only_among_other_suffixes(heard):
    note = {"about.txt": "Exported on Monday by Finance.\n"}
    assert len(table_in(folder_of({**MONTHS, **note}), heard)) == 60
    assert "taken for notes, and left out: 'about.txt'" in heard.notices.pop()
    with pytest.raises(MkreportError, match=r"In 'about\.txt'"):
        read(folder_of({"01.txt": MONTHS["01.csv"], **note}, "texts"))


def test_a_file_saved_twice_is_read_once(heard):
    once = table_in(folder_of(MONTHS), heard)
    assert not heard.notices
    twice = table_in(folder_of({"01 (1).csv": MONTHS["01.csv"]}), heard)
    assert "were left out: '01.csv'" in heard.notices.pop()
    assert (len(twice), len(twice.reading.files)) == (len(once), len(MONTHS))


def test_the_report_says_which_files_it_read():
    folder_of(
        {
            "01.csv": csv_of(FRAME[:30]),
            "02.csv": FRAME[30:].drop(columns="b").to_csv(sep=";", index=False),
        }
    )
    assert cli("exports", *QUICK, "-f", "html").exit_code == 0
    page = Path("reports/exports.html").read_text("utf-8")
    assert "The files “01.csv” and “02.csv” were stacked." in page
    assert "Some files lack “b”" in page


def test_a_name_with_brackets_is_no_pattern():
    Path("sales [1].csv").write_text(csv_of(FRAME))
    assert read("sales [1].csv").summary.source == "sales [1].csv"


def test_default_names():
    folder_of(MONTHS, "shop.parquet")
    sources = (
        "shop.parquet/",
        "shop/*.csv",
        "in/shop_*.csv",
        "shop.csv.zip",
        "sqlite:///a/shop.db",
    )
    assert set(map(default_name, sources)) == {"shop"}
