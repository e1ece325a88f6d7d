"""Follow-up that is cut short: its weights, its stop, its words and its curves."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mkreport
from mkreport import MkreportError
from mkreport.render.vocabulary import within
from tests.benchmarks.follow_up import cohort
from tests.figures import drawn
from tests.support import finding, planned, quick, read, visible_text


def table(rows=400, seed=0):
    """In whole days, so that events and censorings share times."""
    frame, _ = cohort(np.random.default_rng(seed), rows)
    return frame.assign(time=np.ceil(frame.time) * 73)


def kaplan_meier(frame, times):
    lives = stats.CensoredData.right_censored(frame.time, frame.y == 0)
    return stats.ecdf(lives).cdf.evaluate(times)


@pytest.mark.parametrize("horizon", [73, 700, 730])
def test_the_weighted_rate_is_kaplan_meiers(horizon):
    frame = table()
    dataset = read(frame, duration="time", horizon=horizon)
    assert dataset.summary.target_mean == pytest.approx(kaplan_meier(frame, horizon))
    is_censored = (frame.y == 0) & (frame.time < horizon)
    assert (dataset.weights == 0).tolist() == is_censored.tolist()
    assert [column.name for column in dataset.features] == ["a", "b", "c"]


def test_sampling_weights_count_as_repeated_rows_would():
    frame = table().assign(w=lambda f: 1 + 2 * (f.a > 0))
    risk = read(frame, duration="time", horizon=730, weight="w").summary.target_mean
    assert risk == pytest.approx(kaplan_meier(frame.loc[frame.index.repeat(frame.w)], 730))


def test_a_second_table_is_weighted_by_its_own_censoring(tmp_path):
    first, second = table(), cohort(np.random.default_rng(1), 300, watched=40)[0]
    second = second.assign(time=second.time * 73)
    second.to_csv(tmp_path / "second.csv", index=False)
    dataset = read(first, duration="time", horizon=730, test=str(tmp_path / "second.csv"))
    risk = np.average(dataset.target[400:], weights=dataset.weights[400:])
    assert risk == pytest.approx(kaplan_meier(second, 730))


@pytest.fixture(scope="module")
def report():
    return quick(table(), duration="time", horizon=730)


def test_every_row_is_predicted_and_the_curves_are_kaplan_meiers(report):
    frame, rows, curves = table(), report.rows, report.results.follow_up
    assert rows.actual.isna().tolist() == ((frame.y == 0) & (frame.time < 730)).tolist()
    highest = frame.loc[rows.probability_1.nlargest(curves.groups[-1].rows).index]
    risks = curves.groups[-1].risks
    assert risks == pytest.approx(kaplan_meier(highest, curves.times[: len(risks)]))
    assert curves.events_per_parameter == pytest.approx(
        ((frame.y == 1) & (frame.time <= 730)).sum() / 3
    )


def test_the_chart_draws_each_groups_curve(report):
    curves = report.results.follow_up
    drawing = drawn(report.results, "risk_curves")
    lines = [*drawing.curves[:2], drawing.dashed[0]]
    for line, group in zip(lines, reversed(curves.groups), strict=True):
        expected = np.column_stack([curves.times[: len(group.risks)], group.risks])
        assert line == pytest.approx(expected, abs=0.01)


def test_a_risk_is_given_with_its_horizon(report):
    text = visible_text(report.to_html())
    assert f"overall risk within two years is {kaplan_meier(table(), 730):.0%}" in text
    assert "the chance of “the event within two years”" in text
    assert "within two years" in report.predict(table()[["a", "b", "c"]]).reason_1[0]


@pytest.mark.parametrize(
    ("name", "scale", "horizon", "words"),
    [
        ("time", 1, 500, "within 500 units of time"),
        ("time", 1, 365.25, "within one year"),
        ("time", 1, None, "within 300 units of time"),
        ("days", 1, 90, "within 90 days"),
        ("days", 1, None, "within one year"),
        ("os_months", 1 / 30, 24, "within two years"),
        ("hours", 1, 730, "within 730 hours"),
    ],
)
def test_the_horizon_is_put_in_words(name, scale, horizon, words):
    frame = table().assign(time=lambda f: f.time * scale).rename(columns={"time": name})
    assert within(read(frame, duration=name, horizon=horizon).summary.follow_up) == words


@pytest.mark.parametrize(
    ("event", "time"),
    [("failed", "days"), ("Failure", "months"), ("survived", "time"), ("fail", "hours_to_failure")],
)
def test_the_usual_names_of_an_event_and_its_time_stop_the_build(event, time):
    with pytest.raises(MkreportError, match=f"--duration {time}"):
        planned(table().rename(columns={"y": event, "time": time}), target=event)


@pytest.mark.parametrize(
    ("target", "column"), [("churned", "months"), ("defaulted", "duration"), ("failed", "hours")]
)
def test_a_time_that_is_usually_known_in_advance_stays_a_feature(target, column):
    plan = planned(table().rename(columns={"y": target, "time": column}), target=target)
    assert column in [feature.name for feature in plan.dataset.features]


def test_an_event_beside_its_time_stops_the_build_unless_the_user_settles_it():
    frame = table().rename(columns={"y": "event"})
    with pytest.raises(MkreportError, match=r"--duration time.*--keep time"):
        planned(frame, target="event")
    planned(frame, target="event", keep=["time"])
    planned(frame.rename(columns={"event": "churn", "time": "tenure"}), target="churn")
    planned(
        frame.assign(status=np.where(frame.event, "bad", "good")),
        target="status",
        exclude=["event"],
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f, {"horizon": 1e5}, "earlier --horizon"),
        (lambda f: f, {"horizon": 2}, "later --horizon"),
        (lambda f: f.assign(y=f.y + 1), {}, "--positive"),
        (lambda f: f.rename(columns={"y": "censored"}), {"target": "censored"}, "--positive"),
        (lambda f: f.assign(y=f.c), {}, "two classes"),
        (lambda f: f.assign(time=f.time - 100), {}, "negative"),
    ],
)
def test_what_cannot_be_estimated_is_refused(change, options, message):
    with pytest.raises(MkreportError, match=message):
        read(change(table()), duration="time", **options)


def test_a_column_that_tells_who_is_censored_is_a_warning(report):
    generator = np.random.default_rng(0)
    entry, life = generator.uniform(2010, 2020, 400), generator.exponential(8, 400)
    frame = pd.DataFrame({"entry": entry, "time": np.minimum(life, 2020 - entry)})
    found = quick(frame.assign(y=1 * (life <= 2020 - entry)), duration="time", horizon=5)
    assert finding(found, "uneven_censoring").column == "entry"
    assert finding(report, "uneven_censoring") is None


def test_few_events_for_the_features_are_noted(report):
    assert finding(quick(table(60), duration="time", horizon=400), "few_events")
    assert finding(report, "few_events") is None


def test_a_saved_model_is_tested_at_its_own_horizon(tmp_path):
    report = quick(table(), duration="time")
    report.save_model(path := tmp_path / "saved.model")
    later = table(seed=1).assign(time=lambda f: 2 * f.time)
    data, horizon = mkreport.analyze(path, test=later).results.data, report.results.plan.horizon
    assert data.target_mean == pytest.approx(kaplan_meier(later, horizon))
