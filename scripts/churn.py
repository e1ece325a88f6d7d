"""Write the churn example: invented past customers, with whether each left, and current ones."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 3_000
# Each kind of contract: its share of the customers, and its effect on the log odds of leaving.
CONTRACTS = {"monthly": (0.5, 1.3), "one year": (0.3, 0.0), "two years": (0.2, -0.9)}


def customers(seed: int, prefix: str) -> pd.DataFrame:
    # NumPy promises that this older generator keeps its stream.
    random = np.random.RandomState(seed)
    shares, effects = map(np.array, zip(*CONTRACTS.values(), strict=True))
    contract = random.choice(len(CONTRACTS), ROWS, p=shares)
    months = np.ceil(random.gamma(1.6, 12 + 6 * contract)).astype(int)
    bill = random.lognormal(3.7, 0.35, ROWS).round(2)
    calls = random.poisson(random.gamma(1.2, 1.0, ROWS))
    idle_days = random.exponential(9, ROWS).astype(int)
    pays_by_hand = random.random(ROWS) < 0.35
    log_odds = (
        -3.2
        + effects[contract]
        - 0.035 * months
        + 0.018 * (bill - 40)
        + 0.5 * calls
        + 0.06 * idle_days
        + 0.5 * pays_by_hand
    )
    return pd.DataFrame(
        {
            "customer_id": [f"{prefix}{n:05}" for n in random.permutation(20 * ROWS)[:ROWS]],
            "contract": np.array(list(CONTRACTS))[contract],
            "months": months,
            "bill": bill,
            "support_calls": calls,
            "idle_days": idle_days,
            "payment": np.where(pays_by_hand, "invoice", "direct debit"),
            "region": random.choice(["east", "north", "south", "west"], ROWS),
            "outcome": np.where(random.random(ROWS) < expit(log_odds), "left", "stayed"),
        }
    )


if __name__ == "__main__":
    tables = {
        "churn.csv": customers(7, "C"),
        "churn-current.csv": customers(8, "D").drop(columns="outcome"),
    }
    for name, table in tables.items():
        path = Path(__file__).parents[1] / "data" / name
        table.to_csv(path, index=False, float_format="%.2f", lineterminator="\n")
