"""Each check fires on a table that has its fault, and not on one that comes near."""

from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

from mkreport.render.environment import TEMPLATES
from mkreport.results.report import AnyFinding
from mkreport.sections.checks import all_checks
from mkreport.sections.fit.checks import systematic_bias
from tests.prose import assert_well_formed, without_drawings
from tests.support import classes, counts, finding, numbers, quick, visible_text

ROWS = np.arange(200)
NOISE = np.random.default_rng(9).normal(size=200)


def truth(frame):
    return 20 + 2 * frame.a - frame.b + 1.5 * (frame.region == "north")


def scored(make, rows=200, **options):
    frame = numbers(rows)
    return quick(frame.assign(p=make(frame)), predictions="p", **options)


# The plan would remove these faults, so their checks are for those who overrule it.
SHUFFLED = {"split": "random"}
OWN = {"models": {"own": Ridge()}}


def gives_away(wrong):
    frame = classes()
    return quick(frame.assign(hint=(frame.y == "yes") ^ (wrong > ROWS)), features=["a", "hint"])


def gaps_give_away(wrong):
    frame = classes()
    return quick(
        frame.assign(refund=frame.c.mask((frame.y == "yes") ^ (wrong > ROWS))),
        features=["a", "refund"],
    )


def drifting_holdout(drift):
    frame = numbers().assign(split=np.where(ROWS < 150, "train", "test"))
    frame["y"] += drift * frame.a * (ROWS >= 150)
    return quick(frame, holdout={"column": "split", "value": "test"})


def rival_on_holdout(noise):
    """A supplied column that is poor on the training rows, and has this noise on the others."""
    frame = numbers().assign(split=np.where(ROWS < 100, "train", "test"))
    frame["p"] = frame.y + np.where(ROWS < 100, 2, noise) * NOISE
    holdout = {"column": "split", "value": "test"}
    return quick(frame, predictions="p", models=["ols"], holdout=holdout)


def chances(sharpness):
    generator = np.random.default_rng(0)
    logits = generator.normal(size=1000)
    frame = pd.DataFrame(
        {"y": generator.random(1000) < expit(logits), "p": expit(sharpness * logits)}
    )
    return quick(frame, predictions="p")


def rare_risks(factor):
    generator = np.random.default_rng(0)
    risks = expit(generator.normal(size=4000) - 4.3)
    return quick(
        pd.DataFrame({"y": generator.random(4000) < risks, "p": factor * risks}), predictions="p"
    )


def drifting(share):
    return numbers().assign(t=ROWS, y=lambda f: f.y + share * (NOISE + 0.3).cumsum())


def rivals(outlier):
    # One is closer for most rows, the other has the smaller large errors.
    frame = numbers(1000)
    spiky = frame.y + np.where(np.arange(1000) % 10, 0.05, outlier)
    return quick(frame.assign(even=truth(frame), spiky=spiky), predictions=["even", "spiky"])


def separable(margin):
    frame = numbers(400)
    frame["y"] = np.where(frame.a + frame.b > 0, "yes", "no")
    return quick(
        frame[(frame.a + frame.b).abs() > margin].assign(a=lambda f: f.a + (margin == 0) * f.c / 3)
    )


def joined(noise, **options):
    """Orders with three lines each, whose targets differ by some noise."""
    frame = pd.concat([numbers(70).assign(order_id=np.arange(70) * 13)] * 3, ignore_index=True)
    frame["c"] = np.random.default_rng(0).normal(size=210)
    return quick(frame.assign(y=frame.y + noise * frame.c), **(options or SHUFFLED))


def with_rows(frame, count, **values):
    return frame.assign(
        **{name: frame[name].mask(frame.index < count, v) for name, v in values.items()}
    )


# code, a table as a function of one number, the number that fires, and the one that does not
def counts_expected(factor):
    frame = counts().eval(f"p = {factor} * rate * years")
    return quick(frame, predictions="p", exposure="years")


CASES = [
    ("rates_off", counts_expected, 1.5, 1.05),
    ("suspected_leakage", lambda noise: quick(numbers(noise=noise)), 0.1, 0.35),
    ("suspected_leakage", gives_away, 2, 16),
    ("suspected_leakage", gaps_give_away, 2, 16),
    ("no_better_than_baseline", lambda noise: quick(numbers(noise=noise)), 30, 3),
    ("holdout_disagrees", drifting_holdout, -5, 0.1),
    ("holdout_favours_rival", rival_on_holdout, 0.5, 0.9),
    ("missing_value_code", lambda code: quick(with_rows(numbers(), 12, c=code), **OWN), -99, -3),
    (
        "missing_value_code",
        lambda code: quick(with_rows(numbers().eval("c = 50 + 9 * c"), 12, c=code), **OWN),
        -1,
        25,
    ),
    (
        "missing_value_code",
        lambda middle: quick(
            with_rows(numbers().eval(f"c = abs({middle} + 7 * c)"), 12, c=0), **OWN
        ),
        32,
        5,
    ),
    (
        "model_failed",
        lambda kernel: quick(numbers(), models={"ols": "ols", "svr": SVR(kernel=kernel)}),
        "round",
        "rbf",
    ),
    (
        "not_converged",
        lambda steps: quick(classes(), models={"logistic": {"params": {"max_iter": steps}}}),
        2,
        100,
    ),
    ("systematic_bias", lambda offset: scored(lambda f: truth(f) + offset), 0.6, 0.1),
    (
        "weak_segment",
        lambda extra: scored(
            lambda f: truth(f) + extra * NOISE * (f.region == "west"), segments=["region", "c"]
        ),
        2.5,
        0.5,
    ),
    ("concentrated_errors", lambda miss: scored(lambda f: truth(f) + miss * (ROWS < 2)), 12, 4),
    ("few_rows", lambda rows: quick(numbers(rows)), 99, 100),
    ("imbalance", lambda count: quick(numbers().assign(y=(count > ROWS) * 1)), 30, 31),
    ("rare_classes", lambda count: quick(with_rows(classes(), count, y="odd")), 19, 20),
    (
        "duplicate_rows",
        lambda count: quick(pd.concat([numbers(), numbers()[:count]]), **SHUFFLED),
        3,
        1,
    ),
    (
        "rows_in_both_tables",
        lambda seed: quick(numbers(), test=numbers(seed=seed)[:40], **SHUFFLED),
        0,
        1,
    ),
    ("positive_class_guessed", lambda pair: quick(classes(labels=pair)), (1, 2), (0, 1)),
    ("groups_ignored", joined, 0, 5),
    ("poor_calibration", chances, 3, 1),
    ("poor_calibration", chances, 0.5, 1),
    ("poor_calibration", rare_risks, 2, 1.05),
    ("poor_calibration", rare_risks, 0.5, 0.95),
    ("related_neighbours", lambda share: quick(drifting(share), **SHUFFLED), 1, 0.02),
    ("no_better_than_last_value", lambda share: quick(drifting(share), time="t"), 1, 0.02),
    (
        "ordered_target",
        lambda labels: quick(classes(labels=labels, cuts=(19, 21))),
        (1, 2, 3),
        "pqr",
    ),
    ("unverified_predictions", lambda given: scored(truth) if given else quick(numbers()), 1, 0),
    (
        "time_order_ignored",
        lambda time: quick(numbers().assign(day=pd.date_range("2024", periods=200)), time=time),
        None,
        "day",
    ),
    ("near_perfect", separable, 0.3, 0),
    ("overfitting", lambda k: quick(numbers(), models={"knn": KNeighborsRegressor(k)}), 1, 15),
    (
        "growing_errors",
        lambda rate: scored(lambda f: f.y + NOISE * np.exp(rate * (f.y - 20)) / 3),
        0.25,
        0.02,
    ),
    (
        "growing_errors",
        lambda rate: scored(lambda f: f.y + NOISE * np.exp(rate * (f.y - 20)) / 3),
        -0.25,
        -0.02,
    ),
    ("metrics_disagree", rivals, 6, 2),
    ("collinear_features", lambda own: quick(numbers().eval(f"c = a + {own} * c")), 0.25, 0.4),
    (
        "tie",
        lambda other: quick(numbers(), models={"ols": "ols", "other": other}),
        "ridge",
        DummyRegressor(),
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("code", "make", "fires", "near"), CASES, ids=[case[0] for case in CASES])
def test_a_check_fires_and_a_near_case_does_not(code, make, fires, near):
    assert finding(make(near), code) is None
    report = make(fires)
    assert finding(report, code)
    assert {check.code: check.outcome for check in report.results.checks}[code] == "raised"
    html = without_drawings(report)
    assert f'data-code="{code}"' in html
    assert_well_formed(visible_text(html))


def test_codes_rules_templates_and_cases_match_one_to_one():
    codes = sorted(kind.model_fields["code"].default for kind in get_args(get_args(AnyFinding)[0]))
    assert sorted([*all_checks(), "estimator_refitted"]) == codes  # format 2 has that one
    assert sorted(path.stem for path in Path(TEMPLATES, "findings").iterdir()) == codes
    # The tests of the history, of monitoring and of validation cover these.
    elsewhere = {"changed_since_last", "data_changed", "holdout_differs", "unequal_treatment"}
    # And those of lists and of follow-up, these.
    elsewhere |= {"new_rows_differ", "uneven_censoring", "few_events"}
    elsewhere |= {"score_reversed", "probability_of_predicted_class", "class_never_seen"}
    elsewhere |= {"worse_than_saved", "outscores_its_clone", "estimator_refitted"}
    assert sorted({case[0] for case in CASES} | elsewhere) == codes


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_clean_table_raises_nothing(seed):
    for frame in (numbers(seed=seed), classes(seed=seed)):
        assert quick(frame, segments=["region", "c"]).results.findings == ()


def test_a_common_lowest_step_of_a_scale_is_no_code():
    steps = np.where(ROWS < 170, 1, np.resize([2, 2, 2, 2, 3, 4, 5, 6, 7, 8, 10], 200))
    assert finding(quick(numbers().assign(houses=steps)), "missing_value_code") is None


def test_neighbours_are_found_by_date_in_a_shuffled_file():
    frame = drifting(1).assign(t=pd.date_range("2024", periods=200)).sample(frac=1, random_state=0)
    assert finding(quick(frame, **SHUFFLED), "related_neighbours").column == "t"
    assert finding(quick(frame.drop(columns="t"), **SHUFFLED), "related_neighbours") is None


def test_a_leak_through_two_columns_names_both():
    frame = numbers().assign(part=lambda f: 3 * NOISE, rest=lambda f: f.y - f.part)
    assert set(finding(quick(frame, **OWN), "suspected_leakage").columns) == {"part", "rest"}


def test_a_leak_through_gaps_says_so():
    leak = finding(gaps_give_away(0), "suspected_leakage")
    assert leak.columns == ("refund",)
    assert [found.sign for found in gaps_give_away(0).results.plan.suspected] == ["filled_by_class"]


def test_a_weak_segment_is_named_with_its_errors():
    frame = numbers().assign(p=lambda f: truth(f) + 3 * NOISE * (f.region == "west"))
    weak = finding(quick(frame, predictions="p", segments="region"), "weak_segment")
    errors = (frame.y - frame.p).abs().groupby(frame.region == "west").mean()
    assert weak.level.label == "west"
    assert (weak.loss, weak.loss_elsewhere) == pytest.approx((errors[True], errors[False]))


def test_rows_of_coarse_columns_may_repeat():
    frame = (numbers(400)[["a", "b", "y"]] > [0, 0, 20]) * 1
    assert finding(quick(frame), "duplicate_rows") is None


@pytest.mark.slow
def test_answers_that_go_together_recur_by_chance_but_copies_of_them_are_found():
    generator = np.random.default_rng(0)
    answers = generator.normal(size=(300, 25)) + generator.normal(size=(300, 1)) > 0
    frame = pd.DataFrame(answers * 1).add_prefix("q").rename(columns={"q0": "y"})
    assert frame.duplicated().sum() > 10
    assert finding(quick(frame, repeats=1, **SHUFFLED), "duplicate_rows") is None
    assert finding(quick(pd.concat([frame, frame[:150]]), repeats=1, **SHUFFLED), "duplicate_rows")


def test_warnings_come_first_and_checks_that_do_not_apply_are_kept_apart():
    results = quick(numbers(60, noise=0.01).eval("c = a + c / 9")).results
    assert [f.code for f in results.findings] == [
        "few_rows",
        "suspected_leakage",
        "collinear_features",
    ]
    outcomes = {check.code: check.outcome for check in results.checks}
    assert (outcomes["imbalance"], outcomes["duplicate_rows"]) == ("not_applicable", "passed")


def test_naming_the_group_settles_related_rows():
    assert finding(joined(0), "groups_ignored").severity == "warning"
    assert finding(joined(1.5), "groups_ignored").severity == "note"
    assert finding(joined(0, group="order_id"), "groups_ignored") is None


def test_a_model_that_loses_to_guessing_keeps_the_credit_it_earned():
    rare = classes(1000, cuts=(24,)).assign(p=lambda f: expit(2 * f.a - f.b))
    reports = {
        "ordering": quick(rare, predictions="p", metric="accuracy"),
        "pattern": scored(lambda f: truth(f) + 9),
        None: scored(lambda f: 20 + f.c),
    }
    for merit, report in reports.items():
        assert finding(report, "no_better_than_baseline").merit == merit
        text = visible_text(without_drawings(report))
        assert ("A gain over guessing was not shown" in text) == (merit is None)
        assert_well_formed(text)


def test_copies_within_groups_add_no_evidence():
    generator = np.random.default_rng(0)
    chance = generator.random(100)
    frame = pd.DataFrame({"y": generator.random(100) < chance, "p": chance, "g": range(100)})
    single = quick(frame, predictions="p").results.fit.classes[1].recall
    grouped = quick(pd.concat([frame] * 10), predictions="p", group="g")
    assert finding(quick(pd.concat([frame] * 10), predictions="p"), "poor_calibration")
    assert finding(grouped, "poor_calibration") is None
    assert grouped.results.fit.classes[1].recall.low == pytest.approx(single.low, abs=0.005)
    offset = pd.concat(
        [numbers(20).assign(p=lambda f: f.y + 0.4 + (-1) ** ROWS[:20], g=range(20))] * 20
    )
    assert finding(quick(offset, predictions="p"), "systematic_bias")
    assert finding(quick(offset, predictions="p", group="g"), "systematic_bias") is None


@pytest.mark.parametrize(
    ("share", "p_value", "fires"), [(0.44, 0.002, 1), (0.1, 0.002, 0), (0.44, 0.02, 0)]
)
def test_a_large_bias_needs_less_evidence_than_a_slight_one(share, p_value, fires):
    results = quick(numbers(), repeats=1).results
    fit = results.fit.model_copy(update={"bias_share": share, "mean_residual_p_value": p_value})
    assert len(systematic_bias(results.model_copy(update={"fit": fit}))) == fires
