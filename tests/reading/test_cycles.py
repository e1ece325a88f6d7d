"""A date gives its age, weekday, hour and month, and is never a feature itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from mkreport import MkreportError
from tests.support import numbers, quick, read, visible_text

HOURS = np.random.default_rng(0).integers(0, 24 * 800, 200)
MOMENTS = pd.Timestamp("2021-03-01") + pd.to_timedelta(HOURS, "h")
ALL = ["Date (age)", "Date (hour)", "Date (month)", "Date (weekday)"]


def table(dates=MOMENTS):
    return numbers(len(dates)).assign(Date=dates)


def derived(dataset):
    return [feature.name for feature in dataset.summary.features if feature.derived_from == "Date"]


def values(features, name):
    column = next(column for column in features if column.name == name)
    return list(column.values if column.levels is None else np.array(column.levels)[column.values])


@pytest.mark.parametrize(
    "dates",
    [
        MOMENTS,
        MOMENTS.tz_localize("Asia/Tokyo"),
        MOMENTS.strftime("%Y-%m-%dT%H:%M:%S+09:00"),
        MOMENTS.strftime("%d/%m/%Y %H:%M").str.removesuffix(" 00:00"),
        MOMENTS.strftime("%m/%d/%y %I:%M:%S %p"),
        MOMENTS.strftime("%d %b %Y %H.%M.%S"),
        MOMENTS.strftime("%d%b%Y:%H:%M:%S").str.upper(),
        MOMENTS.strftime("%a %b %d %H:%M:%S %Y"),
        MOMENTS.strftime("%A, %B %dth, %Y %I:%M %p"),
        MOMENTS.strftime("%Y年%m月%d日 %H:%M"),
        (MOMENTS - pd.Timestamp("1970-01-01")) // pd.Timedelta(seconds=1),
        (MOMENTS - pd.Timestamp("1970-01-01")) // pd.Timedelta(milliseconds=1),
        (MOMENTS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_the_cycles_are_the_calendars_in_the_first_table_and_in_a_second(dates):
    frame = table(dates)
    dataset = read(frame)
    assert derived(dataset) == ALL
    assert [(c.name, c.reason) for c in dataset.summary.set_aside] == [("Date", "date")]
    for rows, features in [
        (slice(None), dataset.features),
        (slice(7, 8), dataset.schema.read_frame(frame[7:8]).features),
        (slice(9), dataset.schema.read_frame(table()[:9]).features),
    ]:
        assert values(features, "Date (weekday)") == list(MOMENTS.day_name()[rows])
        assert values(features, "Date (month)") == list(MOMENTS.month_name()[rows])
        assert values(features, "Date (hour)") == list(MOMENTS.hour[rows])
        ages = (MOMENTS.max().normalize() - MOMENTS.normalize()).days
        assert values(features, "Date (age)") == list(ages[rows])


@pytest.mark.parametrize("form", ["%d%b%Y", "%Y-%b-%d", "%d. %m. %Y", "%a, %d/%b/%Y", "%Y%m%d"])
def test_rarer_forms_are_dates_under_any_name_and_put_rows_in_order(form):
    days = MOMENTS.normalize()
    frame = numbers(200).assign(x=days.strftime(form))
    assert values(read(frame).features, "x (weekday)") == list(days.day_name())
    assert list(read(frame, time="x").target) == list(frame.y[np.argsort(days, kind="stable")])


@pytest.mark.parametrize(
    ("step", "rows", "cycles"),
    [
        ("D", 365, ["age", "weekday"]),
        ("D", 730, ["age", "month", "weekday"]),
        ("h", 200, ["hour"]),
        ("10min", 140, []),
        ("7D", 60, ["age"]),
        ("MS", 23, ["age"]),
        ("MS", 24, ["age", "month"]),
        ("ME", 60, ["age", "month"]),
    ],
)
def test_only_a_cycle_that_recurs_is_used(step, rows, cycles):
    dataset = read(table(pd.date_range("2021-01-01", periods=rows, freq=step)))
    assert derived(dataset) == [f"Date ({cycle})" for cycle in cycles]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"time": "Date"}, ALL[1:]),
        ({"time": "Date", "exclude": ["Date"]}, []),
        ({"group": "Date"}, []),
        ({"exclude": ["date (Hour)"]}, [ALL[0], *ALL[2:]]),
        ({"features": ["a"]}, []),
        ({"features": ["a", "Date (hour)"]}, ALL[1:2]),
        ({"features": ["Date"]}, ALL),
        ({"columns": {"Date": {"kind": "category"}}}, []),
    ],
)
def test_flags_reach_the_cycles(options, expected):
    dataset = read(table(), **options)
    assert sorted(derived(dataset)) == expected
    assert ("Date" in [column.name for column in dataset.features]) == ("columns" in options)


def test_a_cycle_that_was_asked_for_must_exist():
    with pytest.raises(MkreportError, match=r"no 'Date \(hour\)'"):
        read(table(MOMENTS.normalize()), features=["a", "Date (hour)"])


def test_a_cycle_that_a_column_holds_is_not_added_even_if_that_is_excluded():
    frame = table().assign(
        dow=(MOMENTS.day_of_week + 1) % 7, m=MOMENTS.strftime("%b"), pm=HOURS % 24 > 11
    )
    assert derived(read(frame)) == derived(read(frame, exclude=["dow"])) == ALL[:2]


def test_day_and_month_are_not_guessed():
    days = pd.DatetimeIndex([f"2023-{m}-{d}" for m in range(1, 13) for d in range(1, 13)])
    frame = table(days.strftime("%d/%m/%Y"))
    (notice,) = read(frame).summary.notices
    assert (notice.code, derived(read(frame))) == ("ambiguous_dates", [])
    dataset = read(frame, date_format=notice.cells[0].read_as)
    assert values(dataset.features, "Date (weekday)") == list(days.day_name())
    new = dataset.schema.read_frame(frame[:2].assign(Date=["03/04/2024", "soon"]))
    assert values(new.features, "Date (weekday)")[0] == "Wednesday"
    assert list(new.unreadable["Date (weekday)"]) == [False, True]
    swapped = dataset.schema.read_frame(frame[:2].assign(Date=["03/04/2024", "12/25/2024"]))
    assert list(swapped.unreadable["Date (weekday)"]) == [True, False]


def test_an_odd_date_is_a_gap_with_a_notice():
    summary = read(table(["soon", *MOMENTS[1:].strftime("%d.%m.%Y")])).summary
    assert [(n.code, n.cells[0].text) for n in summary.notices] == [("odd_dates", "soon")]
    assert {f.missing for f in summary.features if f.derived_from} == {1}


def test_built_in_models_gain_by_the_weekday_and_a_pipeline_gets_the_tables_own_columns():
    frame = table().assign(y=lambda f: f.y + 10 * (MOMENTS.day_of_week > 4))
    pipeline = make_pipeline(
        make_column_transformer(("passthrough", ["a", "b"])), LinearRegression()
    )
    report = quick(frame, models={"ols": {}, "mine": {"estimator": pipeline}}, repeats=1)
    assert list(read(frame).own_frame.columns) == ["a", "b", "c", "region"]
    assert report.results.drivers.importance.columns[0].column == "Date (weekday)"
    assert "weekday" in visible_text(report.to_html())
