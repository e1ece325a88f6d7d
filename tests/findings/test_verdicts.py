"""Tables on which a plain comparison of scores gives a misleading verdict."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from scipy.special import logit

import mkreport
from mkreport.document.context import plain_summary
from mkreport.record import Score
from mkreport.sections.checks import with_findings
from mkreport.sections.summary.view import models_drawn
from tests.benchmarks import faults, tables
from tests.prose import without_drawings
from tests.support import classes, finding, numbers, quick, unreviewed, visible_text


def report_on(make, seed=0, **more):
    frame, options = make(np.random.default_rng(seed))
    return quick(frame, **{**options, **more})


def words_of(report):
    summary = plain_summary(report.results)
    return f"{summary['headline'][0]} {summary['explanation'][0]}"


def test_a_weak_signal_in_a_rare_event_is_used_for_ranking():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"a": generator.normal(size=1000)})
    frame["y"] = generator.random(1000) < 0.03 * np.exp(0.8 * frame.a)
    report = quick(frame)
    assert report.results.comparison.shortfalls["baseline"].p_value > 0.05
    assert report.results.comparison.recommended == "logistic"
    assert words_of(report).startswith("Use logistic regression to rank the rows.")
    assert " right " not in words_of(report)


def test_the_top_tenth_is_of_the_rare_class_whichever_is_positive():
    frame, _ = tables.supplied_risks(np.random.default_rng(0))
    share = (frame.nlargest(500, "p").y == "yes").sum() / (frame.y == "yes").sum()
    for positive, scores in (("yes", frame.p), ("no", 1 - frame.p)):
        report = quick(frame.assign(p=scores), predictions="p", positive=positive)
        said = words_of(mkreport.Report(unreviewed(report.results)))
        assert f"The top tenth holds {share:.0%} of the rows where y is yes." in said


def test_both_calibration_ratios_are_those_of_statsmodels():
    frame, options = faults.FAULTS["poor_calibration"]["log odds doubled"](np.random.default_rng(0))
    frame["p"] = frame.p.clip(0.01, 0.99)
    calibration, happened = quick(frame, **options).results.fit.calibration, frame.y == "yes"
    fitted = sm.Logit(happened, sm.add_constant(logit(frame.p))).fit(disp=False)
    assert calibration.observed_expected.value == approx(happened.sum() / frame.p.sum())
    assert calibration.slope.value == approx(fitted.params["p"], rel=1e-3)
    ends = calibration.slope.low, calibration.slope.high
    assert ends == approx(tuple(fitted.conf_int().loc["p"]), abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("factor", [0.5, 0.75, 1, 1.3, 2])
def test_the_page_and_the_check_agree_on_calibration(factor):
    report = report_on(faults.risks(lambda risks, frame: factor * risks))
    is_raised = finding(report, "poor_calibration") is not None
    assert ("tests that were run: calibration" in words_of(report)) == is_raised
    text = visible_text(without_drawings(report))
    assert ("The probabilities cannot be taken at face value." in text) == is_raised


def test_a_segment_is_judged_by_its_own_claim_and_not_by_its_base_rate():
    generator = np.random.default_rng(0)
    region = generator.choice(["calm", "risky", "usual"], 3000)
    risks = pd.Series(region).map({"calm": 0.05, "risky": 0.5, "usual": 0.1})
    frame = pd.DataFrame({"region": region, "p": risks, "y": generator.random(3000) < risks})
    assert finding(quick(frame, **tables.SUPPLIED), "weak_segment") is None
    frame["p"] = risks.mask(region == "calm", 0.015)
    weak = finding(quick(frame, **tables.SUPPLIED), "weak_segment")
    assert (weak.severity, weak.level.label) == ("warning", "calm")
    assert weak.claim.observed == approx(frame.y[region == "calm"].mean())


def test_related_neighbours_that_the_plan_misses_withhold_the_recommendation(monkeypatch):
    assert report_on(tables.random_walks).results.verdict.outcome == "no_gain"
    monkeypatch.setattr("mkreport.plan.plan.detectors", list)
    report = report_on(tables.random_walks)
    assert report.results.comparison.recommended == "ols"
    assert report.results.verdict.reason == "related_rows"
    assert words_of(report).startswith("Do not rely on these scores yet.")


@pytest.mark.parametrize("seed", [7, 12, 19])
def test_a_random_walk_that_blocks_would_endorse_is_withheld(seed):
    report = report_on(tables.random_walks, seed)
    results = report.results
    assert (results.plan.split, results.comparison.recommended) == ("blocks", "ols")
    assert results.verdict.reason == "related_rows"
    assert "over longer stretches" in words_of(report)


def test_bias_in_time_order_is_tested_by_blocks():
    frame, options = faults.FAULTS["systematic_bias"]["off by 1 in time order"](
        np.random.default_rng(0)
    )
    blocks = (frame.y - frame.p).to_numpy().reshape(10, -1).mean(axis=1)
    p_value = quick(frame, **options).results.fit.mean_residual_p_value
    assert np.log(p_value) == approx(np.log(stats.ttest_1samp(blocks, 0).pvalue), rel=0.01)


def test_page_one_is_no_leaderboard():
    generator, frame = np.random.default_rng(0), numbers()
    shared = frame.y + generator.normal(size=200)
    columns = {f"near{n}": shared + generator.normal(size=200) / 50 for n in range(3)}
    columns |= {f"wild{n}": shared.mask(frame.index == n, 60) for n in range(2)}
    columns |= {f"far{n}": shared + generator.normal(size=200) for n in range(3)}
    report = quick(frame.assign(**columns), predictions=list(columns))
    drawn = models_drawn(report.results)
    assert (len(report.results.judgements.close), len(report.results.comparison.unstable)) == (2, 2)
    assert sum(name in words_of(report) for name in columns) == 3
    assert set(drawn) == {"baseline", *columns}  # the user's own are never dropped


def test_rare_classes_among_several_keep_accuracy_out_of_the_headline():
    report = quick(classes(600, labels="pqr", cuts=(16, 25)), repeats=1)
    share = report.results.score("logistic", "balanced_accuracy").value
    assert plain_summary(report.results)["headline"][0].endswith(
        f"It finds {share:.0%} of each class, on average."
    )


def test_a_useful_order_is_not_called_guessing():
    report = report_on(tables.supplied_risks, metric="accuracy")
    assert report.results.comparison.recommended == "baseline"
    assert words_of(report).startswith("“p” ranks the rows better than chance, but was not shown")


@pytest.mark.parametrize(
    ("model", "low", "leaks"), [("tree", 0.97, 0), ("tree", 0.985, 1), ("ols", 0.97, 1)]
)
def test_a_flexible_model_must_be_surely_near_perfect_to_suggest_a_leak(model, low, leaks):
    results = quick(numbers(), models=[model], repeats=1).results
    stages = {"cv": {**results.scores[model]["cv"], "r2": Score(value=0.991, low=low, high=0.995)}}
    results = with_findings(
        results.model_copy(update={"scores": {**results.scores, model: stages}})
    )
    assert [f.code for f in results.findings].count("suspected_leakage") == leaks


def test_a_few_huge_targets_do_not_hide_a_large_gain():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.append(generator.lognormal(size=199), 100)})
    frame["y"] = frame.a + generator.normal(size=200)
    comparison = quick(frame).results.comparison
    gain = comparison.shortfalls["baseline"]
    assert comparison.recommended == "ols"
    assert 0 < gain.low < gain.value < gain.high
