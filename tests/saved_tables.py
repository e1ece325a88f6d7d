"""Tables with a column of every encoding, for saved models."""

import numpy as np
import pandas as pd

# Each kind of target, with the options that it needs.
TARGETS = {
    "number": {},
    "two": {"decision": {"capacity": 10, "cost": 1, "benefit": 5}},
    "three": {"weight": "w"},
    "count": {"exposure": "w"},
    "event": {"duration": "days"},
}
_WORDS = ["the", "parcel", "came", "and", "it", "was", "quite", "as", "we", "had", "asked", "again"]


def messy(target, rows=160, seed=0, has_novelties=False):
    """Novelties are cells that the training rows lack: a new level, a gap and a far value."""
    generator = np.random.default_rng(seed)
    a, b, noise = generator.normal(size=(3, rows))
    shop, is_late = generator.integers(0, 35, rows), generator.random(rows) < 0.5
    region = generator.choice(["north", "south", "NA"], rows)
    score = a + np.sin(2 * b) + (region == "north") + is_late + shop % 3 / 2 + noise / 2 - 1.3
    weight = generator.uniform(0.5, 2, rows).round(2)
    targets = {
        "number": np.exp(3 + score / 3).round(3),
        "two": np.where(score > 0, "yes", "no"),
        "three": np.array(["pear", "fig", "plum"])[np.digitize(score, [-0.7, 0.7])],
        "count": generator.poisson(weight * np.exp(score / 2)),
        "event": np.where(score + noise > 0, "yes", "no"),
    }
    remarks = [
        " ".join([*generator.choice(_WORDS, 7), "late" if late else "early"]) for late in is_late
    ]
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(generator.integers(0, 1100, rows), "D")
    table = pd.DataFrame(
        {
            "a": a.round(4),
            "b": np.where(generator.random(rows) < 0.1, np.nan, b.round(4)),
            "region": region,
            "aisle": [f"kind {number}" for number in shop],
            "remark": remarks,
            "joined": dates.strftime("%Y-%m-%d"),
            "crp": [f"{n:.1f}" if n > 0.5 else "<0.5" for n in generator.uniform(0, 3, rows)],
            "wait": [f"{n // 60}:{n % 60:02}:00" for n in generator.integers(0, 3000, rows)],
            "price": [f"€{n:.2f}" for n in generator.uniform(1, 90, rows)],
            "w": weight,
            "days": generator.integers(1, 400, rows),
            "y": targets[target],
        }
    )
    if has_novelties:
        table.loc[0, ["a", "region", "aisle", "remark"]] = [np.nan, "east", "kind 99", "unheard of"]
        table.loc[1, "a"] = 40.0
    return table


def series(walks, weeks=60):
    """Six shops by week. Where sales are a random walk, nothing beats the last value."""
    generator = np.random.default_rng(0)
    steps, price = generator.normal(size=(2, weeks, 6))
    sales = 50 + (steps.cumsum(axis=0) if walks else 3 * np.arange(6) - 4 * price + steps)
    columns = {"price": price.ravel().round(3), "y": sales.ravel().round(3)}
    return pd.DataFrame(
        {"week": np.arange(weeks).repeat(6), "shop": [*"ABCDEF"] * weeks, **columns}
    )
