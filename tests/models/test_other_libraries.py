"""XGBoost, LightGBM and CatBoost, and parameters that speak of columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from xgboost import XGBClassifier, XGBRegressor

from mkreport import MkreportError
from tests.support import classes, contest, numbers

pytestmark = pytest.mark.slow

QUICK = {"folds": 2, "repeats": 1}
FEW = {"n_estimators": 15, "learning_rate": 0.3}


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (3, 7, 9)])
def test_they_learn_the_tables_labels_in_silence_on_one_core(labels, capfd):
    frame = classes(labels=labels, cuts=(20.5,) if len(labels) == 2 else (19.5, 21.5))
    coded = make_column_transformer((OrdinalEncoder(), ["region"]), remainder="passthrough")
    models = {
        "xgb": XGBClassifier(**FEW),
        "piped": make_pipeline(coded, XGBClassifier(**FEW)),
        "lgbm": LGBMClassifier(min_child_samples=5, **FEW),
        "cat": CatBoostClassifier(**FEW),
    }
    evaluation = contest(frame, models=models, **QUICK)
    assert {key: fits.failure for key, fits in evaluation.fits.items() if fits.failure} == {}
    finals = {key: evaluation.fits[key].final.model for key in models}
    for model in finals.values():
        assert np.mean(model.predict(frame.drop(columns="y")) == frame.y) > 0.8
    assert finals["xgb"].estimator_.n_jobs == finals["piped"].estimator_[-1].n_jobs == 1
    assert (
        finals["lgbm"].estimator_.n_jobs == finals["cat"].estimator_.get_param("thread_count") == 1
    )
    assert (capfd.readouterr(), list(Path().iterdir())) == (("", ""), [])
    assert (models["xgb"].n_jobs, models["cat"].get_params()) == (None, FEW)


def test_xgboost_copes_with_a_class_that_a_split_lacks():
    frame = classes(61).assign(y=["a"] * 30 + ["b"] + ["c"] * 30)
    evaluation = contest(
        frame, models={"m": XGBClassifier(n_estimators=2)}, stratify=False, **QUICK
    )
    assert evaluation.fits["m"].failure is None


def test_a_users_own_setting_stands():
    model = LGBMRegressor(num_threads=2, verbosity=-1, **FEW)
    fitted = contest(numbers(), models={"m": model}, **QUICK).fits["m"].final.model.estimator_
    assert (fitted.n_jobs, fitted.get_params()["num_threads"]) == (None, 2)


AGAINST_THE_DATA = {"b": 1}


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "boosting", "params": {"monotonic_cst": {"B": 1}}},
        {"kind": "forest", "params": {"monotonic_cst": AGAINST_THE_DATA, "n_estimators": 5}},
        HistGradientBoostingRegressor(monotonic_cst=AGAINST_THE_DATA, max_iter=20),
        XGBRegressor(monotone_constraints=AGAINST_THE_DATA, **FEW),
        LGBMRegressor(monotone_constraints=AGAINST_THE_DATA, **FEW),
        CatBoostRegressor(monotone_constraints=AGAINST_THE_DATA, **FEW),
    ],
    ids=lambda model: model["kind"] if isinstance(model, dict) else type(model).__name__,
)
def test_a_monotone_constraint_follows_its_column_through_the_encoding(model):
    frame = numbers().rename(columns={"region": "area"}).assign(a=lambda f: f.a.mask(f.c > 1))
    fitted = contest(frame, models={"m": model}, **QUICK).fits["m"].final.model
    rows = pd.DataFrame({"area": "west", "a": 0.0, "b": 0.0, "c": 0.0}, index=range(30))
    sweep = np.linspace(-2, 2, 30)
    assert np.diff(fitted.predict(rows.assign(b=sweep))).min() > -1e-6
    assert np.ptp(fitted.predict(rows.assign(a=sweep))) > 2


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_built_ins_constraint_is_on_the_positive_class(positive):
    models = {"boosting": {"params": {"monotonic_cst": {"a": 1}, "max_iter": 20}}}
    frame = classes()[["a", "b", "y"]]
    fitted = contest(frame, models=models, positive=positive, **QUICK).fits["boosting"].final.model
    given = fitted.predict_proba(pd.DataFrame({"a": np.linspace(-2, 2, 30), "b": 0.0}))
    assert np.diff(given[:, list(fitted.classes_).index(positive)]).min() >= 0


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"monotonic_cst": [1, 0, 0, 0]}, r"by position \(monotonic_cst\).*Give it by name"),
        ({"interaction_cst": [[0, 1]]}, r"by position \(interaction_cst\)"),
        ({"monotonic_cst": {"region": 1}}, "'region', which is not a feature that holds numbers"),
        ({"monotonic_cst": {"a": 2}}, "Give 1 for rising"),
    ],
)
def test_a_constraint_that_would_change_its_meaning_is_refused(params, message):
    with pytest.raises(MkreportError, match=message):
        contest(numbers(), models={"boosting": {"params": params}})
