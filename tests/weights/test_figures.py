"""Weighted figures against independent answers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import t as student
from sklearn import metrics as sk

from mkreport.metrics import METRICS
from mkreport.reading.column import Column
from mkreport.sections.stability.drift import compare_column, distribution_of
from mkreport.stats.intervals import Units, rate_of, wilson
from mkreport.stats.significance import design_effect
from mkreport.stats.summaries import drawn_by_weight, quantiles, with_mean_one
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Predictions
from tests.benchmarks.weights import survey
from tests.support import quick, task_of


def weights_of(generator, rows):
    """They vary a hundredfold, and a tenth are 0."""
    return with_mean_one(100 ** generator.random(rows) * (generator.random(rows) > 0.1))


@pytest.mark.parametrize("seed", range(3))
def test_scores_of_numbers_are_those_of_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    actual, noise = generator.lognormal(size=(2, 90))
    w = weights_of(generator, 90)
    scored = Predictions(task_of(), actual, actual + noise - 1, weights=w)
    theirs = {
        "r2": sk.r2_score,
        "explained_variance": sk.explained_variance_score,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "medae": sk.median_absolute_error,
        "mape": sk.mean_absolute_percentage_error,
    }
    for key, score in theirs.items():
        assert METRICS[key].value(scored) == approx(
            score(actual, scored.predicted, sample_weight=w)
        ), key


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_scores_of_classes_are_those_of_scikit_learn(seed, count):
    generator = np.random.default_rng(seed)
    chances = generator.dirichlet(np.ones(count), 120).round(1) + 0.01
    chances /= chances.sum(axis=1, keepdims=True)
    actual = (generator.random((120, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    w, labels = weights_of(generator, 120), chances.argmax(axis=1)
    scored = Predictions(task_of(count), actual, labels, chances, weights=w)
    how = {"sample_weight": w, "average": "binary" if count == 2 else "macro"}
    members = (actual == 1, chances[:, 1]) if count == 2 else (np.eye(3)[actual], chances)
    theirs = {
        "accuracy": sk.accuracy_score(actual, labels, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(actual, labels, sample_weight=w),
        "precision": sk.precision_score(actual, labels, **how),
        "recall": sk.recall_score(actual, labels, **how),
        "f1": sk.f1_score(actual, labels, **how),
        "roc_auc": sk.roc_auc_score(*members, sample_weight=w),
        "average_precision": sk.average_precision_score(*members, sample_weight=w),
        "log_loss": sk.log_loss(actual, chances, sample_weight=w),
        "brier": sk.brier_score_loss(actual, chances, sample_weight=w),
    }
    assert {key: METRICS[key].value(scored) for key in theirs} == approx(theirs)


def test_a_rate_is_as_uncertain_as_kishs_size_says_and_more_if_the_heavy_rows_are_unusual():
    w, hits = np.tile([1.0, 1, 3, 3], 2_000), np.tile([True, False], 4_000)
    rate = rate_of(hits, np.full(8_000, True), None, w)
    assert (rate.low, rate.high) == approx(wilson(0.5, 6_400), abs=1e-5)
    generator = np.random.default_rng(0)
    w = np.where(np.arange(400) < 20, 10.0, 1.0)
    draws = generator.normal(size=(2_000, 400)) * np.where(w > 1, 5, 1)
    spread = np.average(draws**2, weights=np.broadcast_to(w, draws.shape))
    true_effect = np.var(draws @ w / w.sum()) / (spread / 400)
    found = np.mean([design_effect(values, None, w) for values in draws[:200]])
    assert found == approx(true_effect, rel=0.1)


def test_quantiles_and_draws_follow_the_weights():
    generator = np.random.default_rng(0)
    values, w = generator.normal(size=4_000), weights_of(generator, 4_000)
    expected = np.quantile(values, [0.05, 0.5, 0.9], weights=w, method="inverted_cdf")
    assert quantiles(values, [0.05, 0.5, 0.9], w) == approx(expected, abs=0.01)
    assert np.abs(np.bincount(drawn_by_weight(w, 4_000, generator), minlength=4_000) - w).max() < 1


def test_a_capacity_is_a_share_of_the_weight():
    flags = DecisionRule(None, most_share=0.5).flags(np.arange(4.0), np.array([1, 1, 1, 3.0]))
    assert flags.tolist() == [False, False, False, True]


@pytest.mark.parametrize("levels", [None, ("low", "high")])
def test_drift_is_that_of_the_population_and_not_of_the_sample(levels):
    def sample(high_share, high_weight):
        high = np.arange(1_000) < 1_000 * high_share
        values = high * 1 if levels else high + np.random.default_rng(0).random(1_000)
        return Column("x", values, levels), np.where(high, high_weight, 1.0)

    column, w = sample(0.5, 1 / 9)
    before = distribution_of(column, weights=w)
    same, same_weights = sample(0.1, 1)
    assert compare_column(before, same, weights=same_weights).psi < 0.01
    moved = compare_column(before, column, weights=np.ones(1_000))
    assert moved.psi > 0.5 and moved.p_value < 1e-6


def test_a_case_control_sample_gives_the_populations_calibration_and_gains():
    generator = np.random.default_rng(0)
    risks = expit(generator.normal(-3.5, 1.2, 100_000))
    people = pd.DataFrame({"p": risks, "y": (generator.random(100_000) < risks) * 1})
    sample = people[(people.y == 1) | (people.index % 20 == 0)]
    results = quick(sample.assign(w=20 - 19 * sample.y), predictions=["p"], weight="w").results
    assert results.judgements.calibration == "sound" and results.judgements.is_imbalanced
    top = people.y[people.p > people.p.quantile(0.9)].mean() / people.y.mean()
    assert results.fit.gains[0].lift == approx(top, rel=0.05)


def test_ranges_and_the_check_of_a_new_list_are_for_the_population():
    people, sample = survey(np.random.default_rng(0), "by the outcome", False, 1_500)
    options = {"features": [*"abc"], "weight": "w", "repeats": 1}
    new = people[:3_000]
    ranges = quick(sample, **options).predict(new[[*"abc"]])
    assert np.mean((ranges.low <= new.y) & (new.y <= ranges.high)) == approx(0.9, abs=0.04)
    people, sample = survey(np.random.default_rng(0), "by a feature", False)
    for listed in (people[[*"abc"]][:1_000], sample.copy()):
        assert not quick(sample, predict=listed, **options).results.prediction.moved
    assert quick(sample, predict=sample.drop(columns="w"), **options).results.prediction.moved


def test_a_few_heavy_rows_widen_the_bootstrap_by_satterthwaites_ratio(monkeypatch):
    errors, weights = np.random.default_rng(0).chisquare(1, 150), np.repeat([100.0, 1], [10, 140])
    units = Units.of([np.arange(150)], None, 0)
    widened = units.margins(errors, weights)
    monkeypatch.setattr("mkreport.stats.intervals.widening_for", lambda weights: 1.0)
    freedom = (weights**2).sum() ** 2 / (weights**4).sum()
    ratio = student.ppf(0.975, freedom) / student.ppf(0.975, 150)
    assert np.allclose(widened, ratio * np.array(units.margins(errors, weights)))
