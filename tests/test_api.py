import copy
import gc
import logging
import os
import subprocess
import sys
import warnings
from html import unescape

import matplotlib as mpl
import pandas as pd
import pydantic
import pytest
from matplotlib.font_manager import fontManager
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

import mkreport
from tests.support import numbers, quick


def global_state():
    root = logging.getLogger()
    return (
        dict(mpl.rcParams.copy()),
        list(fontManager.ttflist),
        list(warnings.filters),
        (root.level, list(root.handlers), list(logging.getLogger("weasyprint").filters)),
        (gc.isenabled(), gc.get_threshold()),
        dict(os.environ),
        list(sys.path),
    )


@pytest.mark.slow
def test_nothing_of_the_callers_is_changed_and_nothing_is_printed(capfd):
    frame = numbers().set_axis(range(400, 0, -2)).assign(a=lambda f: f.a.mask(f.c > 1))
    models = {"forest": RandomForestRegressor(3), "writes": Ridge(copy_X=False), "ols": "ols"}
    original, parameters = frame.copy(), copy.deepcopy(vars(models["forest"]))
    with mpl.rc_context({"font.size": 30, "svg.fonttype": "path", "figure.facecolor": "red"}):
        before = global_state()
        report = quick(frame, models=models, repeats=1, style={"sections": ["summary"]})
        paths = report.save("out")
        assert global_state() == before
    assert [path.name for path in paths] == ["report.html", "report.pdf", "report.json"]
    assert paths[0].read_text("utf-8") == report.to_html()
    pd.testing.assert_frame_equal(frame, original)
    assert vars(models["forest"]).keys() == parameters.keys()
    assert models["forest"].random_state is None
    assert report.results.scores["ols"] == quick(frame, repeats=1).results.scores["ols"]
    assert capfd.readouterr() == ("", "")


def test_scores_are_tidy_and_results_are_frozen():
    report = quick(numbers())
    scores = report.scores.set_index(["model", "stage", "metric"])
    assert list(scores.columns) == ["value", "low", "high", "reason"]
    assert scores.value["ols", "cv", "rmse"] == report.results.scores["ols"]["cv"]["rmse"].value
    assert scores.reason["ols", "cv", "adjusted_r2"] == "in_sample_linear_only"
    with pytest.raises(pydantic.ValidationError):
        report.results.name = "other"


def test_a_notebook_gets_a_frame_that_keeps_the_styles_in():
    shown = quick(numbers(), style={"sections": ["summary"]})._repr_html_()
    assert shown.startswith("<iframe") and shown.count("<") == 2
    assert "Use linear regression." in unescape(shown)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([1, 2], {"target": "y"}, "must be a pandas or Polars DataFrame"),
        (numbers(), {}, "no target was given"),
        (numbers(), {"target": "y", "jobs": 0}, "jobs must be"),
        (numbers(), {"target": "y", "models": [Ridge()]}, "map names"),
        ("old.json", {}, "mkreport.load"),
    ],
)
def test_expected_failures(source, options, message):
    with pytest.raises(mkreport.MkreportError, match=message):
        mkreport.analyze(source, **options)


@pytest.mark.slow
def test_saved_results_render_without_scikit_learn():
    (path,) = quick(numbers(), style={"sections": ["summary"]}).save(formats=["json"])
    code = (
        f"import mkreport, sys; mkreport.load('{path}').to_html(); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.slow
def test_a_program_with_no_logging_gets_none():
    """In a process of its own, as pytest's handlers would hide a library's `basicConfig`."""
    quick(numbers()).save(".", formats=["json"])
    code = "import logging, mkreport; mkreport.load('report.json').to_pdf()"
    code += "; print(logging.getLogger().handlers)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_results_name_no_single_row():
    frame = numbers(40).assign(name=[f"person {n}" for n in range(40)])
    results = quick(frame, segments=["name"]).results
    assert "person " not in results.model_dump_json()
    assert [(g.level.kind, g.rows) for g in results.segments[0].groups] == [("other", 40)]
    assert len(results.profile.distributions["a"].cuts) == 7
