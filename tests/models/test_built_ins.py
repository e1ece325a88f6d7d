"""What each of the tuned models must do, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.linalg import sqrtm
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics.pairwise import pairwise_distances, pairwise_kernels
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.preprocessing import StandardScaler

from mkreport import MkreportError, analyze
from mkreport.catalog import BUILT_INS, Budget
from mkreport.evaluation.candidates import default_set
from mkreport.models.estimators.basis import AdditiveClassifier, AdditiveRegressor, KernelRegressor
from mkreport.models.estimators.ensembles import BoostingRegressor, boosting_settings
from mkreport.models.estimators.linear import LogLinear, TunedPenalty
from mkreport.models.estimators.ridge import best_ridge, ridge_alpha
from mkreport.plan.validation import Groups, TimeOrder, Validation
from mkreport.reading.column import Column
from tests.prose import without_drawings
from tests.support import classes, contest, numbers, quick, read, visible_text


def normal(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


@pytest.mark.parametrize("width", [6, 60])
def test_leaving_each_row_out_equals_refitting_without_it(width):
    x = normal(40, width)
    y = x[:, 0] + normal(40, 1, 1)[:, 0]
    fit = best_ridge(x, y[:, None], Validation(rows=len(y)))
    refitted = cross_val_predict(Ridge(fit.penalty), x, y, cv=LeaveOneOut())
    assert fit.unseen[:, 0] == approx(refitted)
    assert fit.coef[:, 0] == approx(Ridge(fit.penalty).fit(x, y).coef_)


def test_a_penalty_is_not_tuned_on_a_rows_own_group():
    """Each group has its own level and its own indicator, which tells nothing of a new group."""
    groups = np.repeat(np.arange(20), 8)
    y = 3 * normal(20, 1)[groups] + 0.1 * normal(160, 1, 1)
    basis = np.eye(20)[groups]
    by_rows = best_ridge(basis, y, Validation(rows=len(y)))
    by_groups = best_ridge(basis, y, Groups(rows=len(y), units=Column("g", groups)))
    assert by_rows.error < 0.1 < 3 < by_groups.error


def test_ridge_is_tuned_alike_with_more_columns_than_rows():
    x = normal(30, 50)
    y = x[:, :5].sum(axis=1)
    folds = Validation(rows=len(y)).inner_folds
    alphas = len(x) * x.var(axis=0).mean() * np.geomspace(1e2, 1e-6, 40)
    errors = [np.mean((cross_val_predict(Ridge(a), x, y, cv=folds) - y) ** 2) for a in alphas]
    assert ridge_alpha(x, y, folds) == approx(alphas[np.argmin(errors)])


@pytest.mark.parametrize(("rows", "width"), [(60, 8), (30, 50)])
def test_the_lassos_penalty_is_the_best_on_the_validations_own_folds(rows, width):
    x, groups = normal(rows, width), Column("g", np.arange(rows) // 3)
    y = 2 * x[:, :3].sum(axis=1) + 2 * normal(rows, 1, 1)[:, 0]
    validation = Groups(rows=rows, units=groups)
    highest = np.abs(x.T @ (y - y.mean())).max() / rows
    grid = {"alpha": highest * np.geomspace(1, 1e-3, 40)[:25]}
    search = GridSearchCV(
        Lasso(), grid, scoring="neg_mean_squared_error", cv=validation.inner_folds
    )
    assert TunedPenalty(Lasso()).fit(x, y, validation=validation).tuned_ == approx(
        search.fit(x, y).best_params_
    )


def test_the_kernel_model_is_ridge_on_the_nystroem_features_of_its_centres():
    x, new = normal(80, 2), normal(20, 2, 1)
    y = np.sin(2 * x[:, 0]) * x[:, 1] + 0.1 * normal(80, 1, 2)[:, 0]
    model = KernelRegressor().fit(x, y)
    basis, metric = model.basis_, model.tuned_["kernel"].replace("gaussian", "rbf")
    points, new_points = (StandardScaler().fit(x).transform(z) * basis.stretch for z in (x, new))
    among, seen, unseen = (
        pairwise_kernels(each, basis.centres, metric, gamma=basis.gamma)
        for each in (basis.centres, points, new_points)
    )
    root = np.linalg.inv(sqrtm(among + 1e-7 * np.eye(len(among))))
    exact = Ridge(model.tuned_["alpha"]).fit(seen @ root, y)
    assert model.predict(new) == approx(exact.predict(unseen @ root), abs=0.01)
    assert pairwise_distances(points, basis.centres).min() > 1e-4


def test_the_additive_model_finds_curves_and_has_no_interaction():
    x, new = np.split(np.random.default_rng(0).uniform(-2, 2, (800, 2)), [600])
    truth = lambda x: x[:, 0] ** 2 + np.sin(2 * x[:, 1])  # noqa: E731
    model = AdditiveRegressor().fit(x, truth(x) + 0.3 * normal(600, 1, 2)[:, 0])
    assert np.abs(model.predict(new) - truth(new)).mean() < 0.1
    a, b, c, d = model.predict(np.array([[-1, -1], [-1, 1], [1, -1], [1, 1.0]]))
    assert a - b == approx(c - d)


def test_scaled_scores_give_the_probabilities_of_a_rare_class():
    x, new = normal(6000, 3), normal(4000, 3, 1)
    y = (np.random.default_rng(2).random(6000) < expit(x[:, 0] - 3.5)) * 1
    given = AdditiveClassifier().fit(x, y).predict_proba(new)[:, 1]
    true = expit(new[:, 0] - 3.5)
    assert given.mean() == approx(true.mean(), rel=0.15)
    assert np.corrcoef(given, true)[0, 1] > 0.85


def test_smearing_gives_the_mean_and_not_the_median():
    x = normal(5000, 1)
    y = np.exp(1 + 0.5 * x[:, 0] + 0.8 * normal(5000, 1, 1)[:, 0])
    model = LogLinear().fit(x, y)
    assert model.predict(np.zeros((1, 1)))[0] == approx(np.exp(1 + 0.8**2 / 2), rel=0.05)
    assert model.predict(np.array([[1e4]]))[0] == approx(y.max())


def test_the_log_linear_model_is_offered_for_a_skewed_positive_target_alone():
    def offered(frame):
        return "log_linear" in default_set(read(frame), np.arange(len(frame))).keys

    skewed = numbers().assign(y=lambda f: np.exp(f.y / 3))
    shifted = skewed.assign(y=skewed.y - 500)
    assert (offered(skewed), offered(numbers()), offered(shifted)) == (True, False, False)
    with pytest.raises(MkreportError, match="logarithm of the target, but 'y' goes down to -"):
        quick(numbers().assign(y=lambda f: f.a), models=["log_linear"])


class Watched(HistGradientBoostingRegressor):
    seen = ()

    def fit(self, X, y, sample_weight=None, **validation):
        Watched.seen += ((X[:, 0], validation.get("X_val")),)
        return super().fit(X, y, sample_weight, **validation)


@pytest.mark.parametrize("structure", ["groups", "times"])
def test_boosting_stops_on_rows_that_respect_the_structure_then_refits_on_all(structure):
    marks = np.repeat(np.arange(30.0), 5)
    x = np.column_stack([marks, normal(150, 1)])
    Watched.seen = ()
    BoostingRegressor(Watched(early_stopping=False)).fit(
        x,
        x[:, 1],
        None,
        {"groups": Groups, "times": TimeOrder}[structure](rows=150, units=Column("m", marks)),
    )
    (fitted, scored), (refitted, none) = Watched.seen
    assert not set(fitted) & set(scored[:, 0])
    assert structure == "groups" or fitted.max() < scored[:, 0].min()
    assert (len(refitted), none) == (150, None)


def test_boosting_stops_sooner_on_noise_and_keeps_a_given_number_of_rounds():
    def described(frame, **params):
        models = {"boosting": {"params": params}}
        return contest(frame, models=models, folds=2, repeats=1).fits["boosting"].final.model

    clear, noisy = (described(numbers(noise=noise)).estimator_ for noise in (0.01, 30))
    assert clear.tuned_["max_iter"] > 3 * noisy.tuned_["max_iter"]
    given = described(numbers(), max_iter=7, max_leaf_nodes=3).estimator_
    booster = given.estimator_.estimator_
    assert (given.tuned_, booster.n_iter_, booster.max_leaf_nodes) == ({}, 7, 3)


def test_boostings_settings_have_no_cliff():
    for rows in np.geomspace(100, 2e6, 300).astype(int):
        one, next_ = (boosting_settings(n, 20, 1) for n in (rows, int(rows * 1.03)))
        assert all(
            abs(one[k] - next_[k]) <= max(0.06 * one[k], isinstance(one[k], int)) for k in one
        )


def test_a_missing_value_carries_signal():
    frame = classes(400, noise=30).assign(income=lambda f: f.c.mask((f.y == "yes") & (f.a > -0.5)))
    report = quick(frame[["income", "b", "y"]], models=["logistic", "tree"], repeats=1)
    assert report.results.score("logistic", "roc_auc").value > 0.78
    assert "income is missing" in visible_text(without_drawings(report))


def test_the_last_value_repeats_the_latest_moment_before_each_block():
    frame = numbers(120).assign(week=np.arange(120) // 4)
    evaluation = contest(frame, models=["ols"], time="week")
    outcomes = evaluation.fits["last_value"].rounds[0]
    for split, outcome in zip(evaluation.plan.rounds[0], outcomes, strict=True):
        assert outcome.held_out.values == approx(frame.y[split.test[0] - 4 : split.test[0]].mean())
    with pytest.raises(MkreportError, match="--time adds by itself"):
        quick(frame, models=["ols", "last_value"])


def test_a_forests_alpha_is_in_the_targets_units():
    frame = numbers()[["a", "b", "y"]].assign(y=lambda f: 1000 * f.y)
    params = {"ccp_alpha": 2e5, "n_estimators": 5}
    evaluation = contest(frame, models={"forest": {"params": params}}, folds=2, repeats=1)
    theirs = RandomForestRegressor(min_samples_leaf=2, random_state=0, **params)
    x = frame[["a", "b"]]
    assert evaluation.fits["forest"].final.model.predict(x) == approx(
        theirs.fit(x, frame.y).predict(x)
    )


def within(monkeypatch, **budgets):
    for key, entry in BUILT_INS.items():
        if key != "baseline":
            changed = {"default": key in budgets, "budget": budgets.get(key, Budget())}
            monkeypatch.setitem(BUILT_INS, key, type(entry)(**vars(entry) | changed))


@pytest.mark.slow
def test_what_is_sampled_screened_or_left_out_is_said_and_every_row_is_scored(monkeypatch):
    within(monkeypatch, tree=Budget(150), additive=Budget(None, 12), kernel=Budget(most_rows=100))
    noise = pd.DataFrame(normal(300, 30, 5)).add_prefix("noise")
    frame = pd.concat([numbers(300), noise], axis=1)
    report = analyze(frame, target="y", repeats=1)
    results = report.results
    assert (results.protocol.cv_rows, results.protocol.left_out) == (300, {"kernel": "rows"})
    assert (results.models["tree"].sampled_rows, results.pruning.rows) == (150, 150)
    assert results.score("additive", "r2").value > 0.7
    text = visible_text(without_drawings(report))
    assert "fitted on a random 150 of the training rows" in text
    assert "only the columns most related to the target" in text
    assert "Kernel model Left out, as it is slow on a table with this many rows" in text
    named = analyze(frame, target="y", repeats=1, models=["tree", "additive"]).results
    assert {(m.sampled_rows, m.screened_columns) for m in named.models.values()} == {(None, None)}


def test_columns_are_screened_inside_each_split(monkeypatch):
    """Screening all rows first would find a signal in 400 columns of noise."""
    within(monkeypatch, additive=Budget(None, 20))
    frame = pd.DataFrame(normal(80, 400)).add_prefix("x").assign(y=normal(80, 1, 1))
    assert analyze(frame, target="y", repeats=1).results.score("additive", "r2").value < 0.03


# From scikit-learn 1.8 until it is removed in 1.10, `penalty` itself brings warnings.
@pytest.mark.filterwarnings("ignore:.*penalty")
@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_a_stored_specs_logistic_penalty_means_the_same_in_every_scikit_learn(penalty):
    frame = classes(400, noise=3)[["a", "b", "c", "y"]]
    params = {"C": 0.05, "penalty": penalty, "solver": "saga", "tol": 1e-9}
    report = quick(frame, models={"logistic": {"params": params}}, positive="yes", repeats=1)
    found = report.results.drivers.coefficients
    x = frame[[term.column for term in found.terms]].to_numpy()
    weights = np.array([term.values[0] for term in found.terms])
    errors = (frame.y == "yes").to_numpy() - expit(found.intercepts[0] + x @ weights)
    # At the optimum, the likelihood pulls on each standardised weight as hard as the penalty does.
    pull, weights = 0.05 * errors @ x / x.std(axis=0), weights * x.std(axis=0)
    kept = weights != 0
    assert kept.tolist() == [True, True, penalty == "l2"]
    assert pull[kept] == approx((weights if penalty == "l2" else np.sign(weights))[kept], abs=1e-4)
    assert (found.penalised, found.terms[0].low is None) == (True, penalty == "l1")
