"""How often the 90% ranges of new rows hold the true value: by third of the predictions, and
in the rows that are harder to predict."""

import argparse

import numpy as np
import pandas as pd

import mkreport
from tests.benchmarks import page
from tests.support import numbers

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


def uneven(rows, seed):
    """Errors are five times as large online, and the strongest column is sometimes missing."""
    frame = numbers(rows, seed, noise=0)
    generator = np.random.default_rng(seed + 10_000)
    online, lost = generator.random((2, rows)) < [[0.15], [0.1]]
    y = frame.y + 3 * frame.a + generator.normal(size=rows) * np.where(online, 5, 1)
    return frame.assign(channel=np.where(online, "online", "shop"), a=frame.a.mask(lost), y=y)


def uneven_trial(seed, rows):
    """The shares held in the shop, online, where `a` is known, and where it is missing."""
    new = uneven(6_000, seed + 1_000)
    found = mkreport.analyze(uneven(rows, seed), target="y", models=["ols"], jobs=1).predict(new)
    covered, online, lost = (
        new.y.between(found.low, found.high),
        new.channel == "online",
        new.a.isna(),
    )
    return [covered[among].mean() for among in (~online, online, ~lost, lost)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    trials, thirds, uneven = parser.parse_args().trials, [], []
    print("noise       rows   mean: thirds, top twentieth   thirds within 85 to 95%")
    for noise in NOISES:
        for rows in (100, 400, 2_000):
            generator = np.random.default_rng(0)
            found = np.array([trial(generator, rows, noise) for _ in range(trials)])
            within = (np.abs(found[:, :3] - 0.9) <= 0.05).mean()
            thirds += [*found.mean(axis=0)[:3]]
            means = "  ".join(f"{share:.1%}" for share in found.mean(axis=0))
            print(f"{noise:10} {rows:5}   {means}    {within:.0%}", flush=True)
    print("uneven      rows   mean: calm level, noisy level, value known, value missing")
    for rows in (100, 400, 2_000):
        found = np.mean([uneven_trial(seed, rows) for seed in range(trials)], axis=0)
        print(f"{rows:16}   " + "  ".join(f"{share:.1%}" for share in found), flush=True)
        uneven += [*found]
    page.write(
        "Prediction intervals",
        [
            ("Each third of the predictions", page.span(thirds)),
            ("Calm and noisy levels, known and missing values", page.span(uneven)),
        ],
    )


if __name__ == "__main__":
    main()
