"""Codes and ids are not quantities."""

import numpy as np
import pytest

from tests.reading.test_odd_cells import ROWS, column
from tests.support import numbers, read


@pytest.mark.parametrize(
    "codes",
    [
        [f"{n:02}" for n in range(1, 17)],
        [f"{n * 19:03}" for n in range(1, 41)],
        [*(f"{n:02}" for n in range(1, 40)), "2A"],
    ],
)
def test_leading_zeros_make_a_code(codes):
    found, summary = column(np.resize(codes, 120))
    assert (found.levels, summary.notices) == (tuple(sorted(codes)), ())
    # A spreadsheet has dropped the zeros of the later table.
    later = read("t.csv").schema.read_frame(numbers(1).assign(x=int(codes[0]))).features[-1]
    assert later.levels[later.values[0]] == codes[0]


@pytest.mark.parametrize(
    ("name", "form", "values"),
    [
        ("age", "{:02}", ROWS % 50),
        ("x", "{:03}", ROWS * 37 % 499),
        ("x", "{:02}", ROWS % 40 * 7),
        ("x", "{:04.1f}", ROWS % 40 / 2),
        ("index", "{}", ROWS % 12),
        ("humid", "{}", ROWS % 12),
    ],
)
def test_measures_stay_numbers(name, form, values):
    found, _ = column([form.format(value) for value in values], name)
    assert (found.levels, list(found.values)) == (None, list(values))


@pytest.mark.parametrize("name", ["store_no", "id_store", "StoreID", "shopid", "customer_number"])
@pytest.mark.parametrize("ids", [ROWS % 12 * 3, ROWS % 45, ROWS % 45 + 0.5, ROWS * 977 % 1009])
def test_a_column_named_as_an_id_is_a_quantity_only_if_the_spec_says_so(name, ids):
    found, summary = column(ids, name, saved=False)
    if len(set(ids)) > 30:
        assert [(c.name, c.reason) for c in summary.set_aside] == [(name, "identifier")]
        found, _ = column(ids, name, saved=False, features=[name])
    assert len(found.levels) == len(set(ids))
    assert column(ids, name, saved=False, columns={name: {"kind": "number"}})[0].levels is None


def test_a_padded_target_keeps_the_classes_that_flags_name():
    frame = numbers(120).assign(y=np.resize(["01", "02"], 120))
    assert read(frame, positive="2").summary.positive == "2"
