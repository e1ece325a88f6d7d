"""Page one is one page and the brief is two, by the real layout."""

import io
from functools import cache
from unittest import mock

import pdfplumber
import pytest

import mkreport
from mkreport.document.context import plain_summary
from mkreport.document.document import Document
from mkreport.render.pdf import Sheets
from mkreport.version import VERSION
from tests.prose import without_drawings
from tests.support import numbers, printed_text, quick, restyled, visible_text

pytestmark = pytest.mark.slow

LONG = "_as_it_was_recorded_by_the_regional_office_in_the_spring"
GATES = ["rows >= 500", "no_warnings", "beats_baseline", "roc_auc > 0.5", "brier < 0.5"]


@cache
def crowded():
    """A decision, warnings, gates, three drivers and long names."""
    frame = numbers(90)
    leaves = frame.a - frame.b + frame.c > 1.5
    frame["y"] = leaves.map({False: "stayed with the company", True: "left the company"})
    frame["d"] = numbers(90, seed=1).a.mask(frame.index % 6 == 0, -999)
    frame = frame.iloc[[*range(90), *range(6)]].reset_index(drop=True)
    frame = frame.rename(columns={name: name + LONG for name in frame})
    label = "The regional office’s own logistic regression, second edition"
    return quick(
        frame,
        target="y" + LONG,
        positive="left the company",
        models={"office": {"kind": "logistic", "label": label}},
        decision={"capacity": 20, "cost": 15, "benefit": 90},
        gates=GATES,
        split="random",
        repeats=1,
    )


@cache
def calm():
    return quick(numbers(), repeats=1)


def pages_of(content):
    return [squeezed(text) for text in printed_text(content)]


def squeezed(text):
    return "".join(text.split()).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


def titles(report):
    warnings = plain_summary(report.results)["warnings"]
    return [squeezed(warning.split(". ")[0]) for warning in warnings]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_crowded_page_one_is_one_page(paper):
    report = restyled(crowded(), paper=paper, sections=("summary", "decision"))
    first, second, *rest = pages_of(report.to_pdf())
    assert len(titles(report)) >= 3 and titles(report)[0] in first
    assert all(squeezed(gate) in first for gate in GATES)
    assert all(name + LONG in first for name in "abc")
    assert squeezed(plain_summary(report.results)["headline"][0]) in first
    assert second.startswith("Contents")
    whole = "".join([first, second, *rest])
    assert all(title in whole for title in titles(report))
    assert whole.count("Thedotisthisdecision") == 1  # the chart is moved, and not lost


def test_a_calm_page_one_gives_nothing_up():
    page = visible_text(without_drawings(calm())).partition("Contents")[0]
    assert "ranks the models" in page and "What it goes by" in page


def with_more_text(report, sentences, **style):
    """Page one gains text that only its template knows of."""
    more = "The plan kept the rows of each customer together, so that none was on both sides. "
    summary = '{% include "builtin/sections/summary.html" %}<p>' + more * sentences + "Last.</p>"
    return restyled(report, templates={"sections/summary.html": summary}, **style)


@pytest.mark.parametrize("sentences", [12, 28])
def test_page_one_makes_way_for_more_text(sentences):
    report = with_more_text(calm(), sentences, sections=("summary", "data"))
    first, second, *_ = pages_of(report.to_pdf())
    assert "Last." in first and second.startswith("Contents")


@pytest.mark.parametrize(("padding", "layouts"), [("0", 1), ("525pt", 2), ("59em", 3)])
def test_a_pdf_is_laid_out_again_only_if_page_one_spills(monkeypatch, padding, layouts):
    """No count of lines sees a stylesheet, and the HTML does not depend on the PDF."""
    css = f"#summary {{ padding-top: {padding}; }}"
    templates = {"sections/summary.html": '{% include "summary/chart.html" %}'}
    report = restyled(calm(), css=css, templates=templates, sections=("summary", "data"))
    spy = mock.Mock(wraps=Sheets)
    monkeypatch.setattr("mkreport.document.document.Sheets", spy)
    document = Document(report.results)
    first, second, *_ = pages_of(document.pdf())
    assert "Dotsarescores" in first and second.startswith("Contents")
    assert spy.call_count == layouts
    assert document.html() == Document(report.results).html()


@pytest.mark.parametrize(("source", "paper"), [(crowded, "Letter"), (calm, "A4")])
def test_a_brief_is_two_pages(source, paper):
    report = restyled(source(), brief=True, paper=paper, sign_off=("Approved by",))
    document = Document(report.results)
    content = document.pdf()
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        assert pdf.metadata["Creator"] == f"mkreport {VERSION}" and len(pdf.pages) == 2
    text = "".join(pages_of(content))
    assert all(title in text for title in titles(report)) and "Approvedby" in text
    assert list(document.notices()) == []


def test_a_brief_has_the_decision_and_the_effects_and_nothing_technical():
    html = without_drawings(restyled(calm(), brief=True))
    assert '<section id="drivers">' in html and "<nav" not in html and "appendix" not in html
    assert '<section id="decision">' in without_drawings(restyled(crowded(), brief=True))


def test_a_brief_shortens_warnings_but_drops_none():
    results = restyled(crowded(), brief=True).results
    warning = next(f for f in results.findings if f.code == "duplicate_rows")
    many = [warning.model_copy(update={"rows": 100 + n}) for n in range(20)]
    report = mkreport.Report(results.model_copy(update={"findings": tuple(many)}))
    pages = pages_of(report.to_pdf())
    assert len(pages) == 2 and "".join(pages).count(titles(report)[0]) == 20


def test_a_brief_that_cannot_fit_says_so_and_cuts_nothing():
    report = restyled(calm(), brief=True, commentary={"summary": "A remark.\n\n" * 80})
    document = Document(report.results)
    assert document.html().count("A remark.") == 80
    assert [notice[:29] for notice in document.notices()] == ["the brief runs past two pages"]


def test_a_brief_that_its_stylesheet_takes_past_two_pages_says_so():
    document = Document(restyled(calm(), brief=True, css="h2 { break-before: page; }").results)
    assert len(pages_of(document.pdf())) > 2
    assert [notice[:29] for notice in document.notices()] == ["the brief runs past two pages"]
