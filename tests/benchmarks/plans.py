"""Whether the plan makes the claimed error honest on faulty tables, and leaves clean ones alone.

`make simulate` runs this, and it writes its table in docs/simulation.md. Tables vary in size, in
width, in the strength of the fault and in the kind of target.
"""

import argparse
import sys
import warnings
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import mkreport
from mkreport.evaluation.workers import local_workers
from tests.benchmarks import page
from tests.support import planned

LEAST_HONEST, MOST_FALSE_ACTIONS = 0.9, 0.05
# The claimed error must be this share of the true one.
HONEST_SHARE = 0.8
FRESH = 1_500


class World:
    """One relation between some columns and a target, from which rows are drawn."""

    def __init__(self, generator, classes=None):
        self.generator = generator
        self.rows = int(np.exp(generator.uniform(np.log(200), np.log(1_200))))
        self.slopes = generator.normal(size=generator.integers(3, 9))
        self.slopes *= generator.uniform(0.7, 2) / np.linalg.norm(self.slopes)
        self.has_classes = generator.random() < 0.4 if classes is None else classes
        self.is_skewed = generator.random() < 0.3
        self.cut = generator.uniform(0, 1.2)

    def draw(self, rows, shift=0.0, centres=0.0, spread=1.0):
        """`shift` is added to the target, and `centres` to the columns."""
        x = centres + spread * self.generator.normal(size=(rows, len(self.slopes)))
        y = x @ self.slopes + 0.4 * np.tanh(x[:, 0] * x[:, 1]) + shift
        y += self.generator.normal(size=rows)
        if self.has_classes:
            y = np.where(y > self.cut, "yes", "no")
        elif self.is_skewed:
            y = np.exp(y / 6)
        return pd.DataFrame(x.round(3)).add_prefix("x").assign(y=y)

    def in_units(self, units, size, strength):
        """Rows of one unit are alike, in their columns and in what the columns do not explain."""
        centres = self.generator.normal(size=(units, len(self.slopes))).repeat(size, axis=0)
        shift = strength * self.generator.normal(size=units).repeat(size)
        return self.draw(units * size, shift, centres, 0.2)

    def shuffled(self, frame):
        return frame.iloc[self.generator.permutation(len(frame))].reset_index(drop=True)


def days(rows, start="2020-01-01"):
    return pd.date_range(start, periods=rows).strftime("%Y-%m-%d")


# Each faulty kind gives a table, fresh rows, and options.
def copies(world):
    distinct = world.draw(world.rows // 2)
    taken = world.generator.integers(
        len(distinct), size=world.generator.integers(1, 4) * len(distinct)
    )
    frame = world.shuffled(pd.concat([distinct, distinct.iloc[taken]]))
    return frame.assign(record_id=np.arange(len(frame))), world.draw(FRESH), {}


def batches(world):
    units, strength = world.generator.integers(30, 90), world.generator.uniform(0.7, 2)
    size = max(world.rows // units, 4)
    frame = world.in_units(units, size, strength)
    return frame, world.in_units(FRESH, 1, strength), {}, np.arange(units).repeat(size)


def repeated_ids(world):
    frame, fresh, options, units = batches(world)
    return world.shuffled(frame.assign(patient_id=1_000 + 7 * units)), fresh, options


def drift(world):
    """The level wanders, and a column that wanders too tells roughly when a row is from."""
    rows, generator = world.rows + world.rows // 6, world.generator
    memory = 1 - generator.uniform(6, 20) / rows
    level = lfilter([np.sqrt(1 - memory**2)], [1, -memory], generator.normal(size=rows))
    frame = world.draw(rows, generator.uniform(0.7, 1.5) * level)
    frame = frame.assign(rate=generator.normal(size=rows).cumsum().round(2), date=days(rows))
    return world.shuffled(frame[: world.rows]), frame[world.rows :], {}


def leaking(world):
    """New rows do not have the column yet."""
    frame, fresh, generator = world.draw(world.rows), world.draw(FRESH), world.generator
    if world.has_classes and generator.random() < 0.5:
        is_filled = (frame.y == "yes") & (generator.random(len(frame)) < generator.uniform(0.4, 1))
        leaks = {"reason": pd.Series(generator.choice(["a", "b"], len(frame))).where(is_filled)}
    elif world.has_classes:
        leaks = {"refund": (frame.y == "yes") * generator.uniform(5, 50, len(frame)).round(2)}
    elif generator.random() < 0.5:
        leaks = {"total": frame.y * 1.2 + frame.y.std() * 0.02 * generator.normal(size=len(frame))}
    else:
        part = frame.y.std() * generator.normal(size=len(frame))
        leaks = {"part": part, "rest": frame.y - part}
    return frame.assign(**leaks), fresh.assign(**dict.fromkeys(leaks, np.nan)), {}


def coded(world):
    share, code = world.generator.uniform(0.005, 0.1), world.generator.choice([-999, 9999, -99])
    frame, fresh = (
        rows.assign(x0=rows.x0.mask(np.arange(len(rows)) % round(1 / share) == 0, code))
        for rows in (world.draw(world.rows), world.draw(FRESH))
    )
    return world.shuffled(frame), fresh, {}


def shared(world):
    frame = world.draw(world.rows)
    repeated = frame[: int(world.rows * world.generator.uniform(0.2, 0.9))]
    return frame, world.draw(FRESH), {"test": pd.concat([repeated, world.draw(150)])}


FAULTS = {
    "copies_kept_together": copies,
    "grouped": repeated_ids,
    "blocked": lambda world: batches(world)[:3],
    "time_ordered": drift,
    "leak_left_out": leaking,
    "code_as_missing": coded,
    "shared_rows_left_out": shared,
}


def by_category(world):
    levels = world.generator.choice([3, 10, 40])
    level = world.generator.integers(levels, size=world.rows)
    frame = world.draw(world.rows, 2 * world.generator.normal(size=levels)[level])
    return frame.assign(shop=[f"shop {n}" for n in level]).sort_values("shop", kind="stable")


def coarse(world):
    """Answers on short scales, of which many rows have the same."""
    frame = world.draw(world.rows * 2, centres=world.generator.normal(size=(world.rows * 2, 1)))
    answers = frame.filter(like="x").clip(-1, 1).round().astype(int)
    return answers.assign(y=frame.y if world.has_classes else frame.y.rank(pct=True).round(1) * 5)


def born(world):
    """Age matters, and only the date of birth gives it."""
    age = world.generator.integers(7_000, 30_000, world.rows)
    frame = world.draw(world.rows, (age - 18_000) / 5_000)
    return frame.assign(birth_date=days(30_001, "1940-01-01")[30_000 - age])


def measurements(world):
    """Whole numbers that repeat, true zeros, prices that end in 9, and a strong honest column."""
    rows, generator = world.rows, world.generator
    area = generator.integers(15, 60, rows) * 10 * (generator.random(rows) < 0.9)
    frame = world.draw(rows, (area - 340) / 80)
    prices = generator.choice([19, 29, 49, 99, 199, 999], rows, p=[0.3, 0.3, 0.2, 0.1, 0.08, 0.02])
    spent = generator.lognormal(4, 1.2, rows).round() * (generator.random(rows) < 0.7)
    return frame.assign(area=area, price=prices, spent=spent, years_in_school=area % 17)


CLEAN = {
    "plain": lambda world: world.draw(world.rows),
    "sorted by the target": lambda world: world.draw(world.rows).sort_values("y", kind="stable"),
    "sorted by a number": lambda world: world.draw(world.rows).sort_values("x0"),
    "sorted by a category": by_category,
    "coarse columns": coarse,
    "steady, with dates": lambda world: world.draw(world.rows).assign(date=days(world.rows)),
    "birth dates": born,
    "counts, zeros and prices": measurements,
}


def faulty_trial(code, seed):
    """Whether the plan took the action, and whether the claimed error was honest."""
    world = World(np.random.default_rng(seed))
    frame, fresh, options = FAULTS[code](world)
    # Boosting learns related rows by heart, so it is what a naive test would recommend.
    models = {"linear": "logistic" if world.has_classes else "ols", "boosting": "boosting"}
    with (
        patch("mkreport.sections.drivers.compute.drivers_of", return_value=None),
        patch("mkreport.pipeline.without_actions", return_value=None),
    ):
        report = mkreport.analyze(frame, target="y", models=models, repeats=1, jobs=1, **options)
    results, new = report.results, fresh.drop(columns="y")
    if world.has_classes:
        errors = (fresh.y == "yes") - report.model.predict_proba(new)[:, 1]
        claimed = np.sqrt(results.score(results.examined, "brier").value)
    else:
        errors = fresh.y - report.model.predict(new)
        claimed = results.score(results.examined, "rmse").value
    acted = any(action.code == code for action in results.plan.actions)
    # A withheld verdict claims nothing.
    return acted, results.verdict.is_withheld or claimed >= HONEST_SHARE * np.mean(errors**2) ** 0.5


def clean_trial(kind, seed):
    """Whether the plan took any action, even one that leaves the score as it is."""
    return bool(planned(CLEAN[kind](World(np.random.default_rng(seed)))).record.actions)


def outcomes(trial, kind, seeds):
    with warnings.catch_warnings(), local_workers(1):
        warnings.simplefilter("ignore")
        return np.array([trial(kind, seed) for seed in seeds])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", default="", help="run the kinds whose name holds this")
    given = parser.parse_args()
    seeds, missed = range(given.first_seed, given.first_seed + given.trials), False
    kinds = [(faulty_trial, kind) for kind in FAULTS] + [(clean_trial, kind) for kind in CLEAN]
    kinds = [(trial, kind) for trial, kind in kinds if given.only in f"{trial.__name__} {kind}"]
    found = joblib.Parallel(given.jobs)(joblib.delayed(outcomes)(*kind, seeds) for kind in kinds)
    lines, most_false = [], 0
    for (trial, kind), rows in zip(kinds, found, strict=True):
        if trial is faulty_trial:
            acts, honest = rows.sum(axis=0)
            print(f"{kind}: acts in {acts}, honest in {honest} of {given.trials}")
            lines.append((f"`{kind}`", str(acts), str(honest)))
            missed |= rows[:, 1].mean() < LEAST_HONEST
        else:
            print(f"clean, {kind}: acts in {rows.sum()} of {given.trials}")
            most_false = max(most_false, rows.sum())
            missed |= rows.mean() > MOST_FALSE_ACTIONS
    page.write("The plan", [*lines, ("None, the worst kind", str(most_false), "")])
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
