"""The author's commentary, the sign-off and the brief, as a user asks for them."""

import re
import tomllib
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import mkreport
from mkreport.render.markup import commentary_html
from tests.prose import without_drawings
from tests.render.test_fitting import pages_of
from tests.support import cli, numbers, quick

SPEC = '''
[data]
path = "sales.csv"
target = "y"
[evaluation]
repeats = 1
[models.ols]
[style]
sections = ["summary", "data"]
sign_off = ["Prepared by", "Approved by"]
[commentary]
summary = """
    We **accept** it.
"""
data = { path = "notes.md" }
tree = "There is none."
'''


def parsed(html):
    return BeautifulSoup(html, "lxml")


def test_commentary_is_stored_and_heads_its_section(sales):
    Path("spec.toml").write_text(SPEC)
    Path("notes.md").write_bytes("\ufeff# Café\r\n\r\nFrom the *till*.\r\n".encode())
    command = ("spec.toml", "-f", "html", "-f", "json", "--if-changed")
    assert "commentary on 'tree' is left out" in cli(*command).stderr
    first = Path("reports/spec.html").read_text("utf-8")
    page = parsed(first)
    assert page.select_one("#summary > .commentary:first-child strong").text == "accept"
    assert page.select_one("#data > h2 + .commentary h4").text == "Café"
    rows = [[cell.text for cell in row(["th", "td"])] for row in page.select("#sign-off tr")]
    assert rows[::2] == [["Role", "Name", "Date", "Signature"], ["Approved by", "", "", ""]]
    printed = tomllib.loads(cli("spec.toml", "--print-spec").stdout)
    assert printed["commentary"] == tomllib.loads(SPEC)["commentary"]

    Path("notes.md").write_text("Second thoughts.")
    cli(*command)
    Path("notes.md").unlink()
    assert "Second thoughts." in without_drawings(mkreport.load("reports/spec.json"))
    assert "cannot read 'notes.md' (commentary.data)" in cli(*command).stderr


def test_saved_results_give_a_brief_with_a_stamp_of_its_own():
    (path,) = quick(numbers(), repeats=1).save(".", formats=["json"])
    assert cli(path, "--brief", "-f", "html").exit_code == 0
    html = Path("reports/report.html").read_text("utf-8")
    assert [section["id"] for section in parsed(html)("section")] == ["summary", "drivers"]
    assert mkreport.load(path).results.stamp not in html


def test_the_keywords_join_the_style():
    options = {"style": {"paper": "Letter"}, "brief": True, "sign_off": "Approved by"}
    style = quick(numbers(60), repeats=1, commentary={"fit": "Fine."}, **options).results.style
    assert (style.paper, style.brief, style.sign_off) == ("Letter", True, ("Approved by",))
    assert style.commentary == {"fit": "Fine."}


@pytest.mark.parametrize(
    ("commentary", "message"),
    [
        ({"sumary": "Text"}, "sumary"),
        ({"fit": {"file": "notes.md"}}, r"commentary.fit: must be Markdown text, or a file"),
        ({"fit": "word " * 5_000}, "commentary.fit is over the limit of 20,000 characters"),
    ],
)
def test_a_fault_is_named(commentary, message):
    with pytest.raises(mkreport.MkreportError, match=message):
        quick(numbers(60), commentary=commentary)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ('<script>x</script> <img src="a.png">', '<script>x</script> <img src="a.png">'),
        ("![A <chart>](https://example.org/a.png)", "A <chart>"),
        ("![A chart](a.png)", "![A chart](a.png)"),
        ("[here](javascript:x) [there](file:///a)", "[here](javascript:x) [there](file:///a)"),
        ("{{ results }} &#27;", "{{ results }} \ufffd"),
    ],
)
def test_commentary_loads_nothing_and_its_html_stays_text(markdown, text):
    body = parsed(commentary_html(markdown)).body
    assert [tag.name for tag in body(True)] == ["p"]
    assert body.text.strip() == text


@pytest.mark.parametrize("depth", [3, 12, 200])
def test_text_in_and_after_a_deeply_nested_list_is_kept(depth):
    nested = "\n".join(f"{'  ' * level}- item{level}." for level in range(depth))
    text = parsed(commentary_html(f"{nested}\n\nAfterwards.")).get_text()
    assert f"item{depth - 1}." in text and "Afterwards." in text


@pytest.mark.slow
def test_a_list_keeps_its_first_number_in_the_pdf():
    style = {"sections": ["data"]}
    report = quick(numbers(), repeats=1, style=style, commentary={"data": "5. Five\n6. Six"})
    text = "".join(pages_of(report.to_pdf()))
    assert re.search(r"5\.(Five)?6\.", text)
