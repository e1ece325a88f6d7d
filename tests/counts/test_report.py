"""A count's report: when it is chosen, what it says, and what it predicts."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import chi2
from sklearn.linear_model import LinearRegression

import mkreport
from mkreport.predict.count_ranges import CountRanges
from mkreport.tasks.count import Count
from mkreport.tasks.task import Predictions
from tests.figures import drawn
from tests.prose import assert_well_formed, without_drawings
from tests.support import counts, finding, numbers, planned, quick, visible_text

GENERATOR = np.random.default_rng(3)
A = numbers(600).a.to_numpy()


def rated(frame, **options):
    settings = {"exposure": "years", "features": ["a", "region"], "models": ["poisson"]}
    return quick(frame, **settings | {"repeats": 1} | options)


@pytest.fixture(scope="module")
def report():
    return rated(counts(), models=["poisson", "tree", "boosting"], folds=3, segments=["region"])


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (GENERATOR.poisson(0.5 * np.exp(0.5 * A)), "count"),
        (GENERATOR.poisson(4 * np.exp(0.5 * A)), "count"),
        ((GENERATOR.random(600) < 0.2) * GENERATOR.lognormal(6, 1, 600).round(2), "count"),
        (GENERATOR.poisson(400 * np.exp(0.2 * A)), "regression"),
        (np.clip(np.rint(7 + 2.5 * A + GENERATOR.normal(size=600)), 0, 10), "regression"),
        ((GENERATOR.random(600) < 0.2) * GENERATOR.normal(50, 100, 600), "regression"),
        (GENERATOR.integers(0, 5, 600), "classification"),
    ],
    ids=["rare", "frequent", "amounts", "large", "marks", "signed", "codes"],
)
def test_the_plain_command_tells_counts_from_what_resembles_them(target, task):
    assert planned(numbers(600).assign(y=target)).dataset.task.name == task


@pytest.mark.parametrize("asked", [{"models": ["ols"]}, {"metric": "r2"}, {"task": "regression"}])
def test_what_only_a_number_has_keeps_a_count_a_number(asked):
    assert planned(counts()[["a", "y"]], **asked).dataset.task.name == "regression"


def test_a_negative_count_and_a_contrary_task_are_refused():
    frame = counts()
    with pytest.raises(mkreport.MkreportError, match="leave out --task regression"):
        planned(frame, exposure="years", task="regression")
    frame.loc[6, "y"] = -2
    with pytest.raises(mkreport.MkreportError, match=r"row 7.*-2.*cannot be negative"):
        planned(frame, task="count")


def test_the_report_is_in_a_counts_own_terms(report):
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    assert report.results.verdict.outcome == "use"
    assert f"is {report.results.fit.lift:.1f} times as high" in text
    assert "R²" not in text and "residual" not in text
    assert (
        type(report.results).model_validate_json(report.results.model_dump_json()) == report.results
    )


def test_actual_against_expected_adds_up_from_the_scored_rows(report):
    fit, frame, rows = report.results.fit, counts(), report.rows
    assert list(rows.actual) == list(frame.y)
    for parts in (
        fit.deciles,
        *([p for p in fit.levels if p.column == c] for c in ("a", "region")),
    ):
        totals = np.sum([(part.exposure, part.actual, part.expected) for part in parts], axis=0)
        assert totals == approx([frame.years.sum(), frame.y.sum(), rows.predicted.sum()])
    north = next(part for part in fit.levels if part.level.label == "north")
    assert north.expected == approx(rows.predicted[frame.region == "north"].sum())
    assert [part.exposure for part in fit.deciles] == approx([frame.years.sum() / 10] * 10, abs=2)
    assert np.all(np.diff([part.expected_rate for part in fit.deciles]) >= 0)
    # Wider than the exact Poisson interval, by about the root of the dispersion.
    exact = chi2.ppf([0.025, 0.975], [2 * north.actual, 2 * north.actual + 2]) / 2 / north.expected
    assert fit.dispersion > 1.5
    assert north.ratio.high - north.ratio.low >= 0.99 * np.ptp(exact) * fit.dispersion**0.5
    dots = np.vstack(drawn(report.results, "rates_by_tenth").dots)
    assert dots[:, 1] == approx([part.rate for part in fit.deciles], abs=1e-3)


def test_a_small_d2_is_not_poor_where_rates_are_set_apart():
    results = rated(counts(8_000, rate=0.04)).results
    assert results.score("poisson", "d2").value < 0.1
    assert results.verdict.outcome == "use"
    slight = counts(3_000).assign(y=lambda f: GENERATOR.poisson(30 * f.years * np.exp(0.04 * f.a)))
    assert rated(slight).results.verdict.outcome == "poor"


def test_a_segment_is_weak_by_its_total_and_not_by_its_rate():
    frame = counts(2_000).eval("p = rate * years")
    options = {"predictions": "p", "exposure": "years", "segments": ["region"]}
    assert finding(quick(frame, **options), "weak_segment") is None
    frame.loc[frame.region == "west", "p"] *= 1.6
    assert finding(quick(frame, **options), "weak_segment").level.label == "west"


def test_protected_groups_are_compared_by_their_totals_and_not_by_their_rates():
    frame = counts(2_000).eval("p = rate * years")
    options = {"predictions": "p", "exposure": "years", "protected": ["region"]}
    assert finding(quick(frame, **options), "unequal_treatment") is None
    frame.loc[frame.region == "west", "p"] *= 1.6
    assert finding(quick(frame, **options), "unequal_treatment")


def test_a_level_with_few_rows_gives_no_count_away():
    frame = counts()
    frame.loc[frame.index[frame.y > 0][:2], "region"] = "isle"
    report = rated(frame)
    levels = (*report.results.drivers.relativities, *report.results.fit.levels)
    assert min(each.rows for each in levels) >= 5
    assert "1 level with under five rows is not shown" in visible_text(report.to_html())


def test_a_leak_stays_out_even_where_nothing_else_helps():
    frame = counts(rate=0.2).assign(claimed=lambda f: (f.y > 0) * 1)[["b", "claimed", "years", "y"]]
    results = quick(frame, exposure="years", models=["poisson"], repeats=1).results
    assert results.verdict.outcome == "no_gain"
    assert {each.column for each in results.drivers.relativities} == {"b"}


def test_predictions_are_a_rate_and_a_count_with_a_whole_range(report):
    new = counts(3_000, seed=1).drop(columns="rate")
    found = report.predict(new)
    assert found.predicted.to_numpy() == approx(found.rate * new.years)
    assert found.predicted.sum() == approx(new.y.sum(), rel=0.1)
    assert not np.any(found[["low", "high"]] % 1) and found.low.min() >= 0
    assert 0.9 <= ((found.low <= new.y) & (new.y <= found.high)).mean() < 0.99
    alone = report.predict(new[:3].drop(columns="years"))
    assert list(alone.rate) == list(found.rate[:3])
    assert alone[["predicted", "low", "high"]].isna().all(axis=None)
    assert "a rate but no count" in alone.caution[0]
    with pytest.raises(mkreport.MkreportError, match=r"row 2.*no exposure"):
        report.predict(new[:3].assign(years=[1, -1, 1]))


@pytest.mark.parametrize("model", ["poisson", "tree", "boosting"])
def test_a_saved_model_predicts_the_same_counts(model, tmp_path):
    report, new = rated(counts(), models=[model], folds=2), counts(50, seed=1).eval("a = 5 * a")
    saved = mkreport.load_model(report.save_model(tmp_path / "counts.model"))
    pd.testing.assert_frame_equal(saved.predict(new), report.predict(new))


def test_the_unit_of_exposure_changes_only_the_rates():
    frame = counts()
    years, days = (rated(f).results for f in (frame, frame.eval("years = 365 * years")))
    assert days.score("poisson", "d2").value == approx(years.score("poisson", "d2").value)
    for one, other in zip(years.drivers.relativities, days.drivers.relativities, strict=True):
        assert (one.value, one.low, 365 * one.exposure) == approx(
            (other.value, other.low, other.exposure)
        )
    assert [p.ratio.low for p in years.fit.deciles] == approx(
        [p.ratio.low for p in days.fit.deciles]
    )


def test_not_even_a_users_model_predicts_below_zero():
    own = rated(counts(), models={"own": LinearRegression()})
    assert own.predict(pd.DataFrame({"a": [-9.0], "region": "west", "years": 1})).rate[0] == 0


@pytest.mark.parametrize("costs", [None, (6, 1.2)])
@pytest.mark.parametrize("mean", [0.1, 30])
def test_ranges_cover_counts_and_amounts_at_every_size(mean, costs):
    generator = np.random.default_rng(0)
    expected = generator.gamma(2, mean / 2, 8_000)
    actual = generator.poisson(expected * generator.gamma(2, 0.5, 8_000)) * 1.0
    if costs:
        each = generator.lognormal(*costs, int(actual.sum()))
        actual = np.bincount(np.arange(8_000).repeat(actual.astype(int)), each, 8_000)
        expected *= each.mean()
    ranges = CountRanges.learnt([Predictions(Count(), actual[:4_000], expected[:4_000])])
    low, high = ranges.between(expected, expected)
    covered = ((low <= actual) & (actual <= high))[4_000:][np.argsort(expected[4_000:])]
    assert min(third.mean() for third in np.array_split(covered, 3)) >= 0.85
    assert 0.89 <= covered.mean() <= (0.995 if mean < 1 else 0.94)
