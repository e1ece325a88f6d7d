"""What page one, the terminal and the section say of a decision, and what its figures plot."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.svm import LinearSVC

import mkreport
from mkreport.document.context import plain_summary
from tests.figures import drawn
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, cli, quick, unreviewed, visible_text

PRICES = {"cost": 15, "benefit": 90, "unit": "€"}


def bands(*groups):
    """Each group is a probability, its rows, and how many of those are positive."""
    rows = [(p, "yes" if i < hits else "no") for p, count, hits in groups for i in range(count)]
    return pd.DataFrame(rows, columns=["p", "y"]).sample(frac=1, random_state=0)


SOUND = ((0.8, 100, 80), (0.4, 100, 40), (0.05, 800, 40))


@cache
def results_of(groups=SOUND, **decision):
    return unreviewed(quick(bands(*groups), predictions=["p"], decision=decision).results)


def pages(results):
    """Page one's verdict as the terminal has it, and the whole report."""
    summary, text = plain_summary(results), visible_text(without_drawings(mkreport.Report(results)))
    verdict = " ".join(f"{summary['headline'][0]} {summary['explanation'][0]}".split())
    assert verdict in text
    assert_well_formed(text)
    return verdict, text


def test_page_one_says_whom_to_act_on_and_what_that_gains():
    verdict, text = pages(results_of(**PRICES))
    assert verdict.startswith(
        "Act on the 200 rows that “p” ranks highest: 60% of them are rows where y is yes, against "
        "16% overall. At €15 for each action and €90 for each right flag, acting on them "
        "gains about €7,800. Acting on all 1,000 would bring no clear gain or loss."
    )
    assert "€7,800 net gain" in text and "120 × €90 − 200 × €15 = €7,800" in text
    assert "200 picked at random 200 32 −100 Every row 1,000 160 −600" in text
    assert "with a probability of 16.7% or more" in text and "commonest class" not in text
    assert "beats both acting on all and acting on none at thresholds from 6% to 79%" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("decision", "on_page_one", "in_section"),
    [
        (
            {"capacity": 100},
            "80% of them are rows where y is yes, against 16% overall. That reaches 80 of the 160",
            "Here the capacity is 10% of the list.",
        ),
        (
            {"capacity": "15%", **PRICES},
            "Act on the 150 rows",
            "from 16.7%, the cost over the benefit, so the capacity leaves out 50 rows",
        ),
        (
            {"capacity": 50, **PRICES},
            "With room for 200, the gain would be about €7,800.",
            "Of 100 rows with the same score at the edge, a lot picked 50.",
        ),
        ({"capacity": 500, **PRICES}, "Act on the 200 rows", "fit within the capacity of 500."),
        (
            {"threshold": 0.3, "cost": 70, "benefit": 90},
            "at these prices, that loses money. At 70 for each action and 90 for each right "
            "flag, acting on them loses about 3,200. Acting pays only where over 77.8% are",
            "At these prices, acting pays on average from 77.8%.",
        ),
        ({"cost": 70, "benefit": 90}, "but it could also lose money.", "100 × 70 = 200 "),
        ({"cost": 80, "benefit": 90}, "finds none of the rows worth acting on.", "flags none of"),
        ({"threshold": 0.9}, "No row has a probability of 90% or more.", "threshold that was set"),
        ({"capacity": "0.01%"}, "The capacity leaves room for none", "flags none of"),
        ({"capacity": 1}, "flags only one of the rows", "flags 1 of 1,000 rows, and so reaches"),
        ({"capacity": 5000}, "give the capacity as a share", "All 1,000 rows are flagged"),
        ({"threshold": 0.7, "cost": 74, "benefit": 90}, "probably loses money", "loses about 200"),
        (
            {"threshold": 0.7, "cost": 2.5, "benefit": 90},
            "Acting on all 1,000 would gain more, about 11,900.",
            "100 × 2.50",
        ),
    ],
)
def test_each_kind_of_decision_has_its_own_words(decision, on_page_one, in_section):
    verdict, text = pages(results_of(**decision))
    assert on_page_one in verdict and in_section in text


def test_a_model_that_is_not_recommended_is_not_acted_on_and_its_loss_is_said():
    verdict, text = pages(results_of(((0.8, 200, 20), (0.1, 800, 80)), **PRICES))
    assert verdict.startswith("No model was shown to beat guessing.")
    assert "Acting on the 200 that it flags loses money: about €1,200." in verdict
    assert "does not recommend this model" in text and "Act on the" not in text


def test_flags_that_could_be_luck_are_not_advised():
    verdict, _ = pages(results_of(((0.9, 4, 1), *SOUND), threshold=0.85))
    assert verdict.startswith("Do not act on these flags yet. The 4 rows that “p” flags were not")


def test_a_poor_model_is_called_poor_even_where_acting_pays():
    verdict, _ = pages(results_of(((0.55, 1000, 550), (0.4, 1000, 400)), capacity=500, **PRICES))
    assert verdict.startswith("Act on the 500 rows") and "is a poor model." in verdict


def test_a_model_that_was_asked_for_is_not_passed_off_as_the_best():
    frame = bands(*SOUND).assign(blunt=lambda f: f["p"].clip(upper=0.3))
    results = quick(frame, predictions=["p", "blunt"], use="blunt", decision=PRICES).results
    verdict, _ = pages(results)
    assert verdict.startswith("Act on the 200 rows that “blunt” ranks highest")
    assert "“p” beats it by more than chance would explain." in verdict


def test_the_key_figures_are_the_decisions_own():
    _, text = pages(results_of(capacity=100))
    assert (
        "100 flagged of 1,000 rows 80% of those flagged are rows where y is yes likely between 71% "
        "and 87% 50% of all rows where y is yes are flagged likely between 42% and 58%"
    ) in text


def test_the_example_runs_from_the_report_to_the_list():
    done = cli("churn", "-m", "logistic", "--repeats", 1, "-f", "json")
    results = mkreport.load("reports/churn.json").results
    assert done.stdout.startswith("Act on the 400 customers")
    assert "generated data" in results.description and results.data.credit.startswith("Generated")
    listed = pd.read_csv("reports/churn-predictions.csv")
    assert listed["flagged"].equals(listed["probability_left"].rank(ascending=False) <= 400)


def test_page_one_of_older_results_does_not_credit_the_model_with_the_tables_order():
    results = results_of(capacity=140)
    tie = results.decision.tie.model_copy(update={"hits_by_lot": 96, "order_matters": True})
    decision = results.decision.model_copy(update={"tie": tie, "hits": 120})
    verdict, _ = pages(results.model_copy(update={"decision": decision}))
    assert verdict.startswith("Do not rely on these flags yet.")
    assert "about 96 of those flagged would be right, and not 120." in verdict


def test_a_validation_with_a_cut_off_is_about_the_model_and_still_advises_on_the_flags():
    frame = bands((0.9, 4, 1), *SOUND)
    verdict, _ = pages(quick(frame, predictions=["p"], decision={"threshold": 0.85}).results)
    assert verdict.startswith("“p” fails no test") and "Do not act on these flags yet." in verdict


@pytest.mark.parametrize(
    ("sign", "decision", "expected"),
    [
        (1, {"threshold": 400}, "The rule is to act on a score of 400 or more."),
        (-1, {"threshold": -400, **PRICES}, "flagged with a score of −400 or less, the threshold"),
        (
            -1,
            {"capacity": 200, **PRICES},
            "roughly the rows with a score of −400 or less.",
        ),
        (1, {"threshold": 50, "capacity": 200}, "leaves out 800 rows with a score of 50 or more"),
    ],
)
def test_a_score_is_cut_in_its_own_units_and_never_called_a_probability(sign, decision, expected):
    frame = bands(*SOUND).assign(p=lambda f: sign * 1000 * f["p"])
    options = {"predictions": ["p"], "reverse": ["p"] if sign < 0 else [], "decision": decision}
    verdict, text = pages(unreviewed(quick(frame, **options).results))
    assert verdict.startswith("Act on the 200 rows that “p” ranks highest: 60% of them")
    assert expected in text and "a probability of" not in text and "acting pays" not in text


def test_reversed_probabilities_are_cut_as_those_of_the_positive_class():
    frame = bands(*SOUND).assign(p=lambda f: 1 - f["p"])
    verdict, _ = pages(quick(frame, predictions=["p"], reverse=["p"], decision=PRICES).results)
    assert verdict == pages(results_of(**PRICES))[0]


def test_a_model_with_only_labels_is_not_said_to_rank():
    results = quick(classes(), models={"svc": LinearSVC()}, repeats=1, decision=PRICES).results
    verdict, text = pages(results)
    assert "that “svc” flags:" in verdict and "its own labels are the flags" in text


def test_with_no_decision_there_are_gains_and_no_advice_to_act():
    verdict, text = pages(results_of())
    assert [round(tenth.lift, 1) for tenth in results_of().fit.gains[:2]] == [5.0, 2.5]
    assert "80% are rows where y is yes, against 16% overall. That tenth holds 50% of" in text
    assert "Act on" not in verdict and "decision curve" not in text


def test_a_users_unit_stays_text():
    results = results_of(cost=15, benefit=90, unit="<b>x")
    assert "<b>x" not in without_drawings(mkreport.Report(results))


@pytest.mark.parametrize("narrow", [False, True])
def test_page_ones_chart_has_the_net_gain_by_the_number_acted_on(narrow):
    figure = drawn(results_of(**PRICES), "acting", narrow)
    assert (figure.x_label, figure.y_label) == ("Rows acted on", "Net gain (€)")
    expected = np.array([(0, 0), (100, 80 * 90 - 1500), (200, 7800), (1000, -600)])
    assert figure.curves[0][[0, 10, 20, 100]] == approx(expected, abs=1e-6)
    assert figure.dots[0][0] == approx([200, 7800]) and "200 flagged" in figure.texts


def test_without_prices_the_chart_has_the_cases_reached():
    figure = drawn(results_of(capacity=100), "acting")
    assert figure.dots[0][0] == approx([100, 80]) and figure.dashed[0][1] == approx([1000, 160])


@pytest.mark.parametrize("narrow", [False, True])
def test_the_decision_curve_plots_net_benefit_and_marks_the_threshold(narrow):
    figure = drawn(results_of(**PRICES), "decision_curve", narrow)
    assert (figure.x_label, figure.y_label) == ("Threshold", "Net benefit per 100 rows")
    model, everyone = figure.curves[0], figure.dashed[0]
    assert model[19] == approx([0.2, (120 - 80 / 4) / 10])
    assert everyone[9] == approx([0.1, (160 - 840 / 9) / 10])
    assert np.nanmin(everyone[:, 1]) == approx(-2.4)
    assert figure.curves[-1][:, 0] == approx(1 / 6)


def test_where_no_model_is_recommended_a_gain_that_needs_none_is_still_said():
    verdict, _ = pages(results_of(((0.8, 200, 100), (0.3, 800, 400)), **PRICES))
    assert verdict.startswith("No model was shown to beat guessing.")
    assert "Acting on all 1,000, which needs no model, would gain about €30,000." in verdict
    assert "Do not act" not in verdict


def test_a_capacity_that_ends_in_a_tie_is_not_passed_off_as_a_threshold():
    results = results_of(capacity=150)
    _, text = pages(results)
    assert f"flags 150 of 1,000 rows, and so reaches {results.decision.hits} " in text
    assert "a lot picked 50" in text and "the threshold from" not in text


def test_a_gate_on_several_rounds_says_so_beside_the_first_rounds_figures():
    options = {"gates": ["precision > 0.1"], "repeats": 2}
    assert (
        "on average over 2 rounds" in pages(quick(classes(), decision=PRICES, **options).results)[1]
    )
    assert "on average over 2 rounds" not in pages(quick(classes(), **options).results)[1]


def test_under_a_capacity_the_grown_and_pruned_trees_are_not_compared_by_different_rules():
    for decision, is_compared in (({"threshold": 0.4}, True), ({"capacity": 9}, False)):
        report = quick(classes(), models=["tree"], holdout=0.25, repeats=1, decision=decision)
        assert ("the grown tree gets" in pages(report.results)[1]) == is_compared
