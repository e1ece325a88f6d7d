"""Cells as people type them: read rightly, or named in a notice whose advice works."""

import datetime
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from mkreport.dataset.loading import assembler
from mkreport.progress import Progress
from tests.support import classes, job_of, numbers, quick, read, visible_text

ROWS = np.arange(120)
AMOUNTS = ROWS * 7 % 53 + 1


def column(values, name="x", saved=True, **options):
    frame = numbers(120).assign(**{name: values})
    frame.to_csv("t.csv", index=False)
    dataset = read("t.csv" if saved else frame, **options)
    found = next((c for c in dataset.features if c.name == name), None)
    return found, dataset.summary


def said(source, **options):
    progress, lines = Progress(), []
    progress.notice = lines.append
    job = job_of(source, **options)
    assembler(job, progress)(job.spec, {})
    return lines


def advice(message):
    """The flags that a message offers, as options."""
    pairs = re.findall(r"""--(na|skip-line) ('[^']*'|"[^"]*"|\d+)""", message)
    return {
        "na": [shlex.split(value)[0] for flag, value in pairs if flag == "na"],
        "skip_lines": [int(value) for flag, value in pairs if flag == "skip-line"],
    }


def with_cell(values, row, text):
    return [text if n == row else value for n, value in enumerate(values)]


@pytest.mark.parametrize("saved", [True, False])
@pytest.mark.parametrize(
    "answers",
    [
        ("1", "2", "1,2", "2,4", "1,3"),
        ("1", "2,1", "3", "3,2"),
        ("1,2,4", "2", "3"),
        ("1", "1;2", "2"),
    ],
)
def test_ticked_boxes_are_categories(answers, saved):
    found, _ = column(np.resize(answers, 120), saved=saved)
    assert found.levels == tuple(sorted(answers))


@pytest.mark.parametrize(
    "texts", [("1", "1,5", "2", "2,5"), ("0,2", "1,3", "2,4"), ("1,25", "2,75")]
)
def test_decimal_commas_are_not_ticked_boxes(texts):
    found, _ = column(np.resize(texts, 120))
    assert list(found.values[: len(texts)]) == [float(t.replace(",", ".")) for t in texts]


def test_ticked_boxes_do_not_settle_another_columns_mark():
    boxes = np.resize(["1,2", "2,4", "1,3", "2"], 120)
    frame = pd.DataFrame({"boxes": boxes, "x": [f"{n}.125" for n in AMOUNTS], "y": ROWS % 17})
    assert np.array_equal(read(frame).features[1].values, AMOUNTS + 0.125)


MINUTES = AMOUNTS * 11


@pytest.mark.parametrize(
    ("name", "texts", "unit", "values"),
    [
        ("call", [f"{n // 60}:{n % 60:02}:30" for n in AMOUNTS * 3], "min", AMOUNTS * 3 + 0.5),
        ("x", [f"{n // 60}h {n % 60}m".removeprefix("0h ") for n in MINUTES], "h", MINUTES / 60),
        ("x", [f"PT{n // 60}H{n % 60}M" for n in MINUTES], "h", MINUTES / 60),
        ("x", [str(datetime.timedelta(hours=int(n))) for n in AMOUNTS], "h", AMOUNTS),
        ("x", [str(pd.Timedelta(hours=n)) for n in AMOUNTS], "h", AMOUNTS),
        ("x", [f"{n} min" if n % 2 else f"{n * 60} seconds" for n in AMOUNTS], "min", AMOUNTS),
        ("lap", [f"{n}:15.0" for n in AMOUNTS], "min", AMOUNTS + 0.25),
        ("pace", [f"{n}:15" for n in AMOUNTS], "min", AMOUNTS + 0.25),
        ("x", [f"{n % 24:02}:15" for n in ROWS], "h", ROWS % 24 + 0.25),
        ("x", [f"{n % 12 or 12}:30 {'AP'[n % 24 // 12]}M" for n in ROWS], "h", ROWS % 24 + 0.5),
        ("x", [f"{n % 24:02}:30" + " 22 Mar" * (n % 2) for n in ROWS], "h", ROWS % 24 + 0.5),
        ("x", [f"{n} min" for n in AMOUNTS], "min", AMOUNTS),
        ("x", [f"{n} year" + "s" * int(n > 1) for n in AMOUNTS], "years", AMOUNTS),
        ("x", [f"${n * 1017:,}" for n in AMOUNTS], "$", AMOUNTS * 1017),
        ("x", [f"{n}万" for n in AMOUNTS], "万", AMOUNTS),
        (
            "x",
            [f"{n}".translate({48 + d: 0xFF10 + d for d in range(7)}) for n in AMOUNTS],
            None,
            AMOUNTS,
        ),
        (
            "x",
            [f"{n}".translate({48 + d: 0x660 + d for d in range(10)}) for n in AMOUNTS],
            None,
            AMOUNTS,
        ),
        ("x", [f"{n // 60}h{n % 60:02}" for n in MINUTES], "h", MINUTES / 60),
        ("x", [f"{n} sq. ft." if n % 5 else f"{n} sq ft" for n in AMOUNTS], "sq. ft.", AMOUNTS),
        ("x", [f"{n}cc" for n in AMOUNTS], "cc", AMOUNTS),
        ("x", [f"{n}.5x" for n in AMOUNTS], "x", AMOUNTS + 0.5),
        ("x", [f"{n} m2" for n in AMOUNTS], "m2", AMOUNTS),
        ("x", [f"${n}/hr" for n in AMOUNTS], "$/hr", AMOUNTS),
        ("x", [f"{n}/100" for n in AMOUNTS], "/100", AMOUNTS),
        ("x", [f"%{n}" for n in AMOUNTS], "%", AMOUNTS),
        ("x", [f"{n}.250,-" for n in AMOUNTS], None, AMOUNTS * 1000 + 250),
        (
            "x",
            [f"{n},– €" if n % 2 else f"{n},50 €" for n in AMOUNTS],
            "€",
            AMOUNTS + (AMOUNTS % 2 == 0) / 2,
        ),
        ("x", [f"\u202a{n}\u202c" for n in AMOUNTS], None, AMOUNTS),
        ("lines_of_code", AMOUNTS * 17, None, AMOUNTS * 17),
        ("Income by zip code", AMOUNTS * 911, None, AMOUNTS * 911),
        ("revenue", 20_230_000 + ROWS * 7919 % 9973, None, 20_230_000 + ROWS * 7919 % 9973),
        ("revenue", 10**9 + AMOUNTS * 10**7, None, 10**9 + AMOUNTS * 10**7),
        ("year", 1900 + ROWS, None, 1900 + ROWS),
        ("salary", 30_000 + AMOUNTS * 911, None, 30_000 + AMOUNTS * 911),
    ],
)
def test_a_number_with_its_unit(name, texts, unit, values):
    found, summary = column(texts, name)
    assert found.values == pytest.approx(values)
    assert (summary.labels[name].unit if name in summary.labels else None) == unit
    first = numbers(1).assign(**{name: texts[:1]})
    later = read("t.csv").schema.read_frame(first).own_features[-1]
    assert later.values == pytest.approx(values[:1])


@pytest.mark.parametrize(
    ("texts", "unit", "values"),
    [
        ([f"1:{n:02}:00" for n in AMOUNTS], "seconds", 3600 + 60 * AMOUNTS),
        ([f"{n}:15" for n in AMOUNTS], "h", AMOUNTS + 0.25),
        ([f"{n}:15" for n in AMOUNTS], "s", AMOUNTS * 60 + 15),
        (pd.to_timedelta(AMOUNTS, "D"), "days", AMOUNTS),
    ],
)
def test_a_duration_is_in_the_unit_that_labels_it(texts, unit, values):
    found, summary = column(texts, saved=False, columns={"x": {"unit": unit}})
    assert found.values == pytest.approx(values)
    assert summary.labels["x"].unit == unit


@pytest.mark.parametrize(
    ("hours", "code"), [(range(2, 8), "duration"), (range(7, 11), "time_of_day")]
)
def test_marathon_times_are_not_times_of_day(hours, code):
    _, summary = column([f"{hour}:10:05" for hour in np.resize(hours, 120)])
    assert [notice.code for notice in summary.notices] == [code]


def test_a_box_that_is_ticked_or_blank_is_not_constant():
    found, _ = column(np.where(ROWS % 3, np.nan, 1))
    assert (found.levels, found.gaps.sum()) == (("1",), 80)


def test_every_way_to_say_yes_is_one_label():
    answers = np.resize(["Yes", "No", "Y", "Yes", "No", "FALSE"], 120)
    dataset = read(numbers(120).assign(x=answers, y=answers[::-1]), positive="Y")
    assert dataset.features[-1].levels == dataset.summary.classes == ("No", "Yes")
    assert dataset.summary.positive == "Yes"
    later = dataset.schema.read_frame(numbers(2).assign(x=[True, False]))
    assert list(later.features[-1].values) == [1, 0]


def test_dollars_are_whole_though_no_other_column_shows_a_mark():
    frame = pd.DataFrame({"x": [f"${n * 1017:,}" for n in AMOUNTS], "y": ROWS % 17})
    assert np.array_equal(read(frame).features[0].values, AMOUNTS * 1017)


def test_an_accountants_dash_is_zero():
    found, _ = column(np.resize([" $-   ", " $(4,533.75)", " $1,200.00 ", "($3.00)", ""], 120))
    assert found.values[:5] == pytest.approx([0, -4533.75, 1200, -3, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("x", ["non-stop", "1 stop", "2 stops", "1 stop", "3 stops"]),
        ("x", ["non-stop", "1 stop", "1 stop"]),
        ("x", ["1 stop", "2 stops"]),
        ("x", ["12T", "12K", "14K", "16K"]),
        ("x", [f"{n}{letter}" for n in range(10, 30) for letter in "TK"]),
        ("x", ["0", "1", "2", "3+"]),
        ("x", ["AA", "Aa", "aa"]),
        ("x", [f"{n}th" for n in range(4, 21)]),
        ("x", [f"192.168.{n}.100" for n in range(100, 120)]),
        ("version", ["1.1", "1.10", "1.9"]),
        ("diagnosis_code", ["250.01", "401.9", "428"]),
        ("country_of_birth_code", ["44", "49"]),
        ("zipcode", ["98094", "98008", "98128"]),
        ("Postal Code", ["10115", "80331"]),
    ],
)
def test_labels_that_look_like_numbers_or_like_each_other(name, labels):
    found, summary = column(np.resize(labels, 120), name)
    assert found.levels == tuple(sorted(set(labels)))
    assert name not in summary.labels
    assert not summary.notices


@pytest.mark.parametrize(
    ("form", "odd"),
    [
        ("{}", "refused"),
        ("{}", "3 kg"),
        ("{} kg", "900 g"),
        ("{}", "1e99"),
        ("{}", "don't  know"),
        ("0:{:02}:00", "late"),
    ],
)
def test_one_odd_cell_is_blamed_and_read_as_a_gap(form, odd):
    found, summary = column(with_cell(map(form.format, AMOUNTS), 5, odd))
    assert list(np.flatnonzero(found.gaps)) == [5]
    notice = summary.notices[-1]
    assert (notice.code, notice.rows, notice.cells[0].place) == ("odd_cells", 1, "line 7")
    cured = read("t.csv", **advice(said("t.csv")[-1])).summary
    assert cured.fingerprint == summary.fingerprint
    assert "odd_cells" not in [notice.code for notice in cured.notices]


@pytest.mark.parametrize(("form", "odd"), [("{}.5", "3,5"), ("{},5", "3.5"), ("{}%", "0.45")])
def test_a_number_in_another_form_is_a_gap_but_no_gap_code(form, odd):
    found, _ = column(with_cell(map(form.format, AMOUNTS), 5, odd))
    assert list(np.flatnonzero(found.gaps)) == [5]
    assert said("t.csv")[0].endswith("and counts as a gap. Correct it.")


def test_a_column_of_mixed_forms_is_set_aside_unless_it_was_asked_for():
    found, summary = column([f"{n} kg" if n % 3 else f"{n} lb" for n in AMOUNTS])
    assert found is None
    assert [(c.name, c.reason) for c in summary.set_aside] == [("x", "unreadable")]
    assert re.search(r"set aside.*“\d+ lb”.*kind = \"category\"", said("t.csv")[0])
    assert read("t.csv", columns={"x": {"kind": "category"}}).features[-1].levels
    with pytest.raises(MkreportError, match=r"holds '\d+ lb'"):
        read("t.csv", features=["x"])


def test_a_mark_in_doubt_sets_its_column_aside():
    frame = pd.DataFrame({"a": ROWS % 7, "x": [f"{n},250" for n in AMOUNTS], "y": ROWS % 17})
    assert [c.name for c in read(frame).features] == ["a"]
    assert "--decimal" in said(frame)[0]
    assert read(frame, decimal=",").features[1].values[0] == 1.25


def test_spellings_are_merged_unless_a_kind_keeps_them_apart():
    plans = with_cell(np.resize(["Basic", "Plus"], 120), 17, "plus")
    assert column(plans)[0].levels == ("Basic", "Plus")
    assert "“plus” (line 19) was joined to “Plus”" in said("t.csv")[0]
    kept = {"x": {"kind": "category"}}
    assert column(plans, columns=kept)[0].levels == ("Basic", "Plus", "plus")
    assert column(plans, columns=kept, merge_labels=True)[0].levels == ("Basic", "Plus")
    frame = classes(120)
    assert read(frame.assign(y=with_cell(frame.y, 3, "YES"))).summary.classes == ("no", "yes")


def test_a_gap_code_matches_in_single_precision():
    values = np.where(ROWS % 10, AMOUNTS / 10, -99.9).astype(np.float32)
    assert column(values, saved=False, na=["-99.9"])[0].gaps.sum() == 12


def test_one_message_lists_every_problem_and_its_advice_works():
    frame = numbers(120).assign(shop=ROWS % 9).astype(object)
    frame.loc[3, "y"], frame.loc[8, "y"], frame.loc[20, "shop"] = "unknown", "n/k", None
    frame.loc[50] = frame.loc[70] = list(frame.columns)
    frame.loc[120] = [1, 2, 3, "Total", 2_400, None]
    frame.to_csv("t.csv", index=False)
    with pytest.raises(MkreportError, match=r"(?s)5 problems.*no column 'regoin'") as refusal:
        read("t.csv", group="shop", exclude=["regoin"])
    summary = read("t.csv", group="shop", **advice(str(refusal.value))).summary
    assert (summary.rows_used, summary.dropped.no_target) == (115, 2)


@pytest.mark.slow
def test_the_report_says_what_was_done_with_each():
    frame = numbers(120).assign(
        age=with_cell(AMOUNTS, 9, "<b>refused"),
        plan=with_cell(np.resize(["Basic", "Plus"], 120), 17, "plus"),
        mass=[f"{n} kg" if n % 3 else f"{n} lb" for n in AMOUNTS],
        start=[f"{n % 24:02}:15" for n in ROWS],
    )
    text = visible_text(quick(frame, repeats=1).to_html())
    assert "count as gaps. See row 10." in text
    assert "times of day, read in the unit “h” from midnight" in text
    text = visible_text(quick(frame, repeats=1, show_rows=True).to_html())
    assert "“<b>refused” (row 10)" in text
    assert "“plus” (row 18) was joined to “Plus”" in text
    assert "mass The column was set aside" in text
    assert "“00:15” (row 1) is 0.25 h after midnight" in text


def test_one_text_throughout_a_sheet_is_constant():
    numbers(40).assign(x="checked").to_excel("t.xlsx", index=False)
    assert [(c.name, c.reason) for c in read("t.xlsx").summary.set_aside] == [("x", "constant")]


def test_every_pair_of_columns_with_one_name_is_listed():
    with pytest.raises(MkreportError, match=r"1 and 3 are both named 'a'; columns 2 and 4"):
        read(numbers().set_axis([*"ababy"], axis=1))
