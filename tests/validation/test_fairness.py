"""Protected groups: their rates, their pooling, the warning and the figure."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from pytest import approx
from scipy.special import expit
from scipy.stats import chi2_contingency, fisher_exact, ttest_1samp
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

from mkreport import MkreportError
from mkreport.document.page import Gallery
from mkreport.render.vocabulary import Vocabulary
from tests.benchmarks import fairness as simulated
from tests.figures import Drawing, number
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, finding, quick, visible_text


def applicants(rows=900):
    """The predictions are too low for women; `site` makes no difference."""
    generator = np.random.default_rng(0)
    sex = generator.choice(["female", "male"], rows)
    log_odds = 1.5 * generator.normal(size=rows) - 0.5
    sites = ["Lyon"] * 12 + ["Brest"] * 9 + ["Metz"] * 2
    return pd.DataFrame(
        {
            "sex": sex,
            "site": [*sites, *generator.choice(["Paris", "Nice"], rows - len(sites))],
            "p": expit(log_odds - 1.2 * (sex == "female")).round(4),
            "y": (generator.random(rows) < expit(log_odds)) * 1,
        }
    )


FRAME = applicants()
RATES = {
    "flagged_rate": fair.selection_rate,
    "true_positive_rate": fair.true_positive_rate,
    "false_positive_rate": fair.false_positive_rate,
    "precision": sk.precision_score,
}


def text_of(report):
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return text


@pytest.fixture(scope="module")
def report():
    return quick(FRAME, predictions=["p"], protected=["sex", "site"], decision={"threshold": 0.4})


def test_rates_follow_the_decision_and_agree_with_fairlearn(report):
    flags, sex = (FRAME["p"] >= 0.4) * 1, FRAME["sex"]
    theirs = fair.MetricFrame(
        metrics=RATES, y_true=FRAME["y"], y_pred=flags, sensitive_features=sex
    )
    for group in report.results.fairness[0].groups:
        for name in RATES:
            assert getattr(group, name).value == approx(theirs.by_group[name][group.level.label])
        ends = proportion_confint(group.flagged, group.rows, method="wilson")
        assert (group.flagged_rate.low, group.flagged_rate.high) == approx(ends)
    ratio = fair.demographic_parity_ratio(FRAME["y"], flags, sensitive_features=sex)
    assert f"(a ratio of {ratio:.2f})" in text_of(report)


def test_a_gap_is_fishers_test_times_every_comparison(report):
    by_sex, by_site = report.results.fairness
    gap = by_sex.gaps[0]
    counts = [[group.flagged, group.rows - group.flagged] for group in by_sex.groups]
    tail = fisher_exact(counts, alternative="less").pvalue
    assert (gap.measure, gap.lower, gap.higher) == ("flagged_rate", 0, 1)
    assert gap.p_value == approx(2 * tail * (by_sex.comparisons + by_site.comparisons))
    raised = [f.column for f in report.results.findings if f.code == "unequal_treatment"]
    assert raised == ["sex"] and not by_site.gaps


def test_small_groups_are_pooled_and_never_named(report):
    by_site, text = report.results.fairness[1], text_of(report)
    assert [(g.level.kind, g.level.label) for g in by_site.groups] == [
        ("value", "Nice"),
        ("value", "Paris"),
        ("other", None),
    ]
    assert (by_site.groups[-1].rows, by_site.pooled_values) == (23, 3)
    assert "3 values are too rare to judge one by one, so their 23 rows are pooled" in text
    assert "cannot all be equal" in text and "not a legal opinion" in text
    assert not any(
        site in text + report.results.model_dump_json() for site in ("Lyon", "Brest", "Metz")
    )


def test_a_pool_that_could_identify_someone_has_no_figures():
    report = quick(FRAME[21:], predictions=["p"], protected=["site"])
    pool = report.results.fairness[0].groups[-1]
    assert (pool.rows, pool.flagged, pool.base_rate, pool.flagged_rate) == (2, None, None, None)
    assert "might identify someone" in text_of(report)


def test_a_sure_but_small_gap_is_no_warning():
    flags = np.concatenate([np.arange(4000) < 2000, np.arange(4000) < 1700])
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 4000), "p": flags * 1, "y": flags * 1})
    report = quick(frame.sample(frac=1, random_state=0), predictions=["p"], protected=["g"])
    assert report.results.fairness[0].gaps and not finding(report, "unequal_treatment")
    assert "too little for a warning" in text_of(report)


def test_a_protected_column_is_a_feature_only_if_it_is_named_as_one():
    apart = quick(classes(), protected=["region"])
    assert "region" not in [feature.name for feature in apart.results.data.features]
    assert [(c.name, c.reason) for c in apart.results.data.set_aside] == [("region", "protected")]
    assert "The model is not given region" in text_of(apart)
    named = quick(classes(), protected=["region"], features=["a", "region"])
    assert "The model is given region as a feature" in text_of(named)
    for name, message in (("y", "cannot be --protected"), ("regoin", "--protected.*region")):
        with pytest.raises(MkreportError, match=message):
            quick(classes(), protected=[name])


def test_regression_compares_mean_errors_and_their_size():
    generator = np.random.default_rng(0)
    age, truth = generator.integers(18, 80, 600), generator.normal(50, 10, 600)
    errors = generator.normal(size=600) * np.where(age > 65, 3, 1) + 2 * (age < 30)
    frame = pd.DataFrame({"age": age, "p": truth - errors, "y": truth})
    report = quick(frame, predictions=["p"], protected=["age"])
    groups = report.results.fairness[0].groups
    youngest = errors[age <= groups[0].level.up_to]
    mean = groups[0].mean_error
    assert (mean.low, mean.high) == approx(tuple(ttest_1samp(youngest, 0).confidence_interval()))
    assert (mean.value, groups[0].mae.value) == approx((youngest.mean(), abs(youngest).mean()))
    gaps = finding(report, "unequal_treatment").gaps
    assert [(gap.measure, gap.higher) for gap in gaps] == [("mean_error", 0), ("mae", 3)]
    assert f"too low in the group “up to {groups[0].level.up_to:g}”" in text_of(report)


def test_many_classes_compare_accuracy_and_each_predicted_class():
    frame = classes(600, labels=("low", "mid", "high"), cuts=(19.5, 21.5))
    wrong = (frame["region"] == "west") & (frame["c"] > 0)
    frame["p"] = frame["y"].mask(wrong, "mid")
    report = quick(frame, predictions=["p"], protected=["region"])
    west, rows = report.results.fairness[0].groups[2], frame[frame["region"] == "west"]
    assert west.accuracy.value == approx((rows["p"] == rows["y"]).mean())
    shares = rows["p"].value_counts(normalize=True)[list(report.results.data.classes)]
    assert [rate.value for rate in west.predicted_rates] == approx(list(shares))
    first = finding(report, "unequal_treatment").gaps[0]
    assert (first.measure, first.lower) == ("accuracy", 2) and text_of(report)


@pytest.mark.parametrize("factor", [1000, 0.1], ids=["a score", "no row reaches a half"])
def test_where_nobody_is_flagged_the_top_tenth_is_compared(factor):
    report = quick(FRAME.assign(p=FRAME["p"] * factor), predictions=["p"], protected=["sex"])
    on_top = FRAME["p"].rank(ascending=False) <= len(FRAME) / 10
    rates = {g.level.label: g.flagged_rate.value for g in report.results.fairness[0].groups}
    assert rates == approx(on_top.groupby(FRAME["sex"]).mean().to_dict())
    assert finding(report, "unequal_treatment") and "Its top tenth takes in" in text_of(report)


def test_a_model_that_says_the_same_of_everyone_is_not_said_to_pass():
    report = quick(FRAME.assign(p=0.2), predictions=["p"], protected=["sex"])
    outcomes = {check.code: check.outcome for check in report.results.checks}
    assert outcomes["unequal_treatment"] == "not_applicable"
    assert "predicts the same class for every row" in text_of(report)


def test_six_groups_are_tested_as_a_whole_and_set_against_the_largest():
    sizes, flagged = [500, 300, 300, 300, 300, 300], [150, 108, 108, 108, 76, 76]
    flags = np.concatenate([np.arange(n) < k for n, k in zip(sizes, flagged, strict=True)])
    frame = pd.DataFrame({"g": np.repeat(list("abcdef"), sizes), "p": 0.3 + 0.4 * flags})
    frame["y"] = np.random.default_rng(0).random(len(frame)) < frame["p"]
    report = quick(frame, predictions=["p"], protected=["g"])
    whole = chi2_contingency(pd.crosstab(frame["g"], flags)).pvalue
    closest = fisher_exact([[108, 192], [76, 224]]).pvalue
    assert closest * 15 > 0.05  # no pair would stand out among fifteen
    gap = report.results.fairness[0].gaps[0]
    assert (gap.measure, gap.p_value) == ("flagged_rate", approx(4 * whole))
    assert re.search(r"a 1\.00 .* b 1\.20 .* f 0\.84 ", text_of(report))


def test_the_figure_plots_each_rate_with_its_interval(report):
    gallery = Gallery(report.results, Vocabulary(report.results))
    with gallery.open():
        canvas = gallery.canvas("fairness:0", narrow=True)
    height = (canvas.height + 6) / len(RATES)
    titles = ("Flagged", "Cases found", "Others flagged", "Flags that are right")
    for place, (name, title) in enumerate(zip(RATES, titles, strict=True)):
        labels = [label for label in canvas.labels if label.y // height == place]
        lines = [line for line in canvas.lines if line.ys[0] // height == place]
        panel = Drawing(SimpleNamespace(labels=labels, lines=lines, shapes=[]), number)
        assert title in panel.texts
        for group in report.results.fairness[0].groups:
            row, rate = panel.row(group.level.label), getattr(group, name)
            assert (row.value, *row.interval) == approx((rate.value, rate.low, rate.high))
            assert row.is_filled == any(g.measure == name for g in report.results.fairness[0].gaps)


@pytest.mark.parametrize("is_clustered", [False, True])
def test_false_alarms_are_rare_and_a_real_fault_is_caught(is_clustered):
    alarms = sum(
        simulated.times_raised(task, [0.8, 0.2], 400, 20, is_clustered=is_clustered)
        for task in simulated.TASKS.values()
    )
    assert alarms <= 5
    assert simulated.times_raised(simulated.flags, [0.5, 0.5], 1000, 20, is_faulty=True) >= 16
