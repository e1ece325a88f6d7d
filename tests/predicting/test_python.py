"""`Report.predict`, `Report.rows` and `Report.model`."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mkreport
from mkreport import MkreportError
from tests.support import classes, numbers, quick

NEW = numbers(40, seed=1).drop(columns="y").set_axis(range(900, 100, -20))
QUICK = {"folds": 4, "repeats": 1}


def pipeline(last):
    encoder = make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough")
    return make_pipeline(encoder, last)


@pytest.fixture(scope="module")
def linear():
    return quick(numbers().set_axis(range(1_000, 1_200)), holdout=0.25)


def test_the_model_is_fitted_on_every_row_with_the_holdout(linear):
    frame = numbers()
    expected = pipeline(LinearRegression()).fit(frame.drop(columns="y"), frame.y).predict(NEW)
    found = linear.predict(NEW)
    assert found.index.equals(NEW.index)
    assert list(found) == [
        "predicted",
        "low",
        "high",
        "reason_1",
        "reason_2",
        "reason_3",
        "caution",
    ]
    assert found.predicted.to_numpy() == pytest.approx(expected)
    assert clone(linear.model).fit(frame, frame.y).predict(NEW) == pytest.approx(expected)


@pytest.mark.slow
def test_the_three_ways_and_a_pickle_in_a_fresh_process_agree():
    NEW.to_csv("new.csv", index=False)
    three = classes(labels=(3, 1, 2), cuts=(19.5, 21.5))
    cases = [
        (numbers(), "boosting", {}),
        (numbers(), "log_linear", {}),
        (numbers(), pipeline(LinearRegression()), {}),
        (classes(), "kernel", {"decision": {"capacity": 5}}),
        (classes(), pipeline(LogisticRegression()), {"decision": {"threshold": 0.2}}),
        (classes(), RidgeClassifier(), {}),
        (three, "tree", {}),
    ]
    models, answers = [], []
    for frame, model, options in cases:
        report = quick(frame, models={"m": model}, predict="new.csv", **options, **QUICK)
        found = report.predict(NEW)
        report.save(formats=["json"])
        written = pd.read_csv("reports/report-predictions.csv", keep_default_na=False)
        plain, rounding = found.reset_index(drop=True), {"atol": 6e-4, "check_dtype": False}
        pd.testing.assert_frame_equal(written[found.columns], plain, **rounding)
        pd.testing.assert_frame_equal(report.predict("new.csv"), plain)
        assert report.model.predict(NEW).tolist() == pytest.approx(found.predicted.tolist())
        if hasattr(report.model, "predict_proba"):
            names = [f"probability_{label}" for label in report.model.classes_]
            assert report.model.predict_proba(NEW) == pytest.approx(found[names].to_numpy())
        assert is_classifier(report.model) == ("low" not in found)
        models.append(report.model)
        answers.append(report.model.predict(NEW).tolist())
    Path("in.pickle").write_bytes(pickle.dumps((models, NEW)))
    code = (
        "import pickle, sys; models, new = pickle.load(open('in.pickle', 'rb')); "
        "pickle.dump([m.predict(new).tolist() for m in models], sys.stdout.buffer)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert pickle.loads(done.stdout) == answers


def test_a_row_alone_or_in_another_layout_gets_the_same_answer(linear):
    expected = linear.predict(NEW)
    other = NEW.iloc[:, ::-1].rename(columns=str.upper).assign(extra=[[1]] * len(NEW))
    pd.testing.assert_frame_equal(linear.predict(other.astype({"A": str})), expected)
    pd.testing.assert_frame_equal(linear.predict(NEW.iloc[[7]]), expected.iloc[[7]])
    with pytest.raises(MkreportError, match="lacks the column 'b'"):
        linear.predict(NEW.drop(columns="b"))


def test_a_capacity_is_for_the_whole_list_though_it_is_predicted_in_parts(monkeypatch):
    monkeypatch.setattr("mkreport.predict.csv_file._CELLS_PER_SPAN", 70)
    report = quick(classes(), decision={"capacity": 6, "cost": 1, "benefit": 4})
    new = pd.concat([NEW, NEW, NEW, NEW], ignore_index=True)
    found = report.predict(new)
    assert found.flagged.equals(found["rank"] <= 6) and set(found["rank"]) == set(new.index + 1)
    assert found.sort_values("rank").probability_yes.round(12).is_monotonic_decreasing
    assert found.flagged.equals(found.predicted == "yes")
    assert (report.rows.predicted == "yes").sum() == report.results.decision.flagged
    unlikely = found[found.probability_yes.between(0.05, 0.24)].index
    assert len(unlikely) and not report.predict(new.loc[unlikely]).flagged.any()


@pytest.mark.parametrize("model", ["ols", pipeline(LinearRegression())], ids=["built-in", "own"])
def test_odd_cells_give_cautions_and_no_row_is_dropped(model):
    new = pd.DataFrame(
        {
            "a": [0.5, "lots", 40, None, 0.5, None],
            "b": [0, 0, 0, 0, 0, None],
            "c": [0, 0, 0, 0, 0, None],
            "region": ["NORTH", "west", "west", "west", "east", None],
        }
    )
    found = quick(numbers(), models={"m": model}, **QUICK).predict(new)
    assert np.isfinite(found[["predicted", "low", "high"]]).all(axis=None)
    assert found.caution[0] == ""
    expected = ["“lots”", "a is 40, far outside", "a is missing", "“east”", "region is missing"]
    for caution, words in zip(found.caution[1:], expected, strict=True):
        assert words in caution


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_reasons_speak_of_the_positive_class(positive):
    report = quick(classes(), positive=positive)
    reason = report.predict(NEW.head(1).assign(a=2.0, b=0.0)).reason_1.iloc[0]
    direction = "raises" if positive == "yes" else "lowers"
    said = rf"a is 2 .* {direction} the probability that y is {positive}, from .*% to .*%"
    assert re.fullmatch(said, reason)


def test_a_prediction_at_the_log_linear_models_cap_says_so():
    frame = numbers()
    found = quick(frame, models=["log_linear"]).predict(NEW.head(1).assign(a=9.0)).iloc[0]
    assert found.predicted == pytest.approx(frame.y.max())
    assert "held at the highest y" in found.caution and "%" not in found.reason_1


def test_new_rows_get_the_weekday_of_their_date():
    days = pd.date_range("2025-01-01", periods=200)
    frame = numbers().assign(day=days.strftime("%d/%m/%Y"))
    report = quick(frame.assign(y=frame.y + 10 * (days.day_name() == "Saturday")), time="day")
    assert "last_value" in report.results.models
    # Read month first, these would be a Monday and a Thursday.
    new = NEW.head(1).iloc[[0, 0]].assign(day=["07/03/2026", "08/03/2026"])
    found = report.predict(new)
    assert found.predicted.iloc[0] - found.predicted.iloc[1] == pytest.approx(10, abs=1)
    assert found.reason_1.iloc[0].startswith("day (weekday) is Saturday")


def test_times_of_day_are_quoted_as_times():
    hours = np.arange(200) % 24
    frame = pd.DataFrame({"leaves": [f"{hour:02}:30" for hour in hours], "a": numbers().a})
    report = quick(frame.assign(y=hours + numbers().c))
    reason = report.predict(pd.DataFrame({"leaves": ["22:20"], "a": [0]})).reason_1[0]
    assert re.match(r"leaves is 22:20 \(average: 11:41\), which raises", reason)


def test_rows_are_the_held_out_predictions_on_the_frames_index(linear):
    rows, frame = linear.rows, numbers().set_axis(range(1_000, 1_200))
    assert len(rows) == 50 and rows.actual.equals(frame.y[rows.index].rename("actual"))
    rest = frame.drop(rows.index)
    model = pipeline(LinearRegression()).fit(rest.drop(columns="y"), rest.y)
    assert rows.predicted.to_numpy() == pytest.approx(model.predict(frame.loc[rows.index]))


def test_rows_of_a_second_table_are_on_its_own_index():
    later = numbers(40, seed=1).set_axis(NEW.index)
    later.loc[900, "y"] = np.nan
    assert quick(numbers(), test=later).rows.actual.equals(later.y.dropna().rename("actual"))


def test_a_model_that_came_fitted_predicts_as_it_is():
    earlier = numbers(seed=7)
    fitted = LinearRegression().fit(earlier[["b", "a"]], earlier.y)
    report = quick(numbers(), models={"ols": "ols", "old": FrozenEstimator(fitted)}, use="old")
    new = NEW.assign(a=NEW.a + 30)
    found = report.predict(new)
    assert found.predicted.to_numpy() == pytest.approx(fitted.predict(new[["b", "a"]]))
    assert found.caution.str.contains("far outside the validation range").all()


def test_supplied_predictions_have_rows_and_no_model():
    frame = numbers().assign(guess=lambda f: f.y + f.c / 10)
    for options, fix in (({}, "--model"), ({"models": ["ols"]}, "'ols' with --use")):
        report = quick(frame, predictions=["guess"], **options)
        assert report.rows.predicted.tolist() == pytest.approx(frame.guess.tolist())
        with pytest.raises(MkreportError, match=f"column of predictions.*{fix}"):
            report.predict(NEW)


def test_saved_and_pickled_reports_hold_no_model_and_no_rows(linear):
    loaded = mkreport.load(linear.save(formats=["json"])[0])
    for report in (loaded, pickle.loads(pickle.dumps(linear))):
        for ask in (lambda r: r.model, lambda r: r.rows, lambda r: r.predict(NEW)):
            with pytest.raises(MkreportError, match="no model and no rows"):
                ask(report)
