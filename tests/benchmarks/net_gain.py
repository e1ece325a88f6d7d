"""How often the net gain's 95% interval covers the truth.

Each trial goes through the product's own reading, splitting and fitting of a logistic model. The
truth is what the final model would gain, on average, on a new list as long as the one scored.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from mkreport.evaluation.evaluate import compare_models
from mkreport.evaluation.workers import local_workers
from mkreport.progress import Progress
from mkreport.sections.decision.compute import decision_of
from tests.support import job_of, planned, read

COST, BENEFIT = 15, 90
WEIGHTS = {"a": 1.0, "b": -0.6, "c": 0.3}
NEW_ROWS = 50_000
LEAST_COVERAGE = 0.92
# Rows, the log odds of a typical row, the capacity, and how the rows are split.
CASES = {
    "30% positive, 200 rows": (200, -1, None, {}),
    "30% positive, 1,000 rows": (1_000, -1, None, {}),
    "capacity of 10%": (1_000, -1, "10%", {}),
    "3% positive, 2,000 rows": (2_000, -4, None, {}),
    "holdout of 30%": (1_000, -1, "10%", {"holdout": 0.3}),
    "20 groups": (1_000, -1, None, {"group": "unit"}),
    "20 groups, capacity of 10%": (1_000, -1, "10%", {"group": "unit"}),
    "20 periods in time order": (1_000, -1, None, {"time": "unit"}),
}


def draw(generator, rows, base, units):
    """The table, and each row's true risk. A unit's rows share a risk that no column shows."""
    frame = pd.DataFrame({name: generator.normal(size=rows) for name in WEIGHTS})
    log_odds = base + frame.to_numpy() @ list(WEIGHTS.values())
    if units:
        frame["unit"] = np.arange(rows) * units // rows
        log_odds += generator.normal(0, 0.7, units)[frame["unit"]]
    return frame, expit(log_odds)


def covers(seed, rows, base, capacity, options):
    generator, has_units = np.random.default_rng(seed), "unit" in options.values()
    frame, risk = draw(generator, rows, base, 20 * has_units)
    frame["y"] = np.where(generator.random(rows) < risk, "yes", "no")
    decision = {"cost": COST, "benefit": BENEFIT, "capacity": capacity}
    options = {"models": ["logistic"], "repeats": 1, "decision": decision, **options}
    spec, dataset = job_of(frame, **options).spec, read(frame, **options)
    evaluation = compare_models(spec, planned(frame, **options), Progress())
    held_out = evaluation.held_out("logistic")
    order, scored = held_out.sample.rows[0], held_out.scored[0]
    net = decision_of(spec.decision, dataset.rule, "logistic", scored).net
    new, risk = draw(generator, NEW_ROWS, base, NEW_ROWS * has_units)
    flags = evaluation.fits["logistic"].final.model.predict(new[list(WEIGHTS)]) == "yes"
    truth = len(order) * np.mean(flags * (risk * BENEFIT - COST))
    return net.low <= truth <= net.high


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials, missed = parser.parse_args().trials, False
    warnings.simplefilter("ignore")
    with local_workers(1):
        for name, case in CASES.items():
            covered = sum(covers(seed, *case) for seed in range(trials))
            missed |= covered < LEAST_COVERAGE * trials
            print(f"{name:28}{covered:4} of {trials}", flush=True)
    raise SystemExit(bool(missed))


if __name__ == "__main__":
    main()
