"""A `FittedModel` holds no rows, and is made on demand."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from mkreport.analysis import compute
from mkreport.predict.listing import added_columns
from mkreport.progress import Progress
from tests.predicting.test_python import pipeline
from tests.support import classes, job_of, numbers, quick

QUICK = {"folds": 3, "repeats": 1}


def fitted(frame, model):
    return compute(job_of(frame, models={"m": model}, **QUICK), jobs=1).examined.fitted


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
    planted = {"a": 7.4321987, "b": -0.8765123, "c": -6.2345678}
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
        columns = added_columns(found, np.arange(20), "", model.task.classes)
        return {name: column.tolist() for name, column in columns.items()}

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
