"""Write the invented tables that the README and the guide use, beside the bundled examples'."""

from pathlib import Path

import numpy as np
import pandas as pd
from churn import customers
from scipy.special import expit

# NumPy promises that this older generator keeps its stream.
Random = np.random.RandomState


def visits(patients: int = 60, each: int = 8) -> pd.DataFrame:
    """Much of a score is the patient's own, and a model can recognise a patient by their build."""
    random = Random(1)
    people = pd.DataFrame(
        {
            "patient_id": [f"P{n:03}" for n in range(patients)],
            "age": random.randint(40, 85, patients),
            "height": random.normal(170, 9, patients).round().astype(int),
            "own": random.normal(0, 7, patients),
        }
    )
    table = people.loc[random.permutation(people.index.repeat(each))]
    table["dose"] = 5 * random.randint(0, 9, len(table))
    noise = random.normal(0, 2, len(table))
    score = 20 + 0.4 * table.age - 0.3 * table.dose + table.pop("own") + noise
    return table.assign(score=score.round(1))


def houses(seed: int, rows: int) -> pd.DataFrame:
    """Each column multiplies the price, so dearer houses have larger errors."""
    random = Random(seed)
    districts = {"centre": 1.4, "harbour": 1.15, "hills": 1.0, "outskirts": 0.75}
    table = pd.DataFrame(
        {
            "area": random.lognormal(4.6, 0.4, rows).round().astype(int),
            "district": random.choice(list(districts), rows),
            "age": random.randint(0, 90, rows),
            "garden": random.choice(["no", "yes"], rows),
        }
    )
    factor = np.exp(-0.004 * table.age + 0.1 * (table.garden == "yes"))
    price = 3_000 * table.area * table.district.map(districts) * factor
    return table.assign(price=(price * random.lognormal(0, 0.12, rows)).round(-3).astype(int))


def loans(rows: int = 2_000) -> pd.DataFrame:
    """`risk` is a model that ranks well, and gives odds of default that are half the true ones."""
    random = Random(4)
    income = random.lognormal(10.5, 0.4, rows).round(-2).astype(int)
    debt, arrears = random.beta(2, 5, rows).round(2), random.poisson(0.4, rows)
    log_odds = -3.6 - 1.2 * (np.log(income) - 10.5) + 4 * debt + 0.8 * arrears
    return pd.DataFrame(
        {
            "income": income,
            "debt_ratio": debt,
            "arrears": arrears,
            "sex": random.choice(["female", "male"], rows),
            "risk": expit(log_odds - np.log(2)).round(4),
            "points": (500 - 50 * log_odds).round().astype(int),
            "defaulted": np.where(random.random(rows) < expit(log_odds), "yes", "no"),
        }
    )


def survey(rows: int = 600) -> pd.DataFrame:
    """Half of the sample is rural, and a tenth of the population."""
    random = Random(5)
    is_rural = random.random(rows) < 0.5
    people, income = 1 + random.poisson(1.4, rows), random.normal(42, 10, rows).round()
    spending = 20 + 15 * people + income + 70 * is_rural + random.normal(0, 20, rows)
    return pd.DataFrame(
        {
            "place": np.where(is_rural, "rural", "urban"),
            "people": people,
            "income": 1_000 * income.astype(int),
            "sampling_weight": np.where(is_rural, 100, 900),
            "spending": spending.round().astype(int),
        }
    )


if __name__ == "__main__":
    tables = {
        "churn-later.csv": customers(9, "E")[:1_000],
        "houses.csv": houses(2, 500),
        "houses-new.csv": houses(3, 20).drop(columns="price"),
        "loans.csv": loans(),
        "survey.csv": survey(),
        "visits.csv": visits(),
    }
    for name, table in tables.items():
        table.to_csv(Path(__file__).parents[1] / "data" / name, index=False, lineterminator="\n")
