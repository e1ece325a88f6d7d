"""How often the verdict and the intervals are right, where the truth is known."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from tests.benchmarks import tables
from tests.benchmarks.checks import results_of
from tests.benchmarks.tables import LeastSquaresOn
from tests.support import contest

NAMES = [f"x{number}" for number in range(10)]
# Two normal classes this far either side of zero follow a logistic model, and can be told apart
# about 80% and 99% of the time.
SEPARATIONS = {80: 0.87, 99: 2.4}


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


def model_recommended_on_noise(generator, target, rows=100, **options):
    frame = table(generator.normal(size=(rows, 5)), target(generator, rows))
    return contest(frame, **options).comparison.recommended != "baseline"


def rare_noise(generator, rows):
    return generator.permutation(np.arange(rows) < 0.04 * rows)


def rare_signal(generator):
    """6% of rows are positive, and the true risks have a ROC AUC of about 0.7."""
    x = generator.normal(size=(1500, 10))
    y = generator.random(1500) < special.expit(x.sum(axis=1) / 4 - 3)
    return contest(table(x, y), models=["logistic"]).comparison.recommended != "baseline"


def called_poor(generator):
    frame, options = tables.supplied_risks(generator)
    return results_of(frame, {"predictions": options["predictions"]}).verdict.outcome != "use"


def walk_endorsed(generator, make=tables.random_walks):
    return results_of(*make(generator)).verdict.is_endorsed


def covers(found, model, metric, truth):
    score = found.held_out(model).estimates[metric].score
    return score.low <= truth <= score.high


def predicted(found, model, x):
    """By the model that was fitted to the whole sample."""
    return found.fits[model].final.model.predict(pd.DataFrame(x, columns=NAMES[: x.shape[1]]))


def rmse_covered(generator, rows, errors=np.random.Generator.standard_normal, groups=None):
    """The truth is the error, on new rows, of the model fitted to the whole sample.

    With groups, half of the errors' variance is the group's own.
    """
    x, slopes = generator.normal(size=(rows, 5)), np.full(5, 0.5)
    frame, options = table(x, errors(generator, rows)), {}
    if groups:
        frame["group"], options = np.arange(rows) % groups, {"group": "group"}
        frame["y"] = (frame.y + generator.normal(size=groups)[frame.group]) / np.sqrt(2)
    found = contest(frame.assign(y=frame.y + x @ slopes), models=["ols"], **options)
    intercept, *ends = predicted(found, "ols", np.eye(6, 5, -1))
    misses = np.array(ends) - intercept - slopes
    return covers(found, "ols", "rmse", np.sqrt(1 + misses @ misses + intercept**2))


def supplied_rmse_covered(generator, rows, errors=np.random.Generator.standard_normal, groups=None):
    p = 3 * generator.normal(size=rows)
    frame, options = pd.DataFrame({"p": p, "y": errors(generator, rows)}), {}
    if groups:
        frame["group"], options = np.arange(rows) % groups, {"group": "group"}
        frame["y"] = (frame.y + generator.normal(size=groups)[frame.group]) / np.sqrt(2)
    found = contest(frame.assign(y=frame.y + p), predictions=["p"], **options)
    return covers(found, "p", "rmse", 1)


def ratio_covered(generator, metric):
    """True risks of an event in 2% of rows, for which both ratios are 1."""
    frame = tables.supplied_risks(generator, 3000)[0][["y", "p"]]
    return covers(contest(frame, predictions=["p"], extra_metrics=[metric]), "p", metric, 1)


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


def brier_covered(generator):
    """With stratified folds, and an event in about 6% of rows."""

    def draw(count):
        x = generator.normal(size=(count, 3))
        return x, special.expit(x[:, 0] - 3.2)

    x, chances = draw(500)
    found = contest(table(x, (generator.random(500) < chances) * 1), models=["logistic"])
    x, chances = draw(50_000)
    model = found.fits["logistic"].final.model
    risks = model.predict_proba(pd.DataFrame(x, columns=NAMES[:3]))[:, 1]
    truth = np.mean(chances * (1 - chances) + (risks - chances) ** 2)
    return covers(found, "logistic", "brier", truth)


class Experiment(NamedTuple):
    trial: Callable
    # The range that its rate must lie in.
    least: float = 0
    most: float = 1
    # A costly one runs this many times fewer trials.
    cost: int = 1


def on_noise(target, **options):
    return Experiment(partial(model_recommended_on_noise, target=target, **options), 0, 0.05, 4)


HARD_CASES = {
    "8 groups": {"rows": 160, "groups": 8},
    "lognormal errors on 100 rows": {"rows": 100, "errors": tables.lognormal_errors},
}
EXPERIMENTS = {
    "A winner between two equal models": Experiment(false_winner, most=0.05),
    "The better of two models is found": Experiment(better_model_found, 0.7),
    "A winner between equal supplied predictions": Experiment(
        false_winner_among_supplied, most=0.06
    ),
    "A model recommended on noise, regression": on_noise(np.random.Generator.standard_normal),
    "A model recommended on noise, classes": on_noise(lambda g, rows: g.random(rows) < 0.5),
    "A model recommended on noise, 4% events": on_noise(rare_noise, rows=600),
    "A weak signal in 6% events is found": Experiment(rare_signal, 0.8, cost=4),
    "True risks of 2% events are called poor": Experiment(called_poor, most=0.05, cost=4),
    "A random walk is endorsed, least squares": Experiment(walk_endorsed, most=0.05, cost=4),
    "A random walk is endorsed, with --time": Experiment(
        partial(walk_endorsed, make=tables.walks_in_time), 0, 0.05, 4
    ),
    "A random walk is endorsed, default models": Experiment(
        partial(walk_endorsed, make=tables.with_default_models(tables.random_walks)), 0, 0.05, 10
    ),
    **{
        f"RMSE covered, {rows} rows": Experiment(partial(rmse_covered, rows=rows), 0.92)
        for rows in (100, 1000)
    },
    **{
        f"{whose} covered, {case}": Experiment(partial(trial, **shape), 0.89)
        for whose, trial in (("RMSE", rmse_covered), ("Supplied RMSE", supplied_rmse_covered))
        for case, shape in HARD_CASES.items()
    },
    **{
        f"Accuracy near {level}% covered, {rows} rows": Experiment(
            partial(accuracy_covered, rows=rows, level=level), 0.92
        )
        for level in SEPARATIONS
        for rows in (100, 1000)
    },
    "Brier score covered, 6% events": Experiment(brier_covered, 0.92),
    **{
        f"`{metric}` covered, 2% events": Experiment(partial(ratio_covered, metric=metric), 0.92)
        for metric in ("observed_expected", "calibration_slope")
    },
}
