import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import mkreport
from mkreport import MkreportError
from tests.support import numbers, printed_text, quick, visible_text

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">{}</svg>'


def styled(files, **style):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    return quick(numbers(60), style={"sections": ["summary"], **style})


@pytest.mark.slow
def test_the_teams_look_is_applied_and_travels_with_the_results():
    files = {
        "logo.svg": SVG.format('<rect width="40" height="20"/>'),
        "extra.css": "h1 { color: teal } /* </style><b>out</b> */",
        "own/sections/summary.html": '{% extends "builtin/sections/summary.html" %}'
        "{% block verdict %}<p>Draft for {{ results.name }}.</p>{{ super() }}{% endblock %}",
    }
    options = {"logo": "logo.svg", "css": "extra.css", "templates": "own", "accent": "#A03"}
    report = styled(files, footer="Internal", sections=["metrics", "summary"], **options)
    html = report.to_html()
    assert html.index('id="metrics"') < html.index('id="summary"') and 'id="data"' not in html
    assert "Draft for report. Use linear regression." in visible_text(html)
    assert 'stroke="#aa0033"' in html and "#1f5c8b" not in html
    assert "color: teal" in html and "</style><b>" not in html
    assert 'src="data:image/svg+xml' in html
    (saved,) = report.save(formats=["json"])
    for name in files:
        Path(name).unlink()
    assert mkreport.load(saved).to_html() == html
    assert all("Internal" in page for page in printed_text(report.to_pdf()))


def test_a_warning_survives_when_its_section_is_left_out():
    assert "There is little data to go on." in styled({}, sections=["method"]).to_html()


def test_so_does_a_failed_gate():
    report = quick(numbers(), gates=["r2 > 0.999"], style={"sections": ["data"]})
    assert "Failed r2 > 0.999" in visible_text(report.to_html())


@pytest.fixture
def server():
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}/x.svg", requests
        listening.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("place", ["remote", "absolute", "relative"])
@pytest.mark.parametrize(
    ("key", "name", "content"),
    [
        ("logo", "logo.svg", SVG.format('<image href="{}" width="9" height="9"/>')),
        ("css", "extra.css", '@import url("{}");'),
        ("css", "extra.css", 'h1 {{ background: url("{}") }}'),
        ("templates", "own/sections/summary.html", '<img src="{}">'),
        ("templates", "own/sections/summary.html", '<link rel="attachment" href="{}">'),
    ],
)
def test_nothing_outside_the_report_is_loaded(key, name, content, place, server):
    url, requests = server
    Path("private.svg").write_text(SVG.format("<text>private</text>"))
    file = Path("private.svg")
    address = {"remote": url, "absolute": file.absolute().as_uri(), "relative": file}[place]
    report = styled({name: content.format(address)}, **{key: name.partition("/")[0]})
    with pytest.raises(MkreportError, match="loads nothing from outside"):
        report.to_pdf()
    assert requests == []


@pytest.mark.parametrize(
    "template",
    [
        '{% include "../private.txt" %}',
        "{{ results.parse_file('private.txt') }}",
        "{{ results.__class__.__init__.__globals__ }}",
        "{{ no_such_name }}",
    ],
)
def test_a_template_reaches_nothing_else(template):
    report = styled(
        {"private.txt": "private", "own/sections/summary.html": template}, templates="own"
    )
    with pytest.raises(
        MkreportError, match=r"template override failed.*(NotFound|Security|Undefined)"
    ):
        report.to_html()


@pytest.mark.parametrize(
    ("files", "style", "message"),
    [
        ({}, {"logo": "none.png"}, "cannot read 'none.png'"),
        ({}, {"accent": "red; }"}, "must be a colour"),
        (
            {"own/report.html": "\n{% if %}"},
            {"templates": "own"},
            "'report.html' has a fault at line 2",
        ),
        ({"own/other.html": ""}, {"templates": "own"}, "no file named like a built-in"),
    ],
)
def test_a_bad_style_is_refused_before_fitting(files, style, message):
    with pytest.raises(MkreportError, match=message):
        styled(files, **style)


@pytest.mark.slow
def test_a_logo_that_cannot_be_drawn_is_not_left_out_silently():
    with pytest.raises(MkreportError, match="could not be drawn"):
        styled({"logo.png": "not a picture"}, logo="logo.png").to_pdf()
