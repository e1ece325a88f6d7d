"""`--ahead` with no rows to predict: the series' own forecast, and its totals."""

import numpy as np
import pandas as pd
import pytest

import mkreport
from mkreport import MkreportError
from mkreport.predict.forecast import future_rows
from tests.benchmarks.series import seasonal
from tests.support import cli, quick, read, visible_text
from tests.time.test_series import CALENDARS, generator

OPTIONS = ("-t", "y", "-m", "ridge", "-f", "json", "--ahead", 3)


def shops():
    """Four years and three months. `x` changes, `size` and `town` do not, and u7 closes."""
    frame = seasonal(generator(), 8, 51)
    number, month = frame.unit.str[1:].astype(int), frame.groupby("unit").cumcount()
    frame = frame.assign(size=10.5 + number % 3, town=np.where(number < 4, "Ely", "Rye"))
    is_open = (frame.unit != "u7") | (month < 40)
    return frame[is_open & (month < 48)], frame[is_open & (month >= 48)]


PAST, LATER = shops()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    PAST.to_csv(folder / "past.csv", index=False, sep=";", decimal=",")
    return folder, cli(folder / "past.csv", *OPTIONS, "--save-model", "-o", folder).stdout


def test_it_is_what_listing_the_rows_and_excluding_the_unknown_columns_gives(built):
    folder, _ = built
    by_hand = quick(PAST, models=["ridge"], exclude=["x"], predict=LATER.drop(columns=["x", "y"]))
    found, expected = (
        pd.read_csv(folder / "past-predictions.csv"),
        by_hand.predict(LATER.drop(columns="y")),
    )
    assert found.unit.tolist() == LATER.unit.tolist()
    assert found.date.tolist() == LATER.date.str[:7].tolist()
    for name in ("predicted", "low", "high"):
        assert found[name].to_numpy() == pytest.approx(expected[name].to_numpy(), abs=0.01)
    results = mkreport.load(folder / "past.json").results
    assert {"size", "town"} < {feature.name for feature in results.data.features}
    assert results.score("ridge", "mae") == by_hand.results.score("ridge", "mae")


def test_the_totals_add_up_each_units_rows_and_have_no_range(built):
    folder, _ = built
    rows, totals = (pd.read_csv(folder / f"past-{kind}.csv") for kind in ("predictions", "totals"))
    assert list(totals) == ["unit", "first", "last", "total"]
    assert {*totals["first"]} == {"2019-01"} and {*totals["last"]} == {"2019-03"}
    sums = rows.groupby("unit").predicted.sum().to_dict()
    assert dict(zip(totals.unit, totals.total, strict=True)) == pytest.approx(sums)


def test_the_report_says_what_is_forecast_and_what_is_left_out(built):
    folder, terminal = built
    for text in (terminal, visible_text(mkreport.load(folder / "past.json").to_html())):
        assert "No model was given x, whose future values are not in the table" in text
        assert "from 2019-01 to 2019-03, for 7 values of unit. It leaves out 1 with no" in text
        assert "known in advance." not in text and "since training" not in text


def test_a_saved_model_gives_the_same_forecast(built, tmp_path):
    folder, _ = built
    assert cli(folder / "past.model", "--ahead", 3, "-f", "json", "-o", tmp_path).exit_code == 0
    for name in ("past-predictions.csv", "past-totals.csv"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


def test_a_kept_column_is_used_and_then_its_future_must_be_listed(tmp_path):
    PAST.to_csv(table := tmp_path / "past.csv", index=False)
    done = cli(table, *OPTIONS, "--keep", "x", "--save-model", "-o", tmp_path)
    assert done.exit_code == 0 and "future values of 'x' are needed" in done.stderr
    assert not [*tmp_path.glob("past-*.csv")]
    with pytest.raises(MkreportError, match="future values of 'x' are needed"):
        mkreport.analyze(tmp_path / "past.model")


@pytest.mark.parametrize("name", [*CALENDARS, "zoned", "numbered"])
def test_the_coming_rows_are_read_as_the_tables_own_would_be(name):
    step, form, _ = CALENDARS.get(name, ("h", "%Y-%m-%dT%H:%M+09:00", 24))
    dates = pd.date_range("1940-01-01" if "year" in name else "2015-01-01", periods=83, freq=step)
    texts = dates.strftime(form) if form else dates.to_period("Q").astype(str)
    times = np.arange(83) / 4 if name == "numbered" else texts
    frame = pd.DataFrame({"date": times, "y": generator().normal(size=83)})
    schema = read(frame[:80], time="date", ahead=3).schema
    made, real = schema.read(future_rows(schema).table), schema.read_frame(frame[80:][["date"]])
    for ours, theirs in zip(made.features, real.features, strict=True):
        assert ours.values == pytest.approx(theirs.values)
    assert not made.unreadable
