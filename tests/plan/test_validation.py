from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from mkreport import MkreportError
from mkreport.catalog import YARDSTICKS
from mkreport.evaluation.candidates import candidates_for
from mkreport.evaluation.evaluate import setup_for
from mkreport.evaluation.fitting import fit_split
from mkreport.plan.plan import plan_for
from tests.support import classes, job_of, numbers, planned, quick, read


def design(frame, **options):
    dataset, spec = read(frame, **options), job_of(frame, **options).spec
    return dataset, spec, planned(frame, **options)


@pytest.mark.parametrize(
    ("frame", "splitter"), [(numbers(), RepeatedKFold), (classes(), RepeatedStratifiedKFold)]
)
def test_the_default_splits_are_scikit_learns(frame, splitter):
    ours = [list(s.test) for splits in design(frame, seed=7)[2].rounds for s in splits]
    theirs = splitter(n_splits=5, n_repeats=3, random_state=7).split(frame, frame.y)
    assert ours == [list(test) for _, test in theirs]


@pytest.mark.parametrize("frame", [numbers(120), classes(120, labels="pqr", cuts=(19, 21))])
def test_held_out_targets_do_not_change_their_predictions(frame):
    frame = frame.assign(a=frame.a.mask(frame.c > 1))
    task = read(frame).task
    models = {key: key for key in task.estimators if key not in YARDSTICKS}
    dataset, spec, plan = design(
        frame, models=models | ({"own": Ridge()} if task.name == "regression" else {})
    )
    candidates = candidates_for(spec.models, dataset, setup_for(spec, dataset), None)
    for split in plan.rounds[0][:2]:
        target = dataset.target.copy()
        target[split.test] = (target[split.test] + 1) % 3
        before = fit_split(dataset, candidates, plan.validation, split)
        changed = replace(dataset, target=target)
        after = fit_split(changed, candidates, plan_for(spec, changed, None).validation, split)
        assert set(before) >= set(models)
        for key, outcome in before.items():
            # A blend has predictions for each set of members, until one is chosen.
            own, other = (
                [held_out for held_out, _ in each.by_members.values()] or [each.held_out]
                for each in (outcome, after[key])
            )
            for first, second in zip(own, other, strict=True):
                assert np.array_equal(first.values, second.values), key
                assert np.array_equal(first.probabilities, second.probabilities)


def test_the_holdout_plays_no_part_in_fitting_or_choosing():
    frame = numbers().assign(split=np.tile(["train", "train", "train", "test"], 50))
    spoiled = frame.assign(**{n: frame[n].mask(frame.split == "test", frame[n] * 9) for n in "ay"})
    options = {
        "holdout": {"column": "split", "value": "test"},
        "models": ["lasso", "tree"],
        "repeats": 1,
    }
    one, other = quick(frame, **options).results, quick(spoiled, **options).results
    assert "split" not in [feature.name for feature in one.data.features]
    assert (one.comparison, one.pruning.path) == (other.comparison, other.pruning.path)
    assert one.scores["lasso"]["test"] != other.scores["lasso"]["test"]


def all_splits(plan):
    """The holdout, the folds, and the tuning and pruning folds within each."""
    for split in (plan.final, *(split for splits in plan.rounds for split in splits)):
        yield split.train, split.test
        training = plan.validation.take(split.train)
        for fitted, scored in (*training.inner_folds, *training.folds(10)):
            yield split.train[fitted], split.train[scored]


@pytest.mark.parametrize("frame", [numbers(), classes()])
def test_a_group_never_straddles_a_split(frame):
    dataset, _, plan = design(frame.assign(g=np.arange(200) % 23), group="g", holdout=0.2)
    for train, test in all_splits(plan):
        assert len(test) and not set(dataset.group.values[train]) & set(dataset.group.values[test])


def test_time_order_always_trains_on_the_past():
    weeks = np.random.default_rng(0).integers(30, size=200)
    dataset, _, plan = design(numbers().assign(week=weeks), time="week", holdout=0.2)
    assert list(dataset.target) == list(numbers().y[np.argsort(weeks, kind="stable")])
    for train, test in all_splits(plan):
        assert dataset.time.values[train].max() < dataset.time.values[test].min()


def test_a_holdout_in_time_order_is_exactly_the_latest_share():
    _, _, plan = design(numbers().assign(day=np.arange(200)), time="day", holdout=0.25)
    assert list(plan.final.test) == list(range(150, 200))


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_stratified_holdout_keeps_class_shares_and_every_class_in_training():
    frame = classes().assign(y=["a"] * 150 + ["b"] * 49 + ["c"])
    dataset, _, plan = design(frame, holdout=0.4)
    assert list(np.bincount(dataset.target[plan.final.train])) == [90, 29, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "region"}, "5 folds need at least 5 groups of 'region'"),
        ({"holdout": 0.99}, "leaves 2 rows to train on"),
        ({"holdout": {"column": "region", "value": "east"}}, "no usable row has 'east'"),
        ({"holdout": {"column": "region", "value": "west"}, "time": "c"}, "before training rows"),
        ({"holdout": {"column": "region", "value": "west"}, "group": "g"}, "on both sides"),
    ],
)
def test_impossible_splits_are_refused(options, message):
    with pytest.raises(MkreportError, match=message):
        design(numbers().assign(g=np.arange(200) % 10), **options)


def test_too_few_groups_beside_a_holdout_get_advice_that_can_work():
    with pytest.raises(MkreportError, match=r"there is 1\. Hold out less, or use more data\."):
        quick(numbers(), group="region", holdout=0.6)
