"""A new list: its files, what it is expected to bring, and the checks on it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from mkreport import MkreportError
from mkreport.document.context import plain_summary
from tests.benchmarks.net_gain import LISTS, earnings
from tests.figures import drawn
from tests.predicting.test_reasons import customers
from tests.support import classes, numbers, quick

QUICK = {"folds": 3, "repeats": 1}
PRICES = {"cost": 20, "benefit": 100}


@pytest.fixture(scope="module")
def listed():
    new = customers(400, 1).drop(columns="y").assign(id=range(400))
    return quick(customers(4_000, 0), decision={"capacity": 100, **PRICES}, predict=new, **QUICK)


def test_the_flagged_file_has_the_flagged_rows_best_first(listed):
    listed.save(formats=["json"])
    every, flagged = (pd.read_csv(f"reports/report-{k}.csv") for k in ("predictions", "flagged"))
    assert every.id.tolist() == list(range(400))
    best = every[every.flagged].sort_values("rank", ignore_index=True)
    pd.testing.assert_frame_equal(flagged, best, check_dtype=False)
    assert flagged["rank"].tolist() == list(range(1, 101))
    assert flagged.probability_yes.equals(flagged.probability_yes.round(4))


def test_with_nothing_flagged_the_file_has_only_its_header():
    report = quick(classes(), decision={"threshold": 0.99}, predict=classes(5).assign(a=-1.0))
    report.save(formats=["json"])
    assert len(Path("reports/report-flagged.csv").read_text("utf-8").splitlines()) == 1
    assert plain_summary(report.results)["headline"] == ["Nothing is flagged in the new list of 5."]


@pytest.mark.parametrize(("scale", "step"), [(1e5, 1), (1, 1e-3), (1e-6, 1e-9)])
def test_figures_are_rounded_to_the_size_of_the_errors(scale, step):
    report = quick(numbers().assign(y=lambda f: f.y * scale), predict=numbers(30, seed=1))
    report.save(formats=["json"])
    written = pd.read_csv("reports/report-predictions.csv")[["predicted", "low", "high"]] / step
    exact = report.predict(numbers(30, seed=1))[["predicted", "low", "high"]] / step
    assert written.to_numpy() == pytest.approx(exact.round().to_numpy(), abs=1e-6)


def test_page_one_gives_the_lists_own_figures(listed):
    results, found = listed.results, listed.predict(customers(400, 1))
    hits, net = results.prediction.expected_hits, results.prediction.expected_net
    assert hits.value == pytest.approx(found.probability_yes[found.flagged].sum())
    assert hits.low <= (customers(400, 1).y[found.flagged] == "yes").sum() <= hits.high
    assert (net.value, net.low) == pytest.approx((100 * hits.value - 2_000, 100 * hits.low - 2_000))
    assert results.decision.flagged == 1_000, "a quarter, as of the new list"
    said = plain_summary(results)
    assert f"in the new list of 400: about {hits.value:.0f} of them" in said["headline"][0]
    gain = re.search(r"should gain about ([\d,]+)\.", said["explanation"][0])[1]
    assert float(gain.replace(",", "")) == pytest.approx(net.value, abs=50)
    assert results.prediction.hits_curve[10] == pytest.approx(hits.value, abs=0.01)
    assert "100 flagged" in drawn(results, "acting").texts
    assert (listed.model.predict(customers(900, 2)) == "yes").sum() == 100


def test_probabilities_that_are_too_high_promise_no_more_than_they_delivered():
    new, model = customers(3_000, 1), LogisticRegression(class_weight={"no": 1, "yes": 6})
    options = {"models": {"m": model}, "decision": {"capacity": 600}, **QUICK}
    report = quick(customers(3_000, 0), predict=new, **options)
    found, hits = report.results.prediction, (new.y[report.predict(new).flagged] == "yes").sum()
    assert found.expected_hits.low <= hits <= found.expected_hits.high < found.claimed_hits
    assert found.expected_hits.value == pytest.approx(hits, rel=0.12)


@pytest.mark.slow
def test_the_interval_holds_what_a_list_earns():
    assert np.mean([earnings(seed, *LISTS["capacity, a short list"]) for seed in range(6)]) >= 0.88


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"months": None}, "'months' is empty in every row.*--exclude months"),
        ({"months": "soon"}, "No cell of 'months' can be read, such as 'soon'"),
        ({"months": 12}, "'months' is '12' in every row"),
        ({"contract": "monthly"}, "'contract' is 'monthly' in every row.*--keep contract"),
        ({"contract": ["M", "Y"] * 25}, "'contract' has only values that training never saw"),
    ],
)
def test_a_list_that_has_lost_a_leading_column_is_refused(listed, change, message):
    broken = customers(50, 1).assign(**change)
    with pytest.raises(MkreportError, match=message):
        listed.predict(broken)
    assert len(listed.predict(broken.head(5))) == 5


def test_what_could_be_an_accident_or_was_meant_is_let_through(listed):
    assert len(listed.predict(customers(12, 1).assign(contract="monthly"))) == 12
    assert len(listed.predict(customers(5_000, 1).assign(pool=None))) == 5_000
    new = customers(300, 1).assign(contract="monthly")
    results = quick(customers(1_000, 0), keep=["contract"], predict=new, **QUICK).results
    assert results.prediction.moved_drivers == ("contract",)


def test_one_periods_rows_may_share_their_date_and_what_goes_with_it():
    days = pd.date_range("2025-01-01", periods=60).repeat(10)
    heat = np.random.default_rng(1).normal(size=60).repeat(10)
    frame = numbers(600).assign(day=days, heat=heat, y=lambda f: f.y + 3 * f.heat)
    frame["y"] += 9 * (days.day_of_week == 5)
    new = numbers(200, seed=1).assign(day=pd.Timestamp("2025-03-02"), heat=0.5)
    assert quick(frame, time="day", predict=new).results.prediction.moved == ()


def test_a_column_that_moved_is_a_warning_only_if_the_predictions_rest_on_it():
    def warned(**change):
        report = quick(numbers(600), predict=numbers(400, seed=1).assign(**change), **QUICK)
        results = report.results
        assert ("New list" in report.to_html()) == bool(change)
        codes = [finding.code for finding in results.findings if finding.severity == "warning"]
        return [column.name for column in results.prediction.moved], codes

    assert warned() == ([], [])
    assert warned(a=lambda f: f.a + 1) == (["a"], ["new_rows_differ"])
    assert warned(c=lambda f: f.c + 1) == (["c"], [])
