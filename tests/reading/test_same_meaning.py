"""A value means the same in every format, wherever two tables meet."""

import itertools
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from mkreport.predict.new_table import Layout, read_new
from mkreport.progress import Progress
from mkreport.reading.formats.values import cells_of
from mkreport.reading.sources.opening import open_source
from tests.reading.savers import csv_of, folder_of
from tests.support import job_of, numbers, read


def values(columns, name):
    column = next(column for column in columns if column.name == name)
    if column.levels is None:
        return column.values
    return [None if code < 0 else column.levels[code] for code in column.values]


def to_predict(first, second, **options):
    dataset, spec = read(first, **options), job_of(first, **options).spec
    new = read_new(open_source(second), Layout.of(dataset), spec, Progress())
    return dataset.schema.read(new.table)


def meetings(first, second, name, **options):
    """The column of both tables' rows under --predict, under --test and in a folder."""
    alone = values(read(first, **options).features, name)
    yield [*alone, *values(to_predict(first, second, **options).features, name)]
    yield list(values(read(first, test=second, **options).features, name))
    files = {f"{n}-{file}": Path(file).read_bytes() for n, file in enumerate((first, second))}
    yield list(values(read(folder_of(files), **options).features, name))


def in_sheet(frame, name, format):
    frame.to_excel(name, index=False)
    book = openpyxl.load_workbook(name)
    for (cell,) in book.active.iter_rows(min_row=2, max_col=1):
        cell.number_format = format
    book.save(name)


def percent_file(how, percents, name):
    frame = numbers(len(percents)).assign(a=percents / 100)
    name += {"sheet": ".xlsx", "fractions": ".parquet"}.get(how, ".csv")
    if how == "sheet":
        in_sheet(frame, name, "0.0%")
    elif how == "fractions":
        frame.to_parquet(name)
    elif how == "german":
        written = [f"{n} %".replace(".", ",") for n in percents]
        frame.assign(a=written).to_csv(name, index=False, sep=";", decimal=",")
    elif how == "bare":
        frame.to_csv(name, index=False)
    else:
        frame.assign(a=[f"{n}%" for n in percents]).to_csv(name, index=False)
    return name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("one", "other"),
    [
        *itertools.permutations(["written", "fractions"]),
        *itertools.permutations(["german", "sheet"]),
        ("written", "german"),
        ("written", "bare"),
    ],
)
def test_percentages(one, other):
    percents = np.random.default_rng(0).uniform(1, 60, 70).round(1)
    first, second = percent_file(one, percents[:40], "1"), percent_file(other, percents[40:], "2")
    for found in meetings(first, second, "a"):
        assert found in (pytest.approx(percents), pytest.approx(percents / 100))


def test_a_percent_cell_is_known_by_its_format_and_a_bare_number_by_its_size():
    first = percent_file("written", np.linspace(1, 39, 39), "1")
    for format, stored, meant in (("0%", 2.5, 250), ('0"%"', 2.5, 2.5)):
        in_sheet(numbers(1).assign(a=stored), "new.xlsx", format)
        assert list(values(to_predict(first, "new.xlsx").features, "a")) == [meant]
    schema = read(first).schema
    for bare, meant in ((0.25, 25), (25, 25), (2, 2), (0, 0)):
        assert list(values(schema.read_frame(numbers(1).assign(a=bare)).features, "a")) == [meant]
    assert list(schema.read_frame(numbers(1).assign(a=0.9)).unreadable) == ["a"]


@pytest.mark.parametrize(
    ("size", "cell", "meant"),
    [(0.2, "25%", 0.25), (20, "25%", 25), (0.2, "0%", 0), (0.2, "0.5%", None), (9_000, "5%", None)],
)
def test_a_percentage_takes_the_scale_of_the_first_tables_bare_numbers(size, cell, meant):
    schema = read(numbers(30).assign(a=np.linspace(0.5, 1.5, 30) * size)).schema
    new = schema.read_frame(numbers(1).assign(a=cell))
    assert (None if new.unreadable else values(new.features, "a")[0]) == meant


@pytest.mark.parametrize(("typed", "scale"), [(5, 0.01), (35, 1)])
def test_typed_percentages_among_percent_cells(typed, scale):
    percents = np.arange(40) * 7 % 30 + 1.0
    cells = [f"{n}%" if row < typed else n / 100 for row, n in enumerate(percents)]
    in_sheet(numbers(40).assign(a=cells), "t.xlsx", "0%")
    assert values(read("t.xlsx").features, "a") == pytest.approx(percents * scale)


def test_a_target_in_percent_keeps_its_scale_in_the_test_table():
    frame = numbers(60)
    frame[:40].assign(y=[f"{n}%" for n in frame.y[:40]]).to_csv("1.csv", index=False)
    frame[40:].assign(y=frame.y / 100).to_parquet("2.parquet")
    assert read("1.csv", test="2.parquet").target == pytest.approx(frame.y)


MOMENTS = pd.date_range("2024-01-01", periods=120, freq="77h", tz="UTC")


def zoned_file(moments, zone, name):
    frame = numbers(len(moments)).assign(at=moments.tz_convert(zone))
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    else:
        frame.assign(at=[moment.isoformat() for moment in frame["at"]]).to_csv(name, index=False)
    return name


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Asia/Kolkata", "America/New_York", "Europe/London"])
@pytest.mark.parametrize("second", ["2.csv", "2.parquet"])
def test_times_in_utc_take_the_first_tables_clock_summer_time_included(zone, second):
    first = zoned_file(MOMENTS[::2], zone, "1.csv")
    local = MOMENTS[::2].append(MOMENTS[1::2]).tz_convert(zone)
    zoned_file(MOMENTS[1::2], "UTC", second)
    for found in meetings(first, second, "at (hour)"):
        assert found == list(local.hour)
    assert values(read("exports").features, "at (weekday)") == list(local.day_name())


@pytest.mark.parametrize(
    ("one", "other", "clock"),
    [("UTC", "Asia/Tokyo", "UTC"), ("Europe/Paris", "Europe/Paris", "Europe/Paris")],
)
def test_later_local_times_move_unless_summer_time_explains_them(one, other, clock):
    first = zoned_file(MOMENTS[:25], one, "1.csv")
    new = to_predict(first, zoned_file(MOMENTS[25:], other, "2.csv"))
    assert list(values(new.features, "at (hour)")) == list(MOMENTS[25:].tz_convert(clock).hour)


@pytest.mark.parametrize(
    ("zones", "clocks"),
    [
        (["Asia/Tokyo", "UTC"], ["Asia/Tokyo"]),
        (["Europe/London"], ["Europe/London"]),
        (["Asia/Tokyo", "America/Lima"], ["Asia/Tokyo", "America/Lima"]),
    ],
)
def test_in_one_column_only_utc_gives_way(zones, clocks):
    def within(names):
        return list(map(pd.Timestamp.tz_convert, MOMENTS, itertools.cycle(names)))

    written = [moment.isoformat().replace("+00:00", "Z") for moment in within(zones)]
    found = values(read(numbers(120).assign(at=written)).features, "at (hour)")
    assert list(found) == [moment.hour for moment in within(clocks)]


def test_a_drivers_time_keeps_its_offset_as_an_export_does():
    moment = MOMENTS[0].tz_convert("Asia/Tokyo").to_pydatetime()
    assert cells_of("at", [moment]).shown(0) == "2024-01-01 09:00:00+09:00"


SCHOOLS = {1: "Primary", 2: "Secondary", 3: "Degree"}


def coded_file(codes, labels, name):
    frame = numbers(len(codes)).assign(a=codes)
    if labels is None:
        frame.to_csv(name, index=False)
    else:
        pyreadstat.write_dta(frame, name, variable_value_labels={"a": labels})
    return name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("codes", "labels", "meant"),
    [
        ([3.0, 4, 1], SCHOOLS, ["Degree", "4", "Primary"]),
        ([3, 2, 1], None, ["Degree", "Secondary", "Primary"]),
        (["Degree", "Primary"], None, ["Degree", "Primary"]),
        ([4.0, 3], {3: "Trade", 4: "Degree"}, ["Degree", "Trade"]),
    ],
    ids=["a new code", "bare codes", "labels", "coded anew"],
)
def test_codes_take_their_labels(codes, labels, meant):
    first = coded_file([1.0, 2, 3] * 10, SCHOOLS, "1.dta")
    second = coded_file(codes * 10, labels, "2.dta" if labels else "2.csv")
    for found in meetings(first, second, "a"):
        assert found == [*SCHOOLS.values()] * 10 + meant * 10


def test_labels_give_way_to_a_first_table_of_numbers_and_may_be_numbers_themselves():
    first = coded_file([1, 2, 3, 4, 5] * 6, None, "1.csv")
    second = coded_file([1.0, 5], {1: "Not at all", 5: "Very"}, "2.dta")
    assert list(values(to_predict(first, second).features, "a")) == [1, 5]
    first = coded_file([1.0, 2, 3] * 10, {1: "0", 2: "1", 3: "2+"}, "1.dta")
    for cells in ([1, 2, 3], ["0", "1", "2+"]):
        new = to_predict(first, coded_file(cells, None, "2.csv"))
        assert values(new.features, "a") == ["0", "1", "2+"]


@pytest.mark.parametrize(
    ("one", "other"), [("cp932", "utf-8-sig"), ("utf-8", "cp932"), ("cp932", "utf-16")]
)
def test_an_encoding_is_for_the_table_that_needs_it(one, other):
    towns = ["東京", "大阪", "福岡"] * 10
    for name, encoding in (("1.csv", one), ("2.csv", other)):
        numbers(30, int(name[0])).assign(region=towns).to_csv(name, index=False, encoding=encoding)
    for found in meetings("1.csv", "2.csv", "region", encoding="cp932"):
        assert found == towns * 2


def test_an_encoding_does_not_garble_a_statistics_file_in_unicode():
    frame = numbers(30).assign(region=["café", "thé"] * 15)
    frame.to_csv("1.csv", index=False, encoding="latin1")
    pyreadstat.write_sav(frame, "2.sav")
    frame.to_stata("3.dta", write_index=False, version=114)
    for second in ("2.sav", "3.dta"):
        new = to_predict("1.csv", second, encoding="latin1")
        assert values(new.features, "region") == list(frame.region)


POINTS, COMMAS = {"sep": ",", "decimal": "."}, {"sep": ";", "decimal": ","}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("one", "other", "given"),
    [
        (COMMAS, POINTS, {}),
        (POINTS, COMMAS, {}),
        (COMMAS, POINTS, COMMAS),
        (POINTS, COMMAS, POINTS),
        (COMMAS, {"sep": ";", "decimal": "."}, {}),
    ],
)
def test_each_table_has_its_own_marks(one, other, given):
    weights = (np.arange(70) * 110 + 1_001) / 1_000  # 1.001 could be a thousand and one
    frame = numbers(70).assign(a=weights)
    frame[:30].to_csv("1.csv", index=False, **one)
    frame[30:].to_csv("2.csv", index=False, **other)
    for found in meetings("1.csv", "2.csv", "a", **given):
        assert found == list(weights)


@pytest.mark.parametrize(("size", "meant"), [(5, 7.815), (5_000, 7_815)])
def test_a_mark_that_nothing_shows_follows_from_the_size_of_the_first_tables_numbers(size, meant):
    numbers(30).assign(a=lambda f: f.a + size)[["a", "y"]].to_csv("1.csv", index=False, **COMMAS)
    Path("2.csv").write_text(csv_of(pd.DataFrame({"a": ["7.815"], "note": ["x"]})))
    assert list(values(to_predict("1.csv", "2.csv").features, "a")) == [meant]
