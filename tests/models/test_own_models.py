"""Supplied predictions and users' estimators."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from pytest import approx
from scipy.special import expit, softmax
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from mkreport import MkreportError, analyze
from tests.support import classes, cli, finding, numbers, quick


def value(report, model, metric, stage=None):
    return report.results.score(model, metric, stage).value


def test_supplied_numbers_score_as_in_scikit_learn_on_the_rows_all_models_have():
    frame = numbers().assign(
        old=lambda f: 20 + f.a, new=lambda f: (20 + 2 * f.a - f.b).mask(f.c > 1.5)
    )
    report, kept = quick(frame[["y", "old", "new"]], predictions=["old", "new"]), frame.dropna()
    assert report.results.data.dropped.no_prediction == 200 - len(kept) > 0
    assert {model: list(stages) for model, stages in report.results.scores.items()} == {
        key: ["test"] for key in ("baseline", "old", "new")
    }
    for model in ("old", "new"):
        assert value(report, model, "r2") == approx(sk.r2_score(kept.y, kept[model]))
        assert value(report, model, "medae") == approx(
            sk.median_absolute_error(kept.y, kept[model])
        )
    assert (report.results.comparison.recommended, report.results.pruning) == ("new", None)
    assert finding(report, "unverified_predictions").models == ("old", "new")


def test_identical_columns_tie():
    report = quick(
        numbers().assign(p=lambda f: 20 + 2 * f.a, q=lambda f: f.p), predictions=["p", "q"]
    )
    comparison = report.results.comparison
    assert (comparison.recommended, comparison.tied) == ("p", ("q",))
    assert comparison.shortfalls["q"].model_dump() == {
        "value": 0,
        "low": 0,
        "high": 0,
        "p_value": 1,
    }


def test_a_probability_belongs_to_the_positive_class():
    frame = classes(3000, labels=("stay", "leave")).assign(p=lambda f: expit(2 * f.a - f.b))
    with pytest.raises(MkreportError, match=r"of which class.*--positive"):
        quick(frame, predictions="p")
    report, left = quick(frame, predictions="p", positive="leave"), frame.y == "leave"
    assert value(report, "p", "roc_auc") == approx(sk.roc_auc_score(left, frame.p), abs=1e-12)
    assert value(report, "p", "brier") == approx(sk.brier_score_loss(left, frame.p))
    assert value(report, "p", "recall") == approx(sk.recall_score(left, frame.p >= 0.5))
    for row in report.results.fit.thresholds:
        _, alarms, missed, found = sk.confusion_matrix(left, frame.p >= row.threshold).ravel()
        assert (row.found, row.missed, row.false_alarms) == (found, missed, alarms)


def test_labels_alone_rank_by_balanced_accuracy():
    frame = classes().assign(p=lambda f: np.where(f.a > 0, "YES", "no"))
    report = quick(frame, predictions="p")
    assert report.results.comparison.metric == "balanced_accuracy"
    assert value(report, "p", "balanced_accuracy") == approx(
        sk.balanced_accuracy_score(frame.y, frame.p.str.lower())
    )
    assert report.results.scores["p"]["test"]["brier"].reason == "no_probabilities"


def test_one_probability_column_per_class():
    frame = classes(labels=("low", "mid", "high"), cuts=(19, 21))
    chances = softmax(np.outer(frame.a, [2, -2, 0]), axis=1)
    frame[["m_high", "m_low", "m_mid"]] = chances
    assert value(quick(frame, predictions="m"), "m", "log_loss") == approx(
        sk.log_loss(frame.y, chances)
    )
    with pytest.raises(MkreportError, match="none for 'mid'"):
        quick(frame.drop(columns="m_mid"), predictions="m")
    with pytest.raises(MkreportError, match=r"add up to .* at row 1"):
        quick(frame.assign(m_mid=1.0), predictions="m")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([*np.linspace(0.1, 0.9, 199), 1.2], "row 200, holds '1.2'.*neither a probability"),
        (["yes", "no", "maybe", "no"] * 50, "row 3, holds 'maybe', which matches no class"),
    ],
)
def test_bad_predictions_are_named(column, message):
    with pytest.raises(MkreportError, match=message):
        quick(classes().assign(p=column), predictions="p")


def test_supplied_predictions_mix_with_built_ins_and_are_no_feature():
    frame = numbers().assign(baseline=lambda f: 20 + f.a)
    report = quick(frame, predictions="baseline", models=["ols"])
    assert list(report.results.scores) == ["baseline", "ols", "baseline_supplied"]
    assert "baseline" not in [feature.name for feature in report.results.data.features]
    expected = sk.root_mean_squared_error(frame.y, frame.baseline)
    for stage in ("cv", "test"):
        assert value(report, "baseline_supplied", "rmse", stage) == approx(expected)


def test_a_pipeline_and_lightgbm_run_on_the_same_splits_as_the_built_ins():
    frame = numbers().assign(region=lambda f: f.region.astype("category"))
    columns = make_column_transformer((OneHotEncoder(), ["region"]), (StandardScaler(), ["a", "b"]))
    pipeline = make_pipeline(columns, SVR())
    models = {"mine": pipeline, "lgbm": LGBMRegressor(verbose=-1, n_jobs=1), "ols": "ols"}
    report = quick(frame, models=models, repeats=1, seed=3)
    folds = KFold(5, shuffle=True, random_state=3)
    predicted = cross_val_predict(pipeline, frame.drop(columns="y"), frame.y, cv=folds)
    assert value(report, "mine", "rmse") == approx(sk.root_mean_squared_error(frame.y, predicted))
    assert value(report, "mine", "mae") == approx(sk.mean_absolute_error(frame.y, predicted))
    assert list(report.results.scores) == ["baseline", "ols", "mine", "lgbm"]
    assert value(report, "lgbm", "r2") > 0.6
    assert (
        quick(frame, models={"mine": pipeline}).results.drivers.importance.columns[0].column == "a"
    )


def test_classifiers_see_the_tables_own_labels():
    weighted = LogisticRegression(class_weight={"yes": 50, "no": 1})
    models = {"weighted": weighted, "svc": SVC(), "lgbm": LGBMClassifier(verbose=-1, n_jobs=1)}
    report = quick(classes(), models=models, repeats=1)
    assert value(report, "weighted", "recall") > 0.97
    assert value(report, "lgbm", "roc_auc") > 0.85
    assert report.results.comparison.metric == "balanced_accuracy"


class Broken(Ridge):
    def fit(self, x, y):
        raise RuntimeError("cannot open /home/someone/secret/weights.bin")


def test_a_failing_estimator_is_reported_and_the_rest_go_on():
    report = quick(numbers(), models={"ols": "ols", "broken": Broken()}, show_rows=True)
    assert finding(report, "model_failed").reason == "RuntimeError: cannot open weights.bin"
    assert list(report.results.scores) == ["baseline", "ols"]
    with pytest.raises(MkreportError, match="every model failed"):
        quick(numbers(), models={"broken": Broken()})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticRegression(), "is a classifier, but the target 'y' is a number"),
        ("no_such_module:Model", "'no_such_module' .* will not import"),
        ("sklearn.svm:Nothing", "has no 'Nothing'"),
        ({"estimator": "model.pkl"}, "never loaded"),
        ({"estimator": "os:mkdir", "params": {"path": "called"}}, "not a scikit-learn estimator"),
        ({"estimator": "sklearn.svm:SVR", "params": {"D": 1}}, "cannot be set up"),
        ({"kind": "lasso", "params": {"alpah": 1}}, "Did you mean 'alpha'"),
        ("logistic", "cannot do regression"),
    ],
)
def test_a_bad_model_is_named_before_anything_is_called(model, message):
    with pytest.raises(MkreportError, match=message):
        quick(numbers(), models={"mine": model})
    assert not Path("called").exists()


def test_each_spec_gets_the_module_beside_it(sales):
    for name, constant in (("one", 0), ("two", 20)):
        Path(name).mkdir()
        Path(name, "mine.py").write_text(
            "from sklearn.dummy import DummyRegressor\n"
            f"model = DummyRegressor(strategy='constant', constant={constant})\n"
        )
        Path(name, f"{name}.toml").write_text(
            '[data]\npath = "../sales.csv"\ntarget = "y"\n[models.m]\nestimator = "mine:model"\n'
        )
    assert cli("one/one.toml", "two/two.toml", "-f", "json").exit_code == 0
    for name, constant in (("one", 0), ("two", 20)):
        scores = json.loads(Path("reports", f"{name}.json").read_bytes())["scores"]
        assert scores["m"]["cv"]["mae"]["value"] == approx(
            (pd.read_csv(sales).y - constant).abs().mean()
        )


@pytest.mark.parametrize("source", ["frame", "file"])
def test_a_pipeline_gets_the_columns_in_the_tables_order(source):
    frame = numbers()[["c", "b", "y", "a"]]
    frame.to_csv("t.csv", index=False)
    by_position = make_pipeline(make_column_transformer((StandardScaler(), [2])), Ridge())
    model = VotingRegressor([("inner", by_position)])
    report = analyze(frame if source == "frame" else "t.csv", target="y", models={"m": model})
    x = frame.drop(columns="y")
    assert value(report, "m", "r2", "train") == approx(model.fit(x, frame.y).score(x, frame.y))
    assert report.results.drivers.importance.columns[0].column == "a"


def test_positions_that_preprocessing_would_move_are_refused():
    frame = numbers()[["b", "a", "y"]]
    models = {"m": LGBMRegressor(monotone_constraints=[-1, 1], verbose=-1, n_jobs=1)}
    with pytest.raises(MkreportError, match="by position"):
        quick(frame, models=models)
    assert value(quick(frame, models=models, features=["b", "a"], repeats=1), "m", "r2") > 0.6
