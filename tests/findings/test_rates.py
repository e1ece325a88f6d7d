"""Rates that are quick enough to measure here. `make simulate` measures the others."""

import numpy as np
import pytest

from mkreport.evaluation.scoring import estimate, scored_once
from mkreport.metrics import METRICS
from mkreport.plan.validation import Validation
from mkreport.sections.checks import all_checks
from mkreport.tasks.task import Predictions
from tests.benchmarks.checks import DETECTIONS
from tests.support import task_of


@pytest.mark.parametrize(("skew", "least"), [(0, 0.92), (0.75, 0.89)])
def test_the_interval_of_an_average_error_covers_the_truth(skew, least):
    """In 400 trials, a true rate of 95% falls under 92% about once in two hundred."""
    generator, rows = np.random.default_rng(0), 100
    sample = scored_once(Validation(rows=rows), np.arange(rows))
    truth, covered = np.exp(skew**2 / 2), 0  # the mean square of a normal times that lognormal
    for _ in range(400):
        errors = generator.normal(size=rows) * generator.lognormal(0, skew / 2, rows)
        score = estimate(METRICS["mse"], [Predictions(task_of(), errors, 0 * errors)], sample).score
        covered += score.low <= truth <= score.high
    assert covered >= least * 400


@pytest.mark.parametrize("key", DETECTIONS, ids=", ".join)
def test_faults_are_found(key):
    assert any(DETECTIONS[key](np.random.default_rng(seed)) for seed in range(2))


def test_every_check_has_a_fault_to_find():
    assert {code for code, _ in DETECTIONS} == set(all_checks())
