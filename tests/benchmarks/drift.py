"""How often `no_drift` fails on steady weeks, and on weeks in which one column has moved.

Each trial draws two weeks of 20 columns and applies the rule to them. Nothing is fitted.
"""

import argparse
from collections import defaultdict

import numpy as np

from mkreport.reading.column import GAP, Column
from mkreport.sections.stability.drift import compare_column, distribution_of, judged
from tests.benchmarks import page

COLUMNS = 20
ROWS_PER_GROUP = 10
MOST_FALSE_ALARMS, LEAST_POWER = 0.05, 0.8


def _categories(generator, rows, weights):
    codes = generator.choice(len(weights), rows, p=weights / weights.sum())
    return codes, tuple(map(str, range(len(weights))))


def _gappy_categories(generator, rows):
    codes, levels = _categories(generator, rows, np.array([60, 25, 10, 4, 1]))
    return np.where(generator.random(rows) < 0.02, GAP, codes), levels


def _grouped(generator, rows, within):
    shared = generator.normal(size=rows // ROWS_PER_GROUP).repeat(ROWS_PER_GROUP)
    return shared + within * generator.normal(size=rows), None


# Each draws a column's values, and gives its levels.
SHAPES = {
    "normal": lambda g, n: (g.normal(size=n), None),
    "skewed": lambda g, n: (g.lognormal(sigma=1.5, size=n), None),
    "counts": lambda g, n: (g.poisson(2, n).astype(float), None),
    "mostly zero": lambda g, n: (g.exponential(size=n) * (g.random(n) < 0.2), None),
    "rare flag": lambda g, n: ((g.random(n) < 0.02).astype(float), None),
    "gappy": lambda g, n: (np.where(g.random(n) < 0.3, np.nan, g.normal(size=n)), None),
    "few categories": _gappy_categories,
    "100 even categories": lambda g, n: _categories(g, n, np.ones(100)),
    "long tail of categories": lambda g, n: _categories(g, n, 1 / np.arange(1, 300)),
    "grouped": lambda g, n: _grouped(g, n, 1),
    "constant in groups": lambda g, n: _grouped(g, n, 0),
}
GROUPED = ("grouped", "constant in groups")
MIXED = tuple(shape for shape in SHAPES if shape not in GROUPED)
SHIFTED = ("normal", "skewed", "counts", "gappy", "grouped")


def moved_columns(generator, shapes, rows_before, rows_after, shift=0.0):
    """The places of the columns that the rule calls moved. `shift` moves the first one, in SDs."""
    compared = []
    for place in range(COLUMNS):
        shape = shapes[place % len(shapes)]
        before = Column("", *SHAPES[shape](generator, rows_before))
        values, levels = SHAPES[shape](generator, rows_after)
        if shift and place == 0:
            values = values + shift * np.nanstd(values)
        groups = np.arange(rows_after) // ROWS_PER_GROUP if shape in GROUPED else None
        after = Column("", values, levels)
        compared.append(compare_column(distribution_of(before), after, groups=groups))
    return [place for place, column in enumerate(judged(compared)) if column.moved]


def false_alarms(shapes, rows_before, rows_after, trials):
    generator = np.random.default_rng(0)
    return sum(
        bool(moved_columns(generator, shapes, rows_before, rows_after)) for _ in range(trials)
    )


def caught(shape, rows, trials):
    generator = np.random.default_rng(0)
    return sum(0 in moved_columns(generator, [shape], rows, rows, 0.5) for _ in range(trials))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials, missed = parser.parse_args().trials, False
    steady = [(shape, [shape], 200, 200, trials) for shape in SHAPES]
    steady += [
        ("mixed", MIXED, 1_000, 1_000, trials),
        ("mixed", MIXED, 1_000, 50, trials),
        ("mixed", MIXED, 50, 1_000, trials),
        ("mixed", MIXED, 100_000, 100_000, max(trials // 4, 1)),
        ("100 even categories", ["100 even categories"], 1_000, 1_000, trials),
        ("both kinds of group", GROUPED, 1_000, 1_000, trials),
    ]
    print("no_drift: false alarms on steady weeks")
    alarm_rates, powers = defaultdict(list), defaultdict(list)
    for name, shapes, before, after, count in steady:
        alarms = false_alarms(shapes, before, after, count)
        alarm_rates[before == after].append(alarms / count)
        missed |= alarms > MOST_FALSE_ALARMS * count
        print(f"  {name:26}{before:>8,} then {after:>7,} rows  {alarms:4} of {count}")
    print("no_drift: half a standard deviation in one column, caught at 1,000 rows")
    for shape in SHIFTED:
        found = caught(shape, 1_000, trials)
        powers[shape in GROUPED].append(found / trials)
        missed |= found < LEAST_POWER * trials and shape not in GROUPED
        print(f"  {shape:26}{found:4} of {trials}")
    page.write(
        "Drift",
        [
            ("Steady, of equal size", page.span(alarm_rates[True])),
            ("Steady, of 50 and 1,000 rows", page.span(alarm_rates[False])),
            ("One column moves by half a standard deviation, 1,000 rows", page.span(powers[False])),
            ("The same, in groups of ten", page.span(powers[True])),
        ],
    )
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
