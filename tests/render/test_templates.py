"""The built-in templates keep to their conventions, and the docs' recipes for them work."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import mkreport
from mkreport.render import pdf
from mkreport.render.environment import TEMPLATES
from tests.support import ROOT, numbers, visible_text

SAVED = ROOT / "tests/fixtures/format-1/reports/classes.json"
SOURCES = {
    path.relative_to(TEMPLATES).as_posix(): path.read_text("utf-8")
    for path in Path(TEMPLATES).rglob("*.html")
}

# The elements that built-in templates may use. Each has a counterpart in a Word file.
FRAME = frozenset(
    {"head", "meta", "title", "style", "body", "main", "header", "nav", "section", "footer"}
)
BLOCKS = frozenset({"h1", "h2", "h3", "h4", "p", "ul", "ol", "li", "div", "figure", "figcaption"})
TABLES = frozenset({"table", "thead", "tbody", "tr", "th", "td"})
INLINE = frozenset({"b", "i", "code", "sub", "sup", "small", "a", "span", "img", "svg"})
ELEMENTS = FRAME | BLOCKS | TABLES | INLINE

# A div's first class. One with no class only groups its content.
DIV_CLASSES = frozenset(
    {"key-figures", "key-figure", "finding", "panels", "scroller", "metric", "definition"}
    | {"commentary"}
)


def test_a_report_keeps_to_the_elements_that_word_can_follow():
    for name, source in SOURCES.items():
        if name != "index.html":
            assert set(re.findall(r"<([a-z][a-z0-9]*)", source)) <= ELEMENTS, name
            assert set(re.findall(r'<div[^>]*? class="([\w-]+)', source)) <= DIV_CLASSES, name


def test_a_person_can_read_every_line():
    assert [name for name in SOURCES if re.search(".{121}", SOURCES[name])] == []


@pytest.mark.parametrize("view", ["__init__", "..environment", "summary.gates", "findings"])
def test_a_template_reaches_only_views(view):
    results = mkreport.load(SAVED).results
    templates = {"sections/summary.html": f"{{{{ views[{view!r}] }}}}"}
    style = results.style.model_copy(update={"templates": templates})
    with pytest.raises(mkreport.MkreportError, match="template override failed"):
        mkreport.Report(results.model_copy(update={"style": style})).to_html()


@pytest.mark.slow
def test_a_pdf_is_the_same_at_any_time_and_leaves_the_environment_alone():
    results = mkreport.load(SAVED).results
    made = []
    for now in (1.8e9, 1.9e9):
        with (
            mock.patch("weasyprint.pdf.fonts.harfbuzz_subset", None),
            mock.patch("fontTools.misc.timeTools.time.time", return_value=now),
            mock.patch.object(type(os.environ), "__setitem__", side_effect=AssertionError),
        ):
            made.append(pdf.Sheets('<html lang="en"><p>Some words').pdf(results))
    assert made[0] == made[1]


SECTION = {
    "record.py": """
from typing import Literal
from mkreport.record import NoteFinding, Record

class Widest(Record):
    column: str

class ManyColumns(NoteFinding):
    code: Literal["many_columns"] = "many_columns"
    columns: int
""",
    "compute.py": """
from mkreport.sections.widths.record import Widest

def compute(study):
    numbers = [column for column in study.dataset.features if column.levels is None]
    return {"widest": Widest(column=max(numbers, key=lambda c: c.values.std()).name)}
""",
    "checks.py": """
from mkreport.sections.checks import check
from mkreport.sections.widths.record import ManyColumns

@check(500)
def many_columns(results):
    return [ManyColumns(columns=len(results.data.columns))]
""",
    "view.py": """
class WidthsView:
    def __init__(self, results, words):
        self.name = words.column(results.widest.column).upper()
""",
}
SECTION_WORDS = """
{% from "macros/findings.html" import findings_for with context %}
<p>It is {{ views.widths.name }}.</p>{{ findings_for("widths") }}
"""
FINDING_WORDS = """
{% set check, topic = "a wide table", "the table’s width" %}
{% macro title(f) %}The table is wide.{% endmacro %}
{% macro evidence(f) %}It has {{ f.columns | counted("column") }}.{% endmacro %}
{% macro advice(f) %}Leave some out.{% endmacro %}
"""
BUILD_AND_RENDER = """
from unittest import mock
import mkreport
from mkreport.document.page import Gallery
report = mkreport.analyze("table.csv", target="y", models=["ols"], repeats=1)
(path,) = report.save(formats=["json"])
with mock.patch.object(Gallery, "svg", return_value="<svg></svg>"):
    print(ascii(mkreport.load(path).to_html()))
"""


@pytest.mark.slow
def test_the_recipes_for_a_section_and_a_finding():
    package = shutil.copytree(ROOT / "src/mkreport", Path("mkreport"))
    shutil.copytree(TEMPLATES, package / "templates")
    (package / "sections/widths").mkdir()
    for name, text in SECTION.items():
        (package / "sections/widths" / name).write_text(text, "utf-8")
    (package / "templates/sections/widths.html").write_text(SECTION_WORDS, "utf-8")
    (package / "templates/findings/many_columns.html").write_text(FINDING_WORDS, "utf-8")
    listed = (package / "sections/__init__.py").read_text("utf-8")
    entry = '"widths": SectionEntry("The widest column", needs=("widest",)), "data":'
    (package / "sections/__init__.py").write_text(listed.replace('"data":', entry), "utf-8")
    root = (package / "results/report.py").read_text("utf-8")
    root = root.replace(
        "\nFORMAT =", "from mkreport.sections.widths.record import Widest\nFORMAT ="
    )
    root = root.replace("    profile:", "    widest: Widest | None = None\n    profile:")
    (package / "results/report.py").write_text(root, "utf-8")

    frame = numbers()
    frame.assign(c=frame.c * 9).to_csv("table.csv", index=False)
    command = [sys.executable, "-c", BUILD_AND_RENDER]
    html = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    text = visible_text(html.encode().decode("unicode_escape"))
    said = "The widest column It is C. Note The table is wide. It has 5 columns. Leave some out."
    assert re.search(rf"\d {said} \d The data", text)


@pytest.mark.parametrize("name", ["_body_stream", "__repr__", "positive"])
def test_a_template_reaches_only_the_macros_of_a_task(name):
    results = mkreport.load(SAVED).results
    templates = {"sections/summary.html": f"{{{{ task[{name!r}]() }}}}"}
    style = results.style.model_copy(update={"templates": templates})
    with pytest.raises(mkreport.MkreportError, match="has no macro"):
        mkreport.Report(results.model_copy(update={"style": style})).to_html()
