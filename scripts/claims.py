"""Write the claims example: invented motor policies, with the years insured and the claims made."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 6_000
BASE_RATE = 0.16
# Each level's share of the policies, and its true relativity.
AREAS = {"town": (0.45, 1.0), "country": (0.3, 0.7), "city": (0.25, 1.5)}
USES = {"private": (0.6, 1.0), "commuting": (0.3, 1.25), "business": (0.1, 1.7)}
FUELS = {"petrol": (0.6, 1.0), "diesel": (0.25, 1.0), "electric": (0.15, 1.0)}


def policies(seed: int) -> pd.DataFrame:
    # NumPy promises that this older generator keeps its stream.
    random = np.random.RandomState(seed)
    table = {"driver_age": 18 + (62 * random.beta(1.4, 2.0, ROWS)).astype(int)}
    rates = BASE_RATE * (1 + 2.0 * np.exp(-(table["driver_age"] - 18) / 9))
    for name, levels in {"area": AREAS, "use": USES, "fuel": FUELS}.items():
        shares, relativities = map(np.array, zip(*levels.values(), strict=True))
        chosen = random.choice(len(levels), ROWS, p=shares)
        table[name], rates = np.array(list(levels))[chosen], rates * relativities[chosen]
    years = np.where(random.random(ROWS) < 0.55, 1, random.uniform(0.05, 1, ROWS)).round(2)
    # Drivers differ in ways that no column shows, so the counts are overdispersed.
    care = random.gamma(2.0, 0.5, ROWS)
    return pd.DataFrame({**table, "years": years, "claims": random.poisson(rates * years * care)})


if __name__ == "__main__":
    path = Path(__file__).parents[1] / "data" / "claims.csv"
    policies(7).to_csv(path, index=False, lineterminator="\n")
