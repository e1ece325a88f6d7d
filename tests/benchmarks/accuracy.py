"""The recommended model's loss over the better of default CatBoost and a linear model.

`make accuracy` runs this on scikit-learn's tables and on generated ones. Given a folder, it takes
the tables there that `accuracy.toml` lists, and every spec.
"""

import argparse
import statistics
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

import mkreport


def frame_of(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def skewed_prices(rows=1500):
    generator = np.random.default_rng(0)
    area, age, noise = generator.lognormal(4.5, 0.4, rows), *generator.uniform(0, 1, (2, rows))
    town = generator.integers(0, 12, rows)
    log_price = 0.8 * np.log(area) - (age - 0.3) ** 2 + generator.normal(0, 0.3, 12)[town]
    price = np.exp(7 + log_price + generator.normal(0, 0.15, rows))
    towns = [f"town {number}" for number in town]
    return pd.DataFrame({"area": area, "age": age, "noise": noise, "town": towns, "y": price})


def steps_with_gaps(rows=3000):
    generator = np.random.default_rng(0)
    x, lost = generator.normal(size=(rows, 8)), generator.random(rows) < 0.2
    odds = -2 + 2 * (x[:, 0] > 0.5) * (x[:, 1] > 0) + 0.7 * x[:, 2] + 1.2 * lost
    x[lost, 3] = np.nan
    return frame_of(x, (generator.logistic(size=rows) < odds).astype(int))


def built_in_tables():
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, frame_of(*getattr(datasets, f"load_{name}")(return_X_y=True))
    yield "friedman1", frame_of(*datasets.make_friedman1(1000, noise=1, random_state=0))
    yield "friedman2", frame_of(*datasets.make_friedman2(400, noise=100, random_state=0))
    yield "friedman3", frame_of(*datasets.make_friedman3(6000, noise=0.1, random_state=0))
    sparse = datasets.make_regression(300, 60, n_informative=6, noise=40, random_state=0)
    yield "sparse line", frame_of(*sparse)
    clusters = datasets.make_classification(2000, n_informative=6, flip_y=0.05, random_state=0)
    yield "clusters", frame_of(*clusters)
    yield "skewed prices", skewed_prices()
    yield "steps with gaps", steps_with_gaps()


def tables_in(folder):
    known = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    yield from ((n, folder / n, options) for n, options in known.items() if (folder / n).exists())
    yield from ((spec.name, spec, {}) for spec in sorted(folder.glob("*.toml")))


def loss(results, model):
    return results.score(model, results.comparison.metric, "cv").value


def reference_loss(source, options, task):
    kind, linear = ("Regressor", "ols") if task == "regression" else ("Classifier", "logistic")
    models = {linear: linear, "catboost": f"catboost:CatBoost{kind}"}
    results = mkreport.analyze(source, **options, split="random", repeats=1, models=models).results
    return min(loss(results, model) for model in models)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    generated = ((name, frame, {"target": "y"}) for name, frame in built_in_tables())
    ratios, unseen = [], []
    print(f"{'Table':<22}{'Recommended':<13}{'Loss':>10}{'Reference':>11}{'Ratio':>7}{'Time':>9}")
    for name, source, options in tables_in(folder) if folder else generated:
        reference, start = options.pop("reference", None), time.perf_counter()
        is_unseen = options.pop("unseen", False)
        results = mkreport.analyze(source, **options, split="random", repeats=1).results
        seconds, model = time.perf_counter() - start, results.comparison.recommended
        reference = reference or reference_loss(source, options, results.task)
        ratios.append(loss(results, model) / reference)
        unseen += ratios[-1:] * is_unseen
        figures = f"{loss(results, model):>10.5g}{reference:>11.5g}{ratios[-1]:>7.2f}"
        print(f"{name:<22}{model:<13}{figures}{seconds:>7.1f} s", flush=True)
    if not ratios:
        sys.exit(f"{folder} holds no spec, and none of the tables in accuracy.toml.")
    for name, found in (("all", ratios), ("those on which no setting was chosen", unseen)):
        if found:
            mean = statistics.geometric_mean(found)
            print(f"Of {name} ({len(found)}): geometric mean {mean:.3f}, worst {max(found):.3f}")


if __name__ == "__main__":
    main()
