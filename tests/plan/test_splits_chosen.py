"""The plan keeps related rows on one side of every split, and leaves other tables alone."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.model_selection import KFold

from mkreport import MkreportError, load
from tests.benchmarks import plans
from tests.benchmarks.plans import World, days
from tests.plan.test_validation import all_splits
from tests.support import classes, cli, numbers, planned, quick, visible_text


def world(seed=0, has_classes=False):
    return World(np.random.default_rng(seed), has_classes)


def codes(plan):
    return [action.code for action in plan.record.actions]


def never_parted(plan, units):
    return all(len(b) and not set(units[a]) & set(units[b]) for a, b in all_splits(plan))


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("kind", plans.CLEAN)
def test_a_clean_table_gets_no_action(kind, has_classes):
    for seed in range(2):
        plan = planned(plans.CLEAN[kind](world(seed, has_classes)))
        assert (plan.record.split, plan.record.actions, plan.naive) == ("random", (), None)


@pytest.mark.parametrize("has_classes", [False, True])
def test_copies_stay_together_in_the_holdout_and_in_inner_folds_whatever_their_ids(has_classes):
    frame = plans.copies(world(1, has_classes))[0]
    plan, used = planned(frame, holdout=0.2), frame.drop(columns="record_id")
    assert codes(plan) == ["copies_kept_together"]
    assert plan.record.actions[0].copies == used.duplicated().sum()
    assert never_parted(plan, used.groupby(list(used)).ngroup().to_numpy())


def test_copies_under_different_ids_join_their_groups():
    frame = numbers(300).assign(shop=np.arange(300) // 5)
    frame = pd.concat([frame, frame[:30].assign(shop=frame.shop[:30] + 100)])
    plan = planned(frame, group="shop", holdout=0.2)
    assert codes(plan) == ["copies_kept_together"]
    assert never_parted(plan, frame.shop.to_numpy() % 100)


@pytest.mark.parametrize("name", ["subject#", "patient_id", "CustomerID", "household"])
def test_a_repeated_id_groups_the_rows_even_where_their_targets_are_unlike(name):
    ids = 500 + 3 * (np.arange(240) % 24)
    plan = planned(numbers(240).assign(**{name: ids}), holdout=0.25)
    assert (plan.record.split, plan.protocol.group, codes(plan)) == ("groups", name, ["grouped"])
    assert name not in [column.name for column in plan.dataset.features]
    assert never_parted(plan, ids)


def test_rows_with_no_id_are_groups_of_their_own():
    ids = pd.Series(np.arange(200) // 4 * 3.0).mask(np.arange(200) < 20)
    (action,) = planned(numbers().assign(patient_id=ids)).record.actions
    assert action.groups == 45 + 20


@pytest.mark.parametrize("name", ["years_in_school", "GarageArea", "spend_per_customer"])
def test_a_measurement_is_never_an_id(name):
    values = np.random.default_rng(0).permutation(200) % 25
    frame = numbers().assign(**{name: values})
    assert not codes(planned(frame.assign(y=frame.y + 5 * np.sin(7 * values))))


@pytest.mark.parametrize(("first_new_id", "split"), [(100, "random"), (900, "groups")])
def test_ids_that_will_be_met_again_are_not_grouped(first_new_id, split):
    frame = numbers().assign(patient_id=100 + 2 * (np.arange(200) % 40))
    later = numbers(40, 1).assign(patient_id=first_new_id + 2 * np.arange(40))
    for option in ({"predict": later.drop(columns="y")}, {"test": later}):
        assert quick(frame, repeats=1, **option).results.plan.split == split


def test_drift_puts_the_rows_in_time_order():
    frame = numbers(400).assign(date=days(400))
    frame["y"] += 3 * np.sin(np.arange(400) / 40)
    plan = planned(frame.sample(frac=1, random_state=0), holdout=0.2)
    assert (plan.record.split, plan.protocol.time) == ("time", "date")
    assert plan.dataset.target == approx(frame.y)
    assert all(train.max() < test.min() for train, test in all_splits(plan))
    assert not codes(planned(frame.rename(columns={"date": "born"}).sample(frac=1, random_state=0)))


def test_a_test_table_from_the_same_period_rules_time_order_out():
    frame = numbers(400).assign(date=days(400), y=np.arange(400) / 50 + numbers(400).y)
    frame = frame.sample(frac=1, random_state=0)
    assert planned(frame[:300]).record.split == "time"
    assert quick(frame[:300], test=frame[300:], repeats=1).results.plan.split == "random"


@pytest.mark.parametrize("has_classes", [False, True])
def test_batches_are_tested_in_blocks_of_neighbours(has_classes):
    frame = plans.batches(world(3, has_classes))[0]
    plan = planned(frame)
    assert (plan.record.split, codes(plan)) == ("blocks", ["blocked"])
    for split in plan.rounds[0]:
        assert np.count_nonzero(np.diff(split.test) > 1) <= 1  # two blocks


def test_batches_are_found_within_a_category_that_sorts_the_file():
    made = world(3)
    frame = pd.concat([made.in_units(30, 8, 2).assign(site=site) for site in "pq"])
    plan = planned(frame)
    assert codes(plan) == ["blocked"]
    assert all(set(frame.site.iloc[split.test]) == {"p", "q"} for split in plan.rounds[0])


def test_rows_that_the_test_table_shares_are_not_scored():
    frame, new = numbers(), numbers(60, 1)
    both = quick(frame, test=pd.concat([frame[:90], new]), repeats=1).results
    alone = quick(frame, test=new, repeats=1).results
    assert [(a.code, a.shared) for a in both.plan.actions] == [("shared_rows_left_out", 90)]
    assert both.score("ols", "rmse").value == approx(alone.score("ols", "rmse").value)
    assert "rows_in_both_tables" not in [finding.code for finding in both.findings]
    with pytest.raises(MkreportError, match="too few new ones"):
        quick(frame, test=pd.concat([frame[:90], new[:2]]))


def test_split_random_gives_shuffled_folds_row_for_row_and_is_not_withheld():
    frame = world(3).in_units(40, 8, 2)
    plan = planned(frame, split="random", repeats=1)
    theirs = KFold(5, shuffle=True, random_state=np.random.RandomState(0)).split(frame)
    assert [s.test.tolist() for s in plan.rounds[0]] == [test.tolist() for _, test in theirs]
    results = quick(frame, split="random", repeats=1).results
    assert "related_neighbours" in [finding.code for finding in results.findings]
    assert (results.plan.actions, results.verdict.is_withheld) == ((), False)


def test_split_blocks_needs_no_evidence_and_no_other_structure():
    plan = planned(classes(), split="blocks")
    assert (plan.record.split, plan.record.actions) == ("blocks", ())
    with pytest.raises(MkreportError, match="leave out split"):
        planned(classes(), split="blocks", group="region")


def test_page_one_says_what_was_done_what_it_changed_and_how_to_undo_it():
    distinct = classes(150, noise=1.5)
    frame = pd.concat([distinct] * 4).sample(frac=1, random_state=0)
    boosting = {"params": {"max_iter": 30, "learning_rate": 0.5, "max_leaf_nodes": 16}}
    options = {"models": {"logistic": {}, "boosting": boosting}, "repeats": 1}
    report, naive = quick(frame, **options), quick(frame, split="random", **options).results
    without = report.results.plan.without
    assert (without.model, without.metric) == ("boosting", "accuracy")
    assert without.value == approx(naive.score("boosting", "accuracy").value)
    page_one = visible_text(report.to_html()).partition("Contents")[0]
    assert "450 of the 600 rows are copies, and were kept together" in page_one
    assert f"boosting would seem right {without.value:.0%} of the time" in page_one
    assert "add --split random" in page_one


def test_an_action_that_changes_little_is_left_to_the_data_section():
    report = quick(numbers(240).assign(patient_id=np.arange(240) % 60 * 3), repeats=1)
    page_one, _, rest = visible_text(report.to_html()).partition("Contents")
    assert report.results.plan.without is None
    assert "share 60 values" not in page_one and "share 60 values of patient_id" in rest


def test_a_history_keeps_its_plan_until_it_is_accepted_anew():
    def week(frame, *flags):
        frame.assign(date=days(400)).to_csv("week.csv", index=False)
        cli("week.csv", "-t", "y", "-m", "ols", "-f", "json", "--history", *flags)
        plan = load("reports/week.json").results.plan
        return plan.split, [action.code for action in plan.actions]

    steady = numbers(400)
    drifting = steady.assign(y=steady.y + 3 * np.sin(np.arange(400) / 40))
    assert week(drifting) == week(steady) == ("time", ["time_ordered"])
    assert week(steady.assign(total=2 * steady.y)) == ("time", ["time_ordered", "leak_left_out"])
    assert week(steady, "--accept") == ("random", [])
    assert week(drifting) == ("random", [])
    assert load("reports/week.json").results.verdict.reason == "related_rows"


def patients(rows=400, count=50, seed=0):
    generator = np.random.default_rng(seed)
    ids = generator.permutation(rows) % count
    frame = numbers(rows, seed).assign(patient_id=[f"P{each:03}" for each in ids])
    return frame.assign(y=frame.y + 3 * generator.normal(size=count)[ids])


def wandering(rows=300):
    frame = numbers(rows).assign(date=pd.date_range("2022-01-01", periods=rows).astype(str))
    return frame.assign(y=frame.y + np.random.default_rng(0).normal(size=rows).cumsum() / 2)


@pytest.mark.parametrize(
    "options",
    [{"exclude": ["patient_id"]}, {"features": ["a", "b"]}, {"protected": ["patient_id"]}],
)
def test_an_id_that_the_user_leaves_out_still_groups_the_rows(options):
    frame = patients()
    plan = planned(frame, holdout=0.2, **options)
    assert codes(plan) == ["grouped"]
    assert never_parted(plan, frame.patient_id.to_numpy())


def test_a_count_that_is_named_like_a_unit_is_a_measurement():
    sizes = np.random.default_rng(0).integers(1, 13, 200)
    frame = numbers().assign(family=sizes)
    assert codes(planned(frame.assign(y=frame.y + 2 * sizes))) == []
    assert codes(planned(frame)) == ["grouped"]


def test_only_the_new_ids_of_a_second_table_are_scored():
    frame = patients()
    is_new = frame.patient_id >= "P035"
    held = is_new | (np.arange(len(frame)) < 60)
    report = quick(frame[~held], test=frame[held])
    assert report.results.protocol.test_rows == is_new.sum()
    assert f"only the {is_new.sum()} with a new patient_id" in visible_text(report.to_html())


def test_copies_of_training_rows_in_a_marked_holdout_are_not_scored():
    frame = pd.concat([numbers(200), numbers(200)[:60]], ignore_index=True)
    frame["part"] = np.where(frame.index >= 160, "test", "train")
    plan = planned(frame, holdout={"column": "part", "value": "test"})
    assert list(plan.final.test) == list(range(160, 200))


def test_a_few_rows_with_no_date_are_dropped_and_the_rest_are_in_time_order():
    frame = wandering()
    frame.loc[[5, 200], "date"] = None
    report = quick(frame)
    assert (report.results.plan.split, report.results.data.rows_used) == ("time", 298)
    assert "2 rows were dropped for having no date" in visible_text(report.to_html())


def test_time_order_wins_over_ids_that_seldom_repeat():
    ids = [f"C{each}" for each in np.random.default_rng(1).integers(0, 1_200, 300)]
    frame = wandering().assign(customer_id=ids)
    assert codes(planned(frame.drop(columns="date")))[0] == "grouped"
    assert codes(planned(frame)) == ["time_ordered"]


@pytest.mark.parametrize("seed", range(3))
def test_a_rising_rate_of_events_does_not_make_noise_rank_the_rows(seed):
    generator = np.random.default_rng(seed)
    events = generator.random(600) < np.linspace(0, 0.9, 600) ** 2
    frame = wandering(600).assign(y=np.where(events, "yes", "no"))
    results = quick(frame, models=["logistic"]).results
    assert results.plan.split == "time"
    assert results.score("baseline", "roc_auc").value == approx(0.5)
    assert results.score("logistic", "roc_auc").value == approx(0.5, abs=0.08)
    assert not results.comparison.beats_baseline


def test_a_stop_that_the_plan_causes_says_how_to_overrule_it():
    with pytest.raises(MkreportError, match=r"only one group.*--split random"):
        planned(patients(200, 10), holdout=0.1)


@pytest.mark.parametrize("seed", [7, 13, 27, 33, 80])
def test_a_drift_too_slow_to_show_between_next_rows_is_found(seed):
    (action,) = planned(plans.drift(world(seed, None))[0]).record.actions
    assert action.code == "time_ordered" and action.correlation < 0.15
