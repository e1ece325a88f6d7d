"""Flags, gains and net gain, against counting by hand and against dcurves."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC

import mkreport
from mkreport.sections.changes.history import changes_since
from mkreport.sections.decision.compute import decision_curve, net_gain, rate_at_edge
from mkreport.spec.schema import DecisionSpec
from mkreport.tasks.binary import Binary
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Predictions
from tests.support import classes, cli, contest, quick

PRICES = {"cost": 15, "benefit": 90}


def scored_table(rows=240, seed=0, decimals=1):
    """True probabilities, rounded so that many are equal."""
    generator = np.random.default_rng(seed)
    chance = expit(generator.normal(-1, 1.3, rows))
    outcome = np.where(generator.random(rows) < chance, "yes", "no")
    part = generator.choice(["east", "west"], rows)
    return pd.DataFrame({"p": chance.round(decimals), "part": part, "y": outcome})


def by_hand(scores, threshold, room):
    """Take the highest score that is left, the first drawn of equals, until there is no room."""
    left = [row for row, score in enumerate(scores) if threshold is None or score >= threshold]
    taken, drawn = [], np.argsort(DecisionRule().ranked(np.zeros(len(scores))))
    while left and len(taken) < room:
        taken.append(max(left, key=lambda row: (scores[row], -drawn[row])))
        left.remove(taken[-1])
    return np.isin(np.arange(len(scores)), taken)


@settings(max_examples=60)
@given(
    scores=st.lists(st.integers(-3, 3), min_size=1, max_size=25),
    threshold=st.none() | st.integers(-3, 4),
    room=st.integers(1, 30),
)
def test_the_rule_takes_the_top_of_any_score_and_breaks_ties_by_lot(scores, threshold, room):
    rule, expected = DecisionRule(threshold, most_rows=room), by_hand(scores, threshold, room)
    assert rule.flags(np.array(scores)).tolist() == expected.tolist()


def test_the_lot_gives_every_row_the_same_chance_and_follows_the_seed():
    drawn = [DecisionRule(None, 5, seed=seed).flags(np.zeros(20)) for seed in range(1_000)]
    assert np.mean(drawn, axis=0) == approx(0.25, abs=0.05)
    assert DecisionRule(None, 5, seed=7).flags(np.zeros(20)).tolist() == drawn[7].tolist()


@pytest.mark.parametrize(
    ("length", "room"), [(400, 2_000), (100, 4_000), (8_000, 100), (10**6, 30)]
)
def test_a_capacity_is_scored_at_its_share_of_the_new_list(length, room):
    assert DecisionRule(None, 200, list_rows=length).flags(np.zeros(4_000)).sum() == room


@pytest.mark.parametrize(("share", "rows", "room"), [(0.29, 100, 29), (0.1, 19, 1), (0.1, 9, 0)])
def test_a_share_is_rounded_down_to_whole_rows(share, rows, room):
    assert DecisionRule(None, most_share=share).flags(np.zeros(rows)).sum() == room


@pytest.mark.parametrize(
    ("decision", "threshold", "room"),
    [
        ({"threshold": 0.3}, 0.3, 240),
        ({"capacity": 50}, None, 50),
        ({"capacity": "12.5%"}, None, 30),
        ({"capacity": 1000}, None, 240),
        (PRICES, 1 / 6, 240),
        ({"cost": 18, "benefit": 90}, 0.2, 240),
        ({**PRICES, "capacity": 50}, 1 / 6, 50),
        ({**PRICES, "capacity": 230}, 1 / 6, 230),
        ({**PRICES, "threshold": 0.6}, 0.6, 240),
    ],
)
def test_counts_scores_segments_and_gates_all_equal_a_count_by_hand(decision, threshold, room):
    frame = scored_table()
    flags, members = by_hand(frame["p"], threshold, room), (frame["y"] == "yes").to_numpy()
    flagged, hits = flags.sum(), (flags & members).sum()
    options = {"decision": decision, "segments": ["part"], "gates": ["p.recall >= 0"]}
    results = quick(frame, predictions=["p"], **options).results
    found = results.decision
    assert (found.flagged, found.hits) == (flagged, hits)
    assert found.threshold == approx(frame["p"][flags].min() if flagged == room else threshold)
    assert found.precision.value == approx(hits / flagged) == results.score("p", "precision").value
    assert found.recall.value == approx(hits / members.sum()) == results.gates[0].value
    yes = results.data.classes.index("yes")
    assert results.fit.confusion[yes][yes] == results.worked.totals["tp"] == hits
    for group in results.segments[0].groups:
        right = (flags == members)[frame["part"] == group.level.label]
        assert group.scores["accuracy"].value == approx(right.mean())
    if "cost" in decision:
        assert found.net.value == hits * 90 - flagged * decision["cost"]
        assert found.net.low < found.net.value < found.net.high
        assert found.net_of_all.value == members.sum() * 90 - 240 * decision["cost"]
    else:
        assert found.net is None
    reach = by_hand(frame["p"], threshold, 240)
    if threshold and reach.sum() > room:
        assert (found.uncapped.flagged, found.uncapped.hits) == (reach.sum(), members[reach].sum())
        assert found.uncapped.net.value == members[reach].sum() * 90 - reach.sum() * 15
    else:
        assert found.uncapped is None


def test_gains_by_tenth_equal_a_count_by_hand_with_no_decision():
    frame = scored_table(237)
    results, members = quick(frame, predictions=["p"]).results, frame["y"] == "yes"
    tops = [by_hand(frame["p"], None, 237 * tenth // 10) for tenth in range(11)]
    parts = [members[inner != outer] for inner, outer in pairwise(tops)]
    assert [(t.rows, t.positives) for t in results.fit.gains] == [(len(p), p.sum()) for p in parts]
    assert [t.lift for t in results.fit.gains] == approx([p.mean() / members.mean() for p in parts])
    assert results.decision is None


def test_a_table_sorted_by_its_target_does_not_pass_its_order_off_as_a_ranking():
    frame = pd.DataFrame({"p": [0.2, 0.21, 0.22] * 1_000, "y": ["yes"] * 600 + ["no"] * 2_400})
    results = quick(frame, predictions=["p"], decision={"capacity": 300}).results
    assert [tenth.lift for tenth in results.fit.gains] == approx([1] * 10, abs=0.3)
    assert results.decision.hits == results.fit.gains[0].positives
    assert (results.decision.tie.rows, results.decision.tie.flagged) == (1_000, 300)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"repeats": 2}, {"holdout": 0.3}, {"time": "day"}])
def test_a_capacity_applies_to_each_whole_list_of_held_out_rows(options):
    frame = classes().assign(day=pd.date_range("2024", periods=200))
    found = contest(frame, models=["logistic", "tree"], decision={"capacity": 25}, **options)
    for stages in found.assessed.values():
        for assessment in stages.values():
            for scored in assessment.scored:
                assert scored.is_flagged.tolist() == by_hand(scored.ranking, None, 25).tolist()


def test_a_decision_overrides_an_estimators_own_threshold():
    own = FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
    models = {"own": own, "plain": LogisticRegression()}
    results = quick(classes(), models=models, decision={"threshold": 0.2}, repeats=1).results
    assert results.score("own", "recall") == results.score("plain", "recall")
    assert results.models["own"].threshold == 0.2
    kept = contest(classes(), models={"own": own}, decision={"threshold": 0.2}, repeats=1)
    model = kept.fits["own"].final.model
    chance = model.predict_proba(classes())[:, list(model.classes_).index("yes")]
    assert (model.predict(classes()) == "yes").tolist() == (chance >= 0.2).tolist()


def test_labels_alone_can_be_priced_but_not_cut():
    options = {"models": {"svc": LinearSVC()}, "repeats": 1}
    results = quick(classes(), decision=PRICES, **options).results
    found = results.decision
    assert found.threshold is None and not results.fit.gains and not found.curve
    assert found.net.value == found.hits * 90 - found.flagged * 15
    with pytest.raises(mkreport.MkreportError, match="'svc' gives only labels"):
        quick(classes(), decision={"capacity": 10}, **options)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--capacity 0", "must be a whole number of rows from 1, or a share"),
        ("--capacity 0.1", 'a share such as "10%"; got'),
        ("--capacity 120%", "must be a whole number of rows"),
        ("--cost 90 --benefit 15", "the cost (90) must be below the benefit (15)"),
        ("--cost 5", "a cost needs a benefit"),
        ("--benefit 5", "a benefit needs a cost"),
        ("--cost 0 --benefit 5", "at no cost every row is worth acting on"),
        ("--cost -1 --benefit 5", "decision.cost must be greater than or equal to 0"),
        ("--threshold nan", "decision.threshold must be a finite number"),
        ("--threshold 30", "For 30%, give 0.3."),
        ("--threshold 0.3 -t a", "needs a target with two classes, and 'a' is a number"),
        ("--capacity 10 -t region", "and 'region' has 3 classes"),
    ],
)
def test_settings_that_make_no_sense_get_one_message(flags, message):
    classes().to_csv("table.csv", index=False)
    done = cli("table.csv", "-t", "y", *flags.split())
    assert done.exit_code == 1 and message in " ".join(done.stderr.split())


def test_flags_join_a_specs_decision_and_are_printed_back():
    printed = cli("churn", "--capacity", "10%", "--print-spec").stdout
    assert 'capacity = "10%"' in printed and "\nbenefit = 90" in printed


# From dcurves 1.1.7, for the table below. It needs an older pandas, so it is not a test dependency.
DCURVES = {
    0.01: (0.3435353535, 0.3434343434),
    0.1: (0.2861111111, 0.2777777778),
    0.25: (0.2066666667, 0.1333333333),
    0.5: (0.1125000000, -0.3000000000),
    0.75: (0.0375000000, -1.6000000000),
    0.99: (0.0200000000, -64.0000000000),
}


def scored(members, chance, clusters=None):
    probabilities, task = np.column_stack([1 - chance, chance]), Binary(("no", "yes"), 1)
    return Predictions(task, members * 1, members * 0, probabilities, clusters=clusters)


def risks():
    chance = np.arange(400) * 37 % 101 / 100
    return np.arange(400) * 53 % 97 / 96 < chance**2, chance


def test_the_decision_curve_has_the_figures_of_dcurves():
    curve = {
        point.threshold: (point.model, point.all) for point in decision_curve(scored(*risks()), 0.2)
    }
    assert np.array([curve[t] for t in DCURVES]) == approx(np.array([*DCURVES.values()]), abs=1e-9)


def test_a_rare_class_gets_a_curve_on_its_own_scale():
    members, chance = risks()
    curve = decision_curve(scored(members & (chance > 0.99), chance / 50), 0.01)
    assert (curve[0].threshold, curve[-1].threshold) == (0.001, 0.099)


def draw(generator, rows, shift, clusters):
    """Rows in a cluster share a risk that the model does not see."""
    score = generator.normal(shift, 1.2, rows)
    shared = 0 if clusters is None else generator.normal(size=clusters.max() + 1)[clusters]
    return expit(score), generator.random(rows) < expit(score + shared)


@pytest.mark.parametrize(
    ("shift", "clusters", "rule"),
    [
        (-1, None, DecisionRule(1 / 6)),
        (-4.5, None, DecisionRule(1 / 6)),
        (-1, None, DecisionRule(1 / 6, most_share=0.1)),
        (-1, 10, DecisionRule(1 / 6)),
        (-1, 40, DecisionRule(1 / 6, most_share=0.1)),
    ],
    ids=["common", "rare", "capacity", "ten blocks", "groups"],
)
def test_the_net_gains_interval_covers_the_long_run_mean(shift, clusters, rule):
    generator, nets = np.random.default_rng(1), []
    units = None if clusters is None else np.arange(800) % clusters
    for _ in range(400):
        chance, members = draw(generator, 800, shift, units)
        rows = scored(members, chance, units)
        edge = rate_at_edge(rule, rows)
        nets.append(net_gain(DecisionSpec(**PRICES), rows, rule.flags(chance), edge))
    truth, spread = np.mean([net.value for net in nets]), np.std([net.value for net in nets])
    covered = np.mean([net.low <= truth <= net.high for net in nets])
    assert covered >= 0.92
    assert np.mean([net.high - net.low for net in nets]) < 1.3 * 3.92 * spread


@pytest.mark.parametrize("metric", ["brier", "f1"])
def test_runs_under_different_rules_are_compared_only_on_their_probabilities(metric):
    before, now = (
        quick(scored_table(), predictions=["p"], metric=metric, decision={"threshold": t}).results
        for t in (0.2, 0.6)
    )
    changes = changes_since(before, now, [])
    assert [score.metric for score in changes.scores] == (["brier"] if metric == "brier" else [])
    assert changes.not_comparable == (() if metric == "brier" else ("decision",))
    assert "recall" in [score.metric for score in changes_since(now, now, []).scores]


@pytest.mark.parametrize(
    ("decision", "flagged"),
    [({}, "a"), (PRICES, "abc"), ({"capacity": 150}, "ab"), ({**PRICES, "capacity": 900}, "abc")],
)
def test_a_trees_leaves_follow_the_rule(decision, flagged):
    hits = {"a": 90, "b": 45, "c": 20, "d": 0}
    rows = [(k, "yes" if row < count else "no") for k, count in hits.items() for row in range(100)]
    frame = pd.DataFrame(rows, columns=["x", "y"]).sample(frac=1, random_state=0)
    options = {"decision": decision, "pruning": {"select": 4}, "repeats": 1}
    results = quick(frame, models=["tree"], **options).results
    leaves = [node for node in results.pruning.pruned if not node.question]
    found = sorted(round(100 * leaf.purity) for leaf in leaves if leaf.prediction == "yes")
    assert found == sorted(hits[key] for key in flagged)
    expected = None if "capacity" in decision else 1 / 6 if decision else 0.5
    assert results.models["tree"].threshold == expected
