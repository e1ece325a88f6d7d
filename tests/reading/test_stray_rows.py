"""Rows that are not data are named, with advice that gives the clean table; others are kept."""

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from tests.reading.test_odd_cells import advice
from tests.support import classes, numbers, read

TABLE = numbers(120).eval("a = a + 9").eval("b = b + 9").round(4)
NUMBERS = TABLE.drop(columns="region")


def rows(*cells):
    return pd.DataFrame(cells, columns=TABLE.columns)


def labelled(**statistics):
    return pd.DataFrame(statistics).T.rename_axis("region").reset_index()


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (rows(["Height", "Mass", "Time", "Region", "Price"], ["m", "kg", "s", "", "USD"]), None),
        (rows(["(1)", "(2)", "(3)", "(4)", "(5)"]), None),
        (labelled(Country=NUMBERS.sum()), None),
        (None, labelled(Mittelwert=NUMBERS.mean().round(3))),
        (None, labelled(Insgesamt=NUMBERS.sum(), Anzahl=NUMBERS.count())),
        (None, labelled(Median=NUMBERS.median(), SD=NUMBERS.std().round(2))),
        (None, NUMBERS.describe()),
    ],
)
def test_headings_and_statistics_are_not_data(above, below):
    pd.concat([above, TABLE, below])[TABLE.columns].to_csv("t.csv", index=False)
    with pytest.raises(MkreportError, match="rather than data") as refusal:
        read("t.csv")
    cured = read("t.csv", **advice(str(refusal.value))).summary
    assert cured.fingerprint == read(TABLE).summary.fingerprint


@pytest.mark.slow
def test_ordinary_last_rows_are_no_statistics():
    generator = np.random.default_rng(0)
    for trial in range(40):
        shape = generator.integers([20, 2], [200, 40])
        x = generator.normal(size=shape) + 2 * generator.normal(size=(shape[0], 1))
        x = [x.round(2), np.clip(x.round(), -2, 2), 1.0 * (x > 1), np.exp(x).round()][trial % 4]
        x = x[np.argsort(x[:, 0])] if trial % 3 else x
        frame = pd.DataFrame(x).add_prefix("x").rename(columns={"x0": "y"})
        assert read(frame).summary.rows_used == len(frame)


def test_a_category_named_average_is_kept_beside_a_middling_rating_or_a_gap():
    frame = classes(120)[["region", "y"]].assign(stars=np.resize([1, 2, 4, 5, 3], 120), q="Good")
    frame.loc[119, ["q", "region"]] = "Average", None
    assert read(frame).summary.rows_used == 120


def test_a_second_header_among_answers_is_no_class():
    answers = pd.DataFrame({"plan": numbers(120).region, "y": classes(120).y})
    answers.to_csv("t.csv", index=False)
    clean = read("t.csv").summary
    pd.concat([answers[:1].map(lambda _: "Response"), answers]).to_csv("t.csv", index=False)
    with pytest.raises(MkreportError, match="line 2, holds 'Response'") as refusal:
        read("t.csv")
    assert read("t.csv", **advice(str(refusal.value))).summary.fingerprint == clean.fingerprint


def test_a_note_under_the_target_is_no_class():
    notes = pd.DataFrame({"y": ["Source: sales ledger", "* provisional"]})
    pd.concat([notes[:0], classes(120), notes]).to_csv("t.csv", index=False)
    with pytest.raises(MkreportError, match=r"line 122, holds 'Source.*line 123") as refusal:
        read("t.csv")
    assert read("t.csv", **advice(str(refusal.value))).summary.classes == ("no", "yes")


@pytest.mark.parametrize("label", ["Average", "Mean", "Total"])
def test_a_last_row_is_judged_by_its_numbers_and_not_by_its_label(label):
    frame = numbers(120)
    frame.loc[119, "region"] = label
    assert read(frame).summary.rows_used == 120
    above = frame.iloc[:119][["a", "b", "c", "y"]]
    frame.loc[119, above.columns] = above.sum() if label == "Total" else above.mean().round(2)
    with pytest.raises(MkreportError, match=f"row 120, holds '{label}'.*totals row"):
        read(frame)
