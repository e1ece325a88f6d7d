"""The same table gives the same scores, wherever it is kept."""

from functools import cache

import pytest

import mkreport
from tests.reading.savers import SAVERS
from tests.support import numbers

OPTIONS = {"target": "y", "models": ["ols"], "repeats": 1, "jobs": 1}


def table():
    frame = numbers(60).replace({"region": {"north": "Zürich"}})
    rows = frame.index
    return frame.assign(
        a=frame.a.mask(rows % 9 == 4), region=frame.region.mask(rows % 11 == 3), n=rows * rows % 17
    )


@cache
def expected():
    return mkreport.analyze(table(), **OPTIONS).results


def assert_same(found):
    assert found.data.fingerprint == expected().data.fingerprint
    assert found.scores == expected().scores


@pytest.mark.parametrize("kind", SAVERS)
def test_from_a_file(kind):
    assert_same(mkreport.analyze(SAVERS[kind](table()), **OPTIONS).results)


def test_from_postgresql(postgres):
    url, engine = postgres
    table().to_sql("sales", engine, index_label="id")
    query = "SELECT a, b::numeric, c::real, region, n, y FROM sales ORDER BY id"
    assert_same(mkreport.analyze(url, query=query, **OPTIONS).results)
