"""The Word file, read back with python-docx and set against the HTML."""

import base64
import io
import re
import zipfile
from functools import cache
from pathlib import Path
from unittest import mock

import docx
import pytest
from bs4 import BeautifulSoup
from docx.oxml.ns import qn

import mkreport
from mkreport.render import pdf
from tests.support import ROOT, classes, cli, quick, restyled

SAVED = ROOT / "tests/fixtures/format-1/reports/classes.json"
MARKUP = '</w:t><b>&amp;"{{7*7}}'
LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="9" height="9"/></svg>'  # noqa: E501
OVERRIDE = (
    '{% extends "builtin/sections/summary.html" %}{% block gates %}{{ super() }}'
    "<dl><dt>Owner</dt><dd>The <em>risk</em> team</dd></dl><p>שלום עולם is a greeting.</p>"
    "{% endblock %}"
)


@cache
def made(name):
    if name == "format 1":
        report = restyled(
            mkreport.load(SAVED),
            paper="Letter",
            accent="#8b1f3c",
            footer="Internal",
            logo="data:image/svg+xml;base64," + base64.b64encode(LOGO).decode(),
            templates={"sections/summary.html": OVERRIDE},
            sign_off=("Prepared by", "Approved by"),
            sections=None,
        )
    else:
        frame = classes(labels=("no\x0b", f"yes{MARKUP}")).rename(columns={"a": f"a\x07{MARKUP}"})
        report = restyled(
            quick(
                frame,
                repeats=1,
                positive=f"yes{MARKUP}",
                decision={"capacity": 40},
                title=f"T\x00{MARKUP}",
            ),
            footer=f"F\x01{MARKUP}",
            commentary={"drivers": f"Mind\x1b &#11; {MARKUP}\n\n- one\n\n| A |\n| - |\n| cell |"},
            sections=("summary", "decision", "drivers"),
        )
    content = report.to_docx()
    return BeautifulSoup(report.to_html(), "lxml").body, docx.Document(io.BytesIO(content)), content


def squeezed(text):
    return "".join(text.split())


def word_text(element):
    return squeezed("".join(text.text for text in element.iter(qn("w:t"))))


def html_text(element):
    unseen = ("svg", "footer")  # Word has pictures, and its own running footer
    return squeezed("".join(s for s in element.strings if not s.find_parent(unseen)))


each_report = pytest.mark.parametrize("name", ["format 1", "awkward text"])


@each_report
def test_word_and_html_hold_the_same_words_in_the_same_order(name):
    page, word, _ = made(name)
    assert word_text(word.element.body) == html_text(page)
    assert len(html_text(page)) > 2_000
    paragraphs = {
        " ".join("".join(t.text for t in p.iter(qn("w:t"))).split())
        for p in word.element.body.iter(qn("w:p"))
    }
    assert {" ".join(p.get_text().split()) for p in page.find_all("p")} <= paragraphs | {
        " ".join(p.get_text().split()) for p in page.select("p.equation")
    }


@each_report
def test_word_and_html_hold_the_same_tables(name):
    page, word, _ = made(name)
    expected = [
        [[html_text(cell) for cell in row(["th", "td"])] for row in table("tr")]
        for table in page("table")
    ]
    key_figures, *tables = word.tables
    assert len(key_figures.columns) == len(page.select(".key-figure"))
    assert [[[word_text(c) for c in r.tc_lst] for r in t._tbl.tr_lst] for t in tables] == expected
    repeated = [len(table._tbl.xpath(".//w:tblHeader")) for table in tables]
    assert repeated == [len(table.select("thead tr")) for table in page("table")]


@each_report
def test_every_figure_is_a_sharp_picture_with_its_alt_text(name):
    page, word, _ = made(name)
    drawings = [svg["aria-label"] for svg in page.select("svg:not(.narrow)")]
    assert [shape._inline.docPr.get("descr") for shape in word.inline_shapes] == drawings != []
    for shape in word.inline_shapes:
        image = word.part.related_parts[shape._inline.xpath(".//@r:embed")[0]].image
        assert image.px_width / shape.width.inches > 200
    captions = [p for p in word.paragraphs if p.style.name == "Caption"]
    assert len(captions) == len(page.select("figure.drawing"))


def test_markup_and_control_characters_stay_text():
    page, word, content = made("awkward text")
    for text in (html_text(page), word_text(word.element.body)):
        assert all(squeezed(start + MARKUP) in text for start in ("T", "a", "yes"))
    assert squeezed(f"F{MARKUP}") in word_text(word.sections[0].footer._element)
    assert not re.search("[\x00-\x08\x0b-\x1f]", page.get_text())
    assert b"<b>" not in zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml")


def test_it_is_made_for_editing_in_the_teams_style():
    page, word, _ = made("format 1")
    headings = [p.text for p in word.paragraphs if p.style.name == "Heading 1"]
    assert headings == [h.get_text() for h in page.select("section > h2:not(.headline)")]
    assert headings[-1] == "Sign-off"
    assert word.element.xpath("//w:instrText[starts-with(., ' TOC ')]")
    (section,) = word.sections
    assert (round(section.page_width.pt), round(section.page_height.pt)) == (612, 792)
    assert "Internal" in section.footer.paragraphs[0].text
    assert section.footer._element.xpath(".//w:instrText/text()") == [" PAGE ", " NUMPAGES "]
    assert section.first_page_header._element.xpath(".//w:drawing")
    assert str(word.styles["Key Figure"].font.color.rgb) == "8B1F3C"
    assert word.element.xpath("//w:r[w:rPr/w:rtl]/w:t/text()") == ["שלום עולם"]
    (turn,) = word.element.xpath("//w:p[w:pPr/w:pageBreakBefore]")
    assert word_text(turn) == "Contents"


def test_the_same_bytes_at_any_time_and_without_pango():
    report = restyled(mkreport.load(SAVED), sections=("summary",))
    first = report.to_docx()
    with (
        mock.patch.object(pdf, "_weasyprint", return_value=None),
        mock.patch("time.time", return_value=1.9e9),
    ):
        assert report.to_docx() == first


def test_a_file_that_was_edited_is_never_replaced():
    restyled(mkreport.load(SAVED), sections=("summary",)).save(".", formats=["json"])
    command, path = ("classes.json", "-f", "docx"), Path("reports/classes.docx")
    built = cli(*command).exit_code
    assert built in (0, 3) and cli(*command, "--title", "Again").exit_code == built
    word = docx.Document(path)
    assert word.core_properties.title == "Again"
    word.add_paragraph("Signed.")
    word.save(path)
    edited, refused = path.read_bytes(), cli(*command)
    assert refused.exit_code == 1 and "edited" in refused.stderr
    assert path.read_bytes() == edited
