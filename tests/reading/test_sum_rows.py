"""Sums among the rows are known by adding up, and rows of data are not taken for them."""

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from mkreport.reading.cells.sum_rows import subtotals
from tests.reading.test_odd_cells import advice
from tests.support import read


def sales(sizes=(30, 8, 1, 25), seed=0):
    generator, rows = np.random.default_rng(seed), sum(sizes)
    return pd.DataFrame(
        {
            "region": np.repeat([*"NESW"][: len(sizes)], sizes),
            "visits": generator.integers(50, 150, rows),
            "price": generator.uniform(1, 9, rows).round(2),
            "y": generator.integers(100, 900, rows),
        }
    )


def total(rows, label, columns):
    return pd.DataFrame([{"region": label, **rows[columns].sum()}])


def groups(frame):
    return [rows for _, rows in frame.groupby("region", sort=False)]


def check(clean, parts):
    pd.concat(parts)[clean.columns].to_csv("t.csv", index=False)
    with pytest.raises(MkreportError, match="totals row") as refusal:
        read("t.csv")
    cured = read("t.csv", **advice(str(refusal.value))).summary
    assert (cured.rows_read, cured.fingerprint) == (len(clean), read(clean).summary.fingerprint)


@pytest.mark.parametrize("label", ["{} Ergebnis", "小計", "{}", ""])
@pytest.mark.parametrize("columns", [["y"], ["visits", "y"], ["visits", "price", "y"]])
@pytest.mark.parametrize("layout", ["below", "below, no grand total", "above", "pivot"])
def test_subtotals_under_any_label(label, columns, layout):
    clean, parts = sales(), []
    for rows in groups(clean):
        pair = [rows, total(rows, label.format(rows.region.iloc[0]), columns)]
        parts += pair if "below" in layout else pair[::-1]
    grand = [] if "no grand" in layout else [total(clean, "Kokku", columns)]
    check(clean, [*grand, *parts] if layout == "above" else [*parts, *grand])


def test_sums_of_sums_beside_a_column_that_is_averaged():
    clean, parts = sales((12, 9, 14, 11)), []
    for half in (groups(clean)[:2], groups(clean)[2:]):
        for rows in half:
            parts += [rows, total(rows, "Summa", ["y"]).assign(price=5.1, visits=99)]
        parts.append(total(pd.concat(half), "Yhteensä", ["y"]))
    check(clean, [*parts, total(clean, "Kaikki", ["y"])])


def test_sums_of_rounded_and_of_signed_figures():
    exact = sales((20, 20, 20, 20))
    exact["y"] = np.random.default_rng(1).normal(0, 5_000, 80)
    parts = [part for rows in groups(exact) for part in (rows, total(rows, "Σ", ["y"]))]
    check(exact.round(2), [part.round(2) for part in parts])


def test_a_last_subtotal_that_is_out_of_date_is_known_by_its_blanks():
    clean = sales((30, 20, 25, 10))
    parts = [part for rows in groups(clean) for part in (rows, total(rows, "Σ", ["y"]))]
    check(clean, [*parts[:-1], parts[-1].assign(y=4_321)])


@pytest.mark.parametrize("labels", [["N"], [f"shop {n}" for n in range(44)]])
def test_rows_that_were_added_under_a_total_are_data(labels):
    clean = sales((44,)).assign(region=np.resize(labels, 44))
    check(clean, [clean[:40], total(clean[:40], "Kokku", ["visits", "y"]), clean[40:]])


SHAPES = {
    "small counts": lambda g, n: g.poisson(g.uniform(0.2, 4), n),
    "mostly zeros": lambda g, n: g.geometric(0.3, n) * (g.random(n) < 0.2),
    "signed": lambda g, n: g.normal(0, 10 ** g.uniform(0, 2), n).round(),
    "skewed": lambda g, n: g.lognormal(2, 2, n).round(),
    "round prices": lambda g, n: g.geometric(0.3, n) * 500,
    "cumulative": lambda g, n: g.poisson(2, n).cumsum(),
    "steady rises": lambda g, n: np.outer(g.integers(1, 900, n), [1, 2, 3]).ravel()[:n],
    "doses": lambda g, n: np.resize([10, 20, 30], n),
    "doubling": lambda g, n: 2.0 ** (np.arange(n) % 12),
    "sorted": lambda g, n: np.sort(g.lognormal(3, 1, n).round()),
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_clean_columns_hold_no_subtotals(shape):
    generator = np.random.default_rng(0)
    for rows in generator.choice([20, 30, 60, 300, 3_000], 40):
        assert not subtotals([1.0 * SHAPES[shape](generator, rows) for _ in range(3)])
