"""How often `unequal_treatment` is raised where groups are alike, and where one is treated worse.

Each trial draws a model's held-out predictions and a protected column, and applies the rule.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from mkreport.reading.column import Column
from mkreport.sections.fairness.compute import fairness_of
from mkreport.tasks.task import Predictions
from tests.benchmarks import page
from tests.support import task_of

MOST_FALSE_ALARMS, LEAST_POWER = 0.05, 0.8
ROWS_PER_CLUSTER = 10
SHARES = {
    "two groups": [0.5, 0.5],
    "a tenth": [0.9, 0.1],
    "six groups": [0.4, 0.2, 0.15, 0.12, 0.11, 0.02],
    "twelve groups": [1 / 12] * 12,
}


def flags(generator, noise, fault, offset=-0.8, threshold=0.5):
    """The fault takes one from the second group's predicted log-odds."""
    log_odds = offset + 1.5 * noise()
    actual = generator.random(len(log_odds)) < expit(log_odds + 0.5 * noise())
    return Predictions(task_of(2), actual * 1, (expit(log_odds - fault) >= threshold) * 1)


def classes(generator, noise, fault):
    """The fault doubles the noise in the second group's predictions."""
    signal, cuts = noise(), [-0.6, 0.3, 1.2]
    predicted = signal + 0.5 * (1 + fault) * noise()
    return Predictions(task_of(4), np.searchsorted(cuts, signal), np.searchsorted(cuts, predicted))


def errors(generator, noise, fault, sigma=0.0, shift=0.0, stretch=0.0):
    drawn = np.exp(sigma * noise()) - np.exp(sigma**2 / 2) if sigma else noise()
    return Predictions(
        task_of(), drawn * (1 + stretch * fault) + shift * fault, np.zeros(len(drawn))
    )


TASKS = {
    "flags": flags,
    "rare flags": partial(flags, offset=-4.5, threshold=0.15),
    "four classes": classes,
    "normal errors": errors,
    "skewed errors": partial(errors, sigma=1.0),
}
FAULTS = {
    "log-odds lower by 1": flags,
    "twice the noise, four classes": classes,
    "errors shifted by half an SD": partial(errors, shift=0.5),
    "errors half as large again": partial(errors, stretch=0.5),
}


def is_raised(generator, task, shares, rows, is_faulty=False, is_clustered=False):
    """In clusters, rows share their group and half of their variance."""
    size = ROWS_PER_CLUSTER if is_clustered else 1

    def noise():
        shared = generator.normal(size=rows // size).repeat(size)
        return (shared + generator.normal(size=rows)) / np.sqrt(2) if is_clustered else shared

    codes = generator.choice(len(shares), rows // size, p=shares).repeat(size)
    column = Column("group", codes, tuple(map(str, range(len(shares)))))
    scored = task(generator, noise, (codes == 1) * float(is_faulty))
    clusters = np.arange(rows) // size if is_clustered else None
    (found,) = fairness_of([column], replace(scored, clusters=clusters))
    return any(found.is_large(gap) for gap in found.gaps)


def times_raised(task, shares, rows, trials, **options):
    generator = np.random.default_rng(0)
    return sum(is_raised(generator, task, shares, rows, **options) for _ in range(trials))


def run(trials):
    """Prints each rate, and returns whether all are within their limits."""
    holds, raised, tables, powers = True, 0, 0, []
    print(f"unequal_treatment: false alarms, by {', '.join(SHARES)}")
    steady = [(200, trials, False), (1_000, trials // 4, True), (100_000, trials // 20, False)]
    for rows, count, is_clustered in steady:
        for name, task in TASKS.items():
            alarms = [
                times_raised(task, shares, rows, count, is_clustered=is_clustered)
                for shares in SHARES.values()
            ]
            holds &= sum(alarms) <= MOST_FALSE_ALARMS * count * len(alarms)
            raised, tables = raised + sum(alarms), tables + count * len(alarms)
            kind = "rows in clusters" if is_clustered else "rows"
            print(f"  {name:16}{rows:>8,} {kind:17}{alarms} of {count} each")
    print("unequal_treatment: caught in one of two groups, at 1,000 rows")
    for name, task in FAULTS.items():
        found = times_raised(task, SHARES["two groups"], 1_000, trials, is_faulty=True)
        powers.append(found / trials)
        holds &= found >= LEAST_POWER * trials
        print(f"  {name:32}{found:4} of {trials}")
    page.write(
        "Protected groups",
        [
            ("Groups are alike", f"{raised:,} of {tables:,}"),
            ("One of two is treated worse, 1,000 rows", page.span(powers)),
        ],
    )
    return holds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    raise SystemExit(not run(parser.parse_args().trials))
