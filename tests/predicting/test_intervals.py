"""Prediction intervals hold nine values in ten, and agree with the errors in the report."""

import numpy as np
import pandas as pd
import pytest

from mkreport.predict.intervals import PredictionIntervals
from tests.benchmarks.ranges import NOISES, coverage, table, trial, uneven_trial
from tests.support import numbers, quick


@pytest.mark.parametrize("noise", NOISES)
def test_each_third_of_new_rows_is_covered(noise):
    assert trial(np.random.default_rng(0), 2_000, noise)[:3] == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("rows", [40, 100, 400])
def test_a_small_table_covers_its_highest_predictions_too(rows):
    generator = np.random.default_rng(0)

    def drawn(count):
        frame = table(generator, count, "lognormal")
        return frame.y.to_numpy(), np.exp((10 + 60 * frame.a + 30 * frame.b) / 25).to_numpy()

    (actual, predicted), shares = drawn(5_000), []
    for _ in range(60):
        low, high = PredictionIntervals.learnt(*drawn(rows), rows).around(predicted)
        found = pd.DataFrame({"predicted": predicted, "low": low, "high": high})
        shares.append(coverage(actual, found))
    assert np.mean(shares, axis=0) == pytest.approx(0.9, abs=0.04)


def test_predictions_that_barely_differ_do_not_stretch_a_range():
    generator = np.random.default_rng(0)
    predicted = np.repeat([5.0, 5.001], 100)
    errors = generator.normal(size=200) * np.repeat([1, 1.2], 100)
    low, high = PredictionIntervals.learnt(predicted + errors, predicted, 200).around(
        np.array([5.0, 9.0])
    )
    assert high[1] - low[1] < 4 * (high[0] - low[0])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("signal", [0, 1.5])
def test_a_pile_of_values_at_one_end_is_not_just_missed(signal, sign):
    """Such as claims, many of which are zero. With no signal, each fold predicts its own mean."""
    generator = np.random.default_rng(0)

    def drawn(rows):
        chance = 1 / (1 + np.exp(-signal * generator.normal(size=rows)))
        actual = (generator.random(rows) < chance) * generator.lognormal(size=rows)
        return sign * actual, sign * (1.65 * chance + generator.integers(5, size=rows) / 50)

    (actual, predicted), shares = drawn(5_000), []
    for _ in range(20):
        low, high = PredictionIntervals.learnt(*drawn(500), 500).around(predicted)
        found = pd.DataFrame({"predicted": predicted, "low": low, "high": high})
        shares.append(coverage(actual, found)[:3])
    assert np.mean(shares, axis=0) == pytest.approx(0.9, abs=0.03)


def test_a_target_that_is_never_negative_has_no_negative_range():
    frame = numbers().assign(y=lambda f: (f.y - 19).clip(lower=0))
    found = quick(frame).predict(numbers(seed=1))
    assert (found.low[found.predicted >= 0] >= 0).all() and (found.low == 0).any()
    assert found.caution.str.contains("below zero").equals(found.predicted < 0)
    assert ((found.low <= found.predicted) & (found.predicted <= found.high)).all()


@pytest.mark.parametrize("later_noise", [None, 1.0, 4.0])
def test_even_errors_give_the_margin_that_page_one_quotes(later_noise):
    """Even where the holdout, which page one quotes, errs far more than the folds."""
    later = {} if later_noise is None else {"test": numbers(400, seed=1, noise=later_noise)}
    report = quick(numbers(400), **later)
    found, rows = report.predict(numbers(seed=2)), report.rows
    margin = ((found.high - found.low) / 2).mean()
    assert margin == pytest.approx(report.results.fit.error_bound, rel=0.15)
    assert rows.actual.between(rows.low, rows.high).mean() == pytest.approx(0.9, abs=0.04)


def test_a_calm_holdout_never_narrows_a_range():
    found = quick(numbers(400), test=numbers(400, seed=1, noise=0.3)).predict(
        new := numbers(1_000, seed=2)
    )
    assert new.y.between(found.low, found.high).mean() == pytest.approx(0.9, abs=0.04)


def test_ranges_widen_for_a_noisy_level_and_for_missing_values():
    assert uneven_trial(0, 1_500) == pytest.approx([0.9] * 4, abs=0.05)


@pytest.mark.parametrize("model", ["ols", "log_linear", "boosting"])
def test_a_range_allows_for_a_missing_value_that_training_never_had(model):
    new = numbers(2_000, seed=1, noise=0.3)
    report = quick(numbers(500, noise=0.3), models=[model], folds=3, repeats=1)
    found = report.predict(new.assign(a=new.a.mask(new.index > 0)))
    assert new.y.between(found.low, found.high).mean() == pytest.approx(0.9, abs=0.05)


def test_even_errors_widen_no_level():
    fitted = (quick(numbers(400, seed), repeats=1)._exports.examined.held_out for seed in range(8))
    assert sum(bool(each.intervals.widenings) for each in fitted) <= 1


@pytest.mark.parametrize(("model", "is_flat"), [("tree", True), ("ols", False)])
def test_just_beyond_the_training_range_a_flat_model_says_so(model, is_flat):
    def drawn(rows, seed, start, stop):
        area = np.random.default_rng(seed + 100).uniform(start, stop, rows)
        return numbers(rows, seed).assign(area=area, y=lambda f: f.y + f.area)

    new = drawn(300, 1, 152, 170)
    found = quick(drawn(400, 0, 50, 150), models=[model], folds=3, repeats=1).predict(new)
    assert set(found.caution.str.contains("of 50 to 150, and the model follows no trend")) == {
        is_flat
    }
    assert new.y.between(found.low, found.high).mean() > 0.8
