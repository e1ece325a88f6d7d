"""`make simulate` holds the rates to their targets. These few trials can only refute them."""

import numpy as np
import pytest
from scipy import stats

from mkreport.sections.checks import all_checks
from tests.benchmarks.checks import CLEAN, DETECTIONS, MOST_FALSE_ALARMS
from tests.benchmarks.simulation import false_alarms, outcomes_of
from tests.benchmarks.verdicts import EXPERIMENTS


def is_plausible(count, trials, least=0, most=1):
    chances = stats.binom.cdf(count, trials, least), stats.binom.sf(count - 1, trials, most)
    return min(chances) > 0.05


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if "default models" not in name])
def test_verdicts_and_intervals(name):
    trial, least, most, cost = EXPERIMENTS[name]
    trials = 5 if cost == 1 else 2 if least else 1
    assert is_plausible(sum(outcomes_of(trial, trials)), trials, least, most)


@pytest.mark.parametrize("kind", [kind for kind in CLEAN if CLEAN[kind].cost == 1])
def test_clean_tables_raise_few_alarms(kind):
    fired = false_alarms(kind, 2)
    assert len(fired) > 8
    for code, raised in fired.items():
        assert is_plausible(sum(raised), len(raised), most=MOST_FALSE_ALARMS), code


@pytest.mark.parametrize("key", DETECTIONS, ids=", ".join)
def test_faults_are_found(key):
    assert any(DETECTIONS[key](np.random.default_rng(seed)) for seed in range(2))


def test_every_check_has_a_fault_to_find():
    assert {code for code, _ in DETECTIONS} == set(all_checks())
