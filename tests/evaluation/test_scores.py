import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import KFold, RepeatedKFold

from mkreport import MkreportError
from mkreport.models.estimators.linear import lasso_alpha
from mkreport.models.estimators.ridge import ridge_alpha
from mkreport.stats.intervals import wilson
from mkreport.stats.significance import holm
from tests.support import classes, logistic_regression, numbers, quick


def test_cv_score_interval_and_paired_test_by_hand():
    frame = numbers(100, noise=4).drop(columns="region")
    x, y = frame[["a", "b", "c"]].to_numpy(), frame.y.to_numpy()
    own, guess = [], []
    for train, test in RepeatedKFold(n_splits=5, n_repeats=3, random_state=0).split(x):
        own.append(
            np.mean((LinearRegression().fit(x[train], y[train]).predict(x[test]) - y[test]) ** 2)
        )
        guess.append(np.mean((y[train].mean() - y[test]) ** 2))
    rmse, baseline = (np.sqrt(np.reshape(v, (3, 5)).mean(axis=1)).mean() for v in (own, guess))
    factor = np.sqrt(1 / 15 + 1 / 4)
    margin = stats.t.ppf(0.975, 14) * np.std(own, ddof=1) * factor
    results = quick(frame).results
    score = results.score("ols", "rmse")
    widening = np.exp(margin / rmse**2)
    assert (score.value, score.low**2) == approx((rmse, rmse**2 / widening))
    # The bootstrap may raise the upper end.
    assert 1 - 1e-9 <= score.high**2 / (rmse**2 * widening) < 1.2
    statistic = (baseline**2 - rmse**2) / (np.std(np.subtract(guess, own), ddof=1) * factor)
    assert results.comparison.shortfalls["baseline"].p_value == approx(
        2 * stats.t.sf(statistic, 14)
    )


def test_a_brier_interval_allows_for_the_luck_of_the_class_shares():
    frame = numbers(1000).assign(y=lambda f: (f.index < 150) * 1)
    score = quick(frame).results.score("baseline", "brier")
    shares = np.array(stats.binomtest(150, 1000).proportion_ci())
    assert (score.low, score.high) == approx(tuple(shares * (1 - shares)), abs=0.006)


def test_time_order_tests_ten_consecutive_blocks():
    frame = numbers(noise=3).assign(t=np.arange(200), p=lambda f: 20 + f.a, q=lambda f: 20 - f.b)
    comparison = quick(frame, predictions=["p", "q"], time="t").results.comparison
    blocks = [((frame.y - frame[n]) ** 2).to_numpy().reshape(10, 20).mean(axis=1) for n in "pq"]
    assert comparison.shortfalls["q"].p_value == approx(stats.ttest_rel(*blocks).pvalue)


def test_groups_widen_a_bootstrap_interval():
    frame = pd.concat([numbers(150).assign(g=range(150), p=20.0)] * 9)
    by_row, by_group = (
        quick(frame, predictions="p", group=g).results.score("p", "mae") for g in (None, "g")
    )
    assert (by_group.high - by_group.low) / (by_row.high - by_row.low) == approx(3, rel=0.15)


@pytest.mark.parametrize(("hits", "trials"), [(0, 20), (99, 100), (100, 100), (37, 90)])
def test_wilson_is_scipys(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert wilson(hits / trials, trials) == approx(tuple(expected), abs=1e-12)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


def test_perfect_accuracy_still_has_an_interval():
    frame = classes(100).assign(p=lambda f: f.y)
    score = quick(frame, predictions="p").results.score("p", "accuracy")
    assert (score.value, score.low, score.high) == approx((1, 0.963, 1), abs=5e-4)


def test_undefined_scores_carry_a_reason():
    frame = numbers().assign(y=lambda f: f.y.mask(f.c > 1, 0))
    scores = quick(frame, models=["ols", "tree"], repeats=1).results.scores
    assert scores["ols"]["cv"]["mape"].model_dump() == {"value": None, "reason": "zero_target"}
    assert scores["ols"]["cv"]["adjusted_r2"].reason == "in_sample_linear_only"
    assert scores["tree"]["train"]["adjusted_r2"].reason == "in_sample_linear_only"
    with pytest.raises(MkreportError, match=r"mape cannot rank.*some targets are zero"):
        quick(frame, metric="mape")


def test_the_earlier_of_tied_models_is_recommended_only_if_it_keeps_the_gain():
    generator = np.random.default_rng(0)
    frame = numbers().assign(good=lambda f: f.y + generator.normal(size=200))
    frame["close"] = frame.good + generator.normal(size=200) / 5
    frame["erratic"] = frame.good.mask(frame.index < 2, frame.y + 4.8)
    for first, recommended in (("close", "close"), ("erratic", "good")):
        comparison = quick(frame, predictions=[first, "good"]).results.comparison
        assert (comparison.best, comparison.tied) == ("good", (first,))
        assert comparison.recommended == recommended


def test_a_model_with_a_wild_error_is_unstable_and_not_tied():
    frame = numbers().assign(good=lambda f: f.y + np.random.default_rng(0).normal(size=200))
    frame["wild"] = frame.good.mask(frame.index == 0, frame.y + 40)
    comparison = quick(frame, predictions=["wild", "good"]).results.comparison
    assert comparison.shortfalls["wild"].p_value > 0.05
    assert (comparison.tied, comparison.unstable, comparison.recommended) == ((), ("wild",), "good")


def test_tuned_penalties_match_scikit_learns_search():
    frame = numbers(100, noise=4)
    x, y = np.asfortranarray(frame[["a", "b", "c"]]), frame.y.to_numpy()
    folds = list(KFold(5).split(x))
    assert lasso_alpha(x, y, folds) == approx(LassoCV(alphas=40, cv=folds).fit(x, y).alpha_)
    alphas = 100 * x.var(axis=0).mean() * np.geomspace(1e2, 1e-6, 40)
    search = RidgeCV(alphas, cv=folds, scoring="neg_mean_squared_error").fit(x, y)
    assert ridge_alpha(x, y, folds) == approx(search.alpha_)


def test_coefficients_are_in_real_units_with_robust_intervals():
    frame = numbers().assign(a=lambda f: 1000 * f.a + 50)
    found = quick(frame).results.drivers.coefficients
    x = np.column_stack(
        [np.ones(200)]
        + [frame[t.column] == t.level.label if t.level else frame[t.column] for t in found.terms]
    )
    inverse = np.linalg.inv(x.T @ x)
    expected = inverse @ x.T @ frame.y
    assert [*found.intercepts, *(t.values[0] for t in found.terms)] == approx(list(expected))
    residuals = (frame.y - x @ expected).to_numpy() / (1 - np.diag(x @ inverse @ x.T))
    errors = np.sqrt(np.diag(inverse @ (x.T * residuals**2) @ x @ inverse))[1:]
    assert [t.high - t.values[0] for t in found.terms] == approx(
        list(errors * stats.t.ppf(0.975, 194))
    )


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_logistic_coefficients_point_at_the_positive_class(positive):
    frame = classes()[["a", "y"]]
    term = quick(frame, positive=positive).results.drivers.coefficients.terms[0]
    scaled = (frame[["a"]] - frame.a.mean()) / frame.a.std(ddof=0)
    expected = logistic_regression(0).fit(scaled, frame.y == positive).coef_[0, 0]
    assert term.values[0] * term.standard_deviation == approx(expected, rel=1e-3)


def test_importance_is_by_original_column_and_matches_theory():
    importance = quick(numbers(1000), metric="mse").results.drivers.importance
    # Shuffling a term adds twice its variance to the squared error.
    expected = {"a": 8, "b": 2, "region": 2 * 1.5**2 * 2 / 9, "c": 0}
    assert {c.column: c.mean for c in importance.columns} == approx(expected, rel=0.15, abs=0.05)


def test_classes_keep_their_own_counts():
    frame = classes(300, labels=(1, 2, 10), cuts=(18, 22))
    results = quick(frame).results
    counts = frame.y.value_counts().sort_index()
    assert results.data.classes == ("1", "2", "10")
    assert [(c.label, c.rows) for c in results.fit.classes] == [
        (str(k), n) for k, n in counts.items()
    ]
    assert [sum(line) for line in results.fit.confusion] == list(counts)


@pytest.mark.parametrize(
    "frame", [numbers(), classes(cuts=(23,), noise=2), classes(labels="pqr", cuts=(19, 21))]
)
def test_the_worked_example_agrees_with_scikit_learn_and_the_score_table(frame):
    results = quick(frame).results
    assert len(results.worked.results) >= 8
    for key, result in results.worked.results.items():
        assert result.from_totals == approx(result.scikit_learn)
        assert result.from_totals == approx(results.score(results.examined, key, "train").value)


def test_the_tests_on_residuals_are_scipys():
    frame = numbers().assign(p=lambda f: 20.5 + 2 * f.a)
    fit, errors = quick(frame, predictions="p").results.fit, frame.y - frame.p
    assert fit.mean_residual_p_value == approx(stats.ttest_1samp(errors, 0).pvalue)
    expected = stats.spearmanr(frame.p, errors.abs())
    assert (fit.growth.correlation, fit.growth.p_value) == approx(tuple(expected))


def test_a_drifting_targets_intervals_hold_no_impossible_r2():
    frame = numbers(500).assign(day=np.arange(500))
    frame["y"] += 12 * np.sin(frame.day / 45) + frame.day / 30
    results = quick(frame, time="day", holdout=0.2).results
    assert results.score("baseline", "r2", "test").high <= 0
    for stage in ("cv", "test"):
        r2, mse = (results.score("ols", key, stage) for key in ("r2", "mse"))
        assert mse.low > mse.value / 10 and 1 - r2.high > (1 - r2.value) / 10
