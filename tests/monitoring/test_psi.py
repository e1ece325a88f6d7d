"""The population stability index, and the rule that calls a column moved."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression

import mkreport
from mkreport.reading.column import GAP, Column
from mkreport.sections.stability.drift import compare_column, distribution_of, judged
from tests.benchmarks import drift
from tests.figures import drawn
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, finding, numbers, quick, visible_text


def compared(before, after, levels=None):
    stored = distribution_of(Column("x", before, levels), exact=True)
    return compare_column(stored, Column("x", after, levels))


def decile_counts(before, after):
    edges = [-np.inf, *np.nanquantile(before, np.arange(1, 10) / 10), np.inf]
    counts = [
        [*np.histogram(v[~np.isnan(v)], edges)[0], np.isnan(v).sum()] for v in (before, after)
    ]
    return np.array(counts)[:, np.any(counts, axis=0)]


def by_hand(before, after):
    counts = decile_counts(np.asarray(before), np.asarray(after))
    a, b = counts / counts.sum(axis=1, keepdims=True)
    return np.sum((a - b) * np.log(a / b))


def test_categories_by_hand():
    before, after = np.repeat([0, 1, GAP], [50, 30, 20]), np.repeat([0, 1, GAP], [60, 100, 40])
    # (0.3 - 0.5) ln(0.3 / 0.5) + (0.5 - 0.3) ln(0.5 / 0.3) + 0
    assert compared(before, after, ("a", "b")).psi == pytest.approx(0.204330, abs=1e-6)


def test_numbers_by_hand():
    before = np.arange(1_000.0)
    after = np.repeat(np.arange(50.0, 1_000, 100), [5] * 5 + [15] * 5)
    # 5 (0.05 - 0.1) ln(0.5) + 5 (0.15 - 0.1) ln(1.5)
    assert compared(before, after).psi == pytest.approx(0.25 * np.log(3))


@pytest.mark.parametrize("seed", range(4))
def test_skewed_and_gappy_numbers_against_numpy_and_scipy(seed):
    generator = np.random.default_rng(seed)
    before, after = generator.lognormal(0, 1, 5_000), generator.lognormal(0.05, 1, 3_000)
    before[:1_000], after[:650] = np.nan, np.nan
    found = compared(before, after)
    assert found.psi == pytest.approx(by_hand(before, after), abs=3e-4)
    test = chi2_contingency(decile_counts(before, after), lambda_="log-likelihood")
    assert found.p_value == pytest.approx(test.pvalue, rel=0.2)


def test_a_move_needs_both_size_and_evidence():
    generator = np.random.default_rng(0)
    slight = compared(generator.normal(size=50_000), generator.normal(0.1, size=50_000))
    few = compared(generator.normal(size=40), generator.normal(size=40))
    assert (slight.p_value < 1e-9, few.psi > 0.25) == (True, True)
    assert not any(column.moved for column in judged([slight, few]))


def test_the_rules_two_rates():
    assert drift.false_alarms(drift.MIXED, 200, 200, trials=40) <= 2
    assert drift.caught("normal", 1_000, trials=15) >= 12


@cache
def later_rows():
    """A supplied prediction, on a holdout in which `a` is higher and `c` has gaps."""
    later = numbers(500, seed=1).assign(a=lambda f: f.a + 1, y=lambda f: f.y + 2, part="later")
    frame = pd.concat([numbers(1_000).assign(part="first"), later], ignore_index=True)
    frame = frame.assign(p=frame.y + frame.c / 2, c=frame.c.mask(frame.index >= 1_300))
    holdout = {"column": "part", "value": "later"}
    options = {"predictions": ["p"], "features": ["a", "b", "c", "region"], "models": ["tree"]}
    gates = ["no_drift", "psi < 0.25", "psi < 9"]
    return frame, quick(frame, holdout=holdout, gates=gates, repeats=1, **options)


def test_a_holdout_against_its_training_rows():
    frame, report = later_rows()
    stability, first, later = report.results.stability, frame[:1_000], frame[1_000:]
    psi = {column.name: column.psi for column in stability.columns}
    assert (stability.score.name, stability.rows_before, stability.rows_after) == ("p", 1_000, 500)
    assert stability.score_psi == pytest.approx(by_hand(first.p, later.p), rel=0.02)
    assert psi["a"] == pytest.approx(by_hand(first.a, later.a), rel=0.02)
    assert {column.name for column in stability.moved} == {"p", "y", "a", "c"}
    drifted, strict, lenient = report.results.gates
    assert (drifted.passed, strict.passed, lenient.passed) == (False, False, True)
    assert (strict.value, strict.columns) == (max(psi.values()), ("c",))


def test_the_section_says_what_moved():
    report = later_rows()[1]
    text = visible_text(without_drawings(report))
    assert "The holdout differs from the training rows in y, c and a." in text
    assert f"Predictions of “p” {report.results.stability.score_psi:.3f} moved a lot" in text
    assert_well_formed(text)


@pytest.mark.parametrize("narrow", [False, True])
def test_the_figure_draws_each_bins_two_shares(narrow):
    results = later_rows()[1].results
    figure = drawn(results, "moved_holdout", narrow)
    bins = [part for column in results.stability.moved for part in column.bins]
    assert {"Training rows", "Holdout", "Predictions", "missing", "0% to 40%"} <= {*figure.texts}
    start = 2  # after the key
    for column in results.stability.moved:
        shares = np.ravel([(part.before, part.after) for part in column.bins])
        lengths = np.array(figure.bar_lengths[start : start + len(shares)])
        assert lengths / lengths.max() == pytest.approx(shares / shares.max())
        start += len(shares)
    assert len(figure.bar_lengths) == 2 + 2 * len(bins)


def test_a_random_holdout_gets_the_section_only_on_request():
    results = quick(numbers(), holdout=0.3, repeats=1, gates=["no_drift"]).results

    def is_shown(**changes):
        return 'id="stability"' in without_drawings(
            mkreport.Report(results.model_copy(update=changes))
        )

    named = results.style.model_copy(update={"sections": ("stability",)})
    assert [is_shown(), is_shown(gates=()), is_shown(gates=(), style=named)] == [True, False, True]


def test_a_model_that_knows_its_training_rows_by_heart_has_not_drifted():
    models = {"deep": RandomForestClassifier(30, random_state=0)}
    options = {"holdout": 0.4, "repeats": 1, "gates": ["psi < 0.25"]}
    assert quick(classes(1_000, noise=3), models=models, **options).results.gates_hold


def test_the_calendar_is_not_drift():
    frame = numbers(1_100).assign(day=pd.date_range("2023-01-01", periods=1_100))
    results = quick(frame, time="day", holdout=0.1, gates=["no_drift"]).results
    assert "day (month)" in [feature.name for feature in results.data.features]
    assert results.gates_hold


def test_a_rival_score_is_compared_as_a_score():
    frame = classes(600).assign(good=lambda f: 600 + 100 * f.a, part=np.repeat(["a", "b"], 300))
    frame["rival"] = 600 + 30 * frame.c + 30 * (frame.part == "b")
    holdout = {"column": "part", "value": "b"}
    stability = quick(frame, predictions=["good", "rival"], holdout=holdout).results.stability
    assert [column.name for column in stability.moved] == ["rival"]
    assert stability.moved[0].psi == pytest.approx(
        by_hand(*np.split(frame.rival.values, 2)), rel=0.1
    )


@pytest.mark.parametrize(
    ("change", "severity"),
    [
        (lambda f: f, None),
        (lambda f: f.assign(c=f.c + 1), "note"),
        (lambda f: f.assign(c=np.nan), "warning"),
    ],
)
def test_a_test_table_unlike_the_first(change, severity):
    report = quick(numbers(300), test=change(numbers(300, seed=1)), repeats=1)
    found = finding(report, "holdout_differs")
    assert (found and found.severity) == severity
    if severity == "warning":
        assert "It has no value at all for c." in visible_text(without_drawings(report))


def test_a_fixed_models_score_that_moved_a_lot_is_a_warning():
    assert finding(later_rows()[1], "holdout_differs").severity == "warning"


@pytest.mark.parametrize("shift", [0, 1.5])
def test_a_fitted_models_score_on_a_test_table(shift):
    first, later = (numbers(1_000, seed).drop(columns="region") for seed in (0, 1))
    later["a"] += shift
    model = LinearRegression().fit(first[["a", "b", "c"]], first.y)
    report = quick(first, test=later, models={"mine": FrozenEstimator(model)})
    expected = by_hand(*(model.predict(frame[["a", "b", "c"]]) for frame in (first, later)))
    assert report.results.stability.score_psi == pytest.approx(expected, rel=0.05, abs=0.002)
    found = finding(report, "holdout_differs")
    assert (found and found.severity) == ("warning" if shift else None)


def test_a_fitted_model_that_knows_the_first_table_by_heart_is_not_drift():
    first, later = (classes(500, seed, noise=3).drop(columns="region") for seed in (0, 1))
    model = RandomForestClassifier(30, random_state=0).fit(first.drop(columns="y"), first.y)
    report = quick(first, test=later, models={"mine": FrozenEstimator(model)}, gates=["no_drift"])
    assert report.results.stability.score_psi > 0.25
    assert report.results.gates_hold and not finding(report, "holdout_differs")
