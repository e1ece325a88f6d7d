"""The printed page: what is on it, and where."""

import io
import re
import sys
from functools import cache
from html import unescape

import numpy as np
import pandas as pd
import pdfplumber
import pytest
from pypdf import PdfReader

import mkreport
from tests.prose import assert_well_formed, repeated_sentences
from tests.support import classes, example, numbers, quick, visible_text

LONG = "a_very_long_column_name_that_goes_on_and_on_without_a_break_"


def wide_and_huge():
    frame = numbers(300)
    extra = np.random.default_rng(1).normal(size=(300, 76)) * 1e-9
    frame = frame.join(pd.DataFrame(extra, columns=[f"{LONG}{n:02}" for n in range(76)]))
    frame = frame.assign(y=frame.y * 1e12).rename(columns={"a": f"{LONG}a", "y": f"{LONG}y"})
    options = {"pruning": {"select": 16, "folds": 3}, "repeats": 1, "style": {"paper": "Letter"}}
    return quick(frame, target=f"{LONG}y", models=["ols", "tree"], **options)


def many_classes():
    labels = [f"A class with quite a long name, number {n}" for n in range(20)]
    frame = classes(500, labels=labels, cuts=np.linspace(16, 25, 19), noise=0.3)
    return quick(frame, models=["logistic", "tree"], repeats=1, holdout=0.3, segments=["region"])


REPORTS = {"diabetes": lambda: example("diabetes"), "wide": wide_and_huge, "classes": many_classes}


@cache
def printed(name):
    report = REPORTS[name]()
    content = report.to_pdf()
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        pages = [(page.width, page.height, page.chars) for page in pdf.pages]
    texts = ["".join(c["text"] for c in chars) for _, _, chars in pages]
    return report.to_html(), content, pages, [squeezed(text) for text in texts]


def squeezed(text):
    return re.sub(r"\s", "", text).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


each_report = pytest.mark.parametrize("name", REPORTS)


@pytest.mark.slow
@each_report
def test_text_stays_inside_the_margins_and_above_seven_points(name):
    for width, height, chars in printed(name)[2]:
        for char in (c for c in chars if c["text"].strip()):
            assert 54 < char["x0"] <= char["x1"] < width - 54, char["text"]
            assert 20 < char["top"] < char["bottom"] < height - 15
            assert not char["upright"] or char["size"] >= 7


@pytest.mark.slow
@each_report
def test_the_slow_way_of_breaking_words_is_kept_for_long_names(name):
    assert ('<body class="long-words"' in printed(name)[0]) == (name == "wide")


@pytest.mark.slow
@each_report
def test_no_page_is_near_empty(name):
    for _, height, chars in printed(name)[2][:-1]:
        assert max(c["bottom"] for c in chars if c["bottom"] < height - 48) > 0.55 * height


@pytest.mark.slow
@each_report
def test_every_table_value_is_in_the_pdf(name):
    html, _, _, texts = printed(name)
    cells = re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", html, flags=re.S)
    assert len(cells) > 250
    whole = "".join(texts)
    assert [cell for cell in map(visible_text, cells) if squeezed(cell) not in whole] == []


@pytest.mark.slow
@each_report
def test_figures_and_tables_are_numbered_in_order_and_referred_to(name):
    html = printed(name)[0]
    for kind in ("Figure", "Table"):
        captions = re.findall(rf"<figcaption><b>{kind}\u00a0(\d+)\.</b>\s*\w", html)
        assert captions == [str(n + 1) for n in range(html.count(f'id="{kind.lower()}-'))] != []
        assert set(re.findall(rf'<a href="#[^"]+">{kind}\u00a0(\d+)</a>', html)) == set(captions)
    ids = re.findall(r'\sid="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(ids)


@pytest.mark.slow
@each_report
def test_every_drawing_is_in_the_pdf_with_alt_text(name):
    html, content, _, _ = printed(name)
    drawings = re.findall(
        r'<svg class="(?:chart|chart wide|formula)" role="img" aria-label="([^"]+)"', html
    )
    assert len(drawings) == html.count("<svg") - html.count('"chart narrow"') > 12

    def alts(node):
        node = node.get_object()
        if isinstance(node, list):
            return [alt for child in node for alt in alts(child)]
        if not isinstance(node, dict):
            return []
        return [node["/Alt"]] if "/Alt" in node else alts(node["/K"]) if "/K" in node else []

    tagged = alts(PdfReader(io.BytesIO(content)).trailer["/Root"]["/StructTreeRoot"])
    assert sorted(tagged) == sorted(map(unescape, drawings))


@pytest.mark.slow
@each_report
def test_the_contents_give_the_right_pages(name):
    html, content, _, texts = printed(name)
    assert "Whattobecarefulabout" in texts[0] and texts[1].startswith("Contents")
    reader = PdfReader(io.BytesIO(content))
    marks = {
        m.title: reader.get_destination_page_number(m) + 1
        for m in reader.outline
        if not isinstance(m, list)
    }
    headings = re.findall(r'<h2><span class="number">(\d)</span> ([^<]+)</h2>', html)
    assert len(headings) == 8
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        lines = pdf.pages[1].extract_text().splitlines()
    for number, heading in headings:
        page = marks[f"{number} {heading}"]
        assert f" {number} {heading} {page} " in f" {' '.join(lines)} "
        assert squeezed(heading) in texts[page - 1]
    assert all(f"Page{n}of{len(texts)}" in text for n, text in enumerate(texts, 1))


@pytest.mark.slow
@each_report
def test_the_words_are_well_formed(name):
    html = printed(name)[0]
    assert_well_formed(visible_text(html))
    # Page one quotes the first three sentences of the effects.
    once = re.sub(r'<ul class="drivers">.*?</ul>', "", html, count=1, flags=re.S)
    assert repeated_sentences(visible_text(once)) == []


@pytest.mark.slow
@each_report
def test_the_html_stands_alone(name):
    html = printed(name)[0]
    assert len(html.encode()) < 1_500_000
    assert not re.search(r"<script|https?://|@import|<link", html)
    assert not re.search(r'(src="|href="|url\()(?!data:|#)', html)
    assert sys.prefix not in html


@pytest.mark.slow
def test_paper_sizes_and_metadata():
    assert [round(size) for size in printed("diabetes")[2][0][:2]] == [595, 842]
    assert [round(size) for size in printed("wide")[2][0][:2]] == [612, 792]
    assert 10 <= len(printed("diabetes")[2]) <= 14
    assert (
        PdfReader(io.BytesIO(printed("diabetes")[1])).metadata.title
        == "Predicting diabetes progression"
    )


@pytest.mark.slow
def test_saved_results_render_to_the_same_bytes():
    (path,) = example("diabetes").save(formats=["json"])
    again = mkreport.load(path)
    assert (again.to_html(), again.to_pdf()) == printed("diabetes")[:2]


@pytest.mark.slow
def test_the_diabetes_report_has_at_most_ten_pages():
    assert len(printed("diabetes")[2]) <= 10
