"""The folder of figures and tables, and the same in Python."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mkreport
from tests.prose import without_drawings
from tests.support import classes, cli, numbers, quick, restyled, visible_text

FOLDER = Path("reports/sales-figures")


def build(*more):
    return cli("sales.csv", "-t", "y", "--repeats", 1, "-f", "figures", "-f", "json", *more)


@pytest.mark.slow
def test_the_folder_has_what_python_gives_and_follows_the_latest_build(sales):
    assert build("-m", "ols", "--segment", "region").exit_code == 0
    report = mkreport.load("reports/sales.json")
    figures, tables = report.figures, report.tables
    names = {f"{name}.{kind}" for name in figures for kind in ("svg", "png")}
    assert {path.name for path in FOLDER.iterdir()} == names | {f"{name}.csv" for name in tables}
    assert (FOLDER / "effects.svg").read_text("utf-8") == figures["effects"]
    assert (FOLDER / "effects.png").read_bytes().startswith(b"\x89PNG")
    assert list(pd.read_csv(FOLDER / "segments.csv")["scores_mae"]) == approx(
        [group.scores["mae"].value for group in report.results.segments[0].groups], 1e-12
    )

    (FOLDER / "notes.txt").write_text("mine")
    assert build("-m", "ols").exit_code == 0
    assert not (FOLDER / "segments.csv").exists() and (FOLDER / "notes.txt").read_text() == "mine"
    assert "Wrote" not in build("-m", "ols", "--if-changed").output
    (FOLDER / "effects.png").unlink()
    assert "Wrote" in build("-m", "ols", "--if-changed").output

    (FOLDER / "effects.svg").write_text("retouched")
    assert "has been edited since" in build("-m", "ols").output
    assert (FOLDER / "effects.svg").read_text() == "retouched"


def test_a_brief_has_every_figure_and_a_users_text_stays_text():
    frame = classes().assign(region=lambda f: f["region"].replace("north", "=1+<b>"))
    report = restyled(quick(frame, repeats=1, decision={"capacity": 20}), brief=True)
    figures = report.figures
    assert {"model-comparison", "gain-by-number-acted-on", "roc-curve"} <= figures.keys()
    assert "=1+<b>" in ElementTree.fromstring(figures["effects"]).itertext()
    assert "=1+<b>" in list(report.tables["effects"]["level"])
    (folder,) = report.save(formats=["figures"])
    assert "'=1+<b>" in list(pd.read_csv(folder / "effects.csv")["level"])


class Remote(RegressorMixin, BaseEstimator):
    def __init__(self, api_key=None, anchors=None, depth=1):
        self.api_key, self.anchors, self.depth = api_key, anchors, depth

    def fit(self, X, y):
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def test_a_users_estimator_is_recorded_with_its_parameters_but_no_secret_or_data():
    models = {
        "piped": make_pipeline(StandardScaler(), Ridge(alpha=3, random_state=1)),
        "remote": Remote("hunter2", np.arange(3), depth=4),
    }
    report = quick(numbers().drop(columns="region"), models=models, repeats=1)
    assert report.results.models["piped"].settings == {
        "standardscaler": "StandardScaler",
        "ridge": "Ridge",
        "ridge__alpha": 3,
        "ridge__random_state": 1,
    }
    assert report.results.models["remote"].settings == {"depth": 4}
    assert "ridge__alpha = 3" in visible_text(without_drawings(report))
