"""Every built-in is an ordinary scikit-learn estimator that outlives its training table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mkreport import MkreportError
from mkreport.catalog import BASELINES, LAST_SEASON, LAST_VALUE
from mkreport.evaluation.candidates import candidates_for
from mkreport.evaluation.evaluate import setup_for
from mkreport.models.encoder import Encoder
from tests.support import classes, contest, job_of, numbers, quick, read, task_of

TABLES = {
    "regression": numbers,
    "classification": lambda rows, seed: classes(rows, seed, labels="pqr", cuts=(19, 22)),
}
CASES = [(key, task.name) for task in (task_of(), task_of(3)) for key in task.estimators]
# It repeats a column that only a series has, and is tested with those.
CASES.remove((LAST_SEASON, "regression"))


def unfitted(key, frame):
    options = {"models": [key, "tree"], **({"time": "day"} if key == LAST_VALUE else {})}
    frame = frame.assign(day=np.arange(len(frame))) if key == LAST_VALUE else frame
    dataset, spec = read(frame, **options), job_of(frame, **options).spec
    candidates = candidates_for(spec.models, dataset, setup_for(spec, dataset), None)
    return next(candidate.model for candidate in candidates if candidate.key == key)


@pytest.mark.parametrize(("key", "task"), CASES)
def test_a_built_in_is_fitted_pickled_and_asked_about_unseen_rows(key, task):
    frame, new = TABLES[task](200, 0), TABLES[task](300, 1)
    frame.loc[:9, "c"] = np.nan
    model = clone(unfitted(key, frame)).fit(frame.drop(columns="y"), frame.y)
    revived = pickle.loads(pickle.dumps(model))
    assert (is_regressor if task == "regression" else is_classifier)(revived)

    x = new[["region", "c", "b", "a"]].copy()
    x.loc[0, "region"], x.loc[1, "region"], x.loc[2, "a"] = "unseen", None, np.nan
    predicted = revived.predict(x)
    assert np.array_equal(predicted, model.predict(x))
    if task == "regression":
        assert revived.predict(x[5:6]) == approx(predicted[5:6])
    else:
        assert revived.predict_proba(x).sum(axis=1) == approx(1)
        assert list(revived.classes_[revived.predict_proba(x).argmax(axis=1)]) == list(predicted)
    guessing = 0 if task == "regression" else new.y.value_counts(normalize=True).max()
    learnt = revived.score(x, new.y) > guessing + 0.1
    assert learnt == (key not in BASELINES)


def test_the_final_fit_is_kept_and_is_the_one_that_was_scored():
    frame = numbers()
    evaluation = contest(frame, models=["ridge", "tree"], holdout=0.3, repeats=1)
    unseen = frame.iloc[evaluation.plan.final.test].drop(columns="y")
    for fits in evaluation.fits.values():
        kept = pickle.loads(pickle.dumps(fits.final.model))
        assert kept.predict(unseen) == approx(fits.final.held_out.values)


def test_the_encoder_applies_what_it_learnt_and_learns_nothing_more():
    training = pd.DataFrame({"n": [1.0, 3.0, 3.0, 5.0], "k": ["x", "x", "y", "z"]})
    new = pd.DataFrame({"k": ["z", "never", "x"], "n": [np.nan, 3 + 2**0.5, 3]})
    encoder = Encoder().fit(training)
    assert encoder.transform(new) == approx(np.array([[0, 0, 1], [1, 0, 0], [0, 0, 0]]))
    with pytest.raises(MkreportError, match="needs the columns 'k'"):
        encoder.transform(new[["n"]])
    with pytest.raises(MkreportError, match="needs numbers in the columns 'n'"):
        encoder.transform(new.assign(n="many"))


def test_only_a_model_that_keeps_to_the_threshold_is_said_to():
    models = {
        "plain": LogisticRegression(),
        "own": FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        "logistic": "logistic",
    }
    described = quick(classes(), models=models, repeats=1).results.models
    assert [described[key].threshold for key in models] == [0.5, None, 0.5]


def refuse_new_pairs(frame):
    if not np.allclose(frame.twice, 2 * frame.a):
        raise ValueError("twice must be twice a")
    return frame


def test_importance_that_cannot_be_measured_says_why():
    frame = numbers()[["a", "b", "y"]].assign(twice=lambda f: 2 * f.a)
    fussy = make_pipeline(FunctionTransformer(refuse_new_pairs), Ridge())
    drivers = quick(frame, models={"fussy": fussy}, repeats=1, show_rows=True).results.drivers
    assert drivers.importance is None
    assert drivers.importance_failure == "ValueError: twice must be twice a"


class NeedsMemory(Ridge):
    def fit(self, x, y):
        if get_config()["working_memory"] != 77:
            raise RuntimeError("the caller's settings were lost")
        return super().fit(x, y)


def test_scikit_learns_settings_reach_the_worker_threads():
    with config_context(working_memory=77):
        results = quick(numbers(), models={"m": NeedsMemory()}, repeats=1, jobs=2).results
    assert results.models["m"].failure is None


def test_a_caller_who_wants_frames_from_transformers_gets_the_same_scores():
    plain = quick(numbers(), repeats=1).results.scores
    with config_context(transform_output="pandas"):
        assert quick(numbers(), repeats=1, jobs=2).results.scores == plain
