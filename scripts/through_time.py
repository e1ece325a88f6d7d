"""Write the examples of a series and of follow-up: invented shops, and invented pumps."""

from pathlib import Path

import numpy as np
import pandas as pd

SHOPS, MONTHS, MONTHS_TO_COME, PUMPS = 12, 60, 3, 900


def shops() -> pd.DataFrame:
    # NumPy promises that this older generator keeps its stream.
    random, shape = np.random.RandomState(3), (SHOPS, MONTHS + MONTHS_TO_COME)
    months = pd.period_range("2021-01", periods=shape[1], freq="M")
    season = 0.12 * np.sin(2 * np.pi * (months.month - 4) / 12) + 0.25 * (months.month == 12)
    level = random.normal(10.5, 0.3, (SHOPS, 1)) + random.normal(0.003, 0.015, shape).cumsum(axis=1)
    promotion = random.random(shape) < 0.25
    logs = level + season.to_numpy() + 0.15 * promotion + random.normal(0, 0.04, shape)
    return pd.DataFrame(
        {
            "shop": np.repeat([f"Shop {letter}" for letter in "ABCDEFGHIJKL"], shape[1]),
            "month": np.tile(months.astype(str), SHOPS),
            "promotion": np.where(promotion, "yes", "no").ravel(),
            "sales": np.exp(logs).round(-1).astype(int).ravel(),
        }
    )


def pumps() -> pd.DataFrame:
    random = np.random.RandomState(4)
    load, grit = random.randint(40, 101, PUMPS), random.gamma(2, 15, PUMPS).astype(int)
    seal = random.choice(["ceramic", "rubber"], PUMPS)
    wear = 0.03 * (load - 70) + 0.02 * (grit - 30) + 0.7 * (seal == "rubber")
    life = 1_500 * (random.exponential(size=PUMPS) / np.exp(wear)) ** (1 / 1.5)
    watched = random.uniform(60, 1_800, PUMPS)
    return pd.DataFrame(
        {
            "load": load,
            "grit": grit,
            "seal": seal,
            "days": np.ceil(np.minimum(life, watched)).astype(int),
            "failed": np.where(life <= watched, "yes", "no"),
        }
    )


if __name__ == "__main__":
    sales = shops()
    is_past = sales.groupby("shop").cumcount() < MONTHS
    tables = {
        "shops.csv": sales[is_past],
        "shops-next.csv": sales[~is_past].drop(columns="sales"),
        "pumps.csv": pumps(),
    }
    for name, table in tables.items():
        table.to_csv(Path(__file__).parents[1] / "data" / name, index=False, lineterminator="\n")
