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
from tests.support import ROOT, visible_text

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


def test_a_pdf_is_the_same_at_any_time_and_leaves_the_environment_alone():
    results = mkreport.load(SAVED).results
    made = []
    for now in (1.8e9, 1.9e9):
        with (
            mock.patch("weasyprint.pdf.fonts.harfbuzz_subset", None),
            mock.patch("fontTools.misc.timeTools.time.time", return_value=now),
            mock.patch.object(type(os.environ), "__setitem__", side_effect=AssertionError),
        ):
            made.append(pdf.to_pdf('<html lang="en"><p>Some words', results))
    assert made[0] == made[1]


RECORD = """
class ManyColumns(_Note):
    code: Literal["many_columns"] = "many_columns"
    columns: int

"""
RULE = """
from mkreport.results.findings import ManyColumns

def many_columns(results):
    return [ManyColumns(columns=len(results.data.columns))]
"""
FINDING_WORDS = """
{% set check, topic = "a wide table", "the table’s width" %}
{% macro title(f) %}The table is wide.{% endmacro %}
{% macro evidence(f) %}It has {{ f.columns | counted("column") }}.{% endmacro %}
{% macro advice(f) %}Leave some out.{% endmacro %}
"""
SECTION_VIEW = """
def view(results, words):
    return {"classes": len(results.data.classes)}
"""
CHECK_AGAIN_AND_RENDER = """
import sys
from unittest import mock
import mkreport
from mkreport.findings.checks import with_findings
from mkreport.render.figures.gallery import Gallery
results = with_findings(mkreport.load(sys.argv[1]).results)
(path,) = mkreport.Report(results).save(formats=["json"])
with mock.patch.object(Gallery, "svg", return_value="<svg></svg>"):
    print(ascii(mkreport.load(path).to_html()))
"""


def test_the_recipes_for_a_finding_and_a_section():
    package = shutil.copytree(ROOT / "src/mkreport", Path("mkreport"))
    shutil.copytree(TEMPLATES, package / "templates")

    def insert(file, before, text):
        source = (package / file).read_text("utf-8")
        assert before in source
        (package / file).write_text(source.replace(before, text + before, 1), "utf-8")

    insert("results/findings.py", "if TYPE_CHECKING", RECORD)
    insert("findings/data_rules.py", "\n\ndef ", RULE)
    insert("findings/checks.py", ")\nCHECKS", 'CheckEntry(data_rules.many_columns, "data"),')
    (package / "templates/findings/many_columns.html").write_text(FINDING_WORDS, "utf-8")

    entries = '"kinds": SectionEntry("Kinds", needs=("data.classes",)),'
    entries += '"absent": SectionEntry("Absent", needs=("changes",)),'
    insert("catalog/sections.py", '    "comparison"', entries)
    (package / "render/views/kinds.py").write_text(SECTION_VIEW)
    (package / "templates/sections/kinds.html").write_text("<p>{{ views.kinds.classes }} kinds</p>")

    command = [sys.executable, "-c", CHECK_AGAIN_AND_RENDER, str(SAVED)]
    html = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    text = visible_text(html.encode().decode("unicode_escape"))
    data = mkreport.load(SAVED).results.data
    assert f"Note The table is wide. It has {len(data.columns)} columns. Leave some out." in text
    assert re.search(rf"\d Kinds {len(data.classes)} kinds", text)
    assert "Absent" not in text
