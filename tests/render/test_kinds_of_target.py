"""A kind of target is one module and one template, and nothing shared asks which kind it has."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mkreport.render.environment import TEMPLATES
from mkreport.tasks import TASKS
from tests.support import ROOT, numbers, visible_text

MODULE = '''
"""A target that is a length of time."""

from mkreport.tasks.regression import Regression


class Duration(Regression):
    name = "duration"
    precedence = 200
    metrics = ("r2", "mse", "rmse", "mae", "medae")
    key_figures = ("medae", "error_bound", "mae")
    group_measures_shown = ("mae",)


TASK = Duration
'''
WORDS = """
{% macro target_read_as() %}The target is a length of time.{% endmacro %}
{% macro guessing() %}always expecting the usual wait{% endmacro %}
"""
BUILD_SAVE_AND_RENDER = """
from pathlib import Path
from unittest import mock
import mkreport
from mkreport.document.page import Gallery
options = dict(models=["ols", "tree"], protected=["region"], segments=["region"], repeats=1, jobs=1)
report = mkreport.analyze("waits.csv", target="y", task="duration", **options)
(path,) = report.save(formats=["json"])
with mock.patch.object(Gallery, "svg", return_value="<svg></svg>"):
    Path("waits.html").write_text(mkreport.load(path).to_html(), "utf-8")
"""


@pytest.mark.slow
def test_the_recipe_for_a_kind_of_target():
    package = shutil.copytree(ROOT / "src/mkreport", Path("mkreport"))
    shutil.copytree(TEMPLATES, package / "templates")
    (package / "tasks/duration.py").write_text(MODULE)
    (package / "templates/tasks/duration.html").write_text(WORDS)
    numbers().to_csv("waits.csv", index=False)
    subprocess.run([sys.executable, "-c", BUILD_SAVE_AND_RENDER], check=True)
    text = visible_text(Path("waits.html").read_text("utf-8"))

    # Its own sentences, within those that it inherits.
    assert "The target is a length of time. Its mean is" in text
    assert re.search(r"on average, against [\d.]+ for always expecting the usual wait\.", text)
    assert "the task was set to regression" not in text
    # Its own key figures, metrics and measures for protected groups.
    assert re.search(r"[\d.]+ MedAE likely between .* nine in ten errors .* average error", text)
    assert "MedAE, the median absolute error" in text
    assert "MAPE" not in text
    assert "Group Rows Size of errors Ratio" in text


NAMES = "|".join({name for task in TASKS for name in (task.name, task().key)})
TYPES = "|".join({kind.__name__ for task in TASKS for kind in task.__mro__[:-3]})
QUESTION = re.compile(
    rf"""\b(task|kind\.(name|key|fit)|task\.(name|key|fit))\ (==|!=|in|not\ in)\ [("']+({NAMES}
            |residuals|classes)
    | \b(if|elif|and|or|not|bool\()\ ?[\w.]*\b(data|kind|task)\.(classes|positive|positive_class)
        (\ ?[:)%]|\ (else|and|or)\b|$)
    | \b(data|kind|task)\.classes(\)|\ \|\ length)\ (==|!=|<=?|>=?)\ \d
    | ^(?!\s*assert\b).*(
        \b(data|kind|task|view)\.positive(_class)?\ is\ (not\ )?[Nn]one
        | isinstance\([\w.]+,\ ({TYPES})(Fit)?\)
    )""",
    re.VERBOSE,
)


@pytest.mark.parametrize(
    "line",
    [
        'if results.task == "regression":',
        '{% if results.kind.key in ("binary", "multiclass") %}',
        "factor = 100 if subject.results.data.classes else 1",
        "{% if not results.data.classes %}",
        "has_classes = bool(results.data.classes)",
        "if len(data.classes) == 2:",
        "{% if results.data.positive is none %}",
        "if isinstance(fit, RegressionFit):",
        "if isinstance(task, Binary):",
    ],
)
def test_the_scan_knows_a_question_about_the_kind(line):
    assert QUESTION.search(line)


def test_nothing_outside_the_tasks_asks_which_kind_of_target_it_has():
    paths = [*(ROOT / "src/mkreport").rglob("*.py"), *Path(TEMPLATES).rglob("*.html")]
    asked = [
        f"{path.parent.name}/{path.name}: {line.strip()}"
        for path in paths
        if path.parent.name != "tasks"
        for line in path.read_text("utf-8").splitlines()
        # This one asks whether the user gave --positive.
        if QUESTION.search(line) and "spec.data.positive" not in line
    ]
    assert asked == []
