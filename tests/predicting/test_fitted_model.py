"""A `FittedModel` holds no rows, is made on demand, and gives reasons from its leading columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from mkreport.build import Run, compute
from mkreport.models.features import FeatureRows
from mkreport.predict.reasons import leading_columns
from mkreport.progress import Progress
from mkreport.sections.drivers.record import JointImportance
from tests.predicting.test_python import pipeline
from tests.support import classes, job_of, numbers, quick

QUICK = {"folds": 3, "repeats": 1}


def fitted(frame, model):
    return compute(job_of(frame, models={"m": model}, **QUICK), Run(jobs=1))[1].examined.fitted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "model"),
    [
        (numbers, "lasso"),
        (numbers, "additive"),
        (numbers, pipeline(LinearRegression())),
        (classes, "logistic"),
    ],
    ids=["lasso", "additive", "own", "logistic"],
)
def test_a_pickle_holds_no_training_row_and_predicts_the_same(table, model):
    planted = {"a": 0.4321987, "b": -0.8765123, "c": 1.2345678}
    frame = table(1_000)
    frame.loc[0, list(planted)] = list(planted.values())
    first = fitted(frame, model)
    saved = pickle.dumps(first)
    for value in planted.values():
        assert np.float64(value).tobytes() in pickle.dumps(frame)
        forms = (np.float64(value).tobytes(), pickle.dumps(value, 2)[3:-1], str(value).encode())
        assert not any(form in saved for form in forms)
    # Half a byte for each further row: this also catches rows that were scaled or encoded.
    assert len(pickle.dumps(fitted(table(3_000), model))) < len(saved) + 1_000

    def predicted(model):
        new = table(20, seed=1)
        found = model.predict(model.schema.read_frame(new), new, Progress())
        return {name: c.tolist() for name, c in next(found.parts("", model.task.classes)).items()}

    assert predicted(pickle.loads(saved)) == predicted(first)


class Counted(LinearRegression):
    sizes = ()

    def fit(self, X, y):
        Counted.sizes += (len(y),)
        return super().fit(X, y)


def test_the_model_is_refitted_on_every_row_once_and_only_when_asked():
    Counted.sizes = ()
    report = quick(numbers(), models={"m": Counted()}, holdout=0.25, **QUICK)
    assert len(report.rows) == 50 and report.save(formats=["json"])
    assert max(Counted.sizes) == 150
    assert report.model.predict(numbers()).tolist() == report.predict(numbers()).predicted.tolist()
    assert Counted.sizes.count(200) == 1


def wide(weights, rows=400, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, len(weights))).round(4)
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ weights + generator.normal(size=rows) / 20)


def first_words(found):
    return found.filter(like="reason").map(lambda reason: reason.partition(" ")[0])


@pytest.mark.slow
def test_a_wide_tables_reasons_are_its_leading_columns_largest_moves_in_a_list_of_any_length(
    monkeypatch,
):
    weights, leading = np.zeros(20), ["x3", "x8", "x13", "x18"]
    weights[3::5] = [1, 2, 1.5, 1]
    frame, new = wide(weights), wide(weights, 60, seed=1)
    report = quick(frame, models=["additive"], **QUICK)
    typical, predict = frame.quantile(0.5, interpolation="lower"), report.model.predict
    moves = [predict(new) - predict(new.assign(**{name: typical[name]})) for name in leading]
    largest = np.array(leading)[np.argsort(-np.abs(moves), axis=0)[:3].T]
    found = report.predict(new)
    assert first_words(found).to_numpy().tolist() == largest.tolist()
    pd.testing.assert_frame_equal(report.predict(new.iloc[[7]]), found.iloc[[7]])
    monkeypatch.setattr("mkreport.predict.csv_file._CELLS_PER_SPAN", 500)
    monkeypatch.setattr("mkreport.predict.reasons._CELLS_PER_CALL", 500)
    pd.testing.assert_frame_equal(report.predict(new), found)
    usual = report.predict(new.head(1).assign(**typical[leading]))
    assert usual.reason_1[0].startswith("No leading column moves")


def test_a_linear_model_keeps_all_its_terms():
    frame = wide(np.append(np.ones(15), 0.05))
    typical = frame.quantile([0.5], interpolation="lower")
    found = quick(frame, **QUICK).predict(pd.concat([typical.assign(x15=2.0), typical]))
    assert found.reason_1.iloc[0].startswith("x15 is 2 ")
    assert found.reason_1.iloc[1].startswith("No single column moves")


def test_leading_columns_go_by_importance_or_else_by_association_with_the_predictions():
    frame = wide(np.append(np.zeros(17), [3, 2, 1]))
    model = fitted(frame, "ols").estimator.model_
    sample, names = FeatureRows.of_frame(frame), list(frame.columns[:-1])

    def leading(*entries):
        importance = [
            JointImportance(columns=columns, mean=mean, low=0, high=0, steady=True)
            for columns, mean in entries
        ]
        return leading_columns(model, sample, importance)

    assert leading((["x1"], 5), (["x0"], 1), (["x2"], 0.01), (["x3"], -1)) == ["x1", "x0"]
    assert leading((names[:15], 5), (["x19"], 1)) == ["x19", *names[:11]]
    assert leading()[:3] == ["x17", "x18", "x19"] and len(leading()) == 12
