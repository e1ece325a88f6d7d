"""An ambiguous or dirty file gets a message that names the place, and a flag that settles it."""

import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mkreport import MkreportError
from mkreport.reading import limits
from tests.support import numbers, read

LINES = (
    numbers(30).assign(a=lambda f: f.a + 5).to_csv(index=False, lineterminator="\n").splitlines()
)


def write(lines):
    Path("t.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return "t.csv"


def with_line(number, text):
    return [*LINES[: number - 1], text, *LINES[number - 1 :]]


def unlabelled_totals():
    sums = (
        np.array([line.split(",") for line in LINES[1:]])[:, [0, 1, 2, 4]].astype(float).sum(axis=0)
    )
    return "{:.4f},{:.4f},{:.4f},,{:.4f}".format(*sums)


@pytest.mark.parametrize(
    ("lines", "message", "remedy", "rows"),
    [
        (
            with_line(32, "1,2,3,Total,4"),
            "'region', line 32, holds 'Total'.*--skip-line=-1",
            {"skip_lines": [-1]},
            30,
        ),
        (
            with_line(32, unlabelled_totals()),
            "line 32.*totals row.*--skip-line 32",
            {"skip_lines": [32]},
            30,
        ),
        (
            with_line(2, "kg,m,s,,EUR"),
            "'a', line 2, holds 'kg'.*units.*--skip-line 2",
            {"skip_lines": [2]},
            30,
        ),
        (
            with_line(9, LINES[0]),
            "header is repeated.*line 9.*--skip-line 9",
            {"skip_lines": [9]},
            30,
        ),
        (
            with_line(9, "1,1,1,west,unknown"),
            "'y', line 9, holds 'unknown'",
            {"na": ["unknown"]},
            30,
        ),
        (
            with_line(9, "1,1,1,west,east,1"),
            "line 9 has 6 fields where the table has 5",
            {"skip_lines": [9]},
            30,
        ),
        (with_line(32, "1,1"), "line 32 has 2 fields", {"skip_lines": [-1]}, 30),
        (
            LINES[1:],
            "line 1 looks like data.*--no-header",
            {"header": False, "target": "column_5"},
            30,
        ),
    ],
)
def test_a_fault_is_named_and_its_remedy_works(lines, message, remedy, rows):
    with pytest.raises(MkreportError, match=message):
        read(write(lines))
    dataset = read("t.csv", **remedy)
    assert dataset.summary.rows_used == rows
    assert dataset.features[-1].levels == ("north", "south", "west")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "the table is empty"),
        (LINES[:1], "0 usable rows"),
        (LINES[:5], "4 usable rows, and a report needs at least 20"),
        ([line.rpartition(",")[2] for line in LINES], "only one column was found"),
        (["a,A ,c,region,y", *LINES[1:]], "columns 1 and 2 are both named 'A'"),
        (["a,b,c,region,yy", *LINES[1:]], "no column 'y'.*Did you mean 'yy'"),
        (["x,y", *(f"{n % 7},5" for n in range(30))], "target 'y' is constant"),
        (["x,y", *(f"1,{n / 7}" for n in range(30))], r"no usable feature.*'x': constant"),
        (with_line(9, '1,1,1,west,"1'), "line 9 opens a quote that is not closed"),
        (with_line(9, "1,1,1,west,1e99"), "line 9.*past the limit"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(lines, message):
    with pytest.raises(MkreportError, match=message):
        read(write(lines))


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_could_mean_either_is_not_guessed(mark):
    write(["x;y", *(f"{n}{mark}250;{n * n % 17}" for n in range(1, 31))])
    with pytest.raises(MkreportError, match=f"'x', line 2, holds '1{mark}250'.*--decimal"):
        read("t.csv")
    assert read("t.csv", decimal=mark).features[0].values[0] == 1.25
    assert read("t.csv", thousands=mark).features[0].values[0] == 1250


def test_other_columns_settle_such_a_mark():
    write(["x;y", *(f"{n}.250;{n * n % 17},5" for n in range(1, 31))])
    assert read("t.csv").features[0].values[0] == 1250


def test_a_stray_separator_on_one_row_shifts_nothing():
    assert np.array_equal(read(write([LINES[0], LINES[1] + ",", *LINES[2:]])).target, numbers(30).y)


def test_text_among_a_sheets_own_numbers_does_not_change_them():
    frame = numbers(30).astype(object).assign(a=["1,5"] * 20 + [1.234] * 10)
    frame.to_excel("t.xlsx", index=False)
    assert list(read("t.xlsx").features[0].values[19:21]) == [1.5, 1.234]


def test_day_and_month_order():
    days = [f"{day:02}/{month:02}/2024" for month in (1, 2, 3) for day in range(1, 11)]
    frame = numbers(30).assign(when=days)
    assert read(frame).date_columns == ("when",)
    with pytest.raises(MkreportError, match=r"'when', row 2, holds '02/01/2024'.*--date-format"):
        read(frame, time="when")
    assert np.array_equal(read(frame, time="when", date_format="%d/%m/%Y").target, frame.y)
    with pytest.raises(MkreportError, match="row 30, holds 'soon'"):
        read(frame.assign(when=[*days[:-1], "soon"]), time="when")


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y %H:%M", "%d.%m.%Y", "%d %b %Y", "%G-W%V", "%Y%m%d", None],
)
def test_dates_put_rows_in_order(form):
    weeks = pd.date_range("2023-10-02", periods=30, freq="7D")
    frame = numbers(30).assign(date=weeks.strftime(form) if form else weeks)
    assert np.array_equal(read(frame.sample(frac=1, random_state=0), time="date").target, frame.y)
    assert [(c.name, c.reason) for c in read(frame).summary.set_aside] == [("date", "date")]


@pytest.mark.parametrize("labels", [("≤50", ">50"), ("✓", "✗"), ("М", "Ж"), ("−", "±"), ("é", "€")])
def test_utf8_is_never_taken_for_cp1252(labels):
    for seed in range(10):
        frame = numbers(60, seed)
        frame.assign(region=np.where(frame.c > 0, *labels) + "x").to_csv("t.csv", index=False)
        assert set(read("t.csv").features[-1].levels) == {label + "x" for label in labels}


@pytest.mark.parametrize(("encoding", "label"), [("cp1251", "запад"), ("gbk", "西部")])
def test_another_script_shows_in_the_sample_word(encoding, label):
    numbers().assign(region=label).to_csv("t.csv", index=False, encoding=encoding)
    assert read("t.csv").summary.reading.sample_word == label.encode(encoding).decode("cp1252")
    assert read("t.csv", encoding=encoding).summary.reading.sample_word is None


def test_utf16_without_its_mark_needs_its_flag():
    Path("t.csv").write_bytes("\n".join(LINES).encode("utf-16-le"))
    with pytest.raises(MkreportError, match="--encoding"):
        read("t.csv")
    assert read("t.csv", encoding="utf-16-le").summary.rows_read == len(LINES) - 1


def test_another_encoding_needs_its_flag():
    Path("t.csv").write_bytes("\n".join(LINES).replace("west", "запад").encode("cp1251"))
    assert "запад" in read("t.csv", encoding="cp1251").features[-1].levels
    with pytest.raises(MkreportError, match="cannot be read as 'utf-8'"):
        read("t.csv", encoding="utf-8")


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG"])
def test_a_damaged_file_is_refused(start):
    Path("t.csv").write_bytes(start + np.random.default_rng(0).bytes(3000))
    with pytest.raises(MkreportError):
        read("t.csv")


def test_limits(monkeypatch):
    with Path("sparse.csv").open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1)
    book = openpyxl.Workbook()
    for step in range(1, 40):
        book.active.cell(step * 20_000, step * 400, step)
    book.save("far.xlsx")
    for name in ("sparse.csv", "far.xlsx"):
        with pytest.raises(MkreportError, match="limit of 2 GB"):
            read(name)
    with pytest.raises(MkreportError, match="2,001 columns"):
        read(write([",".join(["y", *(f"c{n}" for n in range(2000))])]))
    with pytest.raises(MkreportError, match="101 classes"):
        read(numbers(505).assign(y=[f"k{n % 101}" for n in range(505)]))
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    Path("t.gz").write_bytes(gzip.compress(b"1,2\n" * 100_000))
    with pytest.raises(MkreportError, match="limit of 2 GB"):
        read("t.gz")


@pytest.mark.parametrize("as_numbers", [False, True])
@pytest.mark.parametrize("form", ["%m.%Y", "%m%Y", "%d%m%Y", "%m%d%Y"])
def test_dates_that_read_as_numbers_are_not_sorted_as_numbers(form, as_numbers):
    months = pd.date_range("2008-10-01", periods=30, freq="MS").strftime(form)
    frame = numbers(30).assign(when=months.astype(float) if as_numbers else months)
    with pytest.raises(MkreportError, match=f"sorted as a number.*'{form}'"):
        read(frame, time="when")
    assert np.array_equal(read(frame[::-1], time="when", date_format=form).target, frame.y)


def test_a_year_with_its_month_after_a_point():
    frame = numbers(30).assign(when=[f"{2019 + n // 12}.{n % 12 + 1}" for n in range(30)])
    with pytest.raises(MkreportError, match="sorted as a number"):
        read(frame, time="when")
    assert np.array_equal(read(frame, time="when", date_format="%Y.%m").target, frame.y)
    with pytest.raises(MkreportError, match="both January and October"):
        read(frame.astype({"when": float}), time="when", date_format="%Y.%m")
    years = frame.assign(when=2019 + np.arange(30) / 4)
    assert np.array_equal(read(years[::-1], time="when").target, frame.y)


@pytest.mark.parametrize("europe", ["EU", "EMEA"])
def test_na_among_codes_is_not_taken_for_a_gap(europe):
    numbers(30).assign(y=[europe, "NA", "APAC"] * 10).to_csv("t.csv", index=False)
    with pytest.raises(MkreportError, match="line 3, holds 'NA', which could be a class or a gap"):
        read("t.csv")
    assert read("t.csv", na=["NA"]).summary.dropped.no_target == 10
    assert "NA" in read("t.csv", columns={"y": {"kind": "category"}}).summary.classes
    assert read("t.csv", target="a").features[-1].levels == ("APAC", europe, "NA")
    numbers(30).assign(y=["YES", "NA", "NO"] * 10).to_csv("t.csv", index=False)
    assert read("t.csv").summary.dropped.no_target == 10


@pytest.mark.parametrize(("actual", "predicted"), [("{:.1%}", "{:.3f}"), ("{} kg", "{} lb")])
def test_predictions_in_another_unit_are_refused(actual, predicted):
    shares = np.linspace(0.2, 0.8, 30).round(3)
    frame = pd.DataFrame({"y": map(actual.format, shares), "p": map(predicted.format, shares)})
    with pytest.raises(MkreportError, match="same unit"):
        read(frame, predictions="p")
