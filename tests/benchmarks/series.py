"""Series whose truth is known: who is recommended, and whether the claims hold later on."""

import argparse
import sys
import warnings

import numpy as np
import pandas as pd

import mkreport
from mkreport.catalog import BASELINES
from mkreport.evaluation.workers import local_workers
from tests.benchmarks import page
from tests.support import contest

MODELS = ["ols", "ridge", "tree"]
# The units, the periods, and how far ahead.
WALKS = ((1, 200, 1), (10, 60, 1), (10, 60, 6), (50, 30, 3))
MOST_FALSE, LEAST_FOUND = 0.05, 0.9


def panel(values, start="2015-01-01", step="MS", **columns):
    """A table of these arrays, which have a line for each unit."""
    units, periods = values.shape
    dates = pd.date_range(start, periods=periods, freq=step).strftime("%Y-%m-%d")
    frame = {
        "unit": np.repeat([f"u{n}" for n in range(units)], periods),
        "date": np.tile(dates, units),
    }
    return pd.DataFrame(
        frame | {k: v.ravel().round(4) for k, v in {**columns, "y": values}.items()}
    )


def walks(generator, units=10, periods=60, **calendar):
    steps, noise = generator.normal(size=(2, units, periods))
    return panel(100 + steps.cumsum(axis=1), x=noise, **calendar)


def seasonal(generator, units=10, periods=60):
    """A level that wanders, a yearly wave, and a column that matters."""
    steps, x, noise = generator.normal(size=(3, units, periods))
    level = generator.normal(100, 20, (units, 1)) + 0.3 * steps.cumsum(axis=1)
    return panel(level + 5 * np.sin(np.arange(periods) * np.pi / 6) + 2 * x + noise, x=x)


def recommends_a_model(frame, ahead, models):
    options = {"series": "unit"} if frame.unit.nunique() > 1 else {}
    found = contest(frame, time="date", ahead=ahead, keep=["x"], models=models, **options)
    return found.comparison.recommended not in BASELINES


def later_on(generator, models, ahead=3):
    """The claimed error, the error in the periods after the table, and the ranges' coverage."""
    frame = seasonal(generator, 20, 60 + ahead)
    is_past = frame.groupby("unit").cumcount() < 60
    new = frame[~is_past]
    options = {"ahead": ahead, "keep": ["x"], "models": models, "jobs": 1}
    report = mkreport.analyze(frame[is_past], target="y", **options)
    found, results = report.predict(new.drop(columns="y")), report.results
    claimed = results.score(results.examined, "mae").value
    return (
        claimed,
        (found.predicted - new.y).abs().mean(),
        new.y.between(found.low, found.high).mean(),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--all-models", action="store_true", help=f"and not only {MODELS}")
    arguments = parser.parse_args()
    trials, models = arguments.trials, [] if arguments.all_models else MODELS
    holds, on_walks = [], []

    def seeded(share=1):
        return map(np.random.default_rng, range(max(trials // share, 1)))

    for units, periods, ahead in WALKS:
        rate = np.mean(
            [recommends_a_model(walks(g, units, periods), ahead, models) for g in seeded()]
        )
        print(
            f"{units} random walks of {periods}, {ahead} ahead: a model in {rate:.1%}", flush=True
        )
        on_walks.append(rate)
        holds.append(rate <= MOST_FALSE)
    rate = np.mean([recommends_a_model(seasonal(g), 3, models) for g in seeded(4)])
    print(f"seasonal series with a driver: a model in {rate:.1%}")
    claimed, error, covered = np.mean([later_on(g, models) for g in seeded(4)], axis=0)
    print(f"claimed error {claimed:.2f}, later error {error:.2f}, ranges hold {covered:.1%}")
    holds += [rate >= LEAST_FOUND, claimed >= 0.8 * error, 0.85 <= covered <= 0.95]
    page.write(
        "Series",
        [
            ("A model is recommended on random walks", page.span(on_walks)),
            ("The same, with a season and a driver", f"{rate:.1%}"),
            ("Claimed error; later error", f"{claimed:.2f}; {error:.2f}"),
            ("90% ranges hold", f"{covered:.1%}"),
        ],
    )
    sys.exit(not all(holds))


if __name__ == "__main__":
    with warnings.catch_warnings(), local_workers(1):
        warnings.simplefilter("ignore")
        main()
