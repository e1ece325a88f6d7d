"""The verdict for each outcome, and numbers as they are written."""

import numpy as np
import pytest

from mkreport.document.context import plain_summary
from mkreport.record import Score
from mkreport.render import numbers as written
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.scores import Difference
from mkreport.sections.summary.verdict import with_verdict
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, numbers, quick, visible_text

EUROS = {"y": {"label": "revenue", "unit": "EUR"}}


def verdict(results):
    summary = plain_summary(results)
    return f"{summary['headline'][0]} {summary['explanation'][0]}"


def with_scores(results, model, **scores):
    stages = {"cv": {**results.scores[model]["cv"], **scores}}
    return with_verdict(results.model_copy(update={"scores": {**results.scores, model: stages}}))


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (numbers(), {"models": ["ols", "tree"]}, "It beats the pruned tree by more than chance"),
        (
            numbers(),
            {"models": ["ols", "ridge"]},
            "Ridge does about as well: this data cannot tell them apart, so the simpler is",
        ),
        (numbers(), {"models": ["ols", "ridge", "lasso"]}, "Ridge and Lasso do about as well"),
        (numbers(), {}, "No other model was compared with it."),
        (numbers(noise=50), {"models": ["ols", "tree"]}, "No model was shown to beat guessing."),
        (numbers(noise=0), {}, "Do not rely on these scores yet."),
        (numbers(600, noise=6), {}, "Linear regression beats guessing, but is a poor model."),
        (
            numbers().assign(y=lambda f: f.y.mask(f.a > 1.3, 150)),
            {"models": ["tree"]},
            "Do not rely on these scores yet. Some values of y",
        ),
        (classes(1000, cuts=(24.5,)), {}, "to rank the rows. The top tenth holds"),
        (numbers(20), {}, "linear regression"),
        (numbers().assign(p=lambda f: 20 + 2 * f.a - f.b), {"predictions": "p"}, "Use “p”."),
    ],
)
def test_each_outcome_has_its_verdict(frame, options, expected):
    report = quick(frame, repeats=1 if "tree" in options.get("models", ()) else None, **options)
    assert expected in verdict(report.results)
    assert ("Use " in verdict(report.results)) == (
        not any(word in verdict(report.results) for word in ("not rely", "poor"))
    )
    assert_well_formed(visible_text(without_drawings(report)))


@pytest.mark.parametrize(
    ("best", "reason"),
    [
        ("ridge", "the recommendation goes by the better score"),
        ("lasso", "the simplest of those nearest the best score is recommended"),
    ],
)
def test_only_the_best_model_is_said_to_win_a_tie_by_its_score(best, reason):
    results = quick(numbers(), models=["ols", "ridge", "lasso"]).results
    rivals = [key for key in ("ols", "ridge", "lasso") if key != best]
    gap = Difference(value=0.001, low=-0.01, high=0.01, p_value=0.8)
    shortfalls = {
        "baseline": results.comparison.shortfalls["baseline"],
        **dict.fromkeys(rivals, gap),
    }
    standing = {"best": best, "recommended": "ridge", "tied": rivals, "shortfalls": shortfalls}
    comparison = results.comparison.model_copy(update=standing)
    said = verdict(
        with_verdict(results.model_copy(update={"comparison": comparison, "examined": "ridge"}))
    )
    assert said.startswith("Use Ridge.")
    assert reason in said


@pytest.mark.parametrize(
    ("r2", "words"),
    [
        (-0.2, "none"),
        (0.1, "only a small part"),
        (0.49, "about half"),
        (0.76, "about three quarters"),
        (0.86, "86%"),
        (0.96, "96%"),
        (0.98, "nearly all"),
    ],
)
def test_the_share_explained_in_words(r2, words):
    results = with_scores(quick(numbers(), columns=EUROS).results, "ols", r2=Score(value=r2))
    assert f"It explains {words} of the differences in revenue." in verdict(results)


def test_a_share_with_a_very_wide_interval_is_hedged():
    results = quick(numbers()).results
    for low, hedged in ((0.1, True), (0.3, False)):
        changed = with_scores(results, "ols", r2=Score(value=0.5, low=low, high=0.7))
        assert ("that share is very uncertain" in verdict(changed)) == hedged


def test_close_scores_and_small_gaps_get_the_digits_that_show_them():
    words = Vocabulary(quick(numbers()).results)
    assert words.score("rmse", 1.0012) == words.score("rmse", 1.0034) == "1.00"
    assert words.apart("rmse", 1.0012, 1.0034) == ("1.001", "1.003")
    gap = Difference(value=0.0022, low=-0.0011, high=0.0055, p_value=0.2)
    assert words.difference("rmse", gap) == written.Estimate("0.0022", ("−0.0011", "0.0055"))


def test_a_column_that_is_passed_over_is_owned_up_to():
    report = quick(numbers())
    drivers = report.results.drivers
    first, *rest = drivers.importance.columns
    columns = (first.model_copy(update={"low": -0.1, "steady": False}), *rest)
    importance = drivers.importance.model_copy(update={"columns": columns})
    drivers = drivers.model_copy(update={"importance": importance, "effects": ()})
    unsteady = type(report)(report.results.model_copy(update={"drivers": drivers}))
    assert "Linear regression relies most on a" in visible_text(without_drawings(report))
    text = visible_text(without_drawings(unsteady))
    assert "Of the columns that matter steadily, linear regression relies most on b" in text
    assert "What it goes by" not in text


@pytest.mark.parametrize(("rate", "words"), [(0.25, "Higher"), (-0.25, "Lower")])
def test_uneven_errors_have_the_right_direction(rate, words):
    frame = numbers().assign(p=lambda f: f.y + f.c * np.exp(rate * (f.y - 20)) / 3)
    text = visible_text(without_drawings(quick(frame, predictions="p")))
    assert f"{words} predictions are less exact." in text


def test_errors_are_rounded_to_what_the_interval_supports_and_carry_their_unit():
    results = quick(numbers(), columns=EUROS).results
    results = with_scores(results, "ols", mae=Score(value=0.81234, low=0.7, high=0.9))
    results = with_scores(results, "baseline", mae=Score(value=2.34567, low=2.33, high=2.36))
    assert "off by 0.81 EUR on average, against 2.35 EUR for" in verdict(results).replace(
        "\u00a0", " "
    )


@pytest.mark.parametrize(
    ("offset", "words"),
    [(1, "too high. On average they are 1.0"), (-1, "too low. On average they are 1.0")],
)
def test_bias_has_the_right_direction(offset, words):
    frame = numbers().assign(p=lambda f: f.y + offset + 0.5 * (-1) ** np.arange(200))
    assert words in visible_text(without_drawings(quick(frame, predictions="p")))


def test_an_exact_fit_prints_no_rounding_error():
    frame = numbers().assign(y=lambda f: 20 + 2 * f.a - f.b)
    text = visible_text(without_drawings(quick(frame)))
    assert "MSE = 0 / 200 = 0" in text
    assert "10⁻" not in text


def test_a_one_leaf_tree():
    text = visible_text(
        without_drawings(quick(numbers(), models=["ols", "tree"], pruning={"select": 1}, repeats=1))
    )
    assert "back to a single leaf, so it predicts the same as the baseline" in text
    assert_well_formed(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (written.at_place(-0.0004, -2), "0.00"),
        (written.at_place(-1234.56, -1), "−1,234.6"),
        (written.at_place(28_832, 2), "28,800"),
        (written.at_place(1.234e-9, -11), "1.23\u00a0×\u00a010⁻⁹"),
        (written.at_place(4.56e12, 11), "4.6\u00a0×\u00a010¹²"),
        (written.alike([1961.0, 1980.0, 2002.0])[2], "2002"),
        (written.exact(26.95), "26.95"),
        (written.exact(12_500.0), "12,500"),
        (written.percent(0.9996), "99.96%"),
        (written.percent(1.0), "100%"),
        (written.percent(1 - 1e-15), "100%"),
        (written.percent(1e-6), "under 0.01%"),
        (written.p_value(0.0497), "0.049"),
    ],
)
def test_numbers(text, expected):
    assert text == expected
