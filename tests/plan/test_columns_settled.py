"""Leaks, codes for missing values, and what else is settled before any model is fitted."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_iris, load_wine
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge

from mkreport import MkreportError
from tests.support import ROOT, classes, cli, finding, numbers, planned, quick, visible_text

RANDOM = np.random.default_rng(5)
NOISE, UNIFORM = RANDOM.normal(size=300), RANDOM.random(300)
NUMBERS, CLASSES = numbers(300), classes(300)
RARE = classes(300, cuts=(23,))
CLAIMS = NUMBERS.assign(y=(NUMBERS.y - 22).clip(lower=0).round(2))
LEAKS = {
    "a sum": (NUMBERS, {"part": NOISE * 9, "rest": NUMBERS.y - NOISE * 9}),
    "a difference of large figures": (
        NUMBERS,
        {
            "cost": 900 + 90 * NOISE,
            "fee": 5 * UNIFORM,
            "sum": NUMBERS.y + 900 + 90 * NOISE + 5 * UNIFORM,
        },
    ),
    "a product": (NUMBERS, {"price": 1 + UNIFORM, "units": NUMBERS.y / (1 + UNIFORM)}),
    "a skewed, noisy copy": (NUMBERS, {"total": np.exp(NUMBERS.y + NOISE / 20)}),
    "the class, by a number": (RARE, {"refund": (RARE.y == "yes") * (1 + UNIFORM)}),
    "the class, by a label": (CLASSES, {"status": CLASSES.y.map({"yes": "shut", "no": "open"})}),
    "filled in for some of one class": (
        CLASSES,
        {
            "why": pd.Series(np.where(NOISE > 0, "p", "q")).where(
                (CLASSES.y == "yes") & (UNIFORM < 0.4)
            )
        },
    ),
    "whether it is zero": (CLAIMS, {"claimed": (CLAIMS.y > 0) * 1}),
}


def page_one(report):
    return visible_text(report.to_html()).partition("Contents")[0]


@pytest.mark.parametrize(("frame", "leaks"), LEAKS.values(), ids=LEAKS)
def test_a_leak_is_left_out_unless_it_is_kept(frame, leaks):
    plan = planned(frame.assign(**leaks))
    assert [(a.code, set(a.columns)) for a in plan.record.actions] == [("leak_left_out", {*leaks})]
    assert [column.name for column in plan.dataset.features] == ["a", "b", "c", "region"]
    kept = planned(frame.assign(**leaks), keep=list(leaks)).record
    assert (kept.actions, kept.suspected) == ((), ())


def test_without_its_leak_a_table_scores_and_predicts_as_if_it_never_had_it():
    leaking = NUMBERS.assign(total=NUMBERS.y * 2)
    report, clean = quick(leaking, predict=numbers(9, 1), repeats=1), quick(NUMBERS, repeats=1)
    assert report.results.scores == clean.results.scores
    assert report.predict(numbers(9, 1)).equals(clean.predict(numbers(9, 1)))
    assert (report.results.verdict.outcome, report.results.plan.without.value) == ("use", approx(1))
    assert (
        "That column was left out, as it gives the answer away. Otherwise, linear regression would "
        "seem to explain 100% of the differences. If total is known before the outcome, add "
        "--keep total."
    ) in page_one(report)
    assert quick(leaking, keep=["total"], repeats=1).results.verdict.outcome == "use"


def test_the_holdout_plays_no_part_in_finding_a_leak():
    is_test = np.arange(300) >= 60
    frame = NUMBERS.assign(hint=np.where(is_test, NUMBERS.y, NOISE), part=is_test)
    assert not planned(frame, holdout={"column": "part", "value": "True"}).record.actions


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (numbers(300, noise=99), {}),
        (NUMBERS, {"features": ["a", "total"]}),
        (NUMBERS, {"models": {"own": Ridge()}}),
    ],
    ids=["nothing else beats the baseline", "named as a feature", "for a user's estimator"],
)
def test_a_leak_that_cannot_be_left_out_withholds_the_verdict(frame, options):
    report = quick(frame.assign(total=frame.y * 2), repeats=1, **options)
    assert (report.results.verdict.reason, report.results.plan.actions) == ("leak", ())
    assert "y follows almost exactly from total" in page_one(report)
    assert repr(report) == "<Report 'report': the recommendation is withheld (leak)>"


def test_a_high_score_from_many_columns_is_only_a_note():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6))).add_prefix("x")
    report = quick(frame.assign(y=frame.sum(axis=1) + NOISE[:200] / 50), repeats=1)
    assert finding(report, "suspected_leakage").severity == "note"
    assert report.results.verdict.outcome == "use"


def test_a_column_that_marks_a_few_closed_days_is_no_leak():
    is_open = UNIFORM > 0.1
    assert not planned(NUMBERS.assign(open=is_open, y=NUMBERS.y * is_open)).record.actions


def test_page_one_asks_about_a_column_that_brings_most_of_the_gain():
    report = quick(NUMBERS, repeats=1)
    without = report.results.plan.without_column
    alone = quick(NUMBERS, exclude=["a"], repeats=1).results.score("ols", "r2").value
    assert (without.column, without.value) == ("a", approx(alone))
    assert f"known in advance? Without it, the model explains {alone:.0%}" in page_one(report)
    shared = NUMBERS.assign(y=NUMBERS.a + NUMBERS.b + NUMBERS.c + NOISE)
    for calm in (quick(shared, repeats=1), quick(NUMBERS, keep=["a"], repeats=1)):
        assert calm.results.plan.without_column is None


AGES = (18 + 70 * UNIFORM).round()
BY_AGE = NUMBERS.assign(age=AGES, y=NUMBERS.y + AGES / 5)


@pytest.mark.parametrize(
    ("codes", "every"),
    [([-999], 150), ([9999], 299), ([998, 999], 20), ([-1], 10), ([99], 8), ([0], 8)],
)
def test_a_code_is_read_as_missing_in_its_own_column_and_in_new_rows(codes, every):
    rows = np.arange(1, 300, every)
    coded, blank = BY_AGE.assign(age=AGES + 20 * (codes == [0])), BY_AGE.copy()
    blank["age"] = coded.age.mask(coded.index.isin(rows))
    coded.loc[rows, "age"] = np.resize(codes, len(rows))
    report, clean = quick(coded, repeats=1), quick(blank, repeats=1)
    assert sorted(action.value for action in report.results.plan.actions) == codes
    assert report.results.scores == clean.results.scores
    assert report.predict(coded[:3]).predicted.equals(clean.predict(blank[:3]).predicted)
    assert not planned(coded, keep=["age"]).record.actions


def test_a_true_zero_and_a_true_ceiling_are_left_alone():
    area = np.where(UNIFORM < 0.1, 0, 300 + 10 * (AGES % 30))
    score = np.minimum(AGES + 25, 99)
    frame = NUMBERS.assign(area=area, score=score, y=NUMBERS.y + area / 50 + score / 9)
    assert not planned(frame).record.actions


def test_na_for_one_column_leaves_the_others_alone():
    frame = NUMBERS.assign(p=AGES % 4, q=AGES % 5)
    features = planned(frame, columns={"P": {"na": [0]}}).dataset.summary.features
    assert {f.name: f.missing for f in features if f.missing} == {"p": (AGES % 4 == 0).sum()}


@pytest.mark.parametrize(
    ("cell", "na", "kept_as"),
    [("9999", "--na=9999", 9999), ("-", "--na=-", 0), ("N/A", "--na=N/A", 0)],
)
def test_a_doubtful_target_stops_and_either_advice_works(cell, na, kept_as):
    is_odd = np.arange(300) % 10 == 0
    NUMBERS.assign(y=NUMBERS.y.astype(str).mask(is_odd, cell)).to_csv("odd.csv", index=False)
    done = cli("odd.csv", "-t", "y")
    assert done.exit_code == 1 and na in done.output and "--keep y" in done.output
    assert planned("odd.csv", na=[cell]).dataset.target == approx(NUMBERS.y[~is_odd])
    kept = planned("odd.csv", keep=["y"], split="random").dataset.target
    assert kept == approx(NUMBERS.y.mask(is_odd, kept_as))


def test_a_kept_word_is_a_class_of_its_own():
    CLASSES.assign(y=CLASSES.y.mask(UNIFORM < 0.2, "N/A")).to_csv("odd.csv", index=False)
    with pytest.raises(MkreportError, match="If it is a class, add --keep y"):
        planned("odd.csv")
    assert planned("odd.csv", keep=["y"]).dataset.task.classes == ("N/A", "no", "yes")


@pytest.mark.parametrize(("share", "is_said"), [(0.2, True), (0.02, False)])
def test_many_dropped_rows_are_on_page_one_and_the_terminal(share, is_said):
    NUMBERS.assign(y=NUMBERS.y.mask(share > UNIFORM)).to_csv("few.csv", index=False, na_rep="NA")
    said = f"{(share > UNIFORM).sum()} of the 300 rows have no y, and were not used."
    done = cli("few.csv", "-t", "y", "-m", "ols", "-f", "html")
    html = Path("reports/few.html").read_text("utf-8")
    assert (said in " ".join(done.output.split())) == is_said
    assert (said in visible_text(html).partition("Contents")[0]) == is_said


def test_a_measurement_that_looks_like_a_row_counter_is_named_on_page_one():
    frame = numbers(60).assign(age=np.random.default_rng(0).permutation(60) + 18, row=range(60))
    frame["y"] += frame.age / 9
    said = page_one(quick(frame, repeats=1))
    assert "age was taken for a row counter" in said and "row was taken" not in said
    assert "age" in [column.name for column in planned(frame, keep=["age"]).dataset.features]


RATINGS = NUMBERS.assign(y=np.searchsorted([18, 19.5, 21, 23], NUMBERS.y) + 1)


@pytest.mark.parametrize(
    ("frame", "options", "task"),
    [
        (RATINGS, {}, "regression"),
        (NUMBERS.assign(y=np.random.default_rng(0).poisson(0.6, 300)), {}, "count"),
        (RATINGS.assign(y=RATINGS.y.map({1: 3, 2: 1, 3: 5, 4: 2, 5: 4})), {}, "classification"),
        (RATINGS.assign(y=1 + AGES % 4), {}, "classification"),
        (load_iris(as_frame=True).frame, {"target": "target"}, "classification"),
        (load_wine(as_frame=True).frame, {"target": "target"}, "classification"),
        (RATINGS, {"task": "classification"}, "classification"),
        (RATINGS, {"models": ["logistic"]}, "classification"),
        (RATINGS, {"gates": ["accuracy > 0.3"]}, "classification"),
        (RATINGS.assign(p=RATINGS.y[::-1].to_numpy()), {"predictions": ["p"]}, "classification"),
    ],
)
def test_a_few_whole_numbers_are_a_number_where_their_order_helps(frame, options, task):
    dataset = planned(frame, **options).dataset
    assert (dataset.task.name, dataset.summary.task_inferred) == (task, "task" not in options)


@pytest.mark.parametrize(
    "labels", [("negative", "positive"), ("Good", "Bad"), ("alive", "dead"), ("not fire", "fire")]
)
def test_the_positive_class_of_a_usual_pair_is_known_even_if_it_is_the_commoner(labels):
    summary = planned(classes(labels=labels, cuts=(18,)), capacity="10%").dataset.summary
    assert (summary.positive, summary.positive_guessed) == (labels[1], False)


@pytest.mark.parametrize("labels", [(1, 2), ("red", "blue")])
def test_a_decision_on_any_other_pair_stops_for_positive(labels):
    with pytest.raises(MkreportError, match=f"--positive {labels[1]}"):
        planned(classes(labels=labels), capacity=20)
    chosen = planned(classes(labels=labels), capacity=20, positive=labels[1])
    assert chosen.dataset.summary.positive == str(labels[1])


def test_a_fitted_estimator_must_be_frozen_and_must_not_know_the_rows():
    frame = NUMBERS[["a", "b", "y"]]
    forest, line = (
        model.fit(frame[["a", "b"]], frame.y)
        for model in (RandomForestRegressor(10, random_state=0), LinearRegression())
    )
    with pytest.raises(MkreportError, match=r"already fitted.*FrozenEstimator.*clone"):
        quick(frame, models={"forest": forest})
    frozen = {"forest": FrozenEstimator(forest)}
    report = quick(frame, models=frozen)
    assert report.results.verdict.reason == "in_sample"
    assert "seems to have learnt from the rows that score it" in page_one(report)
    assert quick(numbers(300, 1)[list(frame)], models=frozen).results.verdict.outcome == "use"
    assert quick(frame, models={"line": FrozenEstimator(line)}).results.verdict.outcome == "use"


def test_one_columns_blanks_never_change_the_score_on_which_another_is_gated():
    is_hard = UNIFORM < 0.4
    old = NUMBERS.y + NOISE * np.where(is_hard, 9, 1)
    frame = NUMBERS.assign(old=old, new=(NUMBERS.y + NOISE[::-1]).mask(is_hard))
    (gate,) = quick(frame, predictions=["old", "new"], gates=["old.rmse < 2"]).results.gates
    assert (gate.passed, gate.value) == (False, approx(np.sqrt(np.mean((old - frame.y) ** 2))))


def test_fractions_up_to_100_are_percentages_unless_they_are_kept():
    risk = 1 / (1 + np.exp(-CLASSES.a * 3))
    given, true = CLASSES.assign(p=100 * risk), CLASSES.assign(p=risk)
    percent = quick(given, predictions=["p"], decision={"threshold": 30}).results
    fraction = quick(true, predictions=["p"], decision={"threshold": 0.3}).results
    ratios = (r.fit.calibration.observed_expected.value for r in (percent, fraction))
    assert next(ratios) == approx(next(ratios)) == approx((true.y == "yes").sum() / risk.sum())
    assert percent.decision.flagged == fraction.decision.flagged == (risk >= 0.3).sum()
    assert quick(given, predictions=["p"], keep=["p"]).results.models["p"].is_score


DETECTOR = """
from mkreport.plan.record import Action

RANK = 200

def act(draft):
    drafts = tuple(c.name for c in draft.dataset.features if c.name.startswith("draft"))
    if not drafts:
        return draft
    action = Action.of("draft_left_out", "--keep " + drafts[0], drafts, count=len(drafts))
    return draft.acting(action, spec=draft.spec_with("data", exclude=drafts))
"""
ITS_WORDS = """
{% macro done(a) %}{{ a.count }} draft column was left out.{% endmacro %}
{% macro undo(a) %}To use it, add <code>{{ a.undo }}</code>.{% endmacro %}
"""
BUILD = """
import mkreport
report = mkreport.analyze("table.csv", target="y", models=["ols"], repeats=1)
print(ascii(mkreport.load(*report.save(formats=["json"])).to_html()))
"""


@pytest.mark.slow
def test_the_recipe_for_a_detector():
    package = shutil.copytree(ROOT / "src/mkreport", Path("mkreport"))
    shutil.copytree(ROOT / "templates", package / "templates")
    (package / "plan/detectors/drafts.py").write_text(DETECTOR)
    (package / "templates/actions/draft_left_out.html").write_text(ITS_WORDS)
    NUMBERS.rename(columns={"b": "draft_b"}).to_csv("table.csv", index=False)
    done = subprocess.run([sys.executable, "-c", BUILD], capture_output=True, text=True, check=True)
    text = visible_text(done.stdout.encode().decode("unicode_escape"))
    assert "1 draft column was left out. Otherwise," in text and "add --keep draft_b." in text
