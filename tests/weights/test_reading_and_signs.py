"""Weights, frequencies and exposures as they are read, and as the plan finds them."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mkreport
from tests.support import classes, cli, numbers, planned, quick, read, visible_text


def survey(name="w", rows=120):
    frame = numbers(rows)
    return frame.assign(**{name: np.where(frame.y > 20, 2.5, 40.0)})


def claims(name="exposure"):
    generator, frame = np.random.default_rng(0), numbers(400)
    years = generator.uniform(0.1, 1, 400).round(3)
    return frame.assign(y=generator.poisson(years * np.exp(0.5 * frame.a)), **{name: years})


def patterns(name="Freq"):
    cells = pd.MultiIndex.from_product([[*"abcd"], [*"pqr"], ["no", "yes"]], names=[*"uvy"])
    frame = cells.to_frame(index=False)
    return frame.assign(**{name: 10 + np.arange(24) % 7 + 30 * (frame.u + frame.y == "ayes")})


def codes(plan):
    return [(action.code, *action.columns) for action in plan.record.actions]


@pytest.mark.parametrize("role", ["weight", "frequency", "exposure"])
@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("-2", "column 'w', line 9, holds '-2', which is negative"),
        ("", "column 'w' has a gap at line 9"),
        ("heavy", "column 'w', line 9, holds 'heavy', which is not a number"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, role, cell, said):
    frame = claims().assign(w=[*"1234"] * 100)
    frame.loc[7, "w"] = cell
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(mkreport.MkreportError, match=said):
        read(tmp_path / "t.csv", **{role: "w"})


@pytest.mark.parametrize(
    ("values", "options", "said"),
    [
        (0, {"weight": "w"}, "holds '0', and so does every other usable row"),
        (0, {"exposure": "w"}, "holds '0', and so does every other usable row"),
        (1.5, {"frequency": "w"}, "not a whole number .* use --weight"),
        (10**12, {"frequency": "w"}, "the limit is 2,000,000"),
        (1, {"weight": "y"}, "both the target and the weight column"),
        (1, {"weight": "w", "features": ["a", "w"]}, "both a feature and the weight column"),
        (1, {"weight": "w", "exposure": "w"}, "both the weight column and the exposure column"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(values, options, said):
    with pytest.raises(mkreport.MkreportError, match=said):
        read(claims().assign(w=values), **options)


def test_rows_of_weight_zero_are_dropped_and_counted_and_the_rest_have_a_mean_of_one():
    frame = survey()
    frame.loc[:9, "w"] = 0
    frame.loc[10, ["y", "w"]] = np.nan
    dataset = read(frame, weight="w")
    assert (dataset.summary.dropped.zero_weight, dataset.summary.dropped.no_target) == (10, 1)
    assert dataset.weights == approx(frame.w[11:] / frame.w[11:].mean())
    assert dataset.summary.target_mean == approx(np.average(frame.y[11:], weights=frame.w[11:]))
    assert "w" not in [column.name for column in dataset.features]


def test_a_test_table_is_scored_under_its_own_weights_and_must_have_them():
    first, second = survey(), survey(rows=60)
    report = quick(first, test=second, weight="w", repeats=1)
    errors = report.rows.actual - report.rows.predicted
    expected = np.average(errors.abs(), weights=second.w[report.rows.index])
    assert report.results.score("ols", "mae").value == approx(expected)
    with pytest.raises(mkreport.MkreportError, match=r"--test.*'w'"):
        quick(first, test=second.drop(columns="w"), weight="w")


@pytest.mark.parametrize("name", ["pw", "sampwt", "WTMEC2YR", "fnlwgt", "Survey weight", "PERWT"])
def test_a_column_named_as_a_sampling_weight_is_used_unless_it_is_kept(name):
    plan = planned(survey(name))
    assert codes(plan) == [("weighted", name)]
    assert plan.dataset.weights == approx(survey(name)[name] / survey(name)[name].mean())
    assert not planned(survey(name), keep=[name]).dataset.is_weighted
    assert planned(survey(name), features=["a"]).dataset.is_weighted


@pytest.mark.parametrize("name", ["weight", "wt", "birth_weight", "Weight (kg)", "net wt"])
def test_a_mass_is_no_sampling_weight(name):
    assert not codes(planned(survey(name)))


def test_a_short_name_needs_values_that_could_be_weights():
    assert not codes(planned(numbers().assign(pw=np.arange(200) % 24 / 10 + 0.1)))


def test_the_plan_stops_where_it_cannot_tell_which_weight_or_cannot_read_it():
    frame = survey("WTMEC2YR")
    with pytest.raises(mkreport.MkreportError, match="Choose one with --weight"):
        planned(frame.assign(WTINT2YR=frame.WTMEC2YR + 1))
    frame.loc[3, "WTMEC2YR"] = np.nan
    with pytest.raises(mkreport.MkreportError, match=r"gap at row 4.*--keep WTMEC2YR"):
        planned(frame)


def test_page_one_says_that_a_weight_was_found_and_what_it_changes():
    frame = classes().assign(pw=lambda f: np.where(f.y == "yes", 10, 40))
    report = quick(frame, repeats=1, brief=True)
    shares = np.average(frame.y == "yes", weights=frame.pw), np.mean(frame.y == "yes")
    text = visible_text(report.to_html())
    assert "pw was taken for a sampling weight" in text and "--keep pw" in text
    assert re.search(f"There, {shares[0]:.0%} are .*, against {shares[1]:.0%} in the table", text)
    assert report.results.plan.without is None


def test_an_exposure_is_used_for_a_count_and_a_dose_is_left_alone():
    assert codes(planned(claims())) == [("exposure_used", "exposure")]
    assert planned(claims("Person-years")).dataset.exposure == approx(claims().exposure)
    assert not codes(planned(claims(), keep=["exposure"]))
    assert not codes(planned(claims().assign(y=numbers(400).y.round())))


@pytest.mark.parametrize("name", ["Freq", "n"])
def test_a_table_of_patterns_stops_for_its_frequencies(name):
    with pytest.raises(mkreport.MkreportError, match=f"--frequency {name}.*--keep {name}"):
        planned(patterns(name))
    assert len(planned(patterns(name), keep=[name]).dataset.target) == 24
    plan = planned(patterns(name).assign(row=np.arange(1, 25)), frequency=name)
    assert len(plan.dataset.target) == patterns(name)[name].sum()
    assert (codes(plan), plan.record.split) == ([], "random")
    assert [column.name for column in plan.dataset.features] == ["u", "v"]


def test_a_count_among_observations_is_a_feature():
    assert not codes(planned(classes().assign(n=np.arange(200) % 9)))
    assert not codes(planned(pd.concat([patterns("n"), patterns("n")[:5]]), split="random"))


def test_a_table_of_too_few_patterns_names_the_flag_and_works_with_it():
    with pytest.raises(mkreport.MkreportError, match="--frequency"):
        read(patterns()[:8])
    assert read(patterns()[:8], frequency="Freq").summary.frequencies.rows == 8


def test_a_history_is_not_held_to_a_run_with_other_weights(tmp_path):
    survey().to_csv(table := tmp_path / "t.csv", index=False)
    words = (
        table,
        "-t",
        "y",
        "-m",
        "ols",
        "-f",
        "html",
        "-o",
        tmp_path,
        "--gate",
        "not_worse",
        "--history",
    )
    assert cli(*words, "--weight", "w").exit_code == 0
    assert cli(*words, "--exclude", "w").exit_code == 3
    assert "another column of weights" in visible_text((tmp_path / "t.html").read_text())
