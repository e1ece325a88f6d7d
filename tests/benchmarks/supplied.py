"""The checks on supplied columns, and how often the intervals of Gini and KS hold the truth."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import mkreport
from mkreport.evaluation.scoring import estimate, scored_once
from mkreport.metrics import METRICS
from mkreport.plan.validation import Validation
from mkreport.tasks.task import Predictions
from tests.benchmarks import page
from tests.support import task_of

MOST_FALSE_ALARMS, LEAST_POWER, LEAST_COVERAGE = 0.05, 0.8, 0.92
ROWS = 200


def results_of(actual, predictions):
    frame = pd.DataFrame({"y": actual, "p": predictions})
    return mkreport.analyze(frame, target="y", predictions=["p"], jobs=1).results


def scores(generator, distance, rows=ROWS, share=0.3):
    """Each class is normal, and the positive one lies `distance` higher."""
    actual = generator.permutation(rows) < share * rows
    return actual * 1, 600 + 50 * (generator.normal(size=rows) + distance * actual)


def risks(generator, of_predicted_class=False, least=0.0):
    true = least + (1 - least) * expit(1.5 * generator.normal(size=ROWS) - 0.5)
    actual = (generator.random(ROWS) < true) * 1
    return actual, np.maximum(true, 1 - true) if of_predicted_class else true


def labels(generator, strangers):
    actual = generator.choice(["cat", "dog", "hen"], ROWS)
    guessed = np.where(generator.random(ROWS) < 0.3, generator.permutation(actual), actual)
    return actual, np.where(generator.random(ROWS) < strangers, "fox", guessed)


# For each check: the table that is nearest to its fault without having it, and one that has it.
CHECKS = {
    "score_reversed": (lambda g: scores(g, 0), lambda g: scores(g, -0.74)),
    "probability_of_predicted_class": (lambda g: risks(g, least=0.5), lambda g: risks(g, True)),
    "class_never_seen": (lambda g: labels(g, 0), lambda g: labels(g, 0.02)),
}
# Rows, the positive share, and the distance between the classes.
INTERVALS = ((100, 0.3, 1.0), (1_000, 0.3, 1.0), (1_000, 0.02, 1.0), (200, 0.3, 0.2), (200, 0.3, 3))


def times_raised(code, draw, trials):
    generator = np.random.default_rng(0)
    found = (results_of(*draw(generator)).findings for _ in range(trials))
    return sum(any(finding.code == code for finding in findings) for findings in found)


def times_covered(rows, share, distance, trials):
    generator = np.random.default_rng(0)
    truth = {"gini": 2 * ndtr(distance / np.sqrt(2)) - 1, "ks": 2 * ndtr(distance / 2) - 1}
    covered = dict.fromkeys(truth, 0)
    sample = scored_once(Validation(rows=rows), np.arange(rows))
    for _ in range(trials):
        actual, values = scores(generator, distance, rows, share)
        scored = Predictions(task_of(2), actual, actual, scores=values)
        for key, value in truth.items():
            score = estimate(METRICS[key], [scored], sample).score
            covered[key] += int(score.low <= value <= score.high)
    return covered


def run(trials):
    """Prints each rate, and returns whether all are within their limits."""
    holds, lines, least = True, [], {"gini": 1, "ks": 1}
    for code, draws in CHECKS.items():
        count = trials // 4  # each is a whole analysis
        alarms, found = (times_raised(code, draw, count) for draw in draws)
        holds &= alarms <= MOST_FALSE_ALARMS * count and found >= LEAST_POWER * count
        lines.append((f"`{code}`: false alarms; found", f"{alarms}; {found} of {count}"))
        print(f"{code}: {alarms} false alarms and {found} caught, of {count}")
    for rows, share, distance in INTERVALS:
        covered = times_covered(rows, share, distance, trials)
        least = {key: min(least[key], covered[key] / trials) for key in least}
        holds &= min(covered.values()) >= LEAST_COVERAGE * trials
        print(f"{rows:,} rows, {share:.0%} positive, {distance} SD apart: {covered} of {trials}")
    lines += [(f"`{key}` covered, at worst", f"{rate:.0%}") for key, rate in least.items()]
    page.write("Supplied columns", lines)
    return holds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    raise SystemExit(not run(parser.parse_args().trials))
