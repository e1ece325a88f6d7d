"""How often the verdict, the intervals and the checks are right, where the truth is known.

`make simulate` runs this, and it writes two tables of docs/simulation.md. Every trial is seeded,
and goes through the product's own reading, splitting, fitting, scoring and comparison.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from contextlib import contextmanager
from itertools import chain

import joblib
import numpy as np

from mkreport.evaluation.workers import local_workers
from mkreport.sections.checks import all_checks
from tests.benchmarks import page
from tests.benchmarks.checks import (
    CLEAN,
    DETECTIONS,
    LEAST_FOUND,
    MOST_FALSE_ALARMS,
    clean_trials,
)
from tests.benchmarks.verdicts import EXPERIMENTS

TRIALS = {"verdicts": 400, "clean": 200, "faults": 100}
MISSED = "**missed**"


@contextmanager
def _quietly():
    with warnings.catch_warnings(), local_workers(1):
        warnings.simplefilter("ignore")
        yield


def outcomes_of(trial, trials):
    with _quietly():
        return [bool(trial(np.random.default_rng(seed))) for seed in range(trials)]


def false_alarms(kind, trials):
    """For each check that applies to a kind of clean table, whether it fired in each trial."""
    fired = defaultdict(list)
    with _quietly():
        for outcomes in clean_trials(kind, range(trials)):
            for code, raised in outcomes.items():
                fired[code].append(raised)
    return fired


def _count(outcomes, least=0, most=1):
    text = f"{sum(outcomes):,} of {len(outcomes):,}"
    return text if least <= np.mean(outcomes) <= most else f"{text}, {MISSED}"


def verdict_table(outcomes):
    for name, found in outcomes.items():
        _, least, most, _ = EXPERIMENTS[name]
        target = f"≥{least:.0%}" if least else f"≤{most:.0%}"
        remark = "" if least <= np.mean(found) <= most else f", {MISSED}"
        yield name, f"{np.mean(found):.1%}{remark}", target


def check_table(alarms, detections):
    """`alarms` are by the kind of table and then the check, and `detections` by check and fault."""
    yield from (("Check", "False alarms", "On the worst kind", "Faults found"), ("---",) * 4)
    for code in all_checks():
        kinds = {kind: fired[code] for kind, fired in alarms.items() if code in fired}
        faults = {fault: found for (own, fault), found in detections.items() if own == code}
        pooled, worst = list(chain(*kinds.values())), ""
        if any(pooled):
            kind = max(kinds, key=lambda kind: np.mean(kinds[kind]))
            worst = f"{kind}: {_count(kinds[kind], most=MOST_FALSE_ALARMS)}"
        if pooled or faults:
            found = "; ".join(f"{name}: {_count(faults[name], LEAST_FOUND)}" for name in faults)
            yield (
                f"`{code}`",
                _count(pooled, most=MOST_FALSE_ALARMS) if pooled else "",
                worst,
                found,
            )


def brief_check_table(alarms, detections):
    """The checks that never erred share a line, as do those that apply to no clean table."""
    faultless = {"None": [], "Not measured": []}
    for code in all_checks():
        pooled = [raised for fired in alarms.values() for raised in fired.get(code, ())]
        faults = [np.mean(found) for (own, _), found in detections.items() if own == code]
        if any(pooled) or min(faults, default=1) < 1:
            yield f"`{code}`", _count(pooled) if pooled else "Not measured", f"{min(faults):.0%}"
        elif faults:
            faultless["None" if pooled else "Not measured"].append(f"`{code}`")
    yield from ((", ".join(codes), alarms, "100%") for alarms, codes in faultless.items())


def markdown(table):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=TRIALS, action="append", help="default: all")
    parser.add_argument("--trials", type=int, help=f"default: {TRIALS}")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", default="", help="run the experiments whose name holds this")
    arguments = parser.parse_args()

    def run(part, function, experiments):
        """Each experiment is the function's first argument, and its cost."""
        if part not in (arguments.part or TRIALS):
            return {}
        trials = arguments.trials or TRIALS[part]
        calls = {
            name: joblib.delayed(function)(first, max(trials // cost, 1))
            for name, (first, cost) in experiments.items()
            if arguments.only in str(name)
        }
        return dict(
            zip(calls, joblib.Parallel(arguments.jobs, verbose=1)(calls.values()), strict=True)
        )

    verdicts = run("verdicts", outcomes_of, {n: (e.trial, e.cost) for n, e in EXPERIMENTS.items()})
    alarms = run("clean", false_alarms, {kind: (kind, c.cost) for kind, c in CLEAN.items()})
    detections = run("faults", outcomes_of, {key: (trial, 1) for key, trial in DETECTIONS.items()})
    text = f"{markdown(verdict_table(verdicts))}\n\n{markdown(check_table(alarms, detections))}"
    print(text)
    page.write("Verdicts and intervals", verdict_table(verdicts))
    page.write("Checks", brief_check_table(alarms, detections))
    sys.exit(MISSED in text)


if __name__ == "__main__":
    main()
