"""Every entry of the catalogue, held to its contract and to scikit-learn."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logit
from scipy.stats import ks_2samp
from sklearn import metrics as sk

from mkreport import Report
from mkreport.document.page import formula_drawings
from mkreport.metrics import METRICS
from mkreport.metrics.counts import COUNT_METRICS
from mkreport.metrics.metric import Metric
from mkreport.render.environment import environment
from mkreport.results.report import Style
from mkreport.stats.resamples import Resamples
from mkreport.stats.summaries import quantiles
from mkreport.tasks.count import Count
from mkreport.tasks.regression import Regression
from mkreport.tasks.task import Predictions
from tests.prose import without_drawings
from tests.support import logistic_regression, numbers, quick, task_of, visible_text


def on_labels(function, scored):
    average = "macro" if scored.task.positive is None else "binary"
    return function(scored.actual, scored.predicted, average=average)


def on_chances(function, scored):
    wanted = (
        range(len(scored.task.classes)) if scored.task.positive is None else [scored.task.positive]
    )
    return np.mean([function(scored.actual == k, scored.probabilities[:, k]) for k in wanted])


def plain(function):
    return lambda scored: function(scored.actual, scored.predicted)


def calibration_slope(scored):
    log_odds = logit(np.clip(scored.probabilities[:, [1]], 0.005, 0.995))
    model = logistic_regression(0, solver="newton-cholesky", tol=1e-14)
    return model.fit(log_odds, scored.actual).coef_[0, 0]


REFERENCES = {
    "r2": plain(sk.r2_score),
    "adjusted_r2": lambda s: (
        1 - (1 - sk.r2_score(s.actual, s.predicted)) * (len(s.actual) - 1) / (len(s.actual) - 3)
    ),
    "explained_variance": plain(sk.explained_variance_score),
    "mse": plain(sk.mean_squared_error),
    "rmse": plain(sk.root_mean_squared_error),
    "mae": plain(sk.mean_absolute_error),
    "medae": plain(sk.median_absolute_error),
    "mape": plain(sk.mean_absolute_percentage_error),
    "mape_centered": lambda s: sk.mean_absolute_percentage_error(s.actual - 0.3, s.predicted - 0.3),
    "within_10pct": lambda s: np.isclose(s.predicted, s.actual, rtol=0.1, atol=0).mean(),
    "poisson_deviance": plain(sk.mean_poisson_deviance),
    "d2": plain(partial(sk.d2_tweedie_score, power=1)),
    "accuracy": plain(sk.accuracy_score),
    "balanced_accuracy": plain(sk.balanced_accuracy_score),
    "precision": partial(on_labels, sk.precision_score),
    "recall": partial(on_labels, sk.recall_score),
    "f1": partial(on_labels, sk.f1_score),
    "roc_auc": partial(on_chances, sk.roc_auc_score),
    "gini": lambda s: 2 * on_chances(sk.roc_auc_score, s) - 1,
    "ks": lambda s: ks_2samp(*(s.probabilities[s.actual == k, 1] for k in (0, 1))).statistic,
    "average_precision": partial(on_chances, sk.average_precision_score),
    "log_loss": lambda s: sk.log_loss(s.actual, s.probabilities),
    "brier": lambda s: sk.brier_score_loss(s.actual, s.probabilities),
    "observed_expected": lambda s: s.actual.sum() / s.probabilities[:, 1].sum(),
    "calibration_slope": calibration_slope,
}
# Their replicates are linearised, so only the pooled value is scikit-learn's.
LINEARISED = ("r2", "d2", "adjusted_r2", "explained_variance", "calibration_slope")


def random_scored(metric, generator, class_count, rows=81):
    """With that many classes, if the metric allows."""
    if metric in COUNT_METRICS:
        return Predictions(Count(), generator.poisson(2, rows) * 1.0, generator.gamma(4, 0.5, rows))
    class_count = next(n for n in (class_count, 2, 0) if metric.key in task_of(n).metrics)
    if not class_count:
        actual, errors = generator.integers(1, 9, (2, rows)) * 1.0
        return Predictions(task_of(), actual, actual + errors - 4, training_mean=0.3, predictors=2)
    weights = (
        generator.integers(0, 5, (rows, class_count))
        + np.eye(class_count)[np.arange(rows) % class_count]
    )
    chances = weights / weights.sum(axis=1, keepdims=True)
    actual = generator.permutation(rows) % class_count
    return Predictions(task_of(class_count), actual, chances.argmax(axis=1), chances)


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), class_count=st.sampled_from([2, 3, 4]))
def test_a_metric_equals_scikit_learn_on_every_resample(metric, seed, class_count):
    generator = np.random.default_rng(seed)
    scored = random_scored(metric, generator, class_count)
    rows = np.arange(len(scored.actual))
    counts = generator.integers(0, 4, len(rows))
    pooled, resampled = metric.measure(
        scored, Resamples(rows, np.vstack([np.ones(len(rows)), counts]))
    )
    assert pooled == approx(
        REFERENCES[metric.key](scored), abs=1e-7 if metric.key == "calibration_slope" else 1e-12
    )
    assert metric.bounds[0] <= pooled <= metric.bounds[1]
    if metric.key not in LINEARISED:
        assert resampled == approx(REFERENCES[metric.key](scored.take(rows.repeat(counts))))


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), class_count=st.sampled_from([2, 3]))
def test_whole_number_weights_give_the_metric_of_the_repeated_rows(metric, seed, class_count):
    generator = np.random.default_rng(seed)
    scored = random_scored(metric, generator, class_count)
    weights = generator.integers(1, 5, len(scored.actual))
    repeated = replace(scored.take(np.arange(len(weights)).repeat(weights)), predictors=2)
    expected = REFERENCES[metric.key](repeated)
    assert metric.value(replace(scored, weights=weights * 1.0)) == approx(expected, abs=1e-7)


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest"])
@given(seed=st.integers(0, 10**6))
@settings(max_examples=20)
def test_weighted_quantiles_are_those_of_the_repeated_rows(method, seed):
    generator = np.random.default_rng(seed)
    values, weights = generator.lognormal(size=17).round(1), generator.integers(0, 6, 17)
    shares = [0, *generator.random(5), 1]
    expected = np.quantile(values.repeat(weights), shares, method=method)
    assert quantiles(values, shares, weights, method) == approx(expected)


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_a_metric_has_its_direction_formula_and_words(metric):
    scored = random_scored(metric, np.random.default_rng(0), 3)
    count = len(scored.task.classes)
    chances = np.eye(count)[scored.actual] if scored.task.classes else None
    perfect = replace(scored, predicted=scored.actual, probabilities=chances)
    if metric.ideal is not None:
        # Probabilities of 0.2 and 0.8 that come true exactly that often.
        risks, actual = np.repeat([0.2, 0.8], 5), np.array([1, 0, 0, 0, 0, 0, 1, 1, 1, 1])
        perfect = Predictions(task_of(2), actual, actual, np.column_stack([1 - risks, risks]))
        scored = replace(perfect, probabilities=np.column_stack([1 - risks / 2, risks / 2]))
        assert metric.measure(perfect, Resamples.whole(10))[0] == approx(metric.ideal)
    whole = Resamples.whole(len(scored.actual))
    assert metric.loss(metric.measure(perfect, whole)[0]) < metric.loss(
        metric.measure(scored, whole)[0]
    )
    words = environment().get_template(f"metrics/{metric.key}.html").module
    assert words.name and words.meaning.strip().endswith(".") and words.misleads.strip()
    assert hasattr(words, "working") == (metric.from_totals is not None)


WORDS = """
{% set name = "Share under" %}
{% set meaning %}How often the prediction is too low.{% endset %}
{% set misleads %}It ignores the size of a miss.{% endset %}
{% macro working(t) %}{{ t.under | thousands }} / {{ t.rows | thousands }}{% endmacro %}
"""


@pytest.mark.slow
def test_a_new_metric_takes_one_entry_and_one_template(monkeypatch):
    entry = Metric(
        key="under",
        label="Under",
        higher_is_better=False,
        formula=r"U = \frac{1}{N}\sum_i [y_i > \hat{y}_i]",
        measure=lambda scored, over: over.mean(scored.errors > 0),
        from_totals=lambda t: t["under"] / t["rows"],
        totals=lambda s: {"under": (s.errors > 0).sum()},
        unit="percent",
        bounds=(0, 1),
        on_request=True,
    )
    monkeypatch.setitem(METRICS, entry.key, entry)
    monkeypatch.setitem(formula_drawings(), entry.formula, "<svg></svg>")  # as `make formulas` does
    monkeypatch.setattr(Regression, "metrics", (*Regression.metrics, entry.key))
    frame = numbers(100)
    frame["p"] = frame["y"] + np.where(np.arange(100) < 30, -0.5, 0.5)
    results = quick(frame, predictions=["p"], metric="under", gates=["under < 0.2"]).results
    score = results.score("p", "under")
    assert score.low < score.value == approx(0.3) and not results.gates_hold
    style = Style(templates={"metrics/under.html": WORDS})
    text = visible_text(without_drawings(Report(results.model_copy(update={"style": style}))))
    assert "Share under How often the prediction is too low." in text
    assert "Under = 30 / 100 = 0.300" in text and "Under (%)" in text


@pytest.mark.parametrize("key", ["medae", "roc_auc", "average_precision", "ks"])
def test_merging_levels_barely_changes_a_bootstraps_spread(key):
    generator = np.random.default_rng(0)
    actual, chance = generator.integers(2, size=6000), generator.random(6000)
    chance = (chance + 0.3 * actual) / 1.3
    scored = Predictions(task_of(2), actual, chance, np.column_stack([1 - chance, chance]))
    units, weights = np.arange(6000) % 300, generator.poisson(size=(300, 300)) * 1.0
    merged = METRICS[key].measure(scored, Resamples(units, weights))
    exact = METRICS[key].measure(scored, Resamples(units, weights[:150]))
    assert merged[:150].std() == approx(exact.std(), rel=0.05)
