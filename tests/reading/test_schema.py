"""A second table is read as the first was, and never guessed afresh."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from tests.support import numbers, read


def awkward(rows=120, seed=0):
    generator = np.random.default_rng(seed)
    amounts = generator.integers(1, 5_000, rows)

    def pick(*values):
        return generator.choice(values, rows)

    return numbers(rows, seed).assign(
        price=[f"{n:,}.50 €".translate({44: ".", 46: ","}) for n in amounts],
        weight=[f"{n} kg" for n in amounts % 90],
        wait=[f"{n % 30}:{n % 60:02}:00" for n in amounts],
        postcode=pick("01234", "90210", "00501"),
        store_id=pick(1, 2, 10),
        plan=pick("Plus", "Plus", "plus", "Basic", "?"),
        market=pick("EU", "NA", "APAC"),
        boxes=pick("1", "1,2", "2,4", "3"),
        sensor=pick(1.5, 2.5, -200),
    )


@pytest.fixture(scope="module")
def first():
    return read(awkward(), na=["-200"])


def one_row(first, **cells):
    return first.schema.read_frame(awkward().iloc[:1].assign(**cells))


def value(new, name):
    column = next(c for c in new.features if c.name == name)
    code = column.values[0]
    return None if column.gaps[0] else code if column.levels is None else column.levels[code]


@pytest.mark.parametrize("seed", range(3))
def test_any_rows_of_the_first_table_read_as_they_did_then(seed):
    frame = awkward(seed=seed)
    frame.to_csv("t.csv", index=False)
    dataset = read("t.csv", na=["-200"])
    schema = pickle.loads(pickle.dumps(dataset.schema))
    assert schema == dataset.schema
    for rows in (np.arange(120), *np.random.default_rng(seed).integers(120, size=(5, 1))):
        shuffled = frame.iloc[rows, ::-1].rename(columns=str.upper).drop(columns="Y")
        new = schema.read_frame(shuffled.assign(extra=[[1]] * len(rows)))
        assert not new.unreadable
        assert not new.unseen
        for ours, theirs in zip(dataset.features, new.features, strict=True):
            assert (ours.name, ours.levels) == (theirs.name, theirs.levels)
            assert np.array_equal(ours.values[rows], theirs.values, equal_nan=True)


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("price", "1.234 €", 1234),
        ("price", "1,234", 1.234),
        ("price", 1.234, 1.234),
        ("price", "12.5", 12.5),
        ("weight", "27", 27),
        ("wait", "0:30:00", 0.5),
        ("wait", pd.Timedelta(minutes=90), 1.5),
        ("postcode", 1234, "01234"),
        ("store_id", "10.0", "10"),
        ("plan", "PLUS", "Plus"),
        ("market", "NA", "NA"),
        ("boxes", "2,4", "2,4"),
        ("sensor", "-200.0", None),
    ],
)
def test_a_single_cell_is_read_by_the_first_tables_rules(first, name, cell, expected):
    new = one_row(first, **{name: cell})
    assert value(new, name) == expected
    assert not new.unreadable
    assert not new.unseen


def test_unreadable_and_unseen_cells_are_marked_and_no_row_is_dropped(first):
    frame = awkward().iloc[:4].astype(object).set_axis([7, 7, 3, 1])
    frame.iloc[0, frame.columns.get_loc("weight")] = "900 g"
    frame.iloc[1, frame.columns.get_loc("region")] = "east"
    frame.iloc[2] = None
    new = first.schema.read_frame(frame)
    assert {name: list(np.flatnonzero(rows)) for name, rows in new.unreadable.items()} == {
        "weight": [0]
    }
    assert {name: list(np.flatnonzero(rows)) for name, rows in new.unseen.items()} == {
        "region": [1]
    }
    assert all(column.gaps[2] and len(column.values) == 4 for column in new.features)
    region = next(column for column in new.features if column.name == "region")
    assert (region.levels, region.values[1]) == (("north", "south", "west", "east"), 3)


def test_a_second_table_has_its_own_mark_but_one_odd_cell_does_not_settle_it():
    numbers().to_csv("t.csv", index=False)
    schema = read("t.csv").schema
    new = schema.read_frame(numbers(2).assign(a=["1,234", "2,345"], b=["1,5", "2,25"], c=1))
    assert [list(column.values) for column in new.features[:2]] == [[1.234, 2.345], [1.5, 2.25]]
    new = schema.read_frame(numbers(3).assign(a=["1,234", "2,345", "1,5"]))
    assert list(new.unreadable["a"]) == [True, True, False]


def test_one_error_names_every_missing_column(first):
    with pytest.raises(MkreportError, match="lacks the columns 'b', 'weight', 'plan'"):
        first.schema.read_frame(awkward().drop(columns=["plan", "b", "weight"]))


def test_each_row_keeps_its_line_and_its_identifiers_as_typed():
    frame = numbers(40).assign(
        customer=[f"{n * 7:05}" for n in range(40)], week=np.arange(40)[::-1]
    )
    frame.loc[5, "y"] = np.nan
    Path("t.csv").write_text("Export\n" + frame.to_csv(index=False))
    kept = [n for n in range(39, -1, -1) if n != 5]
    origin = read("t.csv", time="week", exclude=["customer"]).origin
    assert list(origin.lines) == [n + 3 for n in kept]
    assert {cells.name: cells.as_typed() for cells in origin.columns} == {
        "customer": list(frame.customer[kept])
    }
    assert list(read(frame, time="week").origin.lines - 1) == kept
