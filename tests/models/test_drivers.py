"""Importance, effects and coefficients, on tables whose truth is known."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from statsmodels.stats.outliers_influence import variance_inflation_factor

import mkreport
from tests.figures import drawn
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, example, numbers, quick, visible_text


def text_of(report):
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return text


def effects_of(report):
    return {effect.column: effect for effect in report.results.drivers.effects}


def curve(effect):
    return np.array([(point.value, point.effect) for point in effect.points]).T


@cache
def shapes():
    generator = np.random.default_rng(0)
    line, bowl, step, noise, errors = generator.uniform(0, 40, size=(5, 2500)).round(2)
    kind = generator.choice(["plain", "gold", "silver"], 2500)
    bonus = 30 * (kind == "gold") + 10 * (kind == "silver")
    y = 2 * line + (bowl - 20) ** 2 / 8 - 60 * (step > 25) + bonus + errors / 2
    columns = {"line": line, "bowl": bowl, "step": step, "noise": noise, "kind": kind, "y": y}
    return quick(pd.DataFrame(columns), models=["boosting"], folds=3, repeats=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "truth", "direction"),
    [
        ("line", lambda x: 2 * x, "rises"),
        ("bowl", lambda x: (x - 20) ** 2 / 8, "mixed"),
        ("step", lambda x: -60.0 * (x > 25), "falls"),
    ],
)
def test_effects_recover_a_known_shape(column, truth, direction):
    effect = effects_of(shapes())[column]
    values, heights = curve(effect)
    assert effect.direction == direction
    assert heights - heights.mean() == approx(truth(values) - truth(values).mean(), abs=3)
    assert (values[0], values[-1]) == approx((2, 38), abs=0.6)


def test_effects_recover_a_category_and_pass_over_noise():
    effects = effects_of(shapes())
    levels = {point.level.label: point.effect for point in effects["kind"].points}
    assert (levels["gold"] - levels["plain"], levels["silver"] - levels["plain"]) == approx(
        (30, 10), abs=1
    )
    assert (effects["kind"].direction, "noise" in effects) == (None, False)


def test_each_shape_has_its_sentence_and_page_one_has_three():
    text = text_of(shapes())
    for opening, truth in (("line is 10 higher", 20), ("kind is gold rather than plain", 30)):
        stated = re.search(rf"Where {opening}, the prediction is about (\d+) higher\.", text)
        assert int(stated[1]) == approx(truth, abs=1)
    assert "The prediction is lowest where bowl is near" in text
    step = text.partition("As step goes from")[2].partition(". ")[0]
    assert "the prediction falls by about" in step
    low, high = map(float, step.partition("mostly between ")[2].split(" and "))
    assert 22 < low <= 25 <= high < 28
    page_one = text.partition("What it goes by")[2].partition("That is what")[0]
    assert [name in page_one for name in ("step", "line", "bowl", "kind")] == [True] * 3 + [False]


def test_the_sentence_of_a_category_passes_over_a_rare_level_that_adds_little():
    kind = np.repeat(["plain", "gold", "odd"], [250, 240, 10])
    y = 30 * (kind == "gold") + 36 * (kind == "odd") + numbers(500).a
    text = text_of(quick(pd.DataFrame({"kind": kind, "y": y}), repeats=1))
    assert "Where kind is gold rather than plain, the prediction is about 30 higher." in text


def test_the_effect_plot_draws_the_stored_points():
    results = quick(numbers()[["a", "y"]], repeats=1).results
    (effect,) = results.drivers.effects
    (plotted,) = drawn(results, "effects").curves
    assert plotted == approx(curve(effect).T, abs=0.01)


def test_a_linear_models_effects_are_its_coefficients():
    report = quick(numbers().assign(b=lambda f: f.b + f.a), repeats=1)
    terms = {
        (t.column, t.level and t.level.label): t for t in report.results.drivers.coefficients.terms
    }
    effects = effects_of(report)
    for name in "ab":
        values, heights = curve(effects[name])
        assert np.diff(heights) / np.diff(values) == approx(terms[name, None].values[0])
    levels = {point.level.label: point.effect for point in effects["region"].points}
    for (column, level), term in terms.items():
        if column == "region":
            assert levels[level] - levels[term.reference.label] == approx(term.values[0])


def test_a_pipeline_has_the_same_drivers_as_the_built_in_that_it_copies():
    frame = numbers().assign(
        region=lambda f: f.region.astype("category"), b=lambda f: (f.b * 9).astype(int)
    )
    encoded = make_column_transformer(
        (OneHotEncoder(drop="first"), ["region"]), remainder="passthrough"
    )
    mine = quick(frame, models={"m": make_pipeline(encoded, LinearRegression())}, repeats=1)
    ours, theirs = quick(frame, repeats=1).results.drivers, mine.results.drivers
    assert [c.mean for c in theirs.importance.columns] == approx(
        [c.mean for c in ours.importance.columns]
    )
    for one, other in zip(ours.effects, theirs.effects, strict=True):
        assert [p.effect for p in one.points] == approx([p.effect for p in other.points])


@pytest.mark.parametrize(("positive", "word"), [("yes", "rises"), ("no", "falls")])
def test_an_effect_on_classes_is_on_the_positive_one(positive, word):
    report = quick(classes(400), positive=positive, repeats=1)
    effect = effects_of(report)["a"]
    assert (effect.outcome, effect.direction) == (positive, word)
    assert 0.7 < np.ptp(curve(effect)[1]) < 1
    assert f"the chance of “{positive}”" in text_of(report).partition("What it goes by")[2][:120]


def test_where_the_gap_is_the_signal_the_sentence_says_so():
    frame = numbers(400).assign(y=lambda f: f.y + 20 * (f.c > 0.5), c=lambda f: f.c.mask(f.c > 0.5))
    report = quick(frame, repeats=1)
    assert effects_of(report)["c"].in_gap == approx(20, abs=0.5)
    assert "Where c is missing, the prediction is about 20 higher." in text_of(report)


def test_columns_that_cancel_out_do_not_look_important():
    """`total` less `rest` is `part`, so a model can use all three with large, opposed weights."""
    generator = np.random.default_rng(0)
    part, rest, own, errors = generator.normal(size=(4, 1000))
    frame = pd.DataFrame({"total": 5 * rest + part / 2, "rest": 5 * rest, "own": own})
    importance = quick(
        frame.assign(y=part + 2 * own + errors), metric="mse"
    ).results.drivers.importance
    # Shuffling what a column alone adds costs twice its variance: 2 × 2², and 2 × 1².
    assert {c.column: c.mean for c in importance.columns} == approx(
        {"own": 8, "total": 2, "rest": 2}, rel=0.2
    )


@pytest.mark.parametrize("twins", ["copies", "indicators", "labels"])
def test_twins_are_scored_and_moved_together(twins):
    frame = numbers(400)
    north = (frame.region == "north") * 1
    frame = frame.assign(y=frame.y + 10 * north)
    if twins == "copies":
        frame, names = frame.drop(columns="region").assign(p=north, q=north * 3), {"p", "q"}
    elif twins == "indicators":
        frame, names = pd.get_dummies(frame, prefix="", prefix_sep="", dtype=int), set(frame.region)
    else:
        frame, names = frame.assign(zone=frame.region + " zone"), {"region", "zone"}
    report = quick(frame, models=["ridge"], repeats=1)
    drivers = report.results.drivers
    assert max(c.mean for c in drivers.importance.columns if c.column in names) < 0.5
    first = drivers.importance.ranked()[0]
    assert (set(first.columns), first.mean > 4) == (names, True)
    assert {drivers.effects[0].column, *drivers.effects[0].moves_with} == names
    if twins != "indicators":
        assert np.ptp([point.effect for point in drivers.effects[0].points]) == approx(
            11.5, abs=0.4
        )
    assert "Columns that go closely together are shuffled as one" in text_of(report)


def test_twins_have_one_name_in_the_text_the_figure_and_the_effects():
    frame = numbers(400)
    results = quick(frame.assign(p=frame.a * 3), models=["ridge"], repeats=1).results
    importance, described = results.drivers.importance, results.drivers.effects[0].column
    (other,) = {"a", "p"} - {described}
    # Which twin matters more alone is luck, and so is whether the pair counts as steady.
    columns = sorted(importance.columns, key=lambda found: found.column != other)
    columns = tuple(c.model_copy(update={"steady": c.column == "b"}) for c in columns)
    for steady in (True, False):
        twins = tuple(twins.model_copy(update={"steady": steady}) for twins in importance.twins)
        altered = importance.model_copy(update={"columns": columns, "twins": twins})
        drivers = results.drivers.model_copy(update={"importance": altered})
        report = mkreport.Report(results.model_copy(update={"drivers": drivers}))
        row = drawn(report.results, "importance").row(f"{described} + 1")
        assert (row.value, row.is_filled) == (approx(twins[0].mean, abs=0.02), steady)
        assert f"shuffled as one: {described} with {other}." in text_of(report)
        assert (f"{described} stands for a group of columns" in text_of(report)) == steady


def test_percentage_coefficients_are_in_the_order_of_their_printed_sizes():
    frame = numbers(400)
    # A fall is the larger in logs, and the smaller in per cent.
    frame["y"] = np.exp(0.45 * frame.a / frame.a.std() - 0.5 * frame.b / frame.b.std())
    text = text_of(quick(frame[["a", "b", "y"]], models=["log_linear"], repeats=1))
    rows = re.search(
        r"Per standard deviation (\w) \S+ \S+ to \S+ (\S+) (\w) \S+ \S+ to \S+ −(\S+)", text
    )
    assert (rows[1], rows[3]) == ("a", "b")
    assert [float(rows[2]), float(rows[4])] == approx([56.8, 39.3], abs=0.5)


@pytest.mark.slow
def test_diabetes_is_led_by_body_mass():
    ranked = example("diabetes").results.drivers.importance.ranked()
    assert [entry.columns for entry in ranked[:4]] == [("BMI",), ("BP",), ("S5",), ("SEX",)]
    assert [entry.mean for entry in ranked[:4]] == approx([7.7, 2.8, 2.7, 2.0], abs=0.6)


def test_of_very_many_columns_the_likeliest_are_tested():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 120))).add_prefix("x")
    report = quick(pd.concat([numbers(400), noise], axis=1), folds=3, repeats=1)
    importance = report.results.drivers.importance
    assert (importance.untested, importance.columns[0].column) == (24, "a")
    assert "Another 24 columns" in text_of(report)


@pytest.mark.slow
@pytest.mark.parametrize("positive", ["yes", "no"])
def test_odds_ratios_and_their_intervals_are_those_of_statsmodels(positive):
    frame = classes(600, noise=3).assign(a=lambda f: 40 + 10 * f.a)
    models = {"logistic": {"params": {"C": 1e12, "tol": 1e-10}}}
    report = quick(frame, models=models, positive=positive, repeats=1)
    found = report.results.drivers.coefficients
    x = pd.DataFrame(
        {
            str(i): frame[t.column] if t.level is None else (frame[t.column] == t.level.label) * 1
            for i, t in enumerate(found.terms)
        }
    )
    theirs = sm.Logit(frame.y == positive, sm.add_constant(x)).fit(disp=False)
    expected = np.column_stack([theirs.params, theirs.conf_int()])[1:]
    assert np.array([(*t.values, t.low, t.high) for t in found.terms]) == approx(expected, abs=1e-5)
    text = text_of(report)
    ratio, low, high = np.exp(expected[1])
    assert f"{ratio:#.3g} {low:#.3g} to {high:#.3g}" in text
    assert "shrinks the odds ratios" not in text
    refitted = quick(frame, positive=positive, repeats=1)
    terms = refitted.results.drivers.coefficients.terms
    assert np.array([(*t.values, t.low, t.high) for t in terms]) == approx(expected, abs=1e-5)
    assert "without the model’s penalty" in text_of(refitted)
    models = {"logistic": {"params": {"C": 0.1}}}
    assert "shrinks the odds ratios" in text_of(quick(frame, models=models, repeats=1))


def test_inflation_is_the_usual_for_numbers_and_generalised_for_categories():
    frame = numbers().assign(c=lambda f: f.c / 4 + (f.region == "west") + f.a / 3)
    x = pd.get_dummies(frame.drop(columns="y"), drop_first=True, dtype=float)
    inflation = quick(frame, repeats=1).results.drivers.coefficients.inflation
    design = sm.add_constant(x).to_numpy()
    assert [inflation[n] for n in "abc"] == approx(
        [variance_inflation_factor(design, i) for i in (1, 2, 3)]
    )
    r, det = x.corr().to_numpy(), np.linalg.det
    assert inflation["region"] == approx((det(r[3:, 3:]) * det(r[:3, :3]) / det(r)) ** 0.5)


def test_a_logged_models_coefficients_are_read_in_per_cent():
    frame = numbers(2000, noise=0.01).assign(y=lambda f: 100 * 1.25**f.a * 0.5**f.b)
    text = text_of(quick(frame[["a", "b", "y"]], models=["log_linear"], repeats=1))
    assert "in per cent, for one more unit" in text
    assert " b −50.0 " in text and " a 25.0 " in text


@pytest.mark.parametrize("role", ["time", "group"])
def test_a_column_that_is_constant_within_each_scored_part_still_counts(role):
    frame = numbers(600)[["a", "y"]].assign(part=np.arange(600) // 100)
    frame = frame.assign(price=frame.part.map(dict(enumerate([0, 9, 2, 8, 1, 7]))))
    frame = frame.assign(y=frame.y + frame.price)[: 600 if role == "time" else 500]
    drivers = quick(frame, features=["a", "price"], **{role: "part"}).results.drivers
    assert [effect.column for effect in drivers.effects] == ["price", "a"]


def test_page_one_names_a_leading_column_that_only_later_splits_could_learn():
    frame = numbers(600).assign(day=np.arange(600), launched=np.arange(600) // 370)
    frame["y"] += 9 * frame.launched + 2 * frame.a
    text = text_of(quick(frame, features=["a", "b", "launched"], time="day"))
    assert "It also leans on launched, but not steadily from test to test." in text
    assert "It also leans on" not in text_of(quick(frame, features=["a", "b", "launched"]))
