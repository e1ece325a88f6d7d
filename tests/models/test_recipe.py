"""The manual's recipe for a model: one entry, its maker, and one template."""

import pytest
from sklearn.neighbors import KNeighborsRegressor

from mkreport import analyze
from mkreport.catalog import BUILT_INS, BuiltIn
from mkreport.tasks.regression import Regression
from tests.prose import without_drawings
from tests.support import numbers, visible_text


def neighbours(setup):
    return setup.configured(KNeighborsRegressor())


@pytest.mark.slow
def test_the_recipe_for_a_model(monkeypatch, tmp_path):
    monkeypatch.setattr("mkreport.models.estimators.linear.neighbours", neighbours, raising=False)
    monkeypatch.setitem(BUILT_INS, "near", BuiltIn("near", "Neighbours", "the neighbours"))
    monkeypatch.setitem(Regression.estimators, "near", "linear:neighbours")
    (tmp_path / "models").mkdir()
    (tmp_path / "models/near.html").write_text("The mean of the nearest rows.")
    (tmp_path / "report.html").write_text('{% extends "builtin/report.html" %}')
    models = {"near": {"params": {"n_neighbors": 9}}}
    report = analyze(numbers(), target="y", models=models, repeats=1, style={"templates": tmp_path})
    text = visible_text(without_drawings(report))
    assert "Use the neighbours." in text
    assert "Neighbours The mean of the nearest rows. n_neighbors = 9." in text
    assert report.results.drivers.effects[0].column == "a"
