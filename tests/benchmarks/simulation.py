"""How often the verdict and the intervals are right, where the truth is known.

`make simulate` runs this. Every trial is seeded, and goes through the product's own reading,
splitting, fitting, scoring and comparison.
"""

import argparse
import sys
import warnings
from functools import partial

import joblib
import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, RegressorMixin

from mkreport.evaluation.workers import local_workers
from tests.support import contest

NAMES = [f"x{number}" for number in range(10)]
# Two normal classes this far either side of zero follow a logistic model, and can be told apart
# about 80% and 99% of the time.
SEPARATIONS = {80: 0.87, 99: 2.4}


class LeastSquaresOn(RegressorMixin, BaseEstimator):
    def __init__(self, first=0):
        self.first = first

    def _design(self, x):
        return np.column_stack([np.ones(len(x)), x[:, self.first : self.first + 5]])

    def fit(self, x, y):
        self.coefficients_ = np.linalg.lstsq(self._design(x), y)[0]
        return self

    def predict(self, x):
        return self._design(x) @ self.coefficients_


def table(x, y):
    return pd.DataFrame(x, columns=NAMES[: x.shape[1]]).assign(y=y)


def is_worse(comparison, model):
    return model != comparison.best and model not in comparison.tied


def two_models(generator, second_coefficient):
    x = generator.normal(size=(200, 10))
    y = x @ np.repeat([0.4, second_coefficient], 5) + generator.normal(size=200)
    models = {"first": LeastSquaresOn(0), "second": LeastSquaresOn(5)}
    return contest(table(x, y), models=models).comparison


def false_winner(generator):
    comparison = two_models(generator, 0.4)
    return is_worse(comparison, "first") or is_worse(comparison, "second")


def better_model_found(generator):
    comparison = two_models(generator, 0.25)
    return comparison.best == "first" and is_worse(comparison, "second")


def false_winner_among_supplied(generator):
    y, first, second = generator.normal(size=(3, 200))
    frame = pd.DataFrame({"y": y, "a": y + first / 2, "b": y + second / 2})
    comparison = contest(frame, predictions=["a", "b"]).comparison
    return is_worse(comparison, "a") or is_worse(comparison, "b")


def model_recommended_on_noise(generator, classes=False, **options):
    x, y = generator.normal(size=(100, 5)), generator.normal(size=100)
    frame = table(x, y > 0 if classes else y)
    return contest(frame, **options).comparison.recommended != "baseline"


def covers(found, model, metric, truth):
    score = found.assessed[model]["cv"].estimates[metric].score
    return score.low <= truth <= score.high


def predicted(found, model, x):
    """By the model that was fitted to the whole sample."""
    return found.fits[model].final.model.predict(pd.DataFrame(x, columns=NAMES[: x.shape[1]]))


def rmse_covered(generator, rows):
    """The truth is the error, on new rows, of the model fitted to the whole sample."""
    x, slopes = generator.normal(size=(rows, 5)), np.full(5, 0.5)
    found = contest(table(x, x @ slopes + generator.normal(size=rows)), models=["ols"])
    intercept, *ends = predicted(found, "ols", np.eye(6, 5, -1))
    fitted = np.array(ends) - intercept
    return covers(found, "ols", "rmse", np.sqrt(1 + ((fitted - slopes) ** 2).sum() + intercept**2))


def accuracy_covered(generator, rows, level):
    def draw(count):
        x = generator.normal(size=(count, 3))
        x[:, 0] += generator.choice([-1, 1], count) * SEPARATIONS[level]
        return x, special.expit(2 * SEPARATIONS[level] * x[:, 0])

    x, chances = draw(rows)
    found = contest(table(x, (generator.random(rows) < chances) * 1), models=["logistic"])
    x, chances = draw(100_000)
    truth = np.where(predicted(found, "logistic", x) == 1, chances, 1 - chances).mean()
    return covers(found, "logistic", "accuracy", truth)


# Each experiment's trial, and the range that its rate must lie in.
EXPERIMENTS = {
    "A winner between two equal models": (false_winner, 0, 0.05),
    "The better of two models is found": (better_model_found, 0.55, 1),
    "A winner between equal supplied predictions": (false_winner_among_supplied, 0, 0.06),
    "A model recommended on noise, regression": (model_recommended_on_noise, 0, 0.05),
    "A model recommended on noise, classes": (
        partial(model_recommended_on_noise, classes=True),
        0,
        0.05,
    ),
    **{
        f"RMSE covered, {rows} rows": (partial(rmse_covered, rows=rows), 0.92, 1)
        for rows in (100, 1000)
    },
    **{
        f"Accuracy near {level}% covered, {rows} rows": (
            partial(accuracy_covered, rows=rows, level=level),
            0.92,
            1,
        )
        for level in SEPARATIONS
        for rows in (100, 1000)
    },
}


def outcome(trial, seed):
    with warnings.catch_warnings(), local_workers(1):
        warnings.simplefilter("ignore")
        return bool(trial(np.random.default_rng(seed)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", default="", help="run the experiments whose name holds this")
    arguments = parser.parse_args()
    missed = False
    for name, (trial, least, most) in EXPERIMENTS.items():
        if arguments.only not in name:
            continue
        calls = (joblib.delayed(outcome)(trial, seed) for seed in range(arguments.trials))
        rate = np.mean(joblib.Parallel(arguments.jobs)(calls))
        met = least <= rate <= most
        missed |= not met
        target = f"at least {least:.0%}" if least else f"at most {most:.0%}"
        print(f"{'met   ' if met else 'MISSED'} {name}: {rate:.2%} ({target})", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
