"""For each check, random tables that have its fault."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

from tests.benchmarks import tables
from tests.benchmarks.tables import HOLDOUT, ROWS, SUPPLIED

OLS, LOGISTIC = {"models": ["ols"]}, {"models": ["logistic"]}
# For a check of the table itself, which the folds do not affect.
BRIEFLY = {"folds": 2, "repeats": 1}


def numbers(change, rows=ROWS, **options):
    """`change` takes the generator and a clean frame, and gives the faulty one."""
    return lambda generator: (change(generator, tables.normal(generator, rows)[0]), OLS | options)


def classes(change, rows=ROWS, **options):
    return lambda g: (change(g, tables.two_classes(g, rows)[0]), LOGISTIC | options)


def supplied(errors, **options):
    """The true mean as a prediction, and these errors about it."""

    def table(generator):
        frame = tables.features(generator)
        frame = tables.with_numbers(frame, errors(generator, frame))
        return frame.assign(p=20 + tables.signal(frame), t=frame.index), SUPPLIED | options

    return table


def risks(distort, **shape):
    return partial(tables.supplied_risks, distort=distort, **shape)


def unchanged(generator, frame):
    return frame


def some(generator, frame, share):
    return generator.random(len(frame)) < share


def noise(generator, frame):
    return generator.normal(size=len(frame))


def split_in_two(generator, frame):
    part = 3 * noise(generator, frame)
    return frame.assign(part=part, rest=frame.y - part)


def shuffled_walks(generator):
    frame, options = tables.random_walks(generator)
    return frame.assign(day=tables.days(len(frame))).sample(frac=1, random_state=generator), options


def changed_holdout(generator):
    frame, _ = tables.with_holdout(generator)
    return frame.assign(y=frame.y - frame.a * (frame.split == "test")), OLS | HOLDOUT


def moved_holdout(generator):
    frame, _ = tables.with_holdout(generator)
    frame = frame.drop(columns="split")
    return frame[:ROWS], OLS | BRIEFLY | {"test": frame[ROWS:].assign(b=lambda f: f.b + 1)}


def rival_on_holdout(generator):
    frame, _ = tables.with_holdout(generator)
    errors = np.where(frame.split == "test", 0.6, 1.5) * noise(generator, frame)
    return frame.assign(p=frame.y + errors), OLS | HOLDOUT | {"predictions": ["p"]}


def zeros_in_bmi(generator, frame):
    bmi = generator.lognormal(np.log(30), 0.2, len(frame)).round(1)
    return frame.assign(bmi=np.where(some(generator, frame, 0.05), 0, bmi))


def visits(name):
    """Thirty people, whose own level makes up three quarters of the target's variance."""

    def change(generator, frame):
        person = generator.integers(30, size=len(frame))
        return frame.assign(y=frame.y + 4.5 * generator.normal(size=30)[person], **{name: person})

    return numbers(change, **BRIEFLY)


def odds_doubled_in_west(risks, frame):
    return expit(logit(risks) + np.log(2) * (frame.region == "west"))


def ratings(generator, frame):
    return frame.assign(y=1 + np.searchsorted([18, 19.5, 21, 23], frame.y))


def separable(generator, frame):
    frame = frame[(frame.a + frame.b).abs() > 0.4]
    return frame.assign(y=np.where(frame.a + frame.b > 0, "yes", "no"))


def mostly_closer(generator):
    frame, _ = tables.normal(generator, 1000)
    spiky = frame.y + np.where(some(generator, frame, 0.1), 5, 0.1) * noise(generator, frame)
    frame = frame.assign(even=20 + tables.signal(frame), spiky=spiky)
    return frame, {"predictions": ["even", "spiky"]}


def region_under_another_name(generator, frame):
    return frame.assign(office=frame.region.mask(some(generator, frame, 0.02), "south") + " office")


def unknown_label(generator):
    frame, options = tables.supplied_labels(generator)
    return frame.assign(p=frame.p.mask(some(generator, frame, 0.05), "tram")), options


def unequal_errors(generator):
    frame, _ = tables.normal(generator, 1000)
    frame["sex"] = generator.choice(["f", "m"], len(frame))
    errors = noise(generator, frame) * np.where(frame.sex == "f", 1.5, 1)
    return frame.assign(p=frame.y + errors), {"predictions": ["p"], "protected": ["sex"]}


def equal_models(generator):
    frame, _ = tables.normal(generator)
    frame["y"] = frame.a + frame.b + noise(generator, frame)
    return frame, {"models": {"a": tables.LeastSquaresOn(0, 1), "b": tables.LeastSquaresOn(1, 1)}}


# By the code of the check, and then by what is wrong with the table.
def knowing_forest(generator):
    frame = tables.normal(generator)[0][["a", "b", "y"]]
    forest = RandomForestRegressor(10, random_state=0).fit(frame[["a", "b"]], frame.y)
    return frame, {"models": {"forest": FrozenEstimator(forest)}}


def doubled_rates(generator):
    x = generator.normal(size=1000)
    frame = pd.DataFrame({"p": 2 * np.exp(x / 2), "y": generator.poisson(np.exp(x / 2))})
    return frame, {"predictions": ["p"], "task": "count"}


def followed_up(generator, rows, by_entry):
    """Those who enter later are followed for less long or, if not `by_entry`, any rows are."""
    entry, other = generator.uniform(0, 10, (2, rows))
    life, watched = generator.exponential(8, rows), 10 - (entry if by_entry else other)
    frame = tables.features(generator, rows).assign(entry=entry, time=np.minimum(life, watched))
    return frame.assign(y=1 * (life <= watched)), {"duration": "time", "horizon": 5, **LOGISTIC}


def moved_list(generator):
    frame, new = (tables.normal(generator)[0] for _ in range(2))
    return frame, {"predict": new.drop(columns="y").assign(a=new.a + 1), **OLS, **BRIEFLY}


FAULTS = {
    "rates_off": {"supplied rates doubled": doubled_rates},
    "uneven_censoring": {
        "later entrants are followed less long": partial(followed_up, rows=400, by_entry=True)
    },
    "few_events": {"60 rows": partial(followed_up, rows=60, by_entry=False)},
    "new_rows_differ": {"the main column moves by 1 standard deviation": moved_list},
    "suspected_leakage": {
        "two columns add up to the target": numbers(split_in_two, **BRIEFLY),
        "a column has the class in 99% of rows": classes(
            lambda g, f: f.assign(hint=(f.y == "yes") ^ some(g, f, 0.01)), **BRIEFLY
        ),
    },
    "no_better_than_baseline": {"noise": numbers(lambda g, f: f.assign(y=noise(g, f)))},
    "no_better_than_last_value": {"unrelated random walks": tables.walks_in_time},
    "related_neighbours": {
        "unrelated random walks": tables.random_walks,
        "the same, shuffled and dated": shuffled_walks,
    },
    "rows_in_both_tables": {
        "half of the test rows are copies": partial(tables.two_tables, copied=0.5)
    },
    "holdout_disagrees": {"the main slope halves in the holdout": changed_holdout},
    "missing_value_code": {
        "-999 in 5% of rows": numbers(
            lambda g, f: f.assign(years=f.years.mask(some(g, f, 0.05), -999)), **BRIEFLY
        ),
        "a BMI of 0 in 5% of rows": numbers(zeros_in_bmi, **BRIEFLY),
    },
    "groups_ignored": {
        "30 people, numbered as subject": visits("subject"),
        "the same, as k": visits("k"),
    },
    "model_failed": {
        "an estimator that raises": numbers(
            unchanged, models={"ols": "ols", "svr": SVR(kernel="round")}, **BRIEFLY
        )
    },
    "not_converged": {
        "a solver held to 2 steps": classes(
            unchanged, models={"logistic": {"params": {"max_iter": 2}}}, **BRIEFLY
        )
    },
    "outscores_its_clone": {"a forest, scored on its training rows": knowing_forest},
    "holdout_differs": {"a column moves by 1 standard deviation": moved_holdout},
    "systematic_bias": {
        "off by 0.4 standard deviations": supplied(lambda g, f: 0.4 + noise(g, f)),
        "off by 1 in time order": supplied(
            lambda g, f: 1 + tables.lingering(g, len(f), 0.7), time="t"
        ),
    },
    "poor_calibration": {
        "rare risks halved": risks(lambda p, f: p / 2),
        "rare risks doubled": risks(lambda p, f: p * 2),
        "log odds doubled": risks(lambda p, f: expit(2 * logit(p)), rows=500, base=-0.3),
    },
    "weak_segment": {
        "errors doubled in a region": supplied(
            lambda g, f: noise(g, f) * (1 + f.region.eq("west"))
        ),
        "odds doubled in a region": risks(odds_doubled_in_west, rows=1000, base=-0.3),
    },
    "concentrated_errors": {
        "three rows off by 10 standard deviations": supplied(
            lambda g, f: noise(g, f) + 10 * (f.index < 3)
        )
    },
    "few_rows": {"60 rows": numbers(unchanged, rows=60, **BRIEFLY)},
    "imbalance": {
        "10% positive": classes(lambda g, f: tables.with_classes(g, f, 0.1), **BRIEFLY),
    },
    "rare_classes": {
        "a class of 10 rows": classes(
            lambda g, f: f.assign(y=f.y.mask(f.index < 10, "maybe")), **BRIEFLY
        )
    },
    "duplicate_rows": {
        "3% of rows twice": numbers(lambda g, f: f.iloc[g.permutation(np.r_[:ROWS, :9])], **BRIEFLY)
    },
    "unverified_predictions": {"a supplied column": supplied(noise)},
    "holdout_favours_rival": {"a rival's error is 40% lower there": rival_on_holdout},
    "positive_class_guessed": {
        "classes 1 and 2": classes(lambda g, f: f.assign(y=1 + f.y.eq("yes")), **BRIEFLY)
    },
    "time_order_ignored": {
        "a date column": numbers(lambda g, f: f.assign(day=tables.days(len(f))), **BRIEFLY)
    },
    "ordered_target": {"ratings from 1 to 5": numbers(ratings, **LOGISTIC, **BRIEFLY)},
    "near_perfect": {"two columns separate the classes": classes(separable, repeats=1)},
    "overfitting": {
        "one nearest neighbour": numbers(
            unchanged, models={"nearest": KNeighborsRegressor(1)}, repeats=1
        )
    },
    "growing_errors": {
        "errors double across the thirds": supplied(
            lambda g, f: noise(g, f) * np.exp(0.14 * tables.signal(f))
        ),
        "they treble, in time order": supplied(
            lambda g, f: tables.lingering(g, len(f), 0.7) * np.exp(0.21 * tables.signal(f)),
            time="t",
        ),
    },
    "metrics_disagree": {"a rival is mostly closer, at times far off": mostly_closer},
    "collinear_features": {
        "a correlation of 0.97": numbers(
            lambda g, f: f.assign(twin=f.a + noise(g, f) / 4), repeats=1
        ),
        "a category that nearly repeats another": numbers(region_under_another_name, repeats=1),
    },
    "score_reversed": {"risks upside down": risks(lambda p, f: 1 - p, rows=ROWS, base=-0.3)},
    "probability_of_predicted_class": {
        "the larger of two probabilities": risks(
            lambda p, f: np.maximum(p, 1 - p), rows=ROWS, base=-0.3
        )
    },
    "class_never_seen": {"a label that the target lacks": unknown_label},
    "unequal_treatment": {"errors half as large again for one sex": unequal_errors},
    "tie": {"two equal models": equal_models},
}
