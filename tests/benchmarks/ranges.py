"""How often the 90% ranges of new rows hold the true value, by third of the predictions."""

import argparse

import numpy as np
import pandas as pd

import mkreport

NOISES = ("even", "growing", "lognormal", "heavy")


def table(generator, rows, noise):
    a, b, c = generator.uniform(size=(3, rows))
    mean = 10 + 60 * a + 30 * b
    errors = generator.normal(size=rows)
    y = {
        "even": mean + 5 * errors,
        "growing": mean * (1 + 0.2 * errors),
        "lognormal": np.exp(mean / 25 + 0.4 * errors),
        "heavy": mean * (1 + 0.1 * generator.standard_t(3, rows)),
    }[noise]
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": y})


def coverage(actual, predictions):
    """In each third, lowest first, and then in the top twentieth."""
    covered = np.asarray((predictions.low <= actual) & (actual <= predictions.high))
    ordered = covered[np.argsort(predictions.predicted.to_numpy(), kind="stable")]
    parts = (*np.array_split(ordered, 3), ordered[-(len(ordered) // 20) :])
    return np.array([part.mean() for part in parts])


def trial(generator, rows, noise):
    model = "log_linear" if noise == "lognormal" else "ols"
    report = mkreport.analyze(table(generator, rows, noise), target="y", models=[model], jobs=1)
    new = table(generator, 6_000, noise)
    return coverage(new.y, report.predict(new))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    trials = parser.parse_args().trials
    print("noise       rows   mean: thirds, top twentieth   thirds within 85 to 95%")
    for noise in NOISES:
        for rows in (100, 400, 2_000):
            generator = np.random.default_rng(0)
            found = np.array([trial(generator, rows, noise) for _ in range(trials)])
            within = (np.abs(found[:, :3] - 0.9) <= 0.05).mean()
            means = "  ".join(f"{share:.1%}" for share in found.mean(axis=0))
            print(f"{noise:10} {rows:5}   {means}    {within:.0%}", flush=True)


if __name__ == "__main__":
    main()
