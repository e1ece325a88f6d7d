"""Units through time: the lagged columns, the gap, the yardsticks and the rows to predict."""

import numpy as np
import pandas as pd
import pytest

import mkreport
from mkreport import MkreportError
from tests.benchmarks.series import panel, seasonal, walks
from tests.figures import drawn
from tests.support import cli, contest, planned, quick, read, visible_text

STATED = {"series": "unit", "time": "date"}


def generator(seed=0):
    return np.random.default_rng(seed)


def with_holes(frame):
    """A tenth of the rows are missing, and one unit starts late."""
    is_early = (frame.unit == "u0") & (frame.groupby("unit").cumcount() < 45)
    return frame[~is_early & (generator(1).random(len(frame)) > 0.1)].reset_index(drop=True)


def by_hand(frame, unit, month, ahead):
    own = frame[frame.unit == unit]
    past = pd.Series(own.y.to_numpy(), pd.PeriodIndex(own.date, freq="M")).sort_index()
    known, year_before = past[: month - ahead], past[: month - ahead - 12]
    if known.empty:
        return [np.nan] * 5
    recent, has_season = known.tail(4).mean(), month - 12 in past.index
    change = recent - year_before.tail(4).mean() if has_season and len(year_before) else 0
    return [known.iloc[-1], recent, known.mean(), past.get(month - 12, recent), change]


@pytest.mark.parametrize("ahead", [1, 5])
def test_the_lagged_columns_are_those_found_by_hand(ahead):
    frame = with_holes(seasonal(generator(), 3)).sample(frac=1, random_state=0)
    dataset = read(frame, ahead=ahead, **STATED)
    rows = frame.iloc[dataset.origin.lines - 1]
    expected = [by_hand(frame, r.unit, pd.Period(r.date, "M"), ahead) for r in rows.itertuples()]
    assert np.column_stack([c.values for c in dataset.features[-5:]]) == pytest.approx(
        np.array(expected), nan_ok=True
    )


@pytest.mark.parametrize("holdout", [None, 0.2])
def test_no_prediction_uses_a_target_from_under_ahead_periods_before_it(holdout):
    frame, ahead = with_holes(seasonal(generator(), 4)), 4
    dates = sorted(set(frame.date))

    def predictions(table):
        models = ["ridge", "boosting"]
        found = contest(table, ahead=ahead, holdout=holdout, models=models, folds=3, **STATED)
        rows = found.plan.dataset.origin.lines[found.held_out("ridge").sample.rows[0]] - 1
        keys = [*models, "last_value", "last_season"]
        return pd.DataFrame(
            {k: found.held_out(k).scored[0].predicted for k in keys}, table.date[rows]
        )

    before = predictions(frame)
    for last in (46, 49):
        changed = frame.assign(y=frame.y.where(frame.date <= dates[last], -3.3 * frame.y))
        after, is_near = predictions(changed), before.index <= dates[last + ahead]
        assert is_near.any()
        assert after[is_near].equals(before[is_near])
        next_one = before.index == dates[last + ahead + 1]
        assert not after[next_one].equals(before[next_one])


CALENDARS = {
    "month": ("MS", "%Y-%m", 12),
    "month's end": ("ME", "%d.%m.%Y", 12),
    "month, day first": ("MS", "%d/%m/%Y", 12),
    "month, packed": ("MS", "%Y%m", 12),
    "quarter": ("QS", None, 4),
    "year": ("YS", "%Y", None),
    "year's end": ("YE", "%Y-%m-%d", None),
    "week": ("W", "%G-W%V", 52),
    "day": ("D", "%Y%m%d", 7),
    "working day": ("B", "%Y-%m-%d", 5),
    "hour": ("h", "%Y-%m-%d %H:%M", 24),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_periods_are_counted_through_those_that_are_missing(name):
    step, form, season = CALENDARS[name]
    kept = np.delete(np.arange(80), [7, 30, 31])
    dates = pd.date_range("1940-01-01" if "year" in name else "2015-01-01", periods=80, freq=step)
    texts = dates.strftime(form) if form else dates.to_period("Q").astype(str)
    frame = pd.DataFrame({"date": texts[kept], "y": generator().normal(size=len(kept))})
    dataset = read(frame, time="date", ahead=1)
    lags = dataset.schema.lags
    assert dataset.time.values.tolist() == kept.tolist()
    assert name.startswith(lags.calendar.period)
    assert lags.season == season


def test_the_plan_finds_a_series_by_a_date_or_a_year():
    frame = walks(generator(), 6, 30)
    assert planned(frame).record.actions[0].columns == ("unit", "date")
    years = frame.assign(year=1990 + frame.groupby("unit").cumcount()).drop(columns="date")
    numbered = years.assign(unit=years.unit.str[1:].astype(int))
    assert planned(numbered).protocol.series == "unit"
    assert planned(frame, time="date").record.actions[0].undo == "--keep unit"
    for overruled in ({"split": "random"}, {"keep": ["unit"]}, {"group": "unit"}):
        assert planned(frame, **overruled).protocol.ahead is None


def test_orders_and_hours_are_no_series():
    frame = walks(generator(), 12, 200, step="D")
    assert planned(frame.sample(frac=0.15, random_state=0)).protocol.ahead is None
    assert planned(frame.rename(columns={"unit": "Hour"})).protocol.ahead is None


@pytest.fixture(scope="module")
def of_walks():
    frame = walks(generator(), 6, 40)
    return frame, quick(frame, ahead=2)


def test_the_yardstick_is_recommended_for_random_walks_and_predicts(of_walks):
    frame, report = of_walks
    assert (report.results.verdict.outcome, report.results.verdict.model) == ("use", "last_value")
    new = pd.DataFrame({"unit": ["u3", "u1", "new"], "date": "2018-06-01", "x": 0.0})
    found = report.predict(new)
    assert found.predicted[:2].tolist() == pytest.approx(frame.y[[159, 79]].tolist())
    assert np.isfinite(found.predicted[2])
    assert [bool(caution) for caution in found.caution] == [False, False, True]
    text = visible_text(report.to_html())
    assert "Repeat the last value. No model was shown to predict better 2 months ahead." in text


def test_rows_beyond_the_tested_reach_need_the_values_between(of_walks):
    _, report = of_walks
    new = pd.DataFrame({"unit": "u0", "date": ["2018-05-01", "2018-07-01"], "x": 0.0})
    with pytest.raises(MkreportError, match="--ahead 3"):
        report.predict(new)
    assert report.predict(new.assign(y=[101.5, None])).predicted[1] == 101.5


def test_a_model_that_is_asked_for_is_held_to_the_yardstick(of_walks):
    report = quick(of_walks[0], ahead=2, use="ols")
    assert report.results.verdict.outcome == "withheld"


def test_the_recent_values_are_enough_for_later_rows():
    lags = read(with_holes(seasonal(generator())), ahead=3, **STATED).schema.lags
    units, periods = np.repeat(np.arange(11), 3), np.tile([60, 61, 62], 11)
    recent = lags.recent()
    assert len(recent.values) < len(lags.values) / 2
    for name, values in lags.columns(units, periods).items():
        assert recent.columns(units, periods)[name] == pytest.approx(values, nan_ok=True)


def test_the_plain_command_tests_as_far_ahead_as_it_predicts(tmp_path):
    frame = seasonal(generator(), 8, 52)
    is_past = frame.groupby("unit").cumcount() < 48
    frame[is_past].to_csv(tmp_path / "past.csv", index=False)
    frame[~is_past].drop(columns="y").to_csv(tmp_path / "next.csv", index=False)
    options = ["-t", "y", "-m", "ridge", "-f", "json", "-o", tmp_path]
    done = cli(tmp_path / "past.csv", "--predict", tmp_path / "next.csv", *options)
    assert "Use Ridge. Predicting 4 months ahead" in done.stdout
    results = mkreport.load(tmp_path / "past.json").results
    assert not [f.code for f in results.findings if f.severity == "warning"]
    table = frame[is_past].assign(last=frame.groupby("unit").y.shift(12))
    tested = table[table.date >= results.series.first]
    yardstick = (tested.y - tested["last"]).abs().mean()
    assert results.score("last_season", "mae").value == pytest.approx(yardstick)
    actual = [point.actual for point in results.series.points]
    assert actual == pytest.approx(tested.groupby("date").y.mean().tolist())
    line = drawn(results, "through_time", x=lambda label: pd.Period(label).ordinal).curves[0]
    assert line[:, 1] == pytest.approx(actual, abs=0.01)
    assert line[0, 0] == pytest.approx(pd.Period(results.series.first).ordinal, abs=0.01)
    found = pd.read_csv(tmp_path / "past-predictions.csv")
    assert np.abs(found.predicted - frame.y[~is_past].to_numpy()).mean() < yardstick


def test_a_single_series_is_lagged_only_on_request_and_shows_no_single_value():
    frame = panel(generator().normal(size=(1, 90)).cumsum(axis=1)).drop(columns="unit")
    assert read(frame, time="date").schema.lags is None
    series = quick(frame, time="date", ahead=1).results.series
    assert series.periods_per_point == 5
    assert not {point.actual for point in series.points} & set(frame.y)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: pd.concat([f, f[:1]]), STATED, "two rows share both"),
        (lambda f: f, {"time": "date", "ahead": 1, "keep": ["unit"]}, "with --series"),
        (lambda f: f.drop(columns="date"), {"series": "unit"}, "Name it with --time"),
        (lambda f: f.assign(y=f.y > 100), STATED, "a target that is a number"),
        (lambda f: f, {**STATED, "ahead": 14}, "--ahead"),
        (lambda f: f, {**STATED, "ahead": 99}, "Lower --ahead"),
        (lambda f: f, {"group": "unit", "time": "date"}, "give series"),
    ],
)
def test_what_is_no_series_is_refused(change, options, message):
    with pytest.raises(MkreportError, match=message):
        planned(change(walks(generator(), 3, 30)), **options)


def test_a_saved_model_predicts_as_the_report_did_and_is_tested_on_later_rows(tmp_path):
    frame = seasonal(generator(), 8, 52)
    is_past = frame.groupby("unit").cumcount() < 48
    report, new = quick(frame[is_past], ahead=4), frame[~is_past]
    report.save_model(path := tmp_path / "saved.model")
    expected = report.predict(new.drop(columns="y")).predicted
    assert mkreport.load_model(path).predict(new).predicted.to_numpy() == pytest.approx(expected)
    # Where nothing moves, the last value wins, and the saved model is still the one judged.
    still = new.assign(y=frame.groupby("unit").y.shift(4)[~is_past])
    results = mkreport.analyze(path, test=still).results
    assert results.score("saved", "mae").value == pytest.approx((expected - still.y).abs().mean())
    assert (results.verdict.model, results.verdict.outcome) == ("saved", "withheld")


def test_counts_are_ranked_by_an_error_that_is_fair_to_the_yardsticks():
    counts = generator().poisson(generator().gamma(1, 2, (8, 1)), (8, 30))
    assert contest(panel(counts), task="count", models=["poisson"]).comparison.metric == "rmse"


def test_ranges_hold_whether_a_rise_goes_on_or_ends():
    frame = panel(100 + generator().normal(1.5, 1, (60, 31)).cumsum(axis=1))
    is_past = frame.groupby("unit").cumcount() < 30
    report = quick(frame[is_past], ahead=1, models=["tree"])
    assert report.results.examined == "last_value"
    found = report.predict(frame[~is_past])
    for step in (0 - 1, 1.5 + 1):  # one standard deviation beyond either
        assert (found.predicted + step).between(found.low, found.high).all()
