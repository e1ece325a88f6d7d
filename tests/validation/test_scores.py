"""Supplied scores, Gini and KS, and columns that are not what they seem."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn.metrics import brier_score_loss, roc_auc_score

from mkreport import MkreportError
from mkreport.document.context import plain_summary
from mkreport.sections.fit.bands import bands_of
from mkreport.tasks.task import Predictions
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, finding, quick, task_of, visible_text


def loans(rows=400, seed=0):
    """`risk` is the true probability, `grade` rises with it, and `points` falls."""
    generator = np.random.default_rng(seed)
    log_odds = 1.5 * generator.normal(size=rows) - 1
    return pd.DataFrame(
        {
            "x": (log_odds + generator.normal(size=rows)).round(3),
            "risk": expit(log_odds).round(4),
            "grade": np.clip(np.round(log_odds + 5), 1, 8).astype(int),
            "points": np.round(600 - 40 * log_odds).astype(int),
            "region": generator.choice(["north", "south"], rows),
            "y": (generator.random(rows) < expit(log_odds)) * 1,
        }
    )


LOANS = loans()
BAD = LOANS["y"] == 1


def text_of(report):
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return text


def test_a_challenger_that_takes_over_the_report_says_how_to_validate_the_column():
    frame = LOANS[["x", "y"]].assign(old=LOANS["risk"].sample(frac=1, random_state=0).to_numpy())
    options = {"predictions": ["old"], "models": ["logistic"], "repeats": 1}
    assert "as its challengers, add --use old" in text_of(quick(frame, **options))
    report = quick(frame, use="old", **options)
    assert report.results.judgements.review["challenger"] == "failed"
    assert "add --use" not in text_of(report)


def test_the_terminal_gives_a_validations_gini():
    report = quick(LOANS, predictions=["risk"])
    gini = 2 * roc_auc_score(BAD, LOANS["risk"]) - 1
    assert f"Its Gini is {gini:.2f} (" in plain_summary(report.results)["key_figures"][0]


@pytest.fixture(scope="module")
def points():
    return quick(LOANS, predictions=["points"], reverse=["points"], segments=["region"])


def test_gini_and_ks_agree_with_scikit_learn_and_scipy(points):
    gini, ks, area = (points.results.score("points", key) for key in ("gini", "ks", "roc_auc"))
    assert area.value == approx(roc_auc_score(BAD, -LOANS["points"]))
    assert ks.value == approx(ks_2samp(LOANS["points"][BAD], LOANS["points"][~BAD]).statistic)
    assert ks.low < ks.value < ks.high
    assert [gini.low, gini.value, gini.high] == approx(
        [2 * end - 1 for end in (area.low, area.value, area.high)]
    )
    for key, score in (("gini", gini), ("ks", ks)):
        worked = points.results.worked.results[key]
        assert worked.from_totals == approx(score.value) == worked.scikit_learn


def test_a_score_has_no_metric_that_needs_a_probability_or_a_label(points):
    results = points.results
    reasons = {k: s.reason for k, s in results.scores["points"]["test"].items() if s.value is None}
    assert reasons["brier"] == reasons["log_loss"] == "only_a_score"
    assert reasons["accuracy"] == reasons["recall"] == "no_cut_off"
    assert (results.comparison.metric, results.comparison.recommended) == ("roc_auc", "points")
    assert not (results.fit.confusion or results.fit.calibration or results.fit.thresholds)
    assert results.segments[0].groups[0].loss is None
    assert type(results).model_validate_json(results.model_dump_json()) == results


def test_the_rows_give_a_score_as_it_was_supplied(points):
    assert list(points.rows["predicted"]) == list(LOANS["points"])


def test_no_sentence_calls_a_score_a_probability(points):
    said = text_of(points).partition("The checks that applied")[0]
    untested = "Calibration Not tested It is a score, and gives no probabilities."
    assert untested in said
    said = said.replace(untested, "")
    assert "with lower values meaning “y = 1”" in said
    for word in ("probabilit", "alibrat", "confusion", "rows wrong", "Accuracy ="):
        assert word not in said


def test_only_a_review_or_a_request_shows_gini_ks_and_bands():
    ordinary = quick(classes())
    assert not ordinary.results.fit.bands and "Gini" not in text_of(ordinary)
    asked = quick(classes(), extra_metrics=["ks"]).results
    assert asked.fit.bands and asked.score("logistic", "ks") and not asked.score("logistic", "gini")
    review = quick(LOANS, predictions=["risk"])
    gini = review.results.score("risk", "gini").value
    observed = review.results.fit.calibration.observed_expected.value
    assert f"{gini:.2f} Gini" in text_of(review)
    assert f"{observed:.2f} cases for each one that it expects" in text_of(review)
    assert review.results.fit.bands[0].predicted > review.results.fit.bands[-1].predicted


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    "draw",
    [
        lambda g: g.normal(size=500),
        lambda g: g.integers(1, 8, 500) * 1.0,
        lambda g: g.lognormal(sigma=4, size=500),
        lambda g: g.exponential(size=500) * (g.random(500) < 0.1),
        lambda g: 1e6 + g.random(500),
        lambda g: g.choice([0.12345, 0.12346, 7.0], 500),
    ],
)
def test_bands_hold_exactly_the_rows_that_their_ends_say(draw, is_reversed):
    generator = np.random.default_rng(0)
    values, actual = draw(generator), generator.integers(2, size=500)
    scores = -values if is_reversed else values
    bands = bands_of(Predictions(task_of(2), actual, actual, None, scores, is_reversed), None)
    assert 2 <= len(bands) <= 10 and sum(band.rows for band in bands) == 500
    means = []
    for band in bands:
        start = -np.inf if band.start is None else band.start
        inside = (values >= start) & (values < (np.inf if band.stop is None else band.stop))
        assert (band.rows, band.positives) == (inside.sum(), actual[inside].sum())
        assert band.rate.low < band.rate.value == approx(actual[inside].mean())
        means.append(scores[inside].mean())
    assert means == sorted(means, reverse=True)


def test_a_score_that_runs_the_wrong_way_is_named_and_the_advice_cures_it(points):
    report = quick(LOANS, predictions=["grade", "points"])
    assert [f.model for f in report.results.findings if f.code == "score_reversed"] == ["points"]
    assert "It beats “points”" not in text_of(report)
    assert not finding(points, "score_reversed")
    alone = quick(LOANS, predictions=["grade"], reverse=["grade"])
    assert "Do not rely on these figures yet" in text_of(alone)
    assert "leave out its --reverse" in text_of(alone)
    assert not finding(alone, "no_better_than_baseline")
    noise = LOANS.assign(points=np.random.default_rng(1).permutation(LOANS["points"]))
    assert not finding(quick(noise, predictions=["points"]), "score_reversed")


def test_a_reversed_probability_is_that_of_the_other_class():
    results = quick(
        LOANS.assign(good=1 - LOANS["risk"]), predictions="good", reverse="good"
    ).results
    assert results.score("good", "brier").value == approx(brier_score_loss(BAD, LOANS["risk"]))


@pytest.mark.parametrize(
    ("column", "reverse", "threshold", "flagged"),
    [("points", ["points"], 610, LOANS["points"] <= 610), ("grade", [], 5, LOANS["grade"] >= 5)],
)
def test_a_threshold_is_in_the_scores_own_units(column, reverse, threshold, flagged):
    decision = {"threshold": threshold, "cost": 1, "benefit": 4}
    report = quick(
        LOANS, predictions=[column], reverse=reverse, decision=decision, gates=["recall > 0.5"]
    )
    counts, hits = report.results.decision, (flagged & BAD).sum()
    assert (counts.threshold, counts.flagged, counts.hits) == (threshold, flagged.sum(), hits)
    assert counts.net.value == 4 * hits - flagged.sum() and not counts.curve
    assert report.results.gates[0].value == approx(hits / BAD.sum())
    assert report.results.fit.confusion[1][1] == hits
    said = text_of(report)
    assert f"a score of {threshold} or {'less' if reverse else 'more'}" in said
    assert "a probability of" not in said and "The model’s Gini is" in said


def test_a_capacity_sets_a_score_beside_a_fitted_model():
    report = quick(
        LOANS,
        predictions=["points"],
        reverse=["points"],
        features=["x"],
        models=["logistic"],
        decision={"capacity": 40},
    )
    results = report.results
    lowest = LOANS.sort_values("points", kind="stable")[:40]
    assert (results.examined, results.comparison.metric) == ("points", "roc_auc")
    assert results.decision.hits == lowest["y"].sum()
    assert results.decision.threshold == lowest["points"].max()
    assert results.score("logistic", "brier", "cv") and text_of(report)


def test_a_segment_of_a_score_is_judged_by_its_ranking():
    shuffled = np.random.default_rng(0).permutation(LOANS["grade"])
    frame = LOANS.assign(grade=np.where(LOANS["region"] == "north", shuffled, LOANS["grade"]))
    report = quick(frame, predictions=["grade"], segments=["region"])
    assert finding(report, "weak_segment").level.label == "north"
    assert "Rows are harder to rank where region is “north”" in text_of(report)


def test_a_score_that_gives_the_answer_away_gets_a_note(points):
    report = quick(LOANS.assign(p=100 * LOANS["y"] + LOANS["x"]), predictions=["p"])
    assert "The ranking is close to perfect" in text_of(report)
    assert not finding(points, "near_perfect")


def test_a_gate_on_a_score_fails_where_its_metric_is_undefined():
    gates = ["gini >= 0.3", "ks >= 0.9", "brier < 1", "accuracy > 0"]
    report = quick(LOANS, predictions=["grade"], gates=gates)
    assert [gate.passed for gate in report.results.gates] == [True, False, False, False]
    assert text_of(report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictions": "points", "decision": {"threshold": 0.5}}, "'points' runs from"),
        ({"predictions": "points", "decision": {"cost": 1, "benefit": 3}}, "Add a --threshold"),
        ({"predictions": ["grade", "risk"], "decision": {"threshold": 1}}, "Give a --capacity"),
        ({"predictions": "grade", "metric": "brier"}, "a score and not a probability"),
        ({"predictions": "grade", "metric": "ks"}, "Use 'gini'"),
        ({"predictions": "grade", "reverse": "points"}, "not among the --predictions"),
        ({"predictions": "label", "reverse": "label"}, "--reverse is for one column of scores"),
        ({"predictions": ["label", "grade"]}, "no metric covers both"),
        ({"predictions": "coded"}, "matches no class"),
        ({"predictions": "slip"}, "row 1, holds '-999'"),
        ({"predictions": "grade", "target": "region"}, "holds scores, but of which class"),
    ],
)
def test_what_makes_no_sense_for_a_score_gets_one_message(options, message):
    label = (LOANS["risk"] > 0.5) * 1
    frame = LOANS.assign(label=label, coded=label + 1, slip=[-999, *LOANS["risk"][1:]])
    with pytest.raises(MkreportError, match=message):
        quick(frame, **options)


def test_the_probability_of_the_predicted_class_is_recognised_and_its_cure_works():
    label = LOANS["risk"] >= 0.5
    confidence = np.where(label, LOANS["risk"], 1 - LOANS["risk"])
    report = quick(LOANS.assign(p=confidence), predictions=["p"])
    assert finding(report, "probability_of_predicted_class") and "PyCaret" in text_of(report)
    assert not finding(report, "score_reversed")
    cured = quick(LOANS.assign(p=np.where(label, confidence, 1 - confidence)), predictions=["p"])
    assert not finding(cured, "probability_of_predicted_class")


def test_true_risks_that_are_all_over_one_half_are_left_alone():
    generator = np.random.default_rng(0)
    risks = generator.uniform(0.5, 1, 400)
    frame = pd.DataFrame({"p": risks, "y": (generator.random(400) < risks) * 1})
    assert not finding(quick(frame, predictions=["p"]), "probability_of_predicted_class")


def test_predictions_of_a_class_that_no_row_has_are_errors():
    frame = pd.DataFrame({"y": ["cat", "dog"] * 30, "guess": ["fox", "fox", *["cat", "dog"] * 29]})
    for name in ("cat", "dog", "fox"):
        frame[f"p_{name}"] = np.where(frame["guess"] == name, 0.8, 0.1)
    frame["p_version"] = 7
    report = quick(frame, predictions=["guess", "p"], show_rows=True)
    raised = [f for f in report.results.findings if f.code == "class_never_seen"]
    assert [(f.model, f.predictions) for f in raised] == [("guess", {"fox": 2}), ("p", {"fox": 2})]
    for model in ("guess", "p"):
        assert report.results.score(model, "accuracy").value == approx(58 / 60)
    assert "It predicts “fox” for 2 rows" in text_of(report)
    assert not finding(report, "rare_classes")
    assert "fox" not in quick(frame, predictions=["guess"]).results.model_dump_json().replace(
        "p_fox", ""
    )
    with pytest.raises(MkreportError, match="holds 'Dg', which matches no class"):
        quick(frame.assign(guess=["cat"] * 55 + ["Dg"] * 5), predictions=["guess"])
