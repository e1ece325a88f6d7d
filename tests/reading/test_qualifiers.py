"""A number keeps its value beside a bound, a status letter, a multiplier or a debit mark."""

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from tests.reading.test_odd_cells import column, said
from tests.support import numbers, quick, read, visible_text

ROWS = np.arange(120)
AMOUNTS = (ROWS * 37 % 101 + 1) * 0.25
SIZES = np.array([float(f"{size:.2g}") for size in np.geomspace(200, 8e9, 120)])
SIGNED = np.where(ROWS % 3, AMOUNTS, -AMOUNTS)


def marked(*forms):
    return [forms[row % len(forms)].format(amount) for row, amount in enumerate(AMOUNTS)]


def shortened(form, marks, sizes=SIZES):
    def short(size):
        factor = max(factor for factor in marks if factor <= size)
        return form.format(f"{size / factor:g}{marks[factor]}")

    return [short(size) for size in sizes]


ENGLISH = {1: "", 1e3: "K", 1e6: "M", 1e9: "B"}
GERMAN = {1: "", 1e3: " Tsd.", 1e6: " Mio.", 1e9: " Mrd."}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("texts", "values", "unit"),
    [
        (marked("{}", "<{}", "> {}", "≤{}", ">={}", "{}+", "~{}"), AMOUNTS, None),
        (marked("{} mg", "<{} mg"), AMOUNTS, "mg"),
        (marked("{}", "{} b", "{} bu", "{} p"), AMOUNTS, None),
        (marked("{}", "{}", "{}E"), AMOUNTS, None),
        (marked("{}%", "{}%*", "{}% (p)", "{}% [r]"), AMOUNTS, "%"),
        (marked("{}", "<{} L", "{} H", "{}"), AMOUNTS, None),
        (shortened("{}", ENGLISH), SIZES, None),
        (shortened("€{}", ENGLISH), SIZES, "€"),
        (shortened("-${}", {1: "", 1e3: "k", 1e6: "m", 1e9: "bn"}), -SIZES, "$"),
        ([t.replace(".", ",", t[1] == ".") for t in shortened("{} €", GERMAN)], SIZES, "€"),
        (
            shortened("₹{}", {1e5: " Lakh", 1e7: " Cr"}, SIZES[60:].repeat(2)),
            SIZES[60:].repeat(2),
            "₹",
        ),
        (shortened("{}", {1: "", 1e4: "万", 1e8: "億"}), SIZES, None),
        (marked("{:.2f} DR", "{:.2f} CR", "{:.2f} Cr."), SIGNED, None),
        (marked("${:.2f}CR", "${:.2f}", "${:.2f}"), SIGNED, "$"),
        (marked("{:.2f} Dr", "{:.2f}", "{:.2f}"), SIGNED, None),
        ([t.replace(".", ",") for t in marked("{:.2f} S", "{:.2f} H", "{:.2f} H")], SIGNED, None),
    ],
)
def test_the_value_is_read_in_the_first_table_and_in_a_single_later_row(texts, values, unit):
    found, summary = column(texts)
    assert list(found.values) == list(values)
    assert (summary.labels["x"].unit if "x" in summary.labels else None) == unit
    assert [notice.code for notice in summary.notices] == ["qualified_numbers"]
    schema = read("t.csv").schema
    for row in (0, 1, 119):
        later = schema.read_frame(numbers(1).assign(x=texts[row])).own_features[-1]
        assert list(later.values) == [values[row]]


@pytest.mark.parametrize(
    ("form", "unit"), [("{}K", "K"), ("{} s", "s"), ("{} Cr", "Cr"), ("{:.2f} C", "C")]
)
def test_one_mark_on_every_value_is_a_unit(form, unit):
    found, summary = column(marked(form))
    assert (list(found.values), summary.labels["x"].unit) == (list(AMOUNTS), unit)
    assert not summary.notices


@pytest.mark.parametrize("odd", ["12B", "12b", "12M", "12 g"])
def test_a_letter_that_the_column_does_not_bear_out_is_no_qualifier(odd):
    found, summary = column([odd, *(ROWS[1:] * 7 % 53)])
    assert list(np.flatnonzero(found.gaps)) == [0]
    assert [notice.code for notice in summary.notices] == ["odd_cells"]


def test_a_colon_is_a_missing_value_among_numbers():
    found, summary = column([":", ": c", *AMOUNTS[2:]])
    assert (list(np.flatnonzero(found.gaps)), summary.notices) == ([0, 1], ())


def test_as_labels_a_bound_and_its_number_stay_apart():
    found, _ = column(np.resize(["<5", *range(5, 25)], 120), columns={"x": {"kind": "category"}})
    assert {"<5", "5"} <= set(found.levels)


def test_a_model_can_tell_a_bound_from_a_measurement():
    frame = numbers(200, noise=0.1)
    low = frame.a < -0.5
    frame["a"] = frame.a.astype(str).mask(low, "<-0.5")
    frame.to_csv("t.csv", index=False)
    dataset = read("t.csv")
    bound = next(c for c in dataset.features if c.name == "a (bound)")
    assert list(np.array(bound.levels)[bound.values]) == list(np.where(low, "below", "no bound"))
    later = dataset.schema.read_frame(frame[:3].assign(a=["<-0.5", "-0.5", None])).features[1]
    assert list(np.array(later.levels)[later.values]) == ["below", "no bound", "no bound"]
    assert "a (bound)" in [c.name for c in read("t.csv", test="t.csv").features]
    assert "a (bound)" not in [c.name for c in read("t.csv", exclude=["A (bound)"]).features]
    text = visible_text(quick(frame, repeats=1, show_rows=True).to_html())
    assert f"“<-0.5” (row {low.argmax() + 1}) was read as -0.5. In all, {low.sum()} cells" in text
    assert "its side from a (bound)" in text
    assert "worked out from dates" not in text


def test_a_target_is_multiplied_out_and_is_not_compared_with_thousands():
    frame = pd.DataFrame({"a": ROWS % 7, "y": shortened("{}", ENGLISH)})
    assert list(read(frame).target) == list(SIZES)
    assert "was read as 1,000" in said(frame)[0]
    with pytest.raises(MkreportError, match="unit"):
        read(frame.assign(p=[f"{size / 1000:.1f}K" for size in SIZES]), predictions=["p"])
