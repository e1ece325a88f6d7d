"""The GLM, the coefficient table and the relativities, held to statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.sparse import csr_array
from scipy.stats import t
from sklearn.metrics import mean_poisson_deviance, mean_squared_error
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mkreport.models.estimators.tree import (
    PrunedPoissonTree,
    PrunedTreeClassifier,
    PrunedTreeRegressor,
)
from mkreport.plan.validation import Validation
from mkreport.stats.glm import BINOMIAL, GAUSSIAN, POISSON, fit_glm
from tests.figures import drawn
from tests.support import classes, counts, numbers, quick, visible_text

FEATURES = ["a", "b", "region"]
WEIGHTS = 100 ** np.random.default_rng(5).random(600)


def rated(frame, **options):
    settings = {"exposure": "years", "features": FEATURES, "models": ["poisson"], "repeats": 1}
    return quick(frame, **settings | options)


def design(frame, terms):
    columns = [frame[t.column] == t.level.label if t.level else frame[t.column] for t in terms]
    return sm.add_constant(np.column_stack(columns) * 1.0)


def hc3(fit, weights=1):
    """Standard errors from statsmodels' own scores, information and leverages."""
    leverage = np.asarray(fit.get_influence().hat_matrix_diag)
    scores = (
        fit.model.exog
        * (weights * (fit.model.endog - np.asarray(fit.mu)) / (1 - leverage))[:, None]
    )
    bread = np.asarray(fit.normalized_cov_params)
    return np.sqrt(np.diag(bread @ scores.T @ scores @ bread))


def poisson_margins(fit):
    quasi = fit.bse * np.sqrt(fit.pearson_chi2 / fit.df_resid)
    return t.ppf(0.975, fit.df_resid) * np.maximum(quasi, hc3(fit))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("family", "theirs", "target"),
    [
        (GAUSSIAN, sm.families.Gaussian(), numbers(600).y),
        (BINOMIAL, sm.families.Binomial(), classes(600, noise=3).y == "yes"),
        (POISSON, sm.families.Poisson(), counts().y),
    ],
)
def test_a_weighted_fit_and_its_sandwich_are_those_of_statsmodels(family, theirs, target, sparse):
    x, y = numbers(600)[["a", "b"]].to_numpy(), target.to_numpy() * 1.0
    expected = sm.GLM(y, sm.add_constant(x), theirs, var_weights=WEIGHTS).fit(tol=1e-12)
    fit = fit_glm(family, csr_array(x) if sparse else x, y, WEIGHTS)
    assert fit.coefficients == approx(expected.params)
    sandwich = t.ppf(0.975, 597) * hc3(expected, WEIGHTS)
    if family is POISSON:
        assert np.all(fit.margins() >= sandwich * (1 - 1e-6))
    else:
        assert fit.margins() == approx(sandwich, rel=1e-5)


def test_there_is_no_fit_where_a_column_separates_or_repeats():
    x, ones = np.arange(40.0)[:, None], np.ones(40)
    assert fit_glm(BINOMIAL, x, (x[:, 0] > 20) * 1.0, ones) is None
    assert fit_glm(POISSON, (x > 20) * 1.0, (x[:, 0] <= 20) * 2.0, ones) is None
    assert fit_glm(GAUSSIAN, np.hstack([x, 2 * x]), x[:, 0], ones) is None
    assert fit_glm(BINOMIAL, x, (x[:, 0] > 20) * 1.0, ones, penalty=1) is not None


@pytest.mark.parametrize("model", ["ols", "ridge"])
def test_weighted_coefficients_have_hc3_errors_and_no_penalty(model):
    frame = numbers(600).assign(w=WEIGHTS)
    found = quick(frame, weight="w", models=[model], repeats=1).results.drivers.coefficients
    theirs = sm.WLS(frame.y, design(frame, found.terms), WEIGHTS).fit(cov_type="HC3", use_t=True)
    expected = np.column_stack([theirs.params, theirs.conf_int()])
    assert np.array([(*t.values, t.low, t.high) for t in found.terms]) == approx(expected[1:])
    assert found.intercepts == approx((expected[0, 0],))
    assert (found.penalised, found.refitted) == (False, model == "ridge")


def test_grouped_rows_get_cluster_robust_errors_if_the_groups_are_many():
    frame, groups = numbers(600), np.arange(600) // 10
    frame = frame.assign(
        g=groups,
        a=frame.a[groups].to_numpy(),
        y=frame.y - 2 * frame.a + (2 * frame.a + frame.c)[groups].to_numpy(),
    )
    terms = quick(
        frame, group="g", features=["a", "b"], repeats=1
    ).results.drivers.coefficients.terms
    theirs = sm.OLS(frame.y, design(frame, terms)).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    assert terms[0].high - terms[0].low == approx(np.ptp(theirs.conf_int().iloc[1]), rel=0.02)
    few = quick(frame.eval("g = g // 4"), group="g", features=["a", "b"], repeats=1)
    assert few.results.drivers.coefficients.terms[0].low is None


def test_the_poisson_model_is_statsmodels_with_exposure():
    frame = counts()
    results = rated(frame).results
    terms = results.drivers.coefficients.terms
    family = sm.families.Poisson()
    theirs = sm.GLM(frame.y, design(frame, terms), family, exposure=frame.years).fit(tol=1e-12)
    assert [term.values[0] for term in terms] == approx(list(theirs.params[1:]))
    assert [term.high - term.values[0] for term in terms] == approx(
        list(poisson_margins(theirs)[1:]), rel=1e-5
    )
    totals, score = results.worked.totals, results.score("poisson", "poisson_deviance", "train")
    assert [totals["deviance"], totals["null_deviance"]] == approx(
        [theirs.deviance, theirs.null_deviance]
    )
    assert score.value == approx(theirs.deviance / frame.years.sum())
    assert results.data.target_mean == approx(frame.y.sum() / frame.years.sum())
    assert results.data.effective_rows == len(frame)
    for key, worked in results.worked.results.items():
        assert worked.from_totals == approx(results.score("poisson", key, "train").value)
        assert worked.scikit_learn in (None, approx(worked.from_totals))


def members(frame, each):
    level, values = each.level, frame[each.column]
    if level.kind == "value":
        return values == level.label
    low, high = (-np.inf if level.above is None else level.above), level.up_to
    return (values > low) & (values <= (np.inf if high is None else high))


def test_relativities_are_a_glm_on_every_level_and_band():
    frame = counts()
    report = rated(frame)
    drivers = report.results.drivers
    for name in FEATURES:
        own = [each for each in drivers.relativities if each.column == name]
        assert sum(members(frame, each) * 1 for each in own).eq(1).all()
        assert [each.exposure for each in own] == approx(
            [frame.years[members(frame, each)].sum() for each in own]
        )
        assert [e.value for e in own if e.is_reference] == [1]
        assert max(own, key=lambda each: each.exposure).is_reference
    others = [each for each in drivers.relativities if not each.is_reference]
    x = sm.add_constant(np.column_stack([members(frame, each) * 1.0 for each in others]))
    theirs = sm.GLM(frame.y, x, sm.families.Poisson(), exposure=frame.years).fit(tol=1e-12)
    margins = np.asarray(poisson_margins(theirs))[:, None] * [0, -1, 1]
    found = [(each.value, each.low, each.high) for each in (drivers.tariff.base_rate, *others)]
    assert np.array(found) == approx(np.exp(theirs.params.to_numpy()[:, None] + margins), rel=1e-5)
    assert drivers.tariff.dispersion == approx(theirs.pearson_chi2 / theirs.df_resid)
    level = next(each for each in others if each.column == "region")
    row = drawn(report.results, "relativities").row(f"region: {level.level.label}")
    assert (row.value, *row.interval) == approx((level.value, level.low, level.high), rel=1e-3)


def test_an_event_in_a_moment_of_exposure_does_not_widen_every_interval():
    frame = counts(2_000, rate=0.1)
    usual = rated(frame).results.drivers.tariff.dispersion
    frame.loc[frame.y.idxmax(), "years"] = 1e-4
    assert rated(frame).results.drivers.tariff.dispersion == approx(usual, rel=0.1)


def test_the_exported_relativities_alone_give_the_actual_total():
    frame = counts()
    lines = rated(frame, features=["region"]).tables["relativities"]
    base, *factors = lines.itertuples()
    rates = base.value * frame.region.map({factor.level: factor.value for factor in factors})
    assert (base.column, rates @ frame.years) == ("(base rate)", approx(frame.y.sum()))


def test_a_level_with_no_event_and_a_column_that_repeats_another_are_said_to_be():
    frame = counts().assign(copy=lambda f: f.region.str.upper() + "!")
    frame.loc[:19, ["region", "copy", "y"]] = ["isle", "ISLE!", 0]
    report = rated(frame, features=["a", "region", "copy"], split="random")
    drivers, text = report.results.drivers, visible_text(report.to_html())
    isle = next(e for e in drivers.relativities if str(e.level.label).startswith(("isle", "ISLE")))
    assert (isle.value, isle.low) == (isle.high, 0) and 0 < isle.high < 1
    assert len(drivers.tariff.left_out) == 1 and "no separate relativities" in text
    assert "which is no price" in text
    assert report.predict(frame.drop(columns="rate")).rate.min() > 0


@pytest.mark.parametrize(
    ("kind", "grower", "target"),
    [
        (PrunedTreeRegressor, DecisionTreeRegressor(), numbers(600).y),
        (PrunedPoissonTree, DecisionTreeRegressor(criterion="poisson"), counts().y * 1.0),
        (PrunedTreeClassifier, DecisionTreeClassifier(), (classes(600).y == "yes") * 1),
    ],
)
def test_a_weighted_tree_is_pruned_as_scikit_learn_would(kind, grower, target):
    x, y = numbers(600)[["a"]].to_numpy(np.float32), target.to_numpy()
    tree = kind(min_samples_leaf=30, folds=3, full_curve=True).fit(x, y, WEIGHTS)
    grower.set_params(min_samples_leaf=30)
    # scikit-learn's Poisson impurity is half the deviance.
    unit = tree.unit_ / (2 if kind is PrunedPoissonTree else 1)
    assert tree.alphas_ * unit == approx(
        grower.cost_complexity_pruning_path(x, y, WEIGHTS).ccp_alphas
    )
    step, errors = len(tree.alphas_) // 2, []
    grower.set_params(ccp_alpha=tree.alphas_[step] * unit * (1 + 1e-9))
    for fitted, scored in Validation(rows=600, strata=y if y.dtype.kind == "i" else None).folds(3):
        grower.fit(x[fitted], y[fitted], WEIGHTS[fitted])
        is_classes, loss = kind is PrunedTreeClassifier, mean_squared_error
        loss = mean_poisson_deviance if kind is PrunedPoissonTree else loss
        found = grower.predict_proba(x[scored])[:, 1] if is_classes else grower.predict(x[scored])
        errors.append(loss(y[scored], found, sample_weight=WEIGHTS[scored]))
    assert tree.curve_.errors[:, step] * tree.unit_ == approx(errors)
