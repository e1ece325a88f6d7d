"""Models that come fitted are scored as they are."""

import pickle

import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mkreport
from mkreport import MkreportError
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, cli, finding, logistic_regression, numbers, quick, visible_text

PAST = classes(300, seed=1)


def pipeline(frame=PAST, target=None, last=None):
    columns = make_column_transformer(("passthrough", ["b", "a"]), (OneHotEncoder(), ["region"]))
    steps = make_pipeline(columns, last or logistic_regression(50))
    return steps.fit(frame, frame.y if target is None else target)


def frozen(frame, model, **options):
    models = {"old": FrozenEstimator(model), **options.pop("beside", {})}
    return quick(frame, models=models, **options)


def text_of(report):
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return text


def test_its_scores_are_those_of_its_own_predictions():
    frame, model = classes(), pipeline()
    before, report = pickle.dumps(model), frozen(frame[["region", "y", "c", "b", "a"]], model)
    results, probabilities = report.results, model.predict_proba(frame)[:, 1]
    theirs = {
        "roc_auc": sk.roc_auc_score(frame.y, probabilities),
        "brier": sk.brier_score_loss(frame.y == "yes", probabilities),
        "accuracy": sk.accuracy_score(frame.y, model.predict(frame)),
    }
    assert {key: results.score("old", key, "test").value for key in theirs} == approx(theirs)
    assert pickle.dumps(model) == before
    assert (results.protocol.folds, list(results.scores["old"])) == (0, ["test"])
    assert [feature.name for feature in results.data.features] == ["a", "b", "region"]
    assert {e.column: e.direction for e in results.drivers.effects[:2]} == {
        "a": "rises",
        "b": "falls",
    }
    assert finding(report, "unverified_predictions").models == ("old",)
    assert "Nothing was fitted here" in text_of(report)
    assert report.predict(PAST).probability_yes.to_numpy() == approx(
        model.predict_proba(PAST)[:, 1]
    )


def test_with_challengers_the_holdout_alone_ranks_them():
    test, model = classes(400, seed=2), pipeline()
    report = frozen(PAST, model, test=test, beside={"logistic": "logistic"})
    results = report.results
    assert (results.comparison.stage, results.comparison.recommended) == ("test", "logistic")
    for stage, frame in (("train", PAST), ("test", test)):
        brier = sk.brier_score_loss(frame.y == "yes", model.predict_proba(frame)[:, 1])
        assert results.score("old", "brier", stage).value == approx(brier)
    assert results.drivers.importance.columns[0].column == "a"
    text = text_of(report)
    assert "It alone ranks the models" in text
    assert "cross-validat" not in text.lower()


def test_with_challengers_and_no_holdout_it_is_scored_on_every_row():
    frame = numbers()
    model = LinearRegression().fit(numbers(seed=1)[["a", "b"]], numbers(seed=1).y)
    report = frozen(frame, model, beside={"ols": "ols"}, use="old")
    rmse = sk.root_mean_squared_error(frame.y, model.predict(frame[["a", "b"]]))
    scores = report.results.scores["old"]
    assert {stage: found["rmse"].value for stage, found in scores.items()} == approx(
        {"cv": rmse, "test": rmse}
    )
    assert "it has not seen" not in text_of(report)


def test_a_spec_names_one_and_a_file_gives_it_the_types_of_pandas(tmp_path):
    frame = classes().assign(region=lambda f: f.region.map({"north": 1010, "south": 2020}))
    frame = frame.fillna(3030).astype({"region": int}).rename(columns={"region": "zipcode"})
    frame = frame.assign(new=frame.c > 0, id=range(200), same=7)
    columns = make_column_transformer(
        (OneHotEncoder(), ["zipcode", "new"]), ("passthrough", ["a", "id", "same"])
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=999)).fit(frame, frame.y)
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(model))
    (tmp_path / "mine.py").write_text(
        "import pathlib, pickle\n"
        "model = pickle.loads(pathlib.Path(__file__).with_name('model.pickle').read_bytes())\n"
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "s.toml").write_text(
        '[data]\npath = "t.csv"\ntarget = "y"\npredict = "t2.csv"\n'
        '[models.old]\nestimator = "mine:model"\nfitted = true\n'
    )
    frame.drop(columns=["y", "b"]).to_csv(tmp_path / "t2.csv", index=False)
    for _ in range(2):
        done = cli(tmp_path / "s.toml", "-o", tmp_path, "-f", "json", "--if-changed")
        assert (done.exit_code, "Wrote" in done.output) == (0, True), done.output
    brier = sk.brier_score_loss(frame.y == "yes", model.predict_proba(frame)[:, 1])
    assert mkreport.load(tmp_path / "s.json").results.score("old", "brier").value == approx(brier)
    written = pd.read_csv(tmp_path / "s-predictions.csv").probability_yes.to_numpy()
    assert written == approx(model.predict_proba(frame)[:, 1], abs=1e-4)


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_one_stands_for_the_positive_class(positive):
    frame, model = classes(), pipeline(target=(PAST.y == positive).astype(int))
    area = sk.roc_auc_score(frame.y == positive, model.predict_proba(frame)[:, 1])
    assert frozen(frame, model, positive=positive).results.score("old", "roc_auc").value == approx(
        area
    )


def test_a_model_of_a_matrix_gets_the_features_in_the_order_given():
    frame = numbers()
    model = LinearRegression().fit(frame[["b", "a"]].to_numpy(), frame.y)
    r2 = model.score(frame[["b", "a"]].to_numpy(), frame.y)
    assert frozen(frame, model, features=["b", "a"]).results.score("old", "r2").value == approx(r2)
    with pytest.raises(MkreportError, match=r"2 columns with no names.*4 features.*--feature"):
        frozen(frame, model)


@pytest.mark.parametrize(
    ("frame", "model", "message"),
    [
        (classes().drop(columns="b"), pipeline(), "fitted on 'b', which the table lacks"),
        (classes(), LogisticRegression(), "not a fitted estimator"),
        (classes(), pipeline(target=PAST.y.map({"no": 1, "yes": 2})), "predicts '1', '2', but"),
        (numbers(), pipeline(), "is a classifier"),
        (numbers(), LinearRegression().fit(numbers()[["y"]], numbers().a), "that is the target"),
    ],
)
def test_a_model_that_does_not_suit_the_table_is_refused(frame, model, message):
    with pytest.raises(MkreportError, match=message):
        frozen(frame, model)
