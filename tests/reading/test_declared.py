"""What a file declares about its dates, its header and its other files is honoured."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from mkreport import MkreportError
from mkreport.progress import Progress
from mkreport.reading.sources.opening import open_source
from tests.reading.savers import SAVERS, csv_of, folder_of, table_in, zipped
from tests.support import job_of, numbers, read

FRAME = numbers(30)
NOON = datetime.datetime(2024, 3, 9, 12, 30, 5)
SINCE_1960 = NOON - datetime.datetime(1960, 1, 1)
SINCE_1582 = (NOON - datetime.datetime(1582, 10, 14)).total_seconds()
DAY, MOMENT = "2024-03-09", "2024-03-09 12:30:05"
STATA = {
    **dict.fromkeys(["%td", "%tdnn/dd/CCYY", "%-tdDay", "%dD_m_Y"], (SINCE_1960.days, DAY)),
    **dict.fromkeys(["%tc", "%tcCCYY-NN-DD_HH:MM"], (SINCE_1960.total_seconds() * 1e3, MOMENT)),
    "%tC": ((SINCE_1960.total_seconds() + 27) * 1e3, MOMENT),
    "%tcHH:MM:SS": (SINCE_1960.total_seconds() * 1e3, "12:30:05"),
    "%tchh:MM_am": (3_600_000, "1:00:00"),
    "%tw": (64 * 52 + 9, "2024-W10"),
    "%tmMon_CCYY": (64 * 12 + 2, "2024-03-01"),
    "%tq": (-1, "1959-10-01"),
    "%th": (129, "2024-07-01"),
    "%ty": (2024, "2024"),
    "%tdCCYY": (1e30, "1e+30"),
    "%9.2f": (22_648, "22648"),
}
SAS = {
    **dict.fromkeys(
        ["DATE9.", "DDMMYYS10.", "E8601DA10.", "WORDDATE.", "YYQ6.", "NLDATE.", "EURDFDE9."],
        (SINCE_1960.days, DAY),
    ),
    **dict.fromkeys(
        ["DATETIME20.", "DTDATE9.", "B8601DT19.", "DATEAMPM.", "NLDATM."],
        (SINCE_1960.total_seconds(), MOMENT),
    ),
    **dict.fromkeys(["TIME8.", "HHMM5.", "E8601TM."], (69 * 3_600, "69:00:00")),
    "MMSS5.": (125, "0 days 0:02:05"),
    "DOLLAR8.2": (22_648, "22648"),
}
SPSS = {
    **dict.fromkeys(
        ["DATE11", "ADATE10", "EDATE10", "SDATE10", "JDATE7", "QYR8", "MOYR8", "WKYR10"],
        (SINCE_1582, DAY),
    ),
    **dict.fromkeys(["DATETIME20", "YMDHMS19"], (SINCE_1582, MOMENT)),
    "TIME8": (-69 * 3_600, "-69:00:00"),
    "DTIME11": (69 * 3_600 + 0.5, "2 days 21:00:00.500"),
    "MTIME5": (125, "0 days 0:02:05"),
    "F8.2": (22_648, "22648"),
}


@pytest.mark.parametrize(
    ("write", "formats"),
    [(pyreadstat.write_dta, STATA), (pyreadstat.write_xport, SAS), (pyreadstat.write_sav, SPSS)],
    ids=["Stata", "SAS", "SPSS"],
)
def test_a_display_format_says_what_a_number_is(write, formats):
    names = {f"v{place}": format for place, format in enumerate(formats)}
    frame = pd.DataFrame({name: [formats[format][0], np.nan] for name, format in names.items()})
    write(frame.assign(y=1.0), "t.bin", variable_format=names)
    table = table_in("t.bin")
    found = {format: table.get(name).as_typed() for name, format in names.items()}
    assert found == {format: [text, ""] for format, (_, text) in formats.items()}


def test_long_and_negative_durations_keep_their_length():
    hours = np.arange(30) * 2.5 - 5
    frame = FRAME.assign(a=hours * 3_600, b=hours * 3_600)
    pyreadstat.write_sav(frame, "t.sav", variable_format={"a": "DTIME11", "b": "TIME8"})
    assert [list(column.values) for column in read("t.sav").features[:2]] == [list(hours)] * 2


@pytest.mark.parametrize(
    ("pattern", "cell", "meant"),
    [
        ('"yy-MM-dd"', "22-01-03", "2022-01-03 00:00:00"),
        ("MM/dd/yyyy", "01/02/2022", "2022-01-02 00:00:00"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'3 Jan 2022 at 1:05 PM'", "2022-01-03 13:05:00"),
        ("\"yyyyMMdd'T'HHmmZ\"", "20220103T0900+0900", "2022-01-03 09:00:00+09:00"),
        ("", "2022-01-03T09:00:00", "2022-01-03T09:00:00"),
        ("HH:mm", "09:30", "09:30"),
        ("yyyy-MM-dd", "soon", "soon"),
    ],
)
def test_arff_dates_have_the_declared_format(pattern, cell, meant):
    head = f"@relation r\n@attribute at date {pattern}\n@attribute y real\n@data\n"
    Path("t.arff").write_text(f"{head}{cell},1\n")
    assert table_in("t.arff").get("at").shown(0) == meant


def test_arff_values_may_be_separated_by_spaces():
    head = "@relation r\n@attribute c {a 'b c'}\n@attribute y real\n@data\n"
    Path("t.arff").write_text(f"{head}a 1\n'b c'   ?\nb c,3\n")
    found = [cells.as_typed() for cells in table_in("t.arff").columns]
    assert found == [["a", "b c", "b c"], ["1", "", "3"]]


def test_sparks_times_reach_the_year_9999():
    ends = pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1)])
    stored = pa.table({"end": ends, "y": [1, 2]})
    pq.write_table(stored, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    days = [text[:10] for text in table_in("t.parquet").get("end").as_typed()]
    assert days == ["9999-12-31", "1500-01-01"]


def test_ods_merges_and_percent_cells():
    def cell(kind, value, more=""):
        typed = f'office:value-type="{kind}" office:value="{value}"'
        if kind == "string":
            typed = 'office:value-type="string"'
        return f"<table:table-cell {typed} {more}><text:p>{value}</text:p></table:table-cell>"

    def row(*cells, times=1):
        repeats = f'table:number-rows-repeated="{times}"'
        return f"<table:table-row {repeats}>{''.join(cells)}</table:table-row>"

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    numeric = (cell("percentage", 0.35), cell("float", 2))
    rows = [
        row(margin, times=2),
        row(margin, *(cell("string", name) for name in ("region", "share", "y"))),
        row(margin, cell("string", "north", 'table:number-rows-spanned="3"'), *numeric),
        row(margin, "<table:covered-table-cell/>", *numeric, times=2),
        row(margin, "<table:table-cell/>", cell("float", 0.5), cell("float", 3)),
    ]
    sheets = {"Notes": row(cell("percentage", 1), times=9), "Data": "".join(rows)}
    body = "".join(f'<table:table table:name="{n}">{x}</table:table>' for n, x in sheets.items())
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:spreadsheet>{body}</office:spreadsheet>",
    }
    table = table_in(zipped(parts, "t.ods"))
    assert table.get("region").as_typed() == ["north", "north", "north", ""]
    assert table.get("share").text.to_pylist() == ["35%", "35%", "35%", "0.5"]


@pytest.mark.parametrize(
    ("log", "named"),
    [
        ("_delta_log/0.json", "Delta Lake"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark stream"),
    ],
)
def test_a_table_with_a_log_is_refused_however_it_is_reached(log, named):
    files = {f"sales/{log}": "{}", "sales/data/year=1/part-0.parquet": FRAME.to_parquet()}
    folder_of(files, "lake")
    for source in ("lake", "lake/sales", "lake/sales/data/year=1", "lake/**/*.parquet"):
        with pytest.raises(MkreportError, match=named):
            read(source)
    with pytest.raises(MkreportError, match=named):
        read(zipped(files))
    folder_of({"sales/export/now.csv": csv_of(FRAME)}, "lake")
    assert read("lake/sales/export").summary.rows_read == 30


@pytest.mark.parametrize("kind", ["spss", "stata", "sas"])
def test_a_statistics_file_that_is_cut_short_is_refused(kind):
    content = Path(SAVERS[kind](numbers(60))).read_bytes()
    Path("cut").write_bytes(content[:-333])
    with pytest.raises(MkreportError, match="Export it again"):
        read("cut")


@pytest.mark.parametrize("record", ['"p.q": 1, "p": {"q": %d}', '"p.q": 1, "p.q": %d'])
def test_no_json_key_hides_another(record):
    Path("t.json").write_text(f'{{"y": 1, {record % 2}}}\n' * 2)
    with pytest.raises(MkreportError, match=r"columns 2 and 3 are both named 'p\.q'"):
        table_in("t.json")
    Path("t.json").write_text(f'{{"y": 1, {record % 1}}}\n' * 2)
    assert [cells.name for cells in table_in("t.json").columns] == ["y", "p.q"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_rs_row_names_have_no_heading(separator):
    frame = FRAME.rename(index=lambda row: str(row + 1))
    frame.to_csv("t.csv", sep=separator, index_label=False, quoting=2)
    assert read("t.csv").summary.fingerprint == read(FRAME).summary.fingerprint


def test_a_header_that_may_lack_any_name_is_refused_once():
    FRAME.to_csv("t.csv", index_label=False)
    with pytest.raises(MkreportError, match="every row has 6 fields, and the header on line 1"):
        read("t.csv")


@pytest.mark.parametrize(
    ("header", "target", "names"),
    [
        ("heat,heat,sun\n,quality,", "heat", ["heat", "heat quality", "sun"]),
        ("heat,heat,sun\nmin,max,h", "heat max", ["heat min", "heat max", "sun"]),
        ("old,new,\nprice,price,y", "y", ["old price", "new price", "y"]),
        ("2020,,2021\nmin,max,min", "2021 min", ["2020 min", "max", "2021 min"]),
        ("Sales,today,\nkey,y,key", "y", ["key", "y"]),
    ],
)
def test_a_second_header_row_tells_repeated_names_apart(header, target, names):
    frame = FRAME[["a", "b", "c" if len(names) == 3 else "a"]]
    Path("t.csv").write_text(f"{header}\n{frame.to_csv(index=False, header=False)}")
    table = table_in("t.csv", target=target)
    assert ([cells.name for cells in table.columns], len(table)) == (names, 30)


@pytest.mark.parametrize("listed", [0, 40])
def test_a_sheet_of_contents_is_not_the_table(listed):
    book = openpyxl.Workbook()
    for name in ("Variable", *FRAME.columns, *range(listed)):
        book.active.append([name, "what it means"])
    sheet = book.create_sheet("Rows")
    for row in (list(FRAME.columns), *FRAME.itertuples(index=False)):
        sheet.append(row)
    book.save("t.xlsx")
    assert table_in("t.xlsx").reading.sheet == "Rows"
    second = open_source("t.xlsx").read(job_of("t.xlsx").spec, Progress(), list(FRAME.columns))
    assert second.reading.sheet == "Rows"
