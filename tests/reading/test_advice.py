"""Following a message's advice once, word for word, gives the clean table."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mkreport import MkreportError
from tests.reading.test_odd_cells import advice, said
from tests.support import classes, numbers, read

RATES = numbers(120).drop(columns="region")
RATES.insert(0, "day", pd.date_range("2024-01-01", periods=120).strftime("%Y%m%d"))
ANSWERS = classes(120)[["region", "y"]].assign(deck=np.resize([*"ABC"], 120))


def check_advice(clean, lines):
    """`lines` makes the file's lines from the clean header and rows."""
    header, *rows = clean.to_csv(index=False).splitlines()
    Path("t.csv").write_text("\n".join(lines(header, rows)), encoding="utf-8")
    clean.to_csv("clean.csv", index=False)
    with pytest.raises(MkreportError) as refusal:
        read("t.csv")
    cured = read("t.csv", **advice(str(refusal.value))).summary
    assert (cured.fingerprint, cured.notices) == (read("clean.csv").summary.fingerprint, ())


@pytest.mark.parametrize(
    ("clean", "above", "below"),
    [
        (RATES, [",m,kg,s,euro"], ["code,A,B,C,EUR", "name,m,kg,s,euro", "units,1,1,100,1"]),
        (RATES, [], ["units,1,1,100,1", "code,A,B,C,EUR", "Source: the bank,,,,"]),
        (RATES, ["code,A,B,C,EUR", "units,1,1,100,1"], []),
        (ANSWERS, ["d,d,d", ",class,"], []),
        (ANSWERS, ["discrete,no yes,A B C", "meta,,"], ["area,answer,level"]),
        (classes(120), ["c,c,c,d,d", ",,meta,,class"], []),
    ],
)
def test_rows_of_words_above_and_below(clean, above, below):
    check_advice(clean, lambda header, rows: [header, *above, *rows, *below])


def test_joined_tables_that_each_have_rows_under_their_header():
    under = ["d,d,d", ",class,"]
    check_advice(ANSWERS, lambda top, rows: [top, *under, *rows[:70], top, *under, *rows[70:]])


def test_joined_tables_may_begin_with_the_same_answers():
    clean = pd.concat([ANSWERS[:70], ANSWERS[:1], ANSWERS[70:]])
    check_advice(clean, lambda top, rows: [top, *rows[:70], top, *rows[70:]])


@pytest.mark.parametrize("row", [0, 119])
def test_a_respondent_who_refused_every_number_is_data(row):
    frame = classes(120).astype(object)
    frame.loc[row, ["a", "b", "c"]] = "refused"
    frame.to_csv("t.csv", index=False)
    assert read("t.csv").summary.rows_used == 120


def test_a_note_with_no_target_does_not_stop_the_build():
    pd.concat([RATES, pd.DataFrame({"day": ["Source: the bank"]})]).to_csv("t.csv", index=False)
    assert read("t.csv").summary.rows_used == 120


@pytest.mark.parametrize(
    ("answers", "stand_ins"),
    [(range(11), [99]), (range(1, 6), [8, 9]), (range(11), [-1, -2]), (range(0, 101, 5), [])],
)
def test_the_labelled_ends_of_a_scale_are_answers(answers, stand_ins):
    trust = np.resize([*answers, *stand_ins], 120)
    labels = {answers[0]: "None", answers[-1]: "Full"} | {n: f"Not asked {n}" for n in stand_ins}
    frame = numbers(120).assign(trust=trust.astype(float))
    pyreadstat.write_dta(frame, "t.dta", variable_value_labels={"trust": labels})
    dataset = read("t.dta", na=re.findall(r"--na=(-?\d+)", " ".join(said("t.dta"))))
    expected = np.where(np.isin(trust, stand_ins), np.nan, trust)
    assert np.array_equal(dataset.features[-1].values, expected, equal_nan=True)
