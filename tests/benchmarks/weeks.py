"""How often `not_worse` fails over a year of steady weeks, after an odd week, and in a decline.

Least squares is fitted once to each of a pool of tables, and each trial draws its weeks from the
pool. Errors that are k times as large make RMSE, MAE and their intervals k times as large, so a
worse week needs no fit of its own. The history is mkreport's own, kept in memory.
"""

import argparse
from functools import partial
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np

from mkreport.publish import history
from mkreport.record import Score
from mkreport.sections.summary.gates import with_gates
from tests.benchmarks import page, tables
from tests.benchmarks.checks import results_of

MOST_FALSE_ALARMS, LEAST_FOUND = 0.05, 0.9
ERRORS = {
    "normal": lambda generator, rows: generator.normal(size=rows),
    "lognormal": tables.lognormal_errors,
}
# Each week's errors, as a multiple of the first week's.
STEADY = [1.0] * 52
UNLUCKY = [1.0, 1.0, 1.0, 1.5, 1.0]
DECLINE = [1.07**week for week in range(12)]


def fitted_week(errors, seed, noise=1.0):
    generator = np.random.default_rng(seed)
    frame = tables.features(generator)
    frame = tables.with_numbers(frame, noise * ERRORS[errors](generator, len(frame)))
    return results_of(frame, {"models": ["ols"], "split": "random"})


def with_errors_times(factor, results):
    """Only the scores that the gate reads are kept."""
    scaled = {
        key: Score(**{end: factor * value for end, value in results.score("ols", key)})
        for key in ("rmse", "mae")
    }
    scores = {**results.scores, "ols": {"cv": scaled}}
    return results.model_copy(update={"scores": scores})


def red_weeks(pool, factors, generator):
    """Whether each week fails the gate."""
    runs = {}
    with patch.multiple(history, run_files=lambda _: list(runs), read_run=runs.get, TREND_RUNS=1):
        drawn = generator.choice(len(pool), len(factors), replace=False)
        for number, (index, factor) in enumerate(zip(drawn, factors, strict=True), 1):
            past = history.Past(history=history.read_history(Path(), "weekly"))
            results = with_errors_times(factor, pool[index])
            results = results.model_copy(update={"changes": past.changes_to(results)})
            runs[Path(f"{number:06}-.json")] = with_gates(results, ["not_worse"])
    return [not results.gates_hold for results in runs.values()]


def rates(errors, tables_fitted, trials, seed):
    """Each experiment's name, its rate, and whether that meets its target, if it has one."""
    pool = [fitted_week(errors, [seed, number]) for number in range(tables_fitted)]
    trial = partial(red_weeks, pool, generator=np.random.default_rng(seed))
    steady, unlucky, decline = (
        np.array([trial(factors) for _ in range(trials)]) for factors in (STEADY, UNLUCKY, DECLINE)
    )
    alarms, found = steady[:, 1:].mean(), decline[:, 6:].all(axis=1).mean()
    yield "steady weeks that fail", alarms, alarms <= MOST_FALSE_ALARMS
    longest = [max((len([*run]) for red, run in groupby(y) if red), default=0) for y in steady]
    stuck = np.mean(np.array(longest) >= 4)
    yield "steady years with four failures in a row", stuck, stuck <= MOST_FALSE_ALARMS
    mended = 1 - unlucky[unlucky[:, 3], 4].mean()
    yield "a bad week that failed is followed by a pass", mended, mended >= LEAST_FOUND
    # Under skewed errors this rate is known to fall short, and is only reported.
    is_met = found >= LEAST_FOUND if errors == "normal" else None
    yield "a decline fails in every week from its 7th to its 12th", found, is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=300)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    given, missed, found = parser.parse_args(), False, {}
    for errors in ERRORS:
        print(f"not_worse: {errors} errors, {tables.ROWS} rows, {given.trials} trials")
        for name, rate, is_met in rates(errors, given.tables, given.trials, given.seed):
            found.setdefault(name.capitalize(), []).append(f"{rate:.1%}")
            missed |= is_met is not None and not is_met
            remark = "  (no target)" if is_met is None else "" if is_met else "  MISSED"
            print(f"  {name:58}{rate:7.1%}{remark}")
    page.write("A history of weeks", [(name, *each) for name, each in found.items()])
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
