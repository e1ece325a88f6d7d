"""How often the 95% intervals of the net gain hold: that of the tested rows, and a new list's.

Each trial goes through the product's own reading, splitting and fitting. For the tested rows, the
truth is what the final model would gain, on average, on a list as long. For a new list, it is what
that very list earns.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from mkreport.analysis import compute
from mkreport.evaluation.evaluate import compare_models
from mkreport.evaluation.workers import local_workers
from mkreport.predict.listing import Listing
from mkreport.predict.new_table import NewTable
from mkreport.progress import Progress
from mkreport.reading.formats.values import table_of
from mkreport.results.data import Reading
from mkreport.sections.decision.compute import decision_of
from tests.benchmarks import page
from tests.support import job_of, planned, read

COST, BENEFIT = 15, 90
WEIGHTS = {"a": 1.0, "b": -0.6, "c": 0.3}
NEW_ROWS = 50_000
LEAST_COVERAGE, LEAST_FOR_LISTS = 0.92, 0.9
LISTS_PER_FIT = 10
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
# The same, and then the new list's rows and how far its strongest column has shifted.
LISTS = {
    "no capacity": (1_000, -1, None, {}, 1_000, 0),
    "capacity, a short list": (2_000, -1, 100, {}, 300, 0),
    "capacity, a long list": (500, -1, 500, {}, 10_000, 0),
    "200 rows to learn from": (200, -1, "10%", {}, 2_000, 0),
    "3% positive": (2_000, -4, None, {}, 2_000, 0),
    "a safer list": (1_000, -1, 200, {}, 1_000, -0.7),
    "boosting": (1_000, -1, "10%", {"models": ["boosting"], "folds": 3}, 3_000, 0),
    "a tree": (1_000, -1, "10%", {"models": ["tree"], "folds": 3}, 3_000, 0),
    "holdout of 30%": (1_000, -1, "10%", {"holdout": 0.3}, 1_000, 0),
    "20 groups, and 20 new ones": (1_000, -1, "10%", {"group": "unit"}, 1_000, 0),
    "20 periods, and the next": (1_000, -1, None, {"time": "unit"}, 500, 0),
}


def draw(generator, rows, base, units, shift=0):
    """The table, and each row's true risk. A unit's rows share a risk that no column shows."""
    frame = pd.DataFrame({name: generator.normal(size=rows) for name in WEIGHTS})
    frame["a"] += shift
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


def earnings(seed, rows, base, capacity, options, length, shift):
    """For each of some new lists under one fit, whether its interval holds what it earns."""
    generator, has_units = np.random.default_rng(seed), "unit" in options.values()
    frame, risk = draw(generator, rows, base, 20 * has_units)
    frame["y"] = np.where(generator.random(rows) < risk, "yes", "no")
    decision = {"cost": COST, "benefit": BENEFIT, "capacity": capacity}
    options = {"models": ["logistic"], "repeats": 1, "decision": decision, **options}
    model, held = compute(job_of(frame, **options), jobs=1).examined.fitted, []
    for _ in range(LISTS_PER_FIT):
        units = 1 if "time" in options else 20 * has_units
        new, risk = draw(generator, length, base, units, shift)
        table = NewTable(table_of(new, Reading(format="frame")))
        listing = Listing.of(model, table, Progress(), 1)
        flags, net = listing.predicted.flags, listing.record().expected_net
        earned = np.sum(flags * ((generator.random(length) < risk) * BENEFIT - COST))
        held.append(net.low <= earned <= net.high)
    return held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--fits", type=int, default=100, help="for each kind of new list")
    given, missed, tested, listed = parser.parse_args(), False, [], []
    warnings.simplefilter("ignore")
    with local_workers(1):
        for name, case in CASES.items():
            covered = sum(covers(seed, *case) for seed in range(given.trials))
            tested.append(covered / given.trials)
            missed |= covered < LEAST_COVERAGE * given.trials
            print(f"{name:40}{covered:4} of {given.trials}", flush=True)
        for name, case in LISTS.items():
            held = np.ravel([earnings(seed, *case) for seed in range(given.fits)])
            listed.append(held.mean())
            missed |= held.mean() < LEAST_FOR_LISTS
            print(f"new list: {name:30}{held.sum():4} of {len(held)}", flush=True)
    page.write("Net gain", [("Tested rows", page.span(tested)), ("A new list", page.span(listed))])
    raise SystemExit(bool(missed))


if __name__ == "__main__":
    main()
