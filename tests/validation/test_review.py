"""What a reviewer gets for a model that came fitted."""

import pandas as pd
import pytest
from pytest import approx
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from tests.support import finding, quick
from tests.validation.test_scores import loans, text_of

LOANS = loans(900)[["x", "region", "y"]].assign(urban=lambda f: (f["region"] == "north") * 1)
BUILT_ON, RECENT = LOANS[:500], LOANS[500:]


def review(estimator, recent=RECENT, columns=("x",), target=BUILT_ON["y"], **options):
    fitted = FrozenEstimator(estimator.fit(BUILT_ON[list(columns)], target))
    return quick(BUILT_ON, test=recent, models={"mine": fitted}, **options)


@pytest.fixture(scope="module")
def report():
    return review(LogisticRegression(), columns=("x", "urban"), protected=["urban", "region"])


def test_gini_is_given_on_the_holdout_and_on_the_rows_outside_it(report):
    model, text = LogisticRegression().fit(BUILT_ON[["x", "urban"]], BUILT_ON["y"]), text_of(report)
    before, after = (
        2 * roc_auc_score(rows["y"], model.predict_proba(rows[["x", "urban"]])[:, 1]) - 1
        for rows in (BUILT_ON, RECENT)
    )
    assert report.results.score("mine", "gini").value == approx(after)
    assert f"{after:.2f} Gini" in text and f"In development it was {before:.2f}" in text
    fit = report.results.fit
    assert [fit.development.scores["gini"], fit.recent.scores["gini"]] == approx([before, after])
    assert f"Development 500 {100 * BUILT_ON['y'].mean():.1f} {before:.2f}" in text
    assert "the 400 rows of the holdout" in text.partition("Figure 1")[0]
    for untrue in ("learnt from this table", "splits, and its line"):
        assert untrue not in text


def test_the_report_says_which_protected_columns_the_model_is_given(report):
    text = text_of(report)
    assert "The model is given urban as a feature" in text
    assert "The model is not given region" in text


@pytest.mark.slow
def test_the_scores_psi_tells_a_shift_from_a_model_that_knows_its_rows(report):
    assert report.results.stability.score_psi < 0.1
    shifted = review(LogisticRegression(), RECENT.assign(x=RECENT["x"] + 2)).results.stability
    assert shifted.score.moved
    surer = review(KNeighborsClassifier(30, weights="distance")).results.stability
    assert surer.score_psi > 0.1 and not surer.score.moved


def test_rows_that_it_was_built_on_are_found_in_the_test_table(report):
    repeated = review(LogisticRegression(), pd.concat([RECENT, BUILT_ON[:300]]))
    (action,) = repeated.results.plan.actions
    known = RECENT.merge(BUILT_ON.drop_duplicates())  # equal by chance
    assert (action.code, action.shared) == ("shared_rows_left_out", 300 + len(known))
    assert repeated.results.protocol.test_rows == len(RECENT) - len(known)
    assert not report.results.plan.actions


def test_a_model_of_the_other_class_runs_the_wrong_way():
    report = review(LogisticRegression(), target=1 - BUILT_ON["y"])
    assert finding(report, "score_reversed") and "Check that its classes mean" in text_of(report)
