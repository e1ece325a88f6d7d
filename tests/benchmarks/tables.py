"""Random tables whose truth is known. Each maker gives a frame, and the options to analyse it."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.naive_bayes import GaussianNB

ROWS = 300
REGIONS = np.array(["north", "south", "west"])


class LeastSquaresOn(RegressorMixin, BaseEstimator):
    def __init__(self, first=0, width=5):
        self.first = first
        self.width = width

    def _design(self, x):
        return np.column_stack([np.ones(len(x)), x[:, self.first : self.first + self.width]])

    def fit(self, x, y):
        self.coefficients_ = np.linalg.lstsq(self._design(x), y)[0]
        return self

    def predict(self, x):
        return self._design(x) @ self.coefficients_


class BayesOnSecondColumn(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.bayes_ = GaussianNB().fit(x[:, 1:2], y)
        self.classes_ = self.bayes_.classes_
        return self

    def predict(self, x):
        return self.bayes_.predict(x[:, 1:2])

    def predict_proba(self, x):
        return self.bayes_.predict_proba(x[:, 1:2])


# The right model, and a rival that sees only the column b.
FOR_NUMBERS = {"models": {"ols": "ols", "rival": LeastSquaresOn(1, 1)}, "segments": ["region"]}
FOR_CLASSES = {
    "models": {"logistic": "logistic", "rival": BayesOnSecondColumn()},
    "segments": ["region"],
}
SUPPLIED = {"predictions": ["p"], "segments": ["region"]}
HOLDOUT = {"holdout": {"column": "split", "value": "test"}}


def features(generator, rows=ROWS):
    """Beside a, b and region: whole years, a scale that is mostly 1, and a sum that is often 0."""
    a, b = generator.normal(size=(2, rows))
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "region": generator.choice(REGIONS, rows),
            "years": generator.integers(18, 80, rows),
            "scale": np.where(generator.random(rows) < 0.8, 1, generator.integers(2, 11, rows)),
            "spent": generator.lognormal(4, 1, rows) * (generator.random(rows) < 0.7),
        }
    )


def signal(frame):
    return 2 * frame.a - frame.b + 1.5 * (frame.region == "north") + (frame.years - 50) / 40


def with_numbers(frame, errors):
    return frame.assign(y=20 + signal(frame) + errors)


def risks_of(frame, base=-0.3):
    """The regions differ in their base rates. A `base` of -4.8 makes 2% of rows positive."""
    return expit(base + 0.6 * signal(frame))


def with_classes(generator, frame, risks):
    return frame.assign(y=np.where(generator.random(len(frame)) < risks, "yes", "no"))


def lingering(generator, rows, memory):
    """Unit variance, and this correlation between neighbours."""
    shocks = generator.normal(size=rows + 100) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks)[100:]


def lognormal_errors(generator, rows, sigma=0.75):
    """Their mean is 0, and their variance 1."""
    mean = np.exp(sigma**2 / 2)
    return (generator.lognormal(0, sigma, rows) - mean) / (mean * np.sqrt(np.expm1(sigma**2)))


def days(rows):
    return pd.date_range("2023-01-01", periods=rows)


def normal(generator, rows=ROWS, noise=1.0):
    frame = features(generator, rows)
    return with_numbers(frame, noise * generator.normal(size=rows)), FOR_NUMBERS


def skewed_target(generator):
    frame = features(generator).assign(a=generator.lognormal(0, 0.8, ROWS))
    return with_numbers(frame, generator.normal(size=ROWS)), FOR_NUMBERS


def skewed_errors(generator):
    return with_numbers(features(generator), lognormal_errors(generator, ROWS)), FOR_NUMBERS


def grouped(generator, groups=20):
    """Half of the errors' variance is the group's, and a group lies in one region."""
    group = np.arange(ROWS) * groups // ROWS
    frame = features(generator).assign(clinic=group, region=REGIONS[group % 3])
    errors = (generator.normal(size=groups)[group] + generator.normal(size=ROWS)) / np.sqrt(2)
    return with_numbers(frame, errors), {**FOR_NUMBERS, "group": "clinic"}


def in_time_order(generator):
    """The features, the errors and the size of the errors all linger."""
    frame = features(generator).assign(
        day=days(ROWS), a=lingering(generator, ROWS, 0.7), b=lingering(generator, ROWS, 0.7)
    )
    errors = lingering(generator, ROWS, 0.7) * np.exp(lingering(generator, ROWS, 0.9) / 4)
    return with_numbers(frame, errors), {**FOR_NUMBERS, "time": "day"}


def sorted_numbers(generator):
    """With noise enough that the errors follow the target."""
    frame, options = normal(generator, noise=2.5)
    return frame.sort_values("y"), options


def with_holdout(generator):
    frame, options = normal(generator, 400)
    return frame.assign(split=np.where(frame.index < 300, "train", "test")), options | HOLDOUT


def two_classes(generator, rows=500, base=-0.3):
    frame = features(generator, rows)
    return with_classes(generator, frame, risks_of(frame, base)), FOR_CLASSES


def sorted_classes(generator):
    frame, options = two_classes(generator)
    return frame.sort_values("y", kind="stable"), options


def three_classes(generator):
    frame = features(generator, 500)
    utilities = np.outer(signal(frame), [-0.6, 0, 0.6]) + generator.gumbel(size=(500, 3))
    return frame.assign(y=np.array(["bus", "car", "train"])[utilities.argmax(axis=1)]), FOR_CLASSES


def rare_events(generator):
    return two_classes(generator, 3000, -4.8)


def supplied_risks(generator, rows=5000, base=-4.8, distort=lambda risks, frame: risks):
    frame = features(generator, rows)
    risks = risks_of(frame, base)
    frame = with_classes(generator, frame, risks)
    return frame.assign(p=np.minimum(distort(risks, frame), 1)), SUPPLIED


def supplied_labels(generator):
    """The likeliest of three classes, and a protected column that has no bearing on them."""
    frame, _ = three_classes(generator)
    frame["p"] = np.where(signal(frame) > 0, "train", "bus")
    frame["sex"] = generator.choice(["f", "m"], len(frame))
    return frame, SUPPLIED | {"protected": ["sex"]}


def two_tables(generator, copied=0.0):
    """Continuous, or so coarse that rows recur. A share of the test rows is `copied`."""
    columns, values = ((3, 0), (4, 3), (6, 4), (12, 2), (25, 2))[generator.integers(5)]
    x = generator.normal(size=(450, columns)) + generator.normal(size=(450, 1))
    frame = pd.DataFrame(np.clip(np.floor(x + values / 2), 0, values - 1) if values else x)
    frame = frame.add_prefix("x").assign(y=1 * (x[:, 0] + generator.normal(size=450) > 0))
    count = int(150 * copied)
    test = pd.concat([frame[:count], frame[300 + count :]])
    return frame[:300], {"test": test, "models": ["logistic"], "repeats": 1}


def random_walks(generator, rows=200):
    """Four that have nothing to do with each other."""
    walks = generator.normal(size=(rows, 4)).cumsum(axis=0)
    return pd.DataFrame(walks, columns=["a", "b", "c", "y"]), {"models": ["ols"]}


def walks_in_time(generator):
    frame, options = random_walks(generator)
    return frame.assign(t=frame.index), options | {"time": "t"}


def with_default_models(make):
    def table(generator):
        frame, options = make(generator)
        return frame, {key: value for key, value in options.items() if key != "models"}

    return table
