"""Kinds of wrong sentence, held off over generated tables of every task and strength of signal."""

import re
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from scipy.stats import binomtest, fisher_exact
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.multitest import multipletests

import mkreport
from mkreport.render.figures.canvas import drawing_style, scale_for
from tests.figures import drawn, number
from tests.prose import assert_well_formed, without_drawings
from tests.support import finding, quick, restyled, visible_text

LONG_LEVELS = ["Bank transfer (automatic)", "Credit card (automatic)", "Mailed check"]


def table_for(task, strength, rows=400):
    """The signal lies in the difference of two correlated columns, which makes effects steep."""
    generator = np.random.default_rng(round(10 * strength))
    a, apart, noise = generator.normal(size=(3, rows))
    frame = pd.DataFrame({"a": a, "b": a + 0.6 * apart, "g": generator.choice(LONG_LEVELS, rows)})
    signal = strength * (-apart + (frame["g"] == "Mailed check"))
    risk = expit(signal - 1)
    events = np.where(generator.random(rows) < risk, "yes", "no")
    weights, waits = generator.uniform(0.5, 3, rows), generator.exponential(1 / (risk + 0.01))
    periods = {"unit": np.tile(list("pqrs"), rows // 4), "week": np.arange(rows) // 4}
    periods["week"] = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * periods["week"], "D")
    logistic = {"models": ["logistic"]}
    columns, options = {
        "number": ({"y": signal + noise}, {}),
        "weighted": ({"y": signal + noise, "w": weights}, {"weight": "w"}),
        "two classes": ({"y": events}, {}),
        "three classes": ({"y": pd.qcut(signal + noise, 3, list("pqr")).astype(str)}, {}),
        "decision": ({"y": events}, {"decision": {"capacity": 50, "cost": 1, "benefit": 5}}),
        "validation": ({"y": events, "p": risk**2}, {"predictions": ["p"], "protected": ["g"]}),
        "count": (
            {"y": generator.poisson(4 * risk * weights), "years": weights},
            {"exposure": "years", "models": ["poisson"]},
        ),
        "series": ({"y": signal + noise, **periods}, {"series": "unit", "time": "week"}),
        "follow-up": (
            {"y": np.where(waits < 3 * weights, "yes", "no"), "t": np.minimum(waits, 3 * weights)},
            {"duration": "t", "horizon": 2, "positive": "yes", **logistic},
        ),
    }[task]
    return frame.assign(**columns), {"keep": ["a", "b"], **options}


TASKS = ["number", "weighted", "two classes", "three classes", "decision", "validation"]
TASKS += ["count", "series", "follow-up"]


@cache
def built(task, strength):
    frame, options = table_for(task, strength)
    report = quick(frame, gates=["rows > 9999"] if strength == 1 else None, repeats=1, **options)
    html = without_drawings(report)
    body = html.partition('<h2 class="part"')[0]
    return report, html, visible_text(body)


def every_report(test):
    by_strength = pytest.mark.parametrize("strength", [0, 1, 12])(test)
    return pytest.mark.slow(pytest.mark.parametrize("task", TASKS)(by_strength))


@every_report
def test_each_figure_lies_in_its_possible_range(task, strength):
    _, html, body = built(task, strength)
    assert_well_formed(visible_text(html))
    shares = re.findall(r"(−?[\d.,]+)(?: percentage point|% (?:of|are)\b)", body)
    assert all(0 <= number(share) <= 100 for share in shares)
    for part, whole in re.findall(r"(?<![\d.,])([\d,]+) of (?:the |its )?(\d[\d,]*)\b", body):
        assert number(part) <= number(whole)
    for low, high in re.findall(r"likely between (\S+) and (\S+)", body):
        assert number(low.rstrip(".,)")) <= number(high.rstrip(".,)"))


@every_report
def test_the_body_is_in_plain_words(task, strength):
    _, _, body = built(task, strength)
    assert not re.findall(r"Brier|log.odds|Holm|[Dd]eviance|” cases?\b|no evidence", body)


@every_report
def test_whatever_is_cited_is_there_once(task, strength):
    _, html, _ = built(task, strength)
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#([^"]+)"', html)) <= set(ids)


@every_report
def test_passed_is_said_only_of_what_ran_and_could_have_failed(task, strength):
    report, html, body = built(task, strength)
    results, text = report.results, visible_text(html)
    outcomes = {check.code: check.outcome for check in results.checks}
    ran = sum(outcome != "not_applicable" for outcome in outcomes.values())
    is_calm = results.gates_hold and all(f.severity != "warning" for f in results.findings)
    is_calm &= "failed" not in results.judgements.review.values()
    assert (f"None of the {ran} checks" in body) == is_calm
    assert "For speed" not in text  # nothing is cut from so small a table
    assert "a rival that does better" not in text  # there is neither a rival nor a holdout
    assert ("nequal treatment" in text) == (outcomes["unequal_treatment"] != "not_applicable")
    for area in {"stability", "challenger"} & results.judgements.review.keys():
        assert f"{area.capitalize()} Not tested" in body


@pytest.mark.parametrize("task", ["number", "weighted", "two classes", "three classes", "count"])
def test_each_drivers_observed_figures_are_the_tables_own(task):
    (report, _, body), (frame, _) = built(task, 12), table_for(task, 12)
    effect = next(e for e in report.results.drivers.effects if e.column == "g")
    weights = frame.get("w", frame.get("years", pd.Series(1, frame.index)))
    values = frame["y"] == effect.outcome if effect.outcome else frame["y"]
    totals = values if task == "count" else values * weights
    expected = totals.groupby(frame["g"]).sum() / weights.groupby(frame["g"]).sum()
    assert {g.level.label: g.observed for g in effect.groups} == approx(expected.to_dict())
    for group in effect.groups:
        shown = re.search(rf"{re.escape(group.level.label)} (\S+) \((\S+)\)", body).groups()
        assert list(map(number, shown)) == approx([group.observed, group.predicted], 0.01, 0.051)


def test_the_predicted_figure_beside_it_is_from_unseen_rows():
    (report, _, _), (frame, _) = built("number", 12), table_for("number", 12)
    effect = next(e for e in report.results.drivers.effects if e.column == "g")
    expected = report.rows["predicted"].groupby(frame["g"]).mean().to_dict()
    assert {g.level.label: g.predicted for g in effect.groups} == approx(expected, abs=0.01)


def test_a_steep_effect_on_a_probability_is_at_most_all_of_it():
    report, _, body = built("two classes", 12)
    spans = [np.ptp([p.effect for p in e.points]) for e in report.results.drivers.effects]
    assert 0.8 < max(spans) <= 1 and "percentage points" in body


@pytest.mark.parametrize("task", ["two classes", "decision", "validation"])
def test_the_top_of_the_ranking_and_recall_each_have_one_figure(task):
    report, html, body = built(task, 1)
    assert ('id="table-gains"' in html) != ('id="table-bands"' in html)
    assert 'id="table-classes"' not in html
    if task != "validation":
        top = report.tables["gains-by-tenth"].iloc[0]
        assert f"ranks highest, {top.positives / top.rows:.0%} are rows where y is yes" in body


def test_levels_keep_their_whole_names_and_the_order_given():
    frame, options = table_for("number", 12)
    order = [LONG_LEVELS[1], LONG_LEVELS[2], LONG_LEVELS[0]]
    report = quick(frame, columns={"g": {"order": order}}, segments=["g"], **options)
    labels = " ".join(ElementTree.fromstring(report.figures["effects"]).itertext())
    html = without_drawings(report)
    tables = (visible_text(html.partition(f'id="table-{k}"')[2]) for k in ("observed", "segment-1"))
    for text in (labels, *tables):
        assert sorted(LONG_LEVELS, key=text.index) == order


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e7), st.floats(40, 400))
def test_an_axis_has_two_ticks_however_little_room_there_is(low, span, space):
    with drawing_style(()):
        assert len(scale_for((low, low + span), space).ticks) >= 2


def test_the_columns_that_are_drawn_and_those_that_are_not_add_up():
    values = np.random.default_rng(0).normal(size=(200, 15))
    frame = pd.DataFrame(values).add_prefix("x").assign(y=values[:, 1:].sum(axis=1) + values[:, 0])
    report = quick(frame.drop(columns="x0"), repeats=1)
    lines = len(drawn(report.results, "importance").dots)
    assert f"{14 - lines} lesser columns are not drawn" in visible_text(without_drawings(report))


@pytest.mark.parametrize("seed", range(3))
def test_the_example_of_poor_calibration_is_a_band_that_is_off(seed):
    generator = np.random.default_rng(seed)
    odds = generator.normal(-3.6, 1.2, 20_000)
    frame = pd.DataFrame({"y": generator.random(len(odds)) < expit(odds)})
    report = quick(frame.assign(p=expit(1.6 * odds + 1.45)), predictions=["p"])
    found, bins = finding(report, "poor_calibration"), report.results.fit.calibration.bins
    quoted = next(part for part in bins if part.predicted == found.predicted)
    assert not quoted.low <= quoted.predicted <= quoted.high


def test_each_band_is_tested_against_its_promise():
    report, _, body = built("validation", 1)
    bands = report.results.fit.bands
    tails = (
        [binomtest(b.positives, b.rows, b.predicted, side).pvalue for side in ("less", "greater")]
        for b in bands
    )
    off, adjusted, *_ = multipletests([min(2 * min(pair), 1) for pair in tails], method="holm")
    assert [band.p_value for band in bands] == approx(adjusted) and off.any()
    assert f"{off.sum()} of its {len(bands)} bands" in body and body.count(" off ") >= off.sum()


def test_a_scores_bands_are_tested_against_their_development_rates():
    generator = np.random.default_rng(0)
    grade, is_recent = generator.integers(2, 6, 2000), np.arange(2000) >= 1000
    risk = grade / 10 + 0.3 * (is_recent & (grade == 3))
    frame = pd.DataFrame({"grade": grade, "y": generator.random(2000) < risk, "n": range(2000)})
    report = quick(frame[~is_recent], test=frame[is_recent], predictions=["grade"])
    (off,) = (band for band in report.results.fit.bands if band.is_off)
    counts = pd.crosstab(is_recent[grade == 3], frame["y"][grade == 3])
    assert (off.only, off.rate_before) == (3, approx(counts.iloc[0, 1] / counts.iloc[0].sum()))
    assert off.p_value == approx(8 * fisher_exact(counts, alternative="greater").pvalue)


def frozen_and_challenger(**options):
    frame, _ = table_for("two classes", 3, 800)
    frozen = FrozenEstimator(LogisticRegression().fit(frame[["b"]][:400], frame["y"][:400]))
    models = {"mine": frozen, "challenger": "logistic"}
    test = frame[400:] if options.pop("tested", False) else None
    report = mkreport.analyze(frame[:400], target="y", test=test, models=models, **options)
    return visible_text(without_drawings(report))


def test_a_challenger_that_does_better_fails_the_model_under_review():
    text = frozen_and_challenger(tested=True, use="mine")
    assert "“mine” fails" in text and "Challenger Failed" in text
    assert "a rival that does better" not in text and "from cross-validation" not in text


def test_a_frozen_models_own_rows_are_not_called_held_out():
    text = frozen_and_challenger(repeats=1)
    assert "Those of “mine” may be in-sample" in text and "Held-out scores" not in text


def test_very_long_names_are_shortened_wherever_they_are_shown():
    frame, _ = table_for("three classes", 3)
    frame = frame.assign(y=frame["y"].replace("p", "p" * 20_000)).rename(columns={"a": "a" * 150})
    report = quick(frame, models=["logistic", "tree"], repeats=1, pruning={"folds": 2})
    for shown in (report, restyled(report, brief=True)):
        assert not re.search("a{101}|p{101}", shown.to_html())
