import os
import shutil
from pathlib import Path
from urllib.parse import urldefrag
from urllib.request import url2pathname

import pytest
from playwright.sync_api import sync_playwright

from tests.support import classes, cli, example, quick

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not BROWSER and not os.environ.get("CI"), reason="Chromium is not installed"
    ),
]


@pytest.fixture(scope="module")
def browser():
    assert BROWSER, "CI must install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


def opened(browser, path, width):
    page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("requestfinished", lambda request: requests.append(request.url))
    page.on("requestfailed", lambda r: r.failure == "csp" or requests.append(r.url))
    page.goto(path.absolute().as_uri(), wait_until="load")
    return page, [url for url in requests if not url.startswith("data:") and url != page.url]


def test_reports_and_the_index_stand_alone_and_fit_a_phone(browser):
    example("diabetes").save(formats=["html"])
    classes().to_csv("a #1 & b.csv", index=False)
    options = ("-t", "y", "-m", "logistic", "-m", "tree", "--repeats", 1, "--segment", "c")
    for _ in range(2):
        assert (
            cli(
                "a #1 & b.csv", *options, "--history", "-f", "html", "--gate", "f1 > 0.99"
            ).exit_code
            == 3
        )
    pages = sorted(Path("reports").glob("*.html"))
    assert len(pages) == 3
    for path in pages:
        page, requests = opened(browser, path, 375)
        assert requests == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        sideways = "e => e.filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.parentNode.id)"
        assert page.eval_on_selector_all(".scroller", sideways) == []
        links = page.eval_on_selector_all("a", "links => links.map(link => link.href)")
        assert links
        for file, fragment in map(urldefrag, links):
            assert Path(url2pathname(file.removeprefix("file://"))).is_file()
            assert not fragment or page.locator(f'[id="{fragment}"]').count() == 1
        page.close()


def test_the_page_refuses_what_a_stylesheet_points_at(browser):
    Path("private.css").write_text("h1 { display: none }")
    Path("extra.css").write_text(f'@import url("{Path("private.css").absolute().as_uri()}");')
    report = quick(classes(), style={"css": "extra.css", "sections": ["summary"]})
    page, requests = opened(browser, report.save(formats=["html"])[0], 1280)
    assert page.locator("h1").is_visible()
    assert requests == []
